"""Hybrids, whose iteration is a chain of the other shapes' steps."""

import functools
from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple, TypeVar

from ...graph import Orbit, Real, Value, Vector, iterate, with_inputs
from ...graph.maths import clamp, length, log, maximum, minimum, select
from ...parameters.kinds import Choice, Input, Number, Parameter, WholeOption
from .folds import Box, Kaleidoscopic, Kleinian, Rotation, Sponge
from .powers import Bulb
from .shape import GREATEST_RATE, Shape, State

V = TypeVar("V", bound=Value)

SECTION = "Steps"
NUMBERS = (1, 2, 3, 4)
FEWEST_STEPS, NO_STEP = 2, "none"
_ROWS_PER_STEP = 10
_LEAST_RATE = 1e-6
_HELD_RADIUS, _RELIEF_SLOPE, _MOST_CARVINGS = 1.1, 0.5, 12
_COARSE_RELIEFS = 4  # about how many steps would carve deeper than their share of `deepest_carving`
_RELIEFS_IN_FRAME = 110  # Relief fades out once more than this many of its bumps would fit across the picture.


class _Kind(NamedTuple):
    """A step that a hybrid can take."""

    shape: type[Shape]
    help: str
    inputs: Mapping[str, Any]  # those of the shape that the step has, with their defaults in a hybrid
    mirrors: str = ""


KINDS = {
    "box": _Kind(Box, "Folds space into chambers, as in the Mandelbox", {"scale": -1.8, "fold_limit": 1, "core": 0.5}),
    "bulb": _Kind(Bulb, "Grows lobes, as in the Mandelbulb", {"power": 4}),
    "sponge": _Kind(Sponge, "Cuts square holes, as in the Menger sponge", {"scale": 3}),
    "pyramid": _Kind(Kaleidoscopic, "Makes four smaller copies", {"scale": 1.7, "corner": (1, 1, 1)}, "tetrahedral"),
    "star": _Kind(Kaleidoscopic, "Makes six smaller copies", {"scale": 1.7, "corner": (1, 0, 0)}, "octahedral"),
    "ball": _Kind(
        Kaleidoscopic, "Makes twelve smaller copies", {"scale": 2.2, "corner": (0.85, 0, 0.53)}, "icosahedral"
    ),
    "arches": _Kind(
        Kleinian,
        "Turns a sphere inside out, as in the Kleinian spires",
        {"cell": (0.9, 0.9, 0.9), "packing": 1, "constant": (0, 0, 0)},
    ),
}
_HELP = {name: kind.help for name, kind in KINDS.items()}


def _step_option(number: int, default: str) -> Choice:
    among = _HELP if number <= FEWEST_STEPS else {NO_STEP: "No further step", **_HELP}
    return Choice(
        default,
        "One link of the chain that each iteration runs",
        section=SECTION,
        label=f"Step {number}",
        among=among,
        rank=number * _ROWS_PER_STEP,
    )


def _times_option(number: int) -> WholeOption:
    return WholeOption(
        1,
        "How many times in a row the step is taken",
        section=SECTION,
        label="Times",
        limits=(1, 2),
        rank=number * _ROWS_PER_STEP + 1,
        only_with=tuple((f"step{number}", name) for name in KINDS),
    )


class Link(NamedTuple):
    """One step of a hybrid's chain."""

    number: int
    kind: _Kind
    shape: Shape
    times: int

    @property
    def inputs(self) -> dict[str, Input[Any]]:
        """Returns the step's parameters by the names that its shape has for them."""
        own = {name: self.shape.inputs[name].copy(default=value) for name, value in self.kind.inputs.items()}
        rank = self.number * _ROWS_PER_STEP + 2
        return {
            name: each.copy(
                f"step{self.number}_{name}", section=SECTION, rank=rank, title=f"{each.label} {self.number}"
            )
            for name, each in (own | Rotation.of({}).inputs).items()
        }

    def names(self, number: int) -> list[str]:
        """Lists the names that its options and inputs would have, if it were the step with this number."""
        return [f"step{number}", *(f"step{number}_{name}" for name in ("times", *self.inputs))]

    def own(self, values: Mapping[str, V]) -> dict[str, V]:
        """Returns values that the step's shape has traced, with this step's inputs in place of the shape's."""
        return with_inputs(values, {name: each.traced.input(each.symbol) for name, each in self.inputs.items()})

    def step(self, state: State, place: Vector) -> State:
        following = self.shape.step(
            {"z": Vector.input("link z"), "rate": Real.input("link rate")}, Vector.input("link place")
        )
        if not self.shape.parts_of(Rotation):
            following["z"] = Rotation.of({}).applied(following["z"])
        return with_inputs(self.own(following), {"link z": state["z"], "link rate": state["rate"], "link place": place})


