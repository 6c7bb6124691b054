"""Reproduces Blender's interpolation between two keyframes, for values with more digits than an F-curve holds."""

import math
from collections.abc import Callable

import bpy

from ...errors import InputError

_BISECTIONS = 60
_BACK_BOTH_WAYS = 1.525  # Blender overshoots further when it eases in and out.


def _bounce(share: float, _: float) -> float:
    """Eases in by three small parabolic hops and then the rise."""
    left = (1 - share) * 2.75
    middle, height = next(arc[1:] for arc in _HOPS if left < arc[0])
    return 1 - height - (left - middle) ** 2


_HOPS = ((1, 0, 0), (2, 1.5, 0.75), (2.5, 2.25, 0.9375), (math.inf, 2.625, 0.984375))  # their ends, middles and heights
# Each eases in from 0 to 1. It takes the share of the time, and the keyframe's Back.
_EASING_IN: dict[str, Callable[[float, float], float]] = {
    "LINEAR": lambda share, _: share,
    "SINE": lambda share, _: 1 - math.cos(share * math.pi / 2),
    "QUAD": lambda share, _: share**2,
    "CUBIC": lambda share, _: share**3,
    "QUART": lambda share, _: share**4,
    "QUINT": lambda share, _: share**5,
    "EXPO": lambda share, _: (1024**share - 1) / 1023,
    "CIRC": lambda share, _: 1 - math.sqrt(1 - share**2),
    "BACK": lambda share, back: share**2 * ((back + 1) * share - back),
    "BOUNCE": _bounce,
}


def between(first: bpy.types.Keyframe, second: bpy.types.Keyframe, frame: float) -> tuple[float, float]:
    """Returns `share` and `offset`, such that the value at `frame` is first + share * (second - first) + offset.

    Only Bézier handles give an offset.
    """
    length = second.co.x - first.co.x
    share = (frame - first.co.x) / length
    if first.interpolation == "CONSTANT":
        return 0, 0
    if first.interpolation == "BEZIER":
        return _bezier(first, second, share, length)
    if first.interpolation not in _EASING_IN:
        raise InputError(f"{first.interpolation.title()} keys cannot move a deep view's centre. Choose another easing.")
    ease, direction = _EASING_IN[first.interpolation], first.easing
    if direction == "AUTO":
        direction = "EASE_OUT" if first.interpolation in ("BACK", "BOUNCE") else "EASE_IN"
    if direction != "EASE_IN_OUT":
        return ease(share, first.back) if direction == "EASE_IN" else 1 - ease(1 - share, first.back), 0
    half = ease(2 * min(share, 1 - share), first.back * _BACK_BOTH_WAYS) / 2
    return half if share < 0.5 else 1 - half, 0


def _bezier(first: bpy.types.Keyframe, second: bpy.types.Keyframe, share: float, length: float) -> tuple[float, float]:
    """Returns what `between` does for Bézier keyframes, which are `length` frames apart."""
    # A handle that reaches past the other keyframe is shortened, so that time never runs backward.
    handles = first.handle_right - first.co, second.handle_left - second.co
    leaving, arriving = (handle * (length / max(abs(handle.x), length)) for handle in handles)
    # Automatic handles reach a third of the way, as nearly as a float32 can. Time then runs evenly.
    is_even = all(math.isclose(abs(handle.x), length / 3, rel_tol=1e-5) for handle in handles)
    low, high = (share, share) if is_even else (0.0, 1.0)
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        near, far, progress = 3 * middle * (1 - middle) ** 2, 3 * middle**2 * (1 - middle), middle**2 * (3 - 2 * middle)
        time = progress + (near * leaving.x + far * arriving.x) / length
        low, high = (middle, high) if time < share else (low, middle)
    return progress, near * leaving.y + far * arriving.y
