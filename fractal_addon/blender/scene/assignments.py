"""Assigns the material that Add Material makes, and restores the earlier ones from a history on each object."""

from typing import Any

import bpy

from ...errors import InputError
from .. import tags
from ..bpy_types import Context, Material, Object
from ..model.stack import Stack
from . import face_materials, generated, meshes, objects, slots, texture_spaces


def receivers(context: Context) -> list[Object]:
    """Returns the objects that get the material. Raises InputError if there are none, or if one cannot take it."""
    targets = objects.targets(context)
    if not targets:
        raise InputError("Select a mesh to put the material on.")
    targets = [obj for obj in targets if face_materials.selected_slots(obj)] or targets
    slots.check_can_assign(targets)
    return targets


def add(material: Material, targets: list[Object], context: Context) -> None:
    """Puts the material on each target, or on its selected faces, and notes what it replaced for `restore`."""
    records = {obj: {"shown": material.name, "replacements": _stored(generated.replacements(obj))} for obj in targets}
    chosen: list[slots.Slot] = []
    for data in dict.fromkeys(obj.data for obj in targets):
        users = [obj for obj in targets if obj.data == data]
        if not users[0].material_slots:
            data.materials.append(None)
        chosen += _choose_slots(users, records)
    slots.assign(dict.fromkeys(chosen, material))
    for obj, record in records.items():
        if "faces" not in record and generated.has_nodes(obj):
            _assign_to_generated_faces(obj, material, context)
        if texture_spaces.fit(obj, context):
            record["fitted"] = True
        _set_history(obj, [*_history(obj), record])


def replace(materials: dict[slots.Slot, Material]) -> None:
    """Puts each material in its slot, as one step that `restore` can undo on each object."""
    notes: dict[Object, list[dict[str, Any]]] = {}
    for (obj, index), material in materials.items():
        notes.setdefault(obj, []).append({"shown": material.name, **_note_of_slot(obj, index)})
    for obj, (first, *others) in notes.items():
        record = first | {"other_slots": others, "replacements": _stored(generated.replacements(obj))}
        _set_history(obj, [*_history(obj), record])
    slots.assign(materials)


def _note_of_slot(obj: Object, index: int) -> dict[str, Any]:
    slot = obj.material_slots[index]
    return _without_none(slot=index, link=slot.link, material=slot.material)


def _choose_slots(users: list[Object], records: dict[Object, dict[str, Any]]) -> list[slots.Slot]:
    """Chooses the slots to fill on objects that share their data, and records what those slots hold now."""
    first = users[0]
    if origins := face_materials.selected_slots(first):
        whole = face_materials.whole_slot(first)
        if whole is None:
            return _split_faces(users, origins, records)
        for obj in users:
            obj.active_material_index = whole
    for obj in users:
        index = min(obj.active_material_index or 0, len(obj.material_slots) - 1)
        records[obj] |= _note_of_slot(obj, index)
    return [(obj, records[obj]["slot"]) for obj in users]


def _split_faces(users: list[Object], origins: set[int], records: dict[Object, dict[str, Any]]) -> list[slots.Slot]:
    """Moves the selected faces to new slots, notes their old slots in `records`, and returns the new slots."""
    # Faces belong to the mesh. To look unchanged, another object that shares it needs a slot for each old material.
    is_shared = any(other not in users for other in slots.objects_sharing_data(users[0]))
    attribute, moves = face_materials.split_off(users[0], keep_apart=is_shared)
    for obj in users:
        before = [_without_none(slot=index, material=obj.material_slots[index].material) for index in origins]
        records[obj] |= {"faces": attribute, "origins": before, "slot": min(moves.values())}
        obj.active_material_index = records[obj]["slot"]
    return [(obj, index) for obj in users for index in set(moves.values())]


def _assign_to_generated_faces(obj: Object, material: Material, context: Context) -> None:
    """Gives the material to faces from Geometry Nodes that have none.

    If it would still show nowhere and the faces all have one other material, it replaces that one.
    """
    shown = meshes.shown_materials(obj, context)
    has_empty_slot = any(slot.material is None for slot in obj.material_slots)  # Its faces are not generated.
    if None in shown and not (has_empty_slot and material in shown):
        replaced = None
    elif len(shown) == 1 and material not in shown:
        (replaced,) = shown
    else:
        return
    if any(new == replaced for _, new in generated.replacements(obj)):
        slots.keep(replaced)
        generated.follow(obj, replaced, material)
    else:
        generated.set_replacements(obj, [*generated.replacements(obj), (replaced, material)])


