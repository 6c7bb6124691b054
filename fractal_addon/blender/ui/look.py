"""The Look panel: the layers, the main controls, the swatches and the best sliders, with its subpanels."""

import bpy

from ...errors import InputError
from ...parameters.kinds import Exponent
from ...patterns.base import SPHERE
from ...patterns.controls import FRAMING
from ...search import swatches
from ...surface import blend_modes, regions
from ..bpy_types import Context, Layout, Struct
from ..cache import timers
from ..editing import colors, gallery, guests
from ..model import effects
from ..model.stack import Layer
from ..operators import variations
from ..operators.context import active_layer, edited_tree, shown_owner, shows_world
from ..scene import assignments, objects
from .properties import option_property
from .rows import ARROWS, draw_side_by_side, draw_socket, enabled_if, note
from .sections import LayerPanel, Section, Sidebar, draw_rows, editable_column, rows_of, subpanel
from .status import draw_progress, draw_state

_OBJECT_CONTROLS = {"Size": "scale", "Move": "location", "Rotate": "rotation_euler"}
_WHERE_BUTTONS = {
    "none": "All",
    "band": "Band",
    "gradient": "Gradient",
    "vertex_group": "Group",
    "image": "Image",
    "worn": "Worn",
}


class FRACTAL_PT_look(Sidebar):
    bl_label = "Look"

    def draw(self, context: Context) -> None:
        layout, layer = self.layout, active_layer(context)
        if not edited_tree(context):  # The Shader Editor has its own selector.
            _draw_owner(layout, context, layer)
        draw_progress(layout, context)
        for problem in timers.problems.values():
            note(layout, problem, "ERROR")
        if layer is None:
            is_ready = shows_world(context) or objects.targets(context)
            layout.label(text="Pick a preset, and add it" if is_ready else "Select a mesh first", icon="INFO")
            return
        if run := gallery.history_of(gallery.layer_to_swap(layer)):
            layout.operator("fractal.swap_back", text=f"Back to {run.own_title}", icon="LOOP_BACK", translate=False)
        try:
            draw_state(layout, layer, context.scene)
            if layer.host.is_overlay or Layer.all_in(shown_owner(context))[1:]:
                _draw_layers(layout, context, layer)
            _draw_controls(editable_column(layout, layer).column(align=True), context, layer)
            _draw_swatches(editable_column(layout, layer), layer)
            _draw_best_sliders(editable_column(layout, layer).column(align=True), layer)
        except InputError as error:
            note(layout, str(error), icon="ERROR")


def _draw_owner(layout: Layout, context: Context, layer: Layer | None) -> None:
    """Draws the choice between the material and the world, and which of them is shown."""
    row, obj = layout.row(align=True), context.active_object
    row.prop(context.scene, "fractal_target", expand=True, icon_only=layer is not None)
    if layer is None:
        return
    row.separator()
    row.template_ID(*((context.scene, "world") if shows_world(context) else (obj, "active_material")))
    if not shows_world(context) and assignments.can_restore(obj):
        row.operator("fractal.restore_materials", text="", icon="LOOP_BACK")


def _draw_layers(layout: Layout, context: Context, selected: Layer) -> None:
    """Draws a line for each layer, from the top down."""
    column = layout.column(align=True)
    for position, layer in reversed(list(enumerate(Layer.all_in(shown_owner(context)), 1))):
        line, is_active, (name, icon) = column.row(align=True), layer == selected, layer.host.caption(layer)
        line.operator("fractal.select_layer", text=name, icon=icon, depress=is_active, translate=False).layer = position
        if layer.host.is_overlay and not layer.stack.layers[1:]:
            node, eye = layer.pattern.node, "fractal_shows_overlay"
        elif layer.blend:
            node, eye = layer.blend.node, option_property("blend", "visible")
        else:
            continue
        line.prop(node, eye, text="", icon="HIDE_OFF" if getattr(node, eye) else "HIDE_ON", emboss=False)
        if is_active:
            line.operator("fractal.remove_layer", text="", icon="X", emboss=False)


