"""Separates the values that are affine in uv from the rest of a function.

On a pixel grid such a value is a row plus a column, so it takes one pass over a tile instead of many.
"""

import functools

from ...graph import Function, Node, Op, Type, in_order
from ...graph.nodes import downstream, substitute
from ...graph.ops import PRODUCTS

_SUMS = (Op.ADD, Op.SUBTRACT)


@functools.lru_cache(16)
def split_affine(function: Function, uv: Node, uniform: frozenset[str]) -> tuple[Function, Function]:
    """Splits `function` in two: one part computes the affine values, and the other takes them as inputs.

    `uniform` names the inputs that all points share.
    """
    ordered = in_order(function.outputs)
    varying, affine = downstream([node for node in function.inputs if node.attr not in uniform], ordered), {uv}
    read = [node for node in function.outputs if node == uv]
    for node in ordered:
        varying_args = [arg for arg in node.args if arg in varying]
        if varying_args:
            is_linear = node.op in _SUMS or (node.op in PRODUCTS and len(varying_args) == 1)
            if (
                is_linear
                and node.type is Type.COMPLEX
                and affine.issuperset(varying_args)
                and node not in function.outputs
            ):
                affine.add(node)
            else:
                read += [arg for arg in varying_args if arg in affine]
    frontier = {f"affine {index}": node for index, node in enumerate(dict.fromkeys(read))}
    rest = substitute(function.outputs, {node: Node(Op.INPUT, node.type, attr=name) for name, node in frontier.items()})
    return Function.of("", frontier), Function.of("", dict(zip(function.output_names, rest, strict=True)))
