"""The ray marcher, which renders a lit picture of a shape by sphere tracing its distance estimate."""

import math
from collections.abc import Callable
from typing import NamedTuple

from ...graph import Bool, Real, Vector, iterate, place_function
from ...graph.maths import (
    clamp,
    cross,
    dot,
    exp,
    length,
    maximum,
    minimum,
    mix,
    norm,
    normalized,
    select,
    smoothstep,
    sqrt,
)
from ...parameters.configurable import Configurable
from ...parameters.kinds import Angle, Choice, Color, Number, Triple, Whole
from ...surface.projections import turned
from ..base import Sample
from .shape import Shape

SECTION = "Eye"
_FOCAL_LENGTH = 1.4  # in units of the picture's shorter side
SENSOR = 36  # millimetres along the picture's longer side
_HIT_TOLERANCE = 0.00084  # A ray has hit when the surface is nearer than this share of the picture's shorter side.
_CIRCLING, _CAMERA = (("eye", "circling"),), (("eye", "camera"),)
_STRIDE = 0.9  # the share of the estimate that a ray advances by; the estimate is too large at a bulb's poles
_SHADOW_STEPS = 32
# The sun shines over the camera's left shoulder.
_SUN = tuple(part / math.hypot(-0.62, -0.38, 0.69) for part in (-0.62, -0.38, 0.69))


class _Ray(NamedTuple):
    """The loop state of a camera ray: how far it has gone, and the last distance estimate."""

    travelled: Real
    gap: Real


class _ShadowRay(NamedTuple):
    """The loop state of a shadow ray: how far it has gone, and the share of the light that is not blocked."""

    travelled: Real
    light: Real


class Hit(NamedTuple):
    """The point at which a camera ray stopped. `hits_surface` is false if the ray left the bounding sphere."""

    place: Vector
    heading: Vector
    travelled: Real
    hits_surface: Bool
    frame: Real  # what the picture's shorter side spans there

    @property
    def blur(self) -> Real:
        """Returns the size of the finest detail that a ray of this length can resolve."""
        return self.frame * _HIT_TOLERANCE + 1e-6


def ambient_occlusion(
    distance: Callable[[Vector], Real], ratio: float, place: Vector, normal: Vector, here: Real, reach: Real
) -> Real:
    """Returns the ambient occlusion factor, which is 0 at the bottom of a crevice and 1 in the open.

    It compares `here`, the distance estimate at `place`, with the estimate `reach` away along the normal. `ratio` is
    the shape's `distance_ratio`.
    """
    return clamp((distance(place + normal * reach) - here) * (ratio * 1.15) / reach)


class Viewer(Configurable):
    """The eye and the lights that render a shape as a picture."""

    eye = Choice(
        "circling",
        "Where the picture is seen from",
        section=SECTION,
        among={
            "circling": "From all round the shape, in turn",
            "camera": "From any place, with detail that follows it",
        },
    )
    eye_place = Triple(
        (0, -4, 0), "Where the eye is, in the formula's units", section=SECTION, label="Place", only_with=_CAMERA
    )
    eye_target = Triple(
        (0, 0, 0), "What is in the middle of the picture", section=SECTION, label="Target", only_with=_CAMERA
    )
    eye_up = Triple(
        (0, 0, 1), "The direction that is up in the picture", section=SECTION, label="Up", only_with=_CAMERA
    )
    eye_stretch = Triple(
        (1, 1, 1),
        "The shape's scale along each axis, as the eye sees it",
        section=SECTION,
        label="Stretch",
        only_with=_CAMERA,
    )
    eye_lens = Number(
        50,
        "The focal length in millimetres",
        section=SECTION,
        label="Lens",
        limits=(1, 1e5),
        slider=(10, 200),
        only_with=_CAMERA,
    )
    eye_turn = Angle(
        35, "Where the eye is, around Z from the front", section=SECTION, label="Turn", only_with=_CIRCLING
    )
    eye_rise = Angle(
        24,
        "How high the eye is above the horizon",
        section=SECTION,
        label="Rise",
        limits=(-90, 90),
        only_with=_CIRCLING,
    )
    eye_distance = Number(
        3.4,
        "How far the eye is from the middle, in half sides of the bounding box",
        section=SECTION,
        label="Distance",
        limits=(0, 100),
        only_with=_CIRCLING,
    )
    eye_speed = Number(
        8,
        "How fast the eye circles the shape, in degrees per second",
        section=SECTION,
        label="Speed",
        slider=(-90, 90),
        only_with=_CIRCLING,
    )
    ray_steps = Whole(160, "The most steps that a ray takes to reach the surface", section=SECTION, limits=(8, 2000))
    sun_color = Color((2.1, 1.85, 1.5), "The color of the main light", section=SECTION, label="Sun", is_light=True)
    sky_color = Color(
        (0.42, 0.52, 0.72), "The color of the light from all around", section=SECTION, label="Sky", is_light=True
    )
    backdrop = Color("#232836", "The color behind the shape", section=SECTION)
    haze = Number(0, "How quickly things fade into the backdrop", section=SECTION, limits=(0, 100), slider=(0, 2))
    gloss = Number(0.4, "The strength of highlights", section=SECTION, limits=(0, 10), slider=(0, 2))


