"""Giving a fractal the user's image as its trap."""

from typing import Any

import bpy
from bpy.props import BoolProperty, StringProperty

from ...color import small_images
from ...errors import InputError
from ..groups import images
from ..material import options
from .base import LookOperator, look_to_work_on, show_change


class _TrapOperator(LookOperator):
    bl_options = {"UNDO"}

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        look = look_to_work_on(context)
        if look and "trap_image" not in look.pattern.options:
            return "Only a Julia, Mandelbrot or Newton layer takes an image"
        return super().obstacle(context)

    def set_image(self, context: Any, text: str) -> None:
        look = self.look(context)
        options.change(look, look.pattern, "trap_image", text)
        show_change(look, self.is_interactive)


class FRACTAL_OT_set_trap_image(_TrapOperator):
    """Scatter a picture or logo through the fractal. The material keeps a small copy of it"""

    bl_idname = "fractal.set_trap_image"
    bl_label = "Use Image"

    filepath: StringProperty(name="File Path", subtype="FILE_PATH", options={"SKIP_SAVE"})
    image: StringProperty(
        name="Image", description="One in this .blend, in place of a file", options={"SKIP_SAVE", "HIDDEN"}
    )
    filter_image: BoolProperty(default=True, options={"HIDDEN"})
    filter_folder: BoolProperty(default=True, options={"HIDDEN"})

    def invoke(self, context: Any, event: Any) -> Any:
        if self.filepath or self.image:
            return self.execute(context)
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def run(self, context: Any) -> None:
        if self.image and self.image not in bpy.data.images:
            raise InputError(f"This file has no image named '{self.image}'.")
        pixels = images.shown_pixels(bpy.data.images[self.image]) if self.image else _read(self.filepath)
        self.set_image(context, small_images.as_text(pixels))


class FRACTAL_OT_remove_trap_image(_TrapOperator):
    """Take the image out of the fractal"""

    bl_idname = "fractal.remove_trap_image"
    bl_label = "Remove Image"

    def run(self, context: Any) -> None:
        self.set_image(context, "")


def _read(path: str) -> Any:
    try:
        image = bpy.data.images.load(bpy.path.abspath(path))
    except RuntimeError:
        raise InputError(f"Blender cannot read the image '{path}'.") from None
    try:
        return images.shown_pixels(image)
    finally:
        bpy.data.images.remove(image)
