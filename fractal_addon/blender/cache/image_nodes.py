"""The nodes that show baked colours in place of a stack's live patterns, through the same mapping."""

from ...patterns.base import SPHERE
from ..bpy_types import Image, Node, Socket
from ..data import links
from ..data.links import source_of
from ..editing import builder
from ..editing.layers import GAP
from ..model.stack import COLOR_SWITCH, BakeSwitch, Stack
from ..nodes import images


def show(stack: Stack, switch: BakeSwitch, image: Image, coverage: tuple[float, float]) -> Node:
    """Links an image to a Live / Baked switch, and returns its node. `coverage` is its size over the picture's."""
    layer, role = stack.layers[0], f"{switch.signal} image"
    if layer.pattern.is_self_contained and not stack.switch(switch):
        readers, node, pattern = links.readers_of(layer.color), builder.add_switch(stack, switch), layer.pattern.node
        node.parent, node.location = (
            pattern.parent,
            (pattern.location.x + pattern.width + GAP, pattern.location.y + 260),
        )
        links.link_all(node.outputs[switch.result], readers)
    mix = stack.required(f"{switch.signal} switch", switch.label)
    kind = "ShaderNodeTexEnvironment" if layer.space == SPHERE else "ShaderNodeTexImage"
    earlier = stack.baked_image(switch)
    for node in stack.nodes(role):
        node.image_user.driver_remove("frame_offset")
        if node.bl_idname != kind:
            stack.remove(node)
    if (texture := stack.node(role)) is None:
        texture = stack.add(role, kind, f"Baked {switch.signal.title()}")
        texture.location = (
            mix.location.x - texture.width - GAP,
            mix.location.y - (420 if switch is COLOR_SWITCH else 460),
        )
    # These mappings jump from sample to sample, which sends EEVEE's linear filter to the smallest mip map.
    jumps = stack.mapping and stack.mapping.options.get("coordinates") in ("box", "cylinder", "world")
    jumps = jumps or (stack.mapping and stack.mapping.options.get("guests"))
    texture.image, texture.interpolation = image, "Cubic" if jumps else "Linear"
    if source_of(mix.inputs[switch.baked]) is None:
        stack.tree.links.new(texture.outputs[0], mix.inputs[switch.baked])
    if coordinates := _coordinates(stack, coverage, texture):
        stack.tree.links.new(coordinates, texture.inputs[0])
    if earlier != image:
        images.remove_if_unused(earlier)
    return texture


def clear(stack: Stack, switch: BakeSwitch) -> None:
    """Removes the image that feeds a switch."""
    if texture := stack.node(f"{switch.signal} image"):
        earlier = texture.image
        texture.image_user.driver_remove("frame_offset")
        stack.remove(texture)
        images.remove_if_unused(earlier)


def _coordinates(stack: Stack, coverage: tuple[float, float], texture: Node) -> Socket | None:
    """Returns the output that gives the image its coordinates. Adds a scaling node if it overhangs the picture."""
    layer, fit = stack.layers[0], stack.node("fit")
    source = source_of(layer.pattern.socket("vector")) or (source_of(fit.inputs[0]) if fit else None)
    if max(coverage) < 1.001:
        stack.remove(*stack.nodes("fit"))
        has_own_output = layer.is_mapped("vector") and "unwrapped" in stack.mapping.output_names
        return stack.mapping.output("unwrapped") if has_own_output else source
    if fit is None:
        fit = stack.add("fit", "ShaderNodeVectorMath", "Fit Image", operation="MULTIPLY_ADD")
        fit.location = texture.location.x - fit.width - GAP, texture.location.y - 300
    fit.inputs[1].default_value = (*(1 / side for side in coverage), 0)
    fit.inputs[2].default_value = (*(0.5 - 0.5 / side for side in coverage), 0)
    if source is None:  # It is a single node with nothing linked.
        source = stack.add("coordinates", "ShaderNodeTexCoord", "").outputs["UV"]
        source.node.location = fit.location.x - 200, fit.location.y
    stack.tree.links.new(source, fit.inputs[0])
    return fit.outputs[0]
