"""Resampling of an exponential map into a frame.

The frame's pixels are grouped in rings about its centre. Each ring needs only a few rows of a strip, which are coloured
and then averaged over each pixel with a box filter.
"""

import itertools
import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from ...backends.arrays import Array
from .strips import Strip
from .subjects import Viewpoint

# Where cells are narrower than this many pixels, every second cell is enough, then every fourth, and so on.
_FINEST_CELL = 0.26
# The cells blur the picture too. This is subtracted from the square of the filter's width in cells, so that a frame is
# as sharp as a still.
_CELL_BLUR = 0.68
_NEAREST = 0.7  # the smallest distance from the centre that is sampled, in pixels
_SAMPLES_AT_ONCE, _FEWEST_ROWS = 130_000, 24

# A Coloring returns the colour channels of the given rows at the given columns, in row-major order.
Coloring = Callable[[range, Array], Array]


class Ring(NamedTuple):
    """The pixels of a frame within one range of radii, and their positions in a strip."""

    strip: Strip
    stride: int  # the spacing of the rows and columns that are sampled
    pixels: Array  # the pixels' row-major indices in the frame
    depth: float  # minus the logarithm of its outer radius, in units of the picture's shorter side
    across: Array  # each pixel's angle, in strides
    down: Array  # each pixel's distance inward from the outer radius, in strides
    width: Array  # the width of each pixel's box filter, in strides

    @property
    def columns(self) -> int:
        """Returns how many of the strip's columns the ring samples in a full turn."""
        return self.strip.columns // self.stride

    def rows(self, viewpoint: Viewpoint) -> range:
        """Returns the rows of the strip that this ring reads in a frame with this viewpoint."""
        first = math.floor(self._top(viewpoint) - float(self.width.max()) / 2)
        return range(
            first * self.stride, (first + math.ceil(self.down[-1]) + self._taps + 2) * self.stride, self.stride
        )

    def _top(self, viewpoint: Viewpoint) -> float:
        """Returns the position of the ring's outer edge among the strip's rows, in strides."""
        return ((self.depth + viewpoint.depth) / self.strip.cell - 0.5) / self.stride

    @property
    def _taps(self) -> int:
        """Returns the most cells that a pixel's box filter can cover along one axis."""
        return math.ceil(self.width.max()) + 1

    def averaged(self, viewpoint: Viewpoint, colored: Coloring) -> Array:
        """Returns the ring's box-filtered colours, indexed by channel and then by pixel."""
        rows, columns, taps = self.rows(viewpoint), self.columns, self._taps
        turn = (-viewpoint.rotation / math.tau - 0.5 / self.strip.columns) % 1 * columns
        left, weights_across = _box(self.across + turn, self.width, taps)
        top, weights_down = _box(self.down + (self._top(viewpoint) - rows.start // self.stride), self.width, taps)
        left %= columns
        is_used = np.zeros(columns + taps, bool)  # An outer ring shows only in the frame's corners.
        is_used[left] = True
        for _ in range(taps - 1):
            is_used[1:] |= is_used[:-1].copy()
        used = np.flatnonzero(is_used)
        colors = colored(rows, np.rint(used % columns * (self.strip.columns / columns)).astype(np.intp))
        first = top * len(used) + (np.cumsum(is_used) - 1).take(left)
        mean = np.zeros((len(colors), len(first)), np.float32)
        for channel, total in zip(colors, mean, strict=True):
            for row, weight in enumerate(weights_down):
                line = np.zeros_like(total)
                for column, share in enumerate(weights_across):
                    line += channel[row * len(used) + column :].take(first, mode="clip") * share
                total += line * weight
        return mean


def rings_of(places: Array, pixel: float, fine: Strip, coarse: Strip) -> Iterator[Ring]:
    """Groups a frame's pixels into rings, from the corners inward. The inner rings read the coarse strip.

    `places` are the pixels' centres and `pixel` is their width, both in units of the picture's shorter side.
    """
    radii = np.maximum(abs(places), _NEAREST * pixel)
    order = np.argsort(-radii, kind="stable")
    radii, turns = radii[order], np.angle(places[order]) / math.tau
    strides = 2 ** np.maximum(np.ceil(np.log2(_FINEST_CELL * pixel / (radii * fine.cell))), 0).astype(int)
    coarseness = fine.columns // coarse.columns
    for start, end in _runs(strides):
        stride = int(strides[start])
        strip, stride = (fine, stride) if stride < coarseness else (coarse, stride // coarseness)
        columns, cell = strip.columns // stride, strip.cell * stride
        down = np.log(radii[start] / radii[start:end]) / cell
        for first, last in _runs(down // max(_SAMPLES_AT_ONCE // columns, _FEWEST_ROWS)):
            own = slice(start + first, start + last)
            width = np.sqrt((pixel / (radii[own] * cell)) ** 2 - _CELL_BLUR)
            parts = turns[own] * columns, down[first:last] - down[first], width
            yield Ring(strip, stride, order[own], -math.log(radii[own.start]), *(each.astype("f4") for each in parts))


def _runs(values: Array) -> Iterator[tuple[int, int]]:
    """Returns the start and the end of each run of equal values."""
    return itertools.pairwise([0, *(np.flatnonzero(np.diff(values)) + 1).tolist(), len(values)])


def _box(middle: Array, width: Array, taps: int) -> tuple[Array, list[Array]]:
    """Returns the first cell that each box filter covers, and the weights of that cell and of each following one."""
    start = middle - width * 0.5 + 0.5
    first = np.floor(start)
    start -= first
    ends: list[Any] = [0, *(np.minimum((tap - start) / width, 1) for tap in range(1, taps)), 1]
    return first.astype(np.intp), [after - before for before, after in itertools.pairwise(ends)]
