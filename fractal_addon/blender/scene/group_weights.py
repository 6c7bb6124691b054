"""Keeps a layer's Where reading its vertex group, even once that is renamed.

EEVEE on Blender 4 cannot read a vertex group, so there the weights are copied to an attribute.
"""

import bpy
import numpy as np

from ...digests import digest
from .. import compat
from ..bpy_types import Object, Struct
from ..data.blocks import is_local
from ..model.stack import Layer
from . import meshes, slots

_PREFIX = "fractal_weights_"

_last_names: dict[int, list[str]] = {}  # each object's vertex groups, by its session_uid


def reset() -> None:
    """Notes the names of all vertex groups afresh, after a file has been opened or an undo has changed it."""
    _last_names.clear()
    _last_names.update({obj.session_uid: obj.vertex_groups.keys() for obj in bpy.data.objects if obj.vertex_groups})


def follow_renames(obj: Object) -> None:
    """Gives a renamed group's new name to the layers that read it, unless another object still has the old one."""
    before, now = _last_names.get(obj.session_uid, []), obj.vertex_groups.keys()
    _last_names[obj.session_uid] = now
    if before == now or len(before) != len(now):
        return
    renamed = {old: new for old, new in zip(before, now, strict=True) if old not in now}
    for layer in (layer for slot in obj.material_slots for layer in Layer.all_in(slot.material)):
        old, users = layer.where_name, (each for each in bpy.data.objects if slots.holds(each, layer.owner))
        is_renamed = layer.where == "vertex_group" and old in renamed and not layer.stack.lock
        if is_renamed and not any(old in each.vertex_groups for each in users):
            layer.node("where").attribute_name = renamed[old]


def follow(obj: Object, is_mesh_changed: bool) -> None:
    """Adds, refreshes or removes the copies of the groups that the object's layers read."""
    mesh = obj.data
    if compat.READS_VERTEX_GROUPS and not (isinstance(mesh, bpy.types.Mesh) and _copies_in(mesh)):
        return
    if not (isinstance(mesh, bpy.types.Mesh) and obj.vertex_groups and is_local(mesh)) or mesh.is_editmode:
        return
    layers = [layer for slot in obj.material_slots for layer in Layer.all_in(slot.material) if layer.node("weights")]
    wanted = {_attribute_name(layer.where_name): layer.where_name for layer in layers}
    for layer in (layer for layer in layers if not layer.stack.lock):
        if layer.node("weights").attribute_name != (name := _attribute_name(layer.where_name)):
            layer.node("weights").attribute_name = name
    for name, group in wanted.items():
        if group in obj.vertex_groups and (is_mesh_changed or name not in mesh.attributes):
            _store(mesh, name, obj.vertex_groups[group].index)
    for name in _copies_in(mesh) if mesh.users == 1 else ():
        if name not in wanted:
            mesh.attributes.remove(mesh.attributes[name])


def _copies_in(mesh: bpy.types.Mesh) -> list[str]:
    return [each.name for each in mesh.attributes if each.name.startswith(_PREFIX)]


def _attribute_name(group: str) -> str:
    return _PREFIX + digest(group, size=6)  # A group's own name may be too long to take a prefix.


def _store(mesh: bpy.types.Mesh, name: str, index: int) -> None:
    """Writes the weights only if they differ from those stored, since each write is itself an update of the mesh."""
    weights = [next((each.weight for each in vertex.groups if each.group == index), 0) for vertex in mesh.vertices]
    stored: Struct = mesh.attributes.get(name) or mesh.attributes.new(name, "FLOAT", "POINT")
    if not np.array_equal(meshes.column(stored.data, "value", 1)[:, 0], np.array(weights, np.float32)):
        stored.data.foreach_set("value", weights)
        mesh.update_tag()
