"""Cuts a job into tiles, and reassembles their pixels as bands of rows."""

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

# Bands come from the top down, with None while the next is not ready. Closing the generator cancels the job.
Bands = Generator[Rows | None, None, None]
Device = Callable[[Job], Bands]  # whatever computes a job: threads, the worker process, a cluster or the GPU
Painted = list[tuple[Tile, Rows]]

_MOST_MIRRORED_BYTES = 300_000_000  # The upper half stays in memory until the lower half is copied from it.


class TileGrid(NamedTuple):
    """The size of a job's tiles, and how many of them make one task."""

    width: int = 256
    height: int = 256
    per_task: int = 8  # A task's tiles share one loop, so their slow points keep its arrays long.


_DEEP_TILING = TileGrid(128, 128, 4)  # Deep pixels are slow, so even a small picture is worth splitting.
_LOOPLESS_TILING = TileGrid(512, 512, 1)
_WIDE, _WIDE_TILING = 7000, TileGrid(1024, 64)  # A taller band would be too large for its memory to be reused.


def _tiling_for(job: Job) -> TileGrid:
    if job.is_deep:
        return _DEEP_TILING
    if job.size[0] > _WIDE:
        return _WIDE_TILING
    # With no loop to merge tiles, only large ones keep threads from waiting for the GIL.
    is_large = job.size[0] * job.size[1] >= _LOOPLESS_TILING.width * _LOOPLESS_TILING.height * job.threads * 2
    return _LOOPLESS_TILING if is_large and not job.picture.recipe.most_steps else TileGrid()


def bands(job: Job, tiling: TileGrid | None = None) -> Bands:
    """Computes a job on this process's threads, and yields its bands of rows."""
    # Freeing one large block makes glibc keep memory instead of returning each array to the system.
    np.empty(30_000_000, np.uint8)
    tiling = tiling or _tiling_for(job)
    stop = Stop()
    painter = Painter(job, stop)
    yield from assembled(job, lambda work: in_parallel(painter.paint, work, job.threads, stop), job.threads, tiling)


def assembled(
    job: Job, run: Callable[[list[list[Tile]]], Generator[Painted | None, None, None]], workers: int, tiling: TileGrid
) -> Bands:
    """Cuts a job into tasks, has `run` paint them, and yields the bands of rows.

    Only the upper half of a symmetric picture is painted, if it fits in memory.
    """
    width, height = job.size
    symmetry = job.symmetry if job.empty(1).nbytes * height / 2 <= _MOST_MIRRORED_BYTES else None
    computed = math.ceil(height / 2) if symmetry else height
    tiles = [
        Tile(range(top, min(top + tiling.height, computed)), range(left, min(left + tiling.width, width)))
        for top in range(0, computed, tiling.height)
        for left in range(0, width, tiling.width)
    ]
    upper = []
    with contextlib.closing(run(_deal_into_tasks(tiles, workers, tiling.per_task))) as results:
        for band in _collect_bands(job, results):
            if symmetry and band is not None:
                upper.append(band)
            yield band
    if symmetry:
        upper[-1] = upper[-1][: len(upper[-1]) - height % 2]
        for band in filter(len, reversed(upper)):
            yield band[::-1, ::-1] if symmetry is Symmetry.TURNED else band[::-1]


def _deal_into_tasks(tiles: list[Tile], workers: int, per_task: int) -> list[list[Tile]]:
    """Deals the tiles into tasks like cards, so that each worker gets its share of the slow regions."""
    rounds = math.ceil(len(tiles) / (workers * per_task))
    size = math.ceil(len(tiles) / rounds)
    tasks = (
        [
            tile
            for place, tile in enumerate(tiles[start : start + size])
            if (place + place // (2 * workers)) % workers == worker
        ]
        for start in range(0, len(tiles), size)
        for worker in range(workers)
    )
    return [task for task in tasks if task]


def _collect_bands(job: Job, results: Iterable[Painted | None]) -> Bands:
    """Collects painted tiles into bands of full width, and yields each from the top down once it is complete."""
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
