"""Batches, which are sets of points that go through a loop together."""

from collections.abc import Iterable, Sequence

import numpy as np

from .kernels import Array

# A batch has one array, or column, for each thing that differs between its points: their indices, their state, the
# outer values that vary, and any bookkeeping. It is a plain list, because time spent in Python holds the GIL.
Batch = list[Array]

_CACHE_BYTES = 1_400_000
_FEWEST_POINTS = 16_384  # With fewer, numpy's calls would be too short for the interpreter to keep up.


def take_points(batch: Batch, chosen: Array) -> Batch:
    """Returns a new batch of the points at the indices `chosen`."""
    return [column.take(chosen, -1, None, "clip") for column in batch]


def join_batches(batches: Sequence[Batch]) -> Batch:
    """Concatenates the batches into new arrays."""
    return [np.concatenate(parts, -1) for parts in zip(*batches, strict=True)]


def put_points(batch: Batch, places: Array, others: Batch) -> None:
    """Overwrites the batch's points at the indices `places` with the points of `others`."""
    for column, values in zip(batch, others, strict=True):
        column[places if column.ndim == 1 else (..., places)] = values  # Indexing is faster without the ellipsis.


def points_in_cache(arrays: Iterable[Array]) -> int:
    """Returns how many points to work on at once, so that arrays of these dtypes for them all fit the CPU cache."""
    return max(_CACHE_BYTES // sum(array.itemsize * len(np.atleast_2d(array)) for array in arrays), _FEWEST_POINTS)
