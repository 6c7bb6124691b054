"""The Shape panel: the tools that explore a pattern, its formula or its subject, and its transforms."""

from ...surface.transforms import SECTION, kind_of, parameter_names
from ..bpy_types import Struct
from ..editing import skies, transforms
from ..model.stack import Layer
from .rows import ARROWS, draw_socket, enabled_if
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
            for direction, is_possible in (("UP", index > 0), ("DOWN", index < len(order) - 1)):
                if len(order) > 1:
                    cell = enabled_if(head, is_possible)
                    button = cell.operator("fractal.move_transform", text="", icon=ARROWS[direction], emboss=False)
                    button.name, button.direction = name, direction
            head.operator("fractal.remove_transform", text="", icon="X", emboss=False).name = name
            box.use_property_decorate = True
            for parameter in parameter_names(name).values():
                draw_socket(box, layer.pattern, layer.pattern.inputs[parameter])


PANELS = [
    FRACTAL_PT_shape,
    *(subpanel(FRACTAL_PT_shape, name) for name in ("Steps", "View", "Crop", "Ground", "Sunlight", "Rings", "Region")),
    *(subpanel(FRACTAL_PT_shape, name) for name in ("Stars", "Band", "Glow", "Near", "Far")),
    FRACTAL_PT_transforms,
]
