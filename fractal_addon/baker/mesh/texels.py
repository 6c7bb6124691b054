"""Which triangle of a mesh lies under each texel of its UV map."""

from collections.abc import Iterator

import numpy as np

from ...backends.arrays import Array

_ROWS_AT_ONCE = 2_000_000


def _counted_up(starts: Array, counts: Array) -> tuple[Array, Array]:
    """For each start, its index and the numbers from it, `count` times."""
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, starts[owners] + np.arange(len(owners)) - np.repeat(np.cumsum(counts) - counts, counts)


def rasterize(uvs: Array, size: tuple[int, int]) -> Array:
    """Triangle numbers, top row first, with -1 where there is none. `uvs` has the shape (triangles, 3, 2)."""
    owners = np.full(size[::-1], -1, np.int32)
    for triangles, rows, left, right in _spans(uvs, size):
        spans, columns = _counted_up(left, right - left)
        owners[rows[spans], columns] = triangles[spans]
    return owners


def overlap(uvs: Array, size: tuple[int, int]) -> float:
    """How many texels are covered again, for each that is covered."""
    total = sum(int((right - left).sum()) for _, _, left, right in _spans(uvs, size))
    return total / int((rasterize(uvs, size) >= 0).sum()) - 1 if total else 0


def specks(uvs: Array, covered: Array) -> tuple[Array, Array]:
    """Triangles of islands so small or thin that they miss every texel's centre, and the number of a texel for each."""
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
    """For each row of each triangle: the triangle, the row, its first column and the one past its last."""
    width, height = size
    x, y = uvs[..., 0] * width - 0.5, (1 - uvs[..., 1]) * height - 0.5
    top, bottom = (np.ceil(edge).clip(0, height).astype(np.int64) for edge in (y.min(1), y.max(1)))
    for chosen in np.array_split(np.arange(len(uvs)), (bottom - top).sum() // _ROWS_AT_ONCE + 1):
        triangles, rows = _counted_up(top[chosen], (bottom - top)[chosen])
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
    """Images from one row of values for each covered texel. Past the margin they hold their mean."""
    source = _nearest_covered(covered, margin)
    return {name: np.concatenate([rows, rows.mean(0, keepdims=True)])[source] for name, rows in values.items()}


def _nearest_covered(covered: Array, margin: int) -> Array:
    """For each texel, the number of the covered one to copy, counted in reading order; -1 past the margin."""
    source = np.where(covered, np.cumsum(covered, dtype=np.int32).reshape(covered.shape) - 1, -1).astype(np.int32)
    for _ in range(margin):
        for grid in (source, source.T):
            before = grid.copy()
            np.copyto(grid[1:], before[:-1], where=grid[1:] < 0)
            np.copyto(grid[:-1], before[1:], where=grid[:-1] < 0)
    return source
