"""The grid of points at which a shape is sampled."""

import contextlib
from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from ...backends.arrays import Array, Stop
from ..pool import in_parallel

T = TypeVar("T")
Work = Generator[None, None, T]  # work that yields often, so that it can be cancelled

_CHUNK = 32_768


@dataclass(frozen=True)
class VoxelLattice:
    """A regular 3D grid. A point's key is its flat index, in which Z varies fastest.

    The outermost points always count as outside the shape, which closes the mesh.
    """

    origin: tuple[float, ...]
    step: float
    shape: tuple[int, ...]

    @property
    def strides(self) -> Array:
        return np.array((self.shape[1] * self.shape[2], self.shape[2], 1))

    def indices(self, keys: Array) -> Array:
        """Converts keys to grid indices, of shape (3, n)."""
        rows = keys // self.shape[2]
        x = rows // self.shape[1]
        return np.stack([x, rows - x * self.shape[1], keys - rows * self.shape[2]])

    def places(self, indices: Array) -> Array:
        """Converts grid indices to positions in space."""
        return indices * self.step + np.array(self.origin)[:, None]

    def is_on_the_border(self, indices: Array) -> Array:
        return ((indices <= 0) | (indices >= np.array(self.shape)[:, None] - 1)).any(0)


def in_chunks(work: Callable[[slice], object], count: int, threads: int) -> Work[None]:
    """Calls `work` on slices that cover range(count), in parallel. Each call fills its own slice of some result."""
    parts = max(-(-count // _CHUNK), min(threads, count * 4 // _CHUNK), 1)
    chunks = [slice(count * part // parts, count * (part + 1) // parts) for part in range(parts)]
    if parts > 1:
        with contextlib.closing(in_parallel(work, chunks, threads, Stop())) as results:
            yield from (None for _ in results)
    elif count:
        work(chunks[0])
        yield
