"""Finds runs of consecutive points with equal values.

Neighbouring points mostly share a grid cell, so what depends only on the cell can be computed once per run.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray


def runs(arrays: Sequence[NDArray[Any]]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Returns the first index and the length of each run of points over which no array changes."""
    count = max(array.shape[-1] for array in arrays)
    starts = np.zeros(count, np.bool_)
    starts[0] = True
    for array in arrays:
        if array.shape[-1] > 1:
            for row in array.reshape(-1, count):
                if row.dtype == np.complex64 and row.flags.c_contiguous:  # This takes one comparison instead of two.
                    row = row.view(np.int64)
                starts[1:] |= row[1:] != row[:-1]
    first = np.flatnonzero(starts)
    lengths = np.empty_like(first)
    lengths[:-1], lengths[-1] = first[1:] - first[:-1], count - first[-1]
    return first, lengths
