"""Meshes a shape as finely as some cameras see it, and coarsely elsewhere.

The cells are fixed in the shape's space, and the surface's level changes smoothly with the distance from the eye. So a
camera that moves gets nearly the same surface at each frame.
"""

import functools
import itertools
import math
from collections.abc import Generator, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ...backends.arrays import Array
from ...patterns.solid.bounds import DEEPEST
from ...recipes.layer import LayerRecipe
from .. import at_progress
from ..pool import default_threads
from .estimates import Estimate
from .lattice import Work, in_chunks
from .octree import Octree
from .views import RAY_SPACING, Sight, View

# A cell in view is at most this many pixels wide, unless the picture would then need too many. A sheet's surface lies
# further out in its cells, so they must be smaller.
_FINEST, _FINEST_IN_A_SHEET = 2.25, 1.75
MOST_CELLS = 23_000_000  # They give up to twelve million triangles, which Blender takes in with less than 2 GB.
LEAST_ULPS = 16  # the float32 ulps that a cell must span to be split
_CELLS_PER_FACE = 24  # the usual number of cells in the octree for each that faces the camera
_ROUGHEST = 4  # A rough shape may need up to this many times the usual number.
_TRIAL_WIDENING = 4  # A trial octree has cells this many times as wide.
_ROOM = 1.15  # An octree may outgrow its budget by this much before it is begun again with wider cells.
_COARSEST = 16  # The first cells are this many times the side of the hidden parts' cells.
# The surface lies this many cells outside the set. A sheet must be more than a cell thick, or samples could miss it.
_SOLID_OFFSET, _SHEET_OFFSET = 0.3, 0.505
_NEAR = 0.75  # A cell may hold some surface if its middle is within this many sides of that.
# A cell that is near what is seen is split too, so that its shadow is true. In sides of the cell, this halo grows with
# the number of times that the cell is too wide.
_HALO_GROWTH, _WIDEST_HALO = 0.4, 4


class CloseUp(NamedTuple):
    """A closed mesh. `levels` holds the distance estimate at each of its points."""

    points: Array
    triangles: Array
    levels: Array


def close_up(
    layer: LayerRecipe, views: Sequence[View], hidden_resolution: int, most_cells: int = MOST_CELLS
) -> Generator[float, None, CloseUp]:
    """Builds the mesh, and yields the fraction done. What no view sees has this many cells along the longest side."""
    refiner, threads = _Refiner(Estimate(layer), views, hidden_resolution), default_threads()
    for number, view in enumerate(views):
        yield from at_progress(0.2 * number / len(views), refiner.look(view, threads))
    points, triangles = yield from _surface(refiner, most_cells, threads)
    levels = np.empty(len(points), np.float32)

    def measure(chunk: slice) -> None:
        levels[chunk] = refiner.levels([view.pixel_at(points[chunk].T) for view in views], 0)

    yield from at_progress(0.95, in_chunks(measure, len(points), threads))
    return CloseUp(points, triangles, levels)


