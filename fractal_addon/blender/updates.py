"""Follows the user's edits of objects and materials, where a shader cannot follow them by itself.

Blender calls this handler after an edit, in scripts too. It does not call it when the frame changes, and what the
handler writes is saved, so no render depends on it.
"""

import threading
from typing import Any

import bpy
from bpy.app.handlers import persistent

from .material import overlays, projectors
from .scene import applied_transforms, rest_normals, scratch, slots


def _after_an_edit(scene: bpy.types.Scene, depsgraph: bpy.types.Depsgraph) -> None:
    is_a_job = depsgraph.mode != "VIEWPORT" or threading.current_thread() is not threading.main_thread()
    if is_a_job or scene.name.startswith(scratch.NAME):
        return
    changed = {update.id.original: update.is_updated_geometry for update in depsgraph.updates}
    reshaped = {data for data, is_reshaped in changed.items() if is_reshaped}
    objects = [data for data in changed if isinstance(data, bpy.types.Object)]
    applied_transforms.follow(objects, reshaped)
    for obj in objects:
        rest_normals.follow(obj, obj.data in reshaped)
    for material in (data for data in changed if isinstance(data, bpy.types.Material)):
        if material.node_tree and slots.is_local(material):
            overlays.follow_edits(material)
            projectors.follow_edits(material)


def _start_anew(*_: Any) -> None:
    applied_transforms.start_anew()


_HANDLERS = {"depsgraph_update_post": _after_an_edit, "load_post": _start_anew, "undo_post": _start_anew}


def register() -> None:
    for event, handler in _HANDLERS.items():
        getattr(bpy.app.handlers, event).append(persistent(handler))
    bpy.app.timers.register(_start_anew)  # the file's data is out of reach while Blender enables an add-on


def unregister() -> None:
    for event, handler in _HANDLERS.items():
        getattr(bpy.app.handlers, event).remove(handler)
    if bpy.app.timers.is_registered(_start_anew):
        bpy.app.timers.unregister(_start_anew)
