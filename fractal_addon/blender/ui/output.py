"""The Output panel: bakes, files, shaders and meshes."""

from typing import Any

import bpy

from ...patterns.base import SOLID
from ...patterns.solid import bounds, hybrids, ray_marcher, shape
from ...recipes.picture import EQUIRECT
from ..bpy_types import Context, Layout, Struct
from ..delivery import displacements
from ..model import framing
from ..model.stack import Layer
from ..operators.bake import BakeSettings
from ..operators.context import active_layer, shows_world
from ..operators.mesh import MeshSettings, millimetres
from ..scene import solids
from .rows import draw_socket, note
from .sections import LayerPanel, Sidebar, draw_rows, editable_column, rows_of

_BAKES = {"bake": "Bake", "bake_to_file": "To File...", "bake_video": "Video...", "bake_texture_set": "Texture Set"}


def _is_panorama(layer: Layer) -> bool:
    return framing.projection(layer) == EQUIRECT


def _bake_button(layout: Layout, layer: Layer, operator: str, **appearance: Any) -> None:
    """Draws a button that bakes with the Output panel's settings."""
    button = layout.operator(f"fractal.{operator}", **appearance)
    for name in BakeSettings.__annotations__:
        setattr(button, name, getattr(layer.owner.fractal, name))
    if operator == "bake_to_file":
        button.paper, button.dpi = layer.owner.fractal.paper, layer.owner.fractal.dpi
    has_own_size = any(map(layer.owner.fractal.is_property_set, ("width", "height")))
    if operator == "bake_video" and layer.host.has_surface and not has_own_size:
        render = bpy.context.scene.render
        sides = (side * render.resolution_percentage // 200 * 2 for side in (render.resolution_x, render.resolution_y))
        button.width, button.height = sides
    elif _is_panorama(layer):
        button.width = button.height * (1 if operator == "bake_texture_set" else 2)


class FRACTAL_PT_output(LayerPanel):
    bl_label, bl_options = "Output", set()

    def draw_for(self, layer: Layer, settings: Struct) -> None:
        self.layout.use_property_split = False
        buttons = self.layout.grid_flow(row_major=True, columns=2, even_columns=True, align=True)
        for operator, text in _BAKES.items():
            if operator != "bake_texture_set" or layer.host.has_surface:
                _bake_button(buttons, layer, operator, text=text)
        if not layer.host.has_surface:
            buttons.operator("fractal.bake_sky", text="Panorama...").projection = "EQUIRECT"
        if layer.stack.has_users_bake:
            self.layout.row().prop(layer.pattern.node, "fractal_show", expand=True)


class FRACTAL_PT_size(LayerPanel):
    bl_label, bl_parent_id = "Size and Format", FRACTAL_PT_output.__name__

    def draw_for(self, layer: Layer, settings: Struct) -> None:
        size = self.layout.column(align=True)
        if not _is_panorama(layer):
            size.prop(settings, "width")
        size.prop(settings, "height")
        if _is_panorama(layer):
            size.label(text=f"Panorama: {2 * settings.height} × {settings.height}")
        paper = self.layout.column(align=True)
        paper.prop(settings, "paper", placeholder="A4, or 53x53cm")
        if settings.paper:
            paper.prop(settings, "dpi")
        for name in ("antialiasing", "file_format", "device"):
            self.layout.prop(settings, name)
        if layer.pattern.definition.has_view:
            self.layout.prop(settings, "sequence_size", text="Deep Zoom")


class FRACTAL_PT_export(LayerPanel):
    bl_label, bl_parent_id = "Export", FRACTAL_PT_output.__name__

    def draw_for(self, layer: Layer, settings: Struct) -> None:
        self.layout.prop(settings, "language")
        row = self.layout.row(align=True)
        row.operator("fractal.export_shader", text="Shader...", icon="EXPORT").language = settings.language
        row.operator("fractal.copy_shader", text="Copy", icon="COPYDOWN").language = settings.language
        column = self.layout.column(align=True)
        column.operator("fractal.save_recipe", text="Save Recipe...")
        _bake_button(column, layer, "bake_sequence", text="Bake Sequence")
        if not layer.host.has_surface:
            column.operator("fractal.bake_sky", text="Cube Map...").projection = "CUBE"
        column.operator("fractal.add_card", text="Add Card")
        column.operator("fractal.make_osl")


class FRACTAL_PT_mesh(Sidebar):
    bl_label, bl_parent_id = "Mesh", FRACTAL_PT_output.__name__
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        return not shows_world(context) and bool(solids.layer_of(context.view_layer.objects.active))

    def draw(self, context: Context) -> None:
        obj, shown = context.view_layer.objects.active, active_layer(context)
        layer, self.layout.use_property_split = solids.layer_of(obj), True
        assert layer is not None
        for section in () if shown == layer else (shape.SECTION, hybrids.SECTION, bounds.SECTION):
            draw_rows(self.layout.column(), layer, rows_of(layer, [section]))  # The other panels show another layer.
        self.layout.use_property_decorate = False
        settings, column = layer.owner.fractal, self.layout.column(align=True)
        for name, (holder, path) in solids.resolution_inputs(obj).items():
            column.prop(holder, path, text=name)
        if switch := solids.follow_camera_input(obj):
            self.layout.prop(*switch, text=solids.FOLLOW_CAMERA)
        else:
            self.layout.operator("fractal.upgrade", text=f"Add {solids.FOLLOW_CAMERA}", icon="ADD")
        if solids.follows_camera(obj):
            draw_socket(self.layout, layer.pattern, layer.pattern.definition.inputs["deepen"])
            self.layout.operator("fractal.store_detail")
        elif solids.is_moved_on(obj):
            note(self.layout, "Its other modifiers or nodes keep it from following the camera.")
        if not solids.IS_LIVE:
            note(self.layout, "This Blender has no OpenVDB, so the mesh updates slowly, and not during playback.")
        self.layout.separator()
        for name in MeshSettings.__annotations__:
            self.layout.prop(settings, name)
        button = self.layout.operator("fractal.make_mesh")
        button.resolution, button.printable = settings.resolution, settings.printable


class FRACTAL_PT_print(LayerPanel):
    bl_label, bl_parent_id = "Print", FRACTAL_PT_output.__name__

    @classmethod
    def suits(cls, layer: Layer) -> bool:
        return layer.host.has_surface and bpy.context.view_layer.objects.active is not None

    def draw_for(self, layer: Layer, settings: Struct) -> None:
        obj = bpy.context.view_layer.objects.active
        if solids.layer_of(obj):
            kind, names = "Solid", ["size", "triangles", "wall", "drain"]
        elif displacements.is_displaced(obj):
            kind, names = "Surface", ["size", "triangles", "wall"]
        else:
            kind, names = "Plaque", ["size", "triangles", "wall", "relief", "slope"]
        column = self.layout.column(align=True)
        for name in names:
            unit = {"triangles": "", "slope": " °"}.get(name, " mm")
            column.prop(settings, name, text=settings.bl_rna.properties[name].name + unit)
        size = settings.size or millimetres(obj, bpy.context.scene)
        button = self.layout.operator("fractal.export_mesh", text=f"{kind} of {size:,.0f} mm...", icon="EXPORT")
        for name in names:
            setattr(button, name, getattr(settings, name))


class FRACTAL_PT_eye(LayerPanel):
    """Where a solid is seen from in a file or an export."""

    bl_label, bl_parent_id = ray_marcher.SECTION, FRACTAL_PT_output.__name__

    @classmethod
    def suits(cls, layer: Layer) -> bool:
        return layer.pattern.definition.has_shape and layer.space == SOLID

    def draw_for(self, layer: Layer, settings: Struct) -> None:
        column, pattern = editable_column(self.layout, layer), layer.pattern
        if pattern.shape_node:
            row = column.row()
            row.use_property_split = False
            row.prop(pattern.node, "fractal_looks_from_camera")
        own = [each for each in pattern.inputs.values() if each.section == self.bl_label]
        shown = [
            each
            for each in own
            if each.has_effect(pattern.options) and not (each.only_with and layer.looks_from_camera)
        ]
        draw_rows(column, layer, [(pattern, each) for each in shown])


PANELS = [FRACTAL_PT_output, FRACTAL_PT_mesh, FRACTAL_PT_print, FRACTAL_PT_size, FRACTAL_PT_eye, FRACTAL_PT_export]
