"""What the operators that read an image share."""

from typing import Any

import bpy
from bpy.props import BoolProperty, StringProperty

from ...color import png
from ...errors import InputError
from ..bpy_types import Context, Event
from ..nodes import images
from .base import Result


class ImageReader:
    """A mixin for an operator that takes an image from this .blend, or asks for a file."""

    execute: Any

    filepath: StringProperty(name="File Path", subtype="FILE_PATH", options={"SKIP_SAVE"})
    image: StringProperty(
        name="Image", description="An image in this .blend to use instead of a file", options={"SKIP_SAVE", "HIDDEN"}
    )
    filter_image: BoolProperty(default=True, options={"HIDDEN"})
    filter_folder: BoolProperty(default=True, options={"HIDDEN"})

    def invoke(self, context: Context, event: Event) -> Result:
        if self.filepath or self.image:
            return self.execute(context)
        context.window_manager.fileselect_add(self)  # type: ignore[arg-type]
        return {"RUNNING_MODAL"}

    def pixels(self) -> png.Pixels:
        if self.image and self.image not in bpy.data.images:
            raise InputError(f"This file has no image named '{self.image}'.")
        return images.shown_pixels(bpy.data.images[self.image]) if self.image else _read(self.filepath)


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