def _draw_controls(layout: Layout, context: Context, layer: Layer) -> None:
    """Draws Size, Move, Rotate, Detail and Speed, each from whatever gives it its usual meaning here."""
    pattern, mapping, found, obj = layer.pattern, layer.stack.mapping, effects.of(layer), context.active_object

    def draw(name: str, label: str) -> bool:
        parameter = pattern.definition.declared()[name]
        if is_shown := pattern.definition.uses(name) and found.has(pattern, parameter):
            draw_socket(layout, pattern, parameter, label)
        return is_shown

    if layer.host.is_an_object and obj and (layer.pattern.shape_node or not layer.host.has_surface):
        for label, name in _OBJECT_CONTROLS.items():
            draw_side_by_side(layout, label, [(obj, name, axis) for axis in range(3)])
    else:
        has_real_size = bool(mapping and effects.has_real_size(mapping))
        # A real size takes the place of the layer's own Size and Rotate, unless those are in use too.
        wanted = {name for name in FRAMING if not has_real_size or effects.is_changed(pattern, name)}
        if mapping and has_real_size:
            draw_socket(layout, mapping, mapping.inputs["size"])
        if "picture_size" in wanted and not draw("picture_size", "Size") and mapping and mapping.definition.is_solid:
            draw_socket(layout, mapping, mapping.definition.inputs["block_size"])
        if not draw("move", "Move") and mapping and layer.space == SPHERE:
            draw_side_by_side(
                layout, "Move", [(mapping.socket(name), "default_value", -1) for name in ("spin", "tilt")]
            )
        if "rotate" in wanted:
            draw("rotate", "Rotate")
        elif mapping:
            draw_socket(layout, mapping, mapping.definition.inputs["turn"], "Rotate")
    draw(pattern.definition.detail_input, "Detail")
    draw("pace", "Speed")
    draw("vary", "Vary Objects")


def _draw_swatches(layout: Layout, layer: Layer) -> None:
    """Draws the layer's colours. An inlay or an engraving shows none of its pattern's, and has one of its own."""
    node, finish = layer.pattern.node, layer.stack.finish
    if not effects.of(layer).shows_colors:
        for name in ("metal_color", "cut_color"):
            if finish and name in finish.inputs and finish.definition.has_effect(name):
                draw_socket(layout, finish, finish.inputs[name], "Color")
        return
    if (most := colors.most(layer)) < swatches.FEWEST:
        for group, name in (colors.holder(layer, each) for each in colors.names(layer)):
            if name in group.inputs:
                draw_socket(layout, group, group.inputs[name], "Color")
        return
    count = len(colors.shown(layer))
    column = layout.column(align=True)
    column.use_property_split = False
    row = column.row(align=True)
    for index in range(count):
        row.prop(node, f"fractal_swatch_{index}", text="")
    for more, icon, is_possible in ((1, "ADD", count < most), (-1, "REMOVE", count > swatches.FEWEST)):
        cell: Struct = enabled_if(row, is_possible)
        cell.operator("fractal.count_colors", text="", icon=icon).more = more
    row = column.row(align=True)
    row.prop(node, "fractal_colors", text="", icon="COLOR")
    row.operator("fractal.take_colors", text="", icon="IMAGE_DATA")


def _draw_best_sliders(layout: Layout, layer: Layer) -> None:
    pattern, found = layer.pattern, effects.of(layer)
    for parameter in (pattern.definition.inputs[name] for name in pattern.definition.usable(layer.sliders)):
        if not found.has(pattern, parameter):
            continue
        if isinstance(parameter, Exponent) and pattern.options[parameter.name]:
            layout.prop(pattern.node, option_property(pattern.kind_name, parameter.name))
        else:
            draw_socket(layout, pattern, parameter, parameter.lone_label)


