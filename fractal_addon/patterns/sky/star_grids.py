"""Where stars lie, on a flat picture that repeats or on the whole sphere, and the light of each.

A grid has at most one star to a cell. A star keeps clear of its cell's edges, so it is never
sliced, and a point need look at one cell alone.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

from ...color.srgb import LUMINANCE
from ...graph import Complex, Real, Vector, cell_function, function
from ...graph.maths import atan2, clamp, dot, exp, floor, fract, length, maximum, minimum, sin, stretch, turn, wrap
from ..base import PICTURE_ANGLE, Sample
from .stars import cell_random

TWINKLE_CYCLES = 4  # each star has its own rate, and after this many flickers all are in step again
_JITTER = 0.5  # the share of its cell's width in which a star may lie
REACH = 0.23  # in cells. A little under the margin, as the sphere's cells narrow toward the poles
_SCATTER = 633 / 1024  # about the golden ratio, and exact in float32
_MEAN_RANDOM = 81 / 256  # the random number that gives a star the mean magnitude
_ROUNDING = 0.4837  # not a half: float32 and float64 would break its ties differently


@function
def star_color(random: Vector, traits: Vector, beat: Complex) -> Vector:
    density, temperature, spread = traits.x, traits.y, traits.z
    twinkle, phase = beat.x, beat.y
    # The low bits are three more random numbers. Powers of two keep them exact in float32.
    heat, start, rank = (fract(part * 256) for part in (random.x, random.y, random.z))
    magnitude = 1 / (random.z * 0.91 + 0.09)
    present = clamp((density * 1.05 - rank) * 20)  # stars fade in as the density is keyed
    flicker = (
        sin(phase * (floor(heat * 3.999) + TWINKLE_CYCLES - 1) * (1 / TWINKLE_CYCLES) + start * math.tau) * twinkle + 1
    )
    # Wien's law at 610 and 465 nm, against green at 550 nm and white at 6500 K.
    coolness = 6500 / temperature * exp((0.5 - heat) * spread * 2) - 1
    tint = Vector.join(exp(coolness * 0.396), 1, exp(coolness * -0.736))
    luminance = dot(tint, Vector.of(LUMINANCE))
    return tint * (magnitude * present * flicker / luminance)


def mean_star_color(traits: Vector) -> Vector:
    """The mean light of a grid's stars, if all of them show. A hot star and a cool one stand for the spread."""
    hot, cool = (star_color(Vector.of((heat / 256, 0, _MEAN_RANDOM)), traits, Complex.of(0)) for heat in (0.79, 0.21))
    return (hot + cool) * 0.5


class StarGrid(NamedTuple):
    across: Real  # cells to a picture
    seed: Real
    traits: Vector  # these two are for `star_color`
    beat: Complex


class Nearby(NamedTuple):
    """What the cell that a point lies in holds."""

    offset: Complex  # of the point from it
    reach: Real
    content: Vector


class _OnPlane(NamedTuple):
    center: Complex
    content: Vector


class _OnSphere(NamedTuple):
    east: Vector
    north: Vector
    content: Vector


@cell_function
def _stagger(lane: Real, lanes: Real) -> Real:
    """Each row, or each column, slides by its own amount, or the empty margins would line up."""
    return fract(wrap(lane, lanes) * _SCATTER)


@cell_function
def _ring_cells(row: Real, rows: Real) -> Real:
    """The cells in a ring of the sphere: as many as keep their area the same. Each pole is one cell."""
    return maximum(floor(sin(row / rows * math.pi) * rows * 1.8 + _ROUNDING), 1)


