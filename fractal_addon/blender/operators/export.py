"""The operators that export a stack as a recipe, as shader source, or as a Script node for Cycles."""

import bpy
from bpy.props import EnumProperty

from ...baker import Steps
from ...exporting.targets import FLAT_ONLY, FORMATS, export
from ...formats import recipes as recipe_files
from ...formats.files import write_text
from ...patterns.base import SOLID
from .. import compat
from ..animation import tracks
from ..bpy_types import Context
from ..model import recipes
from ..model.stack import Layer
from ..scene import meshes
from .base import FileWriter, LayerOperator
from .long_operator import LongOperator


class ExportSettings:
    """The property that the export operators share with the Export panel."""

    language: EnumProperty(
        name="Format",
        description="The language of the shader",
        items=[(name, each.label, each.help) for name, each in FORMATS.items()],
    )

    def source(self, context: Context) -> str:
        """Returns the shader source. It includes a world's finish, but leaves a material's to the target engine."""
        layer, obj = LayerOperator.selected(context), context.active_object
        stack = layer.stack
        if self.language == "godot_sky" and not stack.host.has_surface:
            now = stack.host.whole_sky(layer, obj)
        else:
            now = (recipes.finished if stack.host.exports_finish else recipes.snapshot)(stack, obj)
        if layer.space == SOLID and not layer.pattern.shape_node and FORMATS[self.language].write not in FLAT_ONLY:
            block_size = stack.mapping.value("block_size") if stack.mapping else 1
            block_size *= max(map(abs, meshes.applied_transform(obj).to_scale()[:])) if obj else 1
            return export(now.recipe, self.language, projection=SOLID, block_size=block_size)
        return export(now.recipe, self.language, projection=now.projection, aspect=now.aspect)


class FRACTAL_OT_export_shader(ExportSettings, FileWriter, LayerOperator):
    """Save the pattern as shader source, with its values at this frame"""

    @property
    def suffix(self) -> str:
        return FORMATS[self.language].suffix

    def run(self, context: Context) -> None:
        write_text(self.path, self.source(context))


class FRACTAL_OT_copy_shader(ExportSettings, LayerOperator):
    """Copy the pattern to the clipboard as shader source, with its values at this frame"""

    bl_options = set()
    edits = False

    def run(self, context: Context) -> None:
        context.window_manager.clipboard = self.source(context)
        self.report({"INFO"}, f"Copied as {FORMATS[self.language].label}")


class FRACTAL_OT_save_recipe(FileWriter, LongOperator):
    """Save the pattern's values and animation as a recipe, for the command line or another file"""

    suffix = ".json"

    def steps(self, context: Context) -> Steps:
        path = self.path
        recipe = yield from tracks.animated_recipe(self.selected(context).stack, context.active_object)
        recipe_files.save(recipe, path)


class FRACTAL_OT_make_osl(LayerOperator):
    """Make a copy that runs as one OSL script, which stops at escape and has no iteration limit. Switches to Cycles"""

    bl_label = "Make OSL Version"
    edits = False

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        if not bpy.app.build_options.cycles_osl:  # type: ignore[attr-defined]
            return "This build of Blender has no Open Shading Language"
        if not hasattr(context.scene, "cycles"):
            return "Enable the Cycles add-on first"
        return super().obstacle(context)

    @classmethod
    def layer_obstacle(cls, layer: Layer) -> str | None:
        if isinstance(layer.owner, bpy.types.NodeTree):
            return "The layer's node is in a group, which other materials may use"
        return "This is already an OSL version" if layer.pattern.description.is_scripted else None

    def run(self, context: Context) -> None:
        original = self.selected(context)
        copy = Layer.of(original.owner.copy())
        assert copy is not None
        copy.owner.name = f"{original.owner.name} OSL"
        for layer in [each for each in Layer.all_in(copy.owner) if each.owner == copy.owner]:
            layer.pattern.set_scripted()
        scene = context.scene
        scene.render.engine, scene.cycles.shading_system = "CYCLES", True
        if not compat.device_runs_osl(scene):
            scene.cycles.device = "CPU"
            self.report({"INFO"}, "Cycles now renders on the CPU, as OSL runs only there and on OptiX")
        copy.host.show_in_scene(context)
        self.show_change(copy.stack)
