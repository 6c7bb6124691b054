"""The numpy implementation of each op.

Over n points, a real, bool or complex value has shape (n,) and a vector has shape (3, n). A value that is the same for
every point has n = 1, and broadcasts.
"""

import functools
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...graph import Complex, Node, Op, Real, Type
from ...graph.nodes import is_norm
from .lookup3 import white_noise
from .noise import fractal_noise

Array = NDArray[Any]

_NEGLIGIBLE_EXPONENT = -80  # roughly where exp underflows in float32
_MOST_POWER_BY_SQUARING = 64  # Integer powers up to this are faster by repeated squaring.
_TWO, _MIRROR = Real.of(2).node, Complex.of(1 - 1j).node
_ONE_ELSE_ZERO = Real.of(1).node, Real.of(0).node
_DTYPES = {Type.BOOL: np.bool_, Type.REAL: np.float64, Type.COMPLEX: np.complex128, Type.VECTOR: np.float64}
_SINGLE_DTYPES = {Type.BOOL: np.bool_, Type.REAL: np.float32, Type.COMPLEX: np.complex64, Type.VECTOR: np.float32}


def as_array(value: Any, kind: Type, is_single: bool) -> Array:
    """Converts a value to the dtype and shape of its graph type. `is_single` selects float32."""
    return np.asarray(value, (_SINGLE_DTYPES if is_single else _DTYPES)[kind]).reshape(
        (3, -1) if kind is Type.VECTOR else -1
    )


def _divide(a: Array, b: Array) -> Array:
    return a / b if (b[0] if b.size == 1 else b.all()) else np.where(b == 0, 0.0, a / b)


def _reciprocal(a: Array) -> Array:
    inverse = np.reciprocal(a)
    inverse[a == 0] = 0
    return inverse


def _power(a: Array, b: Array) -> Array:
    if b.size == 1 and 1 <= b[0] <= _MOST_POWER_BY_SQUARING and b[0] % 1 == 0:
        result = base = np.maximum(a, np.zeros_like(b))
        for bit in f"{int(b[0]):b}"[1:]:
            result = result * result * base if bit == "1" else result * result
        return result
    positive = a > 0
    return np.where(positive, np.power(np.where(positive, a, 1.0), b), 0.0)


def _exp(a: Array) -> Array:
    """Returns exp(a), or 0 where that is negligible.

    Most of a sky is far from any star, so it pays to compute only the other points.
    """
    has_effect = a > _NEGLIGIBLE_EXPONENT
    if np.count_nonzero(has_effect) * 2 >= a.size:
        return np.exp(a) * has_effect
    chosen = has_effect.nonzero()[0]
    result = np.zeros_like(a)
    result[chosen] = np.exp(a.take(chosen))
    return result


def _log(a: Array) -> Array:
    return np.log(np.where(a <= 0, a.dtype.type(1), a) if (a <= 0).any() else a)


def norm(z: Array) -> Array:
    """Returns the squared magnitude of each complex number."""
    squares = np.square(np.ascontiguousarray(z).view(z.real.dtype))  # One contiguous pass beats two strided ones.
    return squares[0::2] + squares[1::2]


def _componentwise(run: Callable[..., Array], z: Array, *constants: Array) -> Array:
    """Applies a real function to the real and imaginary parts of z separately."""
    return run(np.ascontiguousarray(z).view(z.real.dtype), *constants).view(z.dtype)


def _stretch(a: Array, b: Array) -> Array:
    """Multiplies real part by real part, and imaginary part by imaginary part."""
    stretched = np.empty(np.broadcast(a, b).shape, np.result_type(a, b))
    np.multiply(a.real, b.real, out=stretched.real)
    np.multiply(a.imag, b.imag, out=stretched.imag)
    return stretched


def _limit(z: Array, bound: Array) -> Array:
    """Clamps each part of z to the range from -bound to bound."""
    return _componentwise(np.ndarray.clip, z, -bound[0], bound[0])


def _dot_complex(a: Array, b: Array) -> Array:
    return a.real * b.real + a.imag * b.imag


def _join_complex(x: Array, y: Array) -> Array:
    z = np.empty(np.broadcast(x, y).shape, np.result_type(x, y, np.complex64))
    z.real, z.imag = x, y
    return z


