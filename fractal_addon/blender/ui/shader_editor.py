"""The sidebar's tab, and Add > Fractal, in the Shader Editor."""

from typing import Any

import bpy

from .. import library
from ..operators.base import edited_tree


class FRACTAL_MT_add_node(bpy.types.Menu):
    bl_label = "Fractal"

    def draw(self, context: Any) -> None:
        self.layout.operator_context = "INVOKE_REGION_WIN"
        row = self.layout.row()
        for kind, items in library.items_by_kind().items():
            column = row.column()
            column.label(text=kind)
            for name, title, _, icon, _ in items:
                column.operator("fractal.add_node", text=title, icon_value=icon, translate=False).preset = name


def draw_in_add_menu(menu: Any, context: Any) -> None:
    if edited_tree(context):
        menu.layout.menu(FRACTAL_MT_add_node.__name__)


def twin_of(panel: Any) -> type:
    """The same panel in the Shader Editor. Blender does not let one registered class inherit from another."""

    def poll(cls: Any, context: Any) -> bool:
        return bool(edited_tree(context)) and (not hasattr(panel, "poll") or panel.poll(context))

    own = {name: member for name, member in vars(panel).items() if not name.startswith("__") and name != "bl_rna"}
    changes = {"bl_space_type": "NODE_EDITOR", "poll": classmethod(poll)}
    return type(f"{panel.__name__}_in_nodes", panel.__bases__, own | changes)
