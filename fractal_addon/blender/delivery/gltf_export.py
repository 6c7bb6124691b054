"""Bakes each live pattern to textures for the glTF exporter.

The textures go on temporary copies of the objects (stand-ins), which are in no scene. The exporter reads only their
meshes, so the user's objects never change. The stand-ins are removed after the export.
"""

import contextlib
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import bpy

from ...baker import finish
from ...baker.mesh.texture_files import Baked
from ...errors import InputError
from ..bpy_types import Context, Material, Mesh, Object, Scene
from ..cache import close_ups
from ..data import scratch
from ..data.links import unlink
from ..model import recipes
from ..model.stack import Stack
from ..nodes import gltf_guards, trees
from ..scene import assignments, mesh_copies, solids, volumes
from . import displacements, texture_sets, vertex_colors
from .texture_plans import Request

_SIDE, _SAMPLES, _MARGIN = 1024, 2, 16
_EXPORTED_TYPES = ("MESH", "CURVE", "SURFACE", "FONT")
_MOST_KEPT = 100
_changes = contextlib.ExitStack()
_textures: dict[str, Baked] = {}  # those of earlier exports by their content, with the latest used last


def prepare(settings: dict[str, Any]) -> None:
    """Makes the stand-ins and other temporary changes that an export needs. `restore_scene` undoes them."""
    restore_scene()
    # A failed export does not call back, so a timer cleans up. Scripts run no timers, and rely on the call above.
    bpy.app.timers.register(restore_scene)
    for tree in list(bpy.data.node_groups):
        if trees.is_shown_group(tree) and gltf_guards.needs_guard(tree):  # saved by an older release
            gltf_guards.guard(tree)
            _changes.callback(gltf_guards.unguard, tree)
    for group, name in gltf_guards.correct_names().items():
        _changes.callback(setattr, group, "name", name)
    hooks = next(each for each in settings["gltf_user_extensions"] if isinstance(each, Hooks))
    before = scratch.everything().keys()
    try:
        _choose_substitutes(hooks, bpy.context, settings)
    except BaseException:
        scratch.remove(scratch.everything().keys() - before)
        restore_scene()
        raise
    hooks.scratch_uids = scratch.everything().keys() - before
    _changes.callback(scratch.remove, hooks.scratch_uids)


def restore_scene(*_: object) -> None:
    with contextlib.suppress(ReferenceError):  # another file has been opened since an export failed
        _changes.close()


class Hooks:
    """Swaps the stand-ins for the user's data during one export. The exporter calls these methods by name."""

    def __init__(self) -> None:
        # The exporter makes this object before it moves the scene to frame 0.
        self.frame_on_screen: int = bpy.context.scene.frame_current
        self.stand_ins: dict[Object, Object] = {}  # keyed by the user's object
        self.original_materials: dict[Material, Material] = {}  # keyed by the textured material
        self.left_out: set[Object] = set()
        self.scratch_uids: set[int] = set()
        self._swapped: list[tuple[Any, Object]] = []

    def gather_tree_filter_tag_hook(self, tree: Any, settings: Any) -> None:
        """Drops the objects that are left out, and our copies, which the exporter finds through their parents."""
        for node in tree.nodes.values():
            source = node.blender_object or node.original_object  # the second one is for instances
            is_bare_parent = node.blender_object in self.stand_ins
            if source.session_uid in self.scratch_uids or (source in self.left_out and not is_bare_parent):
                node.keep_tag = False

    def vtree_after_filter_hook(self, tree: Any, settings: Any) -> None:
        nodes = [node for node in tree.nodes.values() if node.blender_object in self.stand_ins]
        self._swapped = [(node, node.blender_object) for node in nodes]
        for node, obj in self._swapped:
            node.blender_object = self.stand_ins[obj]

    def gather_scene_hook(self, gltf_scene: Any, scene: Scene, settings: Any) -> None:
        """Swaps the user's objects back in, because the exporter reads their animation next."""
        for node, obj in self._swapped:
            node.blender_object = obj

    def gather_gltf_extensions_hook(self, gltf: Any, settings: Any) -> None:
        """Gives the exported nodes, meshes and materials the names of their originals."""
        renamed = {
            "nodes": {new.name: old.name for old, new in self.stand_ins.items()},
            "meshes": {new.data.name: old.data.name for old, new in self.stand_ins.items() if new.data},
            "materials": {new.name: old.name for new, old in self.original_materials.items()},
        }
        for kind, names in renamed.items():
            for each in getattr(gltf, kind):
                each.name = names.get(each.name, each.name)


