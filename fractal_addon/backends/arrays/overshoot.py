"""When a point escapes, read from the size of its z.

Each step raises |z| to the formula's power, give or take |c|. Once z is large beside c, its size tells how
many steps ago it passed the escape radius, or in how many it will. That spares the replay, except for the
few points too near a threshold to call, or gone past their floats' range.
"""

import functools
import math
from typing import Any, NamedTuple

import numpy as np

from .kernels import Array, norm

UNREADABLE = 127
_DOMINANCE = 16  # of z to the power over c, from which few points are too near a threshold
_BOTH = 0x0101  # two bytes that are true


class _Floats(NamedTuple):
    real: Any
    bits: Any  # an unsigned integer as wide
    largest: float
    shrink: float  # so that the square of the largest still fits
    dropped_bits: int  # a size is looked up by its exponent and the first five bits of its mantissa
    rounding: float


_DOUBLE = _Floats(np.float64, np.uint64, 1e300, 2.0**-500, 47, 1e-9)
_SINGLE = _Floats(np.float32, np.uint32, 1e37, 2.0**-60, 18, 1e-4)


class Overshoot:
    def __init__(self, radius: float, power: int, remainder: float, floats: _Floats) -> None:
        least = max((remainder * _DOMINANCE) ** (1 / power), 2)
        self.is_useful = least * math.sqrt(2) <= radius
        self._least, self._floats = floats.real(least), floats
        self.window = max(
            int(math.log(math.log(floats.largest, least * math.sqrt(2)), power)), 1
        )  # steps that stay finite

        # Where a point that is just at the radius may be, so many steps later or earlier.
        bounds = [(radius, radius)]
        while bounds[0][1] > least and len(bounds) < 16:
            bounds.insert(
                0, (max(bounds[0][0] - remainder, 0) ** (1 / power), (bounds[0][1] + remainder) ** (1 / power))
            )
        self.foresight = len(bounds)  # the most steps from being doomed to escaping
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
        since = np.where((passed == reached) & (passed > 0), passed - self.foresight, UNREADABLE)
        self._table = np.append(since, UNREADABLE).astype(np.int8)

    def is_undecided(self, z: Array) -> Array:
        """The rest are sure to escape. A square is quicker to test than a disc."""
        parts = z.view(self._floats.real)
        inside = parts <= self._least
        inside &= parts >= -self._least
        return inside.view(np.uint16) == _BOTH

    def steps_since_escape(self, z: Array) -> Array:
        """Negative if it is yet to come. It writes into z."""
        floats = self._floats
        parts = z.view(floats.real)
        parts *= floats.real(floats.shrink)
        entries = norm(z).view(floats.bits) >> floats.bits(floats.dropped_bits)
        return self._table.take(entries.astype(np.intp), None, None, "clip")


_cached = functools.lru_cache(8)(Overshoot)


def overshoot(radius: float, power: int, remainder: float, is_single: bool = False) -> Overshoot | None:
    """`remainder` is the largest |c|. None if it is too strong for the sizes to tell."""
    if not (power and math.isfinite(remainder)):
        return None
    found = _cached(
        radius, power, 2 ** (math.ceil(2 * math.log2(max(remainder, 0.25))) / 2), _SINGLE if is_single else _DOUBLE
    )
    return found if found.is_useful else None
