"""Finds the objects that can show a material, and puts materials, worlds and new objects in the scene."""

from ..bpy_types import Context, Material, Object, Owner, Scene
from . import slots

SURFACE_TYPES = {"MESH", "CURVE", "SURFACE", "FONT", "META"}


def targets(context: Context) -> list[Object]:
    """Lists the selected objects that can show a material, or the meshes being edited, the active one first."""
    chosen = context.objects_in_mode if context.mode == "EDIT_MESH" else context.selected_objects
    objects = [obj for obj in chosen if obj.type in SURFACE_TYPES and obj.is_editable]
    return sorted(objects, key=lambda obj: obj != context.active_object)


def put_in_active_slot(material: Material, obj: Object) -> None:
    slots.check_can_assign([obj])
    slots.assign({(obj, obj.active_material_index or 0): material})


def show_world(world: Owner, scene: Scene) -> None:
    slots.keep(scene.world)
    scene.world = world


def add_as_active(obj: Object, context: Context) -> None:
    context.collection.objects.link(obj)
    for each in context.selected_objects:
        each.select_set(False)
    obj.select_set(True)
    context.view_layer.objects.active = obj