def _surface(refiner: "_Refiner", most_cells: int, threads: int) -> Generator[float, None, tuple[Array, Array]]:
    if refiner.expected_cells > most_cells / _ROUGHEST:
        yield from at_progress(0.2, refiner.calibrate(most_cells, threads))
    refiner.widen_to_fit(most_cells)
    expected = refiner.expected_cells

    def share_done() -> float:
        return 0.2 + 0.55 * min(tree.size / expected, 1)

    for attempt in itertools.count():  # The room grows in the end, as the hidden parts alone may need more.
        tree, room = refiner.new_tree(), most_cells * _ROOM * (1 + attempt // 3)
        if (yield from at_progress(share_done, tree.grow(refiner.sample, threads, room))):
            break
        refiner.widest *= 1.4
    return (yield from at_progress(0.8, tree.surface(refiner.gaps, threads)))


def _least(arrays: Iterable[Array]) -> Array:
    return functools.reduce(np.minimum, arrays)


class _Refiner:
    """Decides which cells of the octree to split."""

    def __init__(self, estimate: Estimate, views: Sequence[View], hidden_resolution: int) -> None:
        self.estimate, self._views, self.hidden_side = estimate, views, estimate.half.max() * 2 / hidden_resolution
        self.widest = self._finest = _FINEST_IN_A_SHEET if estimate.shape.is_hollow else _FINEST  # in pixels
        self._cells_per_face: float = _CELLS_PER_FACE
        self._sights: list[Sight] = []
        self._pixels = np.empty(0)  # the width of a pixel where each of the views' sparse rays meets the surface

    def look(self, view: View, threads: int) -> Work[None]:
        """Finds what one of the views sees."""
        grid = view.sparse_headings
        headings, depths = grid.reshape(3, -1), np.empty(grid[0].size)

        def cast(chunk: slice) -> None:
            depths[chunk] = self.estimate.depths(view, headings[:, chunk])

        yield from in_chunks(cast, len(depths), threads)
        self._sights.append(Sight(view, depths.reshape(grid[0].shape)))
        is_hit = np.isfinite(depths)
        hits = np.array(view.eye)[:, None] + headings[:, is_hit] * depths[is_hit]
        self._pixels = np.append(self._pixels, view.pixel_at(hits))

    def new_tree(self) -> Octree:
        side = self.hidden_side * _COARSEST
        counts = np.ceil((self.estimate.half + self.hidden_side * 2) / side).astype(int) * 2 + 2
        return Octree(self.estimate.middle, side, counts)

    def calibrate(self, most_cells: int, threads: int) -> Work[None]:
        """Counts the cells that this shape needs for each that faces the camera, in a trial with much wider ones."""
        self.widen_to_fit(most_cells)
        self.widest *= _TRIAL_WIDENING
        yield from (tree := self.new_tree()).grow(self.sample, threads, math.inf)
        if fine := tree.count_finer_than(self.hidden_side / 1.5):
            self._cells_per_face = fine / self._faces
        self.widest = self._finest

    @property
    def expected_cells(self) -> float:
        return self._faces * self._cells_per_face

    @property
    def _faces(self) -> float:
        """Returns about how many cells face the cameras."""
        finest = np.maximum(self._pixels * self.widest, self.estimate.ulp * LEAST_ULPS)
        sides = self.hidden_side * 2 ** np.floor(np.log2(np.minimum(finest / self.hidden_side, 1)))
        return float(np.square(self._pixels * RAY_SPACING / sides).sum()) + 1

    def widen_to_fit(self, most_cells: int) -> None:
        while self.expected_cells > most_cells and (self._pixels * self.widest < self.hidden_side).any():
            self.widest *= 1.02

    def _frames(self, pixels: Sequence[Array]) -> Array:
        """Returns the least that any view's shorter side spans, given the width of each view's pixel."""
        return _least(each * min(view.size) for each, view in zip(pixels, self._views, strict=True))

    def levels(self, pixels: Sequence[Array], sides: Array | float) -> Array:
        """Returns the estimate at which the surface lies, given the width of each view's pixel and the cells' sides."""
        shape, cells = self.estimate.shape, np.minimum(_least(pixels) * self.widest, self.hidden_side)
        return np.maximum(cells, sides) * ((_SHEET_OFFSET if shape.is_hollow else _SOLID_OFFSET) / shape.distance_ratio)

    def gaps(self, places: Array, sides: Array | float, pixels: Sequence[Array] = ()) -> Array:
        """Returns how far some places are outside the surface, as cells with these sides have it."""
        pixels = pixels or [view.pixel_at(places) for view in self._views]
        above = self.estimate(places, self._frames(pixels)) - self.levels(pixels, sides)
        return np.maximum(above * self.estimate.shape.distance_ratio, -DEEPEST * sides)

    def sample(self, places: Array, side: float) -> tuple[Array, Array]:
        """Returns how far outside the surface the middles of some cells are, and whether to split each."""
        shape, pixels = self.estimate.shape, [view.pixel_at(places) for view in self._views]
        gaps, is_coarse = self.gaps(places, side, pixels), side > self.hidden_side * 1.5
        is_near = gaps < side * _NEAR * (shape.distance_ratio if is_coarse else 1)
        splits = is_near & (gaps > -DEEPEST * side) & is_coarse
        for sight, pixel in zip(self._sights, pixels, strict=True) if side > self.estimate.ulp * LEAST_ULPS else ():
            excess = side / (pixel * self.widest)
            unsure = np.flatnonzero(is_near & ~splits & (excess > np.where(gaps > -_NEAR * side, 1, 2)))
            splits[unsure] = sight.touches(
                places[:, unsure], np.minimum(excess[unsure] * _HALO_GROWTH, _WIDEST_HALO) * side
            )
        return gaps, splits
