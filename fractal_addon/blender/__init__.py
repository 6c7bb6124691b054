"""Everything that needs Blender."""

import contextlib
import importlib
import pkgutil
from typing import Any

import bpy

from .. import cli
from ..baker import cluster
from ..errors import FractalError, InputError
from . import library, operators, updates, user_files, watcher
from .bake import frame_folders
from .groups import gltf_guards
from .scene import generated, texture_spaces, volume_grids
from .tasks import running
from .timers import Timer
from .ui import node_editors, panels, properties, sections, stack

_OPERATORS = [
    kind
    for found in pkgutil.iter_modules(operators.__path__, f"{operators.__name__}.")
    for name, kind in vars(importlib.import_module(found.name)).items()
    if name.startswith("FRACTAL_")
]
_SECTIONS = sections.by_name()
# In an artist's order: the look, its place and its colours first, and the maths last.
_PANELS = [
    *panels.FIRST,
    *(_SECTIONS.pop(name) for name in ("Solid", "Crop")),
    panels.FRACTAL_PT_mesh,
    stack.FRACTAL_PT_layers,
    *(_SECTIONS.pop(name) for name in ("Subject", "Finish", "Light", "Mapping", "Color", "Gas", "Stars", "View")),
    stack.FRACTAL_PT_transforms,
    *(panel for name, panel in _SECTIONS.items() if name != "Shape"),
    *panels.LAST,
    _SECTIONS["Shape"],
]
_CLASSES = [
    *_OPERATORS,
    sections.FRACTAL_PT_palettes,
    sections.FRACTAL_MT_formulas,
    sections.FRACTAL_MT_images,
    node_editors.FRACTAL_MT_add_node,
    node_editors.FRACTAL_PT_field,
    *_PANELS,
    *map(node_editors.twin_of, _PANELS),
]
_TIMERS = (
    Timer(watcher.tick, "follow your edits", watcher.preview.stop),
    Timer(texture_spaces.follow_edits, "fit the picture to the curve"),
    Timer(generated.follow_slots, "give the slot's material to Geometry Nodes"),
    Timer(volume_grids.follow_viewports, "fit EEVEE's volume resolution to the view"),
)
_commands: list[Any] = []


def _check_online_access() -> None:
    if not bpy.app.online_access:
        raise InputError(
            "A cluster needs the network, and Blender is offline. "
            "Turn on Allow Online Access in its preferences, or start it with --online-mode."
        )


def register() -> None:
    cluster.network_checks.append(_check_online_access)
    properties.register()
    volume_grids.register()
    for kind in _CLASSES:
        bpy.utils.register_class(kind)
    bpy.types.NODE_MT_add.append(node_editors.draw_in_add_menu)  # type: ignore[arg-type]
    _commands.append(bpy.utils.register_cli_command("fractal", cli.main))
    for timer in () if bpy.app.background else _TIMERS:
        bpy.app.timers.register(timer, first_interval=1, persistent=True)
    frame_folders.register()
    gltf_guards.register()
    updates.register()
    with contextlib.suppress(OSError, FractalError):  # on a read-only install, they stay where they are
        user_files.carry_over()


def unregister() -> None:
    gltf_guards.unregister()
    updates.unregister()
    frame_folders.unregister()
    bpy.types.NODE_MT_add.remove(node_editors.draw_in_add_menu)  # type: ignore[arg-type]
    running.stop()
    watcher.stop()
    for timer in filter(bpy.app.timers.is_registered, _TIMERS):
        bpy.app.timers.unregister(timer)
    bpy.utils.unregister_cli_command(_commands.pop())
    for kind in reversed(_CLASSES):
        bpy.utils.unregister_class(kind)
    volume_grids.unregister()
    properties.unregister()
    library.forget()
    cluster.network_checks.remove(_check_online_access)
