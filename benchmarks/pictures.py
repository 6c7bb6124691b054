"""Times whole pictures with default antialiasing: against Numba, and against the last release."""

import contextlib
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import numpy as np
from blenders import ROOT
from comparing import rms_error
from numba_pictures import painter
from releases import SECOND, checked_out
from scenes import OTHER_SCENES, PLACES, SCENES, Scene
from timing import Row, best

from fractal_addon import Recipe, bake, load

_SIDE = 2048
_OFF_CENTRE = {
    name: SCENES[name]._replace(center=SCENES[name].center + 0.11 + 0.07j) for name in ("julia", "mandelbrot")
}
_VIEWS = _OFF_CENTRE | {name: SCENES[name] for name in ("seahorse", "spiral")} | PLACES
_LOOKS = {"smooth": ({}, ">= 2"), "stripes with relief": ({"coloring": "stripes", "lighting": "relief"}, ">= 1")}
_TYPED = {
    "conj(z)^2 + i*z + c": Scene(0.1 + 0.05j, 1.5, None, 300),
    "c*sin(z)": Scene(0.3 + 0.2j, 2.5, 1 + 0.4j, 200),
}
_WORTH_REPEATING = 2  # A job of fewer seconds than this is timed twice.

Found = dict[str, np.ndarray]


def numba() -> Iterator[Row]:
    for look, (changes, goal) in _LOOKS.items():
        yield from _with_mean(look, {name: (scene, changes) for name, scene in _VIEWS.items()}, goal)
        yield from _with_mean(f"{look}, other views", {name: (scene, changes) for name, scene in OTHER_SCENES.items()})
    yield from _with_mean("typed", {text: (scene, {"formula": text}) for text, scene in _TYPED.items()})


def _with_mean(kind: str, cases: dict[str, tuple[Scene, dict[str, str]]], goal: str = "") -> Iterator[Row]:
    rows = []
    for name, (scene, changes) in cases.items():
        rows.append(_against_numba(f"{kind}, {name}", scene.recipe.replace(**changes), scene))
        yield rows[-1]
    yield Row(f"{kind}: speed over Numba", "geometric mean", geometric_mean(row.ratio for row in rows), goal)


def _against_numba(title: str, recipe: Recipe, scene: Scene) -> Row:
    paint, turns = painter(recipe, scene), []
    paint(8)
    while not turns or (len(turns) < 2 and turns[0][0] < _WORTH_REPEATING):
        theirs, other = best(partial(paint, _SIDE), 1)
        time.sleep(0.3)  # Numba's threads spin for a while
        ours, picture = best(partial(bake, recipe, (_SIDE, _SIDE)), 1)
        turns.append((ours, theirs))
    ours, theirs = np.min(turns, 0)
    apart = f"{abs(picture - other)[..., :3].mean() * 255:.2f}/255 apart"
    return Row(f"{title}: speed over Numba", f"{ours:.2f} s against {theirs:.2f} s, {apart}", theirs / ours)


def released() -> Iterator[Row]:
    """Both packages bake the release's recipes, in turns, so that a busy minute slows both."""
    with checked_out(SECOND) as folder:
        presets = folder / "fractal_addon/recipes/presets"
        with _baker(folder, presets) as old, _baker(ROOT, presets) as new:
            speeds, errors = [], []
            for source in sorted(presets.glob("*.json")):
                if all(layer.definition.has_view for layer in load(source).layers):
                    row, error = _against_release(source.stem, old, new)
                    speeds.append(row.ratio)
                    errors.append(error)
                    yield row
            yield Row(f"All {len(speeds)}: speed", "geometric mean", geometric_mean(speeds), ">= 2")
            yield Row(f"All {len(speeds)}: speed", "the least", min(speeds), ">= 1")
            then, ours = np.mean(errors, 0)
            yield Row("Their mean error over its own", f"{ours:.5f} against {then:.5f}", ours / then, "<= 1")
            yield _against_release("beads", old, new)[0]._replace(goal=">= 5")
            before, now = old("sky", False), new("sky", False)
            yield _speed("sky", before["seconds"], now["seconds"])._replace(goal=">= 8")
            yield Row("sky: change in its light, in percent", "", abs(now["mean"] / before["mean"] - 1) * 100, "<= 1")


def _against_release(name: str, old: Callable[..., Found], new: Callable[..., Found]) -> tuple[Row, list[float]]:
    before, now = old(name, True), new(name, False)
    errors = [rms_error(each["patches"], before["truth"]) for each in (before, now)]
    return _speed(name, before["seconds"], now["seconds"], f"; error {errors[1]:.5f} against {errors[0]:.5f}"), errors


def _speed(name: str, then: np.ndarray, ours: np.ndarray, more: str = "") -> Row:
    return Row(f"{name}: speed over {SECOND}", f"{ours:.2f} s against {then:.2f} s{more}", float(then / ours))


@contextlib.contextmanager
def _baker(package: Path, presets: Path) -> Iterator[Callable[[str, bool], Found]]:
    command = [sys.executable, Path(__file__).with_name("released_bake.py"), package, presets]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:

        def baked(name: str, wants_truth: bool) -> Found:
            print(name, target := presets.parent / "found.npz", wants_truth, sep="\t", file=process.stdin, flush=True)
            assert process.stdout.readline() == "done\n"
            return dict(np.load(target))

        yield baked
