"""Putting another recipe in a layer's place. Its mapping, blend, links and the user's keys and image stay."""

import re
from collections.abc import Callable
from typing import Any

import bpy

from ...digests import digest
from ...errors import InputError
from ...formats import recipes
from ...patterns.base import SOLID, SPHERE
from ...patterns.escape.image_trap import ImageTrap
from ...patterns.solid.fractals import SolidFractal
from ...recipes.layer import LayerRecipe
from ...recipes.recipe import Recipe
from ...surface.finishes import Overlay
from ...surface.transforms import MOST_TRANSFORMS
from ..animation import drivers, keys, preset_keys
from ..groups import images
from ..scene import fitting, solids
from . import browsing, building, displacing, layers, options, overlays, parts, ramps, skies, transforms
from .building import BROUGHT_TRANSFORMS, NAMED_AFTER, SEAMLESS_BY_ITSELF
from .look import PALETTE_ROLES, LoneLook, Look

# On a pattern's node: the layer that it was swapped in with, and what it was then.
_CAME_WITH, _CAME_AS = "fractal_came_with", "fractal_came_as"
_WAS_ROUND = "fractal_was_round"  # on a mapping's node, while a flat pattern keeps it off the sphere
_WAS_FLAT = "fractal_was_flat"  # likewise: its coordinates before a solid pattern came


def browsed(look: Look) -> Look:
    """The layer that a click swaps: this one, or the lowest of a stack that one click brought."""
    number = look.pattern.node.get(_CAME_WITH)
    lowest = (each for each in look.layers if each.number == number and _is_as_it_came(look))
    return next(lowest, look)


def swap(look: Look, recipe: Recipe, prepare: Callable[[Look], None] = lambda _: None) -> Look:
    """Returns the top one of the recipe's layers. What `prepare` does to each does not count as an edit."""
    look, (first, *others) = browsed(look), recipe.named_layers
    if look.is_volume:  # its bounds and its stars were made for one kind
        first, *others = [each for each in recipe.named_layers if each.pattern == look.pattern.kind_name][-1:] or [
            first
        ]
        if first.pattern != look.pattern.kind_name:
            raise InputError(
                f"'{recipe.title}' cannot take this volume's place, as it is no {look.pattern.kind.title.lower()}."
            )
    if look.pattern.twin and not isinstance(first.definition, SolidFractal):
        raise InputError(f"'{recipe.title}' has no shape, so it cannot take this solid's place. Use Add Layer.")
    if look.is_solid and look.layers[1:] and SOLID not in first.definition.spaces:
        raise InputError(f"'{recipe.title}' is flat, and the other layers are solid.")
    companions = [
        each for each in look.layers if each.pattern.node.get(_CAME_WITH) == look.number and _is_as_it_came(each)
    ]
    if others[len(companions) :]:
        layers.check_room(look, tuple(others[len(companions) :]))
    if look.is_world and SPHERE not in first.definition.spaces:
        raise InputError(f"'{recipe.title}' is flat, and cannot be a world.")
    run = browsing.before_a_click(look)
    for each in companions:
        layers.remove(each)
    pattern, is_alone = look.pattern, len(look.layers) == 1
    readers = [link.to_socket for link in look.color.links]
    with preset_keys.replacing(look):
        with solids.keeping_its_room(look):
            _swap_pattern(look, first)
        if not isinstance(look, LoneLook):
            _swap_palette(look, first.palette, readers)
            if not ramps.is_animated(look):
                ramps.write_keys(look, first.animation.get("palette", ()))
            _keep_mapping(look, recipe)
            if is_alone:
                _swap_finish(look, recipe)
            layers.settle(look)
    if is_alone and not look.key and re.sub(r"\.\d+$", "", look.owner.name) == pattern.node.get(NAMED_AFTER):
        look.owner.name = pattern.node[NAMED_AFTER] = recipe.title
    pattern.node.label = first.name if pattern.node.label or others or not is_alone else ""
    top = look
    prepare(top)
    for layer in others:
        top = layers.add(top, layer)
        prepare(top)
        top.pattern.node[_CAME_WITH], top.pattern.node[_CAME_AS] = look.number, digest(browsing.saved(top))
    browsing.after_a_click(look, run, recipe.title)
    return top


def swap_back(look: Look, one_click: bool = False) -> Look:
    look = browsed(look)
    run = browsing.run_of(look)
    assert run is not None
    wanted = run.previous if one_click else run.origin
    swap(look, recipes.parse(wanted.encode()))
    if wanted == run.origin:
        browsing.end(look, run)
    return look


def _is_as_it_came(look: Look) -> bool:
    return look.pattern.node.get(_CAME_AS) == digest(browsing.saved(look))


