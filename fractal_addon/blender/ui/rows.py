"""The rows of parameters. They are built from the parameters' declarations, and edit the sockets directly."""

import textwrap
from typing import Any

import bpy

from ...backends.nodes.sockets import ITERATIONS
from ...parameters.kinds import Date, Exponent, Image, Option, Pair, Parameter, Ramp, Triple
from ...patterns.base import SPHERE
from ...patterns.escape.rules import FormulaText
from ...patterns.sky.starlight import Sky
from .. import compat, library
from ..bpy_types import Context, Layout, Struct
from ..model.stack import Layer
from ..nodes.group_node import GroupNode
from ..operators.context import active_layer
from .properties import formula_error, option_property

ARROWS: dict[str, Any] = {"UP": "TRIA_UP", "DOWN": "TRIA_DOWN"}
_WRAP_WIDTH = 30


def note(layout: Layout, text: str, icon: Any = "INFO") -> Layout:
    """Draws a box of wrapped text."""
    column = layout.box().column(align=True)
    for index, line in enumerate(textwrap.wrap(text, _WRAP_WIDTH)):
        column.label(text=line, translate=False, icon="BLANK1" if index else icon)
    return column


def enabled_if(row: Layout, is_enabled: bool) -> Layout:
    """Returns a new cell in the row, which is greyed out unless it is enabled."""
    cell = row.row(align=True)
    cell.enabled = is_enabled
    return cell


class FRACTAL_PT_palettes(bpy.types.Panel):
    bl_label = "Palettes"
    bl_description = "Replace the colors of the ramp with a built-in palette"
    bl_space_type, bl_region_type, bl_ui_units_x = "VIEW_3D", "HEADER", 32

    def draw(self, context: Context) -> None:
        grid = self.layout.grid_flow(row_major=True, columns=4, even_columns=True)
        for name, icons in library.palette_icons().items():
            cell = grid.column(align=True)
            strip = cell.row(align=True)
            strip.alignment = "CENTER"
            for icon in icons:
                strip.operator("fractal.set_palette", text="", icon_value=icon, emboss=False).palette = name
            cell.operator("fractal.set_palette", text=name.title()).palette = name
            cell.separator()


def draw_parameter(layout: Layout, layer: Layer, group: GroupNode, parameter: Parameter[Any]) -> None:
    if isinstance(parameter, Ramp):
        _draw_palette(layout, layer)
    elif isinstance(parameter, FormulaText):
        _draw_formula(layout, group, option_property(group.kind_name, parameter.name))
    elif isinstance(parameter, Date):  # It needs the panel's whole width.
        row = layout.row()
        row.use_property_split = False
        row.prop(group.node, option_property(group.kind_name, parameter.name), text="", icon="TIME")
    elif isinstance(parameter, Image):
        _draw_image(layout, group.options[parameter.name])
    elif isinstance(parameter, Option | Exponent):
        draw_option(layout, group, parameter)
    else:
        draw_socket(layout, group, parameter)
    if parameter.name == "coordinates":
        if projector := layer.stack.projector_node:
            layout.prop(projector, "object", text="Empty")
        layout.operator("fractal.fit_mapping", icon="FULLSCREEN_ENTER")
    if parameter.name == "displace" and group.options["displace"]:
        layout.operator("fractal.subdivide", icon="MOD_SUBSURF")
    if parameter.name == ITERATIONS and group.description.unrolled and group.offered_lengths and not compat.HAS_ZONES:
        layout.prop(group.node, "fractal_unrolled", text="Limit")


def draw_option(layout: Layout, group: GroupNode, parameter: Parameter[Any], label: str | None = None) -> None:
    option = option_property(group.kind_name, parameter.name)
    if isinstance(parameter, Exponent) and group.options[parameter.name] == Exponent.FRACTIONAL:
        draw_socket(layout, group, parameter, label)
    else:
        layout.prop(group.node, option, text=label)
    if isinstance(parameter, Exponent):
        layout.prop(group.node, f"{option}_fractional")


