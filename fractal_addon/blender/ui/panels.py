"""The sidebar's panels of actions."""

from typing import Any

import bpy

from ...errors import InputError
from ...patterns.solid import bounds, shape
from ...recipes.picture import EQUIRECT
from ...surface.finishes import OVERLAY_STYLES, WorldOverlay
from .. import compat, library, timers, watcher
from ..bake import showing
from ..bake.showing import Need
from ..groups import images
from ..material import browsing, layers, reading, swapping
from ..material.look import Look
from ..operators.baking import BakeSettings
from ..operators.base import active_look, edited_tree, shows_world
from ..operators.meshing import MeshSettings
from ..operators.placing import is_subject
from ..scene import assigning, objects, solids
from ..tasks import running
from .sections import Sidebar, draw_rows, note


def _is_panorama(look: Look) -> bool:
    return reading.projection(look) == EQUIRECT


def _bake_button(layout: Any, look: Look, operator: str, **appearance: Any) -> Any:
    button = layout.operator(f"fractal.{operator}", **appearance)
    for name in BakeSettings.__annotations__:
        setattr(button, name, getattr(look.owner.fractal, name))
    if _is_panorama(look):
        button.width = button.height * (1 if operator == "bake_texture_set" else 2)
    return button


class FRACTAL_PT_presets(Sidebar):
    bl_label = "Presets"

    def draw(self, context: Any) -> None:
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
        cell = row.row(align=True)
        cell.enabled = library.may_have_a_shape(manager.fractal_preset)
        cell.operator("fractal.add_solid", text="Add Solid", icon="MESH_ICOSPHERE").preset = manager.fractal_preset
        cell = row.row(align=True)
        cell.enabled = library.may_have_depth(manager.fractal_preset)
        cell.operator("fractal.add_volume", text="Add Volume", icon="VOLUME_DATA").preset = manager.fractal_preset
        column = self.layout.column(align=True)
        column.operator("fractal.add_layer", text="Add Layer", icon="RENDERLAYERS").preset = manager.fractal_preset
        row = column.row(align=True)
        for style in OVERLAY_STYLES:
            cell = row.row(align=True)
            cell.enabled = style in WorldOverlay.style.among or not shows_world(context)
            button = cell.operator("fractal.add_layer", text=style.title())
            button.preset, button.style = manager.fractal_preset, style.upper()
        row = self.layout.row(align=True)
        row.operator("fractal.import_file", text="Import...", icon="IMPORT")
        row.operator("fractal.save_preset", text="Save...", icon="ADD")
        if manager.fractal_preset in library.own_presets():
            row.operator("fractal.delete_preset", text="", icon="TRASH")


class FRACTAL_PT_main(Sidebar):
    bl_label = "Fractal"

    def draw(self, context: Any) -> None:
        layout, look = self.layout, active_look(context)
        if not edited_tree(context):
            layout.row().prop(context.scene, "fractal_target", expand=True)
        if running.steps is not None:
            layout.progress(factor=running.share, text=f"{running.progress}  (Esc stops)")
        for problem in timers.problems.values():
            note(layout, problem, "ERROR")
        if look is None:
            is_ready = shows_world(context) or objects.targets(context)
            layout.label(text="Pick a preset, and add it" if is_ready else "Select a mesh first", icon="INFO")
            return
        if not edited_tree(context):  # which has its own
            row, obj = layout.row(align=True), context.active_object
            row.template_ID(*((context.scene, "world") if shows_world(context) else (obj, "active_material")))
            if not shows_world(context) and assigning.can_restore(obj):
                row.operator("fractal.restore_materials", text="", icon="LOOP_BACK")
        # What does not apply is greyed out, so that no button takes another's place.
        tools = layout.grid_flow(row_major=True, columns=2, even_columns=True, align=True)
        if is_subject(look):
            tools.operator("fractal.place", icon="VIEW_PAN")
            tools.operator("fractal.aim_lamp", icon="LIGHT_SUN")
        else:
            tools.operator("fractal.explore", icon="VIEW_ZOOM")
            tools.operator("fractal.pick_constant", text="Constant", icon="EYEDROPPER")
        tools.operator("fractal.randomize", icon="FILE_REFRESH")
        _bake_button(tools, look, "bake", icon="RENDER_STILL")
        if look.pattern.kind_name == "mandelbrot":
            row = layout.row(align=True)
            row.operator("fractal.find", text="Find Minibrot", icon="VIEWZOOM").target = "MINIBROT"
            row.operator("fractal.find_deeper", text="Deeper...")
        if look.baked_image():
            layout.row().prop(look.pattern.node, "fractal_show", expand=True)
        if run := browsing.run_of(swapping.browsed(look)):
            layout.operator("fractal.swap_back", text=f"Back to {run.own_title}", icon="LOOP_BACK", translate=False)
        try:
            _draw_state(layout, look, context.scene)
        except InputError as error:
            note(layout, str(error), icon="ERROR")


