"""A search for nuclei by Newton's method in big integers.

A nucleus is the centre of a minibrot, where the orbit returns exactly to its first z. Derivatives are finite
differences between nearby orbits, so any polynomial step works, with or without folds. The searches are generators,
which yield now and then so that the caller can cancel them.
"""

import itertools
import math
from collections import deque
from collections.abc import Generator, Iterator
from fractions import Fraction
from typing import NamedTuple

from .expansion import Expansion
from .fixed_point import Fixed
from .polynomials import Polynomial
from .reference import Z_COLUMN, first_point, orbit_in_batches

Point = tuple[Fraction, Fraction]
_ESCAPE_RADIUS = 1000
_SPARE_BITS = 64
_STEPS_AT_ONCE = 2048
_MOST_NEWTON_STEPS = 24
_CLOSABLE = 4  # how many returns are kept only because a move within the radius may make them exact
_CONVERGED_BITS = 44  # Newton's method stops when its step is this many bits smaller than the minibrot.


class Nucleus(NamedTuple):
    """The centre, period and size of a minibrot. The sizes are logarithms to base 2."""

    point: Point
    period: int
    size: float  # the scale of its copy of the whole set
    julia_size: float  # the scale of the Julia set that is embedded round it
    domain: float  # the radius of its atom domain, where its period dominates, divided by its size


class _Return(NamedTuple):
    """A measure of how near an orbit comes to its first z after some steps. The sizes are logarithms to base 2."""

    steps: int
    miss: float  # the distance from the first z
    nearest_before: float  # the smallest such distance at any earlier step
    rate: float  # the size of z's derivative with respect to the pixel
    correction: Point  # the Newton step toward an exact return


def log_size(x: Fraction | int, y: Fraction | int = 0) -> float:
    """Returns log2 of the length of (x, y), even for numbers beyond float64's range."""
    squared = Fraction(x * x + y * y)
    return (math.log2(squared.numerator) - math.log2(squared.denominator)) / 2 if squared else -math.inf


