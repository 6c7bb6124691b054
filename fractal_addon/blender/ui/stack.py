"""The panels that list a material's layers and its transforms."""

from typing import Any

import bpy

from ...surface import blend_modes
from ...surface.transforms import SECTION, kind_of, parameter_names
from ..bpy_types import Layout, Struct
from ..editing import transforms
from ..model.stack import Layer
from ..operators.context import shown_owner
from .panels import LayerPanel
from .properties import option_property
from .sections import draw_rows, draw_socket, enabled_if

_ARROWS: dict[str, Any] = {"UP": "TRIA_UP", "DOWN": "TRIA_DOWN"}


class FRACTAL_PT_layers(LayerPanel):
    bl_label = blend_modes.SECTION

    def draw_for(self, layer: Layer, settings: Struct) -> None:
        context = bpy.context
        owner, row = shown_owner(context), self.layout.row()
        stack, listed = Layer.all_in(owner), row.box().column(align=True)
        listed.use_property_split = False
        for position, each in reversed(list(enumerate(stack, 1))):
            _draw_line(listed.row(align=True), each, position, each == layer)
        if has_own_shader := stack[0].host.is_overlay:
            listed.label(text=owner.name, icon=layer.host.target, translate=False)
        for _ in range(4 - len(stack) - has_own_shader if len(stack) > 1 else not has_own_shader):
            listed.label(text="")
        buttons = row.column(align=True)
        buttons.operator("fractal.stack_layer", text="", icon="ADD").preset = context.window_manager.fractal_preset
        buttons.operator("fractal.remove_layer", text="", icon="REMOVE")
        if len(stack) > 1:
            buttons.separator()
            for direction, arrow in _ARROWS.items():
                buttons.operator("fractal.move_layer", text="", icon=arrow).direction = direction
        if layer.blend or layer.host.is_overlay:
            column = self.layout.column()
            column.use_property_decorate, column.enabled = True, not layer.stack.lock
            column.prop(layer.pattern.node, "label", text="Name")
            draw_rows(column, layer, blend_modes.SECTION)


def _draw_line(line: Layout, layer: Layer, position: int, is_active: bool) -> None:
    name, icon = layer.host.caption(layer)
    appearance: dict[str, Any] = {"text": name, "icon": icon, "emboss": is_active, "depress": is_active}
    line.operator("fractal.select_layer", translate=False, **appearance).layer = position
    if layer.blend:
        node, eye = layer.blend.node, option_property("blend", "visible")
    elif layer.host.is_overlay:
        node, eye = layer.pattern.node, "fractal_shows_overlay"
    else:
        return
    line.prop(node, eye, text="", icon="HIDE_OFF" if getattr(node, eye) else "HIDE_ON", emboss=False)


class FRACTAL_PT_transforms(LayerPanel):
    bl_label = SECTION

    @classmethod
    def suits(cls, layer: Layer) -> bool:
        return not transforms.obstacle(layer)

    def draw_for(self, layer: Layer, settings: Struct) -> None:
        layout = self.layout.column()
        layout.enabled = not layer.stack.lock
        layout.operator_menu_enum("fractal.add_transform", "kind", icon="ADD")
        if len(layer.stack.layers) > 1:
            layout.prop(layer.pattern.node, "fractal_shares_transforms")
        order = transforms.order_of(layer)
        for index, name in enumerate(order):
            box = layout.box().column()
            head = box.row(align=True)
            head.label(text=kind_of(name).title + name.removeprefix(name.rstrip("_0123456789")).replace("_", " "))
            for direction, is_possible in (("UP", index > 0), ("DOWN", index < len(order) - 1)):
                if len(order) > 1:
                    cell = enabled_if(head, is_possible)
                    button = cell.operator("fractal.move_transform", text="", icon=_ARROWS[direction], emboss=False)
                    button.name, button.direction = name, direction
            head.operator("fractal.remove_transform", text="", icon="X", emboss=False).name = name
            box.use_property_decorate = True
            for parameter in parameter_names(name).values():
                draw_socket(box, layer.pattern, layer.pattern.inputs[parameter])
