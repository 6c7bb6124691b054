"""Turns a flat picture into a closed slab with a relief on top: a plaque, or with more relief a terrain."""

import itertools
import math
from collections.abc import Generator

import numpy as np

from ...backends.arrays import Array
from ...color import srgb
from ...formats.meshes import ColoredMesh
from ...recipes.picture import COLOR
from ...recipes.recipe import Recipe
from .. import between, in_turn, streaming
from ..image.job import Job

# These are the steps, in rows and columns, along which a height is passed on to later rows.
_DOWNWARD = [(1, 0), (1, 1), (1, -1), (1, 2), (1, -2), (2, 1), (2, -1), (1, 3), (1, -3), (3, 1), (3, -1)]
# A pattern rises only so far that its flanks are this wide, as a share of the size. Mountains give any further height.
_WIDEST_FLANK = 0.02
_BREADTH = 1.2  # At 1 the mountains have just the limited slopes. More favours their broad forms.


def plaque(
    recipe: Recipe, counts: tuple[int, int], time: float, threads: int, base: float, relief: float, slope: float
) -> Generator[float, None, ColoredMesh]:
    """Builds a slab with `counts` points across and up, whose longer side is 1, and yields the fraction done.

    Its top is `base` high at the least, and rises by up to `relief`, nowhere more steeply than `slope` radians.
    """
    has_height = any(layer.definition.has_mask and not layer.definition.is_sky for layer in recipe.layers)
    bands: dict[str, list[Array]] = {name: [] for name in (COLOR, "height")[: 1 + has_height]}
    jobs = {name: Job(recipe.opaque, counts, name, time, threads=threads) for name in bands}
    yield from between(0, 0.9, in_turn([streaming(job, bands[name].append) for name, job in jobs.items()]))
    colors, *heights = (np.concatenate(each)[::-1] for each in bands.values())
    height = heights[0] if heights else srgb.encode(colors[..., :3].clip(0, 1), np.where).mean(-1)
    step, height = 1 / (max(counts) - 1), _from_0_to_1(height.astype(float))
    if relief > (crisp := math.tan(slope) * _WIDEST_FLANK):
        height = _from_0_to_1(height * crisp + _mountains(height, step) * (relief - crisp))
    return _slab(with_slopes(height * relief, math.tan(slope) * step) + base, step, colors[..., :3])


def _from_0_to_1(heights: Array) -> Array:
    return (heights - heights.min()) / max(np.ptp(heights), 1e-6)


def _mountains(heights: Array, step: float) -> Array:
    """Returns broad hills under a pattern, from 0 to 1. Its gentle rises grow, and its cliffs and needles shrink.

    The slopes are limited, and then added up again by solving Poisson's equation. The mirrored copies leave no seam.
    """
    mirrored = np.pad(heights.astype(np.float32), [(0, side) for side in heights.shape], "symmetric")
    slopes = [(np.roll(mirrored, -1, axis) - mirrored) / step for axis in (0, 1)]
    slopes = [each / np.sqrt(1 + slopes[0] ** 2 + slopes[1] ** 2) for each in slopes]
    bulges = np.fft.rfft2(np.add(*(np.roll(each, 1, axis) - each for axis, each in enumerate(slopes))))
    down, across = np.fft.fftfreq(len(mirrored))[:, None], np.fft.rfftfreq(mirrored.shape[1])
    stiffness = np.sin(down * np.pi) ** 2 + np.sin(across * np.pi) ** 2
    stiffness[0, 0] = np.inf
    return _from_0_to_1(np.fft.irfft2(bulges / stiffness**_BREADTH)[: len(heights), : heights.shape[1]])


def with_slopes(heights: Array, rise: float) -> Array:
    """Returns the lowest heights at or above these that change by at most `rise` per step. So needles become ridges."""
    heights, ramp = np.pad(heights, 3), np.arange(heights.shape[1] + 6) * rise
    for rows in (heights, heights[::-1]):
        for at, row in enumerate(rows[3:-3], 3):
            for down, across in _DOWNWARD:
                np.maximum(row, np.roll(rows[at - down], across) - rise * math.hypot(down, across), out=row)
            for run in (row, row[::-1]):
                run[:] = np.maximum.accumulate(run + ramp) - ramp
            row[:3] = row[-3:] = 0
    return heights[3:-3, 3:-3]


def _slab(top: Array, step: float, colors: Array) -> ColoredMesh:
    """Closes a grid of heights with four walls and a floor."""
    grid = np.arange(top.size, dtype=np.int32).reshape(top.shape)
    y, x = (np.indices(top.shape) - (np.array(top.shape)[:, None, None] - 1) / 2) * step
    points = np.stack([x, y, top], -1).reshape(-1, 3)
    rim = np.concatenate([grid[0, :-1], grid[:-1, -1], grid[-1, :0:-1], grid[:0:-1, 0]])  # counter-clockwise
    foot = top.size + np.arange(len(rim), dtype=np.int32)
    corners = np.stack([grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]], -1).reshape(-1, 4)
    a, b, c, d = top.take(corners).T
    # The more level diagonal is cut.
    corners = np.where((abs(a - c) > abs(b - d))[:, None], np.roll(corners, 1, 1), corners)
    walls = np.stack([foot, np.roll(foot, -1), np.roll(rim, -1), rim], 1)
    floor = np.stack([np.full_like(foot, foot[-1] + 1), np.roll(foot, -1), foot], 1)
    halves = (quads[:, half] for quads, half in itertools.product((corners, walls), ((0, 1, 2), (0, 2, 3))))
    return ColoredMesh(
        np.concatenate([points, points[rim] * (1, 1, 0), [(0, 0, 0)]]).astype(np.float32),
        np.concatenate([*halves, floor]),
        colors.reshape(-1, 3)[np.concatenate([grid.ravel(), rim, rim[:1]])],
    )
