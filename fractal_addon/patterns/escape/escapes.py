"""The values that colourings use, such as the smooth count and the distance estimate, derived from an orbit's end."""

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
_MOST_OVERSHOOT = 4.5  # the largest ratio of the potential to its threshold
_FARTHEST_TRAP = 1.5
# The formula z² + c takes this many steps from 2 to the escape radius. The counts of other formulas are shifted by it,
# so that they start at about the same value.
_USUAL_OVERSHOOT = 2


@dataclass(frozen=True, eq=False)
class Escape:
    """The measurements of one point at the moment when its orbit escapes or converges."""

    state: State
    c: Complex
    steps: Real
    count: Real  # the smooth (continuous) iteration count
    last_step: Real  # the fraction of the last step that was needed to escape, from 0 to 1
    steps_per_level: Real | float  # how far the count falls as the potential's logarithm rises by 1
    angle: Real  # the angle at which the orbit escaped, or approached its root
    hue: Real  # the palette offset for the root that the orbit reached
    gradient: Complex  # the gradient of the log potential, which points away from the set with length 1 / distance
    nearness: Real | float = 1  # a factor on the distance to the set; see `Warp.nearness`

    @classmethod
    def of(cls, iteration: Iteration, orbit: Orbit[State], state: State, pixel: Complex, range: ColorRange) -> Escape:
        """Measures a finished orbit. `state` is either `orbit.last` or `orbit.at_escape`.

        The gradient is taken over the view's plane, in units of the picture's shorter side, before any warp.
        """
        formula, outer = iteration.formula, {"pixel": pixel, "escape_radius": iteration.bailout}
        variables = {name: state[name] for name in formula.step}
        before = variables | {name: state[f"{name}_before"] for name in iteration.remembered}

        def evaluated(values: State, measure: Real) -> Real:
            """Returns `measure` with `values` in place of the formula's variables, clamped so that it stays finite."""
            return with_inputs(iteration.finite({"measure": measure}), outer | values)["measure"]

        measure = maximum(formula.potential, _LEAST_POTENTIAL)
        potential, threshold = evaluated(variables, measure), evaluated({}, formula.threshold)
        # A shader's clamps cut a larger overshoot short, so every back end limits it in the same way.
        if formula.needs_clamps:
            potential = minimum(potential, minimum(threshold * _MOST_OVERSHOOT, _MOST_POTENTIAL))
        if (order := formula.order) is None:
            per_level: Real | float = 1 / maximum(log(potential / evaluated(before, measure)), 1e-4)
            last_step = clamp(1 - log(potential / threshold) * per_level)
            count = orbit.steps + last_step - (1 + _USUAL_OVERSHOOT)
        else:  # The amount by which z overshot tells how early in the last step it escaped.
            per_level = 1 / math.log(order) if isinstance(order, int) else 1 / log(order)
            last_step = 1 - log(potential / threshold) * per_level
            count = orbit.steps - log(potential) * per_level

        gradient = Complex.of(0)
        if iteration.axes:
            across = {name: state[f"{name}_dx"] for name in variables}
            up = {
                name: _quarter_turned(across[name]) if formula.is_conformal else state[f"{name}_dy"]
                for name in variables
            }
            rate = derivative(
                measure, [(each.input(name), each.input(f"{name}_dx")) for name, each in variables.items()]
            )
            parts = (
                evaluated(variables | {f"{name}_dx": each for name, each in axis.items()}, rate)
                for axis in (across, up)
            )
            gradient = limit(Complex.join(*parts) * (1 / potential), LARGEST_SLOPE)
        c = with_inputs({"c": iteration.c}, outer)["c"]
        count = (count - range.least_count) * range.count_scale
        heading = formula.step["z"] - Z if formula.converge else Z
        angle, hue = evaluated(variables, atan2(heading.y, heading.x)), evaluated(variables, formula.hue)
        return cls(state, c, orbit.steps, count, last_step, per_level, angle, hue, gradient)

    @property
    def distance(self) -> Real:
        """Returns the estimated distance to the set, as a share of the picture's shorter side."""
        return named("set_distance", self.nearness / maximum(length(self.gradient), 1e-9))

    def softened_at_infinity(self) -> Escape:
        """Returns a copy whose count and trap distance level off far from the set.

        A tiling shows infinity at each of its poles, where the colours would otherwise race through the palette.
        """
        count = (self.count + sqrt(self.count * self.count + 0.25)) * 0.5
        nearest = {name: minimum(each, _FARTHEST_TRAP) for name, each in self.state.items() if name == "nearest"}
        return dataclasses.replace(self, count=count, state=self.state | nearest)

    @property
    def branching(self) -> int:
        """Returns how many field lines each line splits into per step, or 2 if the formula's degree is unknown."""
        return round(math.exp(1 / self.steps_per_level)) if isinstance(self.steps_per_level, float) else 2

    def total(self, total: Real, last: Real, memory: Real | float = 1) -> Real:
        """Returns a sum whose last sample fades in with the smooth count, so that no iteration bands show."""
        return mix((total - last) / memory, total, smoothstep(self.last_step))

    def mean(self, total: Real, last: Real) -> Real:
        """Returns the mean of a sum's samples. The last fades in with the smooth count, so that no bands show."""
        unused = 1 - smoothstep(self.last_step)
        return (total - last * unused) / (self.steps - unused + 2)


def _quarter_turned(rate: Real | Complex) -> Real | Complex:
    """Returns the derivative along y of a conformal map, given its derivative along x."""
    return Complex.join(-rate.y, rate.x) if isinstance(rate, Complex) else rate
