"""A formula's tests, each with a continuous measure of how far it is passed, which colours it without bands."""

from __future__ import annotations

from typing import NamedTuple

from ..graph import Bool, Real
from ..graph.maths import log, maximum, minimum, sign
from .arithmetic import is_non_negative

NAMES_ITS_VALUES = False

_TINY, _ROUNDING = 1e-30, 3e-7


class Condition(NamedTuple):
    """A test's result, with a continuous level that says how far the test is from its threshold."""

    holds: Bool
    level: Real  # a value that is above 1 where the test holds, and below 1 where it does not

    def negated(self) -> Condition:
        return Condition(~self.holds, 2 - self.level)

    def both(self, other: Condition) -> Condition:
        return Condition(self.holds & other.holds, minimum(self.level, other.level))

    def either(self, other: Condition) -> Condition:
        return Condition(self.holds | other.holds, maximum(self.level, other.level))


def compared(operator: str, a: Real, b: Real) -> Condition:
    """Builds the Condition for a comparison of `a` with the threshold `b`."""
    if operator in ("==", "!="):
        equal = compared("<=", a, b).both(compared(">=", a, b))
        return equal if operator == "==" else equal.negated()
    if is_non_negative(a) and is_non_negative(b):
        # Magnitudes grow and shrink by powers, so the level is a ratio of logarithms.
        threshold = log(maximum(b, _TINY))
        least = maximum(minimum(b * b * 0.01, _ROUNDING), _TINY)  # Below this, float32 would show only noise.
        margin = (log(maximum(a, least)) - threshold) / maximum(abs(threshold), 1)
    else:
        margin = sign(a - b) * log(abs(a - b) + 1) * 0.25
    holds = {"<": a < b, "<=": a <= b, ">": a > b, ">=": a >= b}[operator]
    return Condition(holds, 1 + margin if ">" in operator else 1 - margin)
