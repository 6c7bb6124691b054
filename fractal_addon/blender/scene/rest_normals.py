"""Stores the normals of a mesh at rest, so that a mapping sticks to the surface as it deforms.

Generated coordinates give a shader the undeformed position of a point, but Blender offers nothing for the undeformed
normal. A plain attribute needs no add-on to render, and unlike a modifier it does not disturb exporters.
"""

import bpy
import numpy as np

from ...patterns.base import SOLID
from ...surface.shading_point import REST_NORMAL
from ..bpy_types import Struct
from ..data.blocks import is_local
from ..model.stack import Layer
from . import meshes, slots

# Displace, Shrinkwrap and the like are left out. They model a shape, and a picture should lie unstretched on that.
_DEFORMING_MODIFIERS = {
    *("ARMATURE", "LATTICE", "MESH_DEFORM", "SURFACE_DEFORM", "LAPLACIANDEFORM", "CURVE", "HOOK", "SIMPLE_DEFORM"),
    *("WARP", "WAVE", "CLOTH", "SOFT_BODY", "MESH_CACHE"),
}
_CORNERS_COMPARED, _TOLERANCE = 32, 1e-3


def follow(obj: bpy.types.Object, is_mesh_changed: bool) -> None:
    """Adds, refreshes or removes the attribute, according to whether an object with this mesh needs it."""
    mesh = obj.data
    if not (isinstance(mesh, bpy.types.Mesh) and obj.mode == "OBJECT" and is_local(mesh)) or mesh.is_editmode:
        return
    stored = mesh.attributes.get(REST_NORMAL)
    if _needs_normals(obj):
        if stored is None or is_mesh_changed or _looks_stale(mesh, stored):
            _store(mesh)
    elif stored and not any(map(_needs_normals, slots.objects_sharing_data(obj))):
        mesh.attributes.remove(stored)


def _looks_stale(mesh: bpy.types.Mesh, stored: Struct) -> bool:
    """Compares a few stored normals with the mesh's. Blender reports no edit that is followed by a frame change."""
    corners = range(0, len(mesh.loops), len(mesh.loops) // _CORNERS_COMPARED + 1)
    return any((stored.data[at].vector - mesh.corner_normals[at].vector).length > _TOLERANCE for at in corners)


def _needs_normals(obj: bpy.types.Object) -> bool:
    is_deformed = (
        obj.data.shape_keys
        or (obj.parent and obj.parent_type in ("ARMATURE", "LATTICE"))
        or any(modifier.type in _DEFORMING_MODIFIERS for modifier in obj.modifiers)
    )
    layers = (layer for slot in obj.material_slots for layer in Layer.all_in(slot.material))
    return bool(is_deformed) and any(_reads_normals(layer, has_uvs=bool(obj.data.uv_layers)) for layer in layers)


def _reads_normals(layer: Layer, has_uvs: bool) -> bool:
    """Tells whether the layer reads rest normals. Without UVs, a UV mapping does, to pick a side to project from."""
    if layer.pattern.is_self_contained:
        return layer.space == SOLID or not has_uvs
    mapping = layer.stack.mapping
    if mapping is None or "pinned" not in mapping.input_names:  # as in a volume, or a group from an earlier release
        return False
    return mapping.definition.follows_rest_pose or (mapping.options["coordinates"] == "UV" and not has_uvs)


def _store(mesh: bpy.types.Mesh) -> None:
    """Writes the normals only if they differ from those stored, since each write is itself an update of the mesh."""
    normals = meshes.column(mesh.corner_normals, "vector", 3)
    stored: Struct = mesh.attributes.get(REST_NORMAL) or mesh.attributes.new(REST_NORMAL, "FLOAT_VECTOR", "CORNER")
    if not np.allclose(meshes.column(stored.data, "vector", 3), normals, atol=_TOLERANCE / 2, equal_nan=True):
        stored.data.foreach_set("vector", normals.ravel())
        mesh.update_tag()
