"""A new material or world from a recipe."""

from collections.abc import Mapping
from typing import Any

import bpy

from ...backends.nodes.geometry import MOST_STEPS
from ...errors import InputError
from ...patterns.base import FLAT, SOLID, SPHERE
from ...recipes.layer import LayerRecipe
from ...recipes.recipe import Recipe
from .. import compat
from ..animation import drivers, keys
from ..bake.image_nodes import add_switch
from ..groups.group_node import GroupNode
from ..scene import fitting
from . import displacing, layers, parts, reading, skies, transforms
from .look import COLOR_SWITCH, LOOK, OWN_TRANSFORMS, SURFACE_SWITCH, LoneLook, Look, order_key, tree_of

# On a pattern's node, for browsing, which keeps only what is the user's or the object's.
NAMED_AFTER = "fractal_named_after"  # the title that its material was given
SEAMLESS_BY_ITSELF = "fractal_seamless_by_itself"  # only its recipe made it so
BROUGHT_TRANSFORMS = "fractal_brought_transforms"  # those that came with its recipe, with spaces between
_WAS_DITHERED = "fractal_was_dithered"  # on a material, while it is a veil

Part = tuple[str, Mapping[str, Any]]  # a kind of group, and its values


def new_material(recipe: Recipe, mapping: Mapping[str, Any]) -> Look:
    look = _whole(bpy.data.materials.new(recipe.title), recipe, ("mapping", mapping), ("shading", recipe.finish_values))
    displacing.follow(look)
    blend_a_veil(look)
    return look


def new_card_material(recipe: Recipe) -> Look:
    """A material that needs no lamp, and shows what the recipe's finish would give in a colour file."""
    recipe = _for_a_surface(recipe)
    finished = ("unlit_overlay", recipe.overlay) if recipe.overlay else ("unlit_shading", recipe.finish_values)
    look = _whole(bpy.data.materials.new(recipe.title), recipe, ("mapping", {"coordinates": "UV"}), finished)
    look.owner.surface_render_method = "BLENDED"  # or a style that has an alpha would be grainy
    return look


def _for_a_surface(recipe: Recipe) -> Recipe:
    """The picture with its finish alone. A world's Look, or a volume's Strength, becomes the strength of a glow."""
    part = "overlay" if recipe.overlay else "finish"
    source = "volume" if recipe.volume else "world" if recipe.world else part
    values = {name: value for name, value in getattr(recipe, part).items() if name != "displace"}
    tracks = {name: track for name, track in recipe.part_keys.items() if name.startswith(f"{part}.")}
    if source != part:
        values |= {"style": "glow"} if recipe.overlay else {}
        values["strength"] = getattr(recipe, source).get("strength", 1)
        if track := recipe.part_keys.get(f"{source}.strength"):
            tracks[f"{part}.strength"] = track
    return recipe.picture.replace(**{f"{part}.{name}": value for name, value in values.items()}).animate(**tracks)


def blend_a_veil(look: Look) -> None:
    """Dithered, it would be grainy. Another finish gets back the method that there was."""
    material = look.owner
    if look.style == "veil" and material.surface_render_method != "BLENDED":
        material.surface_render_method, material[_WAS_DITHERED] = "BLENDED", True
    elif look.style != "veil" and material.pop(_WAS_DITHERED, False):
        material.surface_render_method = "DITHERED"


def new_world(recipe: Recipe) -> Look:
    mapped = world_mapping(recipe)
    look = _whole(bpy.data.worlds.new(recipe.title), recipe, mapped, ("world_shading", {}))
    look.owner.sun_threshold = 0  # or EEVEE would turn the brightest stars into a sun
    if cycles := getattr(look.owner, "cycles", None):  # its own choice, 1024, delays each render by seconds or minutes
        cycles.sampling_method, cycles.sample_map_resolution = "MANUAL", 256
    return look


def new_volume(recipe: Recipe) -> Look:
    look = _whole(bpy.data.materials.new(recipe.title), recipe, ("volume_mapping", {}), ("volume_shading", {}))
    if cycles := getattr(look.owner, "cycles", None):  # its own steps are a tenth of the object
        cycles.volume_step_rate = 0.1
    return look


def world_mapping(recipe: Recipe) -> Part:
    if any(SPHERE not in layer.definition.spaces for layer in recipe.layers):
        raise InputError(f"'{recipe.title}' is flat, and cannot be a world. Try 'starfield' or 'nebula'.")
    return "world_mapping", recipe.world_values


def new_node(owner: Any, layer: LayerRecipe) -> Look:
    """One node, for the user to wire."""
    layer = layers.suited_to(owner, FLAT, layer)
    pattern = GroupNode.add(tree_of(owner), layer.pattern, lone_values(layer, isinstance(owner, bpy.types.World)))
    pattern.node.label = layer.name
    keys.write_clock(pattern, layer.clock)
    keys.write_animation(pattern, layer.animation)
    look = LoneLook(owner, pattern)
    skies.follow_lens(look)
    return look


