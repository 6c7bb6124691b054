"""The panels that list a look's layers and its transforms."""

from typing import Any

import bpy

from ...surface import blend_modes
from ...surface.transforms import SECTION, kind_of, parameter_names
from ..bake import showing
from ..material import transforms
from ..material.look import LoneLook, Look
from ..operators.base import shown_owner
from .panels import LookPanel
from .properties import option_property
from .sections import draw_rows, draw_socket

_ARROWS: dict[str, Any] = {"UP": "TRIA_UP", "DOWN": "TRIA_DOWN"}


class FRACTAL_PT_layers(LookPanel):
    bl_label = blend_modes.SECTION

    def draw_for(self, look: Look, settings: Any) -> None:
        context: Any = bpy.context
        owner, row = shown_owner(context), self.layout.row()
        stack, listed = Look.all_in(owner), row.box().column(align=True)
        listed.use_property_split = False
        for position, each in reversed(list(enumerate(stack, 1))):
            _draw_line(listed.row(align=True), each, position, each.number == look.number)
        if has_own_shader := stack[0].is_overlay:
            listed.label(text=owner.name, icon="WORLD" if look.is_world else "MATERIAL", translate=False)
        for _ in range(4 - len(stack) - has_own_shader if len(stack) > 1 else not has_own_shader):
            listed.label(text="")
        buttons = row.column(align=True)
        buttons.operator("fractal.stack_layer", text="", icon="ADD").preset = context.window_manager.fractal_preset
        buttons.operator("fractal.remove_layer", text="", icon="REMOVE")
        if len(stack) > 1:
            buttons.separator()
            for direction, arrow in _ARROWS.items():
                buttons.operator("fractal.move_layer", text="", icon=arrow).direction = direction
        if look.blend or look.is_overlay:
            column = self.layout.column()
            column.use_property_decorate, column.enabled = True, not look.lock
            column.prop(look.pattern.node, "label", text="Name")
            draw_rows(column, look, blend_modes.SECTION)


def _draw_line(line: Any, layer: Look, position: int, is_active: bool) -> None:
    name = f"{layer.name} ({layer.style.title()})" if layer.is_overlay else layer.name
    icon = "NODE" if isinstance(layer, LoneLook) else "TEXTURE" if showing.is_fractal(layer) else "WORLD"
    appearance = {"text": name, "icon": icon, "emboss": is_active, "depress": is_active, "translate": False}
    line.operator("fractal.select_layer", **appearance).layer = position
    if layer.blend:
        node, eye = layer.blend.node, option_property("blend", "visible")
    elif layer.is_overlay:
        node, eye = layer.pattern.node, "fractal_shows_overlay"
    else:
        return
    line.prop(node, eye, text="", icon="HIDE_OFF" if getattr(node, eye) else "HIDE_ON", emboss=False)


class FRACTAL_PT_transforms(LookPanel):
    bl_label = SECTION

    @classmethod
    def suits(cls, look: Look) -> bool:
        return not look.fills_space

    def draw_for(self, look: Look, settings: Any) -> None:
        layout = self.layout.column()
        layout.enabled = not look.lock
        layout.operator_menu_enum("fractal.add_transform", "kind", icon="ADD")
        if len(look.layers) > 1:
            layout.prop(look.pattern.node, "fractal_shares_transforms")
        order = transforms.order_of(look)
        for index, name in enumerate(order):
            box = layout.box().column()
            head = box.row(align=True)
            head.label(text=kind_of(name).title + name.removeprefix(name.rstrip("_0123456789")).replace("_", " "))
            for direction, is_possible in (("UP", index > 0), ("DOWN", index < len(order) - 1)):
                if len(order) > 1:
                    cell = head.row(align=True)
                    cell.enabled = is_possible
                    button = cell.operator("fractal.move_transform", text="", icon=_ARROWS[direction], emboss=False)
                    button.name, button.direction = name, direction
            head.operator("fractal.remove_transform", text="", icon="X", emboss=False).name = name
            box.use_property_decorate = True
            for parameter in parameter_names(name).values():
                draw_socket(box, look.pattern, look.pattern.inputs[parameter])