class Scatter:
    """Grids of one kind of thing. `content` turns a cell's random numbers, and the grid's traits and beat, into it."""

    def __init__(self, name: str, content: Callable[[Vector, Vector, Complex], Vector]) -> None:
        self._name, self._content = name, content
        self._flat, self._round = (self._flat_grid(by_rows=True), self._flat_grid(by_rows=False)), self._round_grid()

    def flat(self, index: int, at: Sample, slide: Complex, grid: StarGrid) -> Nearby:
        return self._flat[index % 2](at.uv, at.extent, slide, *grid)

    def on_sphere(self, direction: Vector, grid: StarGrid) -> Nearby:
        around = fract(atan2(direction.y, direction.x) * (1 / math.tau))
        down = atan2(length(Complex.join(direction.x, direction.y)), direction.z) * (1 / math.pi)
        return self._round(direction, around, down, *grid)

    def _flat_grid(self, by_rows: bool) -> Callable[..., Nearby]:
        def held(corner: Complex, cells: Complex, seed: Real, traits: Vector, beat: Complex) -> _OnPlane:
            random = cell_random(Complex.join(wrap(corner.x, cells.x), wrap(corner.y, cells.y)), seed)
            return _OnPlane(jittered(corner, random), self._content(random, traits, beat))

        def nearby(
            uv: Complex, extent: Complex, slide: Complex, across: Real, seed: Real, traits: Vector, beat: Complex
        ) -> Nearby:
            rounded = floor(extent * across + complex(_ROUNDING, _ROUNDING))
            cells = Complex.join(maximum(rounded.x, 1), maximum(rounded.y, 1))  # whole cells make the picture repeat
            cell_size = Complex.join(extent.x / cells.x, extent.y / cells.y)
            eighths = fract(seed * 0.125)  # taken first, since float32 would round three or five times a large seed
            shift = Complex.join(
                fract(slide.x / extent.x) + fract(eighths * 3), fract(slide.y / extent.y) + fract(eighths * 5)
            )
            grid = stretch(uv + shift, cells)
            if by_rows:
                spot = Complex.join(grid.x + _stagger(floor(grid.y), cells.y), grid.y)
            else:
                spot = Complex.join(grid.x, grid.y + _stagger(floor(grid.x), cells.x))
            center, content = cell_function(held)(floor(spot), cells, seed, traits, beat)
            return Nearby(stretch(spot - center, cell_size), minimum(cell_size.x, cell_size.y) * REACH, content)

        held.__name__, nearby.__name__ = f"flat_{self._name}", f"{self._name}_by_{'rows' if by_rows else 'columns'}"
        return function(nearby)

    def _round_grid(self) -> Callable[..., Nearby]:
        def held(cell: Complex, columns: Real, rows: Real, seed: Real, traits: Vector, beat: Complex) -> _OnSphere:
            random = cell_random(cell, seed)
            longitude = (cell.x + (random.x - 0.5) * _JITTER + 0.5) / columns * math.tau
            colatitude = (cell.y + (random.y - 0.5) * _JITTER) / rows * math.pi
            around, down = turn(longitude), turn(colatitude)
            east = Vector.join(-around.y, around.x, 0)
            north = Vector.join(-(down.x * around.x), -(down.x * around.y), down.y)
            return _OnSphere(east, north, self._content(random, traits, beat))

        def nearby(
            direction: Vector, around: Real, down: Real, across: Real, seed: Real, traits: Vector, beat: Complex
        ) -> Nearby:
            rows = maximum(floor(across * (math.pi / PICTURE_ANGLE) + _ROUNDING), 4)
            row = floor(down * rows + 0.5)
            columns = _ring_cells(row, rows)
            cell = Complex.join(floor(around * columns), row)
            east, north, content = cell_function(held)(cell, columns, rows, seed, traits, beat)
            offset = Complex.join(dot(direction, east), dot(direction, north)) * (1 / PICTURE_ANGLE)
            return Nearby(offset, (REACH * math.pi / PICTURE_ANGLE) / rows, content)

        held.__name__, nearby.__name__ = f"sky_{self._name}", f"{self._name}_on_sphere"
        return function(nearby)


def jittered(corner: Complex, random: Vector) -> Complex:
    """Where a cell's star lies."""
    return corner + Complex.join(random.x, random.y) * _JITTER + complex(1, 1) * (1 - _JITTER) / 2


STARS = Scatter("star", star_color)
