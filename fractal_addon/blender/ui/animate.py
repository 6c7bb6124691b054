"""The Animate panel."""

import bpy

from ...music.reactions import USUAL
from ...patterns.base import VOLUME
from ...patterns.escape.pattern import GROWTH
from ...search import endless
from ..animation import reactions
from ..bpy_types import Context, Layout, Struct
from ..model import managed
from ..model.stack import Layer
from ..operators.animate import is_animated
from ..operators.context import active_layer
from .presets import draw_gallery_menu
from .sections import LayerPanel, draw_rows, editable_column, rows_of, subpanel


class FRACTAL_PT_animate(LayerPanel):
    bl_label, bl_options = "Animate", set()

    def draw_for(self, layer: Layer, settings: Struct) -> None:
        definition, row = layer.pattern.definition, self.layout.row(align=True)
        can_do = {
            "LOOP": layer.space != VOLUME,
            "MORPH": definition.has_constant,
            "ZOOM": (definition.has_view and not definition.is_endless) or layer.pattern.shape_node,
            "GROW": definition.uses("grow"),
        }
        for kind in filter(can_do.get, can_do):
            button = row.operator("fractal.animate", text=kind.title())
            button.kind, button.seconds = kind, settings.seconds
        if any(map(is_animated, Layer.all_in(layer.owner))):
            row.operator("fractal.remove_animation", text="", icon="X")
        column = editable_column(self.layout, layer).column(align=True)
        draw_rows(column, layer, rows_of(layer, [GROWTH]))
        if managed.Managed(layer.pattern, managed.GROW).changes:
            self.layout.prop(settings, "seconds")


class FRACTAL_PT_music(LayerPanel):
    bl_label, bl_parent_id = "Music", FRACTAL_PT_animate.__name__

    def draw_for(self, layer: Layer, settings: Struct) -> None:
        layout, scene = self.layout, bpy.context.scene
        layout.use_property_split = False
        row = layout.row(align=True)
        row.operator("fractal.react", icon="SOUND")
        row.operator("fractal.react", text="", icon="FILEBROWSER").browses = True
        if layer.follows:
            _draw_follows(layout.column(align=True), layer)
        column = layout.column(align=True)
        row = column.row(align=True)
        row.prop(scene, "fractal_bpm")
        row.prop(scene, "fractal_bars")
        row = column.row(align=True)
        if layer.space != VOLUME:
            button = row.operator("fractal.animate", text="Loop Bars")
            button.kind, button.bpm, button.bars = "LOOP", scene.fractal_bpm, scene.fractal_bars
        if not endless.obstacle(layer.pattern.definition):
            row.operator("fractal.animate", text="Endless Zoom").kind = "ENDLESS"
        if "stack" not in layer.host.refusals:
            column.menu(FRACTAL_MT_transition.__name__)


def _draw_follows(layout: Layout, layer: Layer) -> None:
    layout.prop(layer.pattern.node, "fractal_reaction")
    sliders = reactions.sliders(layer)
    for full_name, (signal, *_) in layer.follows.items():
        if full_name in sliders:
            group, name = sliders[full_name]
            row, text = layout.row(align=True), f"{group.inputs[name].lone_label}: {signal.title()}"
            row.operator("fractal.follow_sound", text=text, translate=False).name = full_name
            row.operator("fractal.stop_following", text="", icon="X").name = full_name
    layout.menu(FRACTAL_MT_follow.__name__)


class FRACTAL_MT_follow(bpy.types.Menu):
    """Have another slider follow the sound"""

    bl_label = "Add Slider"

    def draw(self, context: Context) -> None:
        layer, self.layout.operator_context = active_layer(context), "INVOKE_DEFAULT"
        assert layer is not None
        row, columns = self.layout.row(), {}
        for full_name, (group, name) in reactions.offered_sliders(layer).items():
            if full_name not in layer.follows:
                section = group.inputs[name].section or "Music"
                if section not in columns:
                    columns[section] = row.column()
                    columns[section].label(text=section)
                button = columns[section].operator(
                    "fractal.follow_sound", text=group.inputs[name].label, translate=False
                )
                button.name, button.signal = full_name, USUAL[name].signal.upper() if name in USUAL else "BASS"


class FRACTAL_MT_transition(bpy.types.Menu):
    """Go from this picture to another preset over these bars, starting at this frame"""

    bl_label = "Transition To"

    def draw(self, context: Context) -> None:
        draw_gallery_menu(self.layout, "fractal.transition")


PANELS = [FRACTAL_PT_animate, FRACTAL_PT_music, subpanel(FRACTAL_PT_animate, "Motion")]
