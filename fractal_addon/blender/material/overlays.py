"""Looks that lie over whatever shader a material or a world has.

Each puts one Mix Shader or Add Shader before the output, and changes nothing else of the user's.
"""

from collections.abc import Mapping
from typing import Any

import bpy
import numpy as np

from ...errors import InputError
from ...recipes.recipe import Recipe
from ...surface.finishes import Shading, SurfaceOverlay
from .. import compat
from ..animation import keys
from ..groups import images
from ..groups.group_node import source_of
from . import building, holes, layers, projectors
from .look import ACTIVE, OVERLAYS, LoneLook, Look, order_key, unused_number

_HAS_CUT = "fractal_has_cut"  # on a finish's node
_JOIN, _CLEAR = "join", "clear"  # roles
_WAS_STILL = "fractal_was_still"  # on a tree that had no animation data before its first overlay
_HAD_NO_NODES = "fractal_had_no_nodes"  # likewise, on Blender 4
_BELOW_THE_REST = 900


def add(owner: Any, recipe: Recipe, style: str, mapping: Mapping[str, Any]) -> Look:
    is_world = isinstance(owner, bpy.types.World)
    if not owner.is_editable or owner.override_library:
        raise InputError(f"'{owner.name}' is from another file, so a layer would not be saved. Make it local first.")
    if any(each.is_volume for each in Look.all_in(owner)):
        raise InputError("A volume has no surface to lay a pattern on. Select another object, or choose World.")
    if is_world and style not in ("paint", "glow"):
        raise InputError(f"A sky has no surface to {style}. Paint it, or let it glow.")
    layers.check_count(sum(not isinstance(each, LoneLook) for each in Look.all_in(owner)) + len(recipe.layers))
    mapped = building.world_mapping(recipe) if is_world else ("mapping", mapping)
    had_no_nodes, tree = not compat.uses_nodes(owner), compat.used_node_tree(owner)
    if had_no_nodes:
        tree[_HAD_NO_NODES] = True
    if not _outputs(tree):
        raise InputError(f"'{owner.name}' has no output node, so there is nothing to lay a pattern on.")
    if tree.animation_data is None:
        tree[_WAS_STILL] = True

    theirs, key = list(tree.nodes), unused_number(tree)
    finished = "world_overlay" if is_world else "overlay", finish_values(recipe, style)
    recipe = Recipe(recipe.named_layers, mapping=recipe.mapping)
    look = building.wire(owner, recipe, mapped, finished, key)
    tree[OVERLAYS], tree[ACTIVE] = [*tree.get(OVERLAYS, ()), key], look.number
    assert look.shading is not None
    lowest = min(node.location.y for node in theirs if node.parent is None)
    shift = _outputs(tree)[0].location.x - 520 - look.shading.node.location.x, lowest - _BELOW_THE_REST
    for node in look.nodes:
        node.location = np.add(node.location, shift)
    for output in _outputs(tree):
        _join(look, output.inputs[0])
    follow(look)
    return look


def finish_values(recipe: Recipe, style: str) -> dict[str, Any]:
    """What a layer takes of a recipe's own finish."""
    has_a_shape = any(layer.definition.has_slope for layer in recipe.layers)  # a sky is light all over
    values = {name: value for name, value in recipe.finish.items() if name in SurfaceOverlay.declared()}
    if Shading.of(recipe.finish).style == "inlay":  # its other values are those of the ground
        values = {name: value for name, value in values.items() if name.startswith("metal_")}
    return values | {"style": style, "masked": has_a_shape or style != "glow"}


def follow(look: Look) -> None:
    """After its style has changed."""
    if not (look.is_overlay and look.shading):
        return
    for node in look.nodes_in_role(_JOIN):
        if (node.type == "ADD_SHADER") != look.shading.subject.glows:
            was_muted, readers = node.mute, _unjoin(look, node)
            for reader in readers:
                _join(look, reader).mute = was_muted
    if look.style == "engrave" and not look.shading.node.get(_HAS_CUT):  # a groove is of the same stuff as the surface
        look.shading.node[_HAS_CUT] = True
        _take_from_below(look, {"cut_color": ("Base Color", "Color"), "metallic": ("Metallic",)})
    if not look.is_world:
        holes.follow(look, _own_shader(look))


def follow_edits(material: Any) -> None:
    """Keeps the layers out of the holes of the user's shader, after any change to the material."""
    for key in material.node_tree.get(OVERLAYS, ()):
        for look in filter(holes.is_followed, Look.layers_of(material, key)[:1]):
            holes.follow(look, _own_shader(look))


def _own_shader(look: Look) -> Any:
    """Returns the output of the user's shader that lies under all of our layers; None if there is none."""
    source = next((source_of(_under(node)) for node in look.nodes_in_role(_JOIN)), None)
    while source and look.is_ours(source.node):
        source = None if source.node.type == "BSDF_TRANSPARENT" else source_of(_under(source.node))
    return source


