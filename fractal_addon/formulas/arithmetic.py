"""The language's operators and functions. A value stays real for as long as it can, which takes fewer ops."""

import math
from collections.abc import Callable
from typing import Any

from ..graph import Bool, Complex, Op, Real, maths
from ..graph.maths import atan2, conjugate, norm, reciprocal, turn

NAMES_ITS_VALUES = False

Operand = Real | Complex

_MOST_PRODUCTS = 64  # A whole power above this is computed in polar form.
_FLAT_TANH = 13  # Beyond this argument, tanh is 1 to eleven digits.


def constant_of(value: Operand) -> Any:
    """Returns the number that a constant holds, or None if the value is not a constant."""
    return value.node.attr if value.node.op is Op.CONSTANT else None


def as_complex(value: Operand) -> Complex:
    if isinstance(value, Complex):
        return value
    return Complex.join(value, 0) if constant_of(value) is None else Complex.of(constant_of(value))


def is_non_negative(value: Operand) -> bool:
    """Tells whether a value is real and is known never to be negative."""
    node = value.node
    if not isinstance(value, Real):
        return False
    if node.op is Op.CONSTANT:
        return bool(node.attr >= 0)
    if node.op in (Op.DOT, Op.MULTIPLY) and node.args[0] == node.args[1]:
        return True
    return node.op in (Op.SQRT, Op.ABS, Op.EXP, Op.POWER) or (node.op is Op.INPUT and node.attr == "escape_radius")


def add(a: Operand, b: Operand) -> Operand:
    if isinstance(a, Real) and isinstance(b, Real):
        return a + b
    a, b = as_complex(a), as_complex(b)
    return Complex.join(a.x + b.x, a.y + b.y) if _are_parts(a, b) else a + b


def subtract(a: Operand, b: Operand) -> Operand:
    if isinstance(a, Real) and isinstance(b, Real):
        return a - b
    a, b = as_complex(a), as_complex(b)
    return Complex.join(a.x - b.x, a.y - b.y) if _are_parts(a, b) else a - b


def _are_parts(a: Complex, b: Complex) -> bool:
    """Tells whether one value is purely real and the other purely imaginary, as in x + i*y."""
    return any(constant_of(real.y) == 0 == constant_of(imaginary.x) for real, imaginary in ((a, b), (b, a)))


def multiply(a: Operand, b: Operand) -> Operand:
    if isinstance(a, Real) and isinstance(b, Complex):
        a, b = b, a
    if isinstance(a, Complex) and isinstance(b, Real):
        return Complex.join(0, a.y * b) if constant_of(a.x) == 0 else a * b
    return a * b  # type: ignore[operator]


def divide(a: Operand, b: Operand) -> Operand:
    if isinstance(b, Complex):
        return multiply(a, reciprocal(b))
    return multiply(a, Real.of(1 / constant_of(b)) if constant_of(b) else 1 / b)


def power(base: Operand, exponent: Operand) -> Operand:
    whole, fixed_base = constant_of(exponent), constant_of(base)
    if isinstance(whole, float) and whole.is_integer() and abs(whole) <= _MOST_PRODUCTS:
        return _whole_power(base, int(whole))
    if isinstance(fixed_base, float) and fixed_base > 0:
        return exp(multiply(exponent, Real.of(math.log(fixed_base))))
    if isinstance(exponent, Real) and isinstance(base, Real) and is_non_negative(base):
        return base**exponent
    z = as_complex(base)
    angle = atan2(z.y, z.x)
    if isinstance(exponent, Real):
        return turn(angle * exponent) * norm(z) ** (exponent * 0.5)
    size = norm(z) ** (exponent.x * 0.5) * maths.exp(-(angle * exponent.y))
    return turn(angle * exponent.x + maths.log(norm(z)) * 0.5 * exponent.y) * size


