"""Where the stars, the Sun and the Moon stand at a date.

Directions are equatorial unless a name says otherwise: +Z is the north celestial pole, and +X the March equinox. A
shader's floats cannot hold a date, so each angle is worked out for it in Python, and only the hours since are traced.
"""

import math
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....graph import Complex, Real, Vector
from ....graph.maths import cos, dot, sin, turn

Matrix = NDArray[np.float64]

_J2000 = datetime(2000, 1, 1, 12, tzinfo=UTC)
_HOURS_IN_A_CENTURY = 36_525 * 24
_SIDEREAL = 280.46061837, 360.98564736629 * 36_525  # Greenwich's sidereal time at J2000, and its degrees in a century
TURN_IN_AN_HOUR = math.radians(_SIDEREAL[1]) / _HOURS_IN_A_CENTURY

# These are the low-precision series of the Astronomical Almanac. Each term has its size in degrees, its phase at J2000
# and the degrees by which that grows in a century.
_MOON_LONGITUDE = (
    *((6.29, 135.0, 477_198.87), (-1.27, 259.3, -413_335.36), (0.66, 235.7, 890_534.22)),
    *((0.21, 269.9, 954_397.74), (-0.19, 357.5, 35_999.05), (-0.11, 186.5, 966_404.03)),
)
_MOON_LATITUDE = (
    *((5.13, 93.3, 483_202.02), (0.28, 228.2, 960_400.89)),
    *((-0.28, 318.3, 6003.15), (-0.17, 217.6, -407_332.21)),
)
MOON_RADIUS = 0.2725  # in the Earth's radii


def direction_at(longitude: NDArray[np.float64] | float, latitude: NDArray[np.float64] | float) -> Matrix:
    """Returns unit vectors, along the last axis, for angles in degrees."""
    around, up = np.radians(longitude), np.radians(latitude)
    return np.stack([np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)], -1)


def _rotation(axis: int, degrees: float) -> Matrix:
    """Returns the matrix that turns a vector counter-clockwise about an axis."""
    matrix, first, second = np.eye(3), (axis + 1) % 3, (axis + 2) % 3
    matrix[first, first] = matrix[second, second] = math.cos(math.radians(degrees))
    matrix[second, first], matrix[first, second] = (math.sin(math.radians(degrees)) * side for side in (1, -1))
    return matrix


def transformed(matrix: Matrix, direction: Vector) -> Vector:
    return Vector.join(*(dot(direction, Vector.of(tuple(row))) for row in matrix.round(7)))


_GALACTIC_CENTER, _GALACTIC_POLE = direction_at(266.405, -28.936), direction_at(192.859, 27.128)
TO_GALACTIC = np.array([_GALACTIC_CENTER, np.cross(_GALACTIC_POLE, _GALACTIC_CENTER), _GALACTIC_POLE])  # from J2000


class Epoch(NamedTuple):
    """A moment, in Julian centuries since J2000."""

    centuries: float

    @classmethod
    def of(cls, date: str) -> "Epoch":
        return cls((datetime.fromisoformat(date) - _J2000).total_seconds() / 3600 / _HOURS_IN_A_CENTURY)

    @property
    def precession(self) -> Matrix:
        """Returns the matrix that takes a direction from the axes of J2000 to those of this date."""
        t = self.centuries
        first, tip, last = (
            (rate + growth * t) * t / 3600
            for rate, growth in ((2306.218, 0.302), (2004.311, -0.427), (2306.218, 1.095))
        )
        return _rotation(2, last) @ _rotation(1, -tip) @ _rotation(2, first)

    def _angle(self, start: float, rate: float, hours: Real) -> Real:
        """Returns, in radians, an angle that is `start` degrees at J2000 and grows by `rate` degrees in a century."""
        return hours * math.radians(rate / _HOURS_IN_A_CENTURY) + math.radians((start + rate * self.centuries) % 360)

    def sidereal_time(self, hours: Real) -> Real:
        """Returns the right ascension that is overhead at longitude 0."""
        return self._angle(*_SIDEREAL, hours)

    def _series(self, terms: tuple[tuple[float, float, float], ...], hours: Real) -> Real:
        return sum(
            (sin(self._angle(start, rate, hours)) * math.radians(size) for size, start, rate in terms), Real.of(0)
        )

    def from_ecliptic(self, direction: Vector) -> Vector:
        return transformed(_rotation(0, 23.4393 - 0.013 * self.centuries), direction)

    def sun(self, hours: Real) -> Vector:
        around = turn(self._angle(280.46, 36_000.771, hours) + self._series(((1.915, 357.53, 35_999.05),), hours))
        return self.from_ecliptic(Vector.join(around.x, around.y, 0))

    def moon(self, hours: Real) -> Vector:
        """Returns the Moon's position from the Earth's centre, in the Earth's radii."""
        around = turn(self._angle(218.32, 481_267.881, hours) + self._series(_MOON_LONGITUDE, hours))
        up, distance = (
            turn(self._series(_MOON_LATITUDE, hours)),
            60.36 - cos(self._angle(*_MOON_LONGITUDE[0][1:], hours)) * 3.28,
        )
        return self.from_ecliptic(Vector.join(around.x * up.x, around.y * up.x, up.y)) * distance


class Observer(NamedTuple):
    """A place on the turning Earth. Its own axes are +X east, +Y north and +Z up."""

    latitude: Real
    sidereal_time: Real  # the right ascension that is overhead

    def to_sky(self, local: Vector) -> Vector:
        tipped = Complex.join(local.z, local.y) * turn(self.latitude)
        around = Complex.join(tipped.x, local.x) * turn(self.sidereal_time)
        return Vector.join(around.x, around.y, tipped.y)

    def to_local(self, direction: Vector) -> Vector:
        around = Complex.join(direction.x, direction.y) * turn(-self.sidereal_time)
        tipped = Complex.join(around.x, direction.z) * turn(-self.latitude)
        return Vector.join(around.y, tipped.y, tipped.x)
