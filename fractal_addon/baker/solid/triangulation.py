"""Builds the vertices and triangles of the cells that a surface passes through."""

from collections.abc import Callable

import numpy as np

from ...backends.arrays import Array
from . import cubes
from .lattice import Work
from .surface import Isosurface

_MARGIN = 0.02  # Vertices stay this fraction of a cell from its corners, as an STL file merges vertices that coincide.
_TRIANGLES_AT_ONCE = 500_000
_BITS = np.arange(256)[:, None] >> np.array([0, *cubes.AXIS_BITS]) & 1
# Each cell owns the vertices on the three edges from its lowest corner. This tells which of them each case has.
_OWNED = _BITS[:, 1:] != _BITS[:, :1]
_RANKS = (np.cumsum(_OWNED, 1) - _OWNED).astype(np.uint8)


def vertices(surface: Isosurface) -> Work[Array]:
    """Returns a vertex for each lattice edge that the surface cuts, in shape (n, 3)."""
    lattice, samples, done = surface.lattice, surface.samples, 0
    found = np.empty((sum(int(_OWNED.sum(1).take(cases).sum()) for _, cases in surface.cells), 3), np.float32)
    for keys, cases in surface.cells:
        owners, axes = np.divmod(np.flatnonzero(_OWNED.take(cases, 0)), 3)
        starts = keys.take(owners)
        near, far = (
            samples.values.take(samples.addresses(each)) for each in (starts, starts + lattice.strides.take(axes))
        )
        indices = lattice.indices(starts).astype(float)
        indices[axes, np.arange(len(axes))] += (near / (near - far)).clip(_MARGIN, 1 - _MARGIN)
        found[done : done + len(axes)] = lattice.places(indices).T
        done += len(axes)
        yield
    return found


def triangles(surface: Isosurface) -> Work[Array]:
    """Returns the triangles' vertex indices, in shape (n, 3), counter-clockwise as seen from outside.

    It overwrites the surface's samples, so `vertices` must be called first.
    """
    samples, (counts, corners, axes), done = surface.samples, cubes.triangles(), 0
    for keys, cases in surface.cells:
        addresses, owned = samples.addresses(keys), _OWNED.sum(1).take(cases)
        samples.scratch[addresses], samples.flags[addresses] = done + np.cumsum(owned) - owned, cases
        done += int(owned.sum())
        yield
    found, done = np.empty((sum(int(counts.take(cases).sum()) for _, cases in surface.cells), 3), np.int32), 0
    offsets = surface.corner_keys.take(corners)
    for keys, cases in surface.cells:
        each = counts.take(cases)
        rows = cubes.rows_of(cases, each)
        owners = samples.addresses(np.repeat(keys, each)[:, None] + offsets.take(rows, 0))
        ranks = _RANKS.take(samples.flags.take(owners).astype(np.int32) * 3 + axes.take(rows, 0))
        np.add(samples.scratch.take(owners), ranks, out=found[done : done + len(rows)])
        done += len(rows)
        yield
    return found


def facing_of(points: Array, triangles: Array) -> Callable[[slice], Array]:
    """Returns a function that gives the normals of a slice of the points, in shape (3, n).

    For speed, each point takes the normal of just one of its triangles.
    """
    owners, numbers = np.zeros(len(points), np.int32), np.arange(len(triangles), dtype=np.int32)
    for start in range(0, len(triangles), _TRIANGLES_AT_ONCE):
        owners[triangles[start : start + _TRIANGLES_AT_ONCE]] = numbers[start : start + _TRIANGLES_AT_ONCE, None]

    def facing(chunk: slice) -> Array:
        a, b, c = points.take(triangles.take(owners[chunk], 0).T, 0)
        normals = np.cross((b - a).T, (c - a).T, axis=0).astype(float)
        return normals / np.maximum(np.sqrt(np.square(normals).sum(0)), 1e-300)

    return facing
