"""The escape-time loop, which iterates a formula's variables, their derivatives and the colouring's statistics."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ...formulas import PIXEL, Formula, Z
from ...formulas.formula import ESCAPE_RADIUS
from ...graph import Bool, Complex, Orbit, Real, derivative, input_names, iterate, named, traced, with_inputs
from ...graph.maths import exp, floor, limit, maximum, minimum, norm, select
from ...graph.saturation import saturated
from ..base import FLOAT32_EPSILON, FLOAT64_EPSILON
from .endless import Entry

State = dict[str, Any]  # z and the other loop variables, by name

WATCHED = "watched_"  # the prefix of an observer's results, where they are given as inputs
LARGEST = {FLOAT32_EPSILON: 1e18, FLOAT64_EPSILON: 1e150}  # by epsilon, a bound whose square does not overflow
_LARGEST_Z = 1e9  # a bound that leaves float32 room for the square of z, and for its derivative
_WIDEST_RADIUS, _WIDEST_EXACT_RADIUS = 1e3, 1e15  # the largest escape radii for a formula of unknown growth
_USUAL_INPUT = 1e6  # the assumed bound on c, the pixel and the sliders
# An observer that may skip steps watches this many at an orbit's start, and this many at its end.
_STEPS_TO_SETTLE_QUICKLY, LAST_OBSERVED_STEPS = 24, 900


class Statistic(NamedTuple):
    """A sum or a minimum that the loop accumulates over the whole orbit."""

    sample: Callable[[Complex, Complex], Any]  # a function of each new z, and of c; real, or for a sum maybe complex
    is_sum: bool  # true for a sum, false for a minimum
    memory: Callable[[Complex, Complex], Real] | None = None  # the factor by which each step decays the sum so far
    counts_first: bool = False  # whether it includes a sample of the first z

    @property
    def start(self) -> float:
        return 0 if self.is_sum else 1e3

    @property
    def is_lasting(self) -> bool:
        """Tells whether early steps count as much as late ones.

        A deep view must then leave out the early steps that all of its pixels share.
        """
        return self.memory is None

    def first(self, z: Complex, c: Complex) -> Real | Complex:
        """Returns the statistic's value before the first step."""
        sample = self.sample(z, c)
        return sample if self.counts_first else sample.of(self.start)

    def entering(self, z: Complex, c: Complex, entry: Entry) -> Real | Complex:
        """Returns the statistic's value before the first step of an endless zoom, whose first point fades out."""
        sample = self.sample(z, c)
        if not self.is_sum:
            return sample + (1 / maximum(entry.first_share, 1e-3) - 1)
        faded = sample * entry.first_share
        return faded - self.sample(entry.fixed_point, c) * entry.lingering if self.is_lasting else faded

    def after(self, name: str, z: Complex, c: Complex) -> Real | Complex:
        """Returns the statistic's next value, given a new z. Its current value is the input called `name`."""
        sample = self.sample(z, c)
        kept = type(sample).input(name)
        if not self.is_sum:
            return minimum(kept, sample)
        # A real factor comes first, because SPIRV-Cross turns `x = x * a + b` into `x *= a + b`.
        if self.memory:
            kept = self.memory(z, c) * kept if isinstance(kept, Real) else kept * self.memory(z, c)
        return kept + sample


class OrbitObserver(NamedTuple):
    """Extra loop variables that measure an orbit without affecting it, until `is_done` holds."""

    start: State  # the first values, which are constants
    step: State  # the next values, in terms of these variables and the orbit's before the step
    is_done: Bool
    # The variables in `tangents` transform linearly, as derivatives do, when a deep view skips a run of steps far from
    # any critical point.
    tangents: tuple[str, ...]
    clock: str = ""  # the name of the variable that counts the steps, if there is one


def observed_steps(count: Any, least: Any = min) -> Any:
    """Returns the most steps that an observer may run.

    Further steps would cost the most, and would only resolve points on the very edge of the set.
    """
    return least(count, count * 0.25 + 1000)