def can_restore(obj: Any) -> bool:
    return obj.is_editable and bool(obj.material_slots) and (tags.DISPLACED in obj or bool(_covering_slots(obj)))


def restorable(context: Context) -> list[Object]:
    chosen = dict.fromkeys((context.active_object, *objects.targets(context)))
    return [obj for obj in chosen if obj and can_restore(obj)]


def restore(targets: list[Object]) -> None:
    """Undoes each object's last Add Material or Texture Set. The material that this removes is kept in the file."""
    records = {}
    for obj in targets:
        if history := _history(obj):
            records[obj] = history.pop()
            _set_history(obj, history)
        else:
            for slot in _covering_slots(obj):
                slots.keep(slot.material)
                slot.link = "DATA"
    whole = {
        (obj, min(_added_slots(obj, note))): note
        for obj, record in records.items()
        if "faces" not in record
        for note in (record, *record.get("other_slots", ()))
    }
    slots.assign({slot: record.get("material") for slot, record in whole.items()})
    for (obj, index), record in whole.items():
        slot = obj.material_slots[index]
        if slot.link != record["link"] == "DATA" and obj.data.materials[index] == slot.material:
            slot.material, slot.link = None, "DATA"
    for obj, record in records.items():
        if "faces" in record:
            _restore_faces(obj, record)
        generated.set_replacements(obj, [(pair.get("old"), pair.get("new")) for pair in record["replacements"]])
        if "fitted" in record:
            texture_spaces.unfit(obj)


def _restore_faces(obj: Object, record: dict[str, Any]) -> None:
    added, current_slots = _added_slots(obj, record), {}
    for index in added:
        slots.keep(obj.material_slots[index].material)
    for origin in record["origins"]:
        material = origin.get("material")
        found = [index for index, slot in enumerate(obj.material_slots) if slot.material == material]
        if not found:  # its slot has been removed
            obj.data.materials.append(material)
            found = [len(obj.material_slots) - 1]
        current_slots[origin["slot"]] = origin["slot"] if origin["slot"] in found else found[0]
    face_materials.merge_back(obj, record["faces"], current_slots, added - set(current_slots.values()))


def _added_slots(obj: Object, record: dict[str, Any]) -> set[int]:
    """Returns the slots that hold the added material now. The user may have reordered them."""
    found = {index for index, slot in enumerate(obj.material_slots) if slot.name == record["shown"]}
    index = min(record["slot"], len(obj.material_slots) - 1)
    return {index} if not found or (index in found and "faces" not in record) else found


def _covering_slots(obj: Object) -> list[bpy.types.MaterialSlot]:
    """Lists the object-linked slots where our material hides the mesh's own, as earlier releases left them."""
    pairs = zip(obj.material_slots, getattr(obj.data, "materials", ()), strict=False)
    covering = (slot for slot, beneath in pairs if slot.link == "OBJECT" and beneath not in (None, slot.material))
    return [slot for slot in covering if is_ours(slot.material)]


def is_ours(material: Material) -> bool:
    """Tells whether the material is a Fractal material, or a texture set baked from one."""
    nodes = material.node_tree.nodes if material and material.node_tree else ()
    images = filter(None, (getattr(node, "image", None) for node in nodes))
    return bool(Stack.all_in(material)) or any(map(tags.NOTES.read, images))


def _history(obj: Object) -> list[dict[str, Any]]:
    holder = obj.get(tags.DISPLACED)
    records = holder.get(tags.DISPLACED) if isinstance(holder, bpy.types.Text) else holder
    return [record.to_dict() for record in records or ()]


def _set_history(obj: Object, records: list[dict[str, Any]]) -> None:
    """Stores the records in a hidden text. Cycles would compile, for every frame, each material that an object names.

    The text is always a new one, since copies of the object share the old one.
    """
    earlier = obj.pop(tags.DISPLACED, None)
    if isinstance(earlier, bpy.types.Text) and not earlier.users:
        bpy.data.texts.remove(earlier)
    if records:
        holder: Any = bpy.data.texts.new(".Fractal history")
        holder.use_fake_user, holder[tags.DISPLACED] = False, records
        obj[tags.DISPLACED] = holder


def _stored(replacements: generated.Replacements) -> list[dict[str, Any]]:
    return [_without_none(old=old, new=new) for old, new in replacements]


def _without_none(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}
