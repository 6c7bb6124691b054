"""The base class of the 3D fractal shapes, which iterates an orbit and estimates a distance from it."""

import dataclasses
import functools
import math
import zlib
from collections.abc import Callable
from typing import Any, ClassVar

from ...graph import Bool, Orbit, Real, Vector, iterate, place_function
from ...graph.maths import dot, floor, greatest_part, log, maximum, minimum, mix, norm, select
from ...parameters.configurable import Configurable
from ...parameters.kinds import Number, Whole
from .bounds import Bounds, Crop, SampleGrid

SECTION = "Solid"
RESOLUTION = Whole(256, "The number of mesh cells along the shape's longest side", section="", limits=(4, 4096)).copy(
    "resolution"
)
MESH_LEVEL = "fractal_level"  # the attribute of a close-up's mesh that gives `Sample.mesh_level`
_MOST_STEPS = 60  # of an orbit in a close-up
GREATEST_RATE = 1e18  # a cap on the derivative, low enough that one more step cannot overflow float32

State = dict[str, Any]  # `z`, and `rate`, which is the size of z's derivative with respect to the position


class Shape(Configurable):
    """A 3D fractal, defined by an iteration step and a distance estimate."""

    parts: ClassVar[tuple[type[Configurable], ...]] = (Crop,)
    escape_radius: ClassVar[float] = 1000
    distance_ratio: ClassVar[float] = 1  # the typical ratio of the true distance to the estimate
    is_hollow: ClassVar[bool] = False  # whether it is all surface, with no inside where the estimate is negative
    # A shape whose colours change quickly under its surface says how deep a close-up can cut, as a share of its side.
    deepest_carving: ClassVar[float] = 0
    # A shape whose derivative cannot overflow float32 skips the clamp. That saves a node in each step, which matters in
    # Blender 4.
    rate_may_overflow: ClassVar[bool] = True

    iterations = Whole(
        8, "More adds finer detail, and less is smoother", section=SECTION, limits=(1, 40), slider=(1, 16), rank=1
    )
    thickness = Number(
        0, "Swells the shape, which joins loose parts", section=SECTION, limits=(0, 10), slider=(0, 0.05), rank=1
    )

    deepen = Number(
        1,
        "How much new detail opens as the camera comes close. At 0 the shape stays as it is from afar",
        section=SECTION,
        limits=(0, 2),
        rank=1,
    )

    def start(self, place: Vector) -> State:
        return {"z": place, "rate": Real.of(1)}

    def step(self, state: State, place: Vector) -> State:
        """Returns the orbit's next state. `place` is the position at which the orbit started."""
        raise NotImplementedError

    def within(self, state: State) -> Bool:
        """Tells whether the orbit has not escaped yet."""
        return norm(state["z"]) <= self.escape_radius**2

    def distance_estimate(self, orbit: Orbit[State], place: Vector, count: Real) -> Real:
        """Returns a lower bound on the distance from `place` to the set, given its orbit of at most `count` steps."""
        raise NotImplementedError

    @property
    def half_extents(self) -> Vector:
        """Returns how far the set extends from the origin along each axis."""
        raise NotImplementedError

    @property
    def is_costly(self) -> bool:
        """Tells whether its step is so long that a material has no room for the loops that give fine detail."""
        return False

    @property
    def steps_per_doubling(self) -> Real:
        """Returns about how many more iterations give details of half the size."""
        return Real.of(1)

    @property
    def thickness_margin(self) -> Real:
        """Returns how far `thickness` moves the surface out.

        It moves farther where the estimate understates the distance.
        """
        return self.thickness

    @property
    def uncropped_side(self) -> Real:
        """Returns the longest side of the uncropped shape. Colours are scaled by it, so that no crop changes them."""
        return greatest_part(self.half_extents) * 2

    @property
    def bounds(self) -> Bounds:
        """Returns the bounding box of the shape, after thickening and cropping."""
        return self.part(Crop).bounds(self.half_extents + Vector.of(1) * self.thickness_margin)

    @property
    def grid(self) -> SampleGrid:
        return SampleGrid.over(self.bounds, Real.input(RESOLUTION.name))

    def orbit(
        self, place: Vector, records: State | None = None, update_records: Callable[[State], State] = dict
    ) -> Orbit[State]:
        """Builds the loop for the orbit that starts at `place`.

        `records` holds the first values of extra loop variables. After each step, `update_records` gives their next
        values.
        """

        def step(state: State) -> State:
            following = self._following(state, place)
            return following | update_records(following)

        return iterate(self.start(place) | (records or {}), step, self.within, self.iterations)

    def _following(self, state: State, place: Vector) -> State:
        following = state | self.step(state, place)
        return following | {"rate": minimum(following["rate"], GREATEST_RATE)} if self.rate_may_overflow else following

    def _finished(self, estimate: Real, place: Vector) -> Real:
        """Thickens and crops a distance estimate."""
        return maximum(estimate - self.thickness, self.part(Crop).outside(place, self.bounds.half))

    @functools.cached_property
    def distance(self) -> Callable[[Vector], Real]:
        """Returns the distance estimate of the thickened and cropped shape, as a function in the graph."""
        return place_function(
            "estimate",
            lambda place: self._finished(self.distance_estimate(self.orbit(place), place, self.iterations), place),
        )

    def doublings(self, frame: Real) -> Real:
        """Returns how many times a picture that spans `frame` has been halved since the shape just filled it."""
        return log(maximum(self.uncropped_side / frame, 1)) / math.log(2)

    @property
    def signature(self) -> Real:
        """Returns a number that changes with any of the shape's values. It tells Geometry Nodes if a mesh is stale."""
        total = Real.of(1 + zlib.crc32(repr(self.options).encode()) % 1000 / 1000)
        for index, each in enumerate(self.inputs.values()):
            value = each.traced.input(each.symbol)
            number = dot(value, Vector.of((0.71, 0.93, 1.13))) if isinstance(value, Vector) else Real.of(value)
            total += number * (0.5 + index * 0.618 % 1)
        return total

    def close_distance(self, place: Vector, frame: Real) -> Real:
        """Returns the distance estimate for a camera whose picture's shorter side spans `frame` at this place."""
        return self._finished(self.deepened_estimate(place, frame), place)

    def deepened_estimate(self, place: Vector, frame: Real) -> Real:
        """Returns the estimate with the further iterations that it takes once the shape overflows the picture.

        Each one fades in, so that nothing pops in a flight.
        """
        wanted = minimum(self.iterations + self.doublings(frame) * self.steps_per_doubling * self.deepen, _MOST_STEPS)
        start, whole = self.start(place), floor(wanted)
        orbit = iterate(
            start | {"left": whole},
            lambda state: self._following(state, place) | {"left": state["left"] - 1},
            lambda state: self.within(state) & (state["left"] > 0.5),
            Real.of(_MOST_STEPS),
        )
        goes_on = self.within(orbit.last)

        def chosen(then: State, otherwise: State) -> State:
            return {name: select(goes_on, then[name], otherwise[name]) for name in start}

        # An escaped orbit could overflow in one more step, so it takes that step from its start, and ignores it.
        last = chosen(self._following(chosen(orbit.last, start), place), orbit.last)
        further = dataclasses.replace(orbit, steps=orbit.steps + select(goes_on, 1.0, 0.0), last=last)
        coarse, fine = (
            self.distance_estimate(each, place, count) for each, count in ((orbit, whole), (further, whole + 1))
        )
        return mix(coarse, fine, wanted - whole)
