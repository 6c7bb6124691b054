"""Tiles of pixels from samples."""

import functools
import threading
from typing import Any, NamedTuple

import numpy as np

from ...backends.arrays import Stop
from ...recipes.picture import Kind
from .antialiasing import MARGIN, antialiased
from .job import Job, Rows
from .sampler import Sampler

_SAMPLES_AT_ONCE, _PARTS_IN_ONE_LOOP = 65_536, 16


class Tile(NamedTuple):
    rows: range
    columns: range


class Painter:
    def __init__(self, job: Job, stop: Stop) -> None:
        self._job, self._stop = job, stop
        self._lock = threading.Lock()
        self._sampler: Sampler | None = None

    def paint(self, tiles: list[Tile]) -> list[tuple[Tile, Rows]]:
        job = self._job
        with self._lock:  # a deep view takes a while to prepare, so a worker does it and the interface stays alive
            self._sampler = sample = self._sampler or Sampler(job, self._stop)
        painted = []
        for tile, mean in zip(
            tiles, self._adaptive(sample, tiles) if job.is_adaptive else self._even(sample, tiles), strict=True
        ):
            pixels = job.empty(len(tile.rows), len(tile.columns))
            store(pixels.reshape(mean.shape[1], -1), mean, job.picture.kind)
            painted.append((tile, pixels))
        return painted

    def _grid(self, tile: Tile, across: float, down: float, margin: int = 0) -> tuple[Rows, Rows]:
        rows, columns = (np.arange(span.start - margin, span.stop + margin) for span in tile)
        return self._job.u(columns + across), self._job.v(rows + down)[:, None]

    def _even(self, sample: Sampler, tiles: list[Tile]) -> Any:
        offsets = self._job.sample_offsets
        if len(offsets) == 1:
            return sample([self._grid(tile, *offsets[0]) for tile in tiles])
        totals: list[Any] = [0] * len(tiles)
        for offset in offsets:
            self._stop.check()
            for index, values in enumerate(sample([self._grid(tile, *offset) for tile in tiles])):
                totals[index] += values
        return [total / len(offsets) for total in totals]

    def _adaptive(self, sample: Sampler, tiles: list[Tile]) -> list[Rows]:
        grids = [self._grid(tile, 0.5, 0.5, margin=MARGIN) for tile in tiles]
        centres = [
            values.astype(np.float32).reshape(len(values), len(v), len(u))
            for (u, v), values in zip(grids, sample(grids), strict=True)
        ]
        corners = [(tile.columns.start, tile.rows.start) for tile in tiles]
        return antialiased(centres, corners, functools.partial(self._scattered, sample))

    def _scattered(self, sample: Sampler, columns: Rows, rows: Rows) -> Rows:
        spans = [slice(start, start + _SAMPLES_AT_ONCE) for start in range(0, len(rows), _SAMPLES_AT_ONCE)]
        parts: list[Rows] = []
        for start in range(0, len(spans), _PARTS_IN_ONE_LOOP):
            places = [
                (self._job.u(columns[span]), self._job.v(rows[span])) for span in spans[start:][:_PARTS_IN_ONE_LOOP]
            ]
            parts += (values.astype(np.float32) for values in sample(places))
        return np.hstack(parts)


def store(pixels: Rows, mean: Rows, kind: Kind) -> None:
    """Fills pixels, one to a row, from the mean of their samples."""
    if kind is Kind.COLOR and len(mean) > 3:
        # Straight alpha. A clear pixel keeps its colour, or filtering would darken the edge beside it.
        alpha = mean[6]
        mean = np.vstack([np.where(alpha > 1e-6, mean[3:6] / np.maximum(alpha, 1e-6), mean[:3]), alpha])
    elif kind is Kind.COLOR:
        pixels[:, 3] = 1
    for channel, values in enumerate(mean):
        pixels[:, channel] = values
