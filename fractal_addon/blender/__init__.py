"""Everything that needs Blender."""

from typing import Any

import bpy

from .. import cli
from . import bake_operators, material_operators, panels, properties
from .long_operator import Running

_CLASSES = [
    material_operators.FRACTAL_OT_add_material,
    material_operators.FRACTAL_OT_restore_materials,
    material_operators.FRACTAL_OT_set_palette,
    bake_operators.FRACTAL_OT_bake,
    bake_operators.FRACTAL_OT_bake_to_file,
    bake_operators.FRACTAL_OT_save_recipe,
    *panels.CLASSES,
]
_commands: list[Any] = []


def register() -> None:
    properties.register()
    for kind in _CLASSES:
        bpy.utils.register_class(kind)
    _commands.append(bpy.utils.register_cli_command("fractal", cli.main))


def unregister() -> None:
    Running.stop()
    bpy.utils.unregister_cli_command(_commands.pop())
    for kind in reversed(_CLASSES):
        bpy.utils.unregister_class(kind)
    properties.unregister()
