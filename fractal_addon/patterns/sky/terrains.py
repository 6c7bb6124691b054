"""The surfaces of planets and moons. A point is on the unit ball, with the north pole at +Z and longitude 0 at -Y."""

import math
from collections.abc import Callable
from typing import NamedTuple

from ...graph import Complex, Real, Vector, function
from ...graph.maths import clamp, exp, floor, fract, length, maximum, mix, noise, norm, smoothstep, turn, white_noise
from .stars import waves

# Each of the Moon's dark plains has its longitude east, its latitude and its radius, in degrees.
_MARIA = (
    *((-16, 33, 19), (17, 28, 12), (31, 8, 13), (59, 17, 8), (51, -8, 10), (35, -15, 6)),
    *((-17, -21, 11), (-39, -24, 7), (-56, 22, 18), (-42, -1, 15), (-3, 11, 8), (-5, 57, 7)),
)
_TYCHO = -11, -43  # the crater from which the bright rays spread
_CRATER_GRIDS = (2.3, 4.1, 7.3, 13, 24, 47)  # cells per radius
_STORM = -14, -16  # the longitude and latitude of a giant's great storm


class Landscape(NamedTuple):
    """The settings of one planet's surface."""

    start: Vector  # where its seed puts it in the noise
    detail: int  # the detail of the finest noise
    cover: Real
    low: Vector  # the colours of low ground, of high ground, and of what covers the ground
    high: Vector
    covering: Vector

    def signed(self, point: Vector, frequency: float, octaves: int, roughness: Real | float = 0.5) -> Real:
        """Returns a noise about 0. Each frequency gives another."""
        return noise(point * frequency + self.start, octaves, roughness) - 0.5

    def bands(self, along: Real, frequency: float, octaves: int, roughness: Real | float) -> Real:
        """Returns a noise about 0 that changes along one axis alone. Its sines cost far less than `signed` does."""
        return waves(along * frequency, self.start.x + frequency, octaves, roughness)


class Ground(NamedTuple):
    """One point of a surface, before any light falls on it."""

    color: Vector
    wet: Real | float = 0  # 1 where it is level, and mirrors the sun
    glow: Vector = Vector.of(0)
    settled: Real | None = None  # how likely a city is


class Terrain(NamedTuple):
    """A kind of surface."""

    help: str
    height: Callable[[Landscape, Vector], Real] | None  # It is about 0, give or take 0.1. A giant has none.
    ground: Callable[[Landscape, Vector, Real], Ground]  # Its last argument is the height.
    has_weather: bool = True  # whether clouds lie over it
    is_dusty: bool = False


def _toward(longitude: float, latitude: float) -> Vector:
    east, north = math.radians(longitude), math.radians(latitude)
    return Vector.of((math.sin(east) * math.cos(north), -math.cos(east) * math.cos(north), math.sin(north)))


@function
def _crater(point: Vector) -> Real:
    """Returns the height of the crater in a point's grid cell: a bowl with a raised rim, which ends inside the cell."""
    random = white_noise(floor(point) + 0.5)
    size = fract(random.x * 64) ** 2 * 0.2 + 0.1
    across = length(fract(point) - 0.5 - (random - 0.5) * (1 - size * 3.2)) / size
    rim = maximum(1.6 - maximum(across, 1), 0) * (1 / 0.6)
    return (rim * rim * 0.35 - smoothstep((1 - across) * 1.7)) * size


def _craters(landscape: Landscape, point: Vector, grids: int) -> Real:
    return sum((_crater(point * cells + landscape.start) * cells**-0.85 for cells in _CRATER_GRIDS[:grids]), Real.of(0))


def _caps(point: Vector, raggedness: Real, size: float) -> Real:
    """Returns 1 on the ice round either pole."""
    return smoothstep((abs(point.z) + raggedness + size - 1) * 40)


def _continents(landscape: Landscape, point: Vector) -> Real:
    return landscape.signed(point, 1.25, landscape.detail, 0.6)


def _ocean(landscape: Landscape, point: Vector, height: Real) -> Ground:
    above = height + 0.2 - landscape.cover * 0.36
    dryness = landscape.signed(point, 2.7, landscape.detail - 1, 0.68) + exp(abs(abs(point.z) - 0.4) * -7) * 0.07
    land = mix(landscape.low, landscape.high, smoothstep(dryness * 7 + above * 3)) * exp(dryness * 2)
    shelf = landscape.covering * Vector.of((1.5, 4, 2))
    sea, is_land = mix(landscape.covering, shelf, exp(abs(above) * -70)), smoothstep(above * 900 + 0.5)
    snow = maximum(_caps(point, dryness * 0.4 + height * 0.3, 0.07), smoothstep((above + dryness * 0.3 - 0.16) * 25))
    settled = is_land * (1 - snow) * exp(above * -16 - dryness * 9)
    return Ground(mix(mix(sea, land, is_land), Vector.of(0.8), snow), (1 - is_land) * (1 - snow), settled=settled)


def _highlands(landscape: Landscape, point: Vector) -> Real:
    return landscape.signed(point, 1.7, landscape.detail, 0.47) + _craters(landscape, point, 5) * 0.55


def _rocky(landscape: Landscape, point: Vector, height: Real) -> Ground:
    stains = landscape.signed(point * Vector.of((1, 1, 1.7)), 1.4, landscape.detail, 0.7)
    dust = mix(landscape.low, landscape.high, smoothstep(height * 3.5 + stains * 2 + 0.5))
    rock = mix(dust, landscape.covering, smoothstep((landscape.cover * 0.3 - 0.12 - stains + height * 0.2) * 8))
    return Ground(
        mix(rock, Vector.of(0.8), _caps(point, stains * 0.2 + height * 0.15, 0.035)), settled=exp(height * -14) * 0.2
    )


