"""Readying a mesh for print: no loose crumbs, and no cavities to trap resin."""

import numpy as np

from ...backends.arrays import Array
from .lattice import Work

_LEAST_SHARE = 0.05  # of the largest piece's volume. Less is a crumb
_AT_ONCE = 500_000


def printable(points: Array, triangles: Array) -> Work[tuple[Array, Array]]:
    """The points and the triangles that are kept."""
    pieces = yield from _pieces(len(points), triangles)
    volumes, middle = np.zeros(pieces.max() + 1), points[0].astype(float)
    for some in _slices(triangles):
        a, b, c = (points.take(corner, 0) - middle for corner in some.T)
        volumes += np.bincount(pieces.take(some[:, 0]), (np.cross(a, b) * c).sum(1), len(volumes))
        yield
    is_kept = volumes >= volumes.max() * _LEAST_SHARE  # a cavity faces inward, so its volume is negative
    for piece in np.flatnonzero(is_kept).tolist():
        is_kept[piece] = not _is_enclosed(piece, points, pieces, is_kept)
        yield
    stays = is_kept.take(pieces)
    numbers, done = np.cumsum(stays, dtype=np.int32) - 1, 0
    for some in _slices(triangles):
        kept = numbers.take(some[stays.take(some[:, 0])])
        triangles[done : done + len(kept)] = kept
        done += len(kept)
        yield
    return points[stays], triangles[:done]


def _slices(triangles: Array) -> list[Array]:
    return np.array_split(triangles, len(triangles) // _AT_ONCE + 1)


def _pieces(count: int, triangles: Array) -> Work[Array]:
    """For each vertex, the number of its piece. Each round hangs one tree of vertices from another that it touches."""
    roots = np.arange(count, dtype=np.int32)
    edges = [(some[:, 0], some[:, corner]) for some in _slices(triangles) for corner in (1, 2)]
    while edges:
        hung, open_edges = roots.copy(), []
        for first, second in edges:
            a, b = roots.take(first), roots.take(second)
            if (differ := a != b).any():
                a, b = a[differ], b[differ]
                hung[np.maximum(a, b)] = np.minimum(a, b)
                open_edges.append((first, second) if differ.mean() > 0.5 else (a, b))
            yield
        while not np.array_equal(roots := hung.take(hung), hung):
            hung = roots
            yield
        edges = open_edges
    return (np.cumsum(roots == np.arange(count), dtype=np.int32) - 1).take(roots)


def _is_enclosed(piece: int, points: Array, pieces: Array, is_kept: Array) -> bool:
    """Whether it floats in a cavity. Its top is on an upright edge of the lattice, where others cross too."""
    top = points[np.where(pieces == piece, points[:, 2], -np.inf).argmax()]
    above = (points[:, 0] == top[0]) & (points[:, 1] == top[1]) & (points[:, 2] > top[2])
    return bool((np.bincount(pieces[above], minlength=len(is_kept))[is_kept] % 2).any())
