"""Finds the materials and worlds that a scene's render shows."""

import bpy

from ..bpy_types import Owner, Scene
from ..model.stack import Stack
from . import generated


def owners_in(scene: Scene, with_hidden: bool = True) -> list[Owner]:
    """Lists the scene's world and materials that have a stack. A hidden object may still be shown as an instance."""
    ours = [material for material in bpy.data.materials if material.users and Stack.all_in(material)]
    objects = [*scene.objects, *(scene.background_set.objects if scene.background_set else ())] if ours else []
    seen = set(objects)
    for obj in objects:
        if obj.instance_type == "COLLECTION" and obj.instance_collection:
            objects += set(obj.instance_collection.all_objects) - seen
            seen.update(obj.instance_collection.all_objects)
    slotted = {slot.material for obj in objects if with_hidden or not obj.hide_render for slot in obj.material_slots}
    others = [material for material in ours if material not in slotted]
    if others and (generators := set(filter(generated.has_nodes, objects))):  # Geometry Nodes can give any material.
        users = bpy.data.user_map(subset=others)
        slotted |= {
            each
            for each in others
            if any(user in generators or isinstance(user, bpy.types.NodeTree) for user in users[each])
        }
    return [material for material in ours if material in slotted] + ([scene.world] if Stack.all_in(scene.world) else [])
