"""Thickens a shape's thin parts and hollows it, on a dense grid of its distances from the surface, in cells."""

import math
from collections.abc import Callable

import numpy as np

from ...backends.arrays import Array
from ...errors import InputError
from .lattice import VoxelLattice, Work, in_chunks

_BLOCK = 4  # A block of this many cells along each side is skipped if its middle is far outside.
_THINNEST_SHELL = 1.5  # in cells. A thinner one would break into holes.
_TO_SURFACE = 0.75  # The surface mostly lies within this many cells of the nearest point outside it.
_BLUNT = 1.6  # A part is thin if it lies this many half walls from any thick one. Less would swell every sharp edge.


def dense_gaps(lattice: VoxelLattice, measure: Callable[[Array], Array], threads: int) -> Work[Array]:
    """Returns the distance outside the surface at each of the lattice's points. Far ones get just a lower bound."""
    counts = [-(-each // _BLOCK) for each in lattice.shape]
    gaps = measure(np.indices(counts).reshape(3, -1) * _BLOCK + _BLOCK // 2).astype(np.float32).reshape(counts)
    is_near = gaps < _BLOCK * 1.5
    is_near[-1], is_near[:, -1], is_near[..., -1] = True, True, True  # Their middles may lie beyond the lattice.
    blocks = np.ix_(*(np.arange(side) // _BLOCK for side in lattice.shape))
    gaps, keys = np.ascontiguousarray(gaps[blocks]), np.flatnonzero(is_near[blocks])

    def fill(chunk: slice) -> None:
        gaps.put(keys[chunk], measure(lattice.indices(keys[chunk])))

    yield from in_chunks(fill, len(keys), threads)
    return gaps


def _distances(to: Array, most: float) -> Work[Array]:
    """Returns each point's distance from the nearest of some points. It is exact up to `most`, and larger beyond."""
    reach = math.ceil(most) + 1
    kind = np.min_scalar_type(2 * (reach + 1) ** 2).type
    squares = np.where(to, kind(0), kind((reach + 1) ** 2))
    for axis in range(3):
        before, after = np.moveaxis(squares.copy(), axis, 0), np.moveaxis(squares, axis, 0)
        for step in range(1, reach + 1):
            np.minimum(after[step:], before[:-step] + kind(step * step), out=after[step:])
            np.minimum(after[:-step], before[step:] + kind(step * step), out=after[:-step])
            yield
    return np.sqrt(squares, dtype=np.float32)


def _smoothed(field: Array) -> Array:
    """Blurs away the steps that a distance between lattice points has."""
    for axis in range(3):
        rows = np.moveaxis(field, axis, 0)
        rows[1:-1] = (rows[:-2] + rows[2:]) * 0.25 + rows[1:-1] * 0.5
    return field


def thickened(gaps: Array, wall: float) -> Work[Array]:
    """Returns the distances for the shape with each part that is thinner than `wall` swollen to that."""
    is_solid, radius = gaps <= 0, wall / 2
    is_core = (yield from _distances(~is_solid, radius)) > radius + 0.5
    is_thin = is_solid & ((yield from _distances(is_core, radius * _BLUNT + 1)) > radius * _BLUNT + 1)
    return np.minimum(gaps, _smoothed((yield from _distances(is_thin, radius + 1))) - max(radius, 1))


def hollowed(gaps: Array, wall: float, drain: float) -> Work[Array]:
    """Returns the distances for a shell of this thickness, with a hole as wide as `drain` down from its cavity."""
    wall = max(wall, _THINNEST_SHELL)
    depths = _smoothed((yield from _distances(gaps > 0, wall + 3))) - (wall + _TO_SURFACE)
    inside = np.argwhere(depths > 1)
    if not len(inside):
        raise InputError("The shape is too thin to hollow. Make it larger, or its wall thinner.")
    x, y, z = inside[np.square(inside - inside.mean(0)).sum(1).argmin()]
    across, along, up = np.ogrid[tuple(map(slice, gaps.shape))]
    hole = np.minimum(drain / 2 - np.hypot(across - x, along - y), z + 0.5 - up, dtype=np.float32)
    return np.maximum(gaps, np.maximum(depths, hole))
