"""Traced values, which build the graph when Python arithmetic is applied to them."""

from __future__ import annotations

import inspect
from typing import Any, ClassVar, NoReturn, Self, TypeVar

from .nodes import Node, apply
from .ops import Op, Type

V = TypeVar("V", bound="Value")


class Value:
    """A typed wrapper around a node, whose operators build new nodes instead of computing numbers."""

    type: ClassVar[Type]
    _constant: ClassVar[Any]  # the function that converts Python data to a constant's `attr`

    def __init__(self, node: Node) -> None:
        self.node = node
        _label_callers_values()

    @classmethod
    def input(cls, name: str) -> Self:
        """Returns the graph input that has this name."""
        return cls(Node(Op.INPUT, cls.type, attr=name))

    @classmethod
    def of(cls, value: Any) -> Self:
        """Returns `value` itself if it is already traced, and otherwise wraps it as a constant."""
        if isinstance(value, cls):
            return value
        return cls(Node(Op.CONSTANT, cls.type, attr=cls._constant(value)))

    def __bool__(self) -> NoReturn:
        raise TypeError("A traced value differs from point to point, so `if` cannot test it. Use select().")

    def __eq__(self, other: object) -> NoReturn:
        raise TypeError("Traced values have no ==, as back ends round differently. Compare with < or <=.")


def named(label: str, value: V) -> V:
    """Labels a value that has no Python variable of its own, so that exported source has a name for it."""
    value.node.label = label
    return value


def _label_callers_values() -> None:
    """Labels nodes with the names of the caller's local variables, so that exported source reads like the pattern."""
    frame = inspect.currentframe()
    while frame and (frame.f_globals.get("__package__") == __package__ or frame.f_code.co_name.startswith("<")):
        frame = frame.f_back
    # A module that interprets formulas opts out, since its own variable names would mean nothing in the source.
    if frame is None or not frame.f_globals.get("NAMES_ITS_VALUES", True):
        return
    for name, held in frame.f_locals.items():
        if isinstance(held, Value) and not held.node.label and name != "_":
            held.node.label = name


class Bool(Value):
    """A traced truth value. Use &, | and ~ in place of `and`, `or` and `not`."""

    type = Type.BOOL
    _constant = bool

    def __and__(self, other: Bool) -> Bool:
        return Bool(apply(Op.AND, self.node, other.node))

    def __or__(self, other: Bool) -> Bool:
        return Bool(apply(Op.OR, self.node, other.node))

    def __invert__(self) -> Bool:
        return Bool(apply(Op.NOT, self.node))


class Numeric(Value):
    """The base class of reals, complex numbers and vectors, which holds their shared arithmetic."""

    def __add__(self, other: Self | complex) -> Self:
        return self._binary_op(Op.ADD, other)

    def __radd__(self, other: complex) -> Self:
        return self.of(other) + self

    def __sub__(self, other: Self | complex) -> Self:
        return self._binary_op(Op.SUBTRACT, other)

    def __rsub__(self, other: complex) -> Self:
        return self.of(other) - self

    def __mul__(self, other: Self | Real | complex) -> Self:
        if self.type is not Type.REAL and isinstance(other, Real | float | int):
            return type(self)(apply(Op.SCALE, self.node, Real.of(other).node))
        return self._binary_op(Op.MULTIPLY, other)

    def __rmul__(self, other: complex) -> Self:
        return self * other

    def __neg__(self) -> Self:
        return self * -1

    def _binary_op(self, op: Op, other: Any) -> Self:
        return type(self)(apply(op, self.node, self.of(other).node))

    def _part(self, index: int) -> Real:
        return Real(apply(Op.PART, self.node, attr=index))

    @classmethod
    def join(cls, *parts: Real | float) -> Self:
        """Builds a complex number or a vector from its real components."""
        return cls(apply(Op.JOIN, *(Real.of(part).node for part in parts)))


class Real(Numeric):
    """A traced real number."""

    type = Type.REAL
    _constant = float

    def __truediv__(self, other: Real | float) -> Real:
        return self._binary_op(Op.DIVIDE, other)

    def __rtruediv__(self, other: float) -> Real:
        return Real.of(other) / self

    def __pow__(self, other: Real | float) -> Real:
        return self._binary_op(Op.POWER, other)

    def __rpow__(self, other: float) -> Real:
        return Real.of(other) ** self

    def __abs__(self) -> Real:
        return Real(apply(Op.ABS, self.node))

    def __lt__(self, other: Real | float) -> Bool:
        return Bool(apply(Op.LESS, self.node, Real.of(other).node))

    def __le__(self, other: Real | float) -> Bool:
        return Bool(apply(Op.AT_MOST, self.node, Real.of(other).node))

    def __gt__(self, other: Real | float) -> Bool:
        return Real.of(other) < self

    def __ge__(self, other: Real | float) -> Bool:
        return Real.of(other) <= self


class Complex(Numeric):
    """A traced complex number, which also serves as a point in a plane."""

    type = Type.COMPLEX
    _constant = complex

    @property
    def x(self) -> Real:
        return self._part(0)

    @property
    def y(self) -> Real:
        return self._part(1)

    def __pow__(self, exponent: int) -> Complex:
        if exponent < 1:
            raise ValueError("A complex power must be a whole number from 1 up.")
        if exponent == 1:
            return self
        root = self ** (exponent // 2)
        return root * root * self if exponent % 2 else root * root


def _triple(value: Any) -> tuple[float, float, float]:
    """Converts a 3-tuple, or one number repeated three times, to three floats."""
    x, y, z = value if isinstance(value, tuple) else (value,) * 3
    return float(x), float(y), float(z)


class Vector(Numeric):
    """A traced triple of reals: a colour or a point in space."""

    type = Type.VECTOR
    _constant = staticmethod(_triple)

    @property
    def x(self) -> Real:
        return self._part(0)

    @property
    def y(self) -> Real:
        return self._part(1)

    @property
    def z(self) -> Real:
        return self._part(2)

    def __abs__(self) -> Vector:
        """Returns the absolute value of each component."""
        return Vector(apply(Op.ABS, self.node))


_KINDS: dict[Type, type[Value]] = {kind.type: kind for kind in (Bool, Real, Complex, Vector)}


def traced(node: Node) -> Any:
    """Wraps a node in the Value class that matches its type."""
    return _KINDS[node.type](node)
