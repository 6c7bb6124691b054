"""The ray marcher, which renders a lit picture of a shape by sphere tracing its distance estimate."""

import math
from collections.abc import Callable
from typing import NamedTuple

from ...graph import Bool, Complex, Real, Vector, iterate
from ...graph.maths import clamp, dot, exp, length, maximum, minimum, mix, norm, normalized, select, smoothstep, sqrt
from ...parameters.configurable import Configurable
from ...parameters.kinds import Angle, Color, Number, Whole
from ...surface.projections import turned
from .shape import Shape

SECTION = "Eye"
_FOCAL_LENGTH = 1.4  # in units of the picture's shorter side
# A ray has hit when the surface is nearer than this share of the distance that the ray has travelled.
_HIT_TOLERANCE = 0.0006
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

    @property
    def blur(self) -> Real:
        """Returns the size of the finest detail that a ray of this length can resolve."""
        return self.travelled * _HIT_TOLERANCE + 1e-6


def ambient_occlusion(shape: Shape, place: Vector, normal: Vector, here: Real, reach: Real) -> Real:
    """Returns the ambient occlusion factor, which is 0 at the bottom of a crevice and 1 in the open.

    It compares `here`, the distance estimate at `place`, with the estimate `reach` away along the normal.
    """
    return clamp((shape.distance(place + normal * reach) - here) * (shape.distance_ratio * 1.15) / reach)


class Viewer(Configurable):
    """The orbiting camera and the lights that render a shape as a picture."""

    eye_turn = Angle(35, "Where the eye is, around Z from the front", section=SECTION, label="Turn")
    eye_rise = Angle(24, "How high the eye is above the horizon", section=SECTION, label="Rise", limits=(-90, 90))
    eye_distance = Number(
        3.4,
        "How far the eye is from the middle, in half sides of the bounding box",
        section=SECTION,
        label="Distance",
        limits=(0, 100),
    )
    eye_speed = Number(
        8, "How fast the eye circles the shape, in degrees per second", section=SECTION, label="Speed", slider=(-90, 90)
    )
    ray_steps = Whole(160, "The most steps that a ray takes to reach the surface", section=SECTION, limits=(8, 2000))
    sun_color = Color((2.1, 1.85, 1.5), "The color of the main light", section=SECTION, label="Sun", is_light=True)
    sky_color = Color(
        (0.42, 0.52, 0.72), "The color of the light from all around", section=SECTION, label="Sky", is_light=True
    )
    backdrop = Color("#232836", "The color behind the shape", section=SECTION)
    haze = Number(0, "How quickly things fade into the backdrop", section=SECTION, limits=(0, 100), slider=(0, 2))
    gloss = Number(0.4, "The strength of highlights", section=SECTION, limits=(0, 10), slider=(0, 2))

    def _from_camera(self, direction: Vector, time: Real, rise: Real) -> Vector:
        """Rotates a direction from camera space, in which the camera looks along Y, into the shape's space."""
        tipped = turned(direction, Real.of(0), rise)
        return turned(tipped, time * self.eye_speed * -math.radians(1) - self.eye_turn, Real.of(0))

    def heading(self, point: Complex, time: Real) -> Vector:
        """Returns the direction of the camera ray through a point of the picture."""
        return self._from_camera(normalized(Vector.join(point.x, _FOCAL_LENGTH, point.y)), time, self.eye_rise)

    def cast(self, shape: Shape, heading: Vector, time: Real) -> Hit:
        """Marches a ray from the camera until it hits the shape, leaves its bounding sphere or runs out of steps."""
        (center, half), distance = shape.bounds, shape.distance
        radius = length(half)
        eye = self._from_camera(Vector.of((0, -1, 0)), time, self.eye_rise) * (
            self.eye_distance * radius / math.sqrt(3)
        )
        middle = -dot(eye, heading)
        chord = sqrt(middle * middle - norm(eye) + radius * radius)
        eye += center

        def step(ray: _Ray) -> _Ray:
            gap = distance(eye + heading * ray.travelled)
            return _Ray(ray.travelled + (gap - ray.travelled * (_HIT_TOLERANCE * 0.5)) * _STRIDE, gap)

        def goes_on(ray: _Ray) -> Bool:
            return (ray.gap > ray.travelled * _HIT_TOLERANCE) & (ray.travelled < middle + chord)

        travelled = iterate(
            _Ray(maximum(middle - chord, 0), Real.of(1e6)), step, goes_on, self.ray_steps
        ).last.travelled
        return Hit(eye + heading * travelled, heading, travelled, travelled < middle + chord)

    def lit(self, shape: Shape, hit: Hit, paint: Vector, here: Real, normal: Vector, time: Real) -> Vector:
        """Returns a ray's final colour, with sunlight, shadow, ambient occlusion, haze and the backdrop.

        `paint` is the surface's colour, and `here` is the distance estimate at the hit.
        """
        distance, radius, blur = shape.distance, length(shape.bounds.half), hit.blur
        sun = self._from_camera(Vector.of(_SUN), time, Real.of(0))
        near, far = (ambient_occlusion(shape, hit.place, normal, here, radius * share) for share in (0.012, 0.06))
        ambient = (near * 0.7 + 0.3) * (far * 0.85 + 0.15)
        direct = clamp(dot(normal, sun)) * self._sun_visibility(distance, hit, normal * (blur * 4), sun, radius)
        fresnel = clamp(dot(normal, hit.heading) + 1) ** 4
        shine = clamp(dot(normal, normalized(sun - hit.heading))) ** 48 * self.gloss
        bounce = self.sun_color * (clamp(0.3 - dot(normal, sun)) * 0.12)
        around = (self.sky_color * (normal.z * 0.4 + 0.75) + bounce) * ambient
        color = (paint + Vector.of(1) * shine) * self.sun_color * direct
        color += (paint + Vector.of(1) * (fresnel * self.gloss)) * around
        behind = self.backdrop * (1.1 + hit.heading.z * 0.9 + clamp(dot(hit.heading, sun)) * 2)
        clear = select(hit.hits_surface, exp(-(hit.travelled * self.haze / radius)), 0)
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
