"""Everything that needs Blender."""

from typing import Any

import bpy

from .. import cli
from . import (
    adding_operators,
    animation_operators,
    bake_operators,
    browsing_operators,
    constant_picker,
    exploring,
    export_operators,
    library,
    panels,
    properties,
    sections,
    watcher,
)
from .tasks import running

_OPERATOR_MODULES = (
    adding_operators,
    animation_operators,
    bake_operators,
    browsing_operators,
    constant_picker,
    exploring,
    export_operators,
)
_CLASSES = [
    *(kind for module in _OPERATOR_MODULES for name, kind in vars(module).items() if name.startswith("FRACTAL_")),
    *panels.FIRST,
    sections.FRACTAL_PT_palettes,
    *sections.classes(),
    *panels.LAST,
]
_commands: list[Any] = []


def register() -> None:
    properties.register()
    for kind in _CLASSES:
        bpy.utils.register_class(kind)
    _commands.append(bpy.utils.register_cli_command("fractal", cli.main))
    watcher.register()


def unregister() -> None:
    watcher.unregister()
    running.stop()
    bpy.utils.unregister_cli_command(_commands.pop())
    for kind in reversed(_CLASSES):
        bpy.utils.unregister_class(kind)
    properties.unregister()
    library.forget()
