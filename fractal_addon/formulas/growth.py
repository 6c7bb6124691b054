"""Bounds on the size of a polynomial step, in terms of r = |z|. The baker's shortcuts are derived from them."""

from __future__ import annotations

import functools
import itertools
import operator
from typing import NamedTuple

from ..graph import Bool, Complex, Node, Op, Real, Type, in_order
from ..graph.maths import length
from ..graph.nodes import downstream

NAMES_ITS_VALUES = False

_ONE, _POWER = Real.of(1), Real.input("power")
_LEAST_POWER = 2
_HIGHEST_DEGREE = 29  # Above this degree, even an escape radius of 2 would overflow float32.


class Term(NamedTuple):
    """One term of a bound: factor * r^degree. The factor is never negative."""

    factor: Real
    degree: int | Real  # a whole number, or the Power parameter as a graph input

    @property
    def least_degree(self) -> int:
        """Returns the degree, or its lowest possible value if it is the Power parameter."""
        return self.degree if isinstance(self.degree, int) else _LEAST_POWER


class Growth(NamedTuple):
    """Bounds on a value's magnitude: it is `leading`, plus or minus the sum of the `rest`, whose degrees are lower."""

    leading: Term | None  # None if the terms of the highest degree may cancel
    rest: tuple[Term, ...] = ()

    @property
    def terms(self) -> tuple[Term, ...]:
        return (self.leading, *self.rest) if self.leading else self.rest

    @property
    def degree(self) -> int | Real:
        return max(self.terms, key=lambda term: term.least_degree).degree

    @property
    def is_monic(self) -> bool:
        """Tells whether the leading term is r^degree with a factor of 1, and a degree above 1."""
        return self.leading is not None and self.leading.least_degree > 1 and self.leading.factor.node == _ONE.node

    @property
    def remainder_squared(self) -> Real | None:
        """Returns the square of how far the magnitude may be from r^degree, or None if that depends on r."""
        if not (self.is_monic and len(self.rest) == 1 and self.rest[0].least_degree == 0):
            return None
        factor = self.rest[0].factor
        return Real(factor.node.args[0]) if factor.node.op is Op.SQRT else factor * factor

    def adds_only(self, value: Complex) -> bool:
        """Tells whether the bounds are exactly r^degree plus or minus |value|, as for z^degree + value."""
        return self.remainder_squared is not None and self.rest[0].factor.node == length(value).node

    def outruns(self, radius: Real) -> Bool | bool:
        """Tells whether the step sends every z beyond the radius further out."""
        if self.leading is None or self.leading.least_degree < 2:
            return False

        def at_radius(term: Term) -> Real:
            return term.factor * radius**term.degree

        return functools.reduce(operator.add, map(at_radius, self.rest), radius) <= at_radius(self.leading)


def growth_of(step: Complex, z: Complex, previous: Complex) -> Growth | None:
    """Returns bounds on the magnitude of a step, or None if it is not a polynomial.

    The polynomial may be in z, the previous z, their parts, and the absolute values of those.
    """
    ordered = in_order([step.node])
    varying = downstream([z.node, previous.node], ordered)
    # When an orbit escapes, and afterwards if it keeps growing, the previous z is smaller than z.
    known: dict[Node, Growth | None] = {z.node: Growth(Term(_ONE, 1)), previous.node: Growth(None, (Term(_ONE, 1),))}
    for node in ordered:
        if node not in varying:
            known[node] = None if node.type is Type.BOOL else Growth(Term(_magnitude(node), 0))
        elif node not in known:
            known[node] = _of_node(node, known)
    return known[step.node]


def _magnitude(node: Node) -> Real:
    if node.op is Op.CONSTANT:
        return Real.of(abs(node.attr))
    return abs(Real(node)) if node.type is Type.REAL else length(Complex(node))


