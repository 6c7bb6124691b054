"""The shape of the inside of a set. A second loop follows the points that never escape, with second derivatives.

In a Mandelbrot set each bulb has a cycle, whose multiplier runs from 0 at the bulb's heart to 1 on its rim. A Julia
set has one cycle, and so one multiplier. There the derivative tells how far a point lies from the edge.
"""

from dataclasses import dataclass
from typing import NamedTuple

from ...formulas import Z
from ...graph import Complex, Real, derivative, input_names, with_inputs
from ...graph.maths import dot, limit, log, maximum, minimum, norm, select, smoothstep, sqrt
from .orbits import LARGEST, Iteration, OrbitObserver, State

_NEAR, _CLOSED = 0.1, 1e-3  # how far from its cycle an orbit is, over the size of the cycle's point
_NEGLIGIBLE = 1e-8  # a squared derivative, over the sum of those before it
_STEEPEST = 0.97  # the sine of a rim's tilt


class Dome(NamedTuple):
    position: Real  # in the palette
    rim: Real  # rises to 1 at the edge, and is 1 where the steps ran out before the shape was known
    lean: Real  # the sine of its tilt
    outward: Complex  # of any length, over the view's own plane


@dataclass(frozen=True, eq=False)
class Interior:
    iteration: Iteration  # it has slopes, and no statistics

    @property
    def watch(self) -> OrbitObserver:
        return self._cycle() if self._has_bulbs else self._expansion()

    def dome(self, state: State) -> Dome:
        """From the last values of the watch."""
        if self._has_bulbs:
            size_squared = state["multiplier_squared"]
            rim = 1 - (1 - size_squared**5) * (1 - smoothstep(sqrt(state["miss"]) * (2 / _NEAR))) ** 2
            return Dome(size_squared * 0.6, rim, sqrt(size_squared) * _STEEPEST, state["outward"])
        total = maximum(state["growth"], 1e-30)
        rise = limit(state["growth_rate"] * (1 / total) * (0.33 / sqrt(total)), 1e6)  # the depth's gradient, about
        return Dome(log(total) * 0.04, total / (total + 1e6), sqrt(norm(rise) / (norm(rise) + 1)), rise)

    @property
    def _has_bulbs(self) -> bool:
        return "pixel" in input_names(*self.iteration.formula.step.values())

    def _cycle(self) -> OrbitObserver:
        """An orbit is compared with an anchor, which is one of its own points. The tangent is the derivative since.

        The anchor moves on at each return, so that no multiple of the period is taken for it. It also moves when no
        return comes, and to any point nearer zero, where floats are finest.
        """
        clock, due, anchor = Real.input("clock"), Real.input("due"), Complex.input("anchor")
        variables = self.iteration.formula.step
        along = [(value.input(name), value.input(f"{name}_tangent")) for name, value in variables.items()]
        tangents = {f"{name}_tangent": derivative(value, along) for name, value in variables.items()}
        tangents |= self._rates_of(tangents, "_tangent")
        now = {name: value.input(name) for name, value in tangents.items()}
        first = {name: value.of(name == "z_tangent") for name, value in tangents.items()}

        # Newton's method puts the cycle this far from the anchor.
        multiplier_squared, size = norm(now["z_tangent"]), norm(anchor) + LARGEST[self.iteration.epsilon] ** -1.5
        miss = norm(Z - anchor) / (size * maximum(norm(limit(now["z_tangent"], 2) - 1), 1e-6))
        has_returned = (multiplier_squared < 1) & (miss < _NEAR**2)
        restarts = has_returned | (clock >= due) | (norm(Z) < norm(anchor) * 0.8)
        step = with_inputs(self._held(tangents), {name: select(restarts, first[name], now[name]) for name in now})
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

    def _expansion(self) -> OrbitObserver:
        """The derivative grows until the orbit is clear of the edge, then dies away. Its squares are summed."""
        slopes = self.iteration.slopes
        curves = self._rates_of({name: value for name, value in slopes.items() if name.endswith("_dx")}, "_dx")
        now = {name: value.input(name) for name, value in (slopes | curves).items()} | self._held(
            {"z_dx": Complex.input("z_dx")}
        )
        growth, size = Real.input("growth"), norm(now["z_dx"])
        sums = {"growth": growth + size, "growth_rate": Complex.input("growth_rate") + self._gradient(now, "z_dx")}
        step = self._held(curves) | sums
        start = {name: value.of(0) for name, value in step.items()}
        return OrbitObserver(start, step, size < growth * _NEGLIGIBLE, tuple(curves))

    def _rates_of(self, steps: State, ending: str) -> State:
        """The steps of these derivatives' own derivatives, along each axis of the picture."""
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
        """Of half its squared size."""
        across = state[f"{name}_dx"]
        return Complex.join(dot(state[name], across), dot(state[name], state.get(f"{name}_dy", across * 1j)))

    def _held(self, values: State) -> State:
        """So that thousands of their products still sum to a float."""
        bound = LARGEST[self.iteration.epsilon] / 1000
        return {
            name: limit(value, bound) if isinstance(value, Complex) else minimum(maximum(value, -bound), bound)
            for name, value in self.iteration.finite(values, has_escaped=False).items()
        }
