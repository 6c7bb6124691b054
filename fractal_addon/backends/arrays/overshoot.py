"""When a point escapes, read from the size of its z.

Each step raises |z| to the formula's power, give or take |c|. Once z is large beside c, its size tells how
many steps ago it passed the escape radius, or in how many it will. That spares the replay, except for the
few points too near a threshold to call, or gone past float64.
"""

import functools
import math

import numpy as np

from .kernels import Array, norm

UNREADABLE = 127
_DOMINANCE = 16  # of z to the power over c, from which few points are too near a threshold
_BOTH = 0x0101  # two bytes that are true
_LARGEST = 1e300
_SHRINK = 2.0**-500  # so that the square of the largest still fits
_DROPPED_BITS = 47  # a size is looked up by its exponent and the first five bits of its mantissa


class Overshoot:
    def __init__(self, radius: float, power: int, remainder: float) -> None:
        least = max((remainder * _DOMINANCE) ** (1 / power), 2)
        self.is_useful = least * math.sqrt(2) <= radius
        self._least = least
        self.window = max(int(math.log(math.log(_LARGEST, least * math.sqrt(2)), power)), 1)  # steps that stay finite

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
            lows, highs = np.square(np.array(bounds).T * _SHRINK)
            edges = (np.arange((2047 << 52 - _DROPPED_BITS) + 1, dtype=np.int64) << _DROPPED_BITS).view(np.float64)
        passed, reached = np.searchsorted(highs * (1 + 1e-9), edges[:-1]), np.searchsorted(lows * (1 - 1e-9), edges[1:])
        since = np.where((passed == reached) & (passed > 0), passed - self.foresight, UNREADABLE)
        self._table = np.append(since, UNREADABLE).astype(np.int8)

    def is_undecided(self, z: Array) -> Array:
        """The rest are sure to escape. A square is quicker to test than a disc."""
        parts = z.view(np.float64)
        inside = parts <= self._least
        inside &= parts >= -self._least
        return inside.view(np.uint16) == _BOTH

    def steps_since_escape(self, z: Array) -> Array:
        """Negative if it is yet to come. It writes into z."""
        parts = z.view(np.float64)
        parts *= _SHRINK
        return self._table.take(
            (norm(z).view(np.uint64) >> np.uint64(_DROPPED_BITS)).view(np.int64), None, None, "clip"
        )


_cached = functools.lru_cache(8)(Overshoot)


def overshoot(radius: float, power: int, remainder: float) -> Overshoot | None:
    """`remainder` is the largest |c|. None if it is too strong for the sizes to tell."""
    if not (power and math.isfinite(remainder)):
        return None
    found = _cached(radius, power, 2 ** (math.ceil(2 * math.log2(max(remainder, 0.25))) / 2))
    return found if found.is_useful else None