def _of_node(node: Node, known: dict[Node, Growth | None]) -> Growth | None:
    """Derives a node's bounds from those of its arguments, or returns None if they cannot be derived."""
    if (source := _same_size(node)) is not None:
        return known[source]
    if (base := _raised_to_the_power(node)) is not None:
        sized = known[base]
        is_z = sized and not sized.rest and sized.terms[0].factor.node == _ONE.node and sized.terms[0].least_degree == 1
        return Growth(Term(_ONE, _POWER)) if sized and is_z and isinstance(sized.degree, int) else None
    operands = [growth for arg in node.args if (growth := known[arg])]
    if len(operands) < len(node.args):
        return None
    match node.op:
        case Op.ADD | Op.SUBTRACT:
            return _sum(*operands)
        case Op.MULTIPLY | Op.SCALE:
            return _product(*operands)
        case Op.DOT | Op.STRETCH:
            product = _product(*operands)
            return product if node.op is Op.DOT and node.args[0] == node.args[1] else product and _upper_bound(product)
        case Op.JOIN | Op.PART:
            return _upper_bound(*operands)
    return None


def _same_size(node: Node) -> Node | None:
    """Returns the node that this one equals apart from signs and the order of its parts, or None."""
    if node.op is Op.ABS:
        return node.args[0]
    if node.op is Op.STRETCH and node.args[1].op is Op.CONSTANT:
        return node.args[0] if abs(node.args[1].attr.real) == abs(node.args[1].attr.imag) == 1 else None
    if node.op is Op.JOIN:
        x, y = map(_unsigned, node.args)
        return x.args[0] if x.op is y.op is Op.PART and x.args == y.args and x.attr != y.attr else None
    return None


def _unsigned(node: Node) -> Node:
    """Strips negations and absolute values from a node."""
    is_negated = node.op is Op.MULTIPLY and node.args[1] == Real.of(-1).node
    if node.op is Op.ABS or is_negated:
        return _unsigned(node.args[0])
    return _unsigned(node.args[1]) if node.op is Op.SUBTRACT and node.args[0] == Real.of(0).node else node


def _raised_to_the_power(node: Node) -> Node | None:
    """Returns the base if the node is the polar form of base^power, and otherwise None."""
    if node.op is not Op.SCALE:
        return None
    turn, size = node.args
    is_turn = [part.op for part in turn.args] == [Op.COS, Op.SIN] and turn.args[0].args == turn.args[1].args
    if not (turn.op is Op.JOIN and is_turn and size.op is Op.POWER and size.args[1] == (_POWER * 0.5).node):
        return None
    squared = size.args[0]
    return squared.args[0] if squared.op is Op.DOT and squared.args[0] == squared.args[1] else None


def _sum(a: Growth, b: Growth) -> Growth | None:
    """Returns bounds on the sum of two values, or None if the Power parameter leaves their degrees' order unknown."""
    low, high = sorted((a, b), key=lambda growth: max(term.least_degree for term in growth.terms))
    if max(term.least_degree for term in low.terms) < max(term.least_degree for term in high.terms):
        return Growth(high.leading, _merged([*high.rest, *low.terms])) if _has_whole_degrees(low) else None
    return _upper_bound(a, b)


def _product(a: Growth, b: Growth) -> Growth | None:
    """Returns bounds on the product of two values, or None if a degree is the Power parameter or grows too high."""
    if not (_has_whole_degrees(a) and _has_whole_degrees(b)):
        return None
    first, *others = (
        Term(one.factor * other.factor, one.least_degree + other.least_degree)
        for one, other in itertools.product(a.terms, b.terms)
    )
    if max(term.least_degree for term in (first, *others)) > _HIGHEST_DEGREE:
        return None
    return Growth(first, _merged(others)) if a.leading and b.leading else Growth(None, _merged([first, *others]))


def _upper_bound(*growths: Growth) -> Growth | None:
    """Returns only an upper bound, with no leading term: the sum of all the terms of the given bounds."""
    terms = [term for growth in growths for term in growth.terms]
    return Growth(None, _merged(terms)) if all(map(_has_whole_degrees, growths)) else None


def _has_whole_degrees(growth: Growth) -> bool:
    """Tells whether every degree is a fixed whole number, and not the Power parameter."""
    return all(isinstance(term.degree, int) for term in growth.terms)


def _merged(terms: list[Term]) -> tuple[Term, ...]:
    """Adds up the terms that have the same degree."""
    factors: dict[int, Real] = {}
    for term in terms:
        degree = term.least_degree
        factors[degree] = factors[degree] + term.factor if degree in factors else term.factor
    return tuple(Term(factor, degree) for degree, factor in factors.items())