class RayMarcher:
    """Renders a shape for one sample of a picture."""

    def __init__(self, viewer: Viewer, shape: Shape, at: Sample) -> None:
        self._viewer, self._shape, self._at, self._is_circling = viewer, shape, at, viewer.eye == "circling"
        self._radius = length(shape.bounds.half)
        self.distance = shape.distance
        if self._is_circling:
            self._focal_length, away = Real.of(_FOCAL_LENGTH), viewer.eye_distance * self._radius / math.sqrt(3)
            self._offset = self._from_camera(Vector.of((0, -1, 0))) * away  # from the middle of the shape's bounds
            return
        self._focal_length = viewer.eye_lens / SENSOR * maximum(at.extent.x, at.extent.y)
        self._offset = viewer.eye_place - shape.bounds.center
        self.distance = place_function(
            "close_estimate",
            lambda place: shape.close_distance(place, length(place - viewer.eye_place) / self._focal_length + 1e-9),
        )

    def _from_camera(self, direction: Vector, is_level: bool = False) -> Vector:
        """Rotates a direction from camera space, in which the camera looks along Y, into the shape's space."""
        viewer = self._viewer
        if self._is_circling:
            tipped = turned(direction, Real.of(0), Real.of(0) if is_level else viewer.eye_rise)
            return turned(tipped, self._at.time * viewer.eye_speed * -math.radians(1) - viewer.eye_turn, Real.of(0))
        ahead, stretch = self._ahead, viewer.eye_stretch
        right = normalized(
            cross(ahead, viewer.eye_up * stretch + Vector.of((0, 1e-6, 0)))
        )  # It may look straight down.
        seen = right * direction.x + ahead * direction.y + cross(right, ahead) * direction.z
        return normalized(Vector.join(seen.x / stretch.x, seen.y / stretch.y, seen.z / stretch.z))

    @property
    def _ahead(self) -> Vector:
        """Returns the direction in which a camera looks, in the space of the stretched shape."""
        return normalized((self._viewer.eye_target - self._viewer.eye_place) * self._viewer.eye_stretch)

    @property
    def heading(self) -> Vector:
        """Returns the direction of the camera ray through the sample's point of a flat picture."""
        return self._from_camera(normalized(Vector.join(self._at.point.x, self._focal_length, self._at.point.y)))

    def depth(self, hit: Hit) -> Real:
        """Returns how far ahead of the eye a hit lies, or 0 for a miss."""
        ahead = self._from_camera(Vector.of((0, 1, 0))) if self._is_circling else self._ahead * self._viewer.eye_stretch
        return select(hit.hits_surface, hit.travelled * dot(hit.heading, ahead), 0)

    def cast(self, heading: Vector) -> Hit:
        """Marches a ray from the camera until it hits the shape, leaves its bounding sphere or runs out of steps."""
        middle, tolerance = -dot(self._offset, heading), _HIT_TOLERANCE / self._focal_length
        chord = sqrt(middle * middle - norm(self._offset) + self._radius * self._radius)
        eye, distance = self._offset + self._shape.bounds.center, self.distance

        def step(ray: _Ray) -> _Ray:
            gap = distance(eye + heading * ray.travelled)
            return _Ray(ray.travelled + (gap - ray.travelled * (tolerance * 0.5)) * _STRIDE, gap)

        def goes_on(ray: _Ray) -> Bool:
            return (ray.gap > ray.travelled * tolerance) & (ray.travelled < middle + chord)

        travelled = iterate(
            _Ray(maximum(middle - chord, 0), Real.of(1e6)), step, goes_on, self._viewer.ray_steps
        ).last.travelled
        return Hit(
            eye + heading * travelled, heading, travelled, travelled < middle + chord, travelled / self._focal_length
        )

    def lit(self, hit: Hit, paint: Vector, here: Real, normal: Vector) -> Vector:
        """Returns a ray's final colour, with sunlight, shadow, ambient occlusion, haze and the backdrop.

        `paint` is the surface's colour, and `here` is the distance estimate at the hit.
        """
        viewer, distance, ratio, blur = self._viewer, self.distance, self._shape.distance_ratio, hit.blur
        radius = self._radius if self._is_circling else minimum(self._radius, hit.frame + 1e-6)
        sun = self._from_camera(Vector.of(_SUN), is_level=True)
        near, far = (
            ambient_occlusion(distance, ratio, hit.place, normal, here, radius * share) for share in (0.012, 0.06)
        )
        ambient = (near * 0.7 + 0.3) * (far * 0.85 + 0.15)
        direct = clamp(dot(normal, sun)) * self._sun_visibility(distance, hit, normal * (blur * 4), sun, radius)
        fresnel = clamp(dot(normal, hit.heading) + 1) ** 4
        shine = clamp(dot(normal, normalized(sun - hit.heading))) ** 48 * viewer.gloss
        bounce = viewer.sun_color * (clamp(0.3 - dot(normal, sun)) * 0.12)
        around = (viewer.sky_color * (normal.z * 0.4 + 0.75) + bounce) * ambient
        color = (paint + Vector.of(1) * shine) * viewer.sun_color * direct
        color += (paint + Vector.of(1) * (fresnel * viewer.gloss)) * around
        behind = viewer.backdrop * (1.1 + hit.heading.z * 0.9 + clamp(dot(hit.heading, sun)) * 2)
        clear = select(hit.hits_surface, exp(-(hit.travelled * viewer.haze / self._radius)), 0)
        return mix(behind, Vector.join(*map(_tone_mapped, (color.x, color.y, color.z))), clear)

    @staticmethod
    def _sun_visibility(distance: Callable[[Vector], Real], hit: Hit, lift: Vector, sun: Vector, radius: Real) -> Real:
        """Returns the share of the sunlight that reaches a hit, by marching a shadow ray from `lift` above it.

        A ray that passes close to the shape is partly blocked, which softens the shadow's edge.
        """
        far = select(hit.hits_surface & (dot(lift, sun) > 0), radius, 0)

        def step(ray: _ShadowRay) -> _ShadowRay:
            gap = distance(hit.place + lift + sun * ray.travelled)
            return _ShadowRay(
                ray.travelled + maximum(gap * 1.5, radius * 0.002), minimum(ray.light, gap * 24 / ray.travelled)
            )

        start = _ShadowRay(radius * 0.004, Real.of(1))
        return smoothstep(
            iterate(
                start, step, lambda ray: (ray.travelled < far) & (ray.light > 0.02), Real.of(_SHADOW_STEPS)
            ).last.light
        )


def _tone_mapped(light: Real) -> Real:
    """Tone-maps one colour channel, so that highlights level off near white."""
    return light / sqrt(1 + light * light * 0.85)
