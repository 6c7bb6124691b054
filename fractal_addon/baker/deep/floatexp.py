"""Arrays of numbers with float64's precision and a separate exponent, so that they never underflow or overflow.

The functions take ordinary arrays too, so that one algorithm serves shallow and deep views alike.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from ...backends.arrays.kernels import norm

_ZERO_EXPONENT = -(2**40)
_LOWEST = -1080
with np.errstate(over="ignore"):
    _POWERS = np.ldexp(1.0, np.arange(_LOWEST, 1024))

Numbers = Any  # a FloatExp or an ordinary array
Points = dict[str, Numbers]  # the state of a batch of points, with one array for each quantity, or "field"


def _power_of_two(exponent: Any) -> Any:
    return _POWERS.take(exponent - _LOWEST, mode="clip")


class FloatExp:
    """An array of numbers of the form mantissa * 2^exponent, where the mantissa is real or complex."""

    __array_ufunc__ = None  # This makes numpy arrays defer to the operators below.

    def __init__(self, mantissa: Any, exponent: Any) -> None:
        self.mantissa, self.exponent = mantissa, exponent

    @classmethod
    def of(cls, mantissa: Any, exponent: Any = 0) -> FloatExp:
        """Builds a normalised FloatExp, whose mantissas are near 1. A FloatExp is returned as it is."""
        if isinstance(mantissa, FloatExp):
            return mantissa
        mantissa = np.atleast_1d(mantissa)
        size = abs(mantissa.real) + abs(mantissa.imag)
        shift = np.maximum(np.frexp(size)[1].astype(np.int64), -1000)
        return cls(mantissa * _power_of_two(-shift), np.where(size == 0, _ZERO_EXPONENT, exponent + shift))

    def __add__(self, other: Numbers) -> FloatExp:
        other = FloatExp.of(other)
        top = np.maximum(self.exponent, other.exponent)
        return FloatExp.of(
            self.mantissa * _power_of_two(self.exponent - top) + other.mantissa * _power_of_two(other.exponent - top),
            top,
        )

    def __mul__(self, other: Numbers) -> FloatExp:
        if isinstance(other, FloatExp):
            return FloatExp(self.mantissa * other.mantissa, self.exponent + other.exponent)
        return FloatExp(self.mantissa * other, self.exponent)  # An ordinary factor is never huge or tiny.

    __radd__, __rmul__ = __add__, __mul__

    def __getitem__(self, index: Any) -> FloatExp:
        return FloatExp(self.mantissa[index], self.exponent[index])

    def __setitem__(self, index: Any, value: Numbers) -> None:
        value = FloatExp.of(value)
        self.mantissa[index], self.exponent[index] = value.mantissa, value.exponent

    def __len__(self) -> int:
        return len(self.mantissa)

    def take(self, index: Any, mode: Any = "clip") -> FloatExp:
        return FloatExp(self.mantissa.take(index, mode=mode), self.exponent.take(index, mode=mode))

    def copy(self) -> FloatExp:
        return FloatExp(self.mantissa.copy(), self.exponent.copy())

    def conjugate(self) -> FloatExp:
        return FloatExp(self.mantissa.conjugate(), self.exponent)

    @property
    def real(self) -> FloatExp:
        return FloatExp.of(self.mantissa.real, self.exponent)

    @property
    def imag(self) -> FloatExp:
        return FloatExp.of(self.mantissa.imag, self.exponent)


class Packed:
    """A long table of FloatExp numbers, which saves memory by storing exponents in 32 bits."""

    def __init__(self, mantissa: Any, exponent: Any) -> None:
        self._mantissa, self._exponent = mantissa, exponent

    @classmethod
    def empty(cls, length: int, kind: type) -> Packed:
        return cls(np.empty(length, kind), np.empty(length, np.int32))

    def __getitem__(self, span: slice) -> Packed:
        return Packed(self._mantissa[span], self._exponent[span])

    def __setitem__(self, span: slice, values: FloatExp) -> None:
        self._mantissa[span], self._exponent[span] = values.mantissa, values.exponent.clip(np.iinfo(np.int32).min)

    def take(self, index: Any, mode: Any = "clip") -> FloatExp:
        return FloatExp(self._mantissa.take(index, mode=mode), self._exponent.take(index, mode=mode).astype(np.int64))


def to_float64(numbers: Numbers) -> Any:
    """Converts numbers to float64. Those that are too small underflow to zero."""
    return numbers.mantissa * _power_of_two(numbers.exponent) if isinstance(numbers, FloatExp) else numbers


def zeros(count: int, is_floatexp: bool) -> Numbers:
    values = np.zeros(count, complex)
    return FloatExp(values, np.full(count, _ZERO_EXPONENT)) if is_floatexp else values


def normalized(numbers: Numbers) -> Numbers:
    """Brings mantissas back near 1, since they drift in a long run of products."""
    return FloatExp.of(numbers.mantissa, numbers.exponent) if isinstance(numbers, FloatExp) else numbers


def stretched(numbers: Numbers, x: Any, y: Any) -> Numbers:
    """Multiplies the real parts by the signs `x`, and the imaginary parts by the signs `y`."""
    if isinstance(numbers, FloatExp):
        return FloatExp(stretched(numbers.mantissa, x, y), numbers.exponent)
    real, imag = numbers.real * x, numbers.imag * y
    result = np.empty(max(len(real), len(imag)), complex)
    result.real, result.imag = real, imag
    return result


def log_size(numbers: Numbers) -> Any:
    """Returns log2 of the magnitude."""
    if isinstance(numbers, FloatExp):
        return np.log2(abs(numbers.mantissa)) + numbers.exponent
    return np.log2(abs(numbers))


def from_log(logarithm: Any, is_floatexp: bool) -> Numbers:
    """Returns two to this power. If the result is a FloatExp, the power is first rounded down to a whole number."""
    if not is_floatexp:
        return np.exp2(logarithm)
    is_zero = ~np.isfinite(logarithm)
    return FloatExp(1.0 - is_zero, np.where(is_zero, _ZERO_EXPONENT, np.floor(logarithm)).astype(np.int64))


def size(numbers: Numbers) -> Any:
    """Returns a cheap measure for comparing magnitudes: log2 for a FloatExp, and the square for an ordinary array."""
    if isinstance(numbers, FloatExp):
        return np.log2(size(numbers.mantissa)) * 0.5 + numbers.exponent
    return norm(numbers)


def size_of_log(logarithm: Any, is_floatexp: bool) -> Any:
    """Converts log2 of a magnitude to the measure that `size` returns."""
    return logarithm if is_floatexp else np.exp2(2 * logarithm)


def signs(reals: Numbers) -> Any:
    """Returns -1 for each negative number, and 1 for every other."""
    return np.where((reals.mantissa if isinstance(reals, FloatExp) else reals) < 0, -1.0, 1.0)


def joined(parts: list[Numbers]) -> Numbers:
    if isinstance(parts[0], FloatExp):
        return FloatExp(
            np.concatenate([part.mantissa for part in parts]), np.concatenate([part.exponent for part in parts])
        )
    return np.concatenate(parts)