def _whole_power(base: Operand, exponent: int) -> Operand:
    """Raises a value to a whole power by repeated squaring."""
    if exponent < 0:
        return _whole_power(divide(Real.of(1), base), -exponent)
    if exponent < 2:
        return base if exponent else Real.of(1)
    if base.node.op is Op.SQRT and exponent % 2 == 0:  # Cancelling the root makes |z|^2 a polynomial.
        return _whole_power(Real(base.node.args[0]), exponent // 2)
    root = _whole_power(base, exponent // 2)
    return multiply(multiply(root, root), base) if exponent % 2 else multiply(root, root)


def choose(test: Bool, then: Operand, otherwise: Operand) -> Operand:
    if isinstance(then, Real) and isinstance(otherwise, Real):
        return maths.select(test, then, otherwise)
    return maths.select(test, as_complex(then), as_complex(otherwise))


def _hyperbolic(x: Real) -> tuple[Real, Real]:
    """Returns cosh(x) and sinh(x)."""
    rising, falling = maths.exp(x) * 0.5, maths.exp(-x) * 0.5
    return rising + falling, rising - falling


def _times_i(z: Operand, sign: int = 1) -> Complex:
    z = as_complex(z)
    return Complex.join(z.y * -sign, z.x * sign)


def exp(z: Operand) -> Operand:
    return maths.exp(z) if isinstance(z, Real) else turn(z.y) * maths.exp(z.x)


def log(z: Operand) -> Operand:
    if isinstance(z, Real) and is_non_negative(z):
        return maths.log(z)
    z = as_complex(z)
    return Complex.join(maths.log(norm(z)) * 0.5, atan2(z.y, z.x))


def sqrt(z: Operand) -> Operand:
    return maths.sqrt(z) if isinstance(z, Real) and is_non_negative(z) else power(as_complex(z), Real.of(0.5))


def sin(z: Operand) -> Operand:
    if isinstance(z, Real):
        return maths.sin(z)
    even, odd = _hyperbolic(z.y)
    return Complex.join(maths.sin(z.x) * even, maths.cos(z.x) * odd)


def cos(z: Operand) -> Operand:
    if isinstance(z, Real):
        return maths.cos(z)
    even, odd = _hyperbolic(z.y)
    return Complex.join(maths.cos(z.x) * even, -(maths.sin(z.x) * odd))


def sinh(z: Operand) -> Operand:
    return _hyperbolic(z)[1] if isinstance(z, Real) else _times_i(sin(_times_i(z)), -1)


def cosh(z: Operand) -> Operand:
    return _hyperbolic(z)[0] if isinstance(z, Real) else cos(_times_i(z))


def tanh(z: Operand) -> Operand:
    even, odd = _hyperbolic(maths.clamp(as_complex(z).x, -_FLAT_TANH, _FLAT_TANH))
    if isinstance(z, Real):
        return odd / even
    cosine = maths.cos(z.y)
    return Complex.join(odd * even, maths.sin(z.y) * cosine) * (1 / (odd * odd + cosine * cosine))


def tan(z: Operand) -> Operand:
    return maths.sin(z) / maths.cos(z) if isinstance(z, Real) else _times_i(tanh(_times_i(z)), -1)


def asinh(z: Operand) -> Operand:
    """Returns the inverse hyperbolic sine, computed in the right half plane, where its sum does not cancel."""
    side = maths.select(as_complex(z).x < 0, -1.0, 1.0)
    return multiply(log(add(multiply(z, side), sqrt(add(multiply(z, z), Real.of(1))))), side)


def acosh(z: Operand) -> Operand:
    return log(add(z, multiply(sqrt(add(z, Real.of(1))), sqrt(subtract(z, Real.of(1))))))


def atanh(z: Operand) -> Operand:
    return multiply(subtract(log(add(Real.of(1), z)), log(subtract(Real.of(1), z))), Real.of(0.5))


def asin(z: Operand) -> Operand:
    return _times_i(asinh(_times_i(z)), -1)


def _by_parts(run: Callable[[Real], Real]) -> Callable[[Operand], Operand]:
    """Extends a real function to complex numbers, by applying it to each part."""
    return lambda z: run(z) if isinstance(z, Real) else Complex.join(run(z.x), run(z.y))


# These functions are conformal, so one derivative serves both axes of the picture.
ANALYTIC: dict[str, Callable[[Operand], Operand]] = {
    **{run.__name__: run for run in (sin, cos, tan, sinh, cosh, tanh, asin, asinh, acosh, atanh, exp, log, sqrt)},
    "acos": lambda z: subtract(Real.of(math.pi / 2), asin(z)),
    "atan": lambda z: _times_i(atanh(_times_i(z)), -1),
    "cot": lambda z: divide(Real.of(1), tan(z)),
    "ln": log,
    "sqr": lambda z: multiply(z, z),
}
BY_PARTS: dict[str, Callable[[Operand], Operand]] = {
    "abs": lambda z: abs(z) if isinstance(z, Real) else maths.fold(z),
    "cabs": lambda z: abs(z) if isinstance(z, Real) else maths.length(z),
    "norm": lambda z: z * z if isinstance(z, Real) else norm(z),
    "arg": lambda z: atan2(as_complex(z).y, as_complex(z).x),
    "conj": lambda z: z if isinstance(z, Real) else conjugate(z),
    "flip": lambda z: Complex.join(as_complex(z).y, as_complex(z).x),
    **dict.fromkeys(("re", "real"), lambda z: as_complex(z).x),
    **dict.fromkeys(("im", "imag"), lambda z: as_complex(z).y),
    "floor": _by_parts(maths.floor),
    "ceil": _by_parts(lambda x: -maths.floor(-x)),
    "round": _by_parts(lambda x: maths.floor(x + 0.5)),
    "trunc": _by_parts(maths.trunc),
    "sign": _by_parts(maths.sign),
}
OF_TWO_REALS: dict[str, Callable[[Real, Real], Real]] = {"min": maths.minimum, "max": maths.maximum}
OPERATORS: dict[str, Callable[[Operand, Operand], Operand]] = {
    "+": add,
    "-": subtract,
    "*": multiply,
    "/": divide,
    "^": power,
}
