"""Builds a closed mesh with vertex colours from a recipe's shape."""

import contextlib
import math
from collections.abc import Callable, Generator
from typing import NamedTuple

import numpy as np

from ...backends.arrays import Array, Program
from ...errors import InputError
from ...formats.meshes import ColoredMesh
from ...graph import Vector
from ...patterns.base import FLOAT32_EPSILON, FLOAT64_EPSILON, SOLID
from ...patterns.solid.shape import RESOLUTION
from ...recipes.layer import LayerRecipe
from ...recipes.picture import Picture
from ...recipes.recipe import Recipe
from .. import at_progress, memory
from ..image.job import JobSettings
from ..pool import default_threads
from . import pieces, triangulation
from . import walls as dense
from .estimates import shape_of
from .lattice import VoxelLattice, Work, in_chunks
from .sparse import PAGE
from .surface import Isosurface
from .triangulation import facing_of

_BYTES_PER_CELL = 130  # the peak memory for each cell that the surface crosses
_MOST_CELLS = 200_000_000  # few enough for int32 to index their samples
_USABLE_MEMORY = 0.8  # the fraction of the memory that may be used
_PROBE_RESOLUTIONS = 24, 48
_ULPS_FOR_SINGLE, _ULPS_FOR_VERTICES = 2000, 100  # the float32 ulps that a cell must span


class Walls(NamedTuple):
    """Thicknesses for printing, in the formula's units."""

    least: float  # of any part
    shell: float
    drain: float  # the width of the hole in a hollow shape, or 0 for a full one


def shape_layer(recipe: Recipe) -> LayerRecipe:
    """Returns the lowest layer that has a shape. The layers above it only colour that shape."""
    if layer := next((each for each in recipe.layers if each.definition.has_shape), None):
        return layer
    raise InputError(f"'{recipe.title}' has no shape to mesh. Pick a solid, such as 'mandelbulb' or 'menger'.")


class _DistanceSampler:
    """A layer's distance estimate, compiled for its lattice. Calling it gives distances, in cells, at grid indices."""

    def __init__(self, layer: LayerRecipe, resolution: int) -> None:
        shape = shape_of(layer)
        self._inputs = layer.graph_inputs() | {RESOLUTION.name: resolution}
        low, high, counts, cell = (
            each.ravel() for each in Program.of(shape.grid._asdict()).evaluate(self._inputs).values()
        )
        self.lattice = VoxelLattice(tuple(low), cell[0], tuple(map(int, counts)))
        self.ulps = cell[0] / (abs(np.array([low, high])).max() * FLOAT32_EPSILON)
        gap = shape.grid.gap(shape.distance(Vector.input("place")))
        self._program = Program.of({"gap": gap}, ["place"], is_single=self.ulps > _ULPS_FOR_SINGLE)

    def __call__(self, indices: Array) -> Array:
        gap = self._program.evaluate(self._inputs | {"place": self.lattice.places(indices)})["gap"]
        return np.where(self.lattice.is_on_the_border(indices) | np.isnan(gap), np.fmax(gap, 0.5), gap)


def _cells_expected(layer: LayerRecipe, resolution: int) -> Work[float]:
    """Estimates how many cells the surface will cross, by extrapolating from two coarse grids.

    The count grows faster than the square of the resolution, and slower than its cube.
    """
    counts = []
    for side in _PROBE_RESOLUTIONS:
        sampler = _DistanceSampler(layer, side)
        yield from (surface := Isosurface(sampler.lattice, sampler, 1)).find()
        counts.append(max(surface.cell_count, 1))
    growth = min(max(math.log2(counts[1] / counts[0]), 2.3), 2.7)
    return counts[1] * (resolution / _PROBE_RESOLUTIONS[1]) ** growth


def _check_memory(cells: float, lattice: VoxelLattice, resolution: int, more_per_cell: float) -> None:
    """Raises InputError, suggesting a lower resolution, if the mesh would not fit in memory."""
    needed = cells * (_BYTES_PER_CELL + more_per_cell) + math.prod(lattice.shape) * 4 / PAGE
    room = memory.installed_bytes() * _USABLE_MEMORY
    if needed > room or cells > _MOST_CELLS:
        fitting = int(resolution * min(room / needed, _MOST_CELLS / cells) ** (1 / 2.3)) // 32 * 32
        raise InputError(
            f"A resolution of {resolution} would take about {needed / 1e9:.1f} GB of memory, and {room / 1e9:.1f} GB "
            f"can be spared. Try {max(fitting, 32)}, or crop the shape."
        )


