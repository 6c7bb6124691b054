"""A test for whether expressions are piecewise polynomials."""

from collections.abc import Collection, Iterable

from .nodes import downstream, in_order
from .ops import PRODUCTS, Op
from .values import Value

# An expression that uses only these ops is a polynomial on each side of its folds (absolute values).
POLYNOMIAL_OPS = (Op.ADD, Op.SUBTRACT, *PRODUCTS, Op.ABS, Op.JOIN, Op.PART)


def is_polynomial(values: Iterable[Value], variables: Collection[str]) -> bool:
    """Tells whether the values are polynomials in the named inputs, their components, and absolute values of those.

    A coefficient may be any expression that does not depend on those inputs.
    """
    nodes = in_order(value.node for value in values)
    varying = downstream((node for node in nodes if node.op is Op.INPUT and node.attr in variables), nodes)
    return all(node.op in POLYNOMIAL_OPS for node in varying if node.args)
