"""Gives the faces selected in Edit Mode their own material slot. A face attribute records each one's old slot."""

import contextlib
import uuid
from collections.abc import Iterator

import bmesh

from ..bpy_types import Mesh, Object
from . import slots


def selected_slots(obj: Object) -> set[int]:
    """Returns the slot indices of the selected faces. The set is empty outside Edit Mode."""
    if obj.type != "MESH" or obj.mode != "EDIT":
        return set()
    mesh: Mesh = obj.data
    return {_slot_of(face, obj) for face in bmesh.from_edit_mesh(mesh).faces if face.select}


def whole_slot(obj: Object) -> int | None:
    """Returns the slot whose faces are exactly the selected ones, if there is one."""
    index, *others = selected_slots(obj)
    mesh: Mesh = obj.data
    faces = bmesh.from_edit_mesh(mesh).faces
    return None if others or any(not face.select and _slot_of(face, obj) == index for face in faces) else index


def split_off(obj: Object, keep_apart: bool) -> tuple[str, dict[int, int]]:
    """Moves the selected faces to one new slot, or with `keep_apart` to a copy of each face's slot.

    Returns the name of the attribute that records their old slots, and the new slot for each old one.
    """
    mesh, origins = obj.data, sorted(selected_slots(obj))
    count = len(obj.material_slots)
    moves = {origin: count + place * keep_apart for place, origin in enumerate(origins)}
    name = f".fractal_slot_{uuid.uuid4().hex[:8]}"  # unique, as meshes may be joined
    with _editing_faces(obj) as faces:
        layer = faces.layers.int.new(name)
        for face in faces:
            face.material_index = _slot_of(face, obj)
            if face.select:
                face[layer], face.material_index = face.material_index + 1, moves[face.material_index]
    for origin in origins if keep_apart else origins[:1]:
        mesh.materials.append(mesh.materials[origin])
        for user in (obj, *slots.objects_sharing_data(obj)):
            old, new = user.material_slots[origin], user.material_slots[-1]
            if old.link == "OBJECT":
                new.link = "OBJECT"
                new.material = old.material
    return name, moves


def merge_back(obj: Object, attribute: str, current_slots: dict[int, int], added: set[int]) -> None:
    """Moves the faces in the `added` slots back. `current_slots` maps each old slot index to its index now."""
    with _editing_faces(obj) as faces:
        if (layer := faces.layers.int.get(attribute)) is not None:
            for face in faces:
                if face.material_index in added:
                    face.material_index = current_slots.get(face[layer] - 1, face.material_index)
            faces.layers.int.remove(layer)
        last_used = max((face.material_index for face in faces), default=0)
    while (last := len(obj.material_slots) - 1) in added and last > last_used:
        obj.data.materials.pop()
    obj.active_material_index = min(current_slots.values())


def _slot_of(face: bmesh.types.BMFace, obj: Object) -> int:
    return min(face.material_index, max(len(obj.material_slots) - 1, 0))


@contextlib.contextmanager
def _editing_faces(obj: Object) -> Iterator[bmesh.types.BMFaceSeq]:
    mesh: Mesh = obj.data
    if mesh.is_editmode:
        editable = bmesh.from_edit_mesh(mesh)
        yield editable.faces
        bmesh.update_edit_mesh(mesh)
    else:
        editable = bmesh.new()
        editable.from_mesh(mesh)
        yield editable.faces
        editable.to_mesh(mesh)
        editable.free()
        mesh.update()
