"""Clamps that keep an expression finite, inserted only where it could overflow.

In a shader, infinity soon becomes NaN, and NaN leaks through every blend and turns the pixel black.
"""

import math
from collections.abc import Mapping, Sequence

from . import maths
from .nodes import Node, in_order
from .ops import PRODUCTS, Op, Type
from .values import Complex, Real

_BOUNDED_OPS = (Op.SIN, Op.COS, Op.SIGN, Op.ATAN2)


def saturated(outputs: Sequence[Node], bounds: Mapping[Node, float], largest: float) -> list[Node]:
    """Returns `outputs` with clamps inserted, so that no factor of a product and no result exceeds `largest`.

    The square of `largest` must be well within a float's range. `bounds` gives the greatest magnitudes of some nodes,
    which are left as they are. Other inputs are assumed to be below `largest`.
    """
    new = {node: (node, bound) for node, bound in bounds.items()}
    highest_exponent = math.log(largest) * 2 / 3  # This leaves room for the derivative, a multiple of the value.

    def within_limit(node: Node) -> tuple[Node, float]:
        """Returns the rewritten node and its bound, clamped if that bound exceeds `largest`."""
        value, bound = new[node]
        return (value, bound) if bound <= largest else (_clamped(value, largest), largest)

    for node in in_order(outputs):
        if node in new:
            continue
        if not node.args:
            new[node] = node, abs(node.attr) if node.op is Op.CONSTANT else largest
            continue
        # A product of reals can be clamped afterwards. Other products would be NaN by then, so clamp their factors.
        clamps_factors = node.op in PRODUCTS and (node.op, node.type) != (Op.MULTIPLY, Type.REAL)
        args, sizes = zip(*map(within_limit if clamps_factors else new.__getitem__, node.args), strict=True)
        if node.op is Op.EXP and sizes[0] > highest_exponent:
            args, sizes = (maths.minimum(Real(args[0]), highest_exponent).node,), (highest_exponent,)
        if node.op is Op.RECIPROCAL:
            # Without this offset, a divisor that underflows would give 0, and a pole would be drawn as a black hole.
            args = ((Complex(args[0]) + 1 / largest).node,)
        value, bound = Node(node.op, node.type, args, node.attr, node.label), _bound(node, sizes)
        new[node] = (_clamped(value, largest), largest) if bound > 100 * largest * largest else (value, bound)
    return [within_limit(node)[0] for node in outputs]


def _bound(node: Node, sizes: Sequence[float]) -> float:
    """Returns an upper bound on a node's magnitude, given the bounds on its arguments."""
    if node.type is Type.BOOL:
        return 1
    if node.op in PRODUCTS:
        return math.prod(sizes)
    if node.op in _BOUNDED_OPS:
        return math.pi if node.op is Op.ATAN2 else 1
    match node.op:
        case Op.ADD | Op.SUBTRACT:
            return sum(sizes)
        case Op.DIVIDE | Op.RECIPROCAL | Op.POWER:
            return math.inf
        case Op.EXP:
            return math.exp(sizes[0]) * (1 - 1e-12)
        case Op.LOG:
            return 750
        case Op.SQRT:
            return math.sqrt(sizes[0])
        case Op.LIMIT:
            return min(sizes)
        case Op.MIN if node.args[0].op is Op.MAX and node.args[0].args[1].op is node.args[1].op is Op.CONSTANT:
            return max(abs(node.args[0].args[1].attr), sizes[1])
    return max(sizes)


def _clamped(node: Node, largest: float) -> Node:
    if node.type is Type.COMPLEX:
        return maths.limit(Complex(node), largest).node
    return maths.clamp(Real(node), -largest, largest).node
