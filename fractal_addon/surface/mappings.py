"""The mappings, which compute a picture's texture coordinates on a surface, in a volume or in the world."""

import math
from typing import Any, ClassVar, NamedTuple

from ..graph import Bool, Complex, Real, Vector
from ..graph.maths import (
    atan2,
    clamp,
    floor,
    greatest_part,
    maximum,
    minimum,
    normalized,
    select,
    sqrt,
    stretch,
    turn,
    white_noise,
)
from ..parameters.configurable import Configurable
from ..parameters.kinds import Angle, Choice, Length, Number, Option, Pair, Toggle, Triple
from .projections import from_stereographic, stereographic, turned
from .shading_point import ShadingPoint

PROFILE_STEPS = 24
_MIDDLE = 0.5 + 0.5j
_WALL_HEADINGS = 24  # A mapping in world space snaps a wall to the nearest of this many headings.
_GUEST_SPAN = 0.62  # how much of a sphere's stereographic plane a guest shows, in pictures
_LID = 0.94  # the normal's |Z| above which a cylinder's surface is a lid, and is projected from above


def _with_coordinates(*names: str) -> tuple[tuple[str, str], ...]:
    """Builds an `only_with` condition that holds for these choices of `coordinates`."""
    return tuple(("coordinates", name) for name in names)


_FLAT = _with_coordinates("UV", "object", "screen", "box", "cylinder", "curve", "projector", "world")
TRAVELLING = ("UV", "object", "box", "sphere", "cylinder", "curve")  # the coordinates that follow an object's shape


class Placement(NamedTuple):
    """The result of a mapping: where one shading point lies in the picture."""

    vector: Complex | Vector  # a UV in the picture, a direction, or a position in a volume or a solid
    aspect: Real
    position: Complex  # the object's location, for the parallax of stars
    unwrapped: Complex | Vector  # `vector` before wrapping, for images, where a jump in UV would leave a seam
    chart: Complex  # smooth coordinates from which the renderer derives the picture's axes
    reach: Real = Real.of(1)  # 0 where there is no picture, so that a layer leaves the material alone


class BaseMapping(Configurable):
    """The base class of mappings, which turn a shading point into a `Placement`."""

    def place(self, on: ShadingPoint) -> Placement:
        """Returns where a shading point lies in the picture."""
        raise NotImplementedError

    @property
    def is_round(self) -> bool:
        """Tells whether the mapping gives directions on a sphere."""
        return True

    @property
    def is_solid(self) -> bool:
        """Tells whether the mapping gives 3D positions on a surface, for a solid pattern."""
        return False

    @staticmethod
    def _spherical_placement(direction: Vector, spin: Real, tilt: Real) -> Placement:
        """Builds the placement of a direction on a sphere that is spun and tilted."""
        shown = turned(direction, spin, tilt)
        return Placement(shown, Real.of(1), Complex.of(0), shown, stereographic(shown))


class WorldMapping(BaseMapping):
    """The mapping of a world, which looks the picture up by the view direction."""

    title = "Sky Mapping"

    spin = Angle(0, "Turns the sphere about Z", section="Mapping")
    tilt = Angle(0, "Tips the sphere forward", section="Mapping")

    def place(self, on: ShadingPoint) -> Placement:
        return self._spherical_placement(normalized(on.generated), self.spin, self.tilt)


class VolumeMapping(BaseMapping):
    """The mapping of a volume, which gives the position in the object's space."""

    title = "Volume Mapping"

    @property
    def is_round(self) -> bool:
        return False

    def place(self, on: ShadingPoint) -> Placement:
        place = on.before_apply().local
        return Placement(place, Real.of(1), Complex.of(0), place, Complex.of(0))


class _Profile(Option[tuple[float, ...]]):
    """An option that holds the length of each segment of a cylinder or a curve, divided by its circumference."""

    expects = f"{PROFILE_STEPS} numbers from 0 to 1000, or none"

    def _parse(self, raw: Any) -> tuple[float, ...]:
        if isinstance(raw, str):
            raw = () if raw.strip().lower() in ("", "none") else raw.split(",")
        steps = tuple(map(float, raw))
        if len(steps) not in (0, PROFILE_STEPS) or not all(0 <= step <= 1000 for step in steps):
            raise ValueError
        return steps

    def to_option(self, value: Any) -> tuple[float, ...]:
        return tuple(value)


