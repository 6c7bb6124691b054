"""The part of space that a shape is kept within."""

from typing import NamedTuple

from ...graph import Real, Vector
from ...graph.maths import floor, greatest_part, length, maximum, minimum
from ...parameters.configurable import Configurable
from ...parameters.kinds import Choice, Triple

SECTION = "Crop"
DEEPEST = 4  # cells. Inside a shape, an estimate tells little but its sign
_SKIN = 0.5  # cells. An estimate is zero only on the set, which may be dust, so a mesh lies this far outside it
_ROUNDING = 1e-3
_CROPPED = (("crop", "box"), ("crop", "ball"))


class Bounds(NamedTuple):
    center: Vector
    half: Vector  # of the size


class SampleGrid(NamedTuple):
    """The points at which a mesh samples a shape. They reach one cell past the bounds."""

    low: Vector
    high: Vector
    counts: Vector
    cell: Real  # the side of one

    @classmethod
    def over(cls, bounds: Bounds, resolution: Real) -> "SampleGrid":
        cell = greatest_part(bounds.half) * 2 / resolution
        cells = 2 - floor(_ROUNDING - bounds.half * (2 / cell))
        return cls(bounds.center - cells * (cell * 0.5), bounds.center + cells * (cell * 0.5), cells + 1, cell)

    def gap(self, distance: Real) -> Real:
        """How far outside the mesh a place is, in cells."""
        return maximum(distance / self.cell - _SKIN, -DEEPEST)


def box_distance(place: Vector, half: Vector) -> Real:
    """From a box about the origin, and negative inside it."""
    past = abs(place) - half
    return length(maximum(past, 0)) + minimum(greatest_part(past), 0)


class Crop(Configurable):
    crop = Choice(
        "none",
        "Keep only a part of the shape, which then gets all of the resolution",
        section=SECTION,
        among={
            "none": "The whole shape, or one cell of an endless one",
            "box": "What lies in the box, as for a shot from inside",
            "ball": "What lies in the ball that fits the box",
        },
    )
    box_center = Triple(
        (0, 0, 0), "In the formula's units", section=SECTION, label="Center", limits=(-100, 100), only_with=_CROPPED
    )
    box_size = Triple(
        (2, 2, 2), "In the formula's units", section=SECTION, label="Size", limits=(1e-3, 100), only_with=_CROPPED
    )

    def bounds(self, reach: Vector) -> Bounds:
        """Of a shape that has this reach from the origin."""
        if self.crop == "none":
            return Bounds(Vector.of(0), reach)
        half = self.box_size * 0.5
        return Bounds(self.box_center, half if self.crop == "box" else Vector.of(1) * -greatest_part(-half))

    def outside(self, place: Vector, reach: Vector) -> Real:
        center, half = self.bounds(reach)
        return length(place - center) - half.x if self.crop == "ball" else box_distance(place - center, half)
