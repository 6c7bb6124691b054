"""Finds the colours at pixel centres from coarse to fine, and interpolates them wherever the picture is smooth.

Each level halves the spacing of a lattice that is fixed to the image, so the tiling never changes a pixel. A cell is
smooth if the fourth differences at its corners are small, since those bound the error of cubic interpolation.
"""

import itertools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .antialiasing import SampleFunction
from .job import Rows

# For each level's spacing in pixels, this is the largest fourth difference of a smooth cell, in the root of the colour.
_TOLERANCES = {2: 0.03, 1: 0.06}
_REACH = 2  # how many points to each side a fourth difference reads


class Lattice(NamedTuple):
    """A rectangle of the points whose rows and columns, in pixels, are multiples of `spacing`."""

    rows: range  # in units of the spacing
    columns: range
    spacing: int = 1

    @property
    def coarser(self) -> "Lattice":
        """Returns the points, twice as far apart, from which these are found."""
        rows, columns = (range(each[0] // 2 - _REACH, each[-1] // 2 + _REACH + 2) for each in self[:2])
        return Lattice(rows, columns, self.spacing * 2)


def centres(
    lattices: list[Lattice], on_grid: Callable[[list[Lattice]], list[Rows]], probe: SampleFunction
) -> list[Rows]:
    """Returns the colours of each lattice, indexed by channel, row and column. `on_grid` samples whole lattices."""
    if lattices[0].spacing not in _TOLERANCES:
        return on_grid(lattices)
    coarse = centres([each.coarser for each in lattices], on_grid, probe)
    found, unsure = zip(*map(_interpolated, coarse, lattices), strict=True)
    places = np.hstack([*map(_places, unsure, lattices)])
    sampled = probe(*places) if places.size else np.empty((len(found[0]), 0))
    ends = itertools.pairwise([0, *itertools.accumulate(map(len, unsure))])
    for values, points, (start, end) in zip(found, unsure, ends, strict=True):
        for channel, own in zip(values.reshape(len(values), -1), sampled[:, start:end], strict=True):
            channel[points] = own
    return list(found)


def _places(points: Rows, lattice: Lattice) -> Rows:
    """Returns the column and the row, in pixels, of the centres of a lattice's points, given by their flat indices."""
    rows = points // len(lattice.columns)
    columns = points - rows * len(lattice.columns)
    return np.stack([columns + lattice.columns.start, rows + lattice.rows.start]) * lattice.spacing + 0.5


def _interpolated(coarse: Rows, lattice: Lattice) -> tuple[Rows, Rows]:
    """Returns a lattice's colours from those of its coarser one, and the flat indices of those that need a sample."""
    top, left = lattice.rows.start % 2, lattice.columns.start % 2
    shown = np.s_[..., top : top + len(lattice.rows), left : left + len(lattice.columns)]
    wide = _doubled(coarse.swapaxes(1, 2)).swapaxes(1, 2)
    is_rough = _fourth_differences(coarse) > _TOLERANCES[lattice.spacing]
    is_rough = is_rough[:-1] | is_rough[1:]
    is_rough = is_rough[:, :-1] | is_rough[:, 1:]
    is_unsure = np.zeros(np.multiply(is_rough.shape, 2), bool)
    is_unsure[::2, 1::2] = is_unsure[1::2, ::2] = is_unsure[1::2, 1::2] = is_rough
    return np.maximum(_doubled(wide)[shown], 0, order="C"), np.flatnonzero(is_unsure[shown])


def _doubled(values: Rows) -> Rows:
    """Puts a row of cubic midpoints after each row, and leaves out the rows that only the differences needed."""
    channels, height, width = values.shape
    before, first, second, after = (values[:, start : height - 4 + start - 1] for start in range(1, 5))
    inner = first + second
    doubled = np.empty_like(values, shape=(channels, (height - 5) * 2, width))
    doubled[:, ::2] = first
    np.add(inner * 0.5, (inner - (before + after)) * 0.0625, out=doubled[:, 1::2])
    return doubled


def _fourth_differences(values: Rows) -> Rows:
    """Returns the size of the largest fourth difference at each inner point, along either axis and in any channel."""
    _, height, width = values.shape
    greatest = np.zeros(height * width, np.float32)
    for shown in np.sqrt(abs(values)).reshape(len(values), -1):  # numpy is fastest on one long row.
        for step in (1, width):
            bend = shown
            for _ in range(4):
                bend = bend[step:] - bend[:-step]
            inner = greatest[_REACH * step : -_REACH * step]
            np.maximum(inner, np.abs(bend, out=bend), out=inner)
    return greatest.reshape(height, width)[_REACH:-_REACH, _REACH:-_REACH]
