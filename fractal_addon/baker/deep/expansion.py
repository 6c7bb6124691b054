"""A formula's graph multiplied out into polynomials, with a new variable for each fold (absolute value)."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, NamedTuple

from ...errors import InputError
from ...graph import Complex, Node, Op, Type, in_order, input_names, traced
from ...graph.polynomials import POLYNOMIAL_OPS, is_polynomial
from ...graph.scalars import ScalarFunction
from .polynomials import ONE, ZERO, Polynomial, Symbol
from .view import in_float64

Z, PIXEL, _FIRST_FOLD = range(3)  # the numbers of the variables

_VARYING = {"z": Z, "pixel": PIXEL}
_MOST_DEGREE, _MOST_TERMS = 64, 300


class Fold(NamedTuple):
    """An absolute value of a polynomial. `parts` tells whether its real and its imaginary part lose their signs."""

    argument: Polynomial
    parts: tuple[bool, bool]


@dataclass(frozen=True)
class Expansion:
    """A formula's start or step as polynomials: one stage for the argument of each fold, and one for the result."""

    folds: Mapping[int, Fold]  # The key is the fold's variable. A fold reads only z, the pixel and earlier folds.
    result: Polynomial

    @property
    def stages(self) -> list[Polynomial]:
        return [*(fold.argument for fold in self.folds.values()), self.result]

    @property
    def reads_pixel(self) -> bool:
        return any(PIXEL in stage.variables for stage in self.stages)

    @property
    def adds_pixel(self) -> bool:
        """Tells whether the result is a function of z alone, plus the pixel."""
        return not Expansion(self.folds, self.result - Polynomial.variable(PIXEL)).reads_pixel

    @property
    def is_holomorphic(self) -> bool:
        return not self.folds and not any(symbol.is_conjugate for symbol in self.result.symbols)

    @property
    def is_chain(self) -> bool:
        """Tells whether each stage reads at most one variable besides the pixel, and so is conformal between folds.

        A variable and its conjugate count as two, so a stage that mixes them breaks the chain.
        """
        return all(sum(symbol.variable != PIXEL for symbol in stage.symbols) <= 1 for stage in self.stages)

    @property
    def is_plain_power(self) -> bool:
        """Tells whether each stage only raises one value to a power, as in z² + c and the Burning Ship."""
        stages = [*self.stages[:-1], self.result - Polynomial.variable(PIXEL)]
        return self.adds_pixel and all([*stage.terms.values()] == [ONE] and len(stage.symbols) == 1 for stage in stages)

    def degree(self, *variables: int) -> int:
        """Returns the total degree in the given variables, which are Z, PIXEL or both. The result is at least 1."""
        degrees, degree = {variable: int(variable in variables) for variable in (Z, PIXEL)}, 0
        for variable, stage in zip([*self.folds, Z], self.stages, strict=True):
            degree = max([0, *(sum(degrees[symbol.variable] for symbol in monomial) for monomial in stage.terms)])
            degrees[variable] = degree
        return max(degree, 1)

    def at_pixel(self, pixel: Polynomial) -> Expansion:
        """Returns the expansion with a value substituted for the pixel."""
        given = {PIXEL: pixel}
        folds = {variable: Fold(fold.argument.substituted(given), fold.parts) for variable, fold in self.folds.items()}
        return Expansion(folds, self.result.substituted(given))


def expanded(value: Complex, inputs: Mapping[str, Any]) -> Expansion:
    """Multiplies a graph out, given its uniform inputs. Raises InputError if deep zoom cannot use the graph."""
    if not is_polynomial([value], _VARYING):
        raise InputError("Only a polynomial in z, c, their conjugates and the sizes of their parts can go deep.")
    if missing := input_names(value) - {*inputs, *_VARYING}:
        raise InputError(f"The formula cannot go deep, as it reads '{min(missing)}'.")
    expander = _Expander(inputs)
    for node in in_order([value.node]):
        expander.add(node)
    result = expander.known[value.node]
    read = result.variables
    for variable, fold in reversed(expander.folds.items()):
        if variable in read:
            read |= fold.argument.variables
    return Expansion({variable: fold for variable, fold in expander.folds.items() if variable in read}, result)


