"""Unwraps any mesh to a UV map with no overlap.

Faces that touch, and that point along the same axis, are projected together as one chart (a UV island).
"""

from typing import NamedTuple

import numpy as np

from ...backends.arrays import Array
from . import texels

_MOST_SPLITS = 12
_OVERLAP_PROBE = (1024, 1024)
_ROTATIONS = np.exp(1j * np.linspace(0, np.pi / 2, 12, endpoint=False))
_WIDEST_GUTTER = 0.3  # as a fraction of a chart's side, if all charts were the same size


class Faces(NamedTuple):
    """A polygon mesh, as arrays indexed by face corner, and its triangulation."""

    points: Array  # each corner's position
    edges: Array  # the index of each corner's edge
    owners: Array  # the index of each corner's face
    triangles: Array  # three corner indices per triangle


def unwrap(faces: Faces, gutter: float) -> Array:
    """Returns a UV for each corner, in the unit square.

    Charts lie `gutter` apart, unless there are too many for that.
    """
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
        charts = _connected_charts(faces, kinds)
        placed = _pack_charts(flat, charts[faces.owners], gutter)
        uvs = np.stack([placed.real, placed.imag], 1)
        folded = np.isin(charts, charts[_overlapping(uvs[faces.triangles], triangle_owners)])
        if not folded.any():
            break
        # A chart that overlaps itself, as a spiral ramp does, is cut in two at its mean depth.
        middles = np.bincount(charts, depths) / np.bincount(charts)
        kinds = charts * 2 + (folded & (depths > middles[charts]))
    return uvs


def _connected_charts(faces: Faces, kinds: Array) -> Array:
    """Returns each face's chart, numbered from 0. A chart is a connected set of faces of the same kind."""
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
    """Returns faces that share a texel with another face."""
    last, first = texels.rasterize(uvs, _OVERLAP_PROBE), texels.rasterize(uvs[::-1], _OVERLAP_PROBE)
    above, below = owners[last[last >= 0]], owners[::-1][first[last >= 0]]
    return above[above != below]


def _pack_charts(flat: Array, charts: Array, gutter: float) -> Array:
    """Packs the charts into the unit square, and returns each corner's UV as a complex number.

    Each chart is rotated to its smallest bounding box, and the boxes are packed on shelves at the largest scale that
    fits.
    """
    order = np.argsort(charts)
    starts = np.searchsorted(charts[order], np.arange(charts.max() + 1))

    def corners_and_sizes(places: Array) -> tuple[Array, Array]:
        low, high = (
            pick.reduceat(places.real[order], starts) + 1j * pick.reduceat(places.imag[order], starts)
            for pick in (np.minimum, np.maximum)
        )
        return low, high - low

    tried = np.stack([corners_and_sizes(flat * rotation)[1] for rotation in _ROTATIONS])
    best = (tried.real * tried.imag).argmin(0)
    sizes = tried[best, np.arange(len(best))]
    flat = flat * (_ROTATIONS[best] * np.where(sizes.imag > sizes.real, 1j, 1))[charts]
    low, sizes = corners_and_sizes(flat)
    gap = min(gutter, _WIDEST_GUTTER / np.sqrt(len(sizes))) * (1 + 1j)
    fitting, too_large = 0.0, (1 - gap.real) / max(sizes.real.max(), 1e-30)
    for _ in range(16):
        scale = (fitting + too_large) / 2
        fitting, too_large = (scale, too_large) if _pack_shelves(sizes * scale + gap)[1] <= 1 else (fitting, scale)
    return (flat - low[charts]) * fitting + _pack_shelves(sizes * fitting + gap)[0][charts] + gap / 2


def _pack_shelves(sizes: Array) -> tuple[Array, float]:
    """Packs boxes on shelves of length 1, tallest first. Returns their lower left corners and the total height."""
    order = np.argsort(-sizes.imag, kind="stable")
    ends = np.concatenate([[0], np.cumsum(sizes.real[order])])
    corners, start, height = np.empty_like(sizes), 0, 0.0
    while start < len(order):
        stop = max(int(np.searchsorted(ends, ends[start] + 1, "right")) - 1, start + 1)
        corners[order[start:stop]] = ends[start:stop] - ends[start] + 1j * height
        start, height = stop, height + sizes.imag[order[start]]
    return corners, height
