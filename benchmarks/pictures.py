"""Whole pictures with default antialiasing: against Numba, and against the first release."""

import contextlib
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import numpy as np
from blenders import ROOT
from numba_pictures import painter
from scenes import SCENES, Scene
from timing import Row, best

from fractal_addon import bake

_RELEASE, _SIDE = "5d8774f", 1024
_OFF_CENTRE = {
    name: SCENES[name]._replace(center=SCENES[name].center + 0.11 + 0.07j) for name in ("julia", "mandelbrot")
}
_QUADRATIC = _OFF_CENTRE | {name: SCENES[name] for name in ("seahorse", "spiral")}
_TUNED = "stripes with relief, where Numba too has no trigonometry"
_CASES = {
    "smooth": {name: (scene, {}) for name, scene in _QUADRATIC.items()},
    "stripes with relief": {
        name: (scene, {"coloring": "stripes", "lighting": "relief"}) for name, scene in _QUADRATIC.items()
    },
    "typed": {
        "conj(z)^2 + i*z + c": (Scene(0.1 + 0.05j, 1.5, None, 300), {"formula": "conj(z)^2 + i*z + c"}),
        "c*sin(z)": (Scene(0.3 + 0.2j, 2.5, 1 + 0.4j, 200), {"formula": "c*sin(z)"}),
    },
}


def numba() -> Iterator[Row]:
    for kind, cases in (_CASES | {_TUNED: _CASES["stripes with relief"]}).items():
        ratios = []
        for name, (scene, changes) in cases.items():
            recipe = scene.recipe.replace(**changes)
            paint, turns = painter(recipe, scene, kind == _TUNED), []
            paint(8)
            for _ in range(3):
                theirs, other = best(partial(paint, _SIDE), 1)
                time.sleep(0.3)  # Numba's threads spin for a while
                ours, picture = best(partial(bake, recipe, (_SIDE, _SIDE)), 1)
                turns.append((ours, theirs))
            ours, theirs = np.min(turns, 0)
            ratios.append(theirs / ours)
            apart = f"{abs(picture - other)[..., :3].mean() * 255:.2f}/255 apart"
            yield Row(f"{kind}, {name}: speed over Numba", f"{ours:.2f} s against {theirs:.2f} s, {apart}", ratios[-1])
        yield Row(
            f"{kind}: speed over Numba", "geometric mean", geometric_mean(ratios), ">= 0.7" + "?" * (kind == _TUNED)
        )


def released() -> Iterator[Row]:
    """The two packages take turns, so that a busy minute slows both."""
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
        archive = subprocess.run(
            ["git", "archive", _RELEASE, "fractal_addon"], cwd=ROOT, capture_output=True, check=True
        )
        subprocess.run(["tar", "-xC", folder], input=archive.stdout, check=True)
        old, new = (
            stack.enter_context(
                subprocess.Popen(
                    [sys.executable, Path(__file__).with_name("released_bake.py"), package],
                    stdin=-1,
                    stdout=-1,
                    text=True,
                )
            )
            for package in (folder, ROOT)
        )

        def baked(process: subprocess.Popen, source: Path, wants_truth: bool = False) -> dict[str, np.ndarray]:
            target = os.path.join(folder, "found.npz")
            print(source, target, wants_truth, sep="\t", file=process.stdin, flush=True)
            assert process.stdout.readline() == "done\n"
            return dict(np.load(target))

        times, errors = {}, {}
        for source in sorted(Path(folder).glob("fractal_addon/presets/*.json")):
            before, now = baked(old, source, True), baked(new, source)
            again = [(baked(old, source), baked(new, source)) for _ in range(int(before["seconds"] < 2))]
            then, ours = np.min([[each["seconds"] for each in pair] for pair in ((before, now), *again)], 0)
            error = [np.sqrt(np.mean((each["patches"] - before["truth"]) ** 2)) for each in (before, now)]
            times[source.stem], errors[source.stem] = (then, then / ours), error
            measured = f"{ours:.2f} s against {then:.2f} s; error {error[1]:.5f} against {error[0]:.5f}"
            yield Row(f"{source.stem}: speed over {_RELEASE}", measured, then / ours)
    slowest = [ratio for _, ratio in sorted(times.values())[-5:]]
    yield Row("All 30: speed", "geometric mean", geometric_mean(ratio for _, ratio in times.values()), ">= 2")
    yield Row(
        "Its five slowest: speed", f"geometric mean; the least is {min(slowest):.2f}", geometric_mean(slowest), ">= 3"
    )
    then, ours = np.mean([*errors.values()], 0)
    yield Row("All 30: error over its own", f"{ours:.5f} against {then:.5f}", ours / then, "<= 1")
