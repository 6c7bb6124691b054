"""Jittered grids that place and colour stars, on a repeating flat picture or on the whole sphere.

A grid has at most one star in each cell. A star keeps clear of its cell's edges, so it is never cut off, and a point
needs to look at only one cell. As a length, a "picture" is the picture's shorter side.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

from ...color.srgb import LUMINANCE
from ...graph import Complex, Real, Vector, cell_function, function
from ...graph.maths import atan2, clamp, dot, exp, floor, fract, length, maximum, minimum, sin, stretch, turn, wrap
from ..base import PICTURE_ANGLE, Sample
from .stars import cell_random

TWINKLE_CYCLES = 4  # the number of flickers after which all stars, each at its own rate, are in phase again
_JITTER = 0.5  # the share of its cell's width in which a star may lie
# A star's light reaches this far, in cells. It is a little under the margin, because the sphere's cells narrow toward
# the poles.
REACH = 0.23
_STAGGER_STEP = 633 / 1024  # the shift from one row to the next: about the golden ratio, and exact in float32
_MEAN_RANDOM = 81 / 256  # the random number that gives a star the mean magnitude
_ROUNDING = 0.4837  # a rounding offset just off 0.5, because float32 and float64 would break ties differently


def tint_at(coolness: Real) -> Vector:
    """Returns a star's colour, with a luminance of 1. `coolness` is 6500 K over its temperature, less 1.

    The tint follows Wien's law at 610 and 465 nm, relative to green at 550 nm and to white at 6500 K.
    """
    tint = Vector.join(exp(coolness * 0.396), 1, exp(coolness * -0.736))
    return tint * (1 / dot(tint, Vector.of(LUMINANCE)))


@function
def star_color(random: Vector, traits: Vector, beat: Complex) -> Vector:
    """Returns a star's linear colour and brightness, from its cell's three random numbers.

    `traits` holds the density, the temperature and the colour spread. `beat` holds the twinkle's depth and phase.
    """
    density, temperature, spread = traits.x, traits.y, traits.z
    twinkle, phase = beat.x, beat.y
    # The low bits are three more random numbers. Powers of two keep them exact in float32.
    heat, start, rank = (fract(part * 256) for part in (random.x, random.y, random.z))
    magnitude = 1 / (random.z * 0.91 + 0.09)
    # Stars fade in, and do not pop, when the density is animated.
    present = clamp((density * 1.05 - rank) * 20)
    flicker = (
        sin(phase * (floor(heat * 3.999) + TWINKLE_CYCLES - 1) * (1 / TWINKLE_CYCLES) + start * math.tau) * twinkle + 1
    )
    coolness = 6500 / temperature * exp((0.5 - heat) * spread * 2) - 1
    return tint_at(coolness) * (magnitude * present * flicker)


def mean_star_color(traits: Vector) -> Vector:
    """Returns the mean light of a grid's stars, if all of them show.

    One hot star and one cool star approximate the spread of temperatures.
    """
    hot, cool = (star_color(Vector.of((heat / 256, 0, _MEAN_RANDOM)), traits, Complex.of(0)) for heat in (0.79, 0.21))
    return (hot + cool) * 0.5


class StarGrid(NamedTuple):
    """The settings of one grid of stars."""

    across: Real  # the number of cells per picture
    seed: Real
    traits: Vector  # the density, temperature and colour spread, for `star_color`
    beat: Complex  # the twinkle's depth and phase, for `star_color`


class CellLookup(NamedTuple):
    """The star, or other object, of the cell that a point lies in."""

    offset: Complex  # the point's offset from the object, in pictures
    reach: Real  # the radius within which the object must fit, in pictures
    content: Vector  # the result of the scatter's `content` function, such as a star's colour


class _OnPlane(NamedTuple):
    """The object of one cell of a flat grid. Its centre is measured in cells."""

    center: Complex
    content: Vector


class _OnSphere(NamedTuple):
    """The object of one cell of a spherical grid, located by the two tangent axes at its centre."""

    east: Vector
    north: Vector
    content: Vector


class Axes(NamedTuple):
    """The directions along the sphere at one point of it."""

    east: Vector
    north: Vector


def _axes(longitude: Real, colatitude: Real) -> Axes:
    around, down = turn(longitude), turn(colatitude)
    return Axes(Vector.join(-around.y, around.x, 0), Vector.join(-(down.x * around.x), -(down.x * around.y), down.y))


@cell_function
def axes_at(longitude: Real, colatitude: Real) -> Axes:
    """Returns the axes at the middle of a cell."""
    return _axes(longitude, colatitude)


@cell_function
def _stagger(lane: Real, lanes: Real) -> Real:
    """Returns the shift of one row or column, in cells. Without it, the cells' empty margins would line up."""
    return fract(wrap(lane, lanes) * _STAGGER_STEP)


@cell_function
def _ring_cells(row: Real, rows: Real) -> Real:
    """Returns how many cells a ring of latitude has, so that cells have about equal areas. Each pole is one cell."""
    return maximum(floor(sin(row / rows * math.pi) * rows * 1.8 + _ROUNDING), 1)


