"""How a picture lies on a surface."""

from typing import Any, NamedTuple

from ..graph import Complex, Real, Vector, traced_inputs
from ..graph.maths import floor, maximum, norm, select, stretch
from .parameters import Choice, Configurable, Number, Pair, Toggle


class Surface(NamedTuple):
    """What the renderer knows of a point on an object."""

    uv: Complex
    generated: Vector  # 0 to 1 across the object's bounds
    normal: Vector  # in the object's space
    window: Complex
    screen_aspect: Real
    location: Vector  # of the object, in the world

    @classmethod
    def inputs(cls) -> "Surface":
        return cls(**traced_inputs(cls))


class Placement(NamedTuple):
    uv: Complex
    aspect: Real
    position: Complex
    unwrapped: Complex  # for images: they repeat by themselves, and a jump in their coordinates leaves a line


class Mapping(Configurable):
    title = "Mapping"

    coordinates = Choice(
        "UV",
        "What the picture is laid out by",
        section="Mapping",
        among={
            "UV": "Follow the UV map, or the object's bounds where a mesh has none",
            "object": "Fit the picture to each side of the object's bounds",
            "screen": "Fill the camera's frame, with the object as a window on it",
        },
    )
    tiling = Pair((1, 1), "How many times the picture repeats", section="Mapping", slider=(-16, 16))
    offset = Pair((0, 0), "Slides the picture, in whole pictures", section="Mapping", slider=(-2, 2))
    aspect = Number(
        1,
        "Width over height of the area that the picture covers, so that circles stay round",
        section="Mapping",
        limits=(0.001, 1000),
        slider=(0.25, 4),
        only_with=("coordinates", ("UV", "object")),
    )
    repeat = Toggle(
        True,
        "Repeat the picture past its edges, as a baked one does. Off, the live pattern carries on",
        section="Mapping",
    )

    def place(self, on: Surface) -> Placement:
        if self.coordinates == "screen":
            flat, aspect = on.window, on.screen_aspect
        elif self.coordinates == "object":
            flat, aspect = _facing_side(on), self.aspect
        else:  # a missing UV map reads as zero
            flat, aspect = select(norm(on.uv) > 0, on.uv, _facing_side(on)), self.aspect
        unwrapped = stretch(flat, self.tiling) + self.offset
        tile = Complex.join(floor(unwrapped.x), floor(unwrapped.y))
        position = Complex.join(*self.position(on.location.x, on.location.y, on.location.z))
        return Placement(unwrapped - tile * select(self.repeat, 1.0, 0.0), aspect, position, unwrapped)

    @staticmethod
    def position(x: Any, y: Any, z: Any) -> tuple[Any, Any]:
        """A card on the floor moves up its picture along Y, and one that stands does so along Z."""
        return x, y + z


def _facing_side(on: Surface) -> Complex:
    """The point on the side of the bounds that the surface faces most, never mirrored from outside."""
    point, normal = on.generated, on.normal

    def running(coordinate: Real, direction: Real) -> Real:
        return select(direction < 0, 1 - coordinate, coordinate)

    top = Complex.join(running(point.x, normal.z), point.y)
    front = Complex.join(running(point.x, -normal.y), point.z)
    side = Complex.join(running(point.y, normal.x), point.z)
    # The margin keeps a face at exactly 45 degrees from speckling between two sides.
    x, y, z = abs(normal.x), abs(normal.y) + 0.001, abs(normal.z) + 0.002
    return select(maximum(x, y) < z, top, select(x < y, front, side))
