"""The planet pattern: a lit ball with clouds, air and rings, or its bare surface to wrap round a mesh.

The view's axes are X rightward, Y upward and Z toward the eye, and lengths are in the planet's radii.
"""

import functools
from collections.abc import Callable
from typing import ClassVar, NamedTuple

from ...graph import Complex, Real, Vector, place_function
from ...graph.maths import (
    clamp,
    dot,
    exp,
    length,
    maximum,
    minimum,
    mix,
    norm,
    normalized,
    smoothstep,
    sqrt,
    turn,
)
from ...parameters.kinds import Angle, Choice, Color, Number, Pair, Switch
from ...surface.projections import equirect_direction, from_stereographic, stereographic, stereographic_scale, turned
from ..base import SPHERE, Field, Sample
from ..controls import FRAMING
from .optics import dimmed
from .rings import Rings
from .subjects import SECTION, Frame, Subject
from .terrains import TERRAINS, Ground, Landscape

SURFACE, LIGHT = "Ground", "Sunlight"
_BY_HAND, _BY_SUN = (("follows_sun", False),), (("follows_sun", True),)
_STEP = 0.002  # the least distance over which a slope is measured
_STEEPNESS = 0.22  # the height of the ground in radii, for each unit of a terrain's height
_AIR_HEIGHT = 0.009  # the height over which the air thins by a factor of e
_SUNLIGHT = 1.25  # the brightness of white ground under the sun
_CITY_COLOR = (1, 0.55, 0.18)
# A globe uses the parameters of these sections and those that are named next, except for `_NOT_OF_A_GLOBE`.
_GLOBE_SECTIONS = (SURFACE, "Controls", "")
_GLOBE_PARAMETERS = ("terrain", "globe", "seed", "spin", "spin_speed")
_NOT_OF_A_GLOBE = (*FRAMING, "air", "air_color", "city_lights")


class _Surface(NamedTuple):
    """The ground at one point, and the clouds over it."""

    ground: Ground
    height: Real
    clouds: Real

    @property
    def color(self) -> Vector:
        return mix(self.ground.color, Vector.of(0.85), self.clouds)

    @property
    def roughness(self) -> Real:
        """Returns the share of the ground's slope that shows, which water and clouds lessen."""
        return (1 - self.clouds) * (1 - Real.of(self.ground.wet))


