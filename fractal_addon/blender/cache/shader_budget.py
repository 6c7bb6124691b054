"""Decides which layers of a material must be baked on Blender 4, because one shader cannot hold them all."""

from collections.abc import Iterator

from ...backends.nodes.limits import MATERIAL_BYTES, MATERIAL_NODES, STILL_BYTES, packed_bytes
from ...patterns.base import SOLID, VOLUME
from .. import compat, tags
from ..bpy_types import Node, Tree
from ..model import recipes
from ..model.stack import Layer, Stack

_FLOATS = {"VALUE": 1, "INT": 1, "BOOLEAN": 1, "VECTOR": 3, "RGBA": 4}
_widths_by_key: dict[str, list[int]] = {}  # Our own groups are never edited, so each is measured once.


def is_crowded_out(layer: Layer) -> bool:
    """Tells whether the layer has no room to stay live.

    Layers that stand still are baked first, as they need one image and not a sequence, and then the largest are.
    A solid pattern always stays live, since no image can hold it.
    """
    if compat.HAS_ZONES or layer.space in (SOLID, VOLUME):
        return False
    drawn = [each for stack in Stack.all_in(layer.owner) for each in stack.drawn_layers]
    patterns = [each.pattern.node for each in Layer.all_in(layer.owner)]
    free_bytes = MATERIAL_BYTES - packed_bytes(list(_unlinked_widths(layer.tree, patterns))) - STILL_BYTES * len(drawn)
    free_nodes = MATERIAL_NODES if drawn[1:] else float("inf")  # A single pattern has its own limit.
    for each in sorted(
        drawn, key=lambda each: (each.space != SOLID, not _has_moving_shape(each), each.pattern.load.nodes)
    ):
        load = each.pattern.load
        fits = each.space == SOLID or (load.nodes <= free_nodes and load.bytes - STILL_BYTES <= free_bytes)
        if each == layer:
            return not fits
        if fits:
            free_nodes, free_bytes = free_nodes - load.nodes, free_bytes - load.bytes + STILL_BYTES
    return False


def _has_moving_shape(layer: Layer) -> bool:
    return bool(layer.pattern.definition.moves_with_time or recipes.moving_shape_inputs(layer))


def _unlinked_widths(tree: Tree, left_out: list[Node]) -> Iterator[int]:
    """Yields the number of floats in each unlinked input of a tree and its groups, skipping the nodes `left_out`."""
    for node in tree.nodes:
        if node in left_out or node.type in ("GROUP_OUTPUT", "REROUTE"):
            continue
        yield from (_FLOATS[each.type] for each in node.inputs if each.type in _FLOATS and not each.is_linked)
        if group := getattr(node, "node_tree", None):
            if (key := group.get(tags.KEY)) and key not in _widths_by_key:
                _widths_by_key[key] = list(_unlinked_widths(group, []))
            yield from _widths_by_key[key] if key else _unlinked_widths(group, left_out)
