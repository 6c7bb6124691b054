"""The loop: a formula's variables, with their derivatives and the statistics that a colouring asks for."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ...formulas import PIXEL, Formula, Z
from ...formulas.formula import ESCAPE_RADIUS
from ...graph import Bool, Complex, Orbit, Real, derivative, input_names, iterate, named, traced, with_inputs
from ...graph.maths import exp, floor, limit, maximum, minimum, norm
from ...graph.saturation import saturated
from ..base import FLOAT32_EPSILON, FLOAT64_EPSILON

State = dict[str, Any]  # z, and whatever else is carried from step to step

WATCHED = "watched_"  # before the names of a watch's results, where they are given as inputs
LARGEST = {FLOAT32_EPSILON: 1e18, FLOAT64_EPSILON: 1e150}  # whose square each kind of float still holds
_LARGEST_Z = 1e9  # leaves float32 room for its square, and for its derivative
_WIDEST_RADIUS, _WIDEST_EXACT_RADIUS = 1e3, 1e15  # for a formula whose growth is unknown
_USUAL_INPUT = 1e6  # c, the pixel and the sliders are no larger


class Statistic(NamedTuple):
    """A number that is kept over the whole orbit."""

    sample: Callable[[Complex, Complex], Any]  # of each new z, and c. It is real, or for a sum it may be complex
    is_sum: bool  # or else the least
    memory: Callable[[Complex, Complex], Real] | None = None  # the share of the sum so far that outlasts each step
    counts_first: bool = False  # a sum that samples the first z too

    @property
    def start(self) -> float:
        return 0 if self.is_sum else 1e3

    @property
    def is_lasting(self) -> bool:
        """Whether early steps count as much as late ones. A deep view must then leave out those that it shares."""
        return self.memory is None

    def first(self, z: Complex, c: Complex) -> Real | Complex:
        sample = self.sample(z, c)
        return sample if self.counts_first else sample.of(self.start)

    def after(self, name: str, z: Complex, c: Complex) -> Real | Complex:
        """Of the input that has this name, and one more z."""
        sample = self.sample(z, c)
        kept = type(sample).input(name)
        if not self.is_sum:
            return minimum(kept, sample)
        if self.memory:  # between reals it comes first, as SPIRV-Cross turns `x = x * a + b` into `x *= a + b`
            kept = self.memory(z, c) * kept if isinstance(kept, Real) else kept * self.memory(z, c)
        return kept + sample


class OrbitObserver(NamedTuple):
    """More variables, which follow an orbit and change nothing of it, until they have learnt enough."""

    start: State  # constants
    step: State  # of their own inputs, and of the orbit's before the step
    is_done: Bool
    tangents: tuple[str, ...]  # those that a run of steps far from any critical point merely maps, as it does a slope
    clock: str = ""  # the one that counts the steps


def watched_steps(count: Any, least: Any = min) -> Any:
    """How long a watch may last. What it would learn later lies on the very rim, and costs most."""
    return least(count, count * 0.25 + 1000)


@dataclass(frozen=True, eq=False)
class Iteration:
    """All that goes into one loop. With `is_exact`, it only counts, and the escape radius is as given."""

    formula: Formula
    c: Complex  # in terms of the input `pixel`
    epsilon: float
    statistics: Mapping[str, Statistic] = field(default_factory=dict)
    wants_slope: bool = False
    is_smoothed: bool = False  # its count will be made continuous
    is_exact: bool = False

    @property
    def axes(self) -> dict[str, complex]:
        """The directions of the picture along which derivatives are carried, by what they add to a name."""
        return {} if not self.wants_slope else {"_dx": 1} if self.formula.is_conformal else {"_dx": 1, "_dy": 1j}

    @property
    def remembered(self) -> list[str]:
        """The variables whose value before the last step is kept, so that the moment of escape can be interpolated."""
        is_needed = self.is_smoothed and self.formula.order is None
        return [name for name in self.formula.step if is_needed and name in input_names(self.formula.potential)]

    @property
    def bailout(self) -> Real:
        """The escape radius, cut to what float32 can step from."""
        if self.is_exact:
            return ESCAPE_RADIUS
        degree = self.formula.growth.degree if self.formula.growth else None
        if isinstance(degree, Real):
            return maximum(minimum(ESCAPE_RADIUS, exp(math.log(_LARGEST_Z) / degree)), 2)
        return maximum(minimum(ESCAPE_RADIUS, _LARGEST_Z ** (1 / degree) if degree else _WIDEST_RADIUS), 2)

    @property
    def has_lasting(self) -> bool:
        """Whether a statistic remembers the steps that all the points of a deep view share."""
        return any(each.is_lasting for each in self.statistics.values())

    def finite(self, values: State, has_escaped: bool = True) -> State:
        """Expressions of the state, with the clamps that they need. They need fewer while z is within bounds."""
        if not self.formula.needs_clamps:
            return values
        radius = _WIDEST_EXACT_RADIUS if self.is_exact else _WIDEST_RADIUS
        bounds = dict.fromkeys(self.formula.inputs.values(), _USUAL_INPUT) | {ESCAPE_RADIUS.node: radius}
        bounds |= {Z.node: radius} if self.formula.is_plain and not has_escaped else {}
        nodes = saturated([value.node for value in values.values()], bounds, LARGEST[self.epsilon])
        return dict(zip(values, map(traced, nodes), strict=True))

    def given(self) -> Orbit[State]:
        """Its results as inputs, for orbits that are followed elsewhere."""
        state = {name: type(value).input(name) for name, value in self._start().items()}
        steps = maximum(Real.input("steps"), 1) if self.is_exact else Real.input("steps")
        return Orbit(steps, Bool.input("escaped"), state, state)

    def resumed(self) -> Orbit[State]:
        """From a state that is given, as are the pixel, its rates and the `count` of steps that are left."""
        outer = {"pixel": PIXEL, "escape_radius": self.bailout}
        return self._looped(dict(self.given().last), outer, Real.input("count"), has_begun=True)

    def followed(self, pixel: Complex, frame: Complex, count: Real) -> Orbit[State]:
        outer = self._outer(pixel, frame)
        return self._looped(with_inputs(self._start(), outer), outer, count)

    def _looped(self, start: State, outer: State, count: Real, has_begun: bool = False) -> Orbit[State]:
        formula, step = self.formula, self._step()
        goes_on = self.finite({"goes_on": formula.goes_on})["goes_on"]
        if self.is_exact:  # the count starts at 1, even for a point that begins out of bounds
            start, count = with_inputs(step, outer | start), count - 1
        elif formula.must_step_first:
            start, step = start | {"begun": Real.of(0)}, step | {"begun": Real.of(1)}
            goes_on |= Real.input("begun") < 0.5

        growth = formula.growth
        degree = growth.degree if growth and isinstance(growth.degree, int) else 0
        remainder = growth.remainder_squared if growth and degree else None
        promises: State = {"permanent": Bool.of(formula.ends_for_good)}
        promises |= {} if remainder is None else {"remainder_squared": remainder}
        orbit = iterate(
            start,
            lambda state: with_inputs(step, outer | state),
            lambda state: with_inputs({"goes_on": goes_on}, outer | state)["goes_on"],
            count,
            interior=_in_cardioid_or_disc(outer["pixel"]) if formula.is_mandelbrots and not has_begun else False,
            degree=0 if remainder is None else degree,
            overflows=formula.overflows,
            **with_inputs(promises, outer),
        )
        return Orbit(orbit.steps + 1, orbit.escaped, orbit.last, orbit.at_escape) if self.is_exact else orbit

    def watched(self, watch: OrbitObserver, pixel: Complex, frame: Complex, count: Real, is_wanted: Bool) -> State:
        """The last values, of a loop that stops when the watch is done."""
        outer, step = self._outer(pixel, frame), self._step() | watch.step
        bounds = self.finite({"goes_on": self.formula.goes_on})["goes_on"]
        goes_on = ~watch.is_done if self.formula.must_step_first else bounds & ~watch.is_done
        return iterate(
            with_inputs(self._start(), outer) | watch.start,
            lambda state: with_inputs(step, outer | state),
            lambda state: with_inputs({"goes_on": goes_on}, outer | state)["goes_on"] & is_wanted,
            floor(watched_steps(count, minimum)),
        ).last

    def _outer(self, pixel: Complex, frame: Complex) -> State:
        rates = {f"pixel{axis}": frame if along == 1 else frame * along for axis, along in self.axes.items()}
        return {"pixel": pixel, "escape_radius": named("bailout", self.bailout), **rates}

    def _start(self) -> State:
        variables = self.formula.start
        start = dict(variables) | {name: each.first(variables["z"], self.c) for name, each in self.statistics.items()}
        for axis in self.axes:
            rates = [(PIXEL, Complex.input(f"pixel{axis}"))]
            start |= {name + axis: derivative(value, rates) for name, value in variables.items()}
        return self.finite(start | {f"{name}_before": variables[name] for name in self.remembered})

    @property
    def slopes(self) -> State:
        """The step of each variable's derivative along each axis."""
        step = self.formula.step
        slopes: State = {}
        for axis in self.axes:
            rates = [(kind.input(name), kind.input(name + axis)) for name, kind in {**step, "pixel": PIXEL}.items()]
            slopes |= {name + axis: derivative(value, rates) for name, value in step.items()}
        return slopes

    def _step(self) -> State:
        variables = {name: type(value).input(name) for name, value in self.formula.step.items()}
        slopes = self.slopes
        for axis in () if self.formula.needs_clamps else self.axes:
            slopes["z" + axis] = limit(slopes["z" + axis], self.formula.largest_slope)
        step = self.finite({**self.formula.step, **slopes}, has_escaped=False)
        step |= {name: each.after(name, step["z"], self.c) for name, each in self.statistics.items()}
        step |= {f"{name}_before": variables[name] for name in self.remembered}
        return {name: step[name] for name in self._start()}


def _in_cardioid_or_disc(c: Complex) -> Bool:
    """The two largest parts of the Mandelbrot set, where z settles on one point or on two."""
    size, x = norm(c), c.x
    return minimum(size * (size * 8 - 3) + x - 3 / 32, size + x * 2 + 15 / 16) < 0
