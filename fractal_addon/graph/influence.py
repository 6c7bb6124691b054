"""Influence analysis, which finds the inputs that can change a result, given which of its values are zero."""

from collections.abc import Collection, Iterable

from .nodes import Node, in_order
from .ops import PRODUCTS, Op


def influences(outputs: Iterable[Node], zeros: Collection[Node]) -> set[str]:
    """Returns the names of the inputs that reach the outputs other than through a product with zero.

    `zeros` holds nodes that are zero everywhere. Every argument of a call or a loop is taken to reach its results.
    """
    ordered, is_zero = in_order(outputs := list(outputs)), set(zeros)
    for node in ordered:
        factors = node.args if node.op in PRODUCTS else node.args[:1] if node.op is Op.DIVIDE else ()
        if not is_zero.isdisjoint(factors):
            is_zero.add(node)
    reached = set(outputs)
    for node in (node for node in reversed(ordered) if node in reached):
        if node.op in PRODUCTS:
            first, second = node.args
            reached.update(
                own for own, other in ((first, second), (second, first)) if other not in is_zero or own == other
            )
        else:
            reached.update(node.args[:1] if node.op is Op.DIVIDE and node.args[0] in is_zero else node.args)
    return {node.attr for node in reached if node.op is Op.INPUT}
