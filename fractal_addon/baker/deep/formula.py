"""The formulas that can go deep, as differences from a reference orbit."""

import functools
import math
import operator
from dataclasses import dataclass

import numpy as np

from ...patterns.escape.escape_time import EscapeTime, Polynomial
from ...patterns.escape.formulas import FORMULAS
from . import wide
from .wide import Numbers

# A linear map of the plane, as the images of 1 and of i. One that keeps angles needs only the first.
Linear = tuple[Numbers, ...]


def cannot_go_deep(pattern: EscapeTime) -> str | None:
    """What in the pattern stands in the way."""
    if not isinstance(pattern, Polynomial):
        return f"the {pattern.title}"
    if pattern.rule not in (FORMULAS["standard"], FORMULAS["burning_ship"]):
        return f"the {pattern.options['formula']} formula"
    return None if isinstance(pattern.power, int) else "a fractional power"


def applied(linear: Linear, vector: Numbers) -> Numbers:
    return linear[0] * vector if len(linear) == 1 else linear[0] * vector.real + linear[1] * vector.imag


@dataclass(frozen=True)
class Formula:
    power: int
    folds: bool  # the Burning Ship

    @property
    def identity(self) -> Linear:
        return (1, 1j) if self.folds else (1,)

    def exact(self, x: int, y: int, bits: int) -> tuple[int, int]:
        """z^power in fixed point."""
        if self.folds:
            x, y = abs(x), abs(y)
        real, imaginary = x, y
        for digit in bin(self.power)[3:]:
            real, imaginary = (real + imaginary) * (real - imaginary) >> bits, real * imaginary >> bits - 1
            if digit == "1":
                real, imaginary = real * x - imaginary * y >> bits, real * y + imaginary * x >> bits
        return real, imaginary

    def difference(self, base: Numbers, delta: Numbers, parts: list[Numbers]) -> Numbers:
        """f(base + delta) - f(base), with no cancellation. `parts` are base's, each with its own exponent."""
        if self.folds:
            x, y = parts
            base = x * wide.signs(x) + y * (wide.signs(y) * 1j)
            delta = _folded_difference(x, delta.real) + _folded_difference(y, delta.imag) * 1j
        if self.power == 2:
            return (base * 2 + delta) * delta
        total, raised = delta + base * self.power, base
        for order in range(2, self.power):
            raised = raised * base
            total = total * delta + raised * math.comb(self.power, order)
        return total * delta

    def slope(self, z: Numbers, parts: list[Numbers]) -> Linear:
        signs = [wide.signs(part) for part in parts]
        if self.folds:
            z = parts[0] * signs[0] + parts[1] * (signs[1] * 1j)
        slope = functools.reduce(operator.mul, [z] * (self.power - 1)) * self.power
        return (slope * signs[0], slope * (signs[1] * 1j)) if self.folds else (slope,)

    def curvature(self, z: wide.Wide) -> wide.Wide:
        """The factor of delta squared."""
        start = wide.Wide.of(np.full(len(z), math.comb(self.power, 2), complex))
        return functools.reduce(operator.mul, [z] * (self.power - 2), start)


def _folded_difference(base: Numbers, delta: Numbers) -> Numbers:
    """|base + delta| - |base|"""
    after = wide.signs(base + delta)
    turn = after - wide.signs(base)  # 0 unless the sum crosses zero
    crossing = wide.tidy(base * turn) if isinstance(base, wide.Wide) else base * turn
    return delta * after + crossing
