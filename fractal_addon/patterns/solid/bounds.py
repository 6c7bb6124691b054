"""The bounding box of a shape, its crop, and the grid on which a mesh samples it."""

from typing import NamedTuple

from ...graph import Real, Vector
from ...graph.maths import floor, greatest_part, length, maximum, minimum
from ...parameters.configurable import Configurable
from ...parameters.kinds import Choice, Triple

SECTION = "Crop"
DEEPEST = 4  # the greatest depth that is reported, in cells; inside a shape, only the estimate's sign is reliable
# A mesh lies this many cells outside the set, because the estimate is zero only on the set itself, which may be dust.
MESH_OFFSET = 0.5
_ROUNDING = 1e-3
_CROPPED = (("crop", "box"), ("crop", "ball"))


class Bounds(NamedTuple):
    """An axis-aligned bounding box."""

    center: Vector
    half: Vector  # half of the size along each axis


class SampleGrid(NamedTuple):
    """The grid of points at which a mesh samples a shape. It extends one cell past the bounding box."""

    low: Vector
    high: Vector
    counts: Vector
    cell: Real  # the side of one cell

    @classmethod
    def over(cls, bounds: Bounds, resolution: Real) -> "SampleGrid":
        """Builds the grid that has `resolution` cells along the longest side of a bounding box."""
        cell = greatest_part(bounds.half) * 2 / resolution
        cells = 2 - floor(_ROUNDING - bounds.half * (2 / cell))
        return cls(bounds.center - cells * (cell * 0.5), bounds.center + cells * (cell * 0.5), cells + 1, cell)

    def gap(self, distance: Real) -> Real:
        """Converts a distance estimate to the signed distance from the mesh's surface, in cells."""
        return maximum(distance / self.cell - MESH_OFFSET, -DEEPEST)


def box_distance(place: Vector, half: Vector) -> Real:
    """Returns the signed distance to a box that is centred on the origin. It is negative inside the box."""
    past = abs(place) - half
    return length(maximum(past, 0)) + minimum(greatest_part(past), 0)


class Crop(Configurable):
    """The part of a shape that cuts it down to a box or a ball."""

    crop = Choice(
        "none",
        "Keep only a part of the shape, which then gets all of the resolution",
        section=SECTION,
        among={
            "none": "The whole shape, or one cell of an endless one",
            "box": "The part inside the box, as for a shot from within the shape",
            "ball": "The part inside the largest ball that fits in the box",
        },
    )
    box_center = Triple(
        (0, 0, 0),
        "The center of the crop box, in the formula's units",
        section=SECTION,
        label="Center",
        limits=(-100, 100),
        only_with=_CROPPED,
    )
    box_size = Triple(
        (2, 2, 2),
        "The size of the crop box, in the formula's units",
        section=SECTION,
        label="Size",
        limits=(1e-3, 100),
        only_with=_CROPPED,
    )

    def bounds(self, reach: Vector) -> Bounds:
        """Returns the cropped bounding box of a shape that extends `reach` from the origin along each axis."""
        if self.crop == "none":
            return Bounds(Vector.of(0), reach)
        half = self.box_size * 0.5
        return Bounds(self.box_center, half if self.crop == "box" else Vector.of(1) * -greatest_part(-half))

    def outside(self, place: Vector, reach: Vector) -> Real:
        """Returns the signed distance to the crop's box or ball, which is negative inside it."""
        center, half = self.bounds(reach)
        return length(place - center) - half.x if self.crop == "ball" else box_distance(place - center, half)
