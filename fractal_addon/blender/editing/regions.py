"""The node from which a layer's Where reads a vertex group or an image."""

import bpy

from ...surface.regions import PAINTED
from .. import compat
from ..bpy_types import Image
from ..model.stack import Layer

_IMAGE_SIDE = 1024
_NODE_TYPES = {"vertex_group": "ShaderNodeAttribute", "image": "ShaderNodeTexImage"}


def follow(layer: Layer) -> None:
    """Adds, swaps or removes the node, to match the kind of the layer's Where. An image stays in the file."""
    node, blend = layer.node("where"), layer.blend
    if node and node.bl_idname != _NODE_TYPES.get(layer.where):
        keep_image(layer)
        layer.remove(node, *layer.nodes("weights"))
    if blend and layer.where in PAINTED and not layer.node("where"):
        place = blend.node.location.x - 300, blend.node.location.y - 420
        layer.add("where", _NODE_TYPES[layer.where], "Where", location=place)
        if layer.where == "vertex_group" and not compat.READS_VERTEX_GROUPS:  # "Where" then only names the group.
            layer.add("weights", _NODE_TYPES[layer.where], "Copied Weights", location=(place[0], place[1] - 200))


def set_name(layer: Layer, name: str) -> None:
    """Points the layer's Where at a vertex group or an image. An image that the file lacks is made, and is white."""
    follow(layer)
    if layer.where == "vertex_group":
        layer.node("where").attribute_name = name
    elif layer.where == "image":
        keep_image(layer)
        layer.node("where").image = bpy.data.images.get(name) or _white_image(name or f"{layer.name} Where")


def keep_image(layer: Layer) -> None:
    """Keeps the image of the layer's Where in the file once nothing uses it, as the user may have painted it."""
    if (image := getattr(layer.node("where"), "image", None)) and image.is_editable:
        image.use_fake_user = True


def _white_image(name: str) -> Image:
    image: Image = bpy.data.images.new(name, _IMAGE_SIDE, _IMAGE_SIDE, is_data=True)
    image.generated_color = 1, 1, 1, 1
    return image