@dataclass(frozen=True, eq=False)
class Iteration:
    """The description of one escape-time loop, from which its graph is built.

    With `is_exact`, the loop only counts steps, and uses the escape radius exactly as it is given.
    """

    formula: Formula
    c: Complex  # in terms of the input `pixel`
    epsilon: float
    statistics: Mapping[str, Statistic] = field(default_factory=dict)
    wants_slope: bool = False
    is_smoothed: bool = False  # whether the count will be made continuous
    is_exact: bool = False

    @property
    def axes(self) -> dict[str, complex]:
        """Returns the picture's directions along which derivatives are tracked, keyed by their name suffix."""
        return {} if not self.wants_slope else {"_dx": 1} if self.formula.is_conformal else {"_dx": 1, "_dy": 1j}

    @property
    def remembered(self) -> list[str]:
        """Returns the variables whose previous value is kept, so that the moment of escape can be interpolated."""
        is_needed = self.is_smoothed and self.formula.order is None
        return [name for name in self.formula.step if is_needed and name in input_names(self.formula.potential)]

    @property
    def bailout(self) -> Real:
        """Returns the escape radius, limited so that one more step cannot overflow float32."""
        if self.is_exact:
            return ESCAPE_RADIUS
        degree = self.formula.growth.degree if self.formula.growth else None
        if isinstance(degree, Real):
            return maximum(minimum(ESCAPE_RADIUS, exp(math.log(_LARGEST_Z) / degree)), 2)
        return maximum(minimum(ESCAPE_RADIUS, _LARGEST_Z ** (1 / degree) if degree else _WIDEST_RADIUS), 2)

    @property
    def has_lasting(self) -> bool:
        """Tells whether any statistic depends on the early steps, which all the pixels of a deep view share."""
        return any(each.is_lasting for each in self.statistics.values())

    def finite(self, values: State, has_escaped: bool = True) -> State:
        """Returns expressions of the loop's state, with the clamps that keep them from overflowing.

        Fewer clamps are needed if `has_escaped` is false, because z is then within the escape radius.
        """
        if not self.formula.needs_clamps:
            return values
        radius = _WIDEST_EXACT_RADIUS if self.is_exact else _WIDEST_RADIUS
        bounds = dict.fromkeys(self.formula.inputs.values(), _USUAL_INPUT) | {ESCAPE_RADIUS.node: radius}
        bounds |= {Z.node: radius} if self.formula.is_plain and not has_escaped else {}
        nodes = saturated([value.node for value in values.values()], bounds, LARGEST[self.epsilon])
        return dict(zip(values, map(traced, nodes), strict=True))

    def given(self) -> Orbit[State]:
        """Returns an orbit whose results are inputs of the graph, for orbits that are computed elsewhere."""
        state = {name: type(value).input(name) for name, value in self._start().items()}
        steps = maximum(Real.input("steps"), 1) if self.is_exact else Real.input("steps")
        return Orbit(steps, Bool.input("escaped"), state, state)

    @property
    def is_known_inside(self) -> Bool:
        """Tells whether the input `pixel` is known in advance never to escape. It misses some such points."""
        return _in_cardioid_or_disc(PIXEL) if self.formula.is_mandelbrots else Bool.of(False)

    def resumed(self, has_exact_pixel: bool = False) -> Orbit[State]:
        """Builds a loop that continues an orbit that is already under way.

        The state, the pixel, the pixel's derivatives and the `count` of remaining steps are all inputs of the graph.
        With `has_exact_pixel`, the pixel is precise enough for `is_known_inside` to be trusted.
        """
        outer = {"pixel": PIXEL, "escape_radius": self.bailout}
        return self._build_loop(dict(self.given().last), outer, Real.input("count"), has_exact_pixel)

    def run_endless(self, entry: Entry, count: Real) -> Orbit[State]:
        """Builds the loop of a point of an endless zoom, whose steps and statistics are alike in every round."""
        outer = self._loop_constants(entry.pixel, entry.frame)
        statistics = {name: each.entering(entry.pixel, self.c, entry) for name, each in self.statistics.items()}
        orbit = self._build_loop(with_inputs(self._start(), outer) | statistics, outer, count)
        steps = orbit.steps + entry.first_share - entry.lingering
        return Orbit(steps, orbit.escaped, orbit.last, orbit.at_escape)

    def run(self, pixel: Complex, frame: Complex, count: Real) -> Orbit[State]:
        """Builds the loop that follows a pixel's orbit for up to `count` steps. `frame` is `View.frame`."""
        outer = self._loop_constants(pixel, frame)
        return self._build_loop(with_inputs(self._start(), outer), outer, count)

    def _build_loop(self, start: State, outer: State, count: Real, has_exact_pixel: bool = True) -> Orbit[State]:
        """Builds the loop from a first state, with the promises that let a back end take shortcuts."""
        formula, step = self.formula, self._step()
        goes_on = self.finite({"goes_on": formula.goes_on})["goes_on"]
        # The count starts at 1, even for a point that begins outside the escape radius.
        if self.is_exact:
            start, count = with_inputs(step, outer | start), count - 1
        elif formula.must_step_first:
            start, step = start | {"begun": Real.of(0)}, step | {"begun": Real.of(1)}
            goes_on |= Real.input("begun") < 0.5

        growth = formula.growth
        degree = growth.degree if growth and isinstance(growth.degree, int) else 0
        remainder = growth.remainder_squared if growth and degree else None
        promises: State = {"permanent": Bool.of(formula.ends_for_good)}
        promises |= {} if remainder is None else {"remainder_squared": remainder}
        promises |= {"interior": self.is_known_inside} if has_exact_pixel else {}
        orbit = iterate(
            start,
            lambda state: with_inputs(step, outer | state),
            lambda state: with_inputs({"goes_on": goes_on}, outer | state)["goes_on"],
            count,
            degree=0 if remainder is None else degree,
            overflows=formula.overflows,
            **with_inputs(promises, outer),
        )
        return Orbit(orbit.steps + 1, orbit.escaped, orbit.last, orbit.at_escape) if self.is_exact else orbit

    def run_observer(
        self,
        observer: OrbitObserver,
        pixel: Complex,
        frame: Complex,
        count: Real,
        is_wanted: Bool,
        may_skip: bool = False,
    ) -> State:
        """Runs the orbit with an observer until that is done, and returns the last state.

        Points for which `is_wanted` is false take no steps. With `may_skip`, an orbit that is slow to settle takes most
        of its steps unobserved, which costs far less, and the observer then starts afresh.
        """
        outer, most = self._loop_constants(pixel, frame), floor(observed_steps(count, minimum))
        start, bounds = with_inputs(self._start(), outer), self.finite({"goes_on": self.formula.goes_on})["goes_on"]
        watching = ~observer.is_done if self.formula.must_step_first else bounds & ~observer.is_done

        def run(first: State, step: State, goes_on: Bool, steps: Real, wanted: Bool, **promises: Any) -> State:
            return iterate(
                first,
                lambda state: with_inputs(step, outer | state),
                lambda state: with_inputs({"goes_on": goes_on}, outer | state)["goes_on"] & wanted,
                steps,
                **promises,
            ).last

        def observed(first: State, steps: Real, wanted: Bool, **clock: Real) -> State:
            return run(first | observer.start | clock, self._step() | observer.step, watching, steps, wanted)

        if not may_skip:
            return observed(start, most, is_wanted)
        quick = observed(start, Real.of(_STEPS_TO_SETTLE_QUICKLY), is_wanted)
        is_slow = is_wanted & ~with_inputs({"is_done": observer.is_done}, quick)["is_done"]
        settled = run(
            start, self._step(), bounds, most - LAST_OBSERVED_STEPS, is_slow, permanent=True, interior=is_slow
        )
        # A late clock makes the observer wait for a long period from the start.
        slow = observed(settled, Real.of(LAST_OBSERVED_STEPS), is_slow, **{observer.clock: most})
        return {name: select(is_slow, slow[name], quick[name]) for name in quick}

    def _loop_constants(self, pixel: Complex, frame: Complex) -> State:
        """Returns the values that stay constant during the loop: the pixel, its derivatives and the escape radius."""
        rates = {f"pixel{axis}": frame if along == 1 else frame * along for axis, along in self.axes.items()}
        return {"pixel": pixel, "escape_radius": named("bailout", self.bailout), **rates}

    def _start(self) -> State:
        """Returns the first value of every loop variable."""
        variables = self.formula.start
        start = dict(variables) | {name: each.first(variables["z"], self.c) for name, each in self.statistics.items()}
        for axis in self.axes:
            rates = [(PIXEL, Complex.input(f"pixel{axis}"))]
            start |= {name + axis: derivative(value, rates) for name, value in variables.items()}
        return self.finite(start | {f"{name}_before": variables[name] for name in self.remembered})

    @property
    def slopes(self) -> State:
        """Returns the next value of each variable's derivative along each axis."""
        step = self.formula.step
        slopes: State = {}
        for axis in self.axes:
            rates = [(kind.input(name), kind.input(name + axis)) for name, kind in {**step, "pixel": PIXEL}.items()]
            slopes |= {name + axis: derivative(value, rates) for name, value in step.items()}
        return slopes

    def _step(self) -> State:
        """Returns the next value of every loop variable, in terms of the current values."""
        variables = {name: type(value).input(name) for name, value in self.formula.step.items()}
        slopes = self.slopes
        for axis in () if self.formula.needs_clamps else self.axes:
            slopes["z" + axis] = limit(slopes["z" + axis], self.formula.largest_slope)
        step = self.finite({**self.formula.step, **slopes}, has_escaped=False)
        step |= {name: each.after(name, step["z"], self.c) for name, each in self.statistics.items()}
        step |= {f"{name}_before": variables[name] for name in self.remembered}
        return {name: step[name] for name in self._start()}


def _in_cardioid_or_disc(c: Complex) -> Bool:
    """Tells whether c lies in the Mandelbrot set's main cardioid or its period-2 disc, and so never escapes."""
    size, x = norm(c), c.x
    return minimum(size * (size * 8 - 3) + x - 3 / 32, size + x * 2 + 15 / 16) < 0
