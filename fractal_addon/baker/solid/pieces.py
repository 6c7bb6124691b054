"""Prepares a mesh for 3D printing, by removing small loose pieces and the cavities that would trap resin."""

import numpy as np

from ...backends.arrays import Array
from .lattice import Work

_LEAST_SHARE = 0.05  # A piece with less than this fraction of the largest one's volume is dropped.
_TRIANGLES_AT_ONCE = 500_000


def printable(points: Array, triangles: Array) -> Work[tuple[Array, Array]]:
    """Returns the mesh without small pieces, cavities or pieces inside cavities. It overwrites `triangles`."""
    pieces = yield from _connected_components(len(points), triangles)
    volumes, middle = np.zeros(pieces.max() + 1), points[0].astype(float)
    for some in _in_batches(triangles):
        a, b, c = (points.take(corner, 0) - middle for corner in some.T)
        volumes += np.bincount(pieces.take(some[:, 0]), (np.cross(a, b) * c).sum(1), len(volumes))
        yield
    is_kept = volumes >= volumes.max() * _LEAST_SHARE  # A cavity faces inward, so its volume is negative.
    for piece in np.flatnonzero(is_kept).tolist():
        is_kept[piece] = not _is_enclosed(piece, points, pieces, is_kept)
        yield
    stays = is_kept.take(pieces)
    numbers, done = np.cumsum(stays, dtype=np.int32) - 1, 0
    for some in _in_batches(triangles):
        kept = numbers.take(some[stays.take(some[:, 0])])
        triangles[done : done + len(kept)] = kept
        done += len(kept)
        yield
    return points[stays], triangles[:done]


def count(points: Array, triangles: Array) -> Work[int]:
    return int((yield from _connected_components(len(points), triangles)).max()) + 1


def _in_batches(triangles: Array) -> list[Array]:
    return np.array_split(triangles, len(triangles) // _TRIANGLES_AT_ONCE + 1)


def _connected_components(count: int, triangles: Array) -> Work[Array]:
    """Returns the index of each vertex's connected component.

    This is union-find on arrays: each round attaches trees of vertices to others that they touch.
    """
    roots = np.arange(count, dtype=np.int32)
    edges = [(some[:, 0], some[:, corner]) for some in _in_batches(triangles) for corner in (1, 2)]
    while edges:
        parents, open_edges = roots.copy(), []
        for first, second in edges:
            a, b = roots.take(first), roots.take(second)
            if (differ := a != b).any():
                a, b = a[differ], b[differ]
                parents[np.maximum(a, b)] = np.minimum(a, b)
                open_edges.append((first, second) if differ.mean() > 0.5 else (a, b))
            yield
        while not np.array_equal(roots := parents.take(parents), parents):
            parents = roots
            yield
        edges = open_edges
    return (np.cumsum(roots == np.arange(count), dtype=np.int32) - 1).take(roots)


def _is_enclosed(piece: int, points: Array, pieces: Array, is_kept: Array) -> bool:
    """Tells whether a piece lies inside another kept piece, by counting crossings on a ray up from its top.

    Its top vertex is on a vertical line of the lattice, so every surface that crosses the ray has a vertex on it.
    """
    top = points[np.where(pieces == piece, points[:, 2], -np.inf).argmax()]
    above = (points[:, 0] == top[0]) & (points[:, 1] == top[1]) & (points[:, 2] > top[2])
    return bool((np.bincount(pieces[above], minlength=len(is_kept))[is_kept] % 2).any())
