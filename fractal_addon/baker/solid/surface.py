"""Finds the cells that a surface passes through, while sampling few others.

Coarse cells are subdivided only where the distance estimate says that the shape may be. That gives a seed cell on every
piece, and from each seed the surface is followed from cell to cell. So the mesh is closed however wrong the estimate
is. A speck or a cavity less than two cells wide, or a cavity deep inside, may be missed.
"""

from collections.abc import Callable

import numpy as np

from ...backends.arrays import Array
from .cubes import CORNERS, FACE_MASKS
from .lattice import VoxelLattice, Work, in_chunks
from .sparse import SparseSamples, distinct

_COARSEST = 16  # roughly the fewest cells along the longest side of the coarsest grid
_CELLS_AT_ONCE = 65_536
_NEAR = 0.9  # No point in a cell is further than this many cell widths from its nearest corner.
_IS_SEEN = 1


class Isosurface:
    """The cells of a lattice that a surface crosses, and the samples at their corners. `find` fills them in.

    `measure` returns the distance outside the surface, in cells, for indices of shape (3, n).
    """

    def __init__(self, lattice: VoxelLattice, measure: Callable[[Array], Array], threads: int) -> None:
        self.lattice, self._measure, self._threads = lattice, measure, threads
        self.corner_keys = (CORNERS @ lattice.strides)[:, None]
        self.samples = SparseSamples(int(np.prod(lattice.shape)))
        self.cells: list[tuple[Array, Array]] = []  # batches of cells, as lowest corners' keys and marching cubes cases
        self.sample_count = 0

    @property
    def cell_count(self) -> int:
        return sum(len(keys) for keys, _ in self.cells)

    def find(self) -> Work[None]:
        """Flood-fills along the surface from the seed cells, and adds each cell that it reaches to `cells`."""
        waiting = [(yield from self._seed_cells())]
        while waiting:
            wave = yield from self._unseen(np.concatenate(waiting))
            waiting = []
            for start in range(0, len(wave), _CELLS_AT_ONCE):
                waiting.append((yield from self._visit(wave[start : start + _CELLS_AT_ONCE])))

    def _unseen(self, keys: Array) -> Work[Array]:
        """Returns the distinct cells among `keys` that have not been seen yet, and marks them as seen."""
        keys.sort()  # Sorting also keeps neighbours together in the CPU cache.
        yield
        keys = keys[np.diff(keys, prepend=-1) > 0]
        addresses = self.samples.addresses(keys)
        is_new = self.samples.flags.take(addresses) == 0
        self.samples.flags[addresses] = _IS_SEEN
        return keys[is_new]

    def _visit(self, keys: Array) -> Work[Array]:
        """Records these cells and their cases, and returns the neighbours into which the surface continues."""
        cases = _cases((yield from self._values(self.samples, keys + self.corner_keys, self.lattice, 1)))
        self.cells.append((keys, cases))
        steps = [sign * stride for stride in self.lattice.strides for sign in (-1, 1)]
        solid = [cases & mask for mask in FACE_MASKS]
        return np.concatenate(
            [
                keys[(each != 0) & (each != mask)] + step
                for each, mask, step in zip(solid, FACE_MASKS, steps, strict=True)
            ]
        )

    def _values(self, samples: SparseSamples, keys: Array, lattice: VoxelLattice, spacing: int) -> Work[Array]:
        """Returns the distances at points of a lattice that is `spacing` times as coarse, measuring each only once."""
        addresses = samples.addresses(keys.ravel())
        unknown = np.flatnonzero(np.isnan(samples.values.take(addresses)))
        unknown = unknown.take(distinct(addresses.take(unknown), samples.scratch))

        def measure(chunk: slice) -> None:
            chosen = unknown[chunk]
            samples.values[addresses.take(chosen)] = self._measure(lattice.indices(keys.take(chosen)) * spacing)

        yield from in_chunks(measure, len(unknown), self._threads)
        self.sample_count += len(unknown)
        return samples.values.take(addresses).reshape(keys.shape)

    def _seed_cells(self) -> Work[Array]:
        """Returns cells that the surface is sure to cross, found by subdividing a coarse grid."""
        spacing = 1 << max((max(self.lattice.shape) // _COARSEST).bit_length() - 1, 0)
        cells: Array = np.indices([-(-(count - 1) // spacing) for count in self.lattice.shape]).reshape(3, -1)
        found = []
        while True:
            lattice = VoxelLattice(
                (0, 0, 0), spacing, tuple(-(-(count - 1) // spacing) + 2 for count in self.lattice.shape)
            )
            samples, near = SparseSamples(int(np.prod(lattice.shape))), [cells[:, :0]]
            for start in range(0, cells.shape[1], _CELLS_AT_ONCE):
                some = cells[:, start : start + _CELLS_AT_ONCE]
                keys = lattice.strides @ some + (CORNERS @ lattice.strides)[:, None]
                values = yield from self._values(samples, keys, lattice, spacing)
                if spacing <= 2:
                    found.append((yield from self._cells_on_cut_edges(some * spacing, values <= 0, spacing)))
                else:
                    near.append(some[:, (values.min(0) < _NEAR * spacing) & (values.max(0) > 0)])
            if spacing <= 2:
                return np.concatenate([np.empty(0, np.int64), *found])
            halves = np.concatenate(near, 1).astype(np.int32)[:, :, None] * 2 + CORNERS.T[:, None].astype(np.int32)
            cells, spacing = halves.reshape(3, -1), spacing // 2
            cells = cells[:, (cells * spacing < np.array(self.lattice.shape)[:, None] - 1).all(0)]

    def _cells_on_cut_edges(self, lowest: Array, is_solid: Array, spacing: int) -> Work[Array]:
        """Returns a fine cell on each coarse edge along Z that the surface cuts.

        Every piece has a top, so edges along Z are enough to find them all.
        """
        cut = is_solid[0] != is_solid[1]
        keys = self.lattice.strides @ lowest[:, cut].astype(np.int64)
        if spacing == 1:
            return keys
        return keys + (((yield from self._values(self.samples, keys + 1, self.lattice, 1)) <= 0) == is_solid[0][cut])


def _cases(values: Array) -> Array:
    """Returns each cell's marching cubes case, from the distances at its eight corners."""
    return (np.less_equal(values, 0).view(np.uint8) << np.arange(8, dtype=np.uint8)[:, None]).sum(0, np.uint8)
