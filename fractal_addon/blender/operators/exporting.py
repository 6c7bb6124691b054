"""Taking a look elsewhere: as a recipe, as shader source, or as a Script node for Cycles."""

from typing import Any

import bpy
from bpy.props import EnumProperty

from ...exporting.targets import FORMATS, export
from ...formats import recipes
from ...formats.files import write_text
from ...patterns.base import SOLID
from .. import compat
from ..animation import tracks
from ..material import reading
from ..material.look import Look
from ..scene import meshes, objects
from .base import FileWriter, LookOperator, show_change


class ExportSettings:
    language: EnumProperty(
        name="Format",
        description="The language of the shader",
        items=[(name, each.label, each.help) for name, each in FORMATS.items()],
    )

    def source(self, context: Any) -> str:
        context.view_layer.update()
        look, obj = LookOperator.look(context), context.active_object
        if self.language == "godot_sky" and not look.has_a_surface:
            now = reading.whole_sky(look, obj)
        else:  # a material's finish is the engine's job
            now = reading.finished(look, obj) if look.is_world else reading.snapshot(look, obj)
        if look.is_solid and not look.pattern.twin and self.language != "shadertoy":
            block_size = look.mapping.value("block_size") if look.mapping else 1
            block_size *= max(map(abs, meshes.applied_transform(obj).to_scale()[:])) if obj else 1
            return export(now.recipe, self.language, projection=SOLID, block_size=block_size)
        return export(now.recipe, self.language, projection=now.projection, aspect=now.aspect)


class FRACTAL_OT_export_shader(ExportSettings, FileWriter, LookOperator):
    """Save the pattern as shader source, with its values at this frame"""

    bl_idname = "fractal.export_shader"
    bl_label = "Export Shader"
    bl_options = set()
    edits = False

    @property
    def suffix(self) -> str:
        return FORMATS[self.language].suffix

    def run(self, context: Any) -> None:
        write_text(self.path, self.source(context))


class FRACTAL_OT_copy_shader(ExportSettings, LookOperator):
    """Copy the pattern to the clipboard as shader source, with its values at this frame"""

    bl_idname = "fractal.copy_shader"
    bl_label = "Copy Shader"
    bl_options = set()
    edits = False

    def run(self, context: Any) -> None:
        context.window_manager.clipboard = self.source(context)
        self.report({"INFO"}, f"Copied as {FORMATS[self.language].label}")


class FRACTAL_OT_save_recipe(FileWriter, LookOperator):
    """Save the pattern's values and animation as a recipe, for the command line or another file"""

    bl_idname = "fractal.save_recipe"
    bl_label = "Save Recipe"
    bl_options = set()
    edits = False
    suffix = ".json"

    def run(self, context: Any) -> None:
        recipes.save(tracks.animated_recipe(context, self.look(context)), self.path)


class FRACTAL_OT_make_osl(LookOperator):
    """Make a copy that runs as one OSL script, which stops at escape and has no iteration limit. Switches to Cycles"""

    bl_idname = "fractal.make_osl"
    bl_label = "Make OSL Version"
    edits = False

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        if not bpy.app.build_options.cycles_osl:  # type: ignore[attr-defined]
            return "This build of Blender has no Open Shading Language"
        if not hasattr(context.scene, "cycles"):
            return "Enable the Cycles add-on first"
        if reason := super().obstacle(context):
            return reason
        if isinstance(cls.look(context).owner, bpy.types.NodeTree):
            return "Its node is in a group, which other materials may use"
        return "It is an OSL version already" if cls.look(context).pattern.is_scripted else None

    def run(self, context: Any) -> None:
        original = self.look(context)
        copy = Look.of(original.owner.copy())
        assert copy is not None
        copy.owner.name = f"{original.owner.name} OSL"
        for layer in [each for each in Look.all_in(copy.owner) if each.owner == copy.owner]:
            layer.pattern.set_scripted()
        scene = context.scene
        scene.render.engine, scene.cycles.shading_system = "CYCLES", True
        if not compat.device_runs_osl(scene):
            scene.cycles.device = "CPU"
            self.report({"INFO"}, "Cycles now renders on the CPU, as OSL runs only there and on OptiX")
        if copy.is_world:
            objects.show_world(copy.owner, context.scene)
        else:
            obj = context.active_object
            objects.put(copy.owner, obj.material_slots[obj.active_material_index], obj)
        show_change(copy, self.is_interactive)