def _cratered(landscape: Landscape, point: Vector) -> Real:
    return landscape.signed(point, 3, landscape.detail - 1, 0.6) * 0.3 + _craters(landscape, point, 6)


def maria(point: Vector, raggedness: Real) -> Real:
    """Returns 1 on the dark plains of our own Moon, and 0 on its highlands."""
    nearness = sum(
        (exp(norm(point - _toward(east, north)) * -(math.radians(radius) ** -2)) for east, north, radius in _MARIA),
        Real.of(0),
    )
    return smoothstep((nearness + raggedness - 0.27) * 2.4)


def _moon(landscape: Landscape, point: Vector, height: Real) -> Ground:
    mottling = landscape.signed(point, 4.5, landscape.detail - 1, 0.72)
    plains, beside = maria(point, mottling * 2 + landscape.cover - 0.5), point - _toward(*_TYCHO)
    streaks = landscape.signed(beside * (1 / length(beside)), 7, 2, 0.7)
    ejecta = (maximum(streaks + mottling * 0.4, 0) * 5 + exp(length(beside) * -14)) * exp(length(beside) * -2.2)
    bright = mix(landscape.low, landscape.high, clamp(mottling * 3 + height * 5 + 0.5))
    return Ground(mix(bright, landscape.covering * exp(mottling * -1.5), plains) + landscape.high * (ejecta * 0.7))


def _cracks(landscape: Landscape, point: Vector, frequency: float, thinness: float) -> Real:
    """Returns 1 along the lines where a noise passes through zero."""
    return exp(abs(landscape.signed(point, frequency, 4, 0.42)) * -thinness)


def _ridged(landscape: Landscape, point: Vector) -> Real:
    return landscape.signed(point, 2.4, landscape.detail, 0.58) * 0.4 + _cracks(landscape, point, 1.9, 110) * 0.012


def _ice(landscape: Landscape, point: Vector, height: Real) -> Ground:
    long, short = (
        _cracks(landscape, point * Vector.of(axes), *each)
        for axes, each in (((1, 0.3, 1), (3.1, 130)), ((0.35, 1, 1), (7, 70)))
    )
    stains = landscape.signed(point, 1.6, landscape.detail - 1, 0.72)
    sheet = mix(landscape.low, landscape.high, smoothstep(height * 9 + 0.55))
    stained = smoothstep((stains + landscape.cover * 0.3 - 0.16) * 7) * 0.6 + (long + short * 0.6) * (
        stains * 4 + landscape.cover * 1.6
    )
    return Ground(mix(sheet, landscape.covering, clamp(stained)), 0.25)


def _lava(landscape: Landscape, point: Vector, height: Real) -> Ground:
    skin = landscape.signed(point, 11, landscape.detail - 3, 0.65)
    below = landscape.cover * 0.26 - 0.2 - height
    rivers = _cracks(landscape, point, 3.3, 120) + _cracks(landscape, point, 8.5, 90) * 0.5
    heat = smoothstep(below * 40 + skin * 3) * exp(skin * 5) + rivers * exp(clamp(below * 9, -3, 0.3) + skin * 5) * 1.3
    glow = landscape.covering * heat + landscape.covering * Vector.of((1, 4, 4)) * (heat * heat * heat * 0.3)
    return Ground(
        mix(landscape.low, landscape.high, clamp(height * 4 + skin * 2 + 0.4)),
        0,
        glow + landscape.covering * (exp(clamp(below * 30, -9, 0)) * 0.05),
    )


def _giant(landscape: Landscape, point: Vector, height: Real) -> Ground:
    beside = point - _toward(*_STORM)
    oval = Complex.join(beside.x * 5.5, beside.z * 10)
    in_storm = exp(norm(oval) * -1.2 - beside.y * beside.y * 6)
    whirl = oval * turn(in_storm * 6) - oval
    moved = point + Vector.join(whirl.x * (1 / 5.5), 0, whirl.y * 0.1) * smoothstep(in_storm * 6)
    stretched = moved * Vector.of((1, 1, 3))
    eddies = landscape.signed(stretched, 4.5, 2)
    curls = landscape.signed(stretched + Vector.join(eddies, eddies, -eddies) * 0.5, 6, landscape.detail - 3, 0.58)
    latitude = moved.z + (eddies * 0.07 + curls * 0.1) * landscape.cover * (1.15 - abs(point.z))
    belts, lanes = landscape.bands(latitude, 3.1, 2, 0.7), landscape.bands(latitude, 8, 3, 0.6)
    color = mix(landscape.low, landscape.high, smoothstep(belts * 3.2 + lanes * 2.6 + curls * landscape.cover + 0.55))
    color = mix(
        color,
        landscape.covering,
        clamp(smoothstep(in_storm * 3 - 0.8) * landscape.cover * (curls * 3 + 0.9) + maximum(lanes * -4 - 0.15, 0)),
    )
    return Ground(mix(color, Vector.of((0.25, 0.27, 0.3)), smoothstep(abs(point.z) * 3 - 2.1) * 0.6))


TERRAINS = {
    "ocean": Terrain("Seas, forests, deserts and ice caps", _continents, _ocean),
    "rocky": Terrain("Dust and dark rock, with worn craters", _highlands, _rocky),
    "moon": Terrain("Craters, and the dark plains of our own Moon", _cratered, _moon, has_weather=False, is_dusty=True),
    "ice": Terrain("A cracked and stained sheet of ice", _ridged, _ice),
    "lava": Terrain("A black crust, with glowing seas and rivers", _continents, _lava),
    "giant": Terrain("Belts of cloud, and a great storm", None, _giant, has_weather=False),
}
