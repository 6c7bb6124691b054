"""Times escape counts at 1024², against plain numpy and parallel Numba, and then colour and antialiasing at 2048²."""

import math
import time
from collections.abc import Iterator
from functools import partial

import numba
import numpy as np
from comparing import rms_error
from scenes import ESCAPE_RADIUS, OTHER_SCENES, SCENES, plain
from timing import Row, best

from fractal_addon import bake


@numba.njit(parallel=True)
def compiled(z: np.ndarray, c: np.ndarray, iterations: int) -> np.ndarray:
    steps = np.zeros(z.shape, np.int32)
    rows = z.shape[0]
    for k in numba.prange(rows):
        row = k * 769 % rows  # spreads the slow rows over the threads
        for column in range(z.shape[1]):
            x, y, a, b = z[row, column].real, z[row, column].imag, c[row, column].real, c[row, column].imag
            for step in range(1, iterations + 1):
                x, y = x * x - y * y + a, 2 * x * y + b
                if x * x + y * y > ESCAPE_RADIUS * ESCAPE_RADIUS:
                    steps[row, column] = step
                    break
    return steps


def _times() -> dict[str, np.ndarray]:
    """Returns our time and Numba's for each scene. The passes are far apart, as a busy moment can halve a speed."""
    times: dict[str, list[tuple[float, float]]] = {}
    for _ in range(3):
        for name, scene in (SCENES | OTHER_SCENES).items():
            theirs, _ = best(partial(compiled, *scene.start(1024), scene.iterations), 4)
            time.sleep(0.3)  # Numba's threads spin for a while
            ours, _ = best(partial(bake, scene.recipe, (1024, 1024), "iterations"), 4)
            times.setdefault(name, []).append((ours, theirs))
    return {name: np.min(pairs, 0) for name, pairs in times.items()}


def counts() -> Iterator[Row]:
    ratios = []
    for name, (ours, theirs) in _times().items():
        goal = ">= 0.7" if name in SCENES else ""
        yield Row(f"{name}: speed over Numba", f"{ours:.3f} s against {theirs:.3f} s", theirs / ours, goal)
        if scene := SCENES.get(name):
            ratios.append(theirs / ours)
            slow, expected = best(partial(plain, *scene.start(1024), scene.iterations), 1)
            yield Row(f"{name}: speed over plain numpy", f"against {slow:.2f} s", slow / ours, ">= 15")
            equal = bake(scene.recipe, (1024, 1024), "iterations") == expected
            yield Row(f"{name}: counts equal to plain numpy's", f"{(~equal).sum()} differ", equal.mean(), ">= 0.995")
    yield Row("The six scenes: speed over Numba", "geometric mean", math.prod(ratios) ** (1 / len(ratios)), ">= 1.5")
    yield Row("The six scenes: speed over Numba", "the worst", min(ratios), ">= 1?")


def color() -> Iterator[Row]:
    for name, scene in SCENES.items():
        run = partial(bake, scene.recipe, (2048, 2048))
        (bare, _), (single, rough), (default, smooth) = (
            best(partial(run, **settings), 3) for settings in ({"map": "iterations"}, {"samples": 1}, {})
        )
        truth = run(samples=4)
        errors = [rms_error(picture, truth) for picture in (smooth, rough)]
        yield Row(
            f"{name}: one sample's time over counts'", f"{single:.2f} s against {bare:.2f} s", single / bare, "<= 3"
        )
        yield Row(f"{name}: antialiased time over one sample's", f"{default:.2f} s", default / single, "<= 3")
        yield Row(
            f"{name}: antialiased error over one sample's",
            "{:.4f} against {:.4f}".format(*errors),
            errors[0] / errors[1],
            "<= 0.333",
        )


def typed() -> Iterator[Row]:
    for name, scene in SCENES.items():
        recipes = [scene.recipe, scene.recipe.replace(formula="z^2 + c")]
        turns = [[best(partial(bake, each, (1024, 1024)), 1)[0] for each in recipes] for _ in range(8)]
        built_in, own = np.min(turns, 0)
        yield Row(
            f"{name}: typed z^2 + c over the built-in",
            f"{own:.3f} s against {built_in:.3f} s",
            own / built_in,
            "<= 1.2",
        )