class FRACTAL_PT_variations(LayerPanel):
    bl_label, bl_parent_id = "Variations", FRACTAL_PT_look.__name__

    def draw_for(self, layer: Layer, settings: Struct) -> None:
        layout, icons = self.layout, variations.icons_for(layer)
        layout.use_property_split = False
        grid = layout.grid_flow(row_major=True, columns=3, even_columns=True, align=True)
        for number, icon in enumerate(icons, 1):
            cell = grid.column(align=True)
            cell.template_icon(icon, scale=3.4)
            button = cell.operator("fractal.take_variation", text="Use")
            button.number, button.distance = number, settings.distance
        column = layout.column(align=True)
        column.prop(settings, "distance", text="Near / Far")
        row = column.row(align=True)
        row.operator("fractal.show_variations", text="Nine More" if icons else "Show Nine").distance = settings.distance
        row.operator("fractal.randomize", icon="FILE_REFRESH")


class FRACTAL_PT_where(LayerPanel):
    bl_label, bl_parent_id = "Where It Shows", FRACTAL_PT_look.__name__

    @classmethod
    def suits(cls, layer: Layer) -> bool:
        return "where" not in layer.host.refusals

    def draw_for(self, layer: Layer, settings: Struct) -> None:
        grid, obj = (
            self.layout.grid_flow(row_major=True, columns=3, even_columns=True, align=True),
            bpy.context.active_object,
        )
        for kind, text in _WHERE_BUTTONS.items():
            grid.operator("fractal.limit_layer", text=text, depress=kind == layer.where).kind = kind.upper()
        column = editable_column(self.layout, layer)
        if (node := layer.node("where")) and layer.where == "image":
            column.template_ID(node, "image", open="image.open")
        elif node and obj:
            column.prop_search(node, "attribute_name", obj, "vertex_groups", text="Group")
        draw_rows(column, layer, (row for row in rows_of(layer, [regions.SECTION]) if row[1].name != "where"))


class FRACTAL_PT_more(LayerPanel):
    bl_label, bl_parent_id = "Color, Mapping and More", FRACTAL_PT_look.__name__

    def draw_for(self, layer: Layer, settings: Struct) -> None:
        """Draws nothing, as it only holds subpanels."""


class FRACTAL_PT_layers(LayerPanel):
    bl_label, bl_parent_id = blend_modes.SECTION, FRACTAL_PT_more.__name__

    @classmethod
    def suits(cls, layer: Layer) -> bool:
        return "stack" not in layer.host.refusals

    def draw_for(self, layer: Layer, settings: Struct) -> None:
        context, row = bpy.context, self.layout.row(align=True)
        row.operator(
            "fractal.stack_layer", text="Blend In Preset", icon="ADD"
        ).preset = context.window_manager.fractal_preset
        for direction, arrow in ARROWS.items() if Layer.all_in(shown_owner(context))[1:] else ():
            row.operator("fractal.move_layer", text="", icon=arrow).direction = direction
        if layer.blend or layer.host.is_overlay:
            column = editable_column(self.layout, layer)
            column.prop(layer.pattern.node, "label", text="Name")
            draw_rows(column, layer, rows_of(layer, [blend_modes.SECTION]))


class FRACTAL_PT_mapping(Section):
    bl_label, bl_parent_id, sections = "Mapping", FRACTAL_PT_more.__name__, ("Mapping",)

    def draw_for(self, layer: Layer, settings: Struct) -> None:
        obj, mapping = bpy.context.active_object, layer.stack.mapping
        if not (obj and mapping and guests.is_guest(obj, layer.stack)):
            Section.draw_for(self, layer, settings)
            return
        note(
            self.layout,
            "This object has a fit of its own. A choice of Coordinates holds for all that share the material",
        )
        column = editable_column(self.layout, layer)
        draw_rows(
            column,
            layer,
            (
                row
                for row in rows_of(layer, self.sections)
                if row[0].node != mapping.node or row[1].name == "coordinates"
            ),
        )


PANELS = [
    FRACTAL_PT_look,
    FRACTAL_PT_variations,
    FRACTAL_PT_where,
    subpanel(FRACTAL_PT_look, "Finish", "Light"),
    FRACTAL_PT_more,
    subpanel(FRACTAL_PT_more, "Color", "Lines", "Trap", "Inside"),
    FRACTAL_PT_mapping,
    subpanel(FRACTAL_PT_more, "Relief", "Mask"),
    subpanel(FRACTAL_PT_more, "Image"),
    FRACTAL_PT_layers,
]
