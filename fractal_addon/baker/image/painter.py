"""Turns samples into tiles of pixels."""

import functools
import threading
from typing import Any, NamedTuple

import numpy as np

from ...backends.arrays import Stop
from ...recipes.picture import Kind
from .antialiasing import MARGIN, antialiased
from .job import Job, Rows
from .refinement import Lattice, centres
from .sampler import Sampler

_SAMPLES_AT_ONCE, _PARTS_IN_ONE_LOOP = 65_536, 16


class Tile(NamedTuple):
    """A rectangle of an image's pixels."""

    rows: range
    columns: range


class Painter:
    """A renderer of one job's tiles, which threads can share."""

    def __init__(self, job: Job, stop: Stop) -> None:
        self._job, self._stop = job, stop
        self._lock = threading.Lock()
        self._sampler: Sampler | None = None

    def paint(self, tiles: list[Tile]) -> list[tuple[Tile, Rows]]:
        job = self._job
        # A deep view is slow to prepare, so a worker thread does it and the interface stays responsive.
        with self._lock:
            self._sampler = sample = self._sampler or Sampler(job, self._stop)
        painted = []
        for tile, mean in zip(
            tiles,
            self._adaptive(sample, tiles) if job.coarse.is_adaptive else self._supersampled(sample, tiles),
            strict=True,
        ):
            pixels = job.empty(len(tile.rows), len(tile.columns))
            store(pixels.reshape(mean.shape[1], -1), mean, job.picture.kind)
            painted.append((tile, pixels))
        return painted

    def _grid(self, lattice: Lattice, across: float = 0.5, down: float = 0.5) -> tuple[Rows, Rows]:
        """Returns a row of u and a column of v that sample each of the lattice's pixels at this offset."""
        rows, columns = (np.array(span) * lattice.spacing for span in (lattice.rows, lattice.columns))
        return self._job.u(columns + across), self._job.v(rows + down)[:, None]

    def _supersampled(self, sample: Sampler, tiles: list[Tile]) -> Any:
        """Returns each tile's mean over the same regular grid of samples in every pixel."""
        offsets = self._job.coarse.offsets
        if len(offsets) == 1:
            return sample([self._grid(Lattice(*tile), *offsets[0]) for tile in tiles])
        totals: list[Any] = [0] * len(tiles)
        for offset in offsets:
            self._stop.check()
            for index, values in enumerate(sample([self._grid(Lattice(*tile), *offset) for tile in tiles])):
                totals[index] += values
        return [total / len(offsets) for total in totals]

    def _adaptive(self, sample: Sampler, tiles: list[Tile]) -> list[Rows]:
        """Samples each tile's pixel centres, and returns the tile after adaptive antialiasing."""
        lattices = [Lattice(_with_margin(tile.rows), _with_margin(tile.columns)) for tile in tiles]
        on_grid, probe = functools.partial(self._on_grid, sample), functools.partial(self._scattered, sample)
        found = centres(lattices, on_grid, probe) if self._job.may_interpolate else on_grid(lattices)
        return antialiased(found, [(tile.columns.start, tile.rows.start) for tile in tiles], probe)

    def _on_grid(self, sample: Sampler, lattices: list[Lattice]) -> list[Rows]:
        """Samples the centres of each lattice's pixels, and returns them indexed by channel, row and column."""
        grids = [*map(self._grid, lattices)]
        return [
            values.astype(np.float32).reshape(len(values), len(v), len(u))
            for (u, v), values in zip(grids, sample(grids), strict=True)
        ]

    def _scattered(self, sample: Sampler, columns: Rows, rows: Rows) -> Rows:
        """Samples the picture at arbitrary fractional columns and rows, a limited number at a time."""
        spans = [slice(start, start + _SAMPLES_AT_ONCE) for start in range(0, len(rows), _SAMPLES_AT_ONCE)]
        parts: list[Rows] = []
        for start in range(0, len(spans), _PARTS_IN_ONE_LOOP):
            places = [
                (self._job.u(columns[span]), self._job.v(rows[span])) for span in spans[start:][:_PARTS_IN_ONE_LOOP]
            ]
            parts += (values.astype(np.float32, copy=False) for values in sample(places))
        return np.hstack(parts)


def _with_margin(span: range) -> range:
    return range(span.start - MARGIN, span.stop + MARGIN)


def store(pixels: Rows, mean: Rows, kind: Kind) -> None:
    """Fills `pixels`, of shape (pixels, channels), from the means of their samples as a `Sampler` lays them out."""
    if kind is Kind.COLOR and len(mean) > 3:
        # Alpha is straight. A transparent pixel keeps its colour, or filtering would darken the edge beside it.
        alpha = mean[6]
        mean = np.vstack([np.where(alpha > 1e-6, mean[3:6] / np.maximum(alpha, 1e-6), mean[:3]), alpha])
    elif kind is Kind.COLOR:
        pixels[:, 3] = 1
    for channel, values in enumerate(mean):
        pixels[:, channel] = values
