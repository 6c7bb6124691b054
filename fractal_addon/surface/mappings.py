"""How a picture lies on a surface, or on the world."""

import math
from typing import Any, NamedTuple

from ..graph import Bool, Complex, Real, Vector
from ..graph.maths import atan2, clamp, floor, greatest_part, maximum, minimum, normalized, select, stretch, white_noise
from ..parameters.configurable import Configurable
from ..parameters.kinds import Angle, Choice, Number, Option, Pair, Toggle, Triple
from .projections import stereographic, turned
from .shading_point import ShadingPoint

PROFILE_STEPS = 24
_MIDDLE = 0.5 + 0.5j
_LID = 0.94  # a cylinder's surface that faces this nearly up or down is projected from above


def _with(*names: str) -> tuple[tuple[str, str], ...]:
    return tuple(("coordinates", name) for name in names)


_FLAT = _with("UV", "object", "screen", "box", "cylinder", "curve", "projector")


class Placement(NamedTuple):
    vector: Complex | Vector  # a place in the picture, or a direction
    aspect: Real
    position: Complex
    unwrapped: Complex | Vector  # for images: they repeat by themselves, and a jump in their coordinates leaves a line
    chart: Complex  # changes smoothly along the picture's axes, so that the renderer can find them
    reach: Real = Real.of(1)  # 0 where there is no picture, so that a layer leaves the material alone


class BaseMapping(Configurable):
    def place(self, on: ShadingPoint) -> Placement:
        raise NotImplementedError

    @property
    def is_round(self) -> bool:
        """Whether it gives directions."""
        return True

    @property
    def is_solid(self) -> bool:
        """Whether it gives places in space, for a surface."""
        return False

    @staticmethod
    def _turned(direction: Vector, spin: Real, tilt: Real) -> Placement:
        shown = turned(direction, spin, tilt)
        return Placement(shown, Real.of(1), Complex.of(0), shown, stereographic(shown))


class WorldMapping(BaseMapping):
    title = "Sky Mapping"

    spin = Angle(0, "Turns the sphere about Z", section="Mapping")
    tilt = Angle(0, "Tips the sphere forward", section="Mapping")

    def place(self, on: ShadingPoint) -> Placement:
        return self._turned(normalized(on.generated), self.spin, self.tilt)


class VolumeMapping(BaseMapping):
    title = "Volume Mapping"

    @property
    def is_round(self) -> bool:
        return False

    def place(self, on: ShadingPoint) -> Placement:
        place = on.before_apply().local
        return Placement(place, Real.of(1), Complex.of(0), place, Complex.of(0))


class _Profile(Option[tuple[float, ...]]):
    expects = f"{PROFILE_STEPS} numbers from 0 to 1000, or none"

    def _parse(self, raw: Any) -> tuple[float, ...]:
        steps = tuple(map(float, raw))
        if len(steps) not in (0, PROFILE_STEPS) or not all(0 <= step <= 1000 for step in steps):
            raise ValueError
        return steps

    def to_option(self, value: Any) -> tuple[float, ...]:
        return tuple(value)


