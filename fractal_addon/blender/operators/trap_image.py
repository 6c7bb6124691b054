"""The operators that set and remove the image that a fractal uses as its orbit trap."""

import bpy
from bpy.props import BoolProperty, StringProperty

from ...color import png, small_images
from ...errors import InputError
from ..bpy_types import Context, Event
from ..editing import options
from ..model.stack import Layer
from ..nodes import images
from .base import LayerOperator, Result


class _TrapOperator(LayerOperator):
    """An operator that changes the selected layer's trap image."""

    bl_options = {"UNDO"}

    @classmethod
    def layer_obstacle(cls, layer: Layer) -> str | None:
        takes_image = "trap_image" in layer.pattern.options
        return None if takes_image else "Only a Julia, Mandelbrot or Newton layer takes an image"


class FRACTAL_OT_set_trap_image(_TrapOperator):
    """Scatter a picture or logo through the fractal. The material keeps a small copy of it"""

    bl_label = "Use Image"

    filepath: StringProperty(name="File Path", subtype="FILE_PATH", options={"SKIP_SAVE"})
    image: StringProperty(
        name="Image", description="An image in this .blend to use instead of a file", options={"SKIP_SAVE", "HIDDEN"}
    )
    filter_image: BoolProperty(default=True, options={"HIDDEN"})
    filter_folder: BoolProperty(default=True, options={"HIDDEN"})

    def invoke(self, context: Context, event: Event) -> Result:
        if self.filepath or self.image:
            return self.execute(context)
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def edit(self, layer: Layer) -> None:
        if self.image and self.image not in bpy.data.images:
            raise InputError(f"This file has no image named '{self.image}'.")
        pixels = images.shown_pixels(bpy.data.images[self.image]) if self.image else _read(self.filepath)
        options.change(layer, layer.pattern, "trap_image", small_images.as_text(pixels))


class FRACTAL_OT_remove_trap_image(_TrapOperator):
    """Take the image out of the fractal"""

    bl_label = "Remove Image"

    def edit(self, layer: Layer) -> None:
        options.change(layer, layer.pattern, "trap_image", "")


def _read(path: str) -> png.Pixels:
    """Reads any image file that Blender can, and leaves no image in the .blend."""
    try:
        image = bpy.data.images.load(bpy.path.abspath(path))
    except RuntimeError:
        raise InputError(f"Blender cannot read the image '{path}'.") from None
    try:
        return images.shown_pixels(image)
    finally:
        bpy.data.images.remove(image)
