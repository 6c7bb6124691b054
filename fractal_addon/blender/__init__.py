"""Everything that needs Blender."""

import contextlib
import importlib
import pkgutil
from typing import Any

import bpy

from .. import cli
from ..baker import cluster
from ..errors import FractalError, InputError
from . import handlers, hosts, library, migrate, operators  # noqa: F401  # Importing the hosts registers them.
from .nodes import batches
from .ui import animate, look, node_editors, output, presets, properties, rows, shape, status

_OPERATORS = [
    kind
    for found in pkgutil.iter_modules(operators.__path__, f"{operators.__name__}.")
    for name, kind in vars(importlib.import_module(found.name)).items()
    if name.startswith("FRACTAL_")
]
_PANELS = [panel for module in (presets, look, shape, animate, output) for panel in module.PANELS]
_CLASSES = [
    batches.ScratchTree,
    *_OPERATORS,
    rows.FRACTAL_PT_palettes,
    rows.FRACTAL_MT_formulas,
    rows.FRACTAL_MT_images,
    animate.FRACTAL_MT_follow,
    animate.FRACTAL_MT_transition,
    presets.FRACTAL_MT_add,
    node_editors.FRACTAL_MT_add_node,
    node_editors.FRACTAL_PT_field,
    *_PANELS,
    *map(node_editors.in_shader_editor, _PANELS),
]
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
    for kind in _CLASSES:
        bpy.utils.register_class(kind)
    bpy.types.VIEW3D_MT_add.append(presets.draw_in_add_menu)  # type: ignore[arg-type]
    bpy.types.NODE_MT_add.append(node_editors.draw_in_add_menu)  # type: ignore[arg-type]
    bpy.types.STATUSBAR_HT_header.append(status.draw_in_status_bar)  # type: ignore[arg-type]
    _commands.append(bpy.utils.register_cli_command("fractal", cli.main))
    handlers.register()
    with contextlib.suppress(OSError, FractalError):  # On a read-only install, the files stay where they are.
        migrate.move_user_files()


def unregister() -> None:
    handlers.unregister()
    bpy.utils.unregister_cli_command(_commands.pop())
    bpy.types.STATUSBAR_HT_header.remove(status.draw_in_status_bar)  # type: ignore[arg-type]
    bpy.types.VIEW3D_MT_add.remove(presets.draw_in_add_menu)  # type: ignore[arg-type]
    bpy.types.NODE_MT_add.remove(node_editors.draw_in_add_menu)  # type: ignore[arg-type]
    for kind in reversed(_CLASSES):
        bpy.utils.unregister_class(kind)
    properties.unregister()
    library.forget()
    cluster.network_checks.remove(_check_online_access)