class Chain(Shape):
    """A shape whose iteration takes two to four steps in turn, each followed by a rotation."""

    title = "Hybrid Shape"
    context: ClassVar = {"whole_powers": ""}  # each step's power if it is known to be whole, or 0, with spaces between
    escape_radius, distance_ratio, deepest_carving = 30, 1.5, 0.006

    iterations = Shape.iterations.copy(default=4, limits=(1, 20), slider=(1, 10))
    reach = Number(
        2.5,
        "How far from its middle the shape may extend. It is cut off there",
        section="Solid",
        limits=(0.1, 50),
        slider=(1, 8),
        rank=1,
    )
    step1, step2, step3, step4 = map(_step_option, NUMBERS, ("star", "box", NO_STEP, NO_STEP))
    step1_times, step2_times, step3_times, step4_times = map(_times_option, NUMBERS)

    @functools.cached_property
    def links(self) -> list[Link]:
        powers, found = self.options["whole_powers"].split() or ["0"] * len(NUMBERS), []
        for number, power in zip(NUMBERS, powers, strict=True):
            if kind := KINDS.get(self.options[f"step{number}"]):
                shape = kind.shape.of({"mirrors": kind.mirrors, "whole_power": int(power)})
                found.append(Link(number, kind, shape, self.options[f"step{number}_times"]))
        return found

    def added(self) -> dict[str, Parameter[Any]]:
        return {each.name: each for link in self.links for each in link.inputs.values()}

    def shortcuts(self, values: Mapping[str, Any]) -> dict[str, Any]:
        powers = (values.get(f"step{number}_power", 0) for number in NUMBERS)
        return {"whole_powers": " ".join(str(0 if power % 1 else int(power)) for power in powers)}

    @property
    def _sequence(self) -> list[Link]:
        """Lists the links as one iteration takes them, each as many times as it is taken."""
        return [each for each in self.links for _ in range(each.times)]

    @property
    def _has_power(self) -> bool:
        return any(link.kind.shape is Bulb for link in self.links)

    def step(self, state: State, place: Vector) -> State:
        state = {name: state[name] for name in ("z", "rate")}
        for link in self._sequence:
            if link.kind.shape is not Bulb:
                state = link.step(state, place)
                continue
            # Only an orbit that has not escaped is raised to a power, or it would overflow.
            goes_on, limit = self.within(state), Vector.of(self.escape_radius)
            held = {"z": minimum(maximum(state["z"], -limit), limit), "rate": minimum(state["rate"], GREATEST_RATE)}
            state = {name: select(goes_on, value, state[name]) for name, value in link.step(held, place).items()}
        return state

    def distance_estimate(self, orbit: Orbit[State], place: Vector, count: Real) -> Real:
        size, rate = length(orbit.last["z"]), orbit.last["rate"]
        near = (size * log(size * 0.5 + 1e-9) * 0.5 if self._has_power else (size - 2) * 0.7) / maximum(
            rate, _LEAST_RATE
        )
        return minimum(near, self.reach * 0.5)

    def deepened_estimate(self, place: Vector, frame: Real) -> Real:
        """Carves ever finer relief into the shape. A chain has so few iterations that more would eat its shape away.

        The orbit goes on, but is drawn back to a sphere before each step, so it never escapes. How far the step throws
        it out gives the depth of that step's relief.
        """
        orbit, deepest = self.orbit(place), self.uncropped_side * self.deepest_carving / _COARSE_RELIEFS

        def carved(state: State) -> State:
            for link in self._sequence:
                shrink = _HELD_RADIUS / maximum(length(state["z"]), _HELD_RADIUS)
                after = link.step({name: state[name] * shrink for name in ("z", "rate")}, place)
                rate = minimum(maximum(after["rate"], _LEAST_RATE), GREATEST_RATE)
                fade = minimum(state["fade"], clamp(2 - rate * frame / _RELIEFS_IN_FRAME))
                depth = maximum(length(after["z"]) - _HELD_RADIUS, 0) * _RELIEF_SLOPE / rate
                # A step counts less if it hardly magnifies, or would cut too deep. Either would only shrink the shape.
                growth, excess = rate / maximum(state["rate"], _LEAST_RATE) - 1, minimum(depth / deepest, 1e6)
                depth = state["depth"] + depth * fade * clamp(growth) / (excess * excess + 1)
                state = state | {"z": after["z"], "rate": rate, "depth": depth, "fade": fade}
            return state

        start = orbit.last | {"depth": Real.of(0), "fade": clamp(self.doublings(frame) / 2)}
        relief = iterate(start, carved, lambda state: state["fade"] > 0, Real.of(_MOST_CARVINGS)).last["depth"]
        return self.distance_estimate(orbit, place, self.iterations) + relief * self.deepen

    @property
    def is_costly(self) -> bool:
        return len(self.links) + len(self._sequence) > 6

    @property
    def half_extents(self) -> Vector:
        return Vector.of(1) * self.reach
