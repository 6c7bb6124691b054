"""Showing baked images in place of the live pattern, through the same mapping."""

from typing import Any

from ...patterns.base import SPHERE
from ..groups import images
from ..groups.group_node import source_of
from ..material.look import COLOR_SWITCH, BakeSwitch, LoneLook, Look


def show(look: Look, switch: BakeSwitch, image: Any, coverage: tuple[float, float]) -> Any:
    """Shows a bake that spans `coverage` frames in each direction, and returns its node."""
    if isinstance(look, LoneLook) and not look.node("color switch"):
        _insert_switch(look)
    mix = look.needed(f"{switch.role} switch", switch.label)
    kind = "ShaderNodeTexEnvironment" if look.pattern.options["space"] == SPHERE else "ShaderNodeTexImage"
    earlier, texture = look.baked_image(switch), look.node(f"{switch.role} image")
    if texture:
        texture.image_user.driver_remove("frame_offset")
    if texture and texture.bl_idname != kind:
        look.tree.nodes.remove(texture)
        texture = None
    if texture is None:
        texture = look.add(f"{switch.role} image", kind, f"Baked {switch.role.title()}")
        texture.location = (
            mix.location.x - texture.width - 60,
            mix.location.y - (420 if switch is COLOR_SWITCH else 460),
        )
    texture.image = image
    # These mappings jump from sample to sample, which sends EEVEE's linear filter to the smallest mip map.
    jumps = look.mapping and look.mapping.options.get("coordinates") in ("box", "cylinder")
    texture.interpolation = "Cubic" if jumps else "Linear"
    if source_of(mix.inputs[switch.baked]) is None:
        look.tree.links.new(texture.outputs[0], mix.inputs[switch.baked])
    if coordinates := _coordinates(look, coverage, texture):
        look.tree.links.new(coordinates, texture.inputs[0])
    if earlier != image:
        images.retire(earlier)
    return texture


def add_switch(look: Look, switch: BakeSwitch, readers: list[Any]) -> Any:
    node = look.add(f"{switch.role} switch", "ShaderNodeMix", switch.label, data_type=switch.data_type)
    node.inputs[0].default_value = 1
    look.tree.links.new(look.result(switch.role), node.inputs[switch.live])
    for reader in readers:
        look.tree.links.new(node.outputs[switch.result], reader)
    return node


def _insert_switch(look: Look) -> None:
    pattern = look.pattern.node
    node = add_switch(look, COLOR_SWITCH, [link.to_socket for link in look.color.links])
    node.parent, node.location = pattern.parent, (pattern.location.x + pattern.width + 60, pattern.location.y + 260)


def clear(look: Look, switch: BakeSwitch) -> None:
    if texture := look.node(f"{switch.role} image"):
        earlier = texture.image
        texture.image_user.driver_remove("frame_offset")
        look.tree.nodes.remove(texture)
        images.retire(earlier)


def _coordinates(look: Look, coverage: tuple[float, float], texture: Any) -> Any:
    source, fit = source_of(look.pattern.socket("vector")), look.node("fit")
    source = source or (fit and source_of(fit.inputs[0]))
    if max(coverage) < 1.001:
        if fit:
            look.tree.nodes.remove(fit)
        return look.mapping.output("unwrapped") if look.is_mapped("vector") and not look.is_world else source
    if fit is None:
        fit = look.add("fit", "ShaderNodeVectorMath", "Fit Image", operation="MULTIPLY_ADD")
        fit.location = texture.location.x - fit.width - 60, texture.location.y - 300
    fit.inputs[1].default_value = (*(1 / side for side in coverage), 0)
    fit.inputs[2].default_value = (*(0.5 - 0.5 / side for side in coverage), 0)
    if source is None:  # a lone node with nothing linked
        source = look.add("coordinates", "ShaderNodeTexCoord", "").outputs["UV"]
        source.node.location = fit.location.x - 200, fit.location.y
    look.tree.links.new(source, fit.inputs[0])
    return fit.outputs[0]
