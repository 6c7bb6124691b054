"""A new material or world from a recipe."""

from typing import Any

import bpy

from ...errors import InputError
from ...patterns.base import SPHERE
from ...recipes.layer import Layer
from ...recipes.recipe import Recipe
from .. import compat
from ..animation import drivers
from . import layers, transforms
from .group_node import GroupNode
from .look import COLOR_SWITCH, ORDER, OWN_TRANSFORMS, SURFACE_SWITCH, BakeSwitch, Look

_GAP = 60


def new_material(recipe: Recipe, **mapping_values: Any) -> Look:
    style = {"style": "decal"} if recipe.is_cut_out else {}
    look = _wired(bpy.data.materials.new(recipe.title), recipe, ("mapping", mapping_values), ("shading", style))
    mapping, shading = look.mapping, look.shading
    assert mapping is not None
    assert shading is not None
    drivers.drive_screen_aspect(mapping.socket("screen_aspect"))
    for name in ("across", "up"):
        look.tree.links.new(mapping.output(name), shading.socket(name))
    switch = _switch(look, SURFACE_SWITCH, shading)
    switch.location = look.node("color switch").location.x, -260
    return look


def new_world(recipe: Recipe) -> Look:
    if any(SPHERE not in layer.definition.spaces for layer in recipe.layers):
        raise InputError(f"'{recipe.title}' is flat, and cannot be a world. Try 'starfield' or 'nebula'.")
    # The picture's centre, where a front view looks.
    has_centre = any("center" in layer.parameters or layer.parameters["transforms"] for layer in recipe.layers)
    mapped = "world_mapping", {"spin": 180 * has_centre}
    look = _wired(bpy.data.worlds.new(recipe.title), recipe, mapped, ("world_shading", {}))
    look.owner.sun_threshold = 0  # or EEVEE would turn the brightest stars into a sun
    if cycles := getattr(look.owner, "cycles", None):  # its own choice, 1024, delays each render by seconds or minutes
        cycles.sampling_method, cycles.sample_map_resolution = "MANUAL", 256
    return look


def _wired(owner: Any, recipe: Recipe, mapped: tuple[str, dict[str, Any]], shaded: tuple[str, dict[str, Any]]) -> Look:
    tree = compat.node_tree(owner)
    tree.nodes.clear()
    tree[ORDER] = list(range(len(recipe.layers)))
    mapping, shading = GroupNode.add(tree, *mapped), GroupNode.add(tree, *shaded)
    left = mapping.node.width + _GAP
    looks = [
        layers.build(owner, mapping, each, number, (left, -layers.ROW * number))
        for number, each in enumerate(recipe.layers)
    ]
    for look, layer in zip(looks, recipe.layers, strict=True):
        look.pattern.node[OWN_TRANSFORMS] = _transforms_of(layer) != _transforms_of(recipe.layers[0])
    for look, layer in zip(looks, recipe.layers, strict=True):
        if look is looks[0] or not look.shares_transforms:
            transforms.fill(look, layer)
        if len(looks) > 1 or layer.is_blended:
            layers.give_blend(look, layer)
    layers.connect(look)

    left = max(node.location.x + node.width for node in tree.nodes) + _GAP
    output = tree.nodes.new("ShaderNodeOutputWorld" if look.is_world else "ShaderNodeOutputMaterial")
    tree.links.new(shading.output("shader"), output.inputs[0])
    for node in (_switch(look, COLOR_SWITCH, shading), shading.node, output):
        node.location, node.select = (left, 0), False
        left += node.width + _GAP
    for node in tree.nodes:
        node.location.x -= left / 2
    return look


def _transforms_of(layer: Layer) -> object:
    names = ["transforms", *layer.definition.transforms.inputs]
    return [(layer.parameters[name], layer.animation.get(name)) for name in names]


def _switch(look: Look, switch: BakeSwitch, shading: GroupNode) -> Any:
    node = look.add(f"{switch.role} switch", "ShaderNodeMix", switch.label, data_type=switch.data_type)
    node.inputs[0].default_value = 1
    look.tree.links.new(look.result(switch.role), node.inputs[switch.live])
    look.tree.links.new(node.outputs[switch.result], shading.socket(switch.role))
    return node
