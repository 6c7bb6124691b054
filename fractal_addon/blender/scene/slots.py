"""Changes what material slots hold, without losing a material or changing another object."""

from collections.abc import Iterable

import bpy

from ...errors import InputError
from ..bpy_types import Block, Material, Object
from ..data.blocks import is_local
from . import generated

Slot = tuple[Object, int]  # an object, and the index of one of its slots


def check_can_assign(objects: Iterable[Object]) -> None:
    """Raises InputError if a material that was put on one of these objects would not be saved."""
    for obj in objects:
        if obj.library:
            raise InputError(f"'{obj.name}' is linked from another file. Make it local first.")
        if not obj.material_slots and not (is_local(obj) and is_local(obj.data)):
            raise InputError(
                f"'{obj.name}' has no material slot, and a linked mesh or library override can gain none. "
                "Make it local."
            )


def keep(displaced: Block | None) -> None:
    """Gives a replaced material or world a fake user, since Blender does not save unused data.

    It gets one even if it has other users, because those may later be joined or deleted.
    """
    if displaced and displaced.library is None:
        displaced.use_fake_user = True


def holds(obj: Object, material: Material) -> bool:
    return any(slot.material == material for slot in obj.material_slots)


def objects_sharing_data(obj: Object) -> list[Object]:
    """Lists the other objects that have the same data."""
    candidates = bpy.data.objects if obj.data.users > 1 else ()
    return [other for other in candidates if other.data == obj.data and other != obj]


def assign(materials: dict[Slot, Material | None]) -> None:
    """Puts each material in its slot, and keeps the one that it replaces.

    A slot that is linked to the data is relinked to the object if another object would change, or the data isn't local.
    """
    displaced = {(obj, index): obj.material_slots[index].material for obj, index in materials}
    for obj, index in [slot for slot in materials if _needs_object_link(slot, materials)]:
        obj.material_slots[index].link = "OBJECT"
    for (obj, index), material in materials.items():
        keep(displaced[obj, index])
        obj.material_slots[index].material = material
        generated.follow(obj, displaced[obj, index], material)


def _needs_object_link(slot: Slot, materials: dict[Slot, Material | None]) -> bool:
    obj, index = slot
    if obj.material_slots[index].link == "OBJECT" or not (is_local(obj) and is_local(obj.data)):
        return True
    followers = [(other, index) for other in objects_sharing_data(obj) if other.material_slots[index].link == "DATA"]
    return any(materials.get(follower, obj.data.materials[index]) != materials[slot] for follower in followers)
