"""The Animate panel."""

from ...patterns.base import VOLUME
from ...patterns.escape.pattern import GROWTH
from ..bpy_types import Struct
from ..model import managed
from ..model.stack import Layer
from .sections import LayerPanel, draw_rows, editable_column, rows_of, subpanel


class FRACTAL_PT_animate(LayerPanel):
    bl_label, bl_options = "Animate", set()

    @classmethod
    def suits(cls, layer: Layer) -> bool:
        return layer.space != VOLUME or bool(rows_of(layer, ["Motion"]))

    def draw_for(self, layer: Layer, settings: Struct) -> None:
        definition, row = layer.pattern.definition, self.layout.row(align=True)
        can_do = {
            "LOOP": layer.space != VOLUME,
            "MORPH": definition.has_constant,
            "ZOOM": definition.has_view,
            "GROW": definition.uses("grow"),
        }
        for kind in filter(can_do.get, can_do):
            button = row.operator("fractal.animate", text=kind.title())
            button.kind, button.seconds = kind, settings.seconds
        if any(
            managed.animations(group) for each in Layer.all_in(layer.owner) for group in (each.pattern, each.transforms)
        ):
            row.operator("fractal.remove_animation", text="", icon="X")
        column = editable_column(self.layout, layer).column(align=True)
        draw_rows(column, layer, rows_of(layer, [GROWTH]))
        if managed.Managed(layer.pattern, managed.GROW).changes:
            self.layout.prop(settings, "seconds")


PANELS = [FRACTAL_PT_animate, subpanel(FRACTAL_PT_animate, "Motion")]
