"""Estimates of when floating-point rounding merges a view's pixels.

The view is modelled as a small disc, which is followed along the orbit of its centre.
"""

from __future__ import annotations

import contextlib
import functools
import math
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from ...formulas import PREVIOUS, Formula, Z
from ...graph import Complex, Real, derivative, in_order, with_inputs
from ...graph.maths import length, maximum
from ...graph.scalars import ScalarFunction
from .view import middle_of, most_steps, span_of

LEAST_RADIUS = 1e-300
# A disc that is still small after this much work is assumed to lie inside the set.
_MOST_STEPS, _MOST_OPERATIONS = 20_000, 600_000
_VISIBLE_RADIUS, _VISIBLE_ROUNDING = 0.5, 0.01
_OFF_THE_FOLDS = (2 + 1j) * 1e-100  # a tiny offset, because a derivative is zero exactly on a fold


def spacing_in_ulps(values: Mapping[str, Any], pixels: float, epsilon: float) -> float:
    """Returns the distance between neighbouring pixels in ulps, before any iteration."""
    return span_of(values) / pixels / (epsilon * max(0.5, *(abs(float(part)) for part in values["center"])))


class StepExpansion(NamedTuple):
    """The local expansion of one step of the formula, which tells how the step scales a small disc about z."""

    z: complex
    slope: float
    curvature: float
    degree: float
    memory: float  # the size of the derivative with respect to the previous z

    def next_radius(self, radius: float, radius_before: float) -> float:
        """Returns the disc's radius after the step, given its current and its previous radius."""
        highest = radius**self.degree if self.degree > 2 else 0
        return radius * (self.slope + radius * self.curvature) + highest + self.memory * radius_before


class Disc(NamedTuple):
    """The disc that covers the inner half of a view, where a typical pixel lies. All its points share one c."""

    formula: Formula
    inputs: tuple[tuple[str, Any], ...]
    radius: float
    most_steps: int

    @classmethod
    def of(cls, formula: Formula, values: Mapping[str, Any], inputs: Mapping[str, Any]) -> Disc:
        return cls(
            formula, tuple({**inputs, "pixel": middle_of(values)}.items()), span_of(values) / 4, most_steps(values)
        )

    def expansions(self) -> Iterator[StepExpansion]:
        """Yields the expansion at each step of the centre's orbit, until the orbit ends or a limit is reached."""
        start, step, size = _scalar_functions(self.formula)
        values, names = dict(self.inputs), list(self.formula.step)
        with contextlib.suppress(OverflowError, ValueError):
            values |= zip(names, start(values), strict=True)
            for done in range(min(self.most_steps, _MOST_STEPS, _MOST_OPERATIONS // size)):
                *following, goes_on, slope, curvature, degree, memory = step(values)
                yield StepExpansion(values["z"], slope, curvature, degree, memory)
                if done and not goes_on:
                    return
                values |= zip(names, following, strict=True)


@functools.lru_cache(64)
def _scalar_functions(formula: Formula) -> tuple[ScalarFunction, ScalarFunction, int]:
    """Compiles a formula's start, and its step with the `StepExpansion` terms, for plain Python numbers.

    The third result is the number of operations in one step.
    """
    step, axes = formula.step["z"], [Complex.of(1), *[Complex.of(1j)] * (not formula.is_conformal)]
    slopes = [derivative(step, [(Z, axis)]) for axis in axes]
    rates = {
        "slope": functools.reduce(maximum, map(length, slopes)),
        "curvature": length(derivative(slopes[0], [(Z, axes[0])])) * 0.5,
    }
    outputs = [
        *formula.step.values(),
        formula.goes_on,
        *with_inputs(rates, {"z": Z + _OFF_THE_FOLDS}).values(),
        Real.of(formula.growth.degree if formula.growth else 0),
        length(derivative(step, [(PREVIOUS, axes[0])])),
    ]
    size = len(in_order(value.node for value in outputs))
    return ScalarFunction(list(formula.start.values())), ScalarFunction(outputs), size


@functools.lru_cache(256)
def strongest_contraction(disc: Disc, epsilon: float) -> float:
    """Returns the smallest radius that the disc shrinks to along its orbit, as a share of its first radius.

    The result is 1 if the disc never grows large enough to see. Shrinking matters because a step near a critical point
    contracts the disc, while the rounding error of + c stays the same size.
    """
    radius, rounding, least = disc.radius, 0.0, disc.radius
    radius_before = rounding_before = 0.0
    for step in disc.expansions():
        size = math.hypot(step.z.real, step.z.imag)
        if max(radius / _VISIBLE_RADIUS, rounding / _VISIBLE_ROUNDING) > max(size, 1):
            return least / disc.radius
        if radius < LEAST_RADIUS or size > 1e15:
            break
        radius, radius_before = step.next_radius(radius, radius_before), radius
        rounding, rounding_before = max(step.next_radius(rounding, rounding_before), epsilon), rounding
        least = min(least, max(radius, step.memory * radius_before))
    return 1.0
