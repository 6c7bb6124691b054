"""Points that go through a loop together."""

from collections.abc import Sequence

import numpy as np

from .kernels import Array

# A column for each thing that differs among them: their numbers, their state, the outer values that vary,
# and any notes. A plain list, as the time spent on it is time in which no other thread can start a call.
Batch = list[Array]


def picked(batch: Batch, chosen: Array) -> Batch:
    return [column.take(chosen, -1, None, "clip") for column in batch]


def joined(batches: Sequence[Batch]) -> Batch:
    """In new arrays."""
    return [np.concatenate(parts, -1) for parts in zip(*batches, strict=True)]


def put(batch: Batch, places: Array, others: Batch) -> None:
    for column, values in zip(batch, others, strict=True):
        column[places if column.ndim == 1 else (..., places)] = values  # it is quicker without the ellipsis
