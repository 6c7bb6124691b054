"""The sRGB transfer curve, for arrays (`where` is np.where) and traced values (`where` is select)."""

from collections.abc import Callable
from typing import Any

LUMINANCE = (0.2126, 0.7152, 0.0722)  # of each primary
_KNEE, _SLOPE, _LIFT, _GAMMA = 0.04045, 12.92, 0.055, 2.4

Where = Callable[[Any, Any, Any], Any]


def decode(display: Any, where: Where) -> Any:
    """Linear light for a display value that is not negative."""
    return where(display <= _KNEE, display * (1 / _SLOPE), without_toe(display))


def without_toe(display: Any) -> Any:
    return ((display + _LIFT) * (1 / (1 + _LIFT))) ** _GAMMA


def encode(linear: Any, where: Where) -> Any:
    """The display value for linear light that is not negative."""
    return where(linear <= _KNEE / _SLOPE, linear * _SLOPE, linear ** (1 / _GAMMA) * (1 + _LIFT) - _LIFT)
