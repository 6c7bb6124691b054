"""Cuts a job into tiles, and reassembles their pixels as bands of rows."""

import contextlib
import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Generator, Iterable
from typing import NamedTuple

from ..pool import in_parallel
from .helpers import Team
from .job import Job, Rows
from .painter import Tile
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
_LOOP_TILINGS = TileGrid(512, 256, 4), TileGrid(), TileGrid(128, 128, 32)
_LOOPLESS_TILINGS = TileGrid(512, 512, 1), TileGrid()
# An image wider than this gets low tiles, since a taller band would be too large for its memory to be reused.
_WIDE, _WIDE_TILING = 7000, TileGrid(1024, 64)


def _tiling_for(job: Job) -> TileGrid:
    if any(job.needs_perturbation(each) and not job.shares_steps(each) for each in job.picture.layers):
        return _DEEP_TILING
    if job.size[0] > _WIDE:
        return _WIDE_TILING
    # Larger tiles waste less on their margins and in the interpreter, but a thread needs several for a fair share.
    choices, least = (_LOOP_TILINGS, 8) if job.picture.recipe.most_steps else (_LOOPLESS_TILINGS, 2)
    share = job.size[0] * job.size[1] / job.threads
    return next((each for each in choices if each.width * each.height * least <= share), choices[-1])


def bands(job: Job, tiling: TileGrid | None = None) -> Bands:
    """Computes a job on this machine's processors, and yields its bands of rows."""
    team, tiling = Team(job), tiling or _tiling_for(job)
    yield from assembled(job, lambda work: in_parallel(team.paint, work, job.threads, team), job.threads, tiling)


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
    with contextlib.closing(run(_deal_into_tasks(tiles, workers, tiling))) as results:
        for band in _collect_bands(job, results):
            if symmetry and band is not None:
                upper.append(band)
            yield band
    if symmetry:
        upper[-1] = upper[-1][: len(upper[-1]) - height % 2]
        for band in filter(len, reversed(upper)):
            yield band[::-1, ::-1] if symmetry is Symmetry.TURNED else band[::-1]


def _deal_into_tasks(tiles: list[Tile], workers: int, tiling: TileGrid) -> list[list[Tile]]:
    """Deals the tiles into tasks like cards, so that each worker gets its share of the slow regions.

    Each row of tiles starts with another worker, or a slow column would go to one of them alone.
    """
    rounds = math.ceil(len(tiles) / (workers * tiling.per_task))
    size = math.ceil(len(tiles) / rounds)
    skew = next(each for each in itertools.count(round(workers * 0.38)) if math.gcd(each, workers) == 1)
    tasks = defaultdict(list)
    for place, tile in enumerate(tiles):
        column, row = tile.columns.start // tiling.width, tile.rows.start // tiling.height
        tasks[place // size, (column + row * skew) % workers].append(tile)
    return list(tasks.values())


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
