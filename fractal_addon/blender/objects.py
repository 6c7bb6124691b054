"""Putting a material on objects, and fitting its mapping to them."""

from typing import Any

import numpy as np

from .meshes import column, render_uvs

SURFACE_TYPES = {"MESH", "CURVE", "SURFACE", "FONT", "META"}
_NEARLY_SQUARE = 1.1  # an unwrap this even is meant to be square


def targets(context: Any) -> list[Any]:
    """The selected objects that can show a material, the active one first."""
    objects = [obj for obj in context.selected_objects if obj.type in SURFACE_TYPES and obj.is_editable]
    return sorted(objects, key=lambda obj: obj != context.active_object)


def show(material: Any, obj: Any) -> None:
    """Covers the object with `material`. A mesh's own materials stay on it, face by face, beneath the object's."""
    if not obj.material_slots:
        obj.data.materials.append(None)
    for slot in obj.material_slots:
        put(material, slot, obj)


def put(material: Any, slot: Any, obj: Any) -> None:
    if slot.link == "DATA" and (slot.material or obj.data.users > 1 or not obj.data.is_editable):
        slot.link = "OBJECT"
    _keep(slot.material)
    slot.material = material


def show_world(world: Any, scene: Any) -> None:
    _keep(scene.world)
    scene.world = world


def _keep(displaced: Any) -> None:
    if displaced and displaced.users == 1:
        displaced.use_fake_user = True  # or it would be dropped when the file is saved


def has_covered_materials(obj: Any) -> bool:
    slots = zip(obj.material_slots, getattr(obj.data, "materials", ()), strict=False)
    return any(slot.link == "OBJECT" and beneath for slot, beneath in slots)


def uncover(obj: Any) -> None:
    for slot in obj.material_slots:
        slot.link = "DATA"


def fitted_mapping(objects: list[Any]) -> dict[str, Any]:
    """Mapping values that lay a picture on the first object unstretched."""
    first = objects[0]
    if first.mode == "EDIT":
        first.update_from_editmode()
    aspect = _uv_aspect(first) if _has_uvs(first) else _bounds_aspect(first)
    is_stretched = np.isfinite(aspect) and max(aspect, 1 / aspect) > _NEARLY_SQUARE
    return {
        "coordinates": "UV" if any(map(_has_uvs, objects)) else "object",
        "aspect": round(float(np.clip(aspect, 0.01, 100)), 4) if is_stretched else 1.0,
    }


def _has_uvs(obj: Any) -> bool:
    return bool(obj.type == "MESH" and obj.data.uv_layers)


def _bounds_aspect(obj: Any) -> float:
    """Of the largest side of the bounds."""
    width, height = np.delete(np.array(obj.dimensions), np.argmin(obj.dimensions))
    return float(width / height) if width and height else 1.0


def _uv_aspect(obj: Any) -> float:
    """How much longer a step in U is than a step in V: the median over the surface's area."""
    mesh = obj.data
    layer = render_uvs(mesh)
    if layer is None or not len(layer.uv) or not len(mesh.loop_triangles):
        return 1.0
    points = column(mesh.vertices, "co", 3) @ np.array(obj.matrix_world)[:3, :3].T
    corners = points[column(mesh.loop_triangles, "vertices", 3, np.int32)]
    uvs = column(layer.uv, "vector", 2)[column(mesh.loop_triangles, "loops", 3, np.int32)]
    edges, uv_edges = corners[:, 1:] - corners[:, :1], uvs[:, 1:] - uvs[:, :1]
    along_u, along_v = (
        np.linalg.norm(edges[:, 0] * uv_edges[:, 1, other, None] - edges[:, 1] * uv_edges[:, 0, other, None], axis=1)
        for other in (1, 0)
    )
    usable = (along_u > 0) & (along_v > 0)
    if not usable.any():
        return 1.0
    ratios = along_u[usable] / along_v[usable]
    order = np.argsort(ratios)
    area = np.cumsum(np.linalg.norm(np.cross(edges[:, 0], edges[:, 1]), axis=1)[usable][order])
    return float(ratios[order[np.searchsorted(area, area[-1] / 2)]])
