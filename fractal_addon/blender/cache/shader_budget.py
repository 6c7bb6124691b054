"""Decides which layers of a material must be baked, because one shader cannot hold them all, or would be too slow.

Layers that stand still are baked first, as they need one image and not a sequence, and then the largest are.
A solid pattern always stays live, since no image can hold it.
"""

import operator
from collections.abc import Iterator, Sequence

from ...backends.nodes.groups import iteration_cost
from ...backends.nodes.limits import MATERIAL_BYTES, MATERIAL_EVALUATIONS, MATERIAL_NODES, STILL_BYTES, packed_bytes
from ...errors import InputError
from ...patterns.base import SOLID, VOLUME
from ...patterns.escape.view import most_steps
from .. import compat, tags
from ..bpy_types import Node, Tree
from ..model import recipes
from ..model.stack import Layer, Stack

Amounts = tuple[float, ...]  # one for each thing that a shader has only so much of

_STEP_INPUTS = ("iterations", "iterations_per_zoom", "zoom")
_FLOATS = {"VALUE": 1, "INT": 1, "BOOLEAN": 1, "VECTOR": 3, "RGBA": 4}
_widths_by_key: dict[str, list[int]] = {}  # Our own groups are never edited, so each is measured once.


def is_crowded_out(layer: Layer) -> bool:
    """Tells whether a Blender 4 shader has no room for the layer to stay live."""
    if compat.HAS_ZONES or layer.space in (SOLID, VOLUME):
        return False
    drawn, patterns = _drawn_with(layer), [each.pattern.node for each in Layer.all_in(layer.owner)]
    free_bytes = MATERIAL_BYTES - packed_bytes(list(_unlinked_widths(layer.tree, patterns))) - STILL_BYTES * len(drawn)
    free_nodes = MATERIAL_NODES if drawn[1:] else float("inf")  # A single pattern has its own limit.
    costs = [(load.nodes, load.bytes - STILL_BYTES) for load in (each.pattern.load for each in drawn)]
    return _is_left_out(layer, drawn, costs, (free_nodes, free_bytes))


def is_over_budget(layer: Layer, steps: int) -> bool:
    """Tells whether a Blender 5 shader would be too slow if the layer stayed live and took this many steps."""
    if not compat.HAS_ZONES or layer.space in (SOLID, VOLUME) or layer.stack.lock or not _evaluations(layer, steps):
        return False
    drawn = _drawn_with(layer)
    costs = [(_evaluations(each, steps if each == layer else None),) for each in drawn]
    return _is_left_out(layer, drawn, costs, (MATERIAL_EVALUATIONS,))


def _is_left_out(layer: Layer, drawn: list[Layer], costs: Sequence[Amounts], free: Amounts) -> bool:
    """Tells whether `free` is too little for the layer, once those that come first have taken their costs from it."""

    def precedence(pair: tuple[Layer, Amounts]) -> tuple[bool, bool, Amounts]:
        return pair[0].space != SOLID, not _has_moving_shape(pair[0]), pair[1]

    for each, cost in sorted(zip(drawn, costs, strict=True), key=precedence):
        left = tuple(map(operator.sub, free, cost))
        fits = each.space == SOLID or min(left) >= 0
        if each == layer:
            return not fits
        free = left if fits else free
    return False


def _evaluations(layer: Layer, steps: int | None) -> int:
    """Returns how many nodes the layer's loops run when it is live, with these steps or else with its present ones."""
    pattern = layer.pattern
    if not (most := pattern.most_iterations):
        return 0
    if steps is None:
        try:
            values = {name: pattern.number(name) for name in _STEP_INPUTS if name in pattern.inputs}
        except InputError:  # They differ from point to point.
            values = {"iterations": most}
        steps = most_steps(dict.fromkeys(_STEP_INPUTS, 0) | values)
    return min(steps, most) * iteration_cost(pattern.definition)


def _drawn_with(layer: Layer) -> list[Layer]:
    """Returns the drawn layers of the layer's material or world."""
    return [each for stack in Stack.all_in(layer.owner) for each in stack.drawn_layers]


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
