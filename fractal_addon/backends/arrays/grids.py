"""Whatever is a straight-line function of uv is a row plus a column: one pass over a tile in place of many."""

import functools

from ...graph import Function, Node, Op, Type, in_order
from ...graph.nodes import downstream, substitute

_SUMS = (Op.ADD, Op.SUBTRACT)
_PRODUCTS = (Op.MULTIPLY, Op.SCALE, Op.STRETCH)


@functools.lru_cache(16)
def split_affine(function: Function, uv: Node, uniform: frozenset[str]) -> tuple[Function, Function]:
    """The affine values that `function` goes on from, and the rest of it, which takes them as inputs.

    `uniform` names the inputs that all points share.
    """
    ordered = in_order(function.outputs)
    varying, affine = downstream([node for node in function.inputs if node.attr not in uniform], ordered), {uv}
    read = [node for node in function.outputs if node == uv]
    for node in ordered:
        moving = [arg for arg in node.args if arg in varying]
        if moving:
            is_linear = node.op in _SUMS or (node.op in _PRODUCTS and len(moving) == 1)
            if is_linear and node.type is Type.COMPLEX and affine.issuperset(moving) and node not in function.outputs:
                affine.add(node)
            else:
                read += [arg for arg in moving if arg in affine]
    frontier = {f"affine {index}": node for index, node in enumerate(dict.fromkeys(read))}
    rest = substitute(function.outputs, {node: Node(Op.INPUT, node.type, attr=name) for name, node in frontier.items()})
    return Function.of("", frontier), Function.of("", dict(zip(function.output_names, rest, strict=True)))
