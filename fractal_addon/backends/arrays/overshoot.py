"""Reads the step at which a point escapes from the magnitude of its z.

Each step raises |z| to the formula's power, give or take |c|. Once z is large compared with c, its magnitude tells how
many steps ago it passed the escape radius, or in how many it will. That avoids replaying the round, except for the few
points that are too near a threshold to decide, or that have overflowed.
"""

import functools
import math
from typing import Any, NamedTuple

import numpy as np

from .kernels import Array, norm

UNREADABLE = 127
_DOMINANCE = 16  # Once |z|^power is this many times |c|, few points are too near a threshold to decide.
_BOTH_TRUE = 0x0101  # two adjacent True bytes, read as one uint16


class _FloatFormat(NamedTuple):
    """The constants that an overshoot table needs for one floating-point type."""

    real: Any
    bits: Any  # the unsigned integer type of the same width
    largest: float
    shrink: float  # a factor that keeps the square of `largest` finite
    dropped_bits: int  # low bits to drop, which leaves the exponent and five bits of mantissa as the table index
    rounding: float  # a relative margin for rounding error


_DOUBLE = _FloatFormat(np.float64, np.uint64, 1e300, 2.0**-500, 47, 1e-9)
_SINGLE = _FloatFormat(np.float32, np.uint32, 1e37, 2.0**-60, 18, 1e-4)


class Overshoot:
    """A lookup table from the magnitude of z to the number of steps since the point escaped.

    `window` is the longest round after which an escaped z is still finite.
    """

    def __init__(self, radius: float, power: int, remainder: float, floats: _FloatFormat) -> None:
        least = max((remainder * _DOMINANCE) ** (1 / power), 2)
        self.is_useful = least * math.sqrt(2) <= radius
        self._least, self._floats = floats.real(least), floats
        self.window = max(int(math.log(math.log(floats.largest, least * math.sqrt(2)), power)), 1)

        # These bound |z| at each step before and after the one at which it is exactly the escape radius.
        bounds = [(radius, radius)]
        while bounds[0][1] > least and len(bounds) < 16:
            bounds.insert(
                0, (max(bounds[0][0] - remainder, 0) ** (1 / power), (bounds[0][1] + remainder) ** (1 / power))
            )
        self.most_steps_to_escape = len(bounds)  # once a point is certain to escape
        with np.errstate(all="ignore"):
            while np.isfinite(bounds[-1][0]) and self.is_useful:
                low, high = np.power(bounds[-1], power)
                bounds.append((low - remainder, high + remainder))
            lows, highs = np.square(np.array(bounds).T * floats.shrink)
        dropped, infinity = floats.bits(floats.dropped_bits), floats.real(np.inf).view(floats.bits)
        edges = (np.arange(int(infinity >> dropped) + 1, dtype=floats.bits) << dropped).view(floats.real).astype(float)
        passed, reached = (
            np.searchsorted(highs * (1 + floats.rounding), edges[:-1]),
            np.searchsorted(lows * (1 - floats.rounding), edges[1:]),
        )
        since = np.where((passed == reached) & (passed > 0), passed - self.most_steps_to_escape, UNREADABLE)
        self._table = np.append(since, UNREADABLE).astype(np.int8)

    def is_undecided(self, z: Array) -> Array:
        """Returns a mask of the points that might not escape. All others are certain to.

        It tests against a square, which is faster than a disc.
        """
        parts = z.view(self._floats.real)
        inside = parts <= self._least
        inside &= parts >= -self._least
        return inside.view(np.uint16) == _BOTH_TRUE

    def steps_since_escape(self, z: Array) -> Array:
        """Returns the steps since each point escaped, or UNREADABLE. It overwrites z.

        The number is negative if the escape is still to come.
        """
        floats = self._floats
        parts = z.view(floats.real)
        parts *= floats.real(floats.shrink)
        entries = norm(z).view(floats.bits) >> floats.bits(floats.dropped_bits)
        return self._table.take(entries.astype(np.intp), None, None, "clip")


_cached = functools.lru_cache(8)(Overshoot)


def overshoot(radius: float, power: int, remainder: float, is_single: bool) -> Overshoot | None:
    """Returns a cached table, or None if c is too large for |z| to tell the step. `remainder` is the largest |c|."""
    if not math.isfinite(remainder):
        return None
    found = _cached(
        radius, power, 2 ** (math.ceil(2 * math.log2(max(remainder, 0.25))) / 2), _SINGLE if is_single else _DOUBLE
    )
    return found if found.is_useful else None
