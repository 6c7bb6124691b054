"""What the fractals in three dimensions share: an orbit, and the distance that is estimated from it."""

import functools
from collections.abc import Callable
from typing import Any, ClassVar

from ...graph import Bool, Orbit, Real, Vector, iterate, place_function
from ...graph.maths import greatest_part, maximum, minimum, norm
from ...parameters.configurable import Configurable
from ...parameters.kinds import Number, Whole
from .bounds import Bounds, Crop, SampleGrid

SECTION = "Solid"
RESOLUTION = Whole(256, "Cells along the longest side", section="", limits=(4, 4096)).copy("resolution")
_GREATEST_RATE = 1e18  # a step from here stays within float32

State = dict[str, Any]  # `z`, and `rate`: how far z moves for each unit that the place does


class Shape(Configurable):
    parts: ClassVar[tuple[type[Configurable], ...]] = (Crop,)
    escape_radius: ClassVar[float] = 1000
    understatement: ClassVar[float] = 1  # the true distance is about this many times the estimate
    rate_may_overflow: ClassVar[bool] = True  # in float32. If not, each step saves a node, of which Blender 4 has few

    iterations = Whole(8, "Each adds finer detail", section=SECTION, limits=(1, 40), slider=(1, 16), rank=1)
    thickness = Number(
        0, "Swells the shape, which joins loose parts", section=SECTION, limits=(0, 10), slider=(0, 0.05), rank=1
    )

    def start(self, place: Vector) -> State:
        return {"z": place, "rate": Real.of(1)}

    def step(self, state: State, place: Vector) -> State:
        raise NotImplementedError

    def within(self, state: State) -> Bool:
        return norm(state["z"]) <= self.escape_radius**2

    def estimate(self, orbit: Orbit[State], place: Vector) -> Real:
        """No more than the distance to the set."""
        raise NotImplementedError

    @property
    def reach(self) -> Vector:
        """From the origin, along each axis."""
        raise NotImplementedError

    @property
    def swelling(self) -> Real:
        """How far the thickness moves the surface out. It is farther where the estimate understates the distance."""
        return self.thickness

    @property
    def whole_side(self) -> Real:
        """The longest side of the shape before it is cropped. Colours go by this, so that no crop changes them."""
        return greatest_part(self.reach) * 2

    @property
    def bounds(self) -> Bounds:
        return self.part(Crop).bounds(self.reach + Vector.of(1) * self.swelling)

    @property
    def grid(self) -> SampleGrid:
        return SampleGrid.over(self.bounds, Real.input(RESOLUTION.name))

    def orbit(
        self, place: Vector, records: State | None = None, noted: Callable[[State], State] = dict
    ) -> Orbit[State]:
        """`records` join the state. After each step, `noted` gives their next values."""

        def step(state: State) -> State:
            following = state | self.step(state, place)
            if self.rate_may_overflow:
                following["rate"] = minimum(following["rate"], _GREATEST_RATE)
            return following | noted(following)

        return iterate(self.start(place) | (records or {}), step, self.within, self.iterations)

    def _distance(self, place: Vector) -> Real:
        outside = self.part(Crop).outside(place, self.bounds.half)
        return maximum(self.estimate(self.orbit(place), place) - self.thickness, outside)

    @functools.cached_property
    def distance(self) -> Callable[[Vector], Real]:
        return place_function("estimate", self._distance)