def _swap_pattern(look: Look, layer: LayerRecipe) -> None:
    pattern, spaces = look.pattern, layer.definition.spaces
    layer = layers.suited_to(look.owner, pattern.options["space"], layer)
    needs_a_repeat = pattern.options["seamless"] and not pattern.node.get(SEAMLESS_BY_ITSELF)
    pattern.node[SEAMLESS_BY_ITSELF] = not needs_a_repeat
    values = {
        **layer.parameters,
        "space": pattern.options["space"] if pattern.options["space"] in spaces else spaces[0],
    }
    values |= (
        building.lone_values(layer, look.is_world)
        if isinstance(look, LoneLook)
        else {"slope": pattern.options["slope"]}
    )
    values |= {"transforms": pattern.options["transforms"], "seamless": needs_a_repeat or layer.parameters["seamless"]}
    kept = keys.animated_inputs(pattern) | set(pattern.subject.transforms.inputs)
    if pattern.options.get("trap_image") and values.get("trap_image") == "":
        values["trap_image"] = pattern.options["trap_image"]
        kept |= set(ImageTrap.of({}).inputs if layer.pattern == pattern.kind_name else ())
    pattern.become(layer.pattern, values, kept)
    _swap_transforms(look, layer)
    skies.follow_lens(look)
    keyed = keys.animated_inputs(pattern)
    keys.write_animation(pattern, {name: each for name, each in layer.animation.items() if name not in keyed})
    if layer.clock and drivers.follows_scene_time(pattern.socket("time")):
        keys.write_clock(pattern, layer.clock)


def _keep_mapping(look: Look, recipe: Recipe) -> None:
    mapping = look.mapping
    layers.link_mapping(look, mapping)
    if mapping is None or not look.has_a_surface:
        return
    if mapping.subject.is_solid != all(SOLID in each.pattern.subject.spaces for each in look.layers):
        _change_dimension(look, recipe)
    may_be_round = all(SPHERE in each.pattern.subject.spaces for each in look.layers)
    if mapping.subject.is_round and not may_be_round:
        mapping.node[_WAS_ROUND] = True
        mapping.set_options(coordinates="box")
    elif may_be_round and mapping.node.pop(_WAS_ROUND, False) and mapping.options["coordinates"] == "box":
        mapping.set_options(coordinates="sphere")


def _change_dimension(look: Look, recipe: Recipe) -> None:
    """A solid pattern takes the solid mapping, and a flat one then gets back the mapping that there was."""
    mapping, objects = look.mapping, fitting.users_of(look.owner, bpy.context)
    assert mapping is not None
    if not mapping.subject.is_solid:
        if _WAS_FLAT not in mapping.node:
            mapping.set_values(block_size=fitting.mapping_for(recipe, objects, bpy.context).get("block_size", 1))
        mapping.node[_WAS_FLAT] = mapping.options["coordinates"]
        mapping.set_options(coordinates=SOLID)
    elif _WAS_FLAT in mapping.node:
        mapping.set_options(coordinates=mapping.node[_WAS_FLAT])
    else:
        options.fit_anew(look, objects)


def _swap_transforms(look: Look, layer: LayerRecipe) -> None:
    """Those that the user added stay, and apply last."""
    node, new = look.pattern.node, layer.parameters["transforms"]
    gone = (*node.get(BROUGHT_TRANSFORMS, "").split(), *new)
    if gone and look.layers[1:]:
        transforms.set_shared(look, False)
    if gone:
        order = (*new, *(name for name in transforms.order_of(look) if name not in gone))
        transforms.set_order(look, order[:MOST_TRANSFORMS])
    if new and (holder := look.transforms):
        holder.set_values(**{name: layer.parameters[name] for name in layer.definition.transforms.inputs})
    node[BROUGHT_TRANSFORMS] = " ".join(new)


def _swap_palette(look: Look, palette: Any, readers: list[Any]) -> None:
    if palette and not look.node("ramp"):
        layers.add_palette(look)
    if palette:
        ramps.write(look, palette)
    else:
        strip = ramps.strip_image(look)
        nodes = [node for role in PALETTE_ROLES for node in look.nodes_in_role(role)]
        readers = [socket for socket in readers if socket.node not in nodes]
        keys.remove_nodes(look.tree, nodes)
        images.retire(strip)
    for reader in readers:
        look.tree.links.new(look.color, reader)


def _swap_finish(look: Look, recipe: Recipe) -> None:
    finish = look.shading
    if not finish:
        return
    if issubclass(finish.kind, Overlay):  # it keeps its style, and the user's choice of metal
        finish.set_options(masked=overlays.finish_values(recipe, look.style)["masked"])
    elif look.has_a_surface:
        finish.become(finish.kind_name, recipe.finish_values, keys.animated_inputs(finish))
        displacing.follow(look)
        building.blend_a_veil(look)
    parts.write(look, recipe, browsing.SWAPPED_PARTS)
