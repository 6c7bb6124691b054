"""A frame's pixels in rings about its centre. Each ring is a few rows of a strip, coloured and then averaged."""

import itertools
import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from ...backends.arrays import Array
from .strips import Strip
from .subjects import Viewpoint

_FINEST_CELL = 0.26  # in pixels. Where cells are smaller, every second one is enough, then every fourth
_CELLS_OWN_BLUR = 0.68  # taken from the square of a pixel's width in cells, to stay as sharp as a still
_NEAREST = 0.7  # pixels from the centre
_SAMPLES_AT_ONCE, _FEWEST_ROWS = 130_000, 24

Coloring = Callable[[range, Array], Array]  # the channels of these rows at these columns, row after row


class Ring(NamedTuple):
    strip: Strip
    stride: int
    pixels: Array  # their places in the frame, row after row
    depth: float  # minus the logarithm of its outer radius, in pictures
    across: Array  # each pixel's angle, in strides
    down: Array  # and how many strides within the outer radius it lies
    width: Array  # of the square that it averages, in strides

    @property
    def columns(self) -> int:
        return self.strip.columns // self.stride

    def rows(self, viewpoint: Viewpoint) -> range:
        first = math.floor(self._top(viewpoint) - float(self.width.max()) / 2)
        return range(
            first * self.stride, (first + math.ceil(self.down[-1]) + self._taps + 2) * self.stride, self.stride
        )

    def _top(self, viewpoint: Viewpoint) -> float:
        return ((self.depth + viewpoint.depth) / self.strip.cell - 0.5) / self.stride

    @property
    def _taps(self) -> int:
        return math.ceil(self.width.max()) + 1

    def averaged(self, viewpoint: Viewpoint, colored: Coloring) -> Array:
        """By channel and pixel."""
        rows, columns, taps = self.rows(viewpoint), self.columns, self._taps
        turn = (-viewpoint.rotation / math.tau - 0.5 / self.strip.columns) % 1 * columns
        left, weights_across = _box(self.across + turn, self.width, taps)
        top, weights_down = _box(self.down + (self._top(viewpoint) - rows.start // self.stride), self.width, taps)
        left %= columns
        is_used = np.zeros(columns + taps, bool)  # an outer ring shows only in the corners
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
    """`places` are the pixels' centres and `pixel` is their width, in pictures."""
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
            width = np.sqrt((pixel / (radii[own] * cell)) ** 2 - _CELLS_OWN_BLUR)
            parts = turns[own] * columns, down[first:last] - down[first], width
            yield Ring(strip, stride, order[own], -math.log(radii[own.start]), *(each.astype("f4") for each in parts))


def _runs(values: Array) -> Iterator[tuple[int, int]]:
    return itertools.pairwise([0, *(np.flatnonzero(np.diff(values)) + 1).tolist(), len(values)])


def _box(middle: Array, width: Array, taps: int) -> tuple[Array, list[Array]]:
    """The first cell that each box covers, and the share of the box that lies in it and in each next one."""
    start = middle - width * 0.5 + 0.5
    first = np.floor(start)
    start -= first
    ends: list[Any] = [0, *(np.minimum((tap - start) / width, 1) for tap in range(1, taps)), 1]
    return first.astype(np.intp), [after - before for before, after in itertools.pairwise(ends)]
