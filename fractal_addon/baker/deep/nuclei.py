"""The centres of minibrots, where the first z comes back exactly, by Newton's method in big numbers.

Derivatives are differences between nearby orbits, so any polynomial will do, folded or not.
"""

import itertools
import math
from collections import deque
from collections.abc import Generator, Iterator
from fractions import Fraction
from typing import NamedTuple

from .expansion import Expansion, Z
from .fixed_point import Fixed
from .polynomials import BigComplex, Polynomial
from .reference import Column, first_point, orbit_in_batches

Point = tuple[Fraction, Fraction]
_ESCAPE_RADIUS = 1000
_SPARE_BITS = 64
_STEPS_AT_ONCE = 2048
_MOST_NEWTON_STEPS = 24
_CLOSABLE = 4
_SETTLED_BITS = 44  # below the minibrot's size


class Nucleus(NamedTuple):
    """Its sizes are logarithms to base 2."""

    point: Point
    period: int
    size: float  # the scale of its copy of the whole set
    julia_size: float  # and of the Julia set that is embedded round it
    domain: float  # the radius within which its period rules, over its size


class _Return(NamedTuple):
    """How near the orbit comes to its start after some steps. Its sizes are logarithms too."""

    steps: int
    miss: float
    nearest_before: float
    rate: float  # of z in the pixel
    correction: Point  # Newton's step


def log_size(x: Fraction | int, y: Fraction | int = 0) -> float:
    squared = Fraction(x * x + y * y)
    return (math.log2(squared.numerator) - math.log2(squared.denominator)) / 2 if squared else -math.inf


class Finder:
    def __init__(self, start: Expansion, step: Expansion) -> None:
        self._start, self._step = start, step
        self._axes = [(1, 0)] if step.is_holomorphic and start.is_holomorphic else [(1, 0), (0, 1)]

    def periods_near(self, point: Point, log_radius: float, count: int) -> Generator[None, None, list[int]]:
        """Of the minibrots that may lie within the radius, the most prominent from this point first."""
        returns = yield from self._returns(point, count, -log_radius * 2 + _SPARE_BITS, log_radius)
        near = [each for each in returns if each.steps > 1 and log_size(*each.correction) < log_radius]
        return [each.steps for each in sorted(near, key=lambda each: min(each.miss - each.nearest_before, 0))]

    def nucleus(self, point: Point, period: int, log_radius: float) -> Generator[None, None, Nucleus | None]:
        """None if Newton's method does not settle."""
        fineness = -log_radius
        for _ in range(_MOST_NEWTON_STEPS):
            returns = yield from self._returns(point, period, fineness * 2 + _SPARE_BITS)
            if not returns or returns[-1].steps < period:
                return None
            last = returns[-1]
            fineness, moved = max(fineness, last.rate), log_size(*last.correction)
            point = point[0] + last.correction[0], point[1] + last.correction[1]
            if moved > log_radius + 2:
                return None
            if moved < -2 * last.rate - _SETTLED_BITS:  # a minibrot is about as small as one over the rate's square
                # The period may have been a multiple of the true one.
                true = next(each for each in returns if log_size(*each.correction) < -2 * last.rate - _SETTLED_BITS / 2)
                return self._measured(point, true)
        return None

    def _measured(self, point: Point, found: _Return) -> Nucleus | None:
        bits = math.ceil(max(found.rate, 0) * 4) + _SPARE_BITS * 8
        step, first = self._at(point, bits)
        second, *nudged = (
            self._last(step, (first[0] + (nudge << bits - 24), first[1]), 1, bits) for nudge in (0, 2**8, 1)
        )
        wide, narrow = (log_size(x - second[0], y - second[1]) for x, y in nudged)
        if found.steps == 1 or not math.isfinite(wide - narrow) or (degree := round((wide - narrow) / 8)) < 2:
            return None  # the whole set, or a start that is no critical point
        scale = self._spread(step, second, found.steps - 1, _SPARE_BITS * 2, bits) / (degree - 1)
        size = -found.rate - scale
        return Nucleus(point, found.steps, size, size + scale / degree, found.nearest_before + scale)

    def _spread(self, step: Expansion, z: Fixed, count: int, shift: int, bits: int) -> float:
        """What so many steps multiply a difference of 2^shift units by."""
        starts = [(z[0] + (x << shift), z[1] + (y << shift)) for x, y in [(0, 0), *self._axes]]
        return _area(*_columns(*(self._last(step, each, count, bits) for each in starts))) - shift

    def _last(self, step: Expansion, z: Fixed, count: int, bits: int) -> Fixed:
        return deque(self._orbit(step, z, count, bits), 1)[0]

    def _at(self, point: Point, bits: int) -> tuple[Expansion, Fixed]:
        pixel = Polynomial([((), BigComplex(*point))])
        return self._step.at_pixel(pixel), first_point(self._start.at_pixel(pixel), bits)

    @staticmethod
    def _orbit(step: Expansion, z: Fixed, count: int, bits: int) -> Iterator[Fixed]:
        for batch in orbit_in_batches(step, [Column(Polynomial.variable(Z), False)], z, count, _ESCAPE_RADIUS, bits):
            yield from zip(batch[::2], batch[1::2], strict=True)

    def _returns(
        self, point: Point, count: int, fineness: float, log_radius: float | None = None
    ) -> Generator[None, None, list[_Return]]:
        """Each that is nearer than all before it, the last, and the first few that a move within the radius closes.

        The pixel is nudged by 2^-fineness.
        """
        nudge = math.ceil(max(fineness, _SPARE_BITS))
        bits, unit = nudge + _SPARE_BITS * 2, Fraction(1, 2**nudge)
        starts = [self._at((point[0] + x * unit, point[1] + y * unit), bits) for x, y in [(0, 0), *self._axes]]
        orbits = zip(*(self._misses(step, first, count, bits) for step, first in starts), strict=False)
        returns: list[_Return] = []
        nearest, wanted = 1 << bits + 16, 0 if log_radius is None else _CLOSABLE
        for steps, now in itertools.islice(enumerate(orbits), 1, None):
            (x, y), (a, c), miss = now[0], (now[1][0] - now[0][0], now[1][1] - now[0][1]), sum(map(abs, now[0]))
            may_close = wanted and miss.bit_length() - (abs(a) + abs(c)).bit_length() - nudge < (log_radius or 0) - 1
            if miss < nearest or may_close or steps == count:
                _, (b, d) = _columns(*now)
                if area := a * d - b * c:
                    moves = (
                        Fraction((each << bits) // area, 2**bits) * unit for each in (b * y - d * x, c * x - a * y)
                    )
                    sizes = log_size(miss) - bits, log_size(nearest) - bits, _area((a, c), (b, d)) - bits + nudge
                    returns.append(_Return(steps, *sizes, (next(moves), next(moves))))
                nearest, wanted = min(miss, nearest), wanted - bool(may_close)
            if steps % _STEPS_AT_ONCE == 0:
                yield
        return returns

    def _misses(self, step: Expansion, first: Fixed, count: int, bits: int) -> Iterator[Fixed]:
        return ((x - first[0], y - first[1]) for x, y in self._orbit(step, first, count, bits))


def _columns(z: Fixed, *nudged: Fixed) -> tuple[Fixed, Fixed]:
    """Of the derivative. With one nudge, it keeps angles."""
    (x, y), *other = ((each[0] - z[0], each[1] - z[1]) for each in nudged)
    return (x, y), other[0] if other else (-y, x)


def _area(across: Fixed, up: Fixed) -> float:
    """The logarithm of the side of a square with their area."""
    return log_size(across[0] * up[1] - across[1] * up[0]) / 2
