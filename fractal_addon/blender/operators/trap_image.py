"""The operators that set and remove the image that a fractal uses as its orbit trap."""

from ...color import small_images
from ..editing import trap_images
from ..model.stack import Layer
from .base import LayerOperator
from .image_reader import ImageReader


class _TrapOperator(LayerOperator):
    """An operator that changes the selected layer's trap image."""

    bl_options = {"UNDO"}

    @classmethod
    def layer_obstacle(cls, layer: Layer) -> str | None:
        takes_image = "trap_image" in layer.pattern.options
        return None if takes_image else "Only a Julia, Mandelbrot or Newton layer takes an image"


class FRACTAL_OT_set_trap_image(ImageReader, _TrapOperator):
    """Scatter a picture or logo through the fractal. The material keeps a copy of it"""

    bl_label = "Use Image"

    def edit(self, layer: Layer) -> None:
        trap_images.put(layer, small_images.as_text(self.pixels()))


class FRACTAL_OT_remove_trap_image(_TrapOperator):
    """Take the image out of the fractal"""

    bl_label = "Remove Image"

    def edit(self, layer: Layer) -> None:
        trap_images.put(layer, "")
