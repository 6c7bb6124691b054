"""Functions of traced values: the remaining core ops, then compounds of them."""

from typing import Any, TypeVar, overload

from .nodes import apply
from .ops import Op
from .values import Bool, Complex, Number, Real, Vector

N = TypeVar("N", bound=Number)


def _real(op: Op, *args: Real | float) -> Real:
    return Real(apply(op, *(Real.of(arg).node for arg in args)))


def log(x: Real) -> Real:
    return _real(Op.LOG, x)


def exp(x: Real) -> Real:
    return _real(Op.EXP, x)


def sqrt(x: Real) -> Real:
    return _real(Op.SQRT, x)


def sin(x: Real) -> Real:
    return _real(Op.SIN, x)


def cos(x: Real) -> Real:
    return _real(Op.COS, x)


def floor(x: Real) -> Real:
    return _real(Op.FLOOR, x)


def minimum(a: Real, b: Real | float) -> Real:
    return _real(Op.MIN, a, b)


def maximum(a: Real, b: Real | float) -> Real:
    return _real(Op.MAX, a, b)


def dot(a: N, b: N) -> Real:
    return Real(apply(Op.DOT, a.node, b.node))


def bounded(z: Complex, radius: Real | float) -> Bool:
    """|z| <= radius, for a radius of 1 or more."""
    return Bool(apply(Op.BOUNDED, z.node, Real.of(radius * radius).node))


def white_noise(point: Vector) -> Vector:
    """Keep zero out of `point`: -0.0 hashes differently from 0.0, and back ends differ on which they make."""
    return Vector(apply(Op.WHITE_NOISE, point.node))


@overload
def select(condition: Bool, then: N, otherwise: N | float) -> N: ...
@overload
def select(condition: Bool, then: float, otherwise: Real | float) -> Real: ...
def select(condition: Bool, then: Any, otherwise: Any) -> Any:
    kind = type(then) if isinstance(then, Number) else Real
    return kind(apply(Op.SELECT, condition.node, kind.of(then).node, kind.of(otherwise).node))


def norm(z: Complex) -> Real:
    """|z| squared."""
    return dot(z, z)


def length(z: Complex) -> Real:
    return sqrt(norm(z))


def stretch(z: Complex, by: Complex) -> Complex:
    """The product part by part."""
    return Complex.join(z.x * by.x, z.y * by.y)


def turn(angle: Real) -> Complex:
    """Multiplying by this turns a point counter-clockwise."""
    return Complex.join(cos(angle), sin(angle))


def clamp(x: Real, low: float = 0.0, high: float = 1.0) -> Real:
    return minimum(maximum(x, low), high)


def mix(a: N, b: N, share: Real) -> N:
    return a + (b - a) * share


def fract(x: Real) -> Real:
    return x - floor(x)


def trunc(x: Real) -> Real:
    whole = floor(abs(x))
    return select(x < 0, -whole, whole)


def wrap(whole: Real, period: Real | float) -> Real:
    """A whole number modulo another, never negative. The half keeps a GPU's rough division on the right side."""
    return whole - floor((whole + 0.5) / period) * period