class Scatter:
    """The grid lookups for one kind of object, such as stars or galaxies.

    `content` computes a cell's object from the cell's random numbers and the grid's `traits` and `beat`.
    """

    def __init__(self, name: str, content: Callable[[Vector, Vector, Complex], Vector]) -> None:
        self._name, self._content = name, content
        self._flat, self._spherical = (
            (self._flat_grid(by_rows=True), self._flat_grid(by_rows=False)),
            self._sphere_grid(),
        )

    def flat(self, index: int, at: Sample, slide: Complex, grid: StarGrid) -> CellLookup:
        """Returns the object in a sample's cell of a flat grid. Even indices stagger rows, and odd ones columns."""
        return self._flat[index % 2](at.uv, at.extent, slide, *grid)

    def on_sphere(self, direction: Vector, grid: StarGrid) -> CellLookup:
        """Returns the object in the cell of a spherical grid that a direction points at."""
        around = fract(atan2(direction.y, direction.x) * (1 / math.tau))
        down = atan2(length(Complex.join(direction.x, direction.y)), direction.z) * (1 / math.pi)
        return self._spherical(direction, around, down, *grid)

    def _flat_grid(self, by_rows: bool) -> Callable[..., CellLookup]:
        """Builds the graph function that looks up a cell of a repeating flat grid."""

        def cell_object(corner: Complex, cells: Complex, seed: Real, traits: Vector, beat: Complex) -> _OnPlane:
            random = cell_random(Complex.join(wrap(corner.x, cells.x), wrap(corner.y, cells.y)), seed)
            return _OnPlane(jittered(corner, random), self._content(random, traits, beat))

        def nearby(
            uv: Complex, extent: Complex, slide: Complex, across: Real, seed: Real, traits: Vector, beat: Complex
        ) -> CellLookup:
            rounded = floor(extent * across + complex(_ROUNDING, _ROUNDING))
            # A whole number of cells makes the picture repeat.
            cells = Complex.join(maximum(rounded.x, 1), maximum(rounded.y, 1))
            cell_size = Complex.join(extent.x / cells.x, extent.y / cells.y)
            # The fraction is taken first, because float32 would round three or five times a large seed.
            eighths = fract(seed * 0.125)
            shift = Complex.join(
                fract(slide.x / extent.x) + fract(eighths * 3), fract(slide.y / extent.y) + fract(eighths * 5)
            )
            grid = stretch(uv + shift, cells)
            if by_rows:
                spot = Complex.join(grid.x + _stagger(floor(grid.y), cells.y), grid.y)
            else:
                spot = Complex.join(grid.x, grid.y + _stagger(floor(grid.x), cells.x))
            center, content = cell_function(cell_object)(floor(spot), cells, seed, traits, beat)
            return CellLookup(stretch(spot - center, cell_size), minimum(cell_size.x, cell_size.y) * REACH, content)

        cell_object.__name__, nearby.__name__ = (
            f"flat_{self._name}",
            f"{self._name}_by_{'rows' if by_rows else 'columns'}",
        )
        return function(nearby)

    def _sphere_grid(self) -> Callable[..., CellLookup]:
        """Builds the graph function that looks up a cell of a grid that covers the sphere in rings of latitude."""

        def cell_object(
            cell: Complex, columns: Real, rows: Real, seed: Real, traits: Vector, beat: Complex
        ) -> _OnSphere:
            random = cell_random(cell, seed)
            longitude = (cell.x + (random.x - 0.5) * _JITTER + 0.5) / columns * math.tau
            colatitude = (cell.y + (random.y - 0.5) * _JITTER) / rows * math.pi
            return _OnSphere(*_axes(longitude, colatitude), self._content(random, traits, beat))

        def nearby(
            direction: Vector, around: Real, down: Real, across: Real, seed: Real, traits: Vector, beat: Complex
        ) -> CellLookup:
            rows = maximum(floor(across * (math.pi / PICTURE_ANGLE) + _ROUNDING), 4)
            row = floor(down * rows + 0.5)
            columns = _ring_cells(row, rows)
            cell = Complex.join(floor(around * columns), row)
            east, north, content = cell_function(cell_object)(cell, columns, rows, seed, traits, beat)
            offset = Complex.join(dot(direction, east), dot(direction, north)) * (1 / PICTURE_ANGLE)
            return CellLookup(offset, (REACH * math.pi / PICTURE_ANGLE) / rows, content)

        cell_object.__name__, nearby.__name__ = f"sky_{self._name}", f"{self._name}_on_sphere"
        return function(nearby)


def jittered(corner: Complex, random: Vector) -> Complex:
    """Returns the random position of a cell's star, which keeps clear of the cell's edges."""
    return corner + Complex.join(random.x, random.y) * _JITTER + complex(1, 1) * (1 - _JITTER) / 2


STARS = Scatter("star", star_color)