def meshing(
    recipe: Recipe,
    resolution: int = RESOLUTION.default,
    time: float = 0,
    printable: bool = False,
    threads: int | None = None,
    more_per_cell: float = 0,
    walls: Walls | None = None,
) -> Generator[float, None, ColoredMesh]:
    """Builds the mesh, yielding the fraction done.

    `more_per_cell` is the extra bytes per cell that the caller needs.
    """
    resolution, time = RESOLUTION.parse(resolution), JobSettings.time.parse(time)
    threads, recipe = default_threads() if threads is None else JobSettings.threads.parse(threads), recipe.at(time)
    layer = shape_layer(recipe)
    picture, sampler = solid_picture(recipe), _DistanceSampler(layer, resolution)
    if sampler.ulps < _ULPS_FOR_VERTICES:
        raise InputError("The box is too small for a mesh's coordinates to hold. Enlarge it, or lower the resolution.")
    expected = yield from at_progress(0, _cells_expected(layer, resolution))
    _check_memory(expected, sampler.lattice, resolution, more_per_cell)

    lattice, measure = (
        (yield from at_progress(0.1, _with_walls(sampler, walls, threads))) if walls else (sampler.lattice, sampler)
    )
    points, triangles = yield from _surface_mesh(Isosurface(lattice, measure, threads), expected)
    if printable:
        points, triangles = yield from at_progress(0.87, pieces.printable(points, triangles))
    colors = yield from at_progress(
        0.92, colors_at(picture, points, triangles, time, threads, sampler.ulps > _ULPS_FOR_SINGLE)
    )
    yield 1
    return ColoredMesh(points, triangles, colors)


def _with_walls(
    sampler: _DistanceSampler, walls: Walls, threads: int
) -> Work[tuple[VoxelLattice, Callable[[Array], Array]]]:
    """Returns a lattice with room for the shape once it is thickened, and the distances on it."""
    lattice = sampler.lattice
    least, shell, drain = (each / lattice.step for each in walls)
    gaps, room = (yield from dense.dense_gaps(lattice, sampler, threads)), math.ceil(least / 2) + 2
    gaps = np.pad(gaps, room, constant_values=1)
    if least:
        gaps = yield from dense.thickened(gaps, least)
    if drain:
        gaps = yield from dense.hollowed(gaps, shell, drain)
    wider = VoxelLattice(tuple(each - room * lattice.step for each in lattice.origin), lattice.step, gaps.shape)
    return wider, lambda indices: np.minimum(gaps.take(np.ravel_multi_index(tuple(indices), gaps.shape, "clip")), 1)


def _surface_mesh(surface: Isosurface, expected: float) -> Generator[float, None, tuple[Array, Array]]:
    """Finds the surface and returns its vertices and triangles, yielding the fraction done."""
    with contextlib.closing(surface.find()) as finding:
        for _ in finding:
            yield 0.75 * math.tanh(surface.sample_count / (expected * 3))
    if not surface.cells:
        raise InputError("Nothing of the shape is there to mesh. Try fewer iterations, some thickness, or another box.")
    points = yield from at_progress(0.77, triangulation.vertices(surface))
    triangles = yield from at_progress(0.82, triangulation.triangles(surface))
    return points, triangles


def solid_picture(recipe: Recipe) -> Picture:
    return Picture(recipe, projection=SOLID, epsilon=FLOAT64_EPSILON, is_fixed=True)


def colors_at(
    picture: Picture, points: Array, triangles: Array, time: float, threads: int, is_single: bool = False
) -> Work[Array]:
    """Returns the picture's colour at each vertex."""
    program = Program.of({"color": picture.outputs["color"]}, ["direction", "facing"], is_single=is_single)
    inputs, colors = picture.graph_inputs() | {"time": time}, np.empty_like(points)
    facing = facing_of(points, triangles)

    def paint(chunk: slice) -> None:
        given = {"direction": np.ascontiguousarray(points[chunk].T), "facing": facing(chunk)}
        colors[chunk] = program.evaluate(inputs | given)["color"].T

    yield from in_chunks(paint, len(points), threads)
    return colors
