"""The base class of the 3D fractal shapes, which iterates an orbit and estimates a distance from it."""

import functools
from collections.abc import Callable
from typing import Any, ClassVar

from ...graph import Bool, Orbit, Real, Vector, iterate, place_function
from ...graph.maths import greatest_part, maximum, minimum, norm
from ...parameters.configurable import Configurable
from ...parameters.kinds import Number, Whole
from .bounds import Bounds, Crop, SampleGrid

SECTION = "Solid"
RESOLUTION = Whole(256, "The number of mesh cells along the shape's longest side", section="", limits=(4, 4096)).copy(
    "resolution"
)
_GREATEST_RATE = 1e18  # a cap on the derivative, low enough that one more step cannot overflow float32

State = dict[str, Any]  # `z`, and `rate`, which is the size of z's derivative with respect to the position


class Shape(Configurable):
    """A 3D fractal, defined by an iteration step and a distance estimate."""

    parts: ClassVar[tuple[type[Configurable], ...]] = (Crop,)
    escape_radius: ClassVar[float] = 1000
    distance_ratio: ClassVar[float] = 1  # the typical ratio of the true distance to the estimate
    # A shape whose derivative cannot overflow float32 skips the clamp. That saves a node in each step, which matters in
    # Blender 4.
    rate_may_overflow: ClassVar[bool] = True

    iterations = Whole(
        8, "More adds finer detail, and less is smoother", section=SECTION, limits=(1, 40), slider=(1, 16), rank=1
    )
    thickness = Number(
        0, "Swells the shape, which joins loose parts", section=SECTION, limits=(0, 10), slider=(0, 0.05), rank=1
    )

    def start(self, place: Vector) -> State:
        return {"z": place, "rate": Real.of(1)}

    def step(self, state: State, place: Vector) -> State:
        """Returns the orbit's next state. `place` is the position at which the orbit started."""
        raise NotImplementedError

    def within(self, state: State) -> Bool:
        """Tells whether the orbit has not escaped yet."""
        return norm(state["z"]) <= self.escape_radius**2

    def distance_estimate(self, orbit: Orbit[State], place: Vector) -> Real:
        """Returns a lower bound on the distance from `place` to the set, given its finished orbit."""
        raise NotImplementedError

    @property
    def half_extents(self) -> Vector:
        """Returns how far the set extends from the origin along each axis."""
        raise NotImplementedError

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
            following = state | self.step(state, place)
            if self.rate_may_overflow:
                following["rate"] = minimum(following["rate"], _GREATEST_RATE)
            return following | update_records(following)

        return iterate(self.start(place) | (records or {}), step, self.within, self.iterations)

    def _distance(self, place: Vector) -> Real:
        outside = self.part(Crop).outside(place, self.bounds.half)
        return maximum(self.distance_estimate(self.orbit(place), place) - self.thickness, outside)

    @functools.cached_property
    def distance(self) -> Callable[[Vector], Real]:
        """Returns the distance estimate of the thickened and cropped shape, as a function in the graph."""
        return place_function("estimate", self._distance)
