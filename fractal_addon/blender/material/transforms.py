"""A layer's transforms. Their values are on one node, which feeds every pattern that shares them."""

from typing import Any

from ...recipes.layer import LayerRecipe
from ...surface.transforms import Transforms
from ..animation import curves, keys, record
from ..groups import rebinding
from ..groups.group_node import GroupNode, source_of
from .look import LAYER, OWN_TRANSFORMS, SHARED, LoneLook, Look

_TO_THE_LEFT, _DOWN = 260, 620


def order_of(look: Look) -> tuple[str, ...]:
    return look.pattern.options["transforms"]


def set_order(look: Look, order: tuple[str, ...]) -> None:
    """For every layer that shares them. One that is taken away loses its values and keys."""
    order = Transforms.transforms.parse(order)
    if isinstance(look, LoneLook):  # it holds their values itself
        look.pattern.set_options(transforms=order)
        return
    holder = look.transforms or _new_holder(look)
    holder.set_options(transforms=order)
    rebinding.forget(holder.node)
    for each in [each for each in look.layers if each.transforms and each.transforms.node == holder.node]:
        _follow(each)
    if not order:
        keys.remove_nodes(look.tree, [holder.node])


def write(look: Look, layer: LayerRecipe) -> None:
    """For a new layer. It shares the material's transforms, unless it brings others."""
    others = [each for each in look.layers if each.number != look.number and each.shares_transforms]
    if layer.parameters["transforms"]:
        look.pattern.node[OWN_TRANSFORMS] = bool(others)
        fill(look, layer)
    else:
        _follow(look)


def fill(look: Look, layer: LayerRecipe) -> None:
    set_order(look, layer.parameters["transforms"])
    if holder := look.transforms:
        holder.set_values(**{name: layer.parameters[name] for name in holder.inputs})
        keys.write_animation(holder, layer.animation)


def set_shared(look: Look, is_shared: bool) -> None:
    """A layer that leaves takes a copy of the shared ones. If it joins again, its own wait in the tree."""
    if is_shared == look.shares_transforms:
        return
    before, order = look.transforms, order_of(look)
    look.pattern.node[OWN_TRANSFORMS] = not is_shared
    if before and is_shared and not look.transforms:
        before.node[LAYER] = SHARED
    is_new = look.transforms is None
    set_order(look, look.transforms.options["transforms"] if look.transforms else order)
    if before and is_new and (holder := look.transforms):
        record.copy(before, holder)
        for name in holder.inputs:
            curves.copy_motion(before.socket(name), holder.socket(name))


def drop_unused(look: Look) -> None:
    """Once a layer has gone."""
    in_use = [each.transforms.node for each in look.layers if each.transforms]
    groups = filter(None, map(GroupNode.of, look.nodes))
    ours = [group.node for group in groups if issubclass(group.kind, Transforms) and group.node.get(LAYER) == SHARED]
    keys.remove_nodes(look.tree, [node for node in ours if node not in in_use and not _is_read(node)])


def _is_read(node: Any) -> bool:
    return any(socket.is_linked for socket in node.outputs)


def _new_holder(look: Look) -> GroupNode:
    holder, origin = GroupNode.add(look.tree, "transforms", {}), look.pattern.node.location
    look.claim(holder.node)
    holder.node[LAYER] = SHARED if look.shares_transforms else look.number
    holder.node.location = origin.x - _TO_THE_LEFT, origin.y - _DOWN
    return holder


def _follow(look: Look) -> None:
    holder = look.transforms
    order = holder.options["transforms"] if holder else ()
    if order != order_of(look):
        look.pattern.set_options(transforms=order)
    if holder is None:
        return
    for name in holder.inputs:
        socket = look.pattern.own_socket(name)
        source = source_of(socket)
        if source is None or ((group := GroupNode.of(source.node)) and group.kind is Transforms):
            look.tree.links.new(holder.output(name), socket)
