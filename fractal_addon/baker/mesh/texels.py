"""Rasterizes a mesh's UV map, to find the triangle under each texel."""

from collections.abc import Iterator

import numpy as np

from ...backends.arrays import Array

_ROWS_AT_ONCE = 2_000_000


def _expand_ranges(starts: Array, counts: Array) -> tuple[Array, Array]:
    """Concatenates range(start, start + count) for each pair. Returns each number's pair index, and the numbers."""
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, starts[owners] + np.arange(len(owners)) - np.repeat(np.cumsum(counts) - counts, counts)


def rasterize(uvs: Array, size: tuple[int, int]) -> Array:
    """Returns the index of the triangle under each texel, or -1, top row first. `uvs` has shape (triangles, 3, 2)."""
    owners = np.full(size[::-1], -1, np.int32)
    for triangles, rows, left, right in _spans(uvs, size):
        spans, columns = _expand_ranges(left, right - left)
        owners[rows[spans], columns] = triangles[spans]
    return owners


def overlap(uvs: Array, size: tuple[int, int]) -> float:
    """Returns the mean number of extra triangles on each covered texel, which is 0 if no UVs overlap."""
    total = sum(int((right - left).sum()) for _, _, left, right in _spans(uvs, size))
    return total / int((rasterize(uvs, size) >= 0).sum()) - 1 if total else 0


def specks(uvs: Array, covered: Array) -> tuple[Array, Array]:
    """Returns the triangles whose centres lie in uncovered texels, and the flat index of each one's texel.

    This finds the islands that are so small or thin that they miss every texel's centre.
    """
    height, width = covered.shape
    u, v = uvs.mean(1).T
    triangles = np.flatnonzero((u >= 0) & (u < 1) & (v > 0) & (v <= 1) & has_area(uvs))
    texels = ((1 - v[triangles]) * height).astype(np.int64) * width + (u[triangles] * width).astype(np.int64)
    is_free = ~covered.ravel()[texels]
    return triangles[is_free], texels[is_free]


def has_area(uvs: Array) -> Array:
    a, b = uvs[:, 1] - uvs[:, 0], uvs[:, 2] - uvs[:, 0]
    return a[:, 0] * b[:, 1] != a[:, 1] * b[:, 0]


def _spans(uvs: Array, size: tuple[int, int]) -> Iterator[tuple[Array, Array, Array, Array]]:
    """Yields scanline spans in batches, as arrays of triangle, row, first column and the column past the last."""
    width, height = size
    x, y = uvs[..., 0] * width - 0.5, (1 - uvs[..., 1]) * height - 0.5
    top, bottom = (np.ceil(edge).clip(0, height).astype(np.int64) for edge in (y.min(1), y.max(1)))
    for chosen in np.array_split(np.arange(len(uvs)), (bottom - top).sum() // _ROWS_AT_ONCE + 1):
        triangles, rows = _expand_ranges(top[chosen], (bottom - top)[chosen])
        triangles = chosen[triangles]
        x0, y0 = x[triangles], y[triangles]
        x1, y1, level = np.roll(x0, 1, 1), np.roll(y0, 1, 1), rows[:, None]
        with np.errstate(all="ignore"):
            crossings = np.where((y0 <= level) != (y1 <= level), x0 + (x1 - x0) * (level - y0) / (y1 - y0), np.nan)
        left, right = (
            np.ceil(np.nan_to_num(pick.reduce(crossings, 1))).clip(0, width).astype(np.int64)
            for pick in (np.fmin, np.fmax)
        )
        yield triangles, rows, left, right


def with_margin(values: dict[str, Array], covered: Array, margin: int) -> dict[str, Array]:
    """Builds images from one row of values per covered texel, and extends each island by `margin` texels.

    Texels past the margin hold the mean value.
    """
    source = _nearest_covered(covered, margin)
    return {name: np.concatenate([rows, rows.mean(0, keepdims=True)]).take(source, 0) for name, rows in values.items()}


def _nearest_covered(covered: Array, margin: int) -> Array:
    """Returns, for each texel, which covered texel to copy, counted in reading order, or -1 past the margin."""
    source = np.where(covered, np.cumsum(covered, dtype=np.int32).reshape(covered.shape) - 1, -1).astype(np.int32)
    for _ in range(margin):
        for grid in (source, source.T):
            before = grid.copy()
            np.copyto(grid[1:], before[:-1], where=grid[1:] < 0)
            np.copyto(grid[:-1], before[1:], where=grid[:-1] < 0)
    return source
