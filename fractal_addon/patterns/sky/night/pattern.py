"""The night sky pattern."""

import functools
import math
from collections.abc import Mapping
from typing import Any, ClassVar

from ....graph import Complex, Real, Vector, cell_function
from ....graph.maths import (
    clamp,
    cross,
    dot,
    exp,
    floor,
    length,
    maximum,
    minimum,
    mix,
    noise,
    norm,
    normalized,
    smoothstep,
    sqrt,
    turn,
)
from ....parameters.kinds import Angle, Choice, Color, Date, Number, Switch
from ...base import PICTURE_ANGLE, SPHERE, Field, Sample
from ..optics import BLUR, WIDEST, Starry, bell, dimmed, skirt
from ..star_grids import STARS, StarGrid, tint_at
from ..terrains import maria
from .catalogue import BRIGHT, FAINT, NAMED_STARS, TRAILING, direction_of
from .ephemeris import MOON_RADIUS, TO_GALACTIC, TURN_IN_AN_HOUR, Epoch, Observer, transformed
from .milky_way import milky_way

SECTION = "Night"
_STAR_WIDTH = 0.00036  # in radians, through the usual lens
_USUAL_VIEW = math.radians(46)  # the height of that lens's frame
_FAINTEST_LIGHT = 0.24  # the brightness of a star at the catalogue's limit
_DIMMING = 0.72  # Light falls by this power of e with each magnitude. The true 0.92 is more than a screen can show.
# Each grid of the random stars beyond the catalogue has its cells per picture, and the light of its faintest star.
_GRIDS = ((37, 0.016), (71, 0.007), (163, 0.0014), (389, 0.00025))
_AIRGLOW, _MOONLIT_AIR = (0.0011, 0.0019, 0.0036), (0.004, 0.009, 0.022)


@cell_function
def _catalogue_light(magnitude: Real, heat: Real, limit: Real) -> Vector:
    """Returns the colour and brightness of a star. It fades out near `limit`, the faintest magnitude that shows."""
    light = exp((FAINT.faintest - magnitude) * _DIMMING) * smoothstep((limit - magnitude) * 0.6 + 0.4)
    return tint_at(0.85 - heat * 1.6) * (light * _FAINTEST_LIGHT)