def _join_vector(*parts: Array) -> Array:
    vector = np.empty((3, max(part.size for part in parts)), np.result_type(*parts))
    vector[0], vector[1], vector[2] = parts
    return vector


def _dot_vector(a: Array, b: Array) -> Array:
    products = a * b
    total = products[0] + products[1]
    total += products[2]
    return total


_KERNELS: dict[Op, Callable[..., Array]] = {
    Op.ADD: np.add,
    Op.SUBTRACT: np.subtract,
    Op.MULTIPLY: np.multiply,
    Op.SCALE: np.multiply,
    Op.DIVIDE: _divide,
    Op.RECIPROCAL: _reciprocal,
    Op.POWER: _power,
    Op.LOG: _log,
    Op.EXP: _exp,
    Op.SQRT: lambda a: np.sqrt(np.maximum(a, 0.0)),
    Op.SIN: np.sin,
    Op.COS: np.cos,
    Op.ATAN2: lambda y, x: np.arctan2(y + 0.0, x + 0.0),  # Adding zero turns -0.0 into 0.0.
    Op.FLOOR: np.floor,
    Op.ABS: np.absolute,
    Op.SIGN: np.sign,
    Op.STRETCH: _stretch,
    Op.LIMIT: _limit,
    Op.MIN: np.minimum,
    Op.MAX: np.maximum,
    Op.LESS: np.less,
    Op.AT_MOST: np.less_equal,
    Op.BOUNDED: lambda z, limit: norm(z) <= limit,
    Op.AND: np.logical_and,
    Op.OR: np.logical_or,
    Op.NOT: np.logical_not,
    Op.SELECT: np.where,
    Op.WHITE_NOISE: white_noise,
}


def _is_positive(node: Node) -> bool:
    """Tells whether the node's form shows that it is always positive, so that it needs no guard."""
    if node.op is Op.ADD and node.type is Type.REAL:
        return is_norm(node.args[0]) and node.args[1].op is Op.CONSTANT and node.args[1].attr >= 1e-30
    return node.op is Op.SQRT and _is_positive(node.args[0])


def kernel(node: Node, is_single: bool) -> tuple[Callable[..., Array], tuple[Node, ...]]:
    """Returns the numpy function that computes `node`, and the nodes to pass to it."""
    args = node.args
    on_complex = args[0].type is Type.COMPLEX
    match node.op:
        # On complex values, np.square is sometimes far slower than a product.
        case Op.MULTIPLY if args[0] == args[1] and not on_complex:
            return np.square, args[:1]
        case Op.SELECT if args[1:] == _ONE_ELSE_ZERO:
            return operator.methodcaller("astype", np.float32 if is_single else np.float64), args[:1]
        case Op.SCALE if args[1] == _TWO:
            return np.add, args[:1] * 2
        case Op.SCALE if on_complex and args[1].op is Op.CONSTANT:  # numpy would use a full complex product.
            return functools.partial(_componentwise, np.multiply), args
        case Op.STRETCH if args[1] == _MIRROR:
            return np.conjugate, args[:1]
        case Op.DOT if on_complex:
            return (norm, args[:1]) if is_norm(node) else (_dot_complex, args)
        case Op.DOT:
            return _dot_vector, args
        case Op.SQRT if is_norm(args[0]) or _is_positive(args[0]):
            return np.sqrt, args
        case Op.DIVIDE if _is_positive(args[1]):
            return np.divide, args
        case Op.FLOOR | Op.ABS | Op.SIGN if on_complex:
            return functools.partial(_componentwise, _KERNELS[node.op]), args
        case Op.LOOK_UP:
            return node.attr.look_up, args
        case Op.ENTRY:
            return node.attr.at, args
        case Op.TEXEL:
            return node.attr.color_at, args
        case Op.TEXEL_ALPHA:
            return node.attr.alpha_at, args
        case Op.NOISE:
            return functools.partial(fractal_noise, node.attr), args
        case Op.JOIN:
            return (_join_complex if node.type is Type.COMPLEX else _join_vector), args
        case Op.PART:
            return ((np.real, np.imag)[node.attr] if on_complex else operator.itemgetter(node.attr)), args
    return _KERNELS[node.op], args