def lone_values(layer: LayerRecipe, is_in_world: bool) -> dict[str, Any]:
    palette = layer.definition.as_own_palette(layer.palette)
    space = SPHERE if is_in_world and SPHERE in layer.definition.spaces else FLAT
    space = SOLID if SOLID in layer.definition.spaces and not is_in_world else space
    return {
        **layer.parameters,
        "own_palette": palette,
        "space": space,
        "slope": not is_in_world,
        "sliced": space != SOLID,
    }


def new_field(tree: Any, layer: LayerRecipe) -> GroupNode:
    """One node in Geometry Nodes. Time is driven only if it matters, as each frame would make the geometry again."""
    if layer.outruns_float32:
        raise InputError("This view is too deep for nodes, which would show blocks. Bake it, and use the image.")
    if layer.most_steps > MOST_STEPS:
        raise InputError(f"It takes {layer.most_steps:,} iterations, and Geometry Nodes hold {MOST_STEPS:,}.")
    layer = layers.suited_to(tree, FLAT, layer)
    pattern = GroupNode.add(tree, layer.pattern, lone_values(layer, False) | {"slope": False})
    pattern.node.label = layer.name
    if layer.definition.moves_with_time:
        keys.write_clock(pattern, layer.clock)
    keys.write_animation(pattern, layer.animation)
    return pattern


def _whole(owner: Any, recipe: Recipe, mapped: Part, finished: Part) -> Look:
    tree = compat.node_tree(owner)
    tree.nodes.clear()
    look = wire(owner, recipe, mapped, finished)
    look.pattern.node[NAMED_AFTER] = recipe.title
    parts.restore(look, recipe)
    assert look.shading is not None
    shading = look.shading.node
    output = tree.nodes.new("ShaderNodeOutputWorld" if look.is_world else "ShaderNodeOutputMaterial")
    output.location, output.select = (shading.location.x + shading.width + layers.GAP, 0), False
    tree.links.new(look.shading.output("shader"), output.inputs[int(look.is_volume)])
    middle = output.location.x / 2
    for node in tree.nodes:
        node.location.x -= middle
    return look


def wire(owner: Any, recipe: Recipe, mapped: Part, finished: Part, key: int = 0) -> Look:
    """A look's nodes, from the origin rightward. Its layers are numbered from its key."""
    tree = tree_of(owner)
    tree[order_key(key)] = list(range(key, key + len(recipe.layers)))
    mapping, finish = GroupNode.add(tree, *mapped), GroupNode.add(tree, *finished)
    for group in (mapping, finish) if key else ():
        group.node[LOOK] = key
    left = mapping.node.width + layers.GAP
    stack = recipe.replace(seamless=True).layers if mapped[1].get("seamless") else recipe.layers
    looks = [
        layers.build(owner, key, mapping, each, key + row, (left, -layers.ROW * row), finish.subject.wants_slope)
        for row, each in enumerate(stack)
    ]
    for look, layer in zip(looks, stack, strict=True):
        look.pattern.node[OWN_TRANSFORMS] = _transforms_of(layer) != _transforms_of(stack[0])
        look.pattern.node[BROUGHT_TRANSFORMS] = " ".join(layer.parameters["transforms"])
        look.pattern.node[SEAMLESS_BY_ITSELF] = layer.parameters["seamless"] and not mapped[1].get("seamless")
    for look, layer in zip(looks, stack, strict=True):
        if look is looks[0] or not look.shares_transforms:
            transforms.fill(look, layer)
        if len(looks) > 1 or layer.is_blended:
            layers.give_blend(look, layer)
    layers.connect(look)

    ours = [node for each in looks for node in each.own_nodes]
    left = max(node.location.x + node.width for node in ours) + layers.GAP
    for row, switch in enumerate((COLOR_SWITCH, SURFACE_SWITCH)):
        if switch.role in finish.input_names:
            node = add_switch(look, switch, [finish.socket(switch.role)])
            node.location = left, -260 * row
    finish.node.location = left + node.width + layers.GAP, 0
    for name in {"across", "up", "reach"}.intersection(finish.input_names):
        tree.links.new(mapping.output(name), finish.socket(name))
    if look.has_a_surface:
        drivers.drive_screen_aspect(mapping.socket("screen_aspect"))
    if look.has_a_surface and "coordinates" not in recipe.mapping:
        mapping.node[reading.AS_FITTED] = reading.state_of(mapping)
        fitting.note_sizes(mapping)
    return look


def _transforms_of(layer: LayerRecipe) -> object:
    names = ["transforms", *layer.definition.transforms.inputs]
    return [(layer.parameters[name], layer.animation.get(name)) for name in names]
