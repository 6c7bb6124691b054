"""What the glTF exporter needs changed while it runs. All of it is put back afterwards."""

import contextlib
from typing import Any

import bpy

from ..material import gltf_guards, trees
from ..scene import assigning

_changes = contextlib.ExitStack()


def prepare(settings: dict[str, Any]) -> None:
    put_back()
    bpy.app.timers.register(put_back)  # the exporter does not call back when it fails
    for tree in list(bpy.data.node_groups):
        if trees.is_shown_group(tree) and gltf_guards.needs_guard(tree):  # from an older file
            gltf_guards.guard(tree)
            _changes.callback(gltf_guards.unguard, tree)
    if settings["gltf_apply"]:
        for obj in bpy.data.objects:
            if obj.type == "MESH" and obj.modifiers and any(map(_is_linked_to_object, obj.material_slots)):
                _lend_own_mesh(obj)


def put_back() -> None:
    with contextlib.suppress(ReferenceError):  # another file has been opened since an export failed
        _changes.close()


def _is_linked_to_object(slot: Any) -> bool:
    return slot.link == "OBJECT" and assigning.is_ours(slot.material)


def _lend_own_mesh(obj: Any) -> None:
    """With Apply Modifiers the exporter reads only the mesh's materials, and a shared mesh has another object's."""
    mesh = obj.data.copy()
    for index, slot in enumerate(obj.material_slots):
        mesh.materials[index] = slot.material
    _changes.callback(bpy.data.meshes.remove, mesh)
    _changes.callback(setattr, obj, "data", obj.data)
    obj.data = mesh
