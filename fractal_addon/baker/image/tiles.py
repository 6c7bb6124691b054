"""A job cut into tiles, and their pixels put together again as bands of rows."""

import contextlib
import math
from collections.abc import Callable, Generator, Iterable
from typing import NamedTuple

import numpy as np

from ...backends.arrays import Stop
from ..pool import in_parallel
from .job import Job, Rows
from .painter import Painter, Tile
from .symmetry import Symmetry

Bands = Generator[Rows | None, None, None]  # from the top down, with None while the next is not ready; close to cancel
Device = Callable[[Job], Bands]
Painted = list[tuple[Tile, Rows]]

_MOST_MIRRORED_BYTES = 300_000_000  # the upper half waits in memory for the lower


class TileGrid(NamedTuple):
    width: int = 256
    height: int = 256
    per_task: int = 8  # their slow points share a loop, which keeps its arrays long


_DEEP_TILING = TileGrid(128, 128, 4)  # its pixels are slow, so even a small picture is worth sharing
_LOOPLESS_TILING = TileGrid(512, 512, 1)
_WIDE, _WIDE_TILING = 7000, TileGrid(1024, 64)  # a taller band would be too large for its memory to be reused


def _tiling_for(job: Job) -> TileGrid:
    if job.is_deep:
        return _DEEP_TILING
    if job.size[0] > _WIDE:
        return _WIDE_TILING
    # With no loop to join them, only large tiles keep threads from waiting for the interpreter.
    is_large = job.size[0] * job.size[1] >= _LOOPLESS_TILING.width * _LOOPLESS_TILING.height * job.threads * 2
    return _LOOPLESS_TILING if is_large and not job.picture.recipe.most_steps else TileGrid()


def bands(job: Job, tiling: TileGrid | None = None) -> Bands:
    # Freeing one large block makes glibc keep memory in place of returning each array to the system.
    np.empty(30_000_000, np.uint8)
    tiling = tiling or _tiling_for(job)
    stop = Stop()
    painter = Painter(job, stop)
    yield from assembled(job, lambda work: in_parallel(painter.paint, work, job.threads, stop), job.threads, tiling)


def assembled(
    job: Job, run: Callable[[list[list[Tile]]], Generator[Painted | None, None, None]], workers: int, tiling: TileGrid
) -> Bands:
    width, height = job.size
    symmetry = job.symmetry if job.empty(1).nbytes * height / 2 <= _MOST_MIRRORED_BYTES else None
    computed = math.ceil(height / 2) if symmetry else height
    tiles = [
        Tile(range(top, min(top + tiling.height, computed)), range(left, min(left + tiling.width, width)))
        for top in range(0, computed, tiling.height)
        for left in range(0, width, tiling.width)
    ]
    upper = []
    with contextlib.closing(run(_dealt(tiles, workers, tiling.per_task))) as results:
        for band in _banded(job, results):
            if symmetry and band is not None:
                upper.append(band)
            yield band
    if symmetry:
        upper[-1] = upper[-1][: len(upper[-1]) - height % 2]
        for band in filter(len, reversed(upper)):
            yield band[::-1, ::-1] if symmetry is Symmetry.TURNED else band[::-1]


def _dealt(tiles: list[Tile], workers: int, per_task: int) -> list[list[Tile]]:
    """Like cards, so that each worker gets its share of the slow parts."""
    rounds = math.ceil(len(tiles) / (workers * per_task))
    size = math.ceil(len(tiles) / rounds)
    hands = (
        [
            tile
            for place, tile in enumerate(tiles[start : start + size])
            if (place + place // (2 * workers)) % workers == seat
        ]
        for start in range(0, len(tiles), size)
        for seat in range(workers)
    )
    return [hand for hand in hands if hand]


def _banded(job: Job, results: Iterable[Painted | None]) -> Bands:
    unfinished: dict[int, Rows] = {}
    filled: dict[int, int] = {}
    top = 0
    for painted in results:
        for (rows, columns), pixels in painted or ():
            if rows.start not in unfinished:
                unfinished[rows.start] = job.empty(len(rows))
            unfinished[rows.start][:, columns.start : columns.stop] = pixels
            filled[rows.start] = filled.get(rows.start, 0) + len(columns)
        yield None
        while filled.get(top) == job.size[0]:
            band = unfinished.pop(top)
            top += len(band)
            yield band
