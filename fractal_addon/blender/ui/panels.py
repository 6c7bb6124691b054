"""The sidebar's panels of buttons: Presets, Fractal, Mesh, Animate, Bake and Export."""

from typing import Any

import bpy

from ...errors import InputError
from ...patterns.base import VOLUME
from ...patterns.solid import bounds, shape
from ...recipes.picture import EQUIRECT
from ...surface.finishes import OVERLAY_STYLES, WorldOverlay
from .. import compat, library, tags
from ..bpy_types import Context, Layout, Scene, Struct
from ..cache import renders, scheduler, sequences, sync, timers
from ..cache.policy import Need
from ..cache.tasks import running
from ..editing import gallery
from ..model import framing, recipes
from ..model.stack import Layer
from ..operators.bake import BakeSettings
from ..operators.context import active_layer, edited_tree, shows_world
from ..operators.mesh import MeshSettings
from ..scene import assignments, objects, solids
from .sections import Sidebar, draw_rows, enabled_if, note


def draw_progress(layout: Layout, context: Context) -> None:
    """Draws a progress bar for the running task. A sequence that is baking in the background gets a pause button."""
    if task := next((each for each in (renders.task, running) if each.steps), None):
        layout.progress(factor=task.share, text=f"{task.title}: {task.progress}  (Esc stops)", translate=False)
        return
    manager, task = context.window_manager, scheduler.background
    if task.steps or (manager.fractal_pauses_bakes and scheduler.is_baking()):
        row, is_paused = layout.row(align=True), manager.fractal_pauses_bakes
        row.progress(factor=task.share, text="Paused" if is_paused else f"Baking: {task.progress}")
        row.prop(manager, "fractal_pauses_bakes", text="", icon="PLAY" if is_paused else "PAUSE")


def draw_in_status_bar(header: bpy.types.Header, context: Context) -> None:
    if renders.task.steps or running.steps or scheduler.is_baking():
        row = header.layout.row()
        row.ui_units_x = 20
        draw_progress(row, context)


def _is_panorama(layer: Layer) -> bool:
    return framing.projection(layer) == EQUIRECT


def _bake_button(layout: Layout, layer: Layer, operator: str, **appearance: Any) -> None:
    """Draws a button that bakes with the Bake panel's settings."""
    button = layout.operator(f"fractal.{operator}", **appearance)
    for name in BakeSettings.__annotations__:
        setattr(button, name, getattr(layer.owner.fractal, name))
    if _is_panorama(layer):
        button.width = button.height * (1 if operator == "bake_texture_set" else 2)


class FRACTAL_PT_presets(Sidebar):
    bl_label = "Presets"

    def draw(self, context: Context) -> None:
        manager, column = context.window_manager, self.layout.column(align=True)
        column.grid_flow(row_major=True, columns=3, even_columns=True, align=True).prop(
            manager, "fractal_kind", expand=True
        )
        column.template_icon_view(manager, "fractal_thumbnail", show_labels=True, scale=5, scale_popup=5.5)
        row = column.row(align=True)
        row.prop(manager, "fractal_preset", text="", icon="NONE")
        row.prop(manager, "fractal_swaps", text="", icon="UV_SYNC_SELECT")
        column = self.layout.column(align=True)
        row = column.row(align=True)
        row.scale_y = 1.3
        row.operator("fractal.add_material", text="Add Material", icon="MATERIAL").preset = manager.fractal_preset
        row.operator("fractal.add_world", text="Add World", icon="WORLD").preset = manager.fractal_preset
        row = column.row(align=True)
        cell = enabled_if(row, library.may_have_a_shape(manager.fractal_preset))
        cell.operator("fractal.add_solid", text="Add Solid", icon="MESH_ICOSPHERE").preset = manager.fractal_preset
        cell = enabled_if(row, library.may_have_depth(manager.fractal_preset))
        cell.operator("fractal.add_volume", text="Add Volume", icon="VOLUME_DATA").preset = manager.fractal_preset
        column = self.layout.column(align=True)
        column.operator("fractal.add_layer", text="Add Layer", icon="RENDERLAYERS").preset = manager.fractal_preset
        row = column.row(align=True)
        for style in OVERLAY_STYLES:
            cell = enabled_if(row, style in WorldOverlay.style.among or not shows_world(context))
            button = cell.operator("fractal.add_layer", text=style.title())
            button.preset, button.style = manager.fractal_preset, style.upper()
        row = self.layout.row(align=True)
        row.operator("fractal.import_file", text="Import...", icon="IMPORT")
        row.operator("fractal.save_preset", text="Save...", icon="ADD")
        if manager.fractal_preset in library.own_presets():
            row.operator("fractal.delete_preset", text="", icon="TRASH")


