"""A closed mesh from an octree that holds one sample in the middle of each leaf.

Around each corner of a leaf lie eight leaves, or fewer where a large one fills several of those places. Their middles
are the corners of a "dual cell". Marching cubes on the dual cells leaves no crack between leaves of any sizes.
"""

import itertools
from collections.abc import Callable, Iterator

import numpy as np

from ...backends.arrays import Array
from . import cubes
from .cubes import CORNERS
from .lattice import Work, in_chunks
from .sparse import distinct

# A sampler takes the middles of some cells, in shape (3, n), and their side. It returns each one's distance outside the
# surface, and whether to split it.
Sampler = Callable[[Array, float], tuple[Array, Array]]
Measure = Callable[[Array, Array], Array]  # It returns just those distances, and takes a side for each place.

_SOLID, _EMPTY, _SPLIT = 1, 2, 4
_CELLS_AT_ONCE = 20_000
_MARGIN = 0.001  # Vertices stay this share of an edge from its ends. More would show as steps on a smooth surface.
_OFFSETS = (CORNERS - 0.5).T
# A dual cell's 64 children lie in a block of 4 x 4 x 4. The eight dual cells that replace it read 3 x 3 x 3 of those.
_BLOCK = np.array(list(itertools.product((1, 2, 3), repeat=3)))
_PARENTS, _CHILDREN = (_BLOCK // 2) @ cubes.AXIS_BITS, (_BLOCK % 2) @ cubes.AXIS_BITS
_FINER_CELLS = (CORNERS[:, None] + CORNERS) @ (9, 3, 1)
_BIT_COUNTS = np.array([each.bit_count() for each in range(64)], np.uint8)


class Octree:
    """Cells are numbered in families of eight, from the coarsest level to the finest."""

    def __init__(self, middle: Array, side: float, counts: Array) -> None:
        """Starts with a grid of `counts` cells of this side, which are even. The outermost stay whole and empty."""
        self._side, self._counts = side, counts
        self._corner = middle[:, None] - counts[:, None] * (side / 2)
        self.size = 0

    def grow(self, sample: Sampler, threads: int, most_cells: float) -> Work[bool]:
        """Samples the cells level by level, and splits those that the sampler asks for. Tells whether all fitted."""
        parents = self._corner + (np.indices(tuple(self._counts // 2)).reshape(3, -1) * 2 + 1) * self._side
        side, levels = self._side, list[tuple[Array, ...]]()
        while parents.size:
            if self.size + parents.shape[1] * 8 > most_cells:
                return False
            gaps, splits = yield from _sample_families(parents, side, sample, threads)
            if not levels:
                border = np.ones(self._counts, bool)
                border[1:-1, 1:-1, 1:-1] = False
                gaps[self._grid[border]], splits[self._grid[border]] = side, False
            levels.append((parents, np.full(parents.shape[1], side), gaps, splits))
            self.size += len(gaps)
            split = np.flatnonzero(splits)
            parents, side = parents[:, split >> 3] + _OFFSETS[:, split & 7] * side, side / 2
        self._parents, self._sides, self._gaps, splits = (
            np.concatenate(each, -1) for each in zip(*levels, strict=True)
        )
        del levels
        self._states = np.where(splits, np.uint8(_SPLIT), np.uint8(_SOLID) + (self._gaps > 0))
        self._first_children = np.cumsum(splits, dtype=np.int32)
        self._first_children *= 8
        self._first_children += self._grid.size - 8
        return True

    def count_finer_than(self, side: float) -> int:
        return int((self._sides < side).sum()) * 8

    @property
    def _grid(self) -> Array:
        """Returns the numbers of the coarsest cells, by their place in the grid."""
        families = np.arange(self._counts.prod(), dtype=np.int32).reshape(*self._counts // 2, 2, 2, 2)
        return families.transpose(0, 3, 1, 4, 2, 5).reshape(self._counts)

    def _middles(self, cells: Array) -> Array:
        return self._parents.take(cells >> 3, 1) + _OFFSETS.take(cells & 7, 1) * self._sides.take(cells >> 3)

    def _crossed_cells(self, cells: Array) -> Iterator[Array]:
        """Yields batches of the dual cells within these that the surface crosses. Each has the shape (8, n)."""
        states = np.bitwise_or.reduce(self._states.take(cells))
        yield cells[:, states == _SOLID | _EMPTY]
        split = cells[:, states >= _SPLIT]
        for start in range(0, split.shape[1], _CELLS_AT_ONCE):
            some = split[:, start : start + _CELLS_AT_ONCE]
            is_split = self._states.take(some) == _SPLIT
            firsts, is_new = np.where(is_split, self._first_children.take(some), some), is_split[_PARENTS]
            block = firsts[_PARENTS] + is_new * _CHILDREN[:, None].astype(np.int32)
            states, finer = self._states.take(block), []
            for rows in _FINER_CELLS:  # One that holds no new cell is flat, and has no surface.
                is_kept = (np.bitwise_or.reduce(states[rows]) > _EMPTY) & is_new[rows].any(0)
                finer.append(block.take(np.flatnonzero(is_kept) + rows[:, None] * len(is_kept)))
            yield from self._crossed_cells(np.concatenate(finer, 1))

    def surface(self, measure: Measure, threads: int) -> Work[tuple[Array, Array]]:
        """Returns the vertices and the triangles.

        A vertex lies between two leaves. The later of those is no larger, so it has one neighbour on that side, and
        owns the vertex. Until all are found, a vertex goes by its owner times eight, plus the number of that side.
        """
        windows = np.lib.stride_tricks.sliding_window_view(self._grid, (2, 2, 2))
        owned, scratch = np.zeros(self.size, np.uint8), np.empty(self.size, np.int32)
        # These grow in place. Lists of batches would leave hundreds of megabytes of gaps in the heap.
        corners, found, found_others = bytearray(), bytearray(), bytearray()
        for cells in self._crossed_cells(windows.reshape(-1, 8).T):
            names, others = self._triangles_in(cells)
            corners += names.tobytes()
            # The cells around an edge share its vertex, and each has it in several triangles.
            is_new = owned.take(names >> 3) >> (names & 7) & 1 == 0
            names, others = names[is_new], others[is_new]
            for side in range(6):
                chosen = np.flatnonzero(names & 7 == side)
                chosen = chosen.take(distinct(names.take(chosen) >> 3, scratch))
                owned[names.take(chosen) >> 3] |= 1 << side
                found += names.take(chosen).tobytes()
                found_others += others.take(chosen).tobytes()
            yield
        starts = np.cumsum(_BIT_COUNTS.take(owned), dtype=np.int32, out=scratch)

        def numbered(names: Array) -> Array:
            return starts.take(names >> 3) - _BIT_COUNTS.take(owned.take(names >> 3) >> (names & 7))

        points = np.empty((starts[-1], 3), np.float32)
        triangles, vertices, neighbours = (np.frombuffer(each, np.int32) for each in (corners, found, found_others))

        def place(chunk: slice) -> None:
            points[numbered(vertices[chunk])] = self._crossings(vertices[chunk] >> 3, neighbours[chunk], measure).T

        def renumber(chunk: slice) -> None:
            triangles[chunk] = numbered(triangles[chunk])

        yield from in_chunks(place, len(points), threads)
        yield from in_chunks(renumber, len(triangles), threads)
        return points, triangles.reshape(-1, 3)

    def _triangles_in(self, cells: Array) -> tuple[Array, Array]:
        """Returns the names of the triangles' vertices, and for each the leaf that does not own it."""
        counts, corners, axes = cubes.triangles()
        cases = np.packbits(self._states.take(cells) == _SOLID, 0, "little")[0]
        each = counts.take(cases)
        rows, columns = cubes.rows_of(cases, each), np.repeat(np.arange(len(cases)), each)[:, None]
        low, axis = corners.take(rows, 0), axes.take(rows, 0)
        first, second = cells[low, columns], cells[low + (4 >> axis), columns]
        names = np.maximum(first, second) << 3 | axis * 2 + (first > second)
        has_area = (names != np.roll(names, 1, 1)).all(1)
        return names[has_area].astype(np.int32, copy=False), np.minimum(first, second)[has_area]

    def _crossings(self, first: Array, second: Array, measure: Measure) -> Array:
        """Returns where the surface lies between pairs of leaves.

        An estimate is true only outside the shape, and turns back beyond a thin sheet. So a first guess is measured,
        and mended by the slope from the outer leaf.
        """
        outer = np.where(self._gaps.take(first) > 0, first, second)
        inner = first + second - outer
        gaps, start = self._gaps.take(outer), self._middles(outer)
        edges, guess = self._middles(inner) - start, gaps / (gaps - self._gaps.take(inner))
        drop = gaps - measure(start + edges * guess, self._sides.take(first >> 3))
        share = guess * gaps / np.maximum(drop, gaps * 0.5 + 1e-30)
        return start + edges * share.clip(_MARGIN, 1 - _MARGIN)


def _sample_families(parents: Array, side: float, sample: Sampler, threads: int) -> Work[tuple[Array, Array]]:
    """Samples the eight cells around each of these places."""
    gaps, splits = np.empty(parents.shape[1] * 8, np.float32), np.empty(parents.shape[1] * 8, bool)

    def measure(chunk: slice) -> None:
        cells = np.arange(chunk.start, chunk.stop)
        gaps[chunk], splits[chunk] = sample(parents.take(cells >> 3, 1) + _OFFSETS.take(cells & 7, 1) * side, side)

    yield from in_chunks(measure, len(gaps), threads)
    return gaps, splits
