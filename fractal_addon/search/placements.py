"""The choice of a mapping that suits an object: one that shows the whole picture, with no seam and no stretching."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from ..backends.arrays import Array
from ..digests import digest
from ..surface.mappings import PROFILE_STEPS

_NEARLY_SQUARE = 1.1  # A UV map whose aspect ratio is below this is taken to be square.
# A UV map is used only if at most this share of the area is unmapped. The second limit is for a curve's caps.
_MOST_UNMAPPED, _MOST_CAPS = 0.05, 0.25
_MOST_UV_STRETCH = 2.2  # the most that the UV aspect may vary over a surface that is tiled with copies
_THIN = 0.15  # the ratio of thickness to breadth below which an object counts as flat
_COPIES_ROUND_A_CYLINDER = 3
UNLIKE_ANY = 2  # a kind of mapping that matches no shape, since `own_fit` numbers every kind above it


class ObjectGeometry:
    """An object's triangles with its scale applied, and measures of their shape. `kind` is its type in Blender."""

    def __init__(self, points: Array, triangles: Array, uvs: Array | None, scale: Array, kind: str) -> None:
        self.points, self.triangles, self.scale, self.kind = points, triangles, scale, kind
        self.sides = np.ptp(points, axis=0)
        self.corners = (points - (points.min(0) + self.sides / 2))[triangles]
        self.edges = self.corners[:, 1:] - self.corners[:, :1]
        crossed = np.cross(self.edges[:, 0], self.edges[:, 1])
        self.areas = np.linalg.norm(crossed, axis=1)
        self.normals = crossed / np.maximum(self.areas, 1e-30)[:, None]
        most_unmapped = _MOST_CAPS if kind == "CURVE" else _MOST_UNMAPPED  # A curve's caps have no V.
        is_mapped = uvs is not None and self.areas[~uvs[..., 1].any(1)].sum() <= most_unmapped * self.areas.sum()
        self.uvs = uvs if is_mapped else None

    def quantile(self, values: Array, level: float) -> float:
        """Returns the quantile `level` of per-triangle values, weighted by area. NaNs are left out."""
        known = np.isfinite(values)
        if not known.any():
            return 1.0
        order = np.argsort(values[known])
        area = np.cumsum(self.areas[known][order])
        return float(values[known][order[np.searchsorted(area, area[-1] * level).clip(0, len(order) - 1)]])

    @cached_property
    def uv_aspects(self) -> Array:
        """Returns how much longer a step in U is than a step in V, on each triangle."""
        assert self.uvs is not None
        steps = self.uvs[:, 1:] - self.uvs[:, :1]
        along_u, along_v = (
            np.linalg.norm(
                self.edges[:, 0] * steps[:, 1, other, None] - self.edges[:, 1] * steps[:, 0, other, None], axis=1
            )
            for other in (1, 0)
        )
        return np.divide(along_u, along_v, np.full(len(steps), np.nan), where=(along_u > 0) & (along_v > 0))

    @cached_property
    def uv_jumps(self) -> Array:
        """Returns how far the UVs jump at both ends of each seam edge.

        Vertices at the same place count as one, because a glTF file splits a mesh along all of its seams.
        """
        assert self.uvs is not None
        by_place = np.lexsort(self.points.T)
        welded = np.empty(len(by_place), np.int64)
        welded[by_place] = np.diff(self.points[by_place], axis=0, prepend=np.nan).any(1).cumsum()
        triangles = welded[self.triangles]
        ends = np.stack([triangles, np.roll(triangles, -1, 1)], -1).reshape(-1, 2)
        pairs = np.stack([self.uvs, np.roll(self.uvs, -1, 1)], 2).reshape(-1, 2, 2)
        uvs = np.where((ends[:, 0] > ends[:, 1])[:, None, None], pairs[:, ::-1], pairs).reshape(-1, 4)
        edges = ends.min(1) << 32 | ends.max(1)
        order = np.argsort(edges)
        jumps = np.diff(uvs[order], axis=0)[np.diff(edges[order]) == 0]
        return jumps[abs(jumps).max(1, initial=0) > 1e-4]

    @property
    def has_wrapping_uvs(self) -> bool:
        """Tells whether the UVs jump by whole tiles at every seam and stretch little, as those of a torus do."""
        is_even = self.quantile(self.uv_aspects, 0.95) < _MOST_UV_STRETCH * self.quantile(self.uv_aspects, 0.05)
        return is_even and bool((abs(self.uv_jumps - self.uv_jumps.round()) < 1e-3).all())

    @property
    def bounds_aspect(self) -> float:
        """Returns the aspect ratio of the bounding box's largest face."""
        width, height = np.delete(self.sides, np.argmin(self.sides))
        return float(width / height) if width and height else 1.0

    @property
    def outwardness(self) -> float:
        """Returns how directly the surface faces away from its middle, as the 2nd percentile of the cosine.

        A sphere gives 1, and a cube 0.58.
        """
        outward = self.corners / np.maximum(np.linalg.norm(self.corners, axis=2, keepdims=True), 1e-30)
        facing = np.einsum("tcd,td->tc", outward, self.normals)
        return self.quantile((facing * math.copysign(1, facing.mean(1) @ self.areas)).min(1), 0.02)

    @property
    def is_surface_of_revolution(self) -> bool:
        """Tells whether this is a surface of revolution about Z. A handle or a spout may be up to a quarter of it."""
        x, y, _ = self.corners.mean(1).T
        sideways = abs(self.normals[:, 1] * x - self.normals[:, 0] * y) / np.maximum(np.hypot(x, y), 1e-30)
        return self.quantile(sideways, 0.75) < 0.12 and self.sides[2] > 0.3 * self.sides[:2].max()