class Mapping(BaseMapping):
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
            "cylinder": "Wrap the picture round the object's Z axis, as on a vase",
            "curve": "Run the picture along a bevelled curve, and wrap it round",
            "projector": "Project the picture along the Z axis of an Empty",
            "solid": "Carve the object from a block of a solid pattern, with no UVs and no seam",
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
        only_with=_with("UV", "object"),
    )
    repeat = Toggle(
        True,
        "Repeat the picture past its edges, as a baked one does. Off, the live pattern carries on",
        section="Mapping",
        only_with=_FLAT,
    )
    blend = Number(0.25, "How softly the sides meet", section="Mapping", limits=(0, 1), only_with=_with("box"))
    spin = WorldMapping.spin.copy(only_with=_with("sphere"))
    tilt = WorldMapping.tilt.copy(only_with=_with("sphere"))
    fit = Toggle(
        False,
        "Keep circles round on every object that has the material, however it is scaled",
        section="Mapping",
        label="Fit Each Object",
        only_with=_with("UV", "object", "box", "cylinder", "solid"),
    )
    fitted_to = Number(1, "The proportions of the object that it was set for", section="", limits=(0.001, 1000))
    block_size = Number(
        1,
        "The object's units to one of the pattern's",
        section="Mapping",
        label="Size",
        limits=(1e-4, 1e6),
        slider=(0.05, 4),
        only_with=_with("solid"),
    )
    block_offset = Triple(
        (0, 0, 0), "Slides the object through the block", section="Mapping", label="Offset", only_with=_with("solid")
    )
    sticks = Toggle(
        True,
        "Keep the pattern on the surface as that bends, and centre it on the object's bounds",
        section="Mapping",
        label="Follow Deforming",
        only_with=_with("solid"),
    )
    pinned = Toggle(
        True,
        "Keep the picture on the skin when a rig, a shape key or a modifier deforms the mesh",
        section="Mapping",
        label="Pin to Skin",
        only_with=_with("box", "projector"),
    )
    profile = _Profile((), "The length of each part of a cylinder or a curve, over its girth there", section="")

    @property
    def is_round(self) -> bool:
        return self.coordinates == "sphere"

    @property
    def is_solid(self) -> bool:
        return self.coordinates == "solid"

    def _evening(self, on: ShadingPoint) -> Vector:
        """Undoes a scale that differs between the axes."""
        return select(self.fit, on.scale * (1 / greatest_part(on.scale)), 1)

    @property
    def follows_rest_pose(self) -> bool:
        """Whether it reads the undeformed mesh's normals, on a mesh that has UVs."""
        return self.coordinates in ("object", "box", "cylinder", "projector", "solid")

    def _on_the_skin(self, on: ShadingPoint) -> ShadingPoint:
        """Takes the point back to the rest pose. Generated coordinates and UVs are there already."""
        if self.is_solid:
            return on
        rest = on.at_rest()
        if not self.matters("pinned"):
            return rest
        return on._replace(
            local=select(self.pinned, rest.local, on.local),
            normal=select(self.pinned, rest.normal, on.normal),
            projected=select(self.pinned, on.projected_at_rest, on.projected),
        )

    def place(self, on: ShadingPoint) -> Placement:
        on = self._on_the_skin(on).before_apply()
        if self.is_round:
            return self._turned(normalized(on.generated - 0.5), self.spin, self.tilt)
        if self.is_solid:
            place = select(self.sticks & (on.size.x > 0), on.from_center, on.local) * self._evening(on)
            place = place * (1 / self.block_size) + self.block_offset
            return Placement(place, Real.of(1), Complex.of(0), place, Complex.of(0))
        flat, steady = self._laid(on)
        is_fitted = self.coordinates in ("UV", "object")
        aspect = self.aspect if is_fitted else on.screen_aspect if self.coordinates == "screen" else Real.of(1)
        is_centred = self.coordinates in ("cylinder", "curve", "projector")
        unwrapped = stretch(flat - _MIDDLE, self.tiling) + _MIDDLE if is_centred else stretch(flat, self.tiling)
        unwrapped += self.offset
        wrapped = unwrapped - floor(unwrapped) * select(self.repeat, 1.0, 0.0)
        if is_fitted:
            more = self._overhang(on) - (1 + 1j)
            wrapped, unwrapped = (each + stretch(each - _MIDDLE, more) for each in (wrapped, unwrapped))
        position = Complex.join(*self.position(on.location.x, on.location.y, on.location.z))
        chart = stretch(steady, self.tiling)
        return Placement(wrapped, aspect, position, unwrapped, chart, self._reach(on, unwrapped))

    def _overhang(self, on: ShadingPoint) -> Complex:
        """How many frames wide and high this object is. The frame has the shape of Aspect, as a bake does."""
        side = _facing_side(on.size * on.scale, on.normal, Vector.of(0), mirrors=False)
        shape = _card_aspect(on) if self.coordinates == "UV" else side.x / side.y
        own = select(self.fit & (shape > 0), shape * self.aspect / self.fitted_to, self.aspect)
        return Complex.join(
            maximum(own, 1) / maximum(self.aspect, 1), maximum(1 / own, 1) / maximum(1 / self.aspect, 1)
        )

    def _laid(self, on: ShadingPoint) -> tuple[Complex, Complex]:
        """Returns the place in one picture, and a simpler place that changes in the same directions.

        Bump evaluates the second several times, so it leaves out the profile and all that is random.
        """
        side = _facing_side(on.generated, on.normal, Vector.of(0))
        match self.coordinates:
            case "screen":
                return on.window, on.view
            case "box":  # each sample picks one side at random, so blending costs one pattern and not three
                point = on.local * self._evening(on) * 0.5 + 0.5
                luck = white_noise(on.local) * self.blend
                return _facing_side(point, on.normal, luck), _facing_side(point, on.normal, Vector.of(0))
            case "cylinder":
                around = atan2(on.generated.x - 0.5, 0.5 - on.generated.y) * (1 / math.tau) + 0.5
                size = on.size * on.scale
                taller = select(self.fit & (size.z > 0), size.z * 2 / (size.x + size.y) / self.fitted_to, 1)
                wall = Complex.join(around, (self._along(on.generated.z) - 0.5) * taller + 0.5)
                lid, upright = (side - _MIDDLE) * (1 / math.pi) + _MIDDLE, abs(on.normal.z)
                blur = (white_noise(on.local).x - 0.5) * 0.06
                steady = select(upright > _LID, lid, Complex.join(around, on.generated.z))
                return select(upright + blur > _LID, lid, wall), steady
            case "curve":
                thinnest = minimum(minimum(on.size.x, on.size.y), on.size.z)  # about the radius, for its caps
                cap = _facing_side(on.local * (1 / (thinnest * math.tau)), on.normal, Vector.of(0))
                wall = Complex.join(self._along(on.uv.x), on.uv.y)
                return select(_has_uv(on), wall, cap), select(_has_uv(on), on.uv, cap)
            case "projector":
                side = Complex.join(on.projected.x, on.projected.y) * 0.5 + _MIDDLE
            case "UV":
                side = uv_or_side(on)
        return side, side

    def _along(self, share: Real) -> Real:
        """In girths, so that the picture keeps its angles where the object narrows. The middle is at 0.5."""
        if not self.profile:
            return (share - 0.5) * (1 / math.pi) + 0.5
        parts = (clamp(share * PROFILE_STEPS - index) * step for index, step in enumerate(self.profile))
        return sum(parts, Real.of(0.5 - sum(self.profile[: PROFILE_STEPS // 2])))

    def _reach(self, on: ShadingPoint, place: Complex) -> Real:
        """A projector that does not repeat shows one picture, on what lies within its box."""
        if self.coordinates != "projector":
            return Real.of(1)
        farthest = maximum(maximum(abs(place.x - 0.5), abs(place.y - 0.5)) * 2, abs(on.projected.z))
        return select(self.repeat | (farthest < 1), 1.0, 0.0)

    @staticmethod
    def position(x: Any, y: Any, z: Any) -> tuple[Any, Any]:
        """A card on the floor moves up its picture along Y, and one that stands does so along Z."""
        return x, y + z


def _card_aspect(on: ShadingPoint) -> Real:
    """If the UVs run from end to end of two of the bounds' axes, as a card's do; else 0."""
    size, u, v = on.size * on.scale, abs(on.uv.x - 0.5), abs(on.uv.y - 0.5)
    sides, places = (
        (size.x, size.y, size.z),
        [abs(part - 0.5) for part in (on.generated.x, on.generated.y, on.generated.z)],
    )
    aspect, least = Real.of(0), Real.of(2e-4)
    for across, up in ((0, 1), (0, 2), (1, 2), (1, 0), (2, 0), (2, 1)):
        error = abs(u - places[across]) + abs(v - places[up])
        aspect = select(error < least, sides[across] / sides[up], aspect)
        least = minimum(least, error - 2e-6)  # on a diagonal two fit, and the first is the likelier
    return aspect


def uv_or_side(on: ShadingPoint) -> Complex:
    return select(_has_uv(on), on.uv, _facing_side(on.generated, on.normal, Vector.of(0)))


def _has_uv(on: ShadingPoint) -> Bool:
    """V is zero without a UV map, and on the fill of a curve or of text."""
    return abs(on.uv.y) > 0


def _facing_side(point: Vector, normal: Vector, bias: Vector, mirrors: bool = True) -> Complex:
    """The point on the side of a unit box that the surface faces most, never mirrored from outside.

    Without `mirrors`, it only picks the two coordinates of that side.
    """

    def running(coordinate: Real, direction: Real) -> Real:
        return select(direction < 0, 1 - coordinate, coordinate) if mirrors else coordinate

    top = Complex.join(running(point.x, normal.z), point.y)
    front = Complex.join(running(point.x, -normal.y), point.z)
    side = Complex.join(running(point.y, normal.x), point.z)
    # The margin keeps a face at exactly 45 degrees from speckling between two sides.
    bias += Vector.of((0, 0.001, 0.002))
    x, y, z = abs(normal.x) + bias.x, abs(normal.y) + bias.y, abs(normal.z) + bias.z
    return select(maximum(x, y) < z, top, select(x < y, front, side))
