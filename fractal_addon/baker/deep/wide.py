"""Arrays of numbers with float64's precision and no limit to their exponent.

The functions take plain arrays too, so that one algorithm serves shallow and deep views alike.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from ...backends.arrays.kernels import norm

_ZERO_EXPONENT = -(2**40)
_LOWEST = -1080
with np.errstate(over="ignore"):
    _POWERS = np.ldexp(1.0, np.arange(_LOWEST, 1024))

Numbers = Any  # a Wide or an array


def _power_of_two(exponent: Any) -> Any:
    return _POWERS.take(exponent - _LOWEST, mode="clip")


class Wide:
    """mantissa * 2^exponent, where the mantissa is real or complex."""

    __array_ufunc__ = None  # so that an array defers to our operators

    def __init__(self, mantissa: Any, exponent: Any) -> None:
        self.mantissa, self.exponent = mantissa, exponent

    @classmethod
    def of(cls, mantissa: Any, exponent: Any = 0) -> Wide:
        if isinstance(mantissa, Wide):
            return mantissa
        mantissa = np.atleast_1d(mantissa)
        size = abs(mantissa.real) + abs(mantissa.imag)
        shift = np.maximum(np.frexp(size)[1].astype(np.int64), -1000)
        return cls(mantissa * _power_of_two(-shift), np.where(size == 0, _ZERO_EXPONENT, exponent + shift))

    def __add__(self, other: Numbers) -> Wide:
        other = Wide.of(other)
        top = np.maximum(self.exponent, other.exponent)
        return Wide.of(
            self.mantissa * _power_of_two(self.exponent - top) + other.mantissa * _power_of_two(other.exponent - top),
            top,
        )

    def __mul__(self, other: Numbers) -> Wide:
        if isinstance(other, Wide):
            return Wide(self.mantissa * other.mantissa, self.exponent + other.exponent)
        return Wide(self.mantissa * other, self.exponent)  # only ever by a modest number

    __radd__, __rmul__ = __add__, __mul__

    def __getitem__(self, index: Any) -> Wide:
        return Wide(self.mantissa[index], self.exponent[index])

    def __setitem__(self, index: Any, value: Numbers) -> None:
        value = Wide.of(value)
        self.mantissa[index], self.exponent[index] = value.mantissa, value.exponent

    def __len__(self) -> int:
        return len(self.mantissa)

    def take(self, index: Any, mode: Any = "clip") -> Wide:
        return Wide(self.mantissa.take(index, mode=mode), self.exponent.take(index, mode=mode))

    def copy(self) -> Wide:
        return Wide(self.mantissa.copy(), self.exponent.copy())

    @property
    def real(self) -> Wide:
        return Wide.of(self.mantissa.real, self.exponent)

    @property
    def imag(self) -> Wide:
        return Wide.of(self.mantissa.imag, self.exponent)


class Packed:
    """A long table of wide numbers, with exponents of 32 bits."""

    def __init__(self, mantissa: Any, exponent: Any) -> None:
        self._mantissa, self._exponent = mantissa, exponent

    @classmethod
    def empty(cls, length: int, kind: type) -> Packed:
        return cls(np.empty(length, kind), np.empty(length, np.int32))

    def __getitem__(self, span: slice) -> Packed:
        return Packed(self._mantissa[span], self._exponent[span])

    def __setitem__(self, span: slice, values: Wide) -> None:
        self._mantissa[span], self._exponent[span] = values.mantissa, values.exponent.clip(np.iinfo(np.int32).min)

    def take(self, index: Any, mode: Any = "clip") -> Wide:
        return Wide(self._mantissa.take(index, mode=mode), self._exponent.take(index, mode=mode).astype(np.int64))


def plain(numbers: Numbers) -> Any:
    """As float64, where the tiny become zero."""
    return numbers.mantissa * _power_of_two(numbers.exponent) if isinstance(numbers, Wide) else numbers


def tidy(numbers: Wide) -> Wide:
    """After a long run of products."""
    return Wide.of(numbers.mantissa, numbers.exponent)


def log_size(numbers: Wide) -> Any:
    """log2 of the magnitude."""
    return np.log2(abs(numbers.mantissa)) + numbers.exponent


def size(numbers: Numbers) -> Any:
    """Something that grows with the magnitude, and is quick to find. `size_of_log` gives the same measure."""
    if isinstance(numbers, Wide):
        return np.log2(size(numbers.mantissa)) * 0.5 + numbers.exponent
    return norm(numbers)


def size_of_log(logarithm: Any, is_wide: bool) -> Any:
    return logarithm if is_wide else np.exp2(2 * logarithm)


def signs(reals: Numbers) -> Any:
    """-1 or 1."""
    return np.where((reals.mantissa if isinstance(reals, Wide) else reals) < 0, -1.0, 1.0)


def joined(parts: list[Numbers]) -> Numbers:
    if isinstance(parts[0], Wide):
        return Wide(
            np.concatenate([part.mantissa for part in parts]), np.concatenate([part.exponent for part in parts])
        )
    return np.concatenate(parts)
