"""The panels that list a look's layers and its transforms."""

from typing import Any

from ...surface import blending
from ...surface.transforms import SECTION, kind_of, parameter_names
from ..material import transforms
from ..material.look import Look
from .panels import LookPanel
from .properties import option_property
from .sections import draw_rows, draw_socket

_ARROWS: dict[str, Any] = {"UP": "TRIA_UP", "DOWN": "TRIA_DOWN"}


class FRACTAL_PT_layers(LookPanel):
    bl_label = blending.SECTION

    def draw_for(self, look: Look, settings: Any) -> None:
        stack, row = look.layers, self.layout.row()
        listed = row.box().column(align=True)
        listed.use_property_split = False
        for position, each in reversed(list(enumerate(stack, 1))):
            line, is_active = listed.row(align=True), each.number == look.number
            line.operator(
                "fractal.select_layer",
                text=each.name,
                icon=_icon(each),
                emboss=is_active,
                depress=is_active,
                translate=False,
            ).layer = position
            if each.blend:
                icon: Any = "HIDE_OFF" if each.blend.options["visible"] else "HIDE_ON"
                line.prop(each.blend.node, option_property("blend", "visible"), text="", icon=icon, emboss=False)
        for _ in range(4 - len(stack) if len(stack) > 1 else 1):
            listed.label(text="")
        buttons = row.column(align=True)
        buttons.operator("fractal.stack_layer", text="", icon="ADD").preset = self.preset
        buttons.operator("fractal.remove_layer", text="", icon="REMOVE")
        if len(stack) > 1:
            buttons.separator()
            for direction, arrow in _ARROWS.items():
                buttons.operator("fractal.move_layer", text="", icon=arrow).direction = direction
        if look.blend:
            column = self.layout.column()
            column.use_property_decorate, column.enabled = True, not look.lock
            column.prop(look.pattern.node, "label", text="Name")
            draw_rows(column, look, blending.SECTION)

    def draw(self, context: Any) -> None:
        self.preset = context.window_manager.fractal_preset
        super().draw(context)


def _icon(look: Look) -> Any:
    return "TEXTURE" if "zoom" in look.pattern.inputs else "WORLD"


class FRACTAL_PT_transforms(LookPanel):
    bl_label = SECTION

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
