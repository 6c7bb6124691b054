"""Batches, which are sets of points that go through a loop together."""

from collections.abc import Sequence

import numpy as np

from .kernels import Array

# A batch has one array, or column, for each thing that differs between its points: their indices, their state, the
# outer values that vary, and any bookkeeping. It is a plain list, because time spent in Python holds the GIL.
Batch = list[Array]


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
