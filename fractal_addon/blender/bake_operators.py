"""Baking the active material, into the .blend or to a file."""

import os
import tempfile
from typing import Any

import bpy
from bpy.props import EnumProperty, IntProperty, StringProperty

from ..baker import MAX_PIXELS_IN_MEMORY, Steps, writing
from ..baker.job import Job, Settings
from ..errors import InputError
from ..formats import recipes
from . import images
from .long_operator import LongOperator
from .material import FractalMaterial
from .operator import MaterialOperator

FORMATS = {
    "EXR16": (".exr", 16, "EXR Half", "Linear, and keeps light brighter than white"),
    "EXR32": (".exr", 32, "EXR Float", "Linear, at full precision"),
    "PNG8": (".png", 8, "PNG 8-bit", "The smallest. Clips light brighter than white"),
    "PNG16": (".png", 16, "PNG 16-bit", "Smooth gradients. Clips light brighter than white"),
}


class BakeSettings:
    """Without hard limits, so that a wrong size is refused and not silently changed."""

    width: IntProperty(
        name="Width", description=Settings.width.help, default=2048, soft_min=1, soft_max=16384, subtype="PIXEL"
    )
    height: IntProperty(
        name="Height", description=Settings.height.help, default=2048, soft_min=1, soft_max=16384, subtype="PIXEL"
    )
    samples: IntProperty(
        name="Samples",
        description=f"{Settings.samples.help}. 0 antialiases as the pattern needs, and 1 takes pixel centers",
        soft_min=0,
        soft_max=int(Settings.samples.limits[1]),
    )
    file_format: EnumProperty(
        name="Format",
        description="How the pixels are stored",
        items=[(name, label, tip) for name, (_, _, label, tip) in FORMATS.items()],
    )

    def job(self, context: Any, material: FractalMaterial) -> Job:
        context.view_layer.update()  # brings keys and drivers to the current frame
        recipe = material.recipe(context.active_object)
        size = self.width, self.height
        return Job(recipe, size, time=material.time, samples=self.samples or None, aspect=material.aspect)


class FRACTAL_OT_bake(BakeSettings, LongOperator):
    """Bake the pattern at this frame to an image in the .blend, and show that on the mesh"""

    bl_idname = "fractal.bake"
    bl_label = "Bake"
    bl_options = {"UNDO"}

    def invoke(self, context: Any, event: Any) -> Any:
        return self.start(context)

    def steps(self, context: Any) -> Steps:
        material = self.material(context)
        job = self.job(context, material)
        if self.width * self.height > MAX_PIXELS_IN_MEMORY:
            raise InputError(f"An image in a .blend may have {MAX_PIXELS_IN_MEMORY:,} pixels at most. Bake to a file.")
        # Undo during a bake would leave a reference to the material dangling.
        identity = material.material.session_uid
        suffix, depth, *_ = FORMATS[self.file_format]
        with tempfile.TemporaryDirectory() as folder:
            path = os.path.join(folder, f"bake{suffix}")
            yield from writing(job, path, depth)
            found = next(
                (FractalMaterial.of(each) for each in bpy.data.materials if each.session_uid == identity), None
            )
            if found is None:
                raise InputError("The material was removed while it was baking.")
            name, earlier = f"{found.material.name} Bake", found.image
            image = images.packed(path, name)
        found.show_image(image, job.coverage)
        images.retire(earlier)
        image.name = image.name if name in bpy.data.images else name


class FileWriter:
    filepath: StringProperty(name="File Path", subtype="FILE_PATH")
    check_existing: bpy.props.BoolProperty(default=True, options={"HIDDEN"})

    @property
    def suffix(self) -> str:
        raise NotImplementedError

    def invoke(self, context: Any, event: Any) -> Any:
        self.filepath = bpy.path.clean_name(context.active_object.active_material.name) + self.suffix
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def check(self, context: Any) -> bool:
        """Adds the suffix while the browser is open, so that it warns of the very file that would be replaced."""
        stem, suffix = os.path.splitext(self.filepath)
        known = suffix.lower() in {".json", ".png", ".exr"}
        wanted = (stem if known else self.filepath) + self.suffix
        changed = bool(os.path.basename(self.filepath)) and suffix.lower() != self.suffix
        if changed:
            self.filepath = wanted
        return changed


class FRACTAL_OT_bake_to_file(BakeSettings, FileWriter, LongOperator):
    """Bake the pattern at this frame to an image file, and leave the material as it is"""

    bl_idname = "fractal.bake_to_file"
    bl_label = "Bake to File"
    bl_options = set()
    edits = False

    @property
    def suffix(self) -> str:
        return FORMATS[self.file_format][0]

    def execute(self, context: Any) -> Any:
        return self.start(context) if self.options.is_invoke else super().execute(context)

    def steps(self, context: Any) -> Steps:
        suffix, depth, *_ = FORMATS[self.file_format]
        path = bpy.path.abspath(self.filepath)
        yield from writing(
            self.job(context, self.material(context)), path, depth if path.lower().endswith(suffix) else None
        )
        self.report({"INFO"}, f"Saved {path}")


class FRACTAL_OT_save_recipe(FileWriter, MaterialOperator):
    """Save the pattern's values at this frame as a recipe, for the command line or another file"""

    bl_idname = "fractal.save_recipe"
    bl_label = "Save Recipe"
    bl_options = set()
    edits = False
    suffix = ".json"

    def run(self, context: Any) -> None:
        context.view_layer.update()
        recipes.save(self.material(context).recipe(context.active_object), bpy.path.abspath(self.filepath))