def remove(look: Look) -> None:
    tree = look.tree
    for node in look.nodes_in_role(_JOIN):
        _unjoin(look, node)
    holes.remove(look)
    projectors.remove_empties(look)
    shown = [getattr(node, "image", None) for node in look.nodes if look.is_ours(node)]
    for each in look.layers:
        each.pattern.show_live()  # which lets go of its still's images
    keys.remove_nodes(tree, look.nodes)
    for image in shown:
        images.retire(image)
    tree[OVERLAYS] = [key for key in tree[OVERLAYS] if key != look.key]
    for name in (order_key(look.key), ACTIVE):
        tree.pop(name, None)
    if not tree[OVERLAYS]:
        del tree[OVERLAYS]
        is_still = tree.animation_data and not (tree.animation_data.drivers or compat.every_curve(tree))
        if tree.pop(_WAS_STILL, False) and is_still:
            tree.animation_data_clear()
        if tree.pop(_HAD_NO_NODES, False) and len(tree.nodes) == 2:
            look.owner.use_nodes = False


def move(look: Look, by: int) -> None:
    order = list(look.tree[OVERLAYS])
    index = order.index(look.key)
    if not 0 <= index + by < len(order):
        return
    order.insert(index + by, order.pop(index))
    look.tree[OVERLAYS] = order
    lower, upper = (Look.layers_of(look.owner, key)[0] for key in order[min(index, index + by) :][:2])
    if not all(node.outputs[0].is_linked for each in (lower, upper) for node in each.nodes_in_role(_JOIN)):
        return  # the user has wired past one of them
    was_muted = not is_shown(lower)
    for node in lower.nodes_in_role(_JOIN):
        _unjoin(lower, node)
    for node in upper.nodes_in_role(_JOIN):
        _join(lower, _under(node)).mute = was_muted


def is_shown(look: Look) -> bool:
    return not all(node.mute for node in look.nodes_in_role(_JOIN))


def set_shown(look: Look, shown: bool) -> None:
    for node in look.nodes_in_role(_JOIN):
        node.mute = not shown


def _outputs(tree: Any) -> list[Any]:
    """EEVEE and Cycles may each have their own."""
    return list(dict.fromkeys(filter(None, map(tree.get_output_node, ("EEVEE", "CYCLES")))))


def _under(join: Any) -> Any:
    return join.inputs[-2]


def _join(look: Look, reader: Any) -> Any:
    finish, links = look.shading, look.tree.links
    assert finish is not None
    kind = "ShaderNodeAddShader" if finish.subject.glows else "ShaderNodeMixShader"
    node = look.add(_JOIN, kind, "Fractal Layer")
    node.location = finish.node.location.x + finish.node.width + 60, finish.node.location.y
    if live := [link for link in reader.links if not link.is_muted]:
        links.new(live[0].from_socket, _under(node))
    elif reader.node.type == "OUTPUT_MATERIAL" and reader.node.inputs[1].is_linked:  # a volume must stay in sight
        clear = look.add(_CLEAR, "ShaderNodeBsdfTransparent", "No Surface")
        clear.location = node.location.x, node.location.y + 140
        links.new(clear.outputs[0], _under(node))
    if not finish.subject.glows:
        links.new(finish.output("share"), node.inputs[0])
    links.new(finish.output("shader"), node.inputs[-1])
    links.new(node.outputs[0], reader)
    return node


def _unjoin(look: Look, node: Any) -> list[Any]:
    """Returns the sockets that read it, and now read what was under it."""
    readers, sources = (
        [link.to_socket for link in node.outputs[0].links],
        [link.from_socket for link in _under(node).links],
    )
    stand_ins = [source.node for source in sources if source.node in look.nodes_in_role(_CLEAR)]
    for reader in readers if sources and not stand_ins else ():
        look.tree.links.new(sources[0], reader)
    keys.remove_nodes(look.tree, [node, *stand_ins])
    return readers


def _take_from_below(look: Look, wanted: Mapping[str, tuple[str, ...]]) -> None:
    """Gives inputs of its finish the values or links of those of the nearest shader under it, by identifier."""
    finish, waiting = look.shading, [_under(node) for node in look.nodes_in_role(_JOIN)]
    assert finish is not None
    for source in filter(None, map(source_of, waiting)):
        if source.node.type.startswith("BSDF") and source.node.type != "BSDF_TRANSPARENT":
            for name, identifiers in wanted.items():
                for theirs in (each for each in source.node.inputs if each.identifier in identifiers):
                    finish.socket(name).default_value = theirs.default_value
                    if feed := source_of(theirs):
                        look.tree.links.new(feed, finish.socket(name))
            return
        waiting += [each for each in source.node.inputs if each.type == "SHADER" and each not in waiting]
