"""The limits on how many iterations Blender can draw. Past them it renders pink or black, and reports no error."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ...graph import Loop, Node, Op, in_order
from .op_nodes import Loops, step_plan
from .plan import MATH, MIX, VECTOR_MATH, Link, TreePlan

UNROLLED_LENGTHS = (10, 20, 30, 40, 50, 60, 80, 100, 120, 150, 200, 250, 300, 400)
_ZONE_LENGTHS: tuple[int, ...] = (50, 100, 200, 300, 500, 750, 1000, 2000, 3000, 5000)

# Cycles unrolls a zone itself, and its compile time grows with the nodes.
_ZONE_NODES = 40_000
# These are the nodes that all the zones of a material run for one point. At this many, Cycles takes about a second to
# start each frame, and that time grows with their square. A graphics card runs them all, for every pixel and sample.
MATERIAL_EVALUATIONS = 14_000
# EEVEE 4's compile time grows faster than the nodes do.
_UNROLLED_NODES = 4_500
# EEVEE 4 keeps every unlinked input, shown or not, in a 64 KB uniform block. The rest is left for the user's nodes.
UNIFORM_BYTES = 52_000
# These limit a whole material: the nodes of all its patterns, and the bytes of all its nodes, the user's included.
MATERIAL_NODES, MATERIAL_BYTES = 6_000, 64_000
STILL_BYTES = 1_000  # the uniform bytes of a pattern's group that shows a still instead of its loop
# A step with more nodes than this takes Blender many seconds to build.
_STEP_NODES = 500
# These are the numbers of floats in each input of a node. Other kinds of node have no unused inputs to count.
_INPUT_WIDTHS = {MATH: (1, 1, 1), VECTOR_MATH: (3, 3, 3, 1), MIX: (1, 3, 1, 1, 3, 3, 4, 4)}


def most_iterations(outputs: Iterable[Node], zones: bool, is_solid: bool = False) -> int | None:
    """Returns the longest standard loop length that fits a shader, in repeat zones or unrolled.

    The result is None if the graph has no loop, and 0 if a shader has no room for one.
    """
    loops = list(_loops(outputs))
    if not loops:
        return None
    steps = [step_plan(loop, Loops(unrolled=not zones)) for loop in loops]
    nodes = sum(map(_node_count, steps))
    most = (
        _ZONE_NODES / nodes if zones else min(_UNROLLED_NODES / nodes, UNIFORM_BYTES / sum(map(_uniform_bytes, steps)))
    )
    lengths = _ZONE_LENGTHS if zones else UNROLLED_LENGTHS
    if is_solid:  # A few steps are enough for it, and its many loops share their groups, so they are soon built.
        lengths, nodes = (*range(1, lengths[0]), *lengths), 0
    return max((length for length in lengths if length <= most and nodes <= _STEP_NODES), default=0)


def nodes_per_iteration(outputs: Iterable[Node]) -> int:
    """Returns how many nodes the graph's repeat zones run, all together, for each iteration."""
    return sum(_node_count(step_plan(loop, Loops())) for loop in _loops(outputs))


class Load(NamedTuple):
    """The nodes and uniform bytes that a pattern's group uses in an EEVEE 4 shader, with its loop unrolled."""

    nodes: int = 0
    bytes: int = 0


def load(group: TreePlan) -> Load:
    return Load(_node_count(group), _uniform_bytes(group))


def packed_bytes(widths: list[int]) -> int:
    """Returns the size of a uniform block that holds values of these numbers of floats."""
    # A lone float can fill the padding of a vector; a vector takes four floats regardless.
    return 4 * max(sum(widths), 4 * sum(width > 1 for width in widths))


def _loops(outputs: Iterable[Node]) -> Iterator[Loop]:
    for node in in_order(outputs):
        if node.op is Op.LOOP:
            yield node.attr
        elif node.op is Op.CALL:
            yield from _loops(node.attr.outputs)


def _node_count(tree: TreePlan) -> int:
    return sum(_node_count(node.tree) if node.tree else 1 for node in tree.nodes)


def _uniform_bytes(tree: TreePlan) -> int:
    return packed_bytes(list(_unlinked_widths(tree)))


def _unlinked_widths(tree: TreePlan) -> Iterator[int]:
    """Yields the number of floats in each unlinked input of a tree, including those in nested groups."""
    for node in tree.nodes:
        linked = {socket for socket, feed in node.inputs if isinstance(feed, Link)}
        if node.tree:
            yield from _unlinked_widths(node.tree)
            yield from (4 for socket, _ in node.inputs if socket not in linked)
        else:
            widths = _INPUT_WIDTHS.get(node.kind, (1, 1, 1) if node.kind == "ShaderNodeCombineXYZ" else (3,))
            yield from (width for socket, width in enumerate(widths) if socket not in linked)
