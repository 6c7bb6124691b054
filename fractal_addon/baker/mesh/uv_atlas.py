"""A UV map with no overlap, for any mesh. Faces that touch and face the same way are flattened together."""

from typing import NamedTuple

import numpy as np

from ...backends.arrays import Array
from . import texels

_MOST_SPLITS = 12
_PROBE = (1024, 1024)
_TURNS = np.exp(1j * np.linspace(0, np.pi / 2, 12, endpoint=False))
_WIDEST_GUTTER = 0.3  # of the side that a chart would have, if all were alike


class Faces(NamedTuple):
    points: Array  # for each corner
    edges: Array  # the number of each corner's edge
    owners: Array  # and of its face
    triangles: Array  # three corners each


def unwrap(faces: Faces, gutter: float) -> Array:
    """A UV for each corner, within the unit square. Charts lie `gutter` apart, unless there are too many for that."""
    a, b, c = faces.points[faces.triangles.T]
    triangle_owners = faces.owners[faces.triangles[:, 0]]
    normals = np.stack([np.bincount(triangle_owners, part) for part in np.cross(b - a, c - a).T], 1)
    axes = abs(normals).argmax(1)
    faces_away = normals[np.arange(len(axes)), axes] < 0
    depth, across, up = (faces.points[np.arange(len(faces.points)), (axes[faces.owners] + n) % 3] for n in range(3))
    flat = np.where(faces_away[faces.owners], -across, across) + 1j * up
    depths = np.bincount(faces.owners, depth) / np.bincount(faces.owners)
    kinds = axes * 2 + faces_away
    for _ in range(_MOST_SPLITS):
        charts = _connected(faces, kinds)
        placed = _packed(flat, charts[faces.owners], gutter)
        uvs = np.stack([placed.real, placed.imag], 1)
        folded = np.isin(charts, charts[_overlapping(uvs[faces.triangles], triangle_owners)])
        if not folded.any():
            break
        # What winds over itself, as a spiral ramp does, is cut half way down.
        middles = np.bincount(charts, depths) / np.bincount(charts)
        kinds = charts * 2 + (folded & (depths > middles[charts]))
    return uvs


def _connected(faces: Faces, kinds: Array) -> Array:
    """Each face's chart, numbered from 0. A chart's faces are of one kind."""
    order = np.lexsort((kinds[faces.owners], faces.edges))
    first, second = faces.owners[order[:-1]], faces.owners[order[1:]]
    joined = (np.diff(faces.edges[order]) == 0) & (kinds[first] == kinds[second])
    first, second, roots = first[joined], second[joined], np.arange(len(kinds))
    while (roots[first] != roots[second]).any():
        np.minimum.at(roots, np.maximum(roots[first], roots[second]), np.minimum(roots[first], roots[second]))
        while (roots != roots[roots]).any():
            roots = roots[roots]
    return np.unique(roots, return_inverse=True)[1]


def _overlapping(uvs: Array, owners: Array) -> Array:
    """Faces that share a texel with another."""
    last, first = texels.rasterize(uvs, _PROBE), texels.rasterize(uvs[::-1], _PROBE)
    above, below = owners[last[last >= 0]], owners[::-1][first[last >= 0]]
    return above[above != below]


def _packed(flat: Array, charts: Array, gutter: float) -> Array:
    """Each chart is turned to lie in its smallest box, and the boxes stand on shelves."""
    order = np.argsort(charts)
    starts = np.searchsorted(charts[order], np.arange(charts.max() + 1))

    def boxes(places: Array) -> tuple[Array, Array]:
        low, high = (
            pick.reduceat(places.real[order], starts) + 1j * pick.reduceat(places.imag[order], starts)
            for pick in (np.minimum, np.maximum)
        )
        return low, high - low

    tried = np.stack([boxes(flat * turn)[1] for turn in _TURNS])
    best = (tried.real * tried.imag).argmin(0)
    sizes = tried[best, np.arange(len(best))]
    flat = flat * (_TURNS[best] * np.where(sizes.imag > sizes.real, 1j, 1))[charts]
    low, sizes = boxes(flat)
    gap = min(gutter, _WIDEST_GUTTER / np.sqrt(len(sizes))) * (1 + 1j)
    fitting, too_large = 0.0, (1 - gap.real) / max(sizes.real.max(), 1e-30)
    for _ in range(16):
        scale = (fitting + too_large) / 2
        fitting, too_large = (scale, too_large) if _shelved(sizes * scale + gap)[1] <= 1 else (fitting, scale)
    return (flat - low[charts]) * fitting + _shelved(sizes * fitting + gap)[0][charts] + gap / 2


def _shelved(sizes: Array) -> tuple[Array, float]:
    """The lower left corner of each box, on shelves of length 1, and the height of them all."""
    order = np.argsort(-sizes.imag, kind="stable")
    ends = np.concatenate([[0], np.cumsum(sizes.real[order])])
    corners, start, height = np.empty_like(sizes), 0, 0.0
    while start < len(order):
        stop = max(int(np.searchsorted(ends, ends[start] + 1, "right")) - 1, start + 1)
        corners[order[start:stop]] = ends[start:stop] - ends[start] + 1j * height
        start, height = stop, height + sizes.imag[order[start]]
    return corners, height
