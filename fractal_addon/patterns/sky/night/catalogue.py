"""The catalogue of bright stars, and the tables in which a shader looks them up.

A shader cannot search, so the sky is cut into cells, and each cell lists the few stars whose light can reach it. Every
entry is a whole number below 2^24, which a float holds exactly. All of a sky's tables fit in a shader's source.
"""

import functools
import math
from collections.abc import Callable, Iterator
from importlib import resources
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....graph import Complex, Real, Vector, cell_function
from ....graph.floats import Floats
from ....graph.maths import atan2, clamp, dot, entry, floor, fract, length, minimum
from ..star_grids import axes_at
from .ephemeris import Epoch, direction_at

NAMED_STARS = {  # each by its number in the catalogue
    "achernar": 472,
    "acrux": 4730,
    "aldebaran": 1457,
    "alnilam": 1903,
    "alpha_centauri": 5459,
    "altair": 7557,
    "antares": 6134,
    "arcturus": 5340,
    "betelgeuse": 2061,
    "canopus": 2326,
    "capella": 1708,
    "deneb": 7924,
    "dubhe": 4301,
    "fomalhaut": 8728,
    "kaus_australis": 6879,
    "pleiades": 1165,
    "polaris": 424,
    "pollux": 2990,
    "procyon": 2943,
    "regulus": 3982,
    "rigel": 1713,
    "schedar": 168,
    "sirius": 2491,
    "spica": 5056,
    "vega": 7001,
}
# These bright stars move the most. This is how far they go in a century, eastward and northward, in degrees.
_PROPER_MOTIONS = {5459: (-0.102, 0.013), 5340: (-0.030, -0.056), 2491: (-0.015, -0.034), 2943: (-0.020, -0.029)}
_CLASSES = ("M", "K5", "K", "G", "F", "A", "B")  # from cool to hot
_MAGNITUDES, _HEATS, _MOST_LISTED = 32, 8, 16  # how many values each part of an entry can have
_BRIGHTEST = -1.5


class _Catalogue(NamedTuple):
    """The stars, brightest first. Angles are in degrees, on the axes of J2000."""

    numbers: NDArray[np.int64]
    ascensions: NDArray[np.float64]
    declinations: NDArray[np.float64]
    magnitudes: NDArray[np.float64]
    heats: NDArray[np.int64]  # indices into `_CLASSES`


@functools.lru_cache(4)
def _catalogue(centuries: float) -> _Catalogue:
    """Reads the stars, and moves them to where they are this long after J2000."""
    lines = resources.files(__package__).joinpath("bright_stars.csv").read_text("ascii").splitlines()
    *columns, classes = zip(*(line.split(",") for line in lines if line[0] != "#"), strict=True)
    numbers, (ascensions, declinations, magnitudes) = np.array(columns[0], np.int64), np.array(columns[1:], float)
    for number, (east, north) in _PROPER_MOTIONS.items():
        at = numbers == number
        ascensions[at] += east * centuries / np.cos(np.radians(declinations[at]))
        declinations[at] += north * centuries
    # A star of unknown class takes one by its number, from K to B.
    heats = [
        _CLASSES.index(name) if name else 2 + number * 7 % 11 * 5 // 11
        for name, number in zip(classes, numbers, strict=True)
    ]
    return _Catalogue(numbers, ascensions, declinations, magnitudes, np.array(heats))


def direction_of(name: str, epoch: Epoch) -> Vector:
    """Returns where a named star is, on the axes of the date."""
    stars = _catalogue(0)
    (at,) = np.flatnonzero(stars.numbers == NAMED_STARS[name])
    return Vector.of(tuple(epoch.precession @ direction_at(stars.ascensions[at], stars.declinations[at])))


class Listed(NamedTuple):
    """One of the stars that a point's cell lists."""

    offset: Complex  # the point's offset from the star, eastward and northward, in radians
    magnitude: Real
    heat: Real  # from 0 for a red star to 1 for a blue one


