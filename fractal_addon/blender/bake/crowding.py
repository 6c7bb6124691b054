"""Decides which layers of a material must be baked on Blender 4, because one shader cannot hold them all."""

from collections.abc import Iterator
from typing import Any

from ...backends.nodes.limits import MATERIAL_BYTES, MATERIAL_NODES, STILL_BYTES, packed_bytes
from .. import compat
from ..groups.trees import key_of
from ..material import layers, reading
from ..material.look import Look

_FLOATS = {"VALUE": 1, "INT": 1, "BOOLEAN": 1, "VECTOR": 3, "RGBA": 4}
_widths_by_key: dict[str, list[int]] = {}  # our own groups are never edited, so each is measured once


def is_crowded_out(look: Look) -> bool:
    """Tells whether the layer has no room to stay live.

    Layers that stand still are baked first, as they need one image and not a sequence, and then the largest are.
    A solid pattern always stays live, since no image can hold it.
    """
    if compat.HAS_ZONES or look.is_solid or look.is_volume:
        return False
    stack = layers.all_showing(look.owner)
    patterns = [each.pattern.node for each in Look.all_in(look.owner)]
    free_bytes = MATERIAL_BYTES - packed_bytes(list(_unlinked_widths(look.tree, patterns))) - STILL_BYTES * len(stack)
    free_nodes = MATERIAL_NODES if stack[1:] else float("inf")  # a lone pattern has its own limit
    for each in sorted(stack, key=lambda each: (not each.is_solid, not reading.moves(each), each.pattern.load.nodes)):
        load = each.pattern.load
        fits = each.is_solid or (load.nodes <= free_nodes and load.bytes - STILL_BYTES <= free_bytes)
        if each.number == look.number:
            return not fits
        if fits:
            free_nodes, free_bytes = free_nodes - load.nodes, free_bytes - load.bytes + STILL_BYTES
    return False


def _unlinked_widths(tree: Any, left_out: list[Any]) -> Iterator[int]:
    """Yields the number of floats in each unlinked input of a tree and its groups, but for the nodes `left_out`."""
    for node in tree.nodes:
        if node in left_out or node.type in ("GROUP_OUTPUT", "REROUTE"):
            continue
        yield from (_FLOATS[each.type] for each in node.inputs if each.type in _FLOATS and not each.is_linked)
        if group := getattr(node, "node_tree", None):
            if (key := key_of(group)) and key not in _widths_by_key:
                _widths_by_key[key] = list(_unlinked_widths(group, []))
            yield from _widths_by_key[key] if key else _unlinked_widths(group, left_out)