class FRACTAL_PT_main(Sidebar):
    bl_label = "Fractal"

    def draw(self, context: Context) -> None:
        layout, layer = self.layout, active_layer(context)
        if not edited_tree(context):
            layout.row().prop(context.scene, "fractal_target", expand=True)
        draw_progress(layout, context)
        for problem in timers.problems.values():
            note(layout, problem, "ERROR")
        if layer is None:
            is_ready = shows_world(context) or objects.targets(context)
            layout.label(text="Pick a preset, and add it" if is_ready else "Select a mesh first", icon="INFO")
            return
        if not edited_tree(context):  # The Shader Editor has its own selector.
            row, obj = layout.row(align=True), context.active_object
            row.template_ID(*((context.scene, "world") if shows_world(context) else (obj, "active_material")))
            if not shows_world(context) and assignments.can_restore(obj):
                row.operator("fractal.restore_materials", text="", icon="LOOP_BACK")
        # Buttons that do not apply are greyed out, so that the others keep their places.
        tools = layout.grid_flow(row_major=True, columns=2, even_columns=True, align=True)
        if layer.pattern.definition.is_placeable and "place" not in layer.host.refusals:
            tools.operator("fractal.place", icon="VIEW_PAN")
            tools.operator("fractal.aim_lamp", icon="LIGHT_SUN")
        else:
            tools.operator("fractal.explore", icon="VIEW_ZOOM")
            tools.operator("fractal.pick_constant", text="Constant", icon="EYEDROPPER")
        tools.operator("fractal.randomize", icon="FILE_REFRESH")
        _bake_button(tools, layer, "bake", icon="RENDER_STILL")
        if layer.pattern.kind_name == "mandelbrot":
            row = layout.row(align=True)
            row.operator("fractal.find", text="Find Minibrot", icon="VIEWZOOM").target = "MINIBROT"
            row.operator("fractal.find_deeper", text="Deeper...")
        if layer.stack.has_users_bake:
            layout.row().prop(layer.pattern.node, "fractal_show", expand=True)
        if run := gallery.history_of(gallery.layer_to_swap(layer)):
            layout.operator("fractal.swap_back", text=f"Back to {run.own_title}", icon="LOOP_BACK", translate=False)
        try:
            _draw_state(layout, layer, context.scene)
        except InputError as error:
            note(layout, str(error), icon="ERROR")


def _draw_state(layout: Layout, layer: Layer, scene: Scene) -> None:
    """Draws notes on what is shown in place of the live pattern, and on any problem with the layer."""
    stack, is_osl_on = layer.stack, scene.render.engine == "CYCLES" and scene.cycles.shading_system
    if layer.pattern.description.is_scripted and not (is_osl_on and compat.device_runs_osl(scene)):
        note(layout, "This version draws only in Cycles with OSL on, on the CPU or OptiX", "ERROR")
    if stack.lock:
        note(layout, stack.lock, "LOCKED")
    need = sync.needs.get(layer.identity)
    if stack.shows_baked and stack.has_users_bake:
        note(layout, f"Baked on the {tags.NOTES.read(stack.baked_image()).get('device', 'CPU')}. Edits show in Live.")
    elif failure := scheduler.failure_of(layer.owner):
        note(layout, failure, "ERROR")
    elif need is Need.SEQUENCE:
        is_ready = sequences.is_shown(layer) or not scheduler.is_baking()
        note(layout, f"Some frames cannot be drawn live, so they {'are' if is_ready else 'are being'} baked.")
    elif need is Need.STILL:
        cause = "Too deep" if recipes.outruns_float32(layer) else "Too much work"
        state = "Refining a bake..." if scheduler.preview.steps else "Its shape is baked."
        note(layout, f"{cause} to draw live. {state}")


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
        self.draw_for(layer, layer.owner.fractal)

    def draw_for(self, layer: Layer, settings: Struct) -> None:
        raise NotImplementedError