def suited(shapes: Sequence[ObjectGeometry], may_be_round: bool = True) -> dict[str, Any]:
    """Returns the values of one mapping that suits all the shapes, and whether the picture must be `seamless`."""
    found = [fitted(_coordinates(shape, may_be_round), shape) for shape in shapes]
    kinds = {(each["coordinates"], each["seamless"]) for each in found}
    if len(kinds) == 1:
        return found[0]
    if kinds == {("UV", False), ("object", False)}:  # The UV mapping uses the bounds where there are no UVs.
        return found[0] | {"coordinates": "UV"}
    return fitted("box", shapes[0])


def own_fit(shape: ObjectGeometry) -> tuple[float, float, float]:
    """Returns the shape's `ShadingPoint.own_fit`: the sizes of a tile and of a picture, and the kind of its mapping."""
    values, (thinnest, middle, widest) = suited([shape]), np.sort(shape.sides) / max(shape.scale.max(), 1e-9)
    kind = (
        int(digest(*(values.get(name) for name in ("coordinates", "seamless", "tiling"))), 16) % 2**23 + UNLIKE_ANY + 1
    )
    return float(middle if thinnest < _THIN * middle else middle / 1.2), float(widest), kind


def _coordinates(shape: ObjectGeometry, may_be_round: bool) -> str:
    """Chooses the kind of texture coordinates that suits a shape."""
    thinnest, middle, widest = np.sort(shape.sides)
    if shape.kind == "FONT":
        return "box"
    if shape.uvs is not None:
        if shape.kind == "CURVE":
            return "curve"
        if thinnest <= 1e-4 * middle or not len(shape.uv_jumps) or shape.has_wrapping_uvs:
            return "UV"
    if thinnest < _THIN * middle:
        return "object"
    is_compact = may_be_round and widest < 1.35 * thinnest
    if is_compact and shape.outwardness > 0.9:
        return "sphere"
    if shape.is_surface_of_revolution:
        return "cylinder"
    return "sphere" if is_compact and shape.outwardness > 0.5 else "box"


