"""Tiles of pixels from samples: evenly, or more of them where the picture is busy."""

import threading
from typing import Any, NamedTuple

import numpy as np

from ..backends.arrays import Stop
from ..picture import Kind
from .job import Job, Rows
from .sampler import Sampler

# The 4 by 4 grid in four sets, each with one sample in every row and column.
_SETS = np.array([[1, 7, 8, 14], [2, 4, 11, 13], [0, 6, 9, 15], [3, 5, 10, 12]])
_OFFSETS = ((_SETS % 4 + 0.5) / 4, (_SETS // 4 + 0.5) / 4)
_SAMPLES_AT_ONCE = 65_536
_BUSY = 0.13  # a pixel this far from the mean of its neighbours takes the first set
_UNSETTLED = (0.46, 0.98)  # and one whose samples still spread this far takes the second, or all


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
        """A pixel's fate depends on its own samples and its neighbours' centres, never on the tile."""
        grids = [self._grid(tile, 0.5, 0.5, margin=1) for tile in tiles]
        means, busy, places = [], [], []
        for tile, (u, v), values in zip(tiles, grids, sample(grids), strict=True):
            centres = values.astype(np.float32).reshape(len(values), len(v), len(u))
            chosen = np.flatnonzero(_roughness(centres) > _BUSY)
            rows, columns = np.divmod(chosen, len(tile.columns))
            means.append(centres[:, 1:-1, 1:-1].reshape(len(values), -1).copy())
            busy.append(chosen)
            places.append(np.stack([columns + tile.columns.start, rows + tile.rows.start]))
        centres = np.hstack([mean[:, chosen] for mean, chosen in zip(means, busy, strict=True)])
        refined = self._refined(sample, np.hstack(places), centres)
        for mean, chosen, part in zip(
            means, busy, np.split(refined, np.cumsum([*map(len, busy)])[:-1], 1), strict=True
        ):
            mean[:, chosen] = part
        return means

    def _refined(self, sample: Sampler, places: Rows, centres: Rows) -> Rows:
        if not places.size:
            return centres
        first = self._at(sample, places, slice(0, 1))
        spread = _spread(np.concatenate([first, centres[:, :, None]], -1))
        total: Any = sum(np.moveaxis(first, -1, 0))
        mean = (total + centres * 0.6) / 4.6
        for least, sets in zip(_UNSETTLED, (slice(1, 2), slice(2, 4)), strict=True):
            chosen = np.flatnonzero(spread > least)
            if chosen.size:
                total[:, chosen] += sum(np.moveaxis(self._at(sample, places[:, chosen], sets), -1, 0))
                mean[:, chosen] = total[:, chosen] / (4 * sets.stop)
        return mean

    def _at(self, sample: Sampler, places: Rows, sets: slice) -> Rows:
        """By channel, pixel and sample."""
        across, down = (offsets[sets].ravel() for offsets in _OFFSETS)
        u, v = self._job.u(places[0, :, None] + across).ravel(), self._job.v(places[1, :, None] + down).ravel()
        parts = [
            (u[start : start + _SAMPLES_AT_ONCE], v[start : start + _SAMPLES_AT_ONCE])
            for start in range(0, len(u), _SAMPLES_AT_ONCE)
        ]
        values = np.hstack([part for start in range(0, len(parts), 16) for part in sample(parts[start : start + 16])])
        return values.reshape(len(values), places.shape[1], -1)


def _roughness(values: Rows) -> Rows:
    """How far each inner pixel bends away from its neighbours. A steady slope needs no more samples."""
    shown = np.sqrt(abs(values))  # the eye minds an edge more in the dark
    twice = shown[:, 1:-1, 1:-1] * 2
    bend = abs(shown[:, 1:-1, :-2] + shown[:, 1:-1, 2:] - twice) + abs(shown[:, :-2, 1:-1] + shown[:, 2:, 1:-1] - twice)
    return bend.max(0)


def _spread(samples: Rows) -> Rows:
    by_sample = np.moveaxis(samples, -1, 0)
    return (np.maximum.reduce(list(by_sample)) - np.minimum.reduce(list(by_sample))).max(0)


def store(pixels: Rows, mean: Rows, kind: Kind) -> None:
    """Fills pixels, one to a row, from the mean of their samples."""
    if len(mean) == 7:
        # Straight alpha. A clear pixel keeps its colour, or filtering would darken the edge beside it.
        alpha = mean[6]
        mean = np.vstack([np.where(alpha > 1e-6, mean[3:6] / np.maximum(alpha, 1e-6), mean[:3]), alpha])
    elif kind is Kind.COLOR:
        pixels[:, 3] = 1
    for channel, values in enumerate(mean):
        pixels[:, channel] = values