class NucleusFinder:
    """A finder of the periods and nuclei of one formula's minibrots."""

    def __init__(self, start: Expansion, step: Expansion) -> None:
        self._start, self._step = start, step
        self._axes = [(1, 0)] if step.is_holomorphic and start.is_holomorphic else [(1, 0), (0, 1)]

    def periods_near(self, point: Point, log_radius: float, count: int) -> Generator[None, None, list[int]]:
        """Returns the periods of the minibrots that may lie within the radius, most prominent from `point` first."""
        returns = yield from self._returns(point, count, -log_radius * 2 + _SPARE_BITS, log_radius)
        near = [each for each in returns if each.steps > 1 and log_size(*each.correction) < log_radius]
        return [each.steps for each in sorted(near, key=lambda each: min(each.miss - each.nearest_before, 0))]

    def nucleus(self, point: Point, period: int, log_radius: float) -> Generator[None, None, Nucleus | None]:
        """Returns the nucleus of this period near `point`, or None if Newton's method finds no minibrot."""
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
            if moved < -2 * last.rate - _CONVERGED_BITS:  # A minibrot's size is about 1 / derivative².
                # The period may have been a multiple of the true one.
                true = next(
                    each for each in returns if log_size(*each.correction) < -2 * last.rate - _CONVERGED_BITS / 2
                )
                return self._measured(point, true)
        return None

    def _measured(self, point: Point, found: _Return) -> Nucleus | None:
        """Estimates the sizes of the minibrot whose nucleus is `point`. Returns None if it is not a minibrot."""
        bits = math.ceil(max(found.rate, 0) * 4) + _SPARE_BITS * 8
        step, first = self._at(point, bits)
        second, *nudged = (
            self._last(step, (first[0] + (nudge << bits - 24), first[1]), 1, bits) for nudge in (0, 2**8, 1)
        )
        wide, narrow = (log_size(x - second[0], y - second[1]) for x, y in nudged)
        if found.steps == 1 or not math.isfinite(wide - narrow) or (degree := round((wide - narrow) / 8)) < 2:
            return None  # This is the whole set, or the first z is not a critical point.
        scale = self._log_gain(step, second, found.steps - 1, _SPARE_BITS * 2, bits) / (degree - 1)
        size = -found.rate - scale
        return Nucleus(point, found.steps, size, size + scale / degree, found.nearest_before + scale)

    def _log_gain(self, step: Expansion, z: Fixed, count: int, shift: int, bits: int) -> float:
        """Returns log2 of the factor by which `count` steps multiply a delta of 2^shift fixed-point units."""
        starts = [(z[0] + (x << shift), z[1] + (y << shift)) for x, y in [(0, 0), *self._axes]]
        return _log_scale(*_jacobian_columns(*(self._last(step, each, count, bits) for each in starts))) - shift

    def _last(self, step: Expansion, z: Fixed, count: int, bits: int) -> Fixed:
        """Returns z after `count` steps, or at its escape if that comes first."""
        return deque(self._orbit(step, z, count, bits), 1)[0]

    def _at(self, point: Point, bits: int) -> tuple[Expansion, Fixed]:
        """Returns the step and the first z, with `point` substituted for the pixel."""
        pixel = Polynomial.constant(*point)
        return self._step.at_pixel(pixel), first_point(self._start.at_pixel(pixel), bits)

    @staticmethod
    def _orbit(step: Expansion, z: Fixed, count: int, bits: int) -> Iterator[Fixed]:
        for batch in orbit_in_batches(step, [Z_COLUMN], z, count, _ESCAPE_RADIUS, bits):
            yield from zip(batch[::2], batch[1::2], strict=True)

    def _returns(
        self, point: Point, count: int, fineness: float, log_radius: float | None = None
    ) -> Generator[None, None, list[_Return]]:
        """Follows the orbit of `point`, and lists its returns toward its first z.

        The list holds each return that is nearer than all before it, the one at the last step, and the first few that a
        move within the radius may make exact. Derivatives come from moving the pixel by 2^-fineness.
        """
        nudge = math.ceil(max(fineness, _SPARE_BITS))
        bits, unit = nudge + _SPARE_BITS * 2, Fraction(1, 2**nudge)
        starts = [self._at((point[0] + x * unit, point[1] + y * unit), bits) for x, y in [(0, 0), *self._axes]]
        orbits = zip(*(self._offsets_from_start(step, first, count, bits) for step, first in starts), strict=False)
        returns: list[_Return] = []
        nearest, wanted = 1 << bits + 16, 0 if log_radius is None else _CLOSABLE
        for steps, now in itertools.islice(enumerate(orbits), 1, None):
            (x, y), (a, c), miss = now[0], (now[1][0] - now[0][0], now[1][1] - now[0][1]), sum(map(abs, now[0]))
            may_close = wanted and miss.bit_length() - (abs(a) + abs(c)).bit_length() - nudge < (log_radius or 0) - 1
            if miss < nearest or may_close or steps == count:
                _, (b, d) = _jacobian_columns(*now)
                if area := a * d - b * c:
                    moves = (
                        Fraction((each << bits) // area, 2**bits) * unit for each in (b * y - d * x, c * x - a * y)
                    )
                    sizes = log_size(miss) - bits, log_size(nearest) - bits, _log_scale((a, c), (b, d)) - bits + nudge
                    returns.append(_Return(steps, *sizes, (next(moves), next(moves))))
                nearest, wanted = min(miss, nearest), wanted - bool(may_close)
            if steps % _STEPS_AT_ONCE == 0:
                yield
        return returns

    def _offsets_from_start(self, step: Expansion, first: Fixed, count: int, bits: int) -> Iterator[Fixed]:
        """Yields each z of the orbit minus the first z."""
        return ((x - first[0], y - first[1]) for x, y in self._orbit(step, first, count, bits))


def _jacobian_columns(z: Fixed, *nudged: Fixed) -> tuple[Fixed, Fixed]:
    """Returns the Jacobian's columns as finite differences. One nudged value implies a conformal map."""
    (x, y), *other = ((each[0] - z[0], each[1] - z[1]) for each in nudged)
    return (x, y), other[0] if other else (-y, x)


def _log_scale(across: Fixed, up: Fixed) -> float:
    """Returns log2 of the side of a square that has the same area as the parallelogram of two vectors."""
    return log_size(across[0] * up[1] - across[1] * up[0]) / 2
