"""Every handler that the add-on gives Blender, and its one timer.

No handler runs when the frame changes, and what the handlers write is saved. So a file whose bakes are up to date
renders without the add-on.
"""

from collections.abc import Callable
from typing import Any

import bpy
from bpy.app.handlers import persistent

from ..baker import finish, worker
from . import migrate
from .bpy_types import Scene
from .cache import frame_folders, renders, scheduler, sync, tasks
from .cache.timers import Chore, Failure
from .data import scratch
from .data.blocks import is_local, tree_of
from .delivery import gltf_export
from .editing import guests, limits, skies
from .model import channels, wiring
from .model.stack import Stack
from .nodes import gltf_guards
from .scene import (
    applied_transforms,
    generated,
    group_weights,
    meshes,
    rest_normals,
    solids,
    texture_spaces,
    usage,
    volume_grids,
)

IDLE_SECONDS = 0.15


CHORES = (
    Chore(scheduler.tick, "follow your edits", scheduler.stop),
    Chore(texture_spaces.follow_edits, "fit the picture to the curve"),
    Chore(generated.follow_slots, "give the slot's material to Geometry Nodes"),
    Chore(volume_grids.follow_viewports, "fit EEVEE's volume resolution to the view"),
    Chore(renders.give_back_cameras, "give the scene its camera back"),
)


def tick() -> float:
    """Advances the bake that a render waits for, or else runs each chore. Returns the seconds until the next call."""
    if renders.is_waiting():
        renders.serve()
        return tasks.TICK_SECONDS
    for chore in CHORES:
        chore()
    is_working = scheduler.preview.steps or (
        scheduler.background.steps and not bpy.context.window_manager.fractal_pauses_bakes
    )
    return tasks.TICK_SECONDS if is_working or renders.may_wait() else IDLE_SECONDS


def _after_an_edit(scene: Scene, depsgraph: bpy.types.Depsgraph) -> None:
    """Stores what a shader cannot work out by itself, and tells the scheduler what has changed."""
    is_a_job = depsgraph.mode != "VIEWPORT" or not tasks.is_main_thread()
    if is_a_job or scene.name.startswith(scratch.NAME):
        return
    changed = {update.id.original: update.is_updated_geometry for update in depsgraph.updates}
    migrate.upgrade_new_data()
    reshaped = {data for data, is_reshaped in changed.items() if is_reshaped}
    objects = [data for data in changed if isinstance(data, bpy.types.Object)]
    applied_transforms.follow(objects, reshaped)
    with meshes.as_reported(depsgraph):
        guests.follow(objects)
    limits.follow(objects)
    if any(isinstance(data, bpy.types.Collection | bpy.types.Scene) for data in changed):
        skies.follow_lamps(scene.world)
    is_reframed = any(isinstance(data, bpy.types.Scene | bpy.types.Camera) or data == scene.camera for data in changed)
    if is_reframed and solids.any_may_follow():
        for material in (each for each in bpy.data.materials if solids.is_a_solids(each)):
            scheduler.notice(material)
    for obj in objects:
        rest_normals.follow(obj, obj.data in reshaped)
        group_weights.follow_renames(obj)
        group_weights.follow(obj, obj.data in reshaped or obj.mode == "WEIGHT_PAINT")
        for slot in (slot for slot in obj.material_slots if slot.material):
            scheduler.notice(slot.material)
    for owner in (data for data in changed if isinstance(data, bpy.types.Material | bpy.types.World) and tree_of(data)):
        scheduler.notice(owner)
        if is_local(owner):
            channels.show_new_keys(owner)
            for stack in Stack.all_in(owner):
                wiring.connect(list(wiring.order_links(stack)))
                stack.host.follow_edits()
    if not tasks.is_blender_busy():
        volume_grids.fit(scene)


def _reset(*_: object) -> None:
    """Drops what is remembered of the file and upgrades its old data, after a load, an undo or a redo."""
    scheduler.reset()
    migrate.reset()
    migrate.upgrade_new_data()
    applied_transforms.reset()
    group_weights.reset()


def _before_rendering(scene: Scene, *_: object) -> None:
    if not tasks.is_blender_busy():  # A render from the command line may follow a change with no update between them.
        migrate.upgrade_new_data()
        volume_grids.fit(scene)
        guests.follow(scene.objects)
        limits.follow(scene.objects)
        skies.follow_lamps(scene.world)
        for obj in scene.objects:
            group_weights.follow(obj, is_mesh_changed=True)
    renders.begin(scene)


def _before_saving(*_: object) -> None:
    """Prepares the file to render and export without the add-on.

    In background mode it finishes every bake. In the interface it only warns if one is unfinished.
    """
    gltf_export.restore_scene()
    renders.give_back_cameras()
    migrate.upgrade_new_data()
    gltf_guards.correct_names()
    if not bpy.app.background:
        if scheduler.is_baking():
            tasks.announce(
                "A bake is unfinished, so this file renders rightly only with Fractal on. Save again when it ends."
            )
        return
    # An owner that several scenes share is baked for the frames of the present one.
    scenes = {owner: scene for scene in (*bpy.data.scenes, bpy.context.scene) for owner in usage.owners_in(scene)}
    for owner, scene in scenes.items():
        try:
            with bpy.context.temp_override(scene=scene):
                finish(sync.sync(owner))
                finish(sync.store_close_ups(owner))
        except Exception as error:
            tasks.announce(f"'{owner.name}' is saved without the bake that it needs. {Failure(error).message}")


_HANDLERS: dict[str, tuple[Callable[..., Any], ...]] = {
    "depsgraph_update_post": (_after_an_edit,),
    "load_post": (_reset, frame_folders.relink_missing),
    "undo_post": (_reset,),
    "redo_post": (_reset,),
    "save_pre": (_before_saving, frame_folders.copy_beside_blend),
    "save_post": (frame_folders.after_saving,),
    "save_post_fail": (frame_folders.undo_gathering,),
    "render_init": (_before_rendering,),
    "render_pre": (renders.before_frame,),
    "render_complete": (renders.end,),
    "render_cancel": (renders.end,),
}


def register() -> None:
    for event, handlers in _HANDLERS.items():
        getattr(bpy.app.handlers, event).extend(map(persistent, handlers))
    migrate.reset()
    bpy.app.timers.register(_reset)  # The file's data is out of reach while Blender enables an add-on.
    if not bpy.app.background:
        bpy.app.timers.register(tick, first_interval=IDLE_SECONDS, persistent=True)


def unregister() -> None:
    for event, handlers in _HANDLERS.items():
        for handler in handlers:
            getattr(bpy.app.handlers, event).remove(handler)
    for timer in (_reset, tick):
        if bpy.app.timers.is_registered(timer):
            bpy.app.timers.unregister(timer)
    if renders.is_waiting():
        renders.stop(None)
    tasks.running.stop()
    scheduler.reset()
    worker.end()
