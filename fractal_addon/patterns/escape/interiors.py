"""The dome shading of a set's inside. A second loop follows the points that never escape, with second derivatives.

In a Mandelbrot set each bulb has an attracting cycle, whose multiplier grows in size from 0 at the bulb's centre to 1
on its rim. A Julia set has one cycle, and so one multiplier. There the derivative tells how far a point lies from the
edge.
"""

from dataclasses import dataclass
from typing import NamedTuple

from ...formulas import Z
from ...graph import Complex, Real, derivative, input_names, with_inputs
from ...graph.maths import dot, limit, log, maximum, minimum, norm, select, smoothstep, sqrt
from .orbits import LARGEST, Iteration, OrbitObserver, State

_NEAR, _CLOSED = 0.1, 1e-3  # distances from an orbit to its cycle, relative to the size of the cycle's point
_NEGLIGIBLE = 1e-8  # the ratio of a squared derivative to the sum so far at which summing stops
_STEEPEST = 0.97  # the sine of the tilt at a dome's rim


class Dome(NamedTuple):
    """The colour and the slope of the rounded surface at one point inside the set."""

    position: Real  # the position in the palette
    rim: Real  # a weight that rises to 1 at the edge, and is 1 where the steps ran out before the shape was known
    lean: Real  # the sine of the surface's tilt
    outward: Complex  # the downhill direction in the view's plane, not normalised


@dataclass(frozen=True, eq=False)
class Interior:
    """The analysis of points that never escape, which measures their orbits and derives a `Dome` from the result."""

    iteration: Iteration  # a loop that tracks derivatives, and has no statistics

    @property
    def observer(self) -> OrbitObserver:
        """Returns the observer that measures an orbit: cycle detection for bulbs, or else the derivative's growth."""
        return self._cycle_observer() if self.has_bulbs else self._growth_observer()

    def dome(self, state: State) -> Dome:
        """Builds the dome from the observer's last state."""
        if self.has_bulbs:
            size_squared = state["multiplier_squared"]
            rim = 1 - (1 - size_squared**5) * (1 - smoothstep(sqrt(state["miss"]) * (2 / _NEAR))) ** 2
            return Dome(size_squared * 0.6, rim, sqrt(size_squared) * _STEEPEST, state["outward"])
        total = maximum(state["growth"], 1e-30)
        # This approximates the gradient of the depth inside the set.
        rise = limit(state["growth_rate"] * (1 / total) * (0.33 / sqrt(total)), 1e6)
        return Dome(log(total) * 0.04, total / (total + 1e6), sqrt(norm(rise) / (norm(rise) + 1)), rise)

    @property
    def has_bulbs(self) -> bool:
        """Tells whether the step depends on the pixel, as in a Mandelbrot set, so that the cycle varies by point."""
        return "pixel" in input_names(*self.iteration.formula.step.values())

    def _cycle_observer(self) -> OrbitObserver:
        """Builds an observer that detects the orbit's cycle and measures its multiplier.

        The orbit is compared with an anchor, which is one of its own earlier points. The tangent is the derivative of z
        with respect to the anchor, so it equals the multiplier when the orbit returns.

        The anchor moves on at each return, so that no multiple of the period is mistaken for the period. It also moves
        when no return comes in time, and to any point nearer zero, where floats are most precise.
        """
        clock, due, anchor = Real.input("clock"), Real.input("due"), Complex.input("anchor")
        variables = self.iteration.formula.step
        along = [(value.input(name), value.input(f"{name}_tangent")) for name, value in variables.items()]
        tangents = {f"{name}_tangent": derivative(value, along) for name, value in variables.items()}
        tangents |= self._second_derivatives(tangents, "_tangent")
        now = {name: value.input(name) for name, value in tangents.items()}
        first = {name: value.of(name == "z_tangent") for name, value in tangents.items()}

        # `miss` is the squared relative distance from the anchor to the cycle, as Newton's method estimates it.
        multiplier_squared, size = norm(now["z_tangent"]), norm(anchor) + LARGEST[self.iteration.epsilon] ** -1.5
        miss = norm(Z - anchor) / (size * maximum(norm(limit(now["z_tangent"], 2) - 1), 1e-6))
        has_returned = (multiplier_squared < 1) & (miss < _NEAR**2)
        restarts = has_returned | (clock >= due) | (norm(Z) < norm(anchor) * 0.8)
        step = with_inputs(self._clamped(tangents), {name: select(restarts, first[name], now[name]) for name in now})
        step |= {
            "anchor": select(restarts, Z, anchor),
            "clock": clock + 1,
            "due": select(restarts, clock * (4 / 3) + 4, due),
            "multiplier_squared": select(has_returned, multiplier_squared, Real.input("multiplier_squared")),
            "outward": select(has_returned, self._gradient(now, "z_tangent"), Complex.input("outward")),
            "miss": select(has_returned, minimum(miss, 1), Real.input("miss")),
        }
        start = {name: value.of(name in ("multiplier_squared", "miss")) for name, value in step.items()} | first
        return OrbitObserver(start, step, Real.input("miss") < _CLOSED**2, tuple(tangents), "clock")

    def _growth_observer(self) -> OrbitObserver:
        """Builds an observer that sums the squared derivative over the orbit, for a set that has no bulbs.

        The derivative grows until the orbit is clear of the edge, and then decays, so the sum is largest near the edge.
        """
        slopes = self.iteration.slopes
        curvatures = self._second_derivatives(
            {name: value for name, value in slopes.items() if name.endswith("_dx")}, "_dx"
        )
        now = {name: value.input(name) for name, value in (slopes | curvatures).items()} | self._clamped(
            {"z_dx": Complex.input("z_dx")}
        )
        growth, size = Real.input("growth"), norm(now["z_dx"])
        sums = {"growth": growth + size, "growth_rate": Complex.input("growth_rate") + self._gradient(now, "z_dx")}
        step = self._clamped(curvatures) | sums
        start = {name: value.of(0) for name, value in step.items()}
        return OrbitObserver(start, step, size < growth * _NEGLIGIBLE, tuple(curvatures))

    def _second_derivatives(self, steps: State, ending: str) -> State:
        """Returns the loop's update rules for second derivatives, given those for first derivatives in `steps`.

        `ending` is the suffix of the names in `steps`. Each rule is differentiated along each axis of the picture, and
        named with that axis's suffix too: "z_tangent" gives "z_tangent_dx".
        """
        variables = self.iteration.formula.step
        inputs = {name + end: value for name, value in variables.items() for end in ("", ending)} | {"pixel": Z}
        return {
            name + axis: derivative(
                step, [(kind.input(each), kind.input(each + axis)) for each, kind in inputs.items()]
            )
            for axis in self.iteration.axes
            for name, step in steps.items()
        }

    def _gradient(self, state: State, name: str) -> Complex:
        """Returns the gradient of half the squared size of the variable called `name`."""
        across = state[f"{name}_dx"]
        return Complex.join(dot(state[name], across), dot(state[name], state.get(f"{name}_dy", across * 1j)))

    def _clamped(self, values: State) -> State:
        """Clamps values so that a sum of thousands of their products does not overflow."""
        bound = LARGEST[self.iteration.epsilon] / 1000
        return {
            name: limit(value, bound) if isinstance(value, Complex) else minimum(maximum(value, -bound), bound)
            for name, value in self.iteration.finite(values, has_escaped=False).items()
        }