class NightSky(Starry):
    """The real stars, the Milky Way and the Moon, over a place on Earth at a date."""

    name = "night_sky"
    title = "Night Sky"
    is_sky = moves_with_time = True
    sway_angle = 0  # The horizon stays level.
    swayed_inputs: ClassVar = {"hours": 0.15}
    pulsed_inputs: ClassVar = {"size": 0.3}
    staging = ("date", "latitude", "longitude", "hours", "time_lapse", "face", "bearing")
    turned_input = "hours"
    sliders = ("hours", "light_pollution", "brightness", "milky_way")
    calmed_inputs: ClassVar = {"depth": 0.55, "milky_way": 0.3}
    sized_inputs: ClassVar = {"size": 1, "moon_size": 1}

    date = Date(
        "2027-01-14T19:30Z",
        "The date and time, such as 2027-01-14T21:30+01:00. Without the last part, the time is that of Greenwich",
        section=SECTION,
    )
    latitude = Angle(46.5, "How far north you stand. South is below 0", section=SECTION, limits=(-90, 90))
    longitude = Angle(8, "How far east you stand. West is below 0", section=SECTION, limits=(-180, 180))
    hours = Number(0, "Moves the time on from the date", section=SECTION, limits=(-9000, 9000), slider=(-12, 12))
    time_lapse = Number(
        0, "How many hours pass in each second of the animation", section=SECTION, limits=(-24, 24), slider=(0, 2)
    )
    face = Choice(
        "none",
        "Turns the sky so that this star is ahead",
        section=SECTION,
        among={"none": "North is +Y, and east is +X", **dict.fromkeys(NAMED_STARS, "")},
    )
    bearing = Angle(180, "Which way is ahead, clockwise from north or from +Y", section=SECTION, label="Ahead")
    elevation = Angle(28, "How far up the picture looks", section=SECTION, label="Look Up", limits=(-90, 90))
    view_angle = Angle(60, "How much of the sky the picture takes in", section=SECTION, limits=(2, 120))
    light_pollution = Number(
        0.1, "How much the sky glows, from a desert at 0 to a city at 1", section=SECTION, label="City", limits=(0, 1)
    )
    city_color = Color("#ffa868", "The color of the glow on the horizon", section=SECTION, label="Glow")
    milky_way = Number(1, "How bright the Milky Way is", section=SECTION, limits=(0, 100), slider=(0, 4))
    moonlight = Number(1, "How bright the Moon is", section=SECTION, label="Moon", limits=(0, 1000), slider=(0, 4))
    moon_size = Number(
        1, "Enlarges the Moon. At 1 it has its true size", section=SECTION, limits=(0.1, 40), slider=(1, 10)
    )
    trails = Switch(False, "Draw the stars as the arcs of a long exposure", section=SECTION, label="Star Trails")
    exposure = Number(
        1.5, "The length of the trails, in hours", section=SECTION, limits=(0, 24), only_with=(("trails", True),)
    )
    brightness = Number(1, "How bright the stars are", section="Stars", limits=(0, 1000), slider=(0, 5))
    size = Number(1, "The width of the stars", section="Stars", limits=(0.01, 20), slider=(0.3, 3))
    depth = Number(1, "How many of the faint stars show", section="Stars", label="Faint Stars", limits=(0, 1))

    def has_effect(self, name: str) -> bool:
        """Tells whether a parameter can affect the picture. A star that is faced takes the place of a direction."""
        if name == "bearing":
            return (self.face == "none") != (self.space == SPHERE)
        return super().has_effect(name) and not (name == "elevation" and self.face != "none")

    def prefiltered_samples(self, values: Mapping[str, Any], pixel: float) -> int | None:
        """Asks for enough samples that a star, widened by one sample's blur, stays within its reach."""
        angle = math.degrees(PICTURE_ANGLE) if self.space == SPHERE else values["view_angle"] / values["picture_size"]
        return math.ceil(pixel * angle * BLUR / (WIDEST * (TRAILING if self.trails else FAINT).reach))

    @functools.cached_property
    def _epoch(self) -> Epoch:
        return Epoch.of(self.date)

    def _observer(self, hours: Real) -> Observer:
        return Observer(self.latitude, self._epoch.sidereal_time(hours) + self.longitude)

    @property
    def faced(self) -> Vector:
        """Returns where the star that the sky faces is, before any time-lapse: +X east, +Y north and +Z up."""
        return self._observer(self.hours).to_local(direction_of(self.face, self._epoch))

    def _heading(self, at: Sample) -> Vector:
        """Returns the direction that a sample shows, with +X east, +Y north and +Z up."""
        ahead, up = turn(-self.bearing), turn(self.elevation)  # `ahead` turns +Y to the bearing.
        if self.face != "none":
            level = length(Complex.join(self.faced.x, self.faced.y))
            ahead, up = Complex.join(self.faced.y, -self.faced.x) * (1 / level), Complex.join(level, self.faced.z)
        direction = at.direction
        if self.space != SPHERE:
            half = turn(self.view_angle * 0.5)
            place = at.point * (half.y * 2)
            raised = Complex.join(half.x, place.y) * up
            direction = normalized(Vector.join(place.x, raised.x, raised.y))
        elif self.face == "none":
            return direction
        else:
            ahead *= turn(self.bearing)
        around = Complex.join(direction.x, direction.y) * ahead
        return Vector.join(around.x, around.y, direction.z)

    @property
    def _closeness(self) -> Real:
        """Returns how much larger things look than they do through the usual lens."""
        return self.magnification if self.space == SPHERE else _USUAL_VIEW / self.view_angle

    def plain_field(self, at: Sample) -> Field:
        heading, hours = self._heading(at), self.hours + self.time_lapse * at.time
        observer, blur = (
            self._observer(hours),
            at.footprint * (PICTURE_ANGLE if self.space == SPHERE else self.view_angle) * BLUR,
        )
        direction = observer.to_sky(heading)
        fixed = transformed(self._epoch.precession.T, direction)
        darkness = (1 - self.light_pollution) ** 3
        limit = self.depth * (7.2 - self.light_pollution * 4.2)
        if self.trails:
            deep, stars = Vector.of(0), self._trails(direction, blur, limit)
        else:
            galactic = milky_way(transformed(TO_GALACTIC, fixed), 7 if self.follows_lens else 5)
            deep = galactic * (self.milky_way * darkness * 0.075)
            stars = self._listed_stars(fixed, blur, limit)
            stars += self._random_stars(fixed, blur) * ((sqrt(galactic.y) * 3 + 0.6) * darkness * self.depth**3)
        face, on_moon, moonlit = self._moon(direction, observer, hours, blur)

        height = maximum(heading.z, 0)
        air = 1 / (height + exp(height * -11) * 0.04)  # how much of it a ray passes, where straight up is 1
        space = dimmed(
            mix(deep + stars * self.brightness, face, on_moon), (air - 1) * (self.light_pollution * 0.2 + 0.1)
        )
        town = self.light_pollution * (self.light_pollution * 0.9 + 0.1)
        glow = Vector.of(_AIRGLOW) * (sqrt(air) * (town * 9 + 1)) + moonlit * (sqrt(air) * 0.3 + 0.7)
        glow += self.city_color * (town * (exp(height * -7) * 0.3 + exp(height * -2) * 0.04 + 0.008))
        above = smoothstep(heading.z / (blur * 3 + 0.001) + 0.5)
        return Field(mix(glow * (exp(minimum(heading.z, 0) * 30) * 0.12 + 0.04), space + glow, above))

    def _width(self, magnitude: Real) -> Real:
        """Returns the width of a star. A bright one is wider, as it is on film."""
        return (maximum(5 - magnitude, 0) * 0.17 + 1) * (self.size * _STAR_WIDTH / self._closeness)

    def _listed_stars(self, direction: Vector, blur: Real, limit: Real) -> Vector:
        """Returns the light of the catalogue's stars from a direction on the axes of J2000."""
        total = Vector.of(0)
        for stars in (BRIGHT, FAINT):
            reach, light = Real.of(math.radians(stars.reach)), Vector.of(0)
            for star, presence in stars.near(direction, self._epoch):
                width, distance_squared = self._width(star.magnitude), norm(star.offset)
                shape = bell(distance_squared, width, blur, reach)
                if stars is BRIGHT:
                    shape += skirt(distance_squared, width * 0.7, reach) * 0.022
                light += _catalogue_light(star.magnitude, star.heat, limit) * (shape * presence)
            total += self.marked(light, FAINT.reach / stars.reach)
        return total * self._closeness**0.8

    def _random_stars(self, direction: Vector, blur: Real) -> Vector:
        """Returns the light of stars that are too faint for the catalogue. A long lens brings more of them out."""
        total, width = Vector.of(0), self._width(Real.of(FAINT.faintest)) * (1 / PICTURE_ANGLE)
        for seed, (cells, faintest) in enumerate(_GRIDS if self.follows_lens else _GRIDS[:2]):
            grid = StarGrid(Real.of(cells), Real.of(seed), Vector.of((0.9, 6000, 0.8)), Complex.of(0))
            offset, reach, light = STARS.on_sphere(direction, grid)
            shown = self._closeness ** (0.8 + seed * 0.25) * faintest
            total += light * (bell(norm(offset), width, blur * (1 / PICTURE_ANGLE), reach) * shown)
        return self.marked(total, 1)

    def _trails(self, direction: Vector, blur: Real, limit: Real) -> Vector:
        """Returns the light of the arcs that the stars have left behind them, from a direction on the date's axes."""
        total, girth = Vector.of(0), length(Complex.join(direction.x, direction.y))
        for star, presence in TRAILING.near(direction, self._epoch):
            since = star.offset.x - floor(star.offset.x * (1 / math.tau) + 0.001) * math.tau
            beyond = maximum(maximum(-since, since - self.exposure * TURN_IN_AN_HOUR), 0) * girth
            width = self._width(star.magnitude * 0.5 + 2.5)
            shape = bell(norm(Complex.join(beyond, star.offset.y)), width, blur, Real.of(math.radians(TRAILING.reach)))
            # Blur dims a line less than it does a point.
            shape *= sqrt(
                minimum(blur * blur / (width * width) + 1, (math.radians(TRAILING.reach) * WIDEST / width) ** 2 + 1)
            )
            total += _catalogue_light(star.magnitude, star.heat, limit) * (shape * presence)
        return self.marked(total * 0.45, 1)

    def _moon(self, direction: Vector, observer: Observer, hours: Real, blur: Real) -> tuple[Vector, Real, Vector]:
        """Returns the light of the Moon's face, the share of a point that it covers, and its glow in the air."""
        zenith, sun = observer.to_sky(Vector.of((0, 0, 1))), self._epoch.sun(hours)
        position = self._epoch.moon(hours) - zenith
        toward, radius = normalized(position), self.moon_size * MOON_RADIUS / length(position)
        right = normalized(cross(toward, self._epoch.from_ecliptic(Vector.of((0, 0, 1)))))
        up, beside = cross(right, toward), direction - toward
        place = Complex.join(dot(beside, right), dot(beside, up)) * (1 / radius)
        edge = (blur * 2.5 + _STAR_WIDTH / self._closeness) / radius
        on_moon = smoothstep((1 - length(beside) / radius) / edge + 0.5) * clamp(self.moonlight * 100)
        place *= 1 / maximum(length(place), 1)
        point = Vector.join(place.x, -sqrt(1 - norm(place)), place.y)
        mottling = noise(point * 4.5, 4, 0.7) - 0.5
        sunward = dot(point, Vector.join(dot(sun, right), dot(sun, toward), dot(sun, up)))
        lit = smoothstep((sunward + mottling * 0.1) * 4.5) + 0.006
        face = Vector.of((1, 0.97, 0.9)) * (lit * (1 + mottling - maria(point, mottling) * 0.58) * self.moonlight * 1.3)
        fullness = (0.5 - dot(sun, toward) * 0.5) ** 2 * smoothstep(dot(toward, zenith) * 8 + 0.5) * self.moonlight
        aureole = 6 / (norm(beside) / (radius * radius * 14) + 1) + exp(length(beside) * -3) + 0.7
        return face, on_moon, Vector.of(_MOONLIT_AIR) * (fullness * aureole)