def fitted(coordinates: str, shape: ObjectGeometry) -> dict[str, Any]:
    """Returns the mapping values that lay a picture on the shape without stretching, using these coordinates."""
    values: dict[str, Any] = {
        "coordinates": coordinates,
        "seamless": coordinates in ("box", "world", "cylinder", "curve", "sphere"),
    }
    if coordinates in ("UV", "object"):
        return values | _flat(shape, coordinates == "UV" and shape.uvs is not None)
    if coordinates == "box":
        copies = round(float(np.clip(2.4 * shape.scale.max() / max(np.median(shape.sides), 1e-9), 1e-3, 1e5)), 3)
        return values | {"tiling": (copies, copies), "offset": (0.5 - copies / 2,) * 2, "fit": True}
    if coordinates == "world":
        return values | {"size": float(f"{np.clip(np.median(shape.sides) / 3, 1e-3, 1e5):.1g}")}
    if coordinates == "solid":  # The pattern's two units span the geometric mean of the two longest sides.
        span = np.sqrt(np.sort(shape.sides)[1:].prod()) / max(shape.scale.max(), 1e-9)
        return values | {"block_size": float(f"{np.clip(span / 2, 1e-4, 1e6):.3g}"), "fit": True}
    if coordinates == "cylinder":
        tallness = float(np.clip(shape.sides[2] / max(shape.sides[:2].mean(), 1e-9), 0.001, 1000))
        tiling = (_COPIES_ROUND_A_CYLINDER,) * 2
        return values | {"profile": _lathe_profile(shape), "tiling": tiling, "fit": True, "fitted_to": tallness}
    if coordinates == "curve" and shape.uvs is not None:
        return values | {"profile": _curve_profile(shape)}
    return values


def _flat(shape: ObjectGeometry, by_uvs: bool) -> dict[str, Any]:
    """Returns the aspect or the tiling for a flat mapping, which follows either the UVs or the bounding box."""
    aspect = float(np.clip(shape.quantile(shape.uv_aspects, 0.5) if by_uvs else shape.bounds_aspect, 0.01, 100))
    if by_uvs and len(shape.uv_jumps) and shape.has_wrapping_uvs:
        return {"seamless": True, "tiling": (max(round(aspect), 1), max(round(1 / aspect), 1))}
    is_a_card = shape.sides.min() <= 1e-4 * shape.sides.max()
    aspect = round(aspect, 4) if is_a_card or max(aspect, 1 / aspect) > _NEARLY_SQUARE else 1.0
    return {"aspect": aspect, "fitted_to": aspect, "fit": True}


def _lathe_profile(shape: ObjectGeometry) -> tuple[float, ...]:
    """Returns the length of each step up the shape's outer wall, divided by the circumference there."""
    starts, ends = shape.corners.reshape(-1, 3), np.roll(shape.corners, 1, 1).reshape(-1, 3)
    height, radii = shape.sides[2], []
    for level in np.linspace(-0.499, 0.499, PROFILE_STEPS + 1) * height:
        crosses = (starts[:, 2] < level) != (ends[:, 2] < level)
        a, b = starts[crosses], ends[crosses]
        cut = a + (b - a) * ((level - a[:, 2]) / (b[:, 2] - a[:, 2]))[:, None]
        radii.append(np.percentile(np.hypot(cut[:, 0], cut[:, 1]), 70) if len(cut) else 0)
    held = np.maximum(radii, 0.1 * max(*radii, 1e-9))
    steps = np.hypot(height / PROFILE_STEPS, np.diff(held)) / (math.pi * (held[1:] + held[:-1]))
    return tuple(steps.clip(0, 1000).round(5).tolist())


def _curve_profile(shape: ObjectGeometry) -> tuple[float, ...]:
    """Returns the length of each step along a curve, divided by the circumference there.

    A total above 2 is scaled to a whole number, so that the picture joins up on a closed curve.
    """
    assert shape.uvs is not None
    known = np.isfinite(shape.uv_aspects)
    low, high, aspects = shape.uvs[known, :, 0].min(1), shape.uvs[known, :, 0].max(1), shape.uv_aspects[known]
    middles = (np.arange(PROFILE_STEPS) + 0.5) / PROFILE_STEPS
    found = [aspects[(low <= middle) & (middle <= high)] for middle in middles]
    steps = np.array([each.mean() if len(each) else 1 for each in found]) / PROFILE_STEPS
    total = steps.sum()
    return tuple((steps * (round(total) / total if total > 2 else 1)).clip(0, 1000).round(6).tolist())
