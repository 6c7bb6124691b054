"""The Shape panel: the tools that explore a pattern, its formula or its subject, and its transforms."""

from ...patterns.solid import hybrids
from ...surface.transforms import SECTION, kind_of, parameter_names
from ..bpy_types import Layout, Struct
from ..editing import skies, steps, transforms
from ..model.stack import Layer
from .rows import ARROWS, draw_option, draw_socket, enabled_if
from .sections import LayerPanel, draw_rows, editable_column, rows_of, subpanel


class FRACTAL_PT_shape(LayerPanel):
    bl_label = "Shape"

    def draw_for(self, layer: Layer, settings: Struct) -> None:
        definition = layer.pattern.definition
        tools = self.layout.grid_flow(row_major=True, columns=2, even_columns=True, align=True)
        if skies.has_a_place(layer) and "place" not in layer.host.refusals:
            tools.operator("fractal.place", icon="VIEW_PAN")
        if definition.is_placeable and not definition.is_sunlit and "place" not in layer.host.refusals:
            tools.operator("fractal.aim_lamp", icon="LIGHT_SUN")
        if definition.has_view:
            tools.operator("fractal.explore", icon="VIEW_ZOOM")
        if layer.pattern.shape_node:
            tools.operator("fractal.fly", icon="VIEW_ZOOM")
        if definition.has_constant:
            tools.operator("fractal.pick_constant", text="Pick Form", icon="EYEDROPPER")
        if layer.pattern.kind_name == "mandelbrot":
            tools.operator("fractal.find", text="Find Minibrot", icon="VIEWZOOM").target = "MINIBROT"
            tools.operator("fractal.find_deeper", text="Deeper...")
        draw_rows(
            editable_column(self.layout, layer), layer, rows_of(layer, ("Shape", "Subject", "Solid", "Gas", "Night"))
        )


def _draw_arrows(row: Layout, operator: str, index: int, count: int) -> list[Struct]:
    """Draws the buttons that move an item of a list up and down, and returns their properties."""
    buttons = []
    for direction, is_possible in (("UP", index > 0), ("DOWN", index < count - 1)) if count > 1 else ():
        buttons.append(enabled_if(row, is_possible).operator(operator, text="", icon=ARROWS[direction], emboss=False))
        buttons[-1].direction = direction
    return buttons


class FRACTAL_PT_steps(LayerPanel):
    bl_label, bl_parent_id = hybrids.SECTION, FRACTAL_PT_shape.__name__
    bl_options = set()

    @classmethod
    def suits(cls, layer: Layer) -> bool:
        return bool(steps.links_of(layer))

    def draw_for(self, layer: Layer, settings: Struct) -> None:
        layout, links = self.layout.column(), steps.links_of(layer)
        layout.enabled = not layer.stack.lock
        for index, link in enumerate(links):
            kind, *others = (layer.pattern.definition.parameters[name] for name in link.names(link.number))
            box = layout.box().column()
            head = box.row(align=True)
            head.use_property_split = False
            draw_option(head, layer.pattern, kind, "")
            buttons = _draw_arrows(head, "fractal.move_step", index, len(links))
            cell = enabled_if(head, len(links) > hybrids.FEWEST_STEPS)
            for button in (*buttons, cell.operator("fractal.remove_step", text="", icon="X", emboss=False)):
                button.number = link.number
            draw_rows(editable_column(box, layer), layer, [(layer.pattern, each) for each in others])
        if len(links) < len(hybrids.NUMBERS):
            layout.operator_menu_enum("fractal.add_step", "kind", icon="ADD")


class FRACTAL_PT_transforms(LayerPanel):
    bl_label, bl_parent_id = SECTION, FRACTAL_PT_shape.__name__

    @classmethod
    def suits(cls, layer: Layer) -> bool:
        return not transforms.obstacle(layer)

    def draw_for(self, layer: Layer, settings: Struct) -> None:
        layout = self.layout.column()
        layout.enabled = not layer.stack.lock
        layout.operator_menu_enum("fractal.add_transform", "kind", icon="ADD")
        if layer.stack.layers[1:] and any(map(transforms.order_of, layer.stack.layers)):
            layout.prop(layer.pattern.node, "fractal_shares_transforms")
        order = transforms.order_of(layer)
        for index, name in enumerate(order):
            box = layout.box().column()
            head = box.row(align=True)
            head.label(text=kind_of(name).title + name.removeprefix(name.rstrip("_0123456789")).replace("_", " "))
            for button in _draw_arrows(head, "fractal.move_transform", index, len(order)):
                button.name = name
            head.operator("fractal.remove_transform", text="", icon="X", emboss=False).name = name
            box.use_property_decorate = True
            for parameter in parameter_names(name).values():
                draw_socket(box, layer.pattern, layer.pattern.inputs[parameter])


PANELS = [
    FRACTAL_PT_shape,
    FRACTAL_PT_steps,
    *(subpanel(FRACTAL_PT_shape, name) for name in ("View", "Crop", "Ground", "Sunlight", "Rings", "Region")),
    *(subpanel(FRACTAL_PT_shape, name) for name in ("Stars", "Band", "Glow", "Near", "Far")),
    FRACTAL_PT_transforms,
]
