"""The sRGB transfer curve, for arrays (`where` is np.where) and traced values (`where` is select)."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

LUMINANCE = (0.2126, 0.7152, 0.0722)  # the weights of red, green and blue
_KNEE, _SLOPE, _LIFT, _GAMMA = 0.04045, 12.92, 0.055, 2.4

Where = Callable[[Any, Any, Any], Any]


def decode(display: Any, where: Where) -> Any:
    """Converts an sRGB display value, which must not be negative, to linear light."""
    return where(display <= _KNEE, display * (1 / _SLOPE), without_toe(display))


def without_toe(display: Any) -> Any:
    """Decodes a display value by the curve's power segment alone, ignoring the linear segment near black."""
    return ((display + _LIFT) * (1 / (1 + _LIFT))) ** _GAMMA


def encode(linear: Any, where: Where) -> Any:
    """Converts linear light, which must not be negative, to an sRGB display value."""
    return where(linear <= _KNEE / _SLOPE, linear * _SLOPE, linear ** (1 / _GAMMA) * (1 + _LIFT) - _LIFT)


def to_bytes(linear: ArrayLike) -> NDArray[np.uint8]:
    """Converts linear light, clipped to the range from 0 to 1, to 8-bit sRGB levels."""
    return np.asarray(np.rint(encode(np.clip(linear, 0, 1), np.where) * 255), np.uint8)
