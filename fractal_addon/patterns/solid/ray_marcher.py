"""A lit picture of a shape, by following each ray until it is near enough to the surface."""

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
_FOCAL_LENGTH = 1.4  # in pictures
_SHARPNESS = 0.0006  # a ray has arrived when the surface is nearer than this share of its length
_STRIDE = 0.9  # of the estimate, which a bulb's poles overstate
_SHADOW_STEPS = 32
_SUN = tuple(part / math.hypot(-0.62, -0.38, 0.69) for part in (-0.62, -0.38, 0.69))  # over the eye's left shoulder


class _Ray(NamedTuple):
    travelled: Real
    gap: Real


class _Beam(NamedTuple):
    travelled: Real
    light: Real


class Hit(NamedTuple):
    place: Vector
    heading: Vector
    travelled: Real
    is_met: Bool

    @property
    def blur(self) -> Real:
        """The size of the finest detail that a ray so long can show."""
        return self.travelled * _SHARPNESS + 1e-6


def openness(shape: Shape, place: Vector, normal: Vector, here: Real, reach: Real) -> Real:
    """0 at the bottom of a crevice, and 1 in the open."""
    return clamp((shape.distance(place + normal * reach) - here) * (shape.understatement * 1.15) / reach)


class Viewer(Configurable):
    eye_turn = Angle(35, "Where the eye is, around Z from the front", section=SECTION, label="Turn")
    eye_rise = Angle(24, "And above the horizon", section=SECTION, label="Rise", limits=(-90, 90))
    eye_distance = Number(
        3.4, "From the middle, in half sides of the bounds", section=SECTION, label="Distance", limits=(0, 100)
    )
    eye_speed = Number(8, "Degrees a second that the eye circles by", section=SECTION, label="Speed", slider=(-90, 90))
    ray_steps = Whole(160, "The most that a ray takes", section=SECTION, limits=(8, 2000))
    sun_color = Color((2.1, 1.85, 1.5), "The key light", section=SECTION, label="Sun")
    sky_color = Color((0.42, 0.52, 0.72), "The light from all around", section=SECTION, label="Sky")
    backdrop = Color("#232836", "The color of the distance", section=SECTION)
    haze = Number(0, "How quickly things fade into the backdrop", section=SECTION, limits=(0, 100), slider=(0, 2))
    gloss = Number(0.4, "The strength of highlights", section=SECTION, limits=(0, 10), slider=(0, 2))

    def _outward(self, direction: Vector, time: Real, rise: Real) -> Vector:
        """From the eye's own axes, in which it looks along Y."""
        tipped = turned(direction, Real.of(0), rise)
        return turned(tipped, time * self.eye_speed * -math.radians(1) - self.eye_turn, Real.of(0))

    def heading(self, point: Complex, time: Real) -> Vector:
        return self._outward(normalized(Vector.join(point.x, _FOCAL_LENGTH, point.y)), time, self.eye_rise)

    def cast(self, shape: Shape, heading: Vector, time: Real) -> Hit:
        (center, half), distance = shape.bounds, shape.distance
        radius = length(half)
        eye = self._outward(Vector.of((0, -1, 0)), time, self.eye_rise) * (self.eye_distance * radius / math.sqrt(3))
        middle = -dot(eye, heading)
        chord = sqrt(middle * middle - norm(eye) + radius * radius)
        eye += center

        def step(ray: _Ray) -> _Ray:
            gap = distance(eye + heading * ray.travelled)
            return _Ray(ray.travelled + (gap - ray.travelled * (_SHARPNESS * 0.5)) * _STRIDE, gap)

        def goes_on(ray: _Ray) -> Bool:
            return (ray.gap > ray.travelled * _SHARPNESS) & (ray.travelled < middle + chord)

        travelled = iterate(
            _Ray(maximum(middle - chord, 0), Real.of(1e6)), step, goes_on, self.ray_steps
        ).last.travelled
        return Hit(eye + heading * travelled, heading, travelled, travelled < middle + chord)

    def lit(self, shape: Shape, hit: Hit, paint: Vector, here: Real, normal: Vector, time: Real) -> Vector:
        distance, radius, blur = shape.distance, length(shape.bounds.half), hit.blur
        sun = self._outward(Vector.of(_SUN), time, Real.of(0))
        near, far = (openness(shape, hit.place, normal, here, radius * share) for share in (0.012, 0.06))
        ambient = (near * 0.7 + 0.3) * (far * 0.85 + 0.15)
        direct = clamp(dot(normal, sun)) * self._unshadowed(distance, hit, normal * (blur * 4), sun, radius)
        glance = clamp(dot(normal, hit.heading) + 1) ** 4
        shine = clamp(dot(normal, normalized(sun - hit.heading))) ** 48 * self.gloss
        bounce = self.sun_color * (clamp(0.3 - dot(normal, sun)) * 0.12)
        around = (self.sky_color * (normal.z * 0.4 + 0.75) + bounce) * ambient
        color = (paint + Vector.of(1) * shine) * self.sun_color * direct
        color += (paint + Vector.of(1) * (glance * self.gloss)) * around
        behind = self.backdrop * (1.1 + hit.heading.z * 0.9 + clamp(dot(hit.heading, sun)) * 2)
        clear = select(hit.is_met, exp(-(hit.travelled * self.haze / radius)), 0)
        return mix(behind, Vector.join(*map(_shoulder, (color.x, color.y, color.z))), clear)

    @staticmethod
    def _unshadowed(distance: Callable[[Vector], Real], hit: Hit, lift: Vector, sun: Vector, radius: Real) -> Real:
        """A beam that passes close to the shape is partly hidden, which softens the shadow's edge."""
        far = select(hit.is_met & (dot(lift, sun) > 0), radius, 0)

        def step(beam: _Beam) -> _Beam:
            gap = distance(hit.place + lift + sun * beam.travelled)
            return _Beam(
                beam.travelled + maximum(gap * 1.5, radius * 0.002), minimum(beam.light, gap * 24 / beam.travelled)
            )

        start = _Beam(radius * 0.004, Real.of(1))
        return smoothstep(
            iterate(
                start, step, lambda beam: (beam.travelled < far) & (beam.light > 0.02), Real.of(_SHADOW_STEPS)
            ).last.light
        )


def _shoulder(light: Real) -> Real:
    """Highlights level off at white."""
    return light / sqrt(1 + light * light * 0.85)
