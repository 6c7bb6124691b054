"""Times deep zoom, and large files."""

import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from decimal import Decimal
from functools import partial

import numpy as np
from blenders import ROOT
from deep_views import MINIBROT_50, errors_of_leeway
from timing import Row, best

from fractal_addon import Recipe, bake, bake_to_file, find, load
from fractal_addon.backends.arrays import Stop
from fractal_addon.baker.deep.perturbation import Perturbation
from fractal_addon.baker.deep.view import DeepView
from fractal_addon.graph import Complex

RECIPE = load("mandelbrot", center=MINIBROT_50, zoom=50, radius=2, iterations=263_010)
VIEW = DeepView(
    start=Complex.of(0),
    step=Complex.input("z") ** 2 + Complex.input("pixel"),
    inputs={},
    center=(Decimal(MINIBROT_50[0]), Decimal(MINIBROT_50[1])),
    radius=2,
    zoom=50,
    rotation=0,
    flip=False,
    count=263_010,
    escape_radius=100,
    axes={},
    statistics={},
)


def deep() -> Iterator[Row]:
    axis = (np.arange(128) + 0.5) / 128 - 0.5
    places = (axis + 1j * axis[:, None]).ravel()

    def follow(skipping: bool) -> np.ndarray:
        return Perturbation(VIEW, 0.71, Stop(), skipping).over([places])[0]["steps"]

    (fast, skipped), (slow, stepped) = best(partial(follow, True), 2), best(partial(follow, False), 1)
    yield Row("1e50 at 128²: speed over plain perturbation", f"{fast:.1f} s against {slow:.1f} s", slow / fast, ">= 10")
    yield Row(
        "1e50 at 128²: counts equal to plain perturbation's",
        f"{(skipped != stepped).sum()} differ",
        (skipped == stepped).mean(),
        ">= 0.98",
    )
    minibrot = find(load("seahorse_valley"), past=50)
    half_inside = minibrot.replace(zoom=minibrot.parameters["zoom"] + 0.42)
    for name, recipe in (("1e50", RECIPE), ("half inside", half_inside)):
        yield from _against_fractalshades(name, recipe)


def _against_fractalshades(name: str, recipe: Recipe) -> Iterator[Row]:
    values, counts = recipe.parameters, bake(recipe, (64, 64), "iterations")
    ours, _ = best(partial(bake, recipe, (512, 512), samples=1), 2)
    width = 2 * Decimal(values["radius"]) * 10 ** -Decimal(values["zoom"])
    view = [*values["center"], f"{width:.9e}", recipe.most_steps]
    script = [ROOT / "tools/fractalshades", ROOT / "benchmarks/shades.py", *map(str, view)]
    done = subprocess.run(script, capture_output=True, text=True, check=False)
    if done.returncode:
        print("Fractalshades did not run:", done.stderr[-1000:], file=sys.stderr)
    elif timed := [[*map(float, line.split())] for line in re.findall(r"(?m)^timed (.*)", done.stdout)]:
        same = f"{(counts == 0).mean():.0%} inside; medians {np.median(counts[counts > 0]):.0f} and {timed[0][1]:.0f}"
        for settings, (seconds, _), goal in (("defaults", timed[0], ">= 1"), ("best settings", min(timed), ">= 1?")):
            measured = f"{ours:.1f} s against {seconds:.1f} s; {same}"
            yield Row(
                f"{name}, colour at 512²: speed over Fractalshades at its {settings}", measured, seconds / ours, goal
            )
    error, shifted = errors_of_leeway(recipe, 96)
    measured = f"{error:.4f} against {shifted:.4f}"
    yield Row(f"{name}: error over that of other sample positions", measured, error / shifted, "<= 1")


def scale() -> Iterator[Row]:
    """A large bake cannot keep half its picture to mirror, so the symmetric view has no goal."""
    for name, recipe, goal in (
        ("off centre", load("julia", center=(0.1, 0.05)), "<= 1.1"),
        ("symmetric", load("julia"), ""),
    ):
        with tempfile.TemporaryDirectory() as folder:
            small, large = (
                best(partial(bake_to_file, recipe, f"{folder}/a.png", size=(side, side), samples=1), 1)[0]
                for side in (4096, 16384)
            )
        measured = f"{large:.1f} s against {small:.1f} s"
        yield Row(f"PNG, {name}: time per pixel at 16384² over 4096²", measured, large / small / 16, goal)
