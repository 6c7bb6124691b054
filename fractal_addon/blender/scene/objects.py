"""The objects that can show a material, and fitting its mapping to them."""

from typing import Any

import numpy as np

from ...errors import InputError
from . import meshes, slots
from .meshes import column, render_uvs

SURFACE_TYPES = {"MESH", "CURVE", "SURFACE", "FONT", "META"}
_NEARLY_SQUARE = 1.1  # an unwrap this even is meant to be square
_MOST_UNMAPPED = 0.05  # of a surface's area, for its UVs to be worth following


def targets(context: Any) -> list[Any]:
    """The selected objects that can show a material, or the meshes being edited, the active one first."""
    chosen = context.objects_in_mode if context.mode == "EDIT_MESH" else context.selected_objects
    objects = [obj for obj in chosen if obj.type in SURFACE_TYPES and obj.is_editable]
    return sorted(objects, key=lambda obj: obj != context.active_object)


def put(material: Any, slot: Any, obj: Any) -> None:
    if reason := slots.obstacle(obj):
        raise InputError(f"{reason}.")
    slots.assign({(obj, slot.slot_index): material})


def show_world(world: Any, scene: Any) -> None:
    slots.keep(scene.world)
    scene.world = world


def fitted_mapping(objects: list[Any], context: Any) -> dict[str, Any]:
    """Mapping values that lay a picture on the first object unstretched."""
    for obj in objects:
        obj.data.update_tag()  # removing a UV map from a script does not
    shapes = [_shape(obj, context) for obj in objects]
    has_uvs, aspect = any(has_uvs for has_uvs, _ in shapes), shapes[0][1]
    is_stretched = np.isfinite(aspect) and max(aspect, 1 / aspect) > _NEARLY_SQUARE
    return {
        "coordinates": "UV" if has_uvs else "object",
        "aspect": round(float(np.clip(aspect, 0.01, 100)), 4) if is_stretched else 1.0,
    }


def _shape(obj: Any, context: Any) -> tuple[bool, float]:
    """Whether its UVs are worth following, and the aspect of a picture on it. Modifiers may make or drop UVs."""
    for piece, mesh in meshes.pieces(obj, context):
        points = column(mesh.vertices, "co", 3) * np.array(piece.matrix_world.to_scale())
        corners, layer = points[column(mesh.loop_triangles, "vertices", 3, np.int32)], render_uvs(mesh)
        edges = corners[:, 1:] - corners[:, :1]
        areas = np.linalg.norm(np.cross(edges[:, 0], edges[:, 1]), axis=1)
        if layer and len(layer.uv):
            uvs = column(layer.uv, "vector", 2)[column(mesh.loop_triangles, "loops", 3, np.int32)]
            if areas[~uvs[..., 1].any(1)].sum() <= _MOST_UNMAPPED * areas.sum():  # a curve's fill has no V
                return True, _uv_aspect(edges, uvs[:, 1:] - uvs[:, :1], areas)
        return False, _bounds_aspect(np.ptp(points, axis=0))
    return False, 1.0


def _bounds_aspect(sides: Any) -> float:
    """Of the largest side of the bounds."""
    width, height = np.delete(sides, np.argmin(sides))
    return float(width / height) if width and height else 1.0


def _uv_aspect(edges: Any, uv_edges: Any, areas: Any) -> float:
    """How much longer a step in U is than a step in V: the median over the surface's area."""
    along_u, along_v = (
        np.linalg.norm(edges[:, 0] * uv_edges[:, 1, other, None] - edges[:, 1] * uv_edges[:, 0, other, None], axis=1)
        for other in (1, 0)
    )
    usable = (along_u > 0) & (along_v > 0)
    if not usable.any():
        return 1.0
    ratios = along_u[usable] / along_v[usable]
    order = np.argsort(ratios)
    area = np.cumsum(areas[usable][order])
    return float(ratios[order[np.searchsorted(area, area[-1] / 2)]])