class FRACTAL_PT_mesh(Sidebar):
    bl_label = "Mesh"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return not shows_world(context) and bool(solids.layer_of(context.view_layer.objects.active))

    def draw(self, context: Context) -> None:
        obj, shown = context.view_layer.objects.active, active_layer(context)
        layer, self.layout.use_property_split = solids.layer_of(obj), True
        assert layer is not None
        for section in () if shown == layer else (shape.SECTION, bounds.SECTION):
            draw_rows(self.layout.column(), layer, section)  # The other panels show another layer.
        self.layout.use_property_decorate = False
        settings, column = layer.owner.fractal, self.layout.column(align=True)
        for name, (holder, path) in solids.resolution_inputs(obj).items():
            column.prop(holder, path, text=name)
        if not solids.IS_LIVE:
            note(self.layout, "This Blender has no OpenVDB, so the mesh updates slowly, and not during playback.")
        self.layout.separator()
        for name in MeshSettings.__annotations__:
            self.layout.prop(settings, name)
        row = self.layout.row(align=True)
        for operator, text in (("make_mesh", "Make Mesh"), ("export_mesh", "To File...")):
            button = row.operator(f"fractal.{operator}", text=text)
            button.resolution, button.printable = settings.resolution, settings.printable


class FRACTAL_PT_animate(LayerPanel):
    bl_label = "Animate"

    @classmethod
    def suits(cls, layer: Layer) -> bool:
        return layer.space != VOLUME

    def draw_for(self, layer: Layer, settings: Struct) -> None:
        can_zoom, row = layer.pattern.definition.has_view, self.layout.row(align=True)
        for kind, is_possible in (("LOOP", True), ("MORPH", layer.pattern.definition.has_constant), ("ZOOM", can_zoom)):
            enabled_if(row, is_possible).operator("fractal.animate", text=kind.title()).kind = kind
        self.layout.operator("fractal.remove_animation", icon="X")
        self.layout.operator("fractal.add_card", text="Add Card", icon="CAMERA_DATA")
        if can_zoom:
            self.layout.prop(settings, "sequence_size", text="Deep Size")


class FRACTAL_PT_bake(LayerPanel):
    bl_label = "Bake"

    def draw_for(self, layer: Layer, settings: Struct) -> None:
        size = self.layout.column(align=True)
        if not _is_panorama(layer):
            size.prop(settings, "width")
        size.prop(settings, "height")
        if _is_panorama(layer):
            size.label(text=f"Panorama: {2 * settings.height} × {settings.height}")
        for name in ("antialiasing", "file_format", "device"):
            self.layout.prop(settings, name)
        column = self.layout.column(align=True)
        buttons = column.grid_flow(row_major=True, columns=2, even_columns=True, align=True)
        for operator, text in (
            ("bake", "Bake"),
            ("bake_to_file", "To File..."),
            ("bake_sequence", "Sequence"),
            ("bake_video", "Video..."),
        ):
            _bake_button(buttons, layer, operator, text=text)
        for projection, text in () if layer.host.has_surface else (("EQUIRECT", "Panorama..."), ("CUBE", "Cube...")):
            buttons.operator("fractal.bake_sky", text=text).projection = projection
        _bake_button(column, layer, "bake_texture_set", text="Texture Set")


class FRACTAL_PT_export(LayerPanel):
    bl_label = "Export"

    def draw_for(self, layer: Layer, settings: Struct) -> None:
        self.layout.prop(settings, "language")
        row = self.layout.row(align=True)
        row.operator("fractal.export_shader", text="To File...", icon="EXPORT").language = settings.language
        row.operator("fractal.copy_shader", text="Copy", icon="COPYDOWN").language = settings.language
        column = self.layout.column(align=True)
        column.operator("fractal.save_recipe", text="Save Recipe...")
        column.operator("fractal.make_osl")


FIRST: list[type[bpy.types.Panel]] = [FRACTAL_PT_presets, FRACTAL_PT_main]
LAST: list[type[bpy.types.Panel]] = [FRACTAL_PT_animate, FRACTAL_PT_bake, FRACTAL_PT_export]