class _Expander:
    """A converter of graph nodes to polynomials, which collects the folds that it meets."""

    def __init__(self, inputs: Mapping[str, Any]) -> None:
        self._inputs = inputs
        self.known: dict[Node, Polynomial] = {}
        self.folds: dict[int, Fold] = {}

    def add(self, node: Node) -> None:
        """Converts one node, whose arguments must already have been added."""
        self.known[node] = polynomial = self._polynomial(node)
        if len(polynomial.terms) > _MOST_TERMS or any(len(monomial) > _MOST_DEGREE for monomial in polynomial.terms):
            raise InputError(
                f"Multiplied out, the formula has more than {_MOST_TERMS} terms or a power above {_MOST_DEGREE}, "
                "so it cannot go deep."
            )

    def _polynomial(self, node: Node) -> Polynomial:
        if node.op is Op.INPUT and node.attr in _VARYING:
            return Polynomial.variable(_VARYING[node.attr])
        if not node.args:
            return _constant(self._inputs[node.attr] if node.op is Op.INPUT else node.attr)
        if node.op not in POLYNOMIAL_OPS:
            return _constant(self._uniform(node))
        a, b = self.known[node.args[0]], self.known[node.args[-1]]
        match node.op:
            case Op.ADD:
                return a + b
            case Op.SUBTRACT:
                return a - b
            case Op.STRETCH:
                return self._joined(a.real * b.real, a.imag * b.imag)
            case Op.DOT:
                return (a * b.conjugate()).real
            case Op.PART:
                return a.imag if node.attr else a.real
            case Op.JOIN:
                return self._joined(a, b)
            case Op.ABS:
                return self._folded(a, (True, True)) if node.type is Type.COMPLEX else self._absolute(a)
        return a * b

    def _uniform(self, node: Node) -> Any:
        """Evaluates in float64 a node that depends on neither z nor the pixel. An overflow gives infinity."""
        function = ScalarFunction([traced(node)])
        try:
            return function({name: in_float64(self._inputs[name]) for name in function.input_names})[0]
        except (OverflowError, ValueError):
            return math.inf

    def _folded(self, argument: Polynomial, parts: tuple[bool, bool]) -> Polynomial:
        """Returns the variable for a fold of `argument`, and reuses an equal fold. A constant is folded at once."""
        if not argument.symbols:
            value = argument.terms.get((), ZERO)
            return Polynomial.constant(abs(value.real), abs(value.imag))
        fold = Fold(argument, parts)
        variable = next((old for old, other in self.folds.items() if other == fold), _FIRST_FOLD + len(self.folds))
        self.folds[variable] = fold
        return Polynomial.variable(variable)

    def _absolute(self, real: Polynomial) -> Polynomial:
        return self._folded(real, (True, False)).real

    def _joined(self, x: Polynomial, y: Polynomial) -> Polynomial:
        """Returns x + iy. A join such as |a| + ib becomes one fold of a + ib, which keeps the formula a chain."""
        (a, sign_x, rest_x), (b, sign_y, rest_y) = self._unfolded(x), self._unfolded(y)
        if not (sign_x or sign_y):
            return x + y.scaled(0, 1)
        fold = self._folded(a + b.scaled(0, 1), (bool(sign_x), bool(sign_y)))
        return fold.stretched(sign_x or 1, sign_y or 1) + rest_x + rest_y.scaled(0, 1)

    def _unfolded(self, real: Polynomial) -> tuple[Polynomial, int, Polynomial]:
        """Splits a real polynomial into (a, sign, rest), such that it equals sign * |a| + rest.

        A sign of 0 means that it equals a + rest. The rest depends only on the pixel.
        """
        rest = Polynomial(term for term in real.terms.items() if all(symbol.variable == PIXEL for symbol in term[0]))
        main = real - rest
        for variable, fold in self.folds.items():
            factor = 2 * main.terms.get((Symbol(variable),), ZERO).real
            if factor and fold.parts[0] and main == Polynomial.variable(variable).real.scaled(factor):
                return fold.argument.real.scaled(abs(factor)), 1 if factor > 0 else -1, rest
        return main, 0, rest


def _constant(value: Any) -> Polynomial:
    """Converts a number, or a pair of parts, to an exact constant polynomial."""
    parts = value if isinstance(value, tuple | list) else (value.real, value.imag)
    # A float stands for the short decimal that it prints as.
    decimals = [part if isinstance(part, Decimal) else Decimal(repr(float(part))) for part in parts]
    if not all(part.is_finite() for part in decimals):
        raise InputError("A constant in the formula is too large to compute.")
    return Polynomial.constant(*decimals)
