"""The sidebar's panels of actions."""

import textwrap
from typing import Any

import bpy

from ..errors import InputError
from . import animation, assigning, baking, library, objects, reading, watcher
from .bake_operators import BakeSettings
from .look import Look
from .operator import active_look
from .sections import Sidebar, note
from .tasks import running


def _bake_button(layout: Any, look: Look, operator: str, **appearance: Any) -> Any:
    button = layout.operator(f"fractal.{operator}", **appearance)
    for name in BakeSettings.__annotations__:
        setattr(button, name, getattr(look.owner.fractal, name))
    return button


class FRACTAL_PT_presets(Sidebar):
    bl_label = "Presets"

    def draw(self, context: Any) -> None:
        manager, column = context.window_manager, self.layout.column(align=True)
        column.template_icon_view(manager, "fractal_preset", show_labels=True, scale=5, scale_popup=5.5)
        column.prop(manager, "fractal_preset", text="", icon="NONE")
        row = self.layout.row(align=True)
        row.scale_y = 1.3
        row.operator("fractal.add_material", text="Add Material", icon="MATERIAL").preset = manager.fractal_preset
        row.operator("fractal.add_world", text="Add World", icon="WORLD").preset = manager.fractal_preset
        row = self.layout.row(align=True)
        row.operator("fractal.import_file", text="Import...", icon="IMPORT")
        row.operator("fractal.save_preset", text="Save...", icon="ADD")
        if manager.fractal_preset in library.own_presets():
            row.operator("fractal.delete_preset", text="", icon="TRASH")


class FRACTAL_PT_main(Sidebar):
    bl_label = "Fractal"

    def draw(self, context: Any) -> None:
        layout, look = self.layout, active_look(context)
        layout.row().prop(context.scene, "fractal_target", expand=True)
        if running.steps is not None:
            layout.progress(factor=running.share, text=f"Baking {running.share:.0%}  (Esc stops)")
        if look is None:
            is_ready = context.scene.fractal_target == "WORLD" or objects.targets(context)
            layout.label(text="Pick a preset, and add it" if is_ready else "Select a mesh first", icon="INFO")
            return
        row = layout.row(align=True)
        row.template_ID(*((context.scene, "world") if look.is_world else (context.active_object, "active_material")))
        if not look.is_world and assigning.can_restore(context.active_object):
            row.operator("fractal.restore_materials", text="", icon="LOOP_BACK")
        inputs, tools = (
            look.pattern.kind.inputs(),
            layout.grid_flow(row_major=True, columns=2, even_columns=True, align=True),
        )
        if "zoom" in inputs:
            tools.operator("fractal.explore", icon="VIEW_ZOOM")
        if "c" in inputs:
            tools.operator("fractal.pick_constant", text="Constant", icon="EYEDROPPER")
        tools.operator("fractal.randomize", icon="FILE_REFRESH")
        _bake_button(tools, look, "bake", icon="RENDER_STILL")
        if look.baked_image():
            layout.row().prop(look.owner, "fractal_show", expand=True)
        try:
            _draw_state(layout, look, context.scene)
        except InputError as error:
            note(layout, *textwrap.wrap(str(error), 30), icon="ERROR")


def _draw_state(layout: Any, look: Look, scene: Any) -> None:
    image = look.baked_image()
    if look.pattern.is_scripted and not (scene.render.engine == "CYCLES" and scene.cycles.shading_system):
        note(layout, "This version draws only", "in Cycles, with OSL on", icon="ERROR")
    if running.steps:
        return
    if watcher.dives_too_deep(look):
        is_baked = look.shows_baked and baking.shows_sequence(look)
        lines = (
            ("This zoom is baked. Bake", "it again to see edits")
            if is_baked
            else ("This zoom goes too deep", "to draw live")
        )
        button = _bake_button(note(layout, *lines), look, "bake_sequence")
        button.width, button.height = baking.frame_size(look, look.owner.fractal.sequence_size)
    elif watcher.preview.problem:
        note(layout, *textwrap.wrap(watcher.preview.problem, 30), icon="ERROR")
    elif reading.outruns_float32(look) and not baking.shows_sequence(look):
        state = (
            "Refining a bake..." if watcher.preview.steps else "Shown baked" if look.shows_baked else "Switch to Baked"
        )
        note(layout, "Too deep to draw live.", state)
    elif image and look.shows_baked:
        note(layout, *textwrap.wrap(f"Baked on the {image.get(baking.DEVICE, 'CPU')}. Edits show in Live.", 30))


class LookPanel(Sidebar):
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return active_look(context) is not None

    def draw(self, context: Any) -> None:
        look = active_look(context)
        assert look is not None
        self.layout.use_property_split, self.layout.use_property_decorate = True, False
        self.draw_for(look, look.owner.fractal)

    def draw_for(self, look: Look, settings: Any) -> None:
        raise NotImplementedError


class FRACTAL_PT_animate(LookPanel):
    bl_label = "Animate"

    def draw_for(self, look: Look, settings: Any) -> None:
        inputs, row = look.pattern.kind.inputs(), self.layout.row(align=True)
        for kind in ["LOOP", *["MORPH"] * ("c" in inputs), *["ZOOM"] * ("zoom" in inputs)]:
            button = row.operator("fractal.animate", text=kind.title())
            button.kind, button.size = kind, settings.sequence_size
        if "zoom" in inputs:
            self.layout.prop(settings, "sequence_size", text="Deep Size")
        if animation.kinds(look.pattern):
            self.layout.operator("fractal.remove_animation", icon="X")


class FRACTAL_PT_bake(LookPanel):
    bl_label = "Bake"

    def draw_for(self, look: Look, settings: Any) -> None:
        size = self.layout.column(align=True)
        size.prop(settings, "width")
        size.prop(settings, "height")
        for name in ("samples", "file_format", "device"):
            self.layout.prop(settings, name)
        buttons = self.layout.grid_flow(row_major=True, columns=2, even_columns=True, align=True)
        for operator, text in (
            ("bake", "Bake"),
            ("bake_to_file", "To File..."),
            ("bake_sequence", "Sequence"),
            ("bake_texture_set", "Texture Set"),
        ):
            _bake_button(buttons, look, operator, text=text)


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
