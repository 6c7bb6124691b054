"""The operators that export a stack as a recipe, as shader source, or as a Script node for Cycles."""

from collections.abc import Generator
from pathlib import Path
from typing import Any

import bpy
from bpy.props import EnumProperty

from ...baker import Steps
from ...errors import InputError
from ...exporting.targets import FORMATS
from ...formats import recipes as recipe_files
from ...formats.files import write_text
from .. import compat
from ..animation import tracks
from ..bpy_types import Context
from ..delivery.shader_exports import Exported, exported, write_godot_resource
from ..model.stack import Layer
from .base import FileWriter, LayerOperator
from .long_operator import LongOperator


class ExportSettings:
    """The property that the export operators share with the Export panel."""

    language: EnumProperty(
        name="Format",
        description="The language of the shader",
        items=[(name, each.label, each.help) for name, each in FORMATS.items()],
    )
    report: Any

    def exporting(self, context: Context) -> Generator[float, None, Exported]:
        result = yield from exported(LayerOperator.selected(context), context.active_object, self.language)
        if result.left_out:
            self.report({"WARNING"}, f"The shader has no {' or '.join(result.left_out)}. Texture Set carries that")
        return result


class FRACTAL_OT_export_shader(ExportSettings, FileWriter, LongOperator):
    """Save the pattern, or its whole material, as a shader that plays its animation"""

    @property
    def suffix(self) -> str:
        return FORMATS[self.language].suffix

    def steps(self, context: Context) -> Steps:
        path = Path(self.path)
        if self.language == "godot_material" and path.suffix.lower() != self.suffix:
            raise InputError(f"Godot loads a shader only from a file that ends in {self.suffix}.")
        source, material, _ = yield from self.exporting(context)
        write_text(path, source)
        if material and self.language == "godot_material" and not write_godot_resource(material, path):
            self.report({"WARNING"}, f"Kept '{path.stem}.tres', as it has your changes. Delete it to get a new one")


class FRACTAL_OT_copy_shader(ExportSettings, LongOperator):
    """Copy the pattern, or its whole material, to the clipboard as a shader that plays its animation"""

    bl_options = set()
    edits = False

    def steps(self, context: Context) -> Steps:
        source, *_ = yield from self.exporting(context)
        bpy.context.window_manager.clipboard = source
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