class Planet(Subject):
    """A planet or a moon, with its air and its rings."""

    name = "planet"
    title = "Planet"
    parts = (*Subject.parts, Rings)
    defaults: ClassVar = {"radius": 0.3, "rotation": -12}
    moves_with_time = has_slope = is_sunlit = True
    turned_input, nearness = "spin", 2
    sliders = ("seed", "phase_angle", "fullness", "cover", "clouds")
    calmed_inputs: ClassVar = {"relief": 0.2, "clouds": 0.3, "city_lights": 0}

    terrain = Choice(
        "ocean",
        "The kind of planet",
        section=SECTION,
        among={name: each.help for name, each in TERRAINS.items()},
        rank=-1,
    )
    globe = Switch(
        False,
        "Draw only the planet's surface, to wrap round a ball that lamps light",
        section=SECTION,
        label="Surface Only",
    )
    inclination = Angle(18, "Tips the north pole toward you", section=SECTION, label="Tilt")
    spin = Angle(0, "Turns the planet about its poles", section=SECTION)
    spin_speed = Angle(1.5, "How far the planet turns each second", section=SECTION, label="Spin Speed")

    cover = Number(0.65, "How much is sea, lava, dark rock, stain or storm", section=SURFACE, limits=(0, 1))
    covering_color = Color(
        "#0b2a63", "The color of the sea, lava, dark rock, stains or storms", section=SURFACE, label="Cover Color"
    )
    low_color = Color("#35552b", "The color of low ground, or of a giant's dark belts", section=SURFACE, label="Low")
    high_color = Color("#b89a68", "The color of high ground, or of a giant's pale belts", section=SURFACE, label="High")
    relief = Number(1, "How steep the mountains and craters look", section=SURFACE, limits=(0, 10), slider=(0, 3))
    clouds = Number(0.5, "How much of the planet is under clouds", section=SURFACE, limits=(0, 1))
    air = Number(1, "How thick the haze of air is", section=SURFACE, limits=(0, 10), slider=(0, 3))
    air_color = Color("#5c9bff", "The color of the air", section=SURFACE, label="Air Color")
    city_lights = Number(
        1, "How bright the cities are on the night side", section=SURFACE, limits=(0, 100), slider=(0, 4)
    )

    follows_sun = Switch(
        False, "Take the light from the sky's sun, wherever that is put", section=LIGHT, label="From Sun"
    )
    phase_angle = Angle(
        60,
        "How far round the light comes from. 0 is full, and 150 a crescent",
        section=LIGHT,
        label="Phase",
        only_with=_BY_HAND,
    )
    light_angle = Angle(
        160, "The side that is lit. 0 is the right, and 90 the top", section=LIGHT, label="Side", only_with=_BY_HAND
    )
    sun_place = Pair(
        (-2, 0.6),
        "Where the sun is, if the sky has none",
        section=LIGHT,
        label="Sun",
        slider=(-6, 6),
        only_with=_BY_SUN,
    )
    sun_move = Pair((0, 0), "The sun's own Move, which is added to its place", section="", only_with=_BY_SUN)
    fullness = Number(
        0,
        "Brings the light round to the front. At 0 the phase is the true one",
        section=LIGHT,
        limits=(0, 1),
        only_with=_BY_SUN,
    )

    def has_effect(self, name: str) -> bool:
        """Tells whether a parameter can affect the picture. On a globe, only those of the surface do."""
        section = self.parameters[name].section
        is_of_globe = name in _GLOBE_PARAMETERS or (section in _GLOBE_SECTIONS and name not in _NOT_OF_A_GLOBE)
        return super().has_effect(name) and (is_of_globe or not self.globe)

    @functools.cached_property
    def _landscape(self) -> Landscape:
        start = self.seed_point * 16
        return Landscape(start, 8 + self.follows_lens, self.cover, self.low_color, self.high_color, self.covering_color)

    @functools.cached_property
    def _height(self) -> Callable[[Vector], Real]:
        height = TERRAINS[self.terrain].height
        return (
            place_function("ground_height", functools.partial(height, self._landscape))
            if height
            else lambda _: Real.of(0)
        )

    def _spun(self, direction: Vector, time: Real) -> Vector:
        """Returns the point of the surface that a direction from the centre meets, with the north pole at +Z."""
        return turned(direction, self.spin + self.spin_speed * time, Real.of(0))

    def _surface(self, point: Vector) -> _Surface:
        height, landscape = self._height(point), self._landscape
        ground = TERRAINS[self.terrain].ground(landscape, point, height)
        if not TERRAINS[self.terrain].has_weather:
            return _Surface(ground, height, Real.of(0))
        gusts, eddies = landscape.signed(point, 2.1, 2), landscape.signed(point, 2.9, 2)
        blown = point * Vector.of((1, 1, 1.6)) + Vector.join(gusts, eddies, gusts - eddies) * 0.6
        thickness = landscape.signed(blown, 3.2, landscape.detail - 1, 0.73) + self.clouds * 0.3 - 0.15 + eddies * 0.25
        return _Surface(ground, height, (1 - exp(maximum(thickness, 0) ** 1.4 * -38)) * clamp(self.clouds * 10))

    def _rise(self, point: Vector, toward: Vector, at: Sample) -> Real:
        """Returns the slope of the ground from a point toward a direction."""
        step = self.star_width(at)[1] * 2.5 + _STEP  # Slopes within a pixel average out.
        return (self._height(point + toward * step) - self._height(point)) * (self.relief * _STEEPNESS / step)

    def plain_field(self, at: Sample) -> Field:
        return self._globe_field(at) if self.globe else self._far_field(at)

    def _globe_field(self, at: Sample) -> Field:
        """Returns the unlit surface. A flat picture holds it as a map of longitude and latitude."""
        direction = at.direction if self.space == SPHERE else equirect_direction(Complex.join(1 - at.uv.x, at.uv.y))
        point = self._spun(direction, at.time)
        surface, tilt = self._surface(point), Complex.of(0)
        if self.slope:
            tilt = Complex.join(*(self._rise(point, self._spun(axis, at.time), at) for axis in self._axes(direction)))
            tilt *= -surface.roughness
            tilt *= 1 / sqrt(norm(tilt) + 1)
        color = surface.color + surface.ground.glow * (1 - surface.clouds)
        return Field(
            color, mask=surface.roughness, height=clamp(surface.height * surface.roughness * 2 + 0.5), tilt=tilt
        )

    def _axes(self, direction: Vector) -> tuple[Vector, ...]:
        """Returns the directions on the ball in which the picture runs rightward and upward."""
        if self.space == SPHERE:
            place, step = stereographic(direction), stereographic_scale(direction) * 0.004
            return tuple(
                normalized(from_stereographic(place + Complex.of(axis) * step) - direction) for axis in (1, 1j)
            )
        east = normalized(Vector.join(-direction.y, direction.x, 0))
        return east, normalized(Vector.of((0, 0, 1)) - direction * direction.z)

    @property
    def _light(self) -> Vector:
        """Returns the direction toward the sun, in the view's axes."""
        side, phase = turn(self.light_angle), turn(self.phase_angle)
        across, front = side * phase.y, phase.x
        if self.follows_sun:
            frame, sun = Frame.at(self.place), Frame.at(self.sun_place + self.sun_move).forward
            across = Complex.join(dot(sun, frame.right), dot(sun, frame.up))
            front = mix(-dot(sun, frame.forward), Real.of(1), self.fullness)
            across *= sqrt((1 - front * front) / maximum(norm(across), 1e-9))
        across *= turn(-self.rotation)
        return Vector.join(across.x, across.y, front)

    def _upright(self, seen: Vector) -> Vector:
        """Converts a direction from the view's axes to those in which the north pole is +Z, and the eye toward -Y."""
        return turned(Vector.join(seen.x, -seen.z, seen.y), Real.of(0), self.inclination)

    def _far_field(self, at: Sample) -> Field:
        place, light, (width, blur) = self.local(at), self._light, self.star_width(at)
        distance, edge = length(place), width * 0.7 + blur * 2
        rim = place * (1 / maximum(distance, 1))
        normal = Vector.join(rim.x, rim.y, sqrt(1 - norm(rim)))
        on_disc, sunward = smoothstep((1 - distance) / edge + 0.5), dot(normal, light)

        rings, sun, shade = self.part(Rings), self._upright(light), Real.of(1)
        if rings.rings:
            shade = rings.shade(self._landscape, self._upright(normal), sun, blur)
        color = self._lit_surface(normal, light, shade, at) * on_disc
        # Air is brightest where a ray passes through most of it, and where the sun is behind it.
        path = self.air * (0.045 / (normal.z * normal.z + 0.05)) * exp(minimum(1 - distance, 0) / (blur + _AIR_HEIGHT))
        is_day, backlight = smoothstep(sunward * 1.1 + 0.3 - normal.z * 0.2), maximum(-light.z, 0) ** 6 * 4 + 1
        hazed = (1 - exp(-path)) * is_day * backlight
        air = mix(Vector.of((1, 0.4, 0.15)), self.air_color, smoothstep(sunward * 4 + 0.9)) * (hazed * _SUNLIGHT)
        color, mask = color * exp(path * -0.7) + air * (shade * 0.8 + 0.2), on_disc
        if rings.rings:
            start, eye = self._upright(Vector.join(place.x, place.y, 0)), self._upright(Vector.of((0, 0, 1)))
            hit = rings.hit(self._landscape, start, eye, sun, blur)
            color = color * (1 - hit.opacity * hit.is_near) + hit.light * (1 - on_disc * (1 - hit.is_near))
            mask = mix(hit.opacity, Real.of(1), on_disc)
        return Field(color * self.glow, mask=mask, height=on_disc * normal.z)

    def _lit_surface(self, normal: Vector, light: Vector, shade: Real, at: Sample) -> Vector:
        """Returns the light that leaves the ground and the clouds. `shade` is the share of sunlight that arrives."""
        point, sun = (self._spun(self._upright(each), at.time) for each in (normal, light))
        surface, sunward = self._surface(point), dot(normal, light)
        ground, clear = surface.ground, 1 - surface.clouds
        facing = maximum(sunward - self._rise(point, sun - point * sunward, at) * surface.roughness, 0)
        facing *= smoothstep(sunward * (9 - clamp(self.air * 4) * 6) + 0.35)
        if TERRAINS[self.terrain].is_dusty:  # Dust throws light back toward the sun, so a full moon is evenly bright.
            facing *= 1.3 / (maximum(sunward, 0) + normal.z + 0.1) * 0.6 + 0.4
        # The air reddens a low sun.
        sunlight = dimmed(Vector.of(_SUNLIGHT), self.air * 0.06 / (maximum(sunward, 0) + 0.07)) * shade
        halfway = normalized(light + Vector.of((0, 0, 1.001)))
        glint = exp((dot(normal, halfway) - 1) * 110) * clear * ground.wet * 0.35
        color = (surface.color + Vector.of(1) * glint) * sunlight * facing + surface.color * 0.002
        color += ground.glow * (clear * 0.9 + 0.1)
        if ground.settled is not None:
            towns = self._landscape.signed(point, 26, 4, 0.85) + minimum(ground.settled, 2) * 0.05
            lights = maximum(towns - 0.05, 0) ** 2 * minimum(ground.settled * 3, 1) * smoothstep(0.4 - sunward * 6) * 60
            color += Vector.of(_CITY_COLOR) * (lights * (clear * 0.9 + 0.1) * self.city_lights)
        return color