def _draw_state(layout: Any, look: Look, scene: Any) -> None:
    is_osl_on = scene.render.engine == "CYCLES" and scene.cycles.shading_system
    if look.pattern.is_scripted and not (is_osl_on and compat.device_runs_osl(scene)):
        note(layout, "This version draws only in Cycles with OSL on, on the CPU or OptiX", "ERROR")
    if look.lock:
        note(layout, look.lock, "LOCKED")
    if running.steps or look.lock:
        return
    stack, image = layers.showing(look), look.baked_image()
    # A layer that needs the user's help matters more than the one that the panels show.
    waiting = [each for each in stack if not showing.shows_automatic_bake(each) and watcher.needs_help(each.identity)]
    look = waiting[0] if waiting and not look.shows_baked else look
    identity = look.identity
    if showing.shows_automatic_bake(look):
        note(layout, "It cannot be drawn live, so it is baked.")
    elif image and look.shows_baked:
        note(layout, f"Baked on the {image.get(images.DEVICE, 'CPU')}. Edits show in Live.")
    elif failure := watcher.failures.get(identity):
        note(layout, failure.message, "ERROR")
    elif watcher.needs.get(identity) is Need.SEQUENCE:
        note(layout, f"Some frames {'of a layer ' * bool(stack[1:])}cannot be drawn live.", "ERROR").operator(
            "fractal.refresh", text="Bake Sequence"
        )
    elif watcher.needs.get(identity) is Need.STILL:
        cause = "Too deep" if reading.outruns_float32(look) else "Too much work"
        note(
            layout,
            f"{cause} to draw live. " + ("Refining a bake..." if watcher.preview.steps else "Its shape is baked."),
        )


class LookPanel(Sidebar):
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        look = active_look(context)
        return look is not None and cls.suits(look)

    @classmethod
    def suits(cls, look: Look) -> bool:
        return True

    def draw(self, context: Any) -> None:
        look = active_look(context)
        assert look is not None
        self.layout.use_property_split, self.layout.use_property_decorate = True, False
        self.draw_for(look, look.owner.fractal)

    def draw_for(self, look: Look, settings: Any) -> None:
        raise NotImplementedError


class FRACTAL_PT_mesh(Sidebar):
    bl_label = "Mesh"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return not shows_world(context) and bool(solids.look_of(context.view_layer.objects.active))

    def draw(self, context: Any) -> None:
        obj, shown = context.view_layer.objects.active, active_look(context)
        look, self.layout.use_property_split = solids.look_of(obj), True
        assert look is not None
        for section in () if shown and shown.identity == look.identity else (shape.SECTION, bounds.SECTION):
            draw_rows(self.layout.column(), look, section)  # as the other panels show another material or layer
        self.layout.use_property_decorate = False
        settings, column = look.owner.fractal, self.layout.column(align=True)
        for name, (holder, path) in solids.resolution_inputs(obj).items():
            column.prop(holder, path, text=name)
        if not solids.IS_LIVE:
            note(
                self.layout,
                "This Blender has no OpenVDB, so the mesh follows edits but not animation, until you edit it yourself.",
            )
        self.layout.separator()
        for name in MeshSettings.__annotations__:
            self.layout.prop(settings, name)
        row = self.layout.row(align=True)
        for operator, text in (("make_mesh", "Make Mesh"), ("export_mesh", "To File...")):
            button = row.operator(f"fractal.{operator}", text=text)
            button.resolution, button.printable = settings.resolution, settings.printable


class FRACTAL_PT_animate(LookPanel):
    bl_label = "Animate"

    @classmethod
    def suits(cls, look: Look) -> bool:
        return not look.is_volume

    def draw_for(self, look: Look, settings: Any) -> None:
        can_zoom, row = showing.is_fractal(look), self.layout.row(align=True)
        for kind, is_possible in (("LOOP", True), ("MORPH", "c" in look.pattern.inputs), ("ZOOM", can_zoom)):
            cell = row.row(align=True)
            cell.enabled = is_possible
            cell.operator("fractal.animate", text=kind.title()).kind = kind
        self.layout.operator("fractal.remove_animation", icon="X")
        self.layout.operator("fractal.add_card", text="Add Card", icon="CAMERA_DATA")
        if can_zoom:
            self.layout.prop(settings, "sequence_size", text="Deep Size")


class FRACTAL_PT_bake(LookPanel):
    bl_label = "Bake"

    def draw_for(self, look: Look, settings: Any) -> None:
        size = self.layout.column(align=True)
        if not _is_panorama(look):
            size.prop(settings, "width")
        size.prop(settings, "height")
        if _is_panorama(look):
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
            _bake_button(buttons, look, operator, text=text)
        for projection, text in () if look.has_a_surface else (("EQUIRECT", "Panorama..."), ("CUBE", "Cube...")):
            buttons.operator("fractal.bake_sky", text=text).projection = projection
        _bake_button(column, look, "bake_texture_set", text="Texture Set")


class FRACTAL_PT_export(LookPanel):
    bl_label = "Export"

    def draw_for(self, look: Look, settings: Any) -> None:
        self.layout.prop(settings, "language")
        row = self.layout.row(align=True)
        row.operator("fractal.export_shader", text="To File...", icon="EXPORT").language = settings.language
        row.operator("fractal.copy_shader", text="Copy", icon="COPYDOWN").language = settings.language
        column = self.layout.column(align=True)
        column.operator("fractal.save_recipe", text="Save Recipe...")
        column.operator("fractal.make_osl")


FIRST: list[type[bpy.types.Panel]] = [FRACTAL_PT_presets, FRACTAL_PT_main]
LAST: list[type[bpy.types.Panel]] = [FRACTAL_PT_animate, FRACTAL_PT_bake, FRACTAL_PT_export]
