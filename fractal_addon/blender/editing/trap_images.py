"""Giving a layer the image that its fractal scatters."""

import contextlib

from ...errors import InputError
from ...search.logos import undistorted
from ..model import recipes
from ..model.stack import Layer
from . import auto_colors, options


def put(layer: Layer, text: str) -> None:
    """Sets the image, or removes it if `text` is empty. A first image is placed so that its copies keep their shape."""
    pattern = layer.pattern
    is_first = text and not pattern.options["trap_image"]
    options.change(layer, pattern, "trap_image", text)
    if is_first and auto_colors.set_by_user(pattern).isdisjoint(("image_center", "image_rotation")):
        with contextlib.suppress(InputError):  # The user's nodes feed its view.
            changes = undistorted(recipes.pattern_recipe(layer).layers[0])
            pattern.set_options(image_keeps_shape=changes.pop("image_keeps_shape", False))
            auto_colors.set_as_ours(pattern, changes)
