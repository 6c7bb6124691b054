"""When a point escaped, read from how far it has gone since.

Well out of bounds, each step raises |z| to the formula's power, so the size of z counts the steps. That
spares the replay, except for the few points too near a threshold to call, or gone past float64.
"""

import functools
import math

import numpy as np

from ...graph.tracing import GROWTH_TOLERANCE
from .kernels import Array, norm

UNSURE, OVERFLOWED = -1, -2
_SHRINK = 2.0**-500  # so that the square of 1e300 still fits
_DROPPED_BITS = np.uint64(47)  # a size is looked up by its exponent and the first five bits of its mantissa


def steps_since_escape(z: Array, limit: float, growth: int) -> Array:
    """`limit` is the square of the escape radius. It writes into z."""
    parts = z.view(np.float64)
    parts *= _SHRINK
    return _table(limit, growth).take((norm(z).view(np.uint64) >> _DROPPED_BITS).view(np.int64), mode="clip")


def least_steps_to_overflow(limit: float, growth: int) -> int:
    return max(math.ceil(math.log(2 * math.log(1e300) / math.log(limit), growth) - 1.01), 0)


@functools.lru_cache(8)
def _table(limit: float, growth: int) -> Array:
    finite = int(np.array(np.inf).view(np.uint64) >> _DROPPED_BITS)
    edges = (np.arange(finite + 1, dtype=np.uint64) << _DROPPED_BITS).view(np.float64)
    with np.errstate(all="ignore"):
        steps = np.log((np.log(edges) - 2 * math.log(_SHRINK)) / math.log(limit)) / math.log(growth)
        margin = 8 * GROWTH_TOLERANCE / math.log(limit)
        low, high = np.floor(steps[:-1] - margin), np.floor(steps[1:] + margin)
        return np.append(np.where((low == high) & (low >= 0), low, UNSURE), OVERFLOWED).astype(np.int8)