def _choose_substitutes(hooks: Hooks, context: Context, settings: dict[str, Any]) -> None:
    """Fills in `hooks` with the objects to leave out of the export, and the stand-ins for those that need one."""
    if not any(map(assignments.is_ours, bpy.data.materials)):
        return
    exported = [obj for obj in dict.fromkeys(_exported(context, settings)) if obj.type in _EXPORTED_TYPES]
    volume_objects = list(filter(_is_volume, exported))
    for obj in volume_objects:
        settings["log"].warning(f"'{obj.name}' is a volume, which glTF cannot hold. It is left out.", popup=True)
    # Older files keep a volume's stars in a child.
    stars = [
        child
        for obj in volume_objects
        for child in obj.children
        if volumes.LIGHT in getattr(child.data, "attributes", ())
    ]
    hooks.left_out = {*volume_objects, *stars, *filter(mesh_copies.is_replaced, exported)}
    # A parent stays as an Empty, so that its children still move with it.
    parents = [obj for obj in hooks.left_out if set(obj.children) - hooks.left_out]
    hooks.stand_ins = {obj: mesh_copies.object_like(obj, None) for obj in parents}
    _add_stand_ins(hooks, [obj for obj in exported if obj not in hooks.left_out], context, settings)


def _is_volume(obj: Object) -> bool:
    found = [Stack.all_in(slot.material) for slot in obj.material_slots if slot.material]
    return bool(found) and all(stacks and not stacks[0].host.has_surface for stacks in found)


def _add_stand_ins(hooks: Hooks, exported: list[Object], context: Context, settings: dict[str, Any]) -> None:
    """Copies the objects that the exporter would get wrong, bakes their patterns, and adds the copies to `hooks`."""
    applies, has_materials = settings["gltf_apply"], settings["gltf_materials"] == "EXPORT"
    has_images = has_materials and settings["gltf_image_format"] != "NONE" and settings["gltf_texcoords"]
    painted = {obj: stack for obj in exported if has_materials and (stack := vertex_colors.stack_to_paint(obj))}
    live = [obj for obj in exported if has_images and obj not in painted and texture_sets.materials(obj, context)]
    # With Apply Modifiers the exporter ignores slots linked to the object, and reads the shared mesh's materials.
    changed = [obj for obj in exported if applies and obj.type == "MESH" and obj.modifiers]
    misread = [obj for obj in changed if any(map(_is_ours_on_object, obj.material_slots))]
    replaced = dict.fromkeys((*painted, *live, *misread, *filter(solids.modifier_of, exported)))
    displaced = [obj for obj in live if displacements.is_displaced(obj)]
    if not replaced:
        return
    own_meshes = {mesh: mesh.copy() for mesh in {obj.data for obj in live if obj.type == "MESH"}}
    with contextlib.ExitStack() as cleanup:
        for material in bpy.data.materials:  # Texture Set gives a fake user to the materials that it replaces.
            if material.library is None and Stack.all_in(material):
                cleanup.callback(setattr, material, "use_fake_user", material.use_fake_user)
        cleanup.callback(_forget_old_textures)
        delivery = texture_sets.TextureSetBake(Path(bpy.app.tempdir), lambda message: _warn(settings, message))
        with _at_frame(context.scene, hooks.frame_on_screen):
            stand_ins = {
                obj: _as_rendered(obj, context)
                if obj in painted or solids.modifier_of(obj)
                else displacements.subdivided(obj, context)
                if obj in displaced
                else _export_copy(obj, own_meshes.get(obj.data), applies)
                for obj in replaced
            }
            for obj, copy in stand_ins.items():
                context.scene.collection.objects.link(copy)
                cleanup.callback(context.scene.collection.objects.unlink, copy)
                cleanup.enter_context(scratch.name_lent(obj, copy))
            context.view_layer.update()
            moved = {obj: _displaced_at_rest(stand_ins[obj], context) for obj in displaced}
            for obj, stack in painted.items():
                delivery.originals[vertex_colors.paint(stand_ins[obj], stack)] = stack.owner
            for obj in live:
                delivery.plan(context, stand_ins[obj], _request_for)
            manager = context.window_manager  # The exporter holds the window, so only the cursor can show progress.
            manager.progress_begin(0, 1)
            cleanup.callback(manager.progress_end)
            finish(delivery.baking(_textures), manager.progress_update)
            copies = delivery.show(context, is_gltf=True)
            for obj, points in moved.items():
                try:
                    displacements.move_points(copies.get(stand_ins[obj], stand_ins[obj]), points, obj, context)
                except InputError as error:
                    settings["log"].warning(f"{error} That key and the later ones are left out.", popup=True)
        for obj, copy in stand_ins.items():
            if copy in copies:
                hooks.stand_ins[obj] = copies[copy]
                copies[copy].matrix_world = obj.matrix_world  # The exporter places a skinned mesh by this.
            elif copy.type == "MESH":
                hooks.stand_ins[obj] = (
                    _with_modifiers_applied(copy, context, settings) if applies and copy.modifiers else copy
                )
    hooks.original_materials = delivery.originals


