"""Which expressions are polynomials."""

from collections.abc import Collection, Iterable

from .nodes import downstream, in_order
from .ops import Op
from .values import Value

# With these alone, an expression is a polynomial on each side of its folds.
POLYNOMIAL_OPS = (Op.ADD, Op.SUBTRACT, Op.MULTIPLY, Op.SCALE, Op.STRETCH, Op.DOT, Op.ABS, Op.JOIN, Op.PART)


def is_polynomial(values: Iterable[Value], variables: Collection[str]) -> bool:
    """In the inputs of these names, their parts, and the absolute values of those. Coefficients may be anything."""
    nodes = in_order(value.node for value in values)
    varying = downstream((node for node in nodes if node.op is Op.INPUT and node.attr in variables), nodes)
    return all(node.op in POLYNOMIAL_OPS for node in varying if node.args)
