"""A new material or world from a recipe."""

from typing import Any

import bpy

from ...errors import InputError
from ...patterns.base import FLAT, SPHERE
from ...recipes.recipe import Recipe
from .. import compat
from ..animation import drivers, keys
from . import ramps
from .group_node import GroupNode
from .look import COLOR_SWITCH, SURFACE_SWITCH, Look, Switch


def new_material(recipe: Recipe, **mapping_values: Any) -> Look:
    style = {"style": "decal"} if recipe.parameters.get("cutout") else {}
    look = _wired(bpy.data.materials.new(recipe.title), recipe, FLAT, ("mapping", mapping_values), ("shading", style))
    mapping, shading, link = look.mapping, look.shading, look.tree.links.new
    assert mapping is not None
    assert shading is not None
    drivers.drive_screen_aspect(mapping.socket("screen_aspect"))
    for name in ("aspect", *({"position"} & set(recipe.parameters))):
        link(mapping.output(name), look.pattern.socket(name))
    for name in ("across", "up"):
        link(mapping.output(name), shading.socket(name))
    switch = _switch(look, SURFACE_SWITCH, look.pattern.output("surface"), shading.socket("surface"))
    switch.location = look.node("color switch").location.x, -260
    return look


def new_world(recipe: Recipe) -> Look:
    pattern = recipe.definition
    if SPHERE not in pattern.spaces:
        raise InputError(f"'{recipe.title}' is flat, and cannot be a world. Try 'starfield' or 'nebula'.")
    facing = {"spin": 180} if "center" in recipe.parameters else {}  # a fractal's centre, where a front view looks
    look = _wired(bpy.data.worlds.new(recipe.title), recipe, SPHERE, ("world_mapping", facing), ("world_shading", {}))
    look.owner.sun_threshold = 0  # or EEVEE would turn the brightest stars into a sun
    if cycles := getattr(look.owner, "cycles", None):  # its own choice, 1024, delays each render by seconds or minutes
        cycles.sampling_method, cycles.sample_map_resolution = "MANUAL", 256
    return look


def _wired(
    owner: Any, recipe: Recipe, space: str, mapped: tuple[str, dict[str, Any]], shaded: tuple[str, dict[str, Any]]
) -> Look:
    tree = compat.node_tree(owner)
    tree.nodes.clear()
    mapping = GroupNode.add(tree, *mapped)
    pattern = GroupNode.add(tree, recipe.pattern, {**recipe.parameters, "space": space})
    shading = GroupNode.add(tree, *shaded)
    look = Look(owner, pattern)
    drivers.drive_time(pattern.socket("time"))
    keys.write_animation(pattern, recipe.animation)
    tree.links.new(mapping.output("vector"), pattern.socket("vector"))

    row = [mapping.node, pattern.node]
    color = pattern.output("color")
    if recipe.palette:
        ramp = look.add("ramp", "ShaderNodeValToRGB", "Palette")
        paint = look.add("color", "ShaderNodeVectorMath", "Color", operation="MULTIPLY_ADD")
        tree.links.new(pattern.output("position"), ramp.inputs[0])
        for index, source in enumerate((ramp.outputs[0], pattern.output("weight"), color)):
            tree.links.new(source, paint.inputs[index])
        row += [ramp, paint]
        color = paint.outputs[0]
    switch = _switch(look, COLOR_SWITCH, color, shading.socket("color"))
    output = tree.nodes.new("ShaderNodeOutputWorld" if look.is_world else "ShaderNodeOutputMaterial")
    tree.links.new(shading.output("shader"), output.inputs[0])
    _line_up([*row, switch, shading.node, output])
    if recipe.palette:
        ramps.write(look, recipe.palette)
    return look


def _switch(look: Look, switch: Switch, source: Any, reader: Any) -> Any:
    node = look.add(f"{switch.role} switch", "ShaderNodeMix", switch.label, data_type=switch.data_type)
    node.inputs[0].default_value = 1
    look.tree.links.new(source, node.inputs[switch.live])
    look.tree.links.new(node.outputs[switch.result], reader)
    return node


def _line_up(nodes: list[Any]) -> None:
    left = 0.0
    for node in nodes:
        if node.type == "GROUP":
            node.width = 200
        # The ramp sits high, so that the links that pass it do not run behind it.
        node.location, node.select = (left, 230 if node.type == "VALTORGB" else 0), False
        left += node.width + 60
    for node in nodes:
        node.location.x -= left / 2
