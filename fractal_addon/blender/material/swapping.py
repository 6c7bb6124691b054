"""Putting another recipe in a layer's place. Its mapping, blend, links and the user's keys stay."""

import json
import re
from typing import Any, NamedTuple

from ...errors import InputError
from ...formats import recipes
from ...patterns.base import SPHERE
from ...recipes.layer import Layer
from ...recipes.recipe import Recipe
from ...surface.transforms import MOST_TRANSFORMS
from ..animation import keys, record
from . import building, displacing, images, layers, overlays, ramps, reading, transforms
from .building import BROUGHT_TRANSFORMS, NAMED_AFTER, SEAMLESS_BY_ITSELF
from .look import LoneLook, Look

_BROWSING = "fractal_browsing"  # on a pattern's node: a run, as JSON


class _Run(NamedTuple):
    """Of clicks in the gallery. The first three are recipes."""

    origin: str
    previous: str
    left: str  # by the last click
    title: str  # of its preset


def swap(look: Look, recipe: Recipe) -> Look:
    """Returns the top one of the recipe's layers."""
    first, *others = recipe.named_layers
    if others:
        layers.check_room(look, tuple(others))
    if look.is_world and SPHERE not in first.definition.spaces:
        raise InputError(f"'{recipe.title}' is flat, and cannot be a world.")
    pattern, was_lone_layer = look.pattern, len(look.layers) == 1
    readers, before = [link.to_socket for link in look.color.links], _saved(look)
    for kind in record.kinds(pattern):
        record.remove(pattern, kind)

    placing = {name: pattern.options[name] for name in ("space", "slope", "transforms")}
    placing["space"] = placing["space"] if placing["space"] in first.definition.spaces else first.definition.spaces[0]
    needs_a_repeat = pattern.options["seamless"] and not pattern.node.get(SEAMLESS_BY_ITSELF)
    placing["seamless"], pattern.node[SEAMLESS_BY_ITSELF] = (
        needs_a_repeat or first.parameters["seamless"],
        not needs_a_repeat,
    )
    values = building.lone_values(first, look.is_world) if isinstance(look, LoneLook) else dict(first.parameters)
    kept = keys.animated_inputs(pattern) | set(pattern.subject.transforms.inputs)
    pattern.become(first.pattern, values | placing, kept)
    _swap_transforms(look, first)
    keys.write_animation(pattern, {name: each for name, each in first.animation.items() if name not in kept})
    if not isinstance(look, LoneLook):
        _swap_palette(look, first.palette, readers)
        layers.link_mapping(look, look.mapping)
        if was_lone_layer:
            _swap_finish(look, recipe)
        layers.settle(look)
    if was_lone_layer and not look.key and re.sub(r"\.\d+$", "", look.owner.name) == pattern.node.get(NAMED_AFTER):
        look.owner.name = pattern.node[NAMED_AFTER] = recipe.title
    pattern.node.label = first.name if pattern.node.label or not was_lone_layer else ""
    _note_swap(look, before, recipe.title)
    for layer in others:
        look = layers.add(look, layer)
    return look


def displaced(look: Look) -> Recipe | None:
    """What the layer was before the present run of browsing."""
    run = _run(look)
    return recipes.parse(run.origin.encode()) if run else None


def just_displaced(look: Look, title: str) -> Recipe | None:
    """What the last click displaced, if that put this preset there and nothing has been edited since."""
    run = _run(look)
    is_fresh = run and run.title == title and _lasting(run.left) == _lasting(_saved(look))
    return recipes.parse(run.previous.encode()) if run and is_fresh else None


def has_displaced(look: Look) -> bool:
    return _BROWSING in look.pattern.node


def forget_displaced(look: Look) -> None:
    for name in (_BROWSING, BROUGHT_TRANSFORMS):
        look.pattern.node.pop(name, None)


def _run(look: Look) -> _Run | None:
    return _Run(*json.loads(look.pattern.node[_BROWSING])) if has_displaced(look) else None


def _note_swap(look: Look, before: str | None, title: str) -> None:
    """A run of browsing ends with an edit."""
    run, left = _run(look), _saved(look)
    if before and left:
        origin = run.origin if run and _lasting(run.left) == _lasting(before) else before
        look.pattern.node[_BROWSING] = json.dumps(_Run(origin, before, left, title))


def _lasting(saved: str | None) -> Any:
    """Iterations follow the zoom by themselves."""
    return saved and [line for line in saved.splitlines() if '"iterations"' not in line]


def _saved(look: Look) -> str | None:
    try:
        alone = Recipe.alone(reading.layer_of(look)).opaque
    except InputError:  # the user's nodes feed it
        return None
    finish = alone.replace(**reading.material_parts(look)).finish
    title = look.pattern.node.label or look.pattern.node.get(NAMED_AFTER) or look.name
    return recipes.dumps(Recipe(alone.layers, title, finish=finish))


def _swap_transforms(look: Look, layer: Layer) -> None:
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
        strip = look.node("strip") and look.node("strip").image
        nodes = [node for role in ("ramp", "strip", "strip place", "color") for node in look.nodes_in_role(role)]
        readers = [socket for socket in readers if socket.node not in nodes]
        keys.remove_nodes(look.tree, nodes)
        images.retire(strip)
    for reader in readers:
        look.tree.links.new(look.color, reader)


def _swap_finish(look: Look, recipe: Recipe) -> None:
    finish = look.shading
    if not finish or finish.kind_name == "world_shading":
        return
    if look.is_overlay:  # it keeps its style, and the metal that the user may have chosen
        finish.set_options(masked=overlays.finish_values(recipe, look.style)["masked"])
        return
    style = {"style": "decal"} if recipe.is_cut_out else {}
    finish.become(finish.kind_name, style | dict(recipe.finish), keys.animated_inputs(finish))
    displacing.follow(look)
