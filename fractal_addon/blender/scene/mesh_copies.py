"""Makes plain mesh copies of text, curves, and meshes with modifiers."""

import contextlib
from collections.abc import Iterator

import bpy

from .. import tags
from ..bpy_types import Context, Mesh, Modifier, Object
from ..data import curves
from ..data.blocks import is_local
from . import meshes

_SETTINGS = (
    *("parent", "parent_type", "parent_bone", "parent_vertices", "matrix_parent_inverse", "rotation_mode"),
    *("location", "rotation_euler", "rotation_quaternion", "rotation_axis_angle", "scale"),
    *("delta_location", "delta_rotation_euler", "delta_rotation_quaternion", "delta_scale"),
    *("color", "pass_index", "hide_render", "is_holdout", "is_shadow_catcher"),
    *(f"visible_{ray}" for ray in ("camera", "diffuse", "glossy", "transmission", "volume_scatter", "shadow")),
)


def new(obj: Object, context: Context, keeps_rig: bool = False) -> Object:
    """Makes a mesh object that looks and moves like `obj`, and is in no scene.

    With `keeps_rig`, Armature modifiers stay on the copy and are not applied.
    """
    rigs = _rigs(obj) if keeps_rig else []
    with _hidden_in_viewport(rigs):
        mesh = _evaluated_mesh(obj, context)
    if obj.type != "MESH":
        return object_like(obj, mesh)
    copy = obj.copy()
    for modifier in [each for each in copy.modifiers if each.name not in [rig.name for rig in rigs]]:
        copy.modifiers.remove(modifier)
    copy.data = mesh
    for slot in copy.material_slots:
        slot.link = "DATA"
    return copy


def replace_in_scene(copy: Object, obj: Object, context: Context) -> None:
    """Links the copy into the object's collections, gives it the object's selection, and hides the object."""
    collections = [each for each in obj.users_collection if is_local(each)]
    for collection in collections or [context.scene.collection]:
        collection.objects.link(copy)
    layer = context.view_layer
    layer.update()
    if obj.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    copy.select_set(obj.select_get())
    if layer.objects.active == obj:
        layer.objects.active = copy
    obj.select_set(False)
    obj.hide_set(True)
    if curves.curves_of(obj, "hide_render"):  # The copy has these keyframes now, and they would show the object again.
        curves.own_action(obj)
    for curve in (*curves.curves_of(obj, "hide_render"), *curves.drivers_of(obj, "hide_render")):
        curve.mute = True
    obj.hide_render = True
    tags.NOTES.update(obj, is_replaced=True)
    tags.NOTES.update(copy, is_replaced=None)


def is_replaced(obj: bpy.types.Object) -> bool:
    """Tells whether the object is still hidden in favour of a copy. In older files, only the copy's name shows this."""
    has_copy = tags.NOTES.read(obj).get("is_replaced") or any(
        f"{obj.name} {ending}" in bpy.data.objects for ending in ("Textured", "Mesh")
    )
    return bool(has_copy) and obj.hide_render and not obj.visible_get()


def _rigs(obj: Object) -> list[Modifier]:
    return [each for each in obj.modifiers if each.type == "ARMATURE" and obj.type == "MESH"]


def shape_keys(obj: Object) -> list[bpy.types.ShapeKey]:
    return list(keys.key_blocks) if (keys := getattr(obj.data, "shape_keys", None)) else []


@contextlib.contextmanager
def at_rest(obj: Object, key: int = 0) -> Iterator[None]:
    """Has the viewport show the object without its rig, and in the shape of one of its keys alone."""
    with _hidden_in_viewport(_rigs(obj)), contextlib.ExitStack() as changes:
        for name, value in (("show_only_shape_key", True), ("active_shape_key_index", key)) if shape_keys(obj) else ():
            changes.callback(setattr, obj, name, getattr(obj, name))
            setattr(obj, name, value)
        yield


@contextlib.contextmanager
def _hidden_in_viewport(modifiers: list[Modifier]) -> Iterator[None]:
    with contextlib.ExitStack() as changes:
        for modifier in modifiers:
            changes.callback(setattr, modifier, "show_viewport", modifier.show_viewport)
            modifier.show_viewport = False
        yield


def _evaluated_mesh(obj: Object, context: Context) -> Mesh:
    with meshes.evaluated(obj, context) as shown:
        materials, space = meshes.slot_materials(obj, shown), (shown.texspace_location[:], shown.texspace_size[:])
    graph = context.evaluated_depsgraph_get()
    mesh: Mesh = bpy.data.meshes.new_from_object(
        obj.evaluated_get(graph), preserve_all_data_layers=True, depsgraph=graph
    )
    mesh.use_auto_texspace = False
    mesh.texspace_location, mesh.texspace_size = space
    for index, material in enumerate(materials[: len(mesh.materials)]):
        mesh.materials[index] = material
    return mesh


def object_like(obj: Object, mesh: Mesh | None) -> Object:
    """Makes a new object that moves as `obj` does, since no object can change its type. With no mesh it is an Empty."""
    copy: Object = bpy.data.objects.new(obj.name, mesh)
    for name in _SETTINGS:
        setattr(copy, name, getattr(obj, name))
    for name, value in obj.items():
        copy[name] = value
    for constraint in obj.constraints:
        copy.constraints.copy(constraint)
    curves.share_animation(obj, copy)
    return copy
