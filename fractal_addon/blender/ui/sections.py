"""The base classes of the sidebar's panels, and the subpanels that list a section of parameters."""

from collections.abc import Iterable
from typing import Any, ClassVar

import bpy

from ...errors import InputError
from ...parameters.kinds import Parameter
from ..bpy_types import Context, Layout, Struct
from ..model import effects
from ..model.stack import Layer
from ..nodes.group_node import GroupNode
from ..operators.context import active_layer
from .rows import draw_parameter, note

Row = tuple[GroupNode, Parameter[Any]]


class Sidebar(bpy.types.Panel):
    """A panel in the viewport's Fractal tab."""

    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Fractal"


class LayerPanel(Sidebar):
    """A panel about the selected layer. It shows only if `suits` is true for that layer."""

    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        layer = active_layer(context)
        return layer is not None and cls.suits(layer)

    @classmethod
    def suits(cls, layer: Layer) -> bool:
        return True

    def draw(self, context: Context) -> None:
        layer = active_layer(context)
        assert layer is not None
        self.layout.use_property_split, self.layout.use_property_decorate = True, False
        try:
            self.draw_for(layer, layer.owner.fractal)
        except InputError:
            note(self.layout, "The node group was edited")

    def draw_for(self, layer: Layer, settings: Struct) -> None:
        raise NotImplementedError


class Section(LayerPanel):
    """A subpanel that shows the parameters of some sections, if any of them changes a pixel."""

    sections: ClassVar[tuple[str, ...]]

    @classmethod
    def suits(cls, layer: Layer) -> bool:
        try:
            return bool(rows_of(layer, cls.sections))
        except InputError:  # The panel says that the group was edited.
            return True

    def draw_for(self, layer: Layer, settings: Struct) -> None:
        column = editable_column(self.layout, layer)
        for section in self.sections:
            if (rows := rows_of(layer, [section])) and section != self.sections[0]:
                column.separator()
                column.label(text=section)
            draw_rows(column, layer, rows)
        if self.bl_label == "Color":  # Blender's default view, AgX, fades every palette.
            column.separator()
            column.prop(bpy.context.scene.view_settings, "view_transform", text="Scene View")


def subpanel(parent: type, *sections: str) -> type:
    """Makes a subpanel that is named after the first of these sections, and shows them all."""
    members = {"bl_label": sections[0], "bl_parent_id": parent.__name__, "sections": sections}
    return type(f"FRACTAL_PT_{sections[0].lower()}", (Section,), members)


def editable_column(layout: Layout, layer: Layer) -> Layout:
    """Returns a column for rows that can be keyed. It is greyed out if the layer is from another file."""
    column = layout.column()
    column.use_property_split, column.use_property_decorate, column.enabled = True, True, not layer.stack.lock
    return column


def rows_of(layer: Layer, sections: Iterable[str]) -> list[Row]:
    """Lists the layer's parameters in these sections that can change a pixel, in order, each with its node."""
    found = effects.of(layer)
    rows = [(group, each) for group, each in found.parameters if each.section in sections and found.has(group, each)]
    return sorted(rows, key=lambda row: row[1].rank)


def draw_rows(layout: Layout, layer: Layer, rows: Iterable[Row]) -> None:
    for group, parameter in rows:
        draw_parameter(layout, layer, group, parameter)
