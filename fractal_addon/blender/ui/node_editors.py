"""The sidebar's tab, and Add > Fractal, in the Shader Editor and in Geometry Nodes."""

from typing import Any

import bpy

from ...parameters.kinds import Choice, Date, Exponent, Switch, WholeOption
from ...patterns import Pattern
from ...patterns.escape.rules import FormulaText
from ..bpy_types import Context
from ..nodes.group_node import GroupNode
from ..operators.context import edited_geometry, edited_tree
from .presets import draw_gallery_menu
from .properties import formula_error
from .rows import draw_option, note


class FRACTAL_MT_add_node(bpy.types.Menu):
    """Add a preset as one node"""

    bl_label = "Fractal"

    def draw(self, context: Context) -> None:
        draw_gallery_menu(self.layout, "fractal.add_field" if edited_geometry(context) else "fractal.add_node")


def draw_in_add_menu(menu: bpy.types.Menu, context: Context) -> None:
    if edited_tree(context) or edited_geometry(context):
        menu.layout.menu(FRACTAL_MT_add_node.__name__)


class FRACTAL_PT_field(bpy.types.Panel):
    """The options of a pattern in Geometry Nodes. Its other parameters are sockets on the node."""

    bl_label = bl_category = "Fractal"
    bl_space_type, bl_region_type = "NODE_EDITOR", "UI"

    @classmethod
    def poll(cls, context: Context) -> bool:
        group = (tree := edited_geometry(context)) and GroupNode.of(tree.nodes.active)
        return bool(group and issubclass(group.kind, Pattern))

    def draw(self, context: Context) -> None:
        group, layout = GroupNode(edited_geometry(context).nodes.active), self.layout
        layout.use_property_split = True
        for name, each in group.definition.parameters.items():
            is_an_option = isinstance(each, Choice | Date | Switch | WholeOption | Exponent | FormulaText)
            if is_an_option and each.section and group.definition.has_effect(name):
                draw_option(layout, group, each, each.full_label)
        if mistake := formula_error(group.node):
            note(layout, mistake[1], icon="ERROR")


def in_shader_editor(panel: type[bpy.types.Panel]) -> type:
    """Copies a panel for the Shader Editor. Blender does not let one registered class inherit from another."""

    def poll(cls: Any, context: Context) -> bool:
        return bool(edited_tree(context)) and (not hasattr(panel, "poll") or panel.poll(context))

    own = {name: member for name, member in vars(panel).items() if not name.startswith("__") and name != "bl_rna"}
    changes = {"bl_space_type": "NODE_EDITOR", "poll": classmethod(poll)}
    changes |= {"bl_parent_id": f"{own['bl_parent_id']}_in_nodes"} if "bl_parent_id" in own else {}
    return type(f"{panel.__name__}_in_nodes", panel.__bases__, own | changes)