class StarList(NamedTuple):
    """The stars of a range of magnitudes, in cells that lie in rings of declination."""

    brightest: float
    faintest: float
    rings: int
    reach: float  # how far a star's light may spread, in degrees
    most: int  # A cell lists at most this many stars, and a crowded one keeps its brightest.
    is_for_trails: bool = False  # If so, each ring is one cell, and an offset's X is in right ascension.

    @property
    def _steps(self) -> tuple[int, int]:
        """Returns how many places an entry can tell apart, eastward and northward."""
        return (2048, 32) if self.is_for_trails else (256, 256)

    @property
    def _span(self) -> tuple[float, float]:
        """Returns the width and the height of the area round a cell's middle in which its stars lie, in radians."""
        height = math.pi / self.rings + 2 * math.radians(self.reach)
        return math.tau if self.is_for_trails else height * 1.25, height * (1 if self.is_for_trails else 1.1)

    def near(self, direction: Vector, epoch: Epoch) -> Iterator[tuple[Listed, Real]]:
        """Yields the stars whose light may reach a direction on the axes of J2000, or for trails on the date's.

        Each comes with 1, or with 0 if it is past the end of the cell's list and must not show.
        """
        table = self._table(Epoch(round(epoch.centuries, 2 if self.is_for_trails else 1)))
        around = fract(atan2(direction.y, direction.x) * (1 / math.tau))
        rise = atan2(direction.z, length(Complex.join(direction.x, direction.y))) * (1 / math.pi) + 0.5
        ring = minimum(floor(rise * self.rings), self.rings - 1)
        if self.is_for_trails:
            cell, place = ring, Complex.join((around - 0.5) * math.tau, (rise - (ring + 0.5) / self.rings) * math.pi)
        else:
            first, columns = _split(entry(table, ring), 256)
            column = minimum(floor(around * columns), columns - 1)
            axes = axes_at((column + 0.5) / columns * math.tau, (self.rings - 0.5 - ring) * (math.pi / self.rings))
            cell, place = first + column, Complex.join(*(dot(direction, axis) for axis in axes))
        start, count = _split(entry(table, cell), _MOST_LISTED)
        unpacked = cell_function(self._unpacking(table))
        for index in range(self.most):
            star = unpacked(start + index)
            yield star._replace(offset=place - star.offset), clamp(count - index)

    def _unpacking(self, table: Floats) -> Callable[[Real], Listed]:
        """Returns the function that reads a star from the table. Its offset is that from the middle of its cell."""
        (across, down), (width, height) = self._steps, self._span

        def listed_star(index: Real) -> Listed:
            rest, heat = _split(entry(table, index), _HEATS)
            rest, level = _split(rest, _MAGNITUDES)
            y, x = _split(rest, across)
            offset = Complex.join((x + (0.5 - across / 2)) * (width / across), (y + (0.5 - down / 2)) * (height / down))
            magnitude = level * ((self.faintest - self.brightest) / (_MAGNITUDES - 1)) + self.brightest
            return Listed(offset, magnitude, heat * (1 / (len(_CLASSES) - 1)))

        return listed_star

    @functools.lru_cache(8)  # noqa: B019
    def _table(self, epoch: Epoch) -> Floats:
        """Builds the table: where each ring's cells start, where each cell's stars start, and then the stars."""
        stars = _catalogue(epoch.centuries)
        chosen = np.flatnonzero((self.brightest < stars.magnitudes) & (stars.magnitudes <= self.faintest))
        directions = direction_at(stars.ascensions[chosen], stars.declinations[chosen])
        directions = directions @ epoch.precession.T if self.is_for_trails else directions
        middles = ((np.arange(self.rings) + 0.5) / self.rings - 0.5) * math.pi
        columns = np.ceil(np.cos(middles) * self.rings * 2 * (not self.is_for_trails) + 1e-9).astype(int)
        firsts = np.cumsum(columns) - columns

        # A star is listed in every cell that its centre, or a point at its reach, lies in.
        longitudes, latitudes = np.arctan2(directions[:, 1], directions[:, 0]), np.arcsin(directions[:, 2])
        probes = np.append(np.exp(1j * np.linspace(0, math.tau, 16, endpoint=False)), 0)[:, None] * math.radians(
            self.reach
        )
        east, north = _axes(longitudes, latitudes)
        x, y, z = np.moveaxis(directions + probes.real[..., None] * east + probes.imag[..., None] * north, -1, 0)
        ring = ((np.arctan2(z, np.hypot(x, y)) / math.pi + 0.5) * self.rings).astype(int).clip(max=self.rings - 1)
        probed = firsts[ring] + (np.arctan2(y, x) / math.tau % 1 * columns[ring]).astype(int) % columns[ring]
        cell, star = np.divmod(np.unique(probed * len(chosen) + np.arange(len(chosen))), len(chosen))
        is_kept = np.arange(len(cell)) - np.searchsorted(cell, cell) < self.most
        cell, star = cell[is_kept], star[is_kept]

        ring = np.searchsorted(firsts, cell, "right") - 1
        places = [longitudes[star] % math.tau - math.pi, latitudes[star] - middles[ring]]
        if not self.is_for_trails:
            axes = _axes((cell - firsts[ring] + 0.5) / columns[ring] * math.tau, middles[ring])
            places = [(directions[star] * axis).sum(1) for axis in axes]
        x, y = (
            np.floor((place / span + 0.5) * steps).clip(0, steps - 1)
            for place, span, steps in zip(places, self._span, self._steps, strict=True)
        )
        level = np.rint(
            (stars.magnitudes[chosen][star] - self.brightest) / (self.faintest - self.brightest) * (_MAGNITUDES - 1)
        )
        entries = ((y * self._steps[0] + x) * _MAGNITUDES + level) * _HEATS + stars.heats[chosen][star]
        rings = np.array([]) if self.is_for_trails else (firsts + self.rings) * 256 + columns
        counts = np.bincount(cell, minlength=columns.sum())
        starts = np.cumsum(counts) - counts + len(rings) + len(counts)
        return Floats.of(np.concatenate([rings, starts * _MOST_LISTED + counts, entries, np.zeros(self.most)]))


def _axes(longitudes: NDArray[np.float64], latitudes: NDArray[np.float64]) -> tuple[NDArray[np.float64], ...]:
    """Returns the directions that are east and north of these, whose angles are in radians."""
    around, up = np.degrees(longitudes), np.degrees(latitudes)
    return direction_at(around + 90, up * 0), direction_at(around, up + 90)


def _split(packed: Real, base: int) -> tuple[Real, Real]:
    """Returns a whole number's quotient and remainder. `base` is a power of two, so both are exact."""
    quotient = floor(packed * (1 / base))
    return quotient, packed + quotient * -base


BRIGHT = StarList(_BRIGHTEST, 3.2, 26, 1.1, 5)
FAINT = StarList(3.2, 6, 46, 0.2, 7)
TRAILING = StarList(_BRIGHTEST, 5.3, 1200, 0.08, 7, is_for_trails=True)
