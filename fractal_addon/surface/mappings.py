"""How a picture lies on a surface, or on the world."""

from typing import Any, NamedTuple

from ..graph import Complex, Real, Vector, traced_inputs
from ..graph.maths import floor, maximum, normalized, select, stretch, white_noise
from ..parameters.configurable import Configurable
from ..parameters.kinds import Angle, Choice, Number, Pair, Toggle
from .projections import stereographic, turned

_FLAT = tuple(("coordinates", name) for name in ("UV", "object", "screen", "box"))
_ROUND = (("coordinates", "sphere"),)


class Surface(NamedTuple):
    """What the renderer knows of a point on an object."""

    uv: Complex
    generated: Vector  # 0 to 1 across the object's bounds; for the world, the direction
    local: Vector  # in the object's space
    normal: Vector  # likewise
    window: Complex
    view: Complex  # across and up in the camera's space, which Cycles can differentiate as it cannot the window
    screen_aspect: Real
    location: Vector  # of the object, in the world

    @classmethod
    def inputs(cls) -> "Surface":
        return cls(**traced_inputs(cls))


class Placement(NamedTuple):
    vector: Complex | Vector  # a place in the picture, or a direction
    aspect: Real
    position: Complex
    unwrapped: Complex | Vector  # for images: they repeat by themselves, and a jump in their coordinates leaves a line
    chart: Complex  # changes smoothly along the picture's axes, so that the renderer can find them


class Placer(Configurable):
    def place(self, on: Surface) -> Placement:
        raise NotImplementedError

    @property
    def is_round(self) -> bool:
        """Whether it gives directions."""
        return True

    @staticmethod
    def _turned(direction: Vector, spin: Real, tilt: Real) -> Placement:
        shown = turned(direction, spin, tilt)
        return Placement(shown, Real.of(1), Complex.of(0), shown, stereographic(shown))


class WorldMapping(Placer):
    title = "Sky Mapping"

    spin = Angle(0, "Turns the sphere about Z", section="Mapping")
    tilt = Angle(0, "Tips the sphere forward", section="Mapping")

    def place(self, on: Surface) -> Placement:
        return self._turned(normalized(on.generated), self.spin, self.tilt)


class Mapping(Placer):
    title = "Mapping"

    coordinates = Choice(
        "UV",
        "What the picture is laid out by",
        section="Mapping",
        among={
            "UV": "Follow the UV map, or the object's bounds where a mesh has none",
            "object": "Fit the picture to each side of the object's bounds",
            "screen": "Fill the camera's frame, with the object as a window on it",
            "box": "Project along all three axes, two metres to a picture, and blend where they meet",
            "sphere": "Wrap the whole plane, or the whole sky, around a ball with no seam",
        },
    )
    tiling = Pair((1, 1), "How many times the picture repeats", section="Mapping", slider=(-16, 16), only_with=_FLAT)
    offset = Pair((0, 0), "Slides the picture, in whole pictures", section="Mapping", slider=(-2, 2), only_with=_FLAT)
    aspect = Number(
        1,
        "Width over height of the area that the picture covers, so that circles stay round",
        section="Mapping",
        limits=(0.001, 1000),
        slider=(0.25, 4),
        only_with=_FLAT[:2],
    )
    repeat = Toggle(
        True,
        "Repeat the picture past its edges, as a baked one does. Off, the live pattern carries on",
        section="Mapping",
        only_with=_FLAT,
    )
    blend = Number(0.25, "How softly the sides meet", section="Mapping", limits=(0, 1), only_with=_FLAT[3:])
    spin = WorldMapping.spin.copy(only_with=_ROUND)
    tilt = WorldMapping.tilt.copy(only_with=_ROUND)

    @property
    def is_round(self) -> bool:
        return self.coordinates == "sphere"

    def place(self, on: Surface) -> Placement:
        if self.is_round:
            return self._turned(normalized(on.generated - 0.5), self.spin, self.tilt)
        flat = steady = _facing_side(on.generated, on.normal, Vector.of(0))
        aspect = self.aspect
        if self.coordinates == "UV":  # V is zero without a UV map, and on the fill of a curve or of text
            flat = steady = select(abs(on.uv.y) > 0, on.uv, flat)
        elif self.coordinates == "screen":
            flat, steady, aspect = on.window, on.view, on.screen_aspect
        elif self.coordinates == "box":
            # Each sample picks one side at random, so blending costs one pattern and not three.
            point, luck = on.local * 0.5 + 0.5, white_noise(on.local) * self.blend
            flat, steady = (_facing_side(point, on.normal, bias) for bias in (luck, Vector.of(0)))
            aspect = Real.of(1)
        unwrapped = stretch(flat, self.tiling) + self.offset
        wrapped = unwrapped - floor(unwrapped) * select(self.repeat, 1.0, 0.0)
        position = Complex.join(*self.position(on.location.x, on.location.y, on.location.z))
        return Placement(wrapped, aspect, position, unwrapped, stretch(steady, self.tiling))

    @staticmethod
    def position(x: Any, y: Any, z: Any) -> tuple[Any, Any]:
        """A card on the floor moves up its picture along Y, and one that stands does so along Z."""
        return x, y + z


def _facing_side(point: Vector, normal: Vector, bias: Vector) -> Complex:
    """The point on the side of a unit box that the surface faces most, never mirrored from outside."""

    def running(coordinate: Real, direction: Real) -> Real:
        return select(direction < 0, 1 - coordinate, coordinate)

    top = Complex.join(running(point.x, normal.z), point.y)
    front = Complex.join(running(point.x, -normal.y), point.z)
    side = Complex.join(running(point.y, normal.x), point.z)
    # The margin keeps a face at exactly 45 degrees from speckling between two sides.
    bias += Vector.of((0, 0.001, 0.002))
    x, y, z = abs(normal.x) + bias.x, abs(normal.y) + bias.y, abs(normal.z) + bias.z
    return select(maximum(x, y) < z, top, select(x < y, front, side))
