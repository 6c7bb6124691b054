"""Copies a vertex group's weights to a plain attribute, since EEVEE on Blender 4 cannot read the group itself."""

import bpy
import numpy as np

from ...digests import digest
from ..bpy_types import Object, Struct
from ..data.blocks import is_local
from ..model.stack import Layer
from . import meshes

_PREFIX = "fractal_weights_"


def follow(obj: Object, is_mesh_changed: bool) -> None:
    """Adds, refreshes or removes the copies of the groups that the object's layers read."""
    mesh = obj.data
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
    for name in [each.name for each in mesh.attributes if each.name.startswith(_PREFIX)] if mesh.users == 1 else ():
        if name not in wanted:
            mesh.attributes.remove(mesh.attributes[name])


def _attribute_name(group: str) -> str:
    return _PREFIX + digest(group, size=6)  # A group's own name may be too long to take a prefix.


def _store(mesh: bpy.types.Mesh, name: str, index: int) -> None:
    """Writes the weights only if they differ from those stored, since each write is itself an update of the mesh."""
    weights = [next((each.weight for each in vertex.groups if each.group == index), 0) for vertex in mesh.vertices]
    stored: Struct = mesh.attributes.get(name) or mesh.attributes.new(name, "FLOAT", "POINT")
    if not np.array_equal(meshes.column(stored.data, "value", 1)[:, 0], np.array(weights, np.float32)):
        stored.data.foreach_set("value", weights)
        mesh.update_tag()
