"""Building a stack's nodes from a recipe."""

from collections.abc import Mapping
from typing import Any

from ...recipes.layer import LayerRecipe
from ...recipes.recipe import Recipe
from .. import compat
from ..bpy_types import Node, Owner
from ..model import parts, wiring
from ..model.host import Host
from ..model.stack import SWITCHES, BakeSwitch, Stack
from ..nodes.descriptions import drafting
from . import layers, transforms

Part = tuple[str, Mapping[str, Any]]  # a kind of group, and its values


@drafting()
def build_whole(owner: Owner, host: type[Host], recipe: Recipe, mapping: Part, finish: Part) -> Stack:
    """Fills a new material or world with one stack."""
    tree = compat.node_tree(owner)
    tree.nodes.clear()
    stack = build(owner, host, recipe, mapping, finish)
    stack.layers[-1].preset_title = recipe.title
    restore_parts(stack, recipe)
    last, output = stack.finish.node, tree.nodes.new(host.output[0])
    right = last.location.x + last.width + layers.GAP
    output.location, output.select = (right, 0), False
    tree.links.new(stack.finish.output("shader"), output.inputs[host.output[1]])
    for node in tree.nodes:
        node.location.x -= right / 2
    stack.host.follow_options()
    return stack


@drafting()
def build(owner: Owner, host: type[Host], recipe: Recipe, mapping: Part, finish: Part) -> Stack:
    """Adds a stack's nodes, from the origin rightward. The caller links the finish's output."""
    stack = Stack.new(owner, host)
    edge = {"is_bevelled": any(each.parameters.get("bevelled") for each in recipe.layers)}
    first, last = stack.add_group("mapping", *mapping), stack.add_group("finish", finish[0], {**finish[1], **edge})
    needs_repeat = mapping[1].get("seamless")
    recipes = recipe.replace(seamless=True).layers if needs_repeat else recipe.layers
    for row, each in enumerate(recipes):
        layer = layers.build(stack, each, row, (first.node.width + layers.GAP, -layers.ROW * row))
        layer.has_own_transforms = _transforms_of(each) != _transforms_of(recipes[0])
        layer.preset_transforms = list(each.parameters["transforms"])
        layer.is_seamless_by_preset = each.parameters["seamless"] and not needs_repeat
    layers.mark_as_company(stack.layers)
    for row, (layer, each) in enumerate(zip(stack.layers, recipes, strict=True)):
        if row == 0 or layer.has_own_transforms:
            transforms.fill(layer, each)
        if recipes[1:] or each.is_blended:
            layers.add_blend(layer, each)
    layers.connect(stack)

    left = max(node.location.x + node.width for layer in stack.layers for node in layer.nodes()) + layers.GAP
    for row, switch in enumerate(each for each in SWITCHES if each.signal in last.input_names):
        node = add_switch(stack, switch)
        node.location = left, -260 * row
    last.node.location = left + node.width + layers.GAP, 0
    wiring.connect(wiring.finish_links(stack))
    stack.host.set_up(recipe)
    return stack


def add_switch(stack: Stack, switch: BakeSwitch) -> Node:
    node = stack.add(f"{switch.signal} switch", "ShaderNodeMix", switch.label, data_type=switch.data_type)
    node.inputs[0].default_value = 1
    stack.tree.links.new(stack.result(switch.signal), node.inputs[switch.live])
    return node


def restore_parts(stack: Stack, recipe: Recipe) -> None:
    """Gives a new stack the keyframes of the recipe's parts, and the values that only its kind of host takes."""
    if stack.finish.options.get("style") == recipe.overlay.get("style", "") and "masked" in recipe.overlay:
        stack.finish.set_options(masked=recipe.overlay["masked"])
    parts.write(stack, recipe)


def _transforms_of(recipe: LayerRecipe) -> object:
    """Returns the recipe's transforms with their values and keyframes, for comparing two layers."""
    names = ["transforms", *recipe.definition.transforms.inputs]
    return [(recipe.parameters[name], recipe.animation.get(name)) for name in names]
