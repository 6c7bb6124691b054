"""The panels of parameters. Their rows come from the declarations, and edit the sockets themselves."""

from typing import Any

import bpy

from ...backends.nodes.groups import ITERATIONS
from ...errors import InputError
from ...parameters.kinds import Exponent, Option, Pair, Parameter, Ramp
from .. import compat, library
from ..material.group_node import KINDS, GroupNode
from ..material.look import Look
from ..operators.base import active_look
from .properties import option_property

_OPEN = ("Shape", "Gas", "Stars", "Color")
_LAST = ("Motion", "Mapping", "Surface", "Light")


class Sidebar(bpy.types.Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Fractal"


def note(layout: Any, *lines: str, icon: str = "INFO") -> Any:
    column = layout.box().column(align=True)
    for index, line in enumerate(lines):
        column.label(text=line, icon="BLANK1" if index else icon)
    return column


class FRACTAL_PT_palettes(bpy.types.Panel):
    bl_label = "Palettes"
    bl_description = "Replace the colors of the ramp with one of ours"
    bl_space_type, bl_region_type, bl_ui_units_x = "VIEW_3D", "HEADER", 16

    def draw(self, context: Any) -> None:
        grid = self.layout.grid_flow(row_major=True, columns=2, even_columns=True)
        for name, icons in library.palette_icons().items():
            cell = grid.column(align=True)
            strip = cell.row(align=True)
            strip.alignment = "CENTER"
            for icon in icons:
                strip.operator("fractal.set_palette", text="", icon_value=icon, emboss=False).palette = name
            cell.operator("fractal.set_palette", text=name.title()).palette = name
            cell.separator()


class Section(Sidebar):
    """The parameters that name this panel's label as their section."""

    @classmethod
    def rows(cls, context: Any) -> list[tuple[GroupNode, Parameter[Any]]]:
        look, rows = active_look(context), []
        for group in look.groups if look else ():
            parameters = [each for each in group.kind.parameters().values() if each.section == cls.bl_label]
            options = group.options if parameters else {}
            rows += [(group, parameter) for parameter in parameters if parameter.matters(options)]
        return sorted(rows, key=lambda row: row[1].rank)

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(cls.rows(context))

    def draw(self, context: Any) -> None:
        look = active_look(context)
        assert look is not None
        self.layout.use_property_split = True
        column = self.layout.column()
        column.enabled = not look.lock
        try:
            for group, parameter in self.rows(context):
                _draw_parameter(column, look, group, parameter)
        except InputError:
            note(column, "The node group was edited")
        if self.bl_label == "Color":  # Blender's default, AgX, fades every palette
            column.separator()
            column.prop(context.scene.view_settings, "view_transform", text="Scene View")


def _draw_parameter(layout: Any, look: Look, group: GroupNode, parameter: Parameter[Any]) -> None:
    option = option_property(group.kind_name, parameter.name)
    if isinstance(parameter, Ramp):
        _draw_palette(layout, look)
    elif isinstance(parameter, Option):
        layout.prop(group.node, option)
    elif isinstance(parameter, Exponent):
        if group.options[parameter.name] == Exponent.FRACTIONAL:
            _draw_socket(layout, group, parameter)
        else:
            layout.prop(group.node, option)
        layout.prop(group.node, f"{option}_fractional")
    elif parameter.name != "position" or not (look.is_world or look.is_mapped("position")):
        _draw_socket(layout, group, parameter)
    if parameter.name == ITERATIONS and group.unrolled and not compat.HAS_ZONES:
        layout.prop(group.node, "fractal_unrolled", text="Limit")


def _draw_socket(layout: Any, group: GroupNode, parameter: Parameter[Any]) -> None:
    socket = group.socket(parameter.name)
    if socket.is_linked:
        layout.label(text=f"{parameter.label} is linked", icon="NODETREE")
    elif isinstance(parameter, Pair):
        column = layout.column(align=True)
        column.prop(socket, "default_value", index=0, text=f"{parameter.label} {parameter.parts[0]}")
        column.prop(socket, "default_value", index=1, text=parameter.parts[1])
    else:
        layout.prop(socket, "default_value", text=parameter.label)


def _draw_palette(layout: Any, look: Look) -> None:
    if (ramp := look.node("ramp")) is None:
        return
    column = layout.column()
    column.use_property_split = False
    column.popover(FRACTAL_PT_palettes.__name__, text="Load Palette", icon="COLOR")
    if look.node("strip"):
        note(column, "It has too many colors", "for a ramp to edit")
    else:
        column.template_color_ramp(ramp, "color_ramp", expand=True)
    column.separator()


def classes() -> list[type]:
    declared = [parameter.section for kind in KINDS.values() for parameter in kind.parameters().values()]
    middle = [name for name in dict.fromkeys(declared) if name and name not in _OPEN + _LAST]
    return [
        type(
            f"FRACTAL_PT_{name.lower()}",
            (Section,),
            {"bl_label": name, "bl_options": set() if name in _OPEN else {"DEFAULT_CLOSED"}},
        )
        for name in (*_OPEN, *middle, *_LAST)
    ]
