"""Mathematical functions of traced values: first the ops that have no Python operator, then functions built on them."""

import math
from typing import Any, TypeVar, overload

from .bitmaps import Bitmap
from .floats import Floats
from .nodes import apply
from .ops import Op
from .tables import Table
from .tracer import function
from .values import Bool, Complex, Numeric, Real, Vector, named

N = TypeVar("N", bound=Numeric)

GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))  # Points that are this far apart round a spiral spread evenly.
Flat = TypeVar("Flat", Real, Complex)
Ordered = TypeVar("Ordered", Real, Vector)


def _real(op: Op, *args: Real | float) -> Real:
    """Applies an op to real arguments, turning any plain numbers into constants."""
    return Real(apply(op, *(Real.of(arg).node for arg in args)))


def log(x: Real) -> Real:
    return _real(Op.LOG, x)


def exp(x: Real) -> Real:
    return _real(Op.EXP, x)


def each_exp(vector: Vector) -> Vector:
    """Raises e to each of the vector's components."""
    return Vector.join(exp(vector.x), exp(vector.y), exp(vector.z))


def sqrt(x: Real) -> Real:
    return _real(Op.SQRT, x)


def sin(x: Real) -> Real:
    return _real(Op.SIN, x)


def cos(x: Real) -> Real:
    return _real(Op.COS, x)


def atan2(y: Real, x: Real) -> Real:
    return _real(Op.ATAN2, y, x)


def floor(x: N) -> N:
    return type(x)(apply(Op.FLOOR, x.node))


def sign(x: Flat) -> Flat:
    return type(x)(apply(Op.SIGN, x.node))


def fold(z: Complex) -> Complex:
    """Reflects z into the first quadrant, by taking the absolute value of each component."""
    return Complex(apply(Op.ABS, z.node))


def conjugate(z: Complex) -> Complex:
    return stretch(z, 1 - 1j)


def reciprocal(z: Complex) -> Complex:
    return Complex(apply(Op.RECIPROCAL, z.node))


def look_up(table: Table, position: Real) -> Vector:
    """Returns the table's colour at a position from 0 to 1."""
    # A subclass may have a name or other fields. The copy keeps them out of the node's identity.
    return Vector(apply(Op.LOOK_UP, position.node, attr=Table(table.stops, table.stepped)))


def entry(table: Floats, index: Real) -> Real:
    """Returns the table's number at a whole index, counted from 0."""
    return Real(apply(Op.ENTRY, index.node, attr=table))


def texel(bitmap: Bitmap, place: Complex) -> Vector:
    """Returns the bitmap's unfiltered RGB at a point of the unit square."""
    return Vector(apply(Op.TEXEL, place.node, attr=bitmap))


def texel_alpha(bitmap: Bitmap, place: Complex) -> Real:
    return Real(apply(Op.TEXEL_ALPHA, place.node, attr=bitmap))


def limit(z: Complex, bound: float) -> Complex:
    """Clamps each component of z to the range from -bound to bound."""
    return Complex(apply(Op.LIMIT, z.node, Real.of(bound).node))


def stretch(z: Complex, by: Complex | complex) -> Complex:
    """Multiplies two complex numbers component by component, as 2D vectors."""
    return Complex(apply(Op.STRETCH, z.node, Complex.of(by).node))


def minimum(a: Ordered, b: Ordered | float) -> Ordered:
    return type(a)(apply(Op.MIN, a.node, a.of(b).node))


def maximum(a: Ordered, b: Ordered | float) -> Ordered:
    return type(a)(apply(Op.MAX, a.node, a.of(b).node))


def greatest_part(vector: Vector) -> Real:
    """Returns the largest of the vector's three components."""
    return maximum(maximum(vector.x, vector.y), vector.z)


def dot(a: N, b: N) -> Real:
    return Real(apply(Op.DOT, a.node, b.node))


def cross(a: Vector, b: Vector) -> Vector:
    return Vector.join(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x)


def bounded(z: Complex, radius: Real | float) -> Bool:
    """Tells whether |z| <= radius. The radius must be 1 or more."""
    return Bool(apply(Op.BOUNDED, z.node, Real.of(radius * radius).node))


def white_noise(point: Vector) -> Vector:
    """Hashes a point to three random numbers from 0 to 1.

    No coordinate may be zero: -0.0 hashes differently from 0.0, and back ends differ on which one they produce.
    """
    return Vector(apply(Op.WHITE_NOISE, point.node))


def noise(point: Vector, detail: int, roughness: Real | float = 0.5, w: Real | None = None) -> Real:
    """Returns smooth noise around 0.5, with `detail` + 1 octaves. `w` is an optional fourth coordinate.

    Coordinates must stay under 100,000 in the finest octave.
    """
    return Real(apply(Op.NOISE, point.node, Real.of(roughness).node, *([] if w is None else [w.node]), attr=detail))


@overload
def select(condition: Bool, then: N, otherwise: N | float) -> N: ...
@overload
def select(condition: Bool, then: float, otherwise: Real | float) -> Real: ...
def select(condition: Bool, then: Any, otherwise: Any) -> Any:
    """Returns `then` where the condition holds, and `otherwise` elsewhere. Both values must be finite."""
    kind = type(then) if isinstance(then, Numeric) else Real
    return kind(apply(Op.SELECT, condition.node, kind.of(then).node, kind.of(otherwise).node))


def norm(z: Complex | Vector) -> Real:
    """Returns the squared length, |z|²."""
    return Real(apply(Op.DOT, z.node, z.node))


def length(z: Complex | Vector) -> Real:
    return sqrt(norm(z))


def normalized(vector: Vector) -> Vector:
    return vector * (1 / length(vector))


def turn(angle: Real) -> Complex:
    """Returns the unit complex number at this angle. Multiplying by it rotates a point counter-clockwise."""
    angle.node.label = angle.node.label or "angle"
    return Complex.join(cos(angle), sin(angle))


def clamp(x: Real, low: float = 0.0, high: float = 1.0) -> Real:
    return minimum(maximum(x, low), high)


def smoothstep(x: Real) -> Real:
    """Eases from 0 to 1 as x goes from 0 to 1, and is constant outside that range."""
    held = named("eased", clamp(x))
    return held * held * (3 - held * 2)


def mix(a: N, b: N, share: Real) -> N:
    return a + (b - a) * share


def fract(x: N) -> N:
    return x - floor(x)


def trunc(x: Real) -> Real:
    whole = floor(abs(x))
    return select(x < 0, -whole, whole)


@function
def wrap(whole: Real, period: Real) -> Real:
    """Returns one whole number modulo another, which is never negative.

    Adding 0.5 keeps a GPU's inexact division from rounding to the wrong side of a whole number.
    """
    return whole - floor((whole + 0.5) / period) * period
