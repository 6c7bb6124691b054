"""Times a zoom from its exponential map against frame by frame, at 30 frames a doubling, turning as it goes."""

import cmath
import itertools
import math
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from comparing import rms_error
from depth import RECIPE
from PIL import Image
from timing import Row, best

from fractal_addon import Recipe, bake, bake_sequence, bake_to_file, find, load

_FPS, _TURN = 30, 7.5  # in each second, which is also one doubling
_SIZE, _DOUBLINGS, _EVERY = (480, 270), 12, 40


def films() -> Iterator[Row]:
    for name, recipe, last_zoom in (("dive", find(load("seahorse_valley"), past=30), 28), ("1e50", RECIPE, 50)):
        zooms = [(0, last_zoom - _DOUBLINGS * math.log10(2)), (_DOUBLINGS, last_zoom)]
        yield from _compared(name, recipe.animate(zoom=zooms, rotation=[(0, 0), (_DOUBLINGS, _TURN * _DOUBLINGS)]))


def _moved(image: np.ndarray) -> np.ndarray:
    """Returns the image as the next frame shows it."""
    middle, back = complex(*image.shape[::-1]) / 2, cmath.rect(2 ** (-1 / _FPS), math.radians(_TURN / _FPS))
    shift = middle - middle * back
    affine = back.real, -back.imag, shift.real, back.imag, back.real, shift.imag
    return np.asarray(Image.fromarray(image).transform(image.shape[::-1], Image.AFFINE, affine, Image.BICUBIC))


def _compared(name: str, recipe: Recipe) -> Iterator[Row]:
    count = _DOUBLINGS * _FPS
    with tempfile.TemporaryDirectory() as folder:
        pattern = Path(folder, "###.png")
        mapped, _ = best(partial(bake_sequence, recipe, pattern, (1, count), _FPS, size=_SIZE), 1)
        still = partial(bake_to_file, recipe, Path(folder, "still.png"), size=_SIZE)
        plain = np.mean([best(partial(still, time=frame / _FPS), 1)[0] for frame in range(_EVERY // 2, count, _EVERY)])
        frames = range(count // 2, count // 2 + _FPS)
        small, shown = (_SIZE[0] // 2, _SIZE[1] // 2), frames[10:13]
        bake_sequence(recipe, Path(folder, "###.npy"), (frames[0], frames[-1]), _FPS, size=small)
        ours = np.stack([np.load(Path(folder, f"{frame:03d}.npy")) for frame in shown])
    measured = f"{mapped:.0f} s against {plain * count:.0f} s"
    yield Row(f"{name}: speed over frame by frame", measured, plain * count / mapped, ">= 6")
    yield Row(f"{name}: speed over frame by frame", measured, plain * count / mapped, ">= 10?")
    stills, truth = (
        np.stack([bake(recipe, small, time=frame / _FPS, samples=samples) for frame in shown]) for samples in (None, 5)
    )
    assert not np.array_equal(ours, stills), "the map was not used"

    def shimmer(film: np.ndarray) -> float:
        """Returns how much its error changes from frame to frame, for an eye that follows the motion."""
        errors = (film - truth)[..., 1]
        changes = [after - _moved(before) for before, after in itertools.pairwise(errors)]
        return np.sqrt(np.mean(np.square(changes)))

    def flicker(film: np.ndarray) -> float:
        """Returns the same for an eye that rests on one pixel, which also sees a steady error go by."""
        return np.sqrt(np.mean(np.diff(film - truth, axis=0) ** 2))

    def error(film: np.ndarray) -> float:
        return rms_error(film, truth)

    def sharpness(film: np.ndarray) -> float:
        """Returns the share of the true differences between neighbours that it keeps. Noise adds nothing to this."""
        own, true = (np.diff(each, axis=2) for each in (film, truth))
        return (own * true).sum() / (true * true).sum()

    for measure, goal in ((shimmer, "<= 1"), (flicker, "<= 1?"), (sharpness, ">= 1"), (error, "")):
        own, other = measure(ours), measure(stills)
        yield Row(
            f"{name}: {measure.__name__} over frame by frame's", f"{own:.4f} against {other:.4f}", own / other, goal
        )
