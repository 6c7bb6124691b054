"""Exact derivatives of expressions, so that no formula has to state its own."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from ..errors import UntranslatableError
from . import maths
from .nodes import Node, apply, in_order
from .ops import PRODUCTS, Op, Type
from .values import Complex, Numeric, Real, Value, Vector, traced

N = TypeVar("N", bound=Numeric)


def _abs_derivative(x: Any, rate: Any) -> Any:
    """Multiplies `rate` by the sign of x, component by component, which gives the derivative of abs(x)."""
    return maths.stretch(rate, maths.sign(x)) if isinstance(x, Complex) else rate * maths.sign(x)


def _limit_derivative(z: Complex, bound: Real, rate: Complex) -> Complex:
    """Returns the derivative of the LIMIT op: `rate` for each component within the bound, and otherwise 0."""
    return Complex.join(maths.select(abs(z.x) < bound, rate.x, 0), maths.select(abs(z.y) < bound, rate.y, 0))


# Each differentiation rule takes the op's result, its arguments, and then the arguments' derivatives.
_RULES: dict[Op, Callable[..., Any]] = {
    Op.ADD: lambda _, a, b, da, db: da + db,
    Op.SUBTRACT: lambda _, a, b, da, db: da - db,
    Op.DIVIDE: lambda ratio, a, b, da, db: (da - ratio * db) / b,
    Op.RECIPROCAL: lambda inverse, a, da: -(inverse * inverse * da),
    Op.POWER: lambda power, a, b, da, db: power * b / a * da + power * maths.log(a) * db,
    Op.LOG: lambda _, a, da: da / maths.maximum(a, 0),  # The logarithm is constant below zero.
    Op.EXP: lambda result, a, da: result * da,
    Op.SQRT: lambda root, a, da: da / (root * 2),
    Op.SIN: lambda _, a, da: maths.cos(a) * da,
    Op.COS: lambda _, a, da: -(maths.sin(a) * da),
    Op.ATAN2: lambda _, y, x, dy, dx: (x * dy - y * dx) / (x * x + y * y),
    Op.ABS: lambda _, a, da: _abs_derivative(a, da),
    Op.MIN: lambda _, a, b, da, db: maths.select(a < b, da, db),
    Op.MAX: lambda _, a, b, da, db: maths.select(a < b, db, da),
    Op.LIMIT: lambda _, z, bound, dz, __: _limit_derivative(z, bound, dz),
    Op.SELECT: lambda _, condition, a, b, __, da, db: maths.select(condition, da, db),
}


def derivative(value: N, rates: Sequence[tuple[Value, Value]]) -> N:
    """Returns the derivative of `value` by forward-mode differentiation.

    `rates` pairs some of the values that it depends on with their own derivatives. Other inputs count as constant.
    """
    known = {ingredient.node: rate.node for ingredient, rate in rates}
    for node in in_order([value.node]):
        changes = any(arg in known for arg in node.args)
        if changes and node not in known and node.type is not Type.BOOL and node.op not in (Op.FLOOR, Op.SIGN):
            known[node] = _node_derivative(node, known)
    return type(value)(known[value.node]) if value.node in known else value.of(0)


def _node_derivative(node: Node, known: dict[Node, Node]) -> Node:
    """Returns the derivative of one node by the chain rule, given the `known` derivatives of its arguments."""
    args = node.args
    if node.op in PRODUCTS:
        a, b = args
        if a == b:
            return (traced(apply(node.op, a, known[a])) * 2).node
        terms = [apply(node.op, known[a], b)] if a in known else []
        terms += [apply(node.op, a, known[b])] if b in known else []
        return terms[0] if len(terms) == 1 else apply(Op.ADD, *terms)
    if node.op not in (*_RULES, Op.JOIN, Op.PART):
        raise UntranslatableError(f"{node.op.name} has no derivative.")
    rates = [known.get(arg) or traced(arg).of(0).node for arg in args]
    if node.op in (Op.JOIN, Op.PART):
        return apply(node.op, *rates, attr=node.attr)
    operands: list[Any] = [*map(traced, (node, *args, *rates))]
    if node.type is Type.VECTOR and node.op in (Op.ABS, Op.MIN, Op.MAX):
        return Vector.join(*(_RULES[node.op](*(getattr(each, axis) for each in operands)) for axis in "xyz")).node
    return _RULES[node.op](*operands).node