def draw_socket(layout: Layout, group: GroupNode, parameter: Parameter[Any], label: str | None = None) -> None:
    label = label or parameter.label
    if parameter.name not in group.input_names:  # The group is from an older file.
        layout.operator("fractal.upgrade", text=f"Add {label}", icon="ADD", translate=False)
        return
    socket = group.socket(parameter.name)
    if socket.is_linked:
        layout.label(text=f"{label} is linked", icon="NODETREE")
    elif isinstance(parameter, Pair):
        is_a_turn = parameter in (Sky.drift, Sky.pan) and group.options["space"] == SPHERE  # Only X acts there.
        draw_side_by_side(layout, label, [(socket, "default_value", index) for index in range(1 if is_a_turn else 2)])
    elif isinstance(parameter, Triple):
        draw_side_by_side(layout, label, [(socket, "default_value", index) for index in range(3)])
    else:
        layout.prop(socket, "default_value", text=label, slider=getattr(parameter, "limits", None) == (0, 1))


def draw_side_by_side(layout: Layout, label: str, fields: list[tuple[Struct, str, int]]) -> None:
    """Draws a label and several numbers in one row. Each field is a holder, a property's name and an index in it."""
    row = layout.row(align=True)
    for number, (holder, name, index) in enumerate(fields):
        row.prop(holder, name, index=index, text="" if number else label)


def _draw_formula(layout: Layout, group: GroupNode, option: str) -> None:
    """Draws the formula's field across the panel's whole width, as a formula is long."""
    row, mistake = layout.row(align=True), formula_error(group.node)
    row.use_property_split, row.alert = False, mistake is not None
    row.prop(group.node, option, text="", icon="DRIVER_TRANSFORM")
    row.menu(FRACTAL_MT_formulas.__name__, text="", icon="DOWNARROW_HLT")
    if mistake:
        note(layout, mistake[1], icon="ERROR")


class FRACTAL_MT_formulas(bpy.types.Menu):
    bl_label = "Formulas"

    def draw(self, context: Context) -> None:
        layer = active_layer(context)
        assert layer is not None
        named, current = layer.pattern.definition.parameters["formula"].named, layer.pattern.options["formula"]
        for name in named:
            icon: Any = "RADIOBUT_ON" if name == current else "BLANK1"
            self.layout.operator("fractal.set_formula", text=name.replace("_", " ").title(), icon=icon).formula = name
        if current in named:
            self.layout.separator()
            button = self.layout.operator("fractal.set_formula", text="Edit as Text", icon="GREASEPENCIL")
            button.formula = named[current]


def _draw_image(layout: Layout, text: str) -> None:
    column = layout.column()
    column.use_property_split = False
    if text:
        column.template_icon(library.image_icon(text), scale=4)
    row = column.row(align=True)
    row.menu(FRACTAL_MT_images.__name__, text="", icon="IMAGE_DATA")
    row.operator("fractal.set_trap_image", text="Open...", icon="FILEBROWSER")
    if text:
        row.operator("fractal.remove_trap_image", text="", icon="X")


class FRACTAL_MT_images(bpy.types.Menu):
    bl_label = "Images"
    bl_description = "Use an image that is in this .blend"

    def draw(self, context: Context) -> None:
        offered = [each.name for each in bpy.data.images if each.source != "VIEWER" and not each.name.startswith(".")]
        for name in offered:
            self.layout.operator("fractal.set_trap_image", text=name, translate=False).image = name
        if not offered:
            self.layout.label(text="This file has no images")


def _draw_palette(layout: Layout, layer: Layer) -> None:
    ramp, column = layer.node("ramp"), layout.column()
    column.use_property_split = False
    row = column.row(align=True)
    row.popover(FRACTAL_PT_palettes.__name__, text="Load Palette", icon="COLOR")
    if layer.pattern.definition.fits_colors:
        row.operator("fractal.fit_colors", text="Fit", icon="SEQ_HISTOGRAM")
    if layer.node("strip"):
        note(column, "This palette has too many colors for a ramp to edit")
    elif ramp:
        column.template_color_ramp(ramp, "color_ramp", expand=True)
    column.separator()