def _forget_old_textures() -> None:
    for content in list(_textures)[:-_MOST_KEPT]:
        shutil.rmtree(_textures.pop(content).folder, ignore_errors=True)


@contextlib.contextmanager
def _at_frame(scene: Scene, frame: int) -> Iterator[None]:
    with contextlib.ExitStack() as changes:
        if frame != scene.frame_current:
            changes.callback(scene.frame_set, scene.frame_current)
            scene.frame_set(frame)
        yield


def _displaced_at_rest(obj: Object, context: Context) -> Any:
    with mesh_copies.at_rest(obj):
        return finish(displacements.displaced(obj, context)).points


def _as_rendered(solid: Object, context: Context) -> Object:
    """Returns a plain mesh copy of a solid, with its modifier applied at the Render resolution."""
    copy = _export_copy(solid, None, applies=True)
    if (layer := solids.layer_of(solid)) and solids.is_close_up(solid.data):
        copy.data = solid.data.copy()
        solids.fill(copy.data, finish(close_ups.plain_mesh(solid, recipes.layer_recipe(layer))))
    if modifier := solids.modifier_of(copy):
        tree = modifier.node_group = modifier.node_group.copy()
        unlink(*(node.outputs[0] for node in tree.nodes if node.type == "IS_VIEWPORT"))
    context.scene.collection.objects.link(copy)
    try:
        return mesh_copies.new(copy, context)
    finally:
        bpy.data.objects.remove(copy)


def _with_modifiers_applied(obj: Object, context: Context, settings: dict[str, Any]) -> Object:
    """Applies a stand-in's modifiers, which the exporter cannot do for an object that is in no scene."""
    if not (settings["gltf_skins"] and all(modifier.type == "ARMATURE" for modifier in obj.modifiers)):
        return mesh_copies.new(obj, context, keeps_rig=settings["gltf_skins"])
    obj.data = obj.data.copy()  # A plain copy keeps the shape keys.
    for index, slot in enumerate(obj.material_slots):
        obj.data.materials[index] = slot.material
    return obj


def _exported(context: Context, settings: dict[str, Any]) -> Iterator[Object]:
    """Yields the objects that will be exported, by the same rules as the exporter."""
    collection = bpy.data.collections.get(settings.get("gltf_collection") or "")
    if collection:
        found = list(collection.all_objects)
    elif settings["gltf_active_collection"]:
        is_nested = settings["gltf_active_collection_with_nested"]
        found = list(context.collection.all_objects if is_nested else context.collection.objects)
    else:
        scenes = [context.scene] if settings["gltf_active_scene"] else bpy.data.scenes
        found = [obj for scene in scenes for obj in scene.objects]
    found = [obj for obj in found if _passes_filters(obj, context, settings)]
    for obj in found:
        yield obj
        if obj.instance_type == "COLLECTION" and obj.instance_collection:
            found += [each for each in obj.instance_collection.all_objects if each not in found]


def _passes_filters(obj: Object, context: Context, settings: dict[str, Any]) -> bool:
    layer = context.view_layer  # An object of another scene is tested in that scene's view layer.
    if (settings["gltf_selected"] or settings["gltf_visible"]) and len(bpy.data.scenes) > 1:
        homes = obj.users_scene
        layer = homes[0].view_layers[0] if homes and context.scene not in homes else layer
    return not (
        (settings["gltf_selected"] and not obj.select_get(view_layer=layer))
        or (settings["gltf_visible"] and not obj.visible_get(view_layer=layer))
        or (settings["gltf_renderable"] and (obj.hide_render or all(each.hide_render for each in obj.users_collection)))
    )


def _is_ours_on_object(slot: bpy.types.MaterialSlot) -> bool:
    return slot.link == "OBJECT" and assignments.is_ours(slot.material)


def _export_copy(obj: Object, mesh: Mesh | None, applies: bool) -> Object:
    """Copies an object, keeping only the modifiers that the export would use."""
    copy = obj.copy()
    copy.data, copy.hide_viewport = mesh or obj.data, False
    for modifier in () if applies else [each for each in copy.modifiers if each.type != "ARMATURE"]:
        copy.modifiers.remove(modifier)
    return copy


def _request_for(material: Material) -> Request:
    own = material.fractal
    is_sized = own.is_property_set("width") or own.is_property_set("height")
    size = (own.width, own.height) if is_sized else (_SIDE, _SIDE)
    return texture_sets.request(size, own.samples or _SAMPLES, _MARGIN, is_interactive=False)


def _warn(settings: dict[str, Any], message: str) -> None:
    settings["log"].warning(f"{message} It is exported without its pattern.", popup=True)
