"""Estimates how much work a shader does for one sample, by counting the operations in its graph."""

from collections.abc import Mapping
from typing import Any

from ...graph import Function, Node, Op, in_order
from ...graph.nodes import Loop, substitute
from ..arrays import Program

_HASH = 30
_LOOP_STEP = 5  # the cost of counting, testing and branching
# An addition counts as 1. A GPU computes the functions below at about a quarter of that rate, or in several parts.
_WEIGHTS = {
    **dict.fromkeys((Op.CONSTANT, Op.INPUT, Op.RESULT, Op.JOIN, Op.PART), 0),
    **dict.fromkeys((Op.DIVIDE, Op.RECIPROCAL, Op.LOG, Op.EXP, Op.SQRT, Op.SIN, Op.COS), 4),
    **dict.fromkeys((Op.POWER, Op.ATAN2, Op.LOOK_UP, Op.ENTRY), 10),
    Op.WHITE_NOISE: 3 * _HASH,
}


def most_operations(graph: Function, inputs: Mapping[str, Any]) -> float:
    """Returns the work for a sample whose loops all run to their ends. `inputs` give the loops their counts."""
    return _operations(graph, {}, inputs)


def _operations(function: Function, arguments: Mapping[Node, Node], inputs: Mapping[str, Any]) -> float:
    """Returns the work for one function. `arguments` gives its inputs in terms of those of the whole graph."""
    total = 0.0
    for node in in_order(function.outputs):
        if node.op is Op.CALL:
            given = substitute(node.args, arguments)
            total += _operations(node.attr, dict(zip(node.attr.inputs, given, strict=True)), inputs)
        elif node.op is Op.LOOP:
            given, body = substitute(node.args, arguments), node.attr.body
            step = _LOOP_STEP + _operations(
                body, dict(zip(body.inputs, given[Loop.FIRST_INPUT :], strict=True)), inputs
            )
            total += step * Program(Function.of("count", {"count": given[0]}), ()).evaluate(inputs)["count"].item()
        elif node.op is Op.NOISE:
            octaves, corners = node.attr + 1, 16 if len(node.args) == 3 else 8
            total += octaves * corners * _HASH
        else:
            total += _WEIGHTS.get(node.op, 1)
    return total
