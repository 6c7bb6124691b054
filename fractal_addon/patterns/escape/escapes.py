"""What is known of a point when its orbit ends, in the terms that colourings use."""

from __future__ import annotations

import dataclasses
import math
from dataclasses import dataclass

from ...formulas.formula import LARGEST_SLOPE, Z
from ...graph import Complex, Orbit, Real, derivative, named, with_inputs
from ...graph.maths import atan2, clamp, length, limit, log, maximum, minimum, mix, smoothstep, sqrt
from ..base import ColorRange
from .orbits import Iteration, State

_LEAST_POTENTIAL, _MOST_POTENTIAL = 1e-3, 20
_MOST_OVERSHOOT = 4.5  # the potential over its threshold
_FARTHEST_TRAP = 1.5
_USUAL_OVERSHOOT = 2  # steps that z² + c takes from 2 to the escape radius. Other formulas' counts start alike


@dataclass(frozen=True, eq=False)
class Escape:
    state: State
    c: Complex
    steps: Real
    count: Real  # the steps, made continuous
    last_step: Real  # how much of its last step it needed, from 0 to 1
    steps_per_level: Real | float  # how far the count falls as the potential's logarithm rises by 1
    angle: Real  # at which it left, or closed in on its root
    hue: Real  # a turn of the palette for the root that it reached
    gradient: Complex  # of that logarithm. It points away from the set, with a length of 1 / distance
    nearness: Real | float = 1  # see Warp

    @classmethod
    def of(cls, iteration: Iteration, orbit: Orbit[State], state: State, pixel: Complex, range: ColorRange) -> Escape:
        """`state` is one of the orbit's two. The gradient is over the view's own plane, in pictures."""
        formula, outer = iteration.formula, {"pixel": pixel, "escape_radius": iteration.bailout}
        variables = {name: state[name] for name in formula.step}
        before = variables | {name: state[f"{name}_before"] for name in iteration.remembered}

        def at(values: State, measure: Real) -> Real:
            return with_inputs(iteration.finite({"measure": measure}), outer | values)["measure"]

        measure = maximum(formula.potential, _LEAST_POTENTIAL)
        potential, threshold = at(variables, measure), at({}, formula.threshold)
        if formula.needs_clamps:  # a shader cuts a larger overshoot short, so no back end may see it
            potential = minimum(potential, minimum(threshold * _MOST_OVERSHOOT, _MOST_POTENTIAL))
        if (order := formula.order) is None:
            per_level: Real | float = 1 / maximum(log(potential / at(before, measure)), 1e-4)
            last_step = clamp(1 - log(potential / threshold) * per_level)
            count = orbit.steps + last_step - (1 + _USUAL_OVERSHOOT)
        else:  # how far z overshot tells how early in its last step it escaped
            per_level = 1 / math.log(order) if isinstance(order, int) else 1 / log(order)
            last_step = 1 - log(potential / threshold) * per_level
            count = orbit.steps - log(potential) * per_level

        gradient = Complex.of(0)
        if iteration.axes:
            across = {name: state[f"{name}_dx"] for name in variables}
            up = {name: _turned(across[name]) if formula.is_conformal else state[f"{name}_dy"] for name in variables}
            rate = derivative(
                measure, [(each.input(name), each.input(f"{name}_dx")) for name, each in variables.items()]
            )
            parts = (at(variables | {f"{name}_dx": each for name, each in axis.items()}, rate) for axis in (across, up))
            gradient = limit(Complex.join(*parts) * (1 / potential), LARGEST_SLOPE)
        c = with_inputs({"c": iteration.c}, outer)["c"]
        count = (count - range.least_count) * range.count_scale
        heading = formula.step["z"] - Z if formula.converge else Z
        angle, hue = at(variables, atan2(heading.y, heading.x)), at(variables, formula.hue)
        return cls(state, c, orbit.steps, count, last_step, per_level, angle, hue, gradient)

    @property
    def distance(self) -> Real:
        """To the set, over the picture's shorter side."""
        return named("set_distance", self.nearness / maximum(length(self.gradient), 1e-9))

    def calmed_at_infinity(self) -> Escape:
        """A tiling shows infinity at each of its poles, where the colours would race through the palette."""
        count = (self.count + sqrt(self.count * self.count + 0.25)) * 0.5
        nearest = {name: minimum(each, _FARTHEST_TRAP) for name, each in self.state.items() if name == "nearest"}
        return dataclasses.replace(self, count=count, state=self.state | nearest)

    @property
    def forks(self) -> int:
        """How many field lines each one becomes in a step. Where that is not known, it is taken to be two."""
        return round(math.exp(1 / self.steps_per_level)) if isinstance(self.steps_per_level, float) else 2

    def total(self, total: Real, last: Real, memory: Real | float = 1) -> Real:
        """A sum, whose last step fades in across a band of the count, so that no band shows."""
        return mix((total - last) / memory, total, smoothstep(self.last_step))

    def mean(self, total: Real, last: Real) -> Real:
        """Of the samples that make up a sum. The last fades in across a band of the count, so that no band shows."""
        unused = 1 - smoothstep(self.last_step)
        return (total - last * unused) / (self.steps - unused + 2)


def _turned(rate: Real | Complex) -> Real | Complex:
    """The rate along the other axis, where angles are kept."""
    return Complex.join(-rate.y, rate.x) if isinstance(rate, Complex) else rate