class Mapping(BaseMapping):
    """The mapping of a surface, which offers UVs and several kinds of projection."""

    title = "Mapping"
    # A "guest" is an object that the mapping was not fitted to, and that gets a box projection of its own size.
    # This is "tiled" or "whole" once there are guests, according to whether the picture is seamless.
    context: ClassVar = {"guests": ""}

    coordinates = Choice(
        "UV",
        "How the picture is laid out on the object",
        section="Mapping",
        among={
            "UV": "Follow the UV map, or the object's bounds where a mesh has none",
            "object": "Fit the picture to each side of the object's bounds",
            "screen": "Fill the camera's frame, with the object as a window on it",
            "box": "Project the picture from all sides, and blend where they meet",
            "world": "Lay the picture on walls and floors at a real size, however they are scaled",
            "sphere": "Wrap the whole plane, or the whole sky, around a ball with no seam",
            "cylinder": "Wrap the picture round the object's Z axis, as on a vase",
            "curve": "Run the picture along a bevelled curve, and wrap it round",
            "projector": "Project the picture along the Z axis of an Empty",
            "solid": "Carve the object from a block of a solid pattern, with no UVs and no seam",
        },
    )
    size = Length(
        0,
        "The distance from one repeat to the next, whatever the object's scale. At 0, Tiling sets it",
        section="Mapping",
        label="Repeat Every",
        symbol="repeat_size",  # A shading point has a size too.
        limits=(0, 1e6),
        slider=(0, 10),
        only_with=_with_coordinates("box", "world"),
    )
    turn = Angle(
        0,
        "Turns the whole grid of repeats counter-clockwise",
        section="Mapping",
        only_with=_with_coordinates("box", "world"),
    )
    tiling = Pair((1, 1), "How many times the picture repeats", section="Mapping", slider=(-16, 16), only_with=_FLAT)
    offset = Pair((0, 0), "Slides the picture, in whole pictures", section="Mapping", slider=(-2, 2), only_with=_FLAT)
    aspect = Number(
        1,
        "Width over height of the area that the picture covers, so that circles stay round",
        section="Mapping",
        limits=(0.001, 1000),
        slider=(0.25, 4),
        only_with=_with_coordinates("UV", "object"),
    )
    repeat = Toggle(
        True,
        "Repeat the picture past its edges, as a baked one does. Off, the live pattern carries on",
        section="Mapping",
        only_with=_FLAT,
    )
    blend = Number(
        0.25, "How softly the sides meet", section="Mapping", limits=(0, 1), only_with=_with_coordinates("box")
    )
    spin = WorldMapping.spin.copy(only_with=_with_coordinates("sphere"))
    tilt = WorldMapping.tilt.copy(only_with=_with_coordinates("sphere"))
    fit = Toggle(
        False,
        "Keep circles round on every object that has the material, however it is scaled",
        section="Mapping",
        label="Fit Each Object",
        only_with=_with_coordinates("UV", "object", "box", "cylinder", "solid"),
    )
    fitted_to = Number(
        1, "The proportions of the object that the mapping was set up for", section="", limits=(0.001, 1000)
    )
    fitted_like = Number(
        0, "The number that objects share if the mapping suits them. At 0 it suits all", section="", limits=(0, 2**24)
    )
    block_size = Number(
        1,
        "How large the pattern is, in object units per unit of the pattern",
        section="Mapping",
        label="Size",
        limits=(1e-4, 1e6),
        slider=(0.05, 4),
        only_with=_with_coordinates("solid"),
    )
    block_offset = Triple(
        (0, 0, 0),
        "Slides the object through the block",
        section="Mapping",
        label="Offset",
        only_with=_with_coordinates("solid"),
    )
    sticks = Toggle(
        True,
        "Keep the pattern on the surface as the mesh deforms, and center it on the object's bounds",
        section="Mapping",
        label="Follow Deforming",
        only_with=_with_coordinates("solid"),
    )
    pinned = Toggle(
        True,
        "Keep the picture on the skin when a rig, a shape key or a modifier deforms the mesh",
        section="Mapping",
        label="Pin to Skin",
        only_with=_with_coordinates("box", "projector"),
    )
    profile = _Profile(
        (), "The length of each segment of a cylinder or a curve, divided by its circumference there", section=""
    )

    @property
    def is_round(self) -> bool:
        return self.coordinates == "sphere"

    @property
    def is_solid(self) -> bool:
        return self.coordinates == "solid"

    def _scale_correction(self, on: ShadingPoint) -> Vector:
        """Returns the factors that cancel the distortion of a non-uniform object scale, or 1 if `fit` is off."""
        return select(self.fit, on.scale * (1 / greatest_part(on.scale)), 1)

    @property
    def follows_rest_pose(self) -> bool:
        """Tells whether the mapping reads the undeformed mesh's normals, assuming that the mesh has UVs."""
        return self.has_guests or self.coordinates in ("object", "box", "cylinder", "projector", "solid")

    @property
    def has_guests(self) -> bool:
        return bool(self.options["guests"]) and self.coordinates in TRAVELLING

    def _in_rest_pose(self, on: ShadingPoint) -> ShadingPoint:
        """Moves the point back to the rest pose. Generated coordinates and UVs are in the rest pose already."""
        if self.is_solid:
            return on
        rest = on.at_rest()
        if not self.has_effect("pinned"):
            return rest
        return on._replace(
            local=select(self.pinned, rest.local, on.local),
            normal=select(self.pinned, rest.normal, on.normal),
            projected=select(self.pinned, on.projected_at_rest, on.projected),
        )

    def place(self, on: ShadingPoint) -> Placement:
        """Returns where a shading point lies in the picture, or in its box projection if the object is a guest."""
        on = self._in_rest_pose(on).before_apply()
        own = self._fitted_placement(on)
        if not self.has_guests:
            return own
        kind = on.own_fit.z
        is_guest = (kind < 0) | ((kind * self.fitted_like > 0) & (abs(kind - self.fitted_like) > 0.5))
        pairs: Any = zip(self._guest_placement(on, own), own, strict=True)
        return Placement(*(home if guest is home else select(is_guest, guest, home) for guest, home in pairs))

    def _guest_placement(self, on: ShadingPoint, own: Placement) -> Placement:
        """Projects the picture from all sides, at the size that the object asks for."""
        is_tiled, (tile, whole) = self.options["guests"] == "tiled", (on.own_fit.x, on.own_fit.y)
        side = sqrt(tile * whole) if self.is_round else tile if is_tiled else whole
        point = on.from_center * on.scale * (1 / (greatest_part(on.scale) * side)) + 0.5
        jitter = white_noise(on.local) * self.blend
        flat, smooth = (_box_projection(point, on.normal, bias) - _MIDDLE for bias in (jitter, Vector.of(0)))
        if self.is_round:  # A seamless ball has one of its copies at a corner of a cube, and this looks at that.
            aim = (Real.of(-math.pi / 4), Real.of(math.asin(3**-0.5))) if is_tiled else (Real.of(0), Real.of(0))
            shown, chart = (turned(_aimed(each * _GUEST_SPAN, *aim), self.spin, self.tilt) for each in (flat, smooth))
            return own._replace(vector=shown, unwrapped=shown, chart=stereographic(chart))
        aspect = own.aspect
        unwrapped = stretch(flat, Complex.join(minimum(1 / aspect, 1), minimum(aspect, 1))) + _MIDDLE
        return own._replace(vector=unwrapped - floor(unwrapped), unwrapped=unwrapped, chart=smooth)

    def _fitted_placement(self, on: ShadingPoint) -> Placement:
        if self.is_round:
            return self._spherical_placement(normalized(on.generated - 0.5), self.spin, self.tilt)
        if self.is_solid:
            place = select(self.sticks & (on.size.x > 0), on.from_center, on.local) * self._scale_correction(on)
            place = place * (1 / self.block_size) + self.block_offset
            return Placement(place, Real.of(1), Complex.of(0), place, Complex.of(0))
        flat, smooth = self._flat_coordinates(on)
        if self.has_effect("turn"):
            flat, smooth = ((each - _MIDDLE) * turn(-self.turn) + _MIDDLE for each in (flat, smooth))
        is_fitted = self.coordinates in ("UV", "object")
        aspect = self.aspect if is_fitted else on.screen_aspect if self.coordinates == "screen" else Real.of(1)
        is_centred = self.coordinates in ("cylinder", "curve", "projector")
        tiling = select(self.size > 0, Complex.of(1 + 1j), self.tiling) if self.has_effect("size") else self.tiling
        unwrapped = stretch(flat - _MIDDLE, tiling) + _MIDDLE if is_centred else stretch(flat, tiling)
        unwrapped += self.offset
        wrapped = unwrapped - floor(unwrapped) * select(self.repeat, 1.0, 0.0)
        if is_fitted:
            more = self._size_in_frames(on) - (1 + 1j)
            wrapped, unwrapped = (each + stretch(each - _MIDDLE, more) for each in (wrapped, unwrapped))
        position = Complex.join(*self.position(on.location.x, on.location.y, on.location.z))
        chart = stretch(smooth, tiling)
        return Placement(wrapped, aspect, position, unwrapped, chart, self._coverage(on, unwrapped))

    def _size_in_frames(self, on: ShadingPoint) -> Complex:
        """Returns the object's width and height in frames, where a frame has the shape of Aspect, as a bake does."""
        side = _box_projection(on.size * on.scale, on.normal, Vector.of(0), mirrors=False)
        shape = _card_aspect(on) if self.coordinates == "UV" else side.x / side.y
        own = select(self.fit & (shape > 0), shape * self.aspect / self.fitted_to, self.aspect)
        return Complex.join(
            maximum(own, 1) / maximum(self.aspect, 1), maximum(1 / own, 1) / maximum(1 / self.aspect, 1)
        )

    def _flat_coordinates(self, on: ShadingPoint) -> tuple[Complex, Complex]:
        """Returns the coordinates in one picture, and simpler coordinates that change in the same directions.

        The Bump node evaluates the second pair several times, so it leaves out the profile and all randomness.
        """
        side = _box_projection(on.generated, on.normal, Vector.of(0))
        match self.coordinates:
            case "screen":
                return on.window, on.view
            # Each sample picks one side at random, so blending evaluates the pattern once and not three times.
            case "box":
                in_metres = on.local * on.scale * (1 / self.size)
                point = select(self.size > 0, in_metres, on.local * self._scale_correction(on) * 0.5) + 0.5
                jitter = white_noise(on.local) * self.blend
                return _box_projection(point, on.normal, jitter), _box_projection(point, on.normal, Vector.of(0))
            case "world":
                side = _on_walls_and_floors(on.world, on.world_normal) * (1 / select(self.size > 0, self.size, 2))
            case "cylinder":
                around = atan2(on.generated.x - 0.5, 0.5 - on.generated.y) * (1 / math.tau) + 0.5
                size = on.size * on.scale
                taller = select(self.fit & (size.z > 0), size.z * 2 / (size.x + size.y) / self.fitted_to, 1)
                wall = Complex.join(around, (self._lengthwise(on.generated.z) - 0.5) * taller + 0.5)
                lid, upright = (side - _MIDDLE) * (1 / math.pi) + _MIDDLE, abs(on.normal.z)
                blur = (white_noise(on.local).x - 0.5) * 0.06
                smooth = select(upright > _LID, lid, Complex.join(around, on.generated.z))
                return select(upright + blur > _LID, lid, wall), smooth
            case "curve":
                # The thinnest side of the bounds is roughly the curve's radius, which scales its caps.
                thinnest = minimum(minimum(on.size.x, on.size.y), on.size.z)
                cap = _box_projection(on.local * (1 / (thinnest * math.tau)), on.normal, Vector.of(0))
                wall = Complex.join(self._lengthwise(on.uv.x), on.uv.y)
                return select(_has_uv(on), wall, cap), select(_has_uv(on), on.uv, cap)
            case "projector":
                side = Complex.join(on.projected.x, on.projected.y) * 0.5 + _MIDDLE
            case "UV":
                side = uv_or_side(on)
        return side, side

    def _lengthwise(self, share: Real) -> Real:
        """Converts a share of a cylinder's or a curve's length to the V coordinate, with the middle at 0.5.

        V is measured in local circumferences, so that the picture keeps its angles where the object narrows.
        """
        if not self.profile:
            return (share - 0.5) * (1 / math.pi) + 0.5
        parts = (clamp(share * PROFILE_STEPS - index) * step for index, step in enumerate(self.profile))
        return sum(parts, Real.of(0.5 - sum(self.profile[: PROFILE_STEPS // 2])))

    def _coverage(self, on: ShadingPoint, place: Complex) -> Real:
        """Returns 1 where the picture shows, and 0 elsewhere.

        Only a projector that does not repeat gives 0: it shows one picture, on what lies within its box.
        """
        if self.coordinates != "projector":
            return Real.of(1)
        farthest = maximum(maximum(abs(place.x - 0.5), abs(place.y - 0.5)) * 2, abs(on.projected.z))
        return select(self.repeat | (farthest < 1), 1.0, 0.0)

    @staticmethod
    def position(x: Any, y: Any, z: Any) -> tuple[Any, Any]:
        """Reduces an object's location to 2D, for parallax.

        Y and Z add up, because the picture's up is Y for a card on the floor and Z for a standing one.
        """
        return x, y + z


def _aimed(place: Complex, spin: Real, rise: Real) -> Vector:
    """Returns the direction at a stereographic place, once the plane's centre is raised and turned about Z."""
    direction = from_stereographic(place)
    raised = Complex.join(direction.y, direction.z) * turn(-rise)
    level = Complex.join(direction.x, raised.x) * turn(-spin)
    return Vector.join(level.x, level.y, raised.y)


def _on_walls_and_floors(point: Vector, normal: Vector) -> Complex:
    """Returns a point's place in metres: along and up the wall that it is on, or as seen from above on a floor."""
    step = math.tau / _WALL_HEADINGS
    facing = turn(floor(atan2(normal.y, normal.x) * (1 / step) + 0.4837) * step)
    wall = Complex.join(point.y * facing.x - point.x * facing.y, point.z)
    return select(abs(normal.z) > 0.72, Complex.join(select(normal.z < 0, -point.x, point.x), point.y), wall)


def _card_aspect(on: ShadingPoint) -> Real:
    """Returns a card's width over its height, or 0 if the object is not a card.

    The object counts as a card if its UVs run from end to end along two axes of its bounding box.
    """
    size, u, v = on.size * on.scale, abs(on.uv.x - 0.5), abs(on.uv.y - 0.5)
    sides, places = (
        (size.x, size.y, size.z),
        [abs(part - 0.5) for part in (on.generated.x, on.generated.y, on.generated.z)],
    )
    aspect, least = Real.of(0), Real.of(2e-4)
    for across, up in ((0, 1), (0, 2), (1, 2), (1, 0), (2, 0), (2, 1)):
        error = abs(u - places[across]) + abs(v - places[up])
        aspect = select(error < least, sides[across] / sides[up], aspect)
        # On a diagonal two pairs of axes fit, and the margin favours the first, which is more likely.
        least = minimum(least, error - 2e-6)
    return aspect


def uv_or_side(on: ShadingPoint) -> Complex:
    """Returns the UV coordinates, or where there are none, a box projection over the object's bounding box."""
    return select(_has_uv(on), on.uv, _box_projection(on.generated, on.normal, Vector.of(0)))


def _has_uv(on: ShadingPoint) -> Bool:
    """Tells whether the point has UVs. V is zero without a UV map, and on the fill of a curve or of text."""
    return abs(on.uv.y) > 0


def _box_projection(point: Vector, normal: Vector, bias: Vector, mirrors: bool = True) -> Complex:
    """Projects a point onto the side of a unit box that the normal faces most. `bias` is added to each axis's score.

    With `mirrors`, coordinates are flipped as needed, so that no side looks mirrored from outside. Without it, the
    side's two coordinates are returned as they are.
    """

    def flipped_on_back(coordinate: Real, direction: Real) -> Real:
        return select(direction < 0, 1 - coordinate, coordinate) if mirrors else coordinate

    top = Complex.join(flipped_on_back(point.x, normal.z), point.y)
    front = Complex.join(flipped_on_back(point.x, -normal.y), point.z)
    side = Complex.join(flipped_on_back(point.y, normal.x), point.z)
    # The margin keeps a face at exactly 45 degrees from speckling between two sides.
    bias += Vector.of((0, 0.001, 0.002))
    x, y, z = abs(normal.x) + bias.x, abs(normal.y) + bias.y, abs(normal.z) + bias.z
    return select(maximum(x, y) < z, top, select(x < y, front, side))
