"""The reader of GIMP's .ggr gradients."""

import colorsys
import math
import re
from collections.abc import Callable

from ...color.palette import MAX_STOPS
from ...errors import InputError
from ...graph.tables import TABLE_SIZE
from ..text import about, number
from .gradient import RGBA, Gradient

_TOLERANCE = 1e-4  # the gap or overlap allowed between one segment's end and the next one's start


def _linear_blend(t: float, middle: float) -> float:
    """Maps t piecewise linearly, so that 0 and 1 stay fixed and `middle` goes to 0.5."""
    return 0.5 * t / middle if t <= middle else 0.5 + 0.5 * (t - middle) / (1 - middle)


# GIMP's blend functions are numbered in this order: linear, curved, sine, sphere rising, sphere falling and step.
_BLENDS: list[Callable[[float, float], float]] = [
    _linear_blend,
    lambda t, middle: t ** (math.log(0.5) / math.log(middle)),
    lambda t, middle: (math.sin(math.pi * _linear_blend(t, middle) - math.pi / 2) + 1) / 2,
    lambda t, middle: math.sqrt(max(1 - (_linear_blend(t, middle) - 1) ** 2, 0)),
    lambda t, middle: 1 - math.sqrt(max(1 - _linear_blend(t, middle) ** 2, 0)),
    lambda t, middle: float(t >= middle),
]


def read_ggr(text: str) -> Gradient:
    lines = [(place, line.split()) for place, line in enumerate(text.split("\n"), 1) if line.strip()]
    if not re.search(r"(?i)GIMP\s+Gradient", text[:1000]):
        raise InputError("It does not begin with 'GIMP Gradient'.")
    counts = [
        index for index, (_, words) in enumerate(lines) if len(words) == 1 and re.fullmatch(r"[0-9]{1,9}", words[0])
    ]
    if not counts:
        raise InputError("It does not say how many segments it has.")
    count, segments = int(lines[counts[0]][1][0]), lines[counts[0] + 1 :]
    if count != len(segments) or not 1 <= count <= MAX_STOPS:
        raise InputError(
            f"It says that it has {count} segments, and has {len(segments)}. From 1 to {MAX_STOPS} can be read."
        )
    stops: list[tuple[float, RGBA]] = []
    for place, words in segments:
        with about(f"Line {place}"):
            stops += _segment_stops(
                [float(number(word, "Each field")) for word in words[:15]], stops[-1][0] if stops else 0.0
            )
    if stops[-1][0] < 1 - _TOLERANCE:
        raise InputError("Its segments leave a gap at the end.")
    return Gradient([stop for stop, before in zip(stops, [None, *stops], strict=False) if stop != before], wraps=False)


def _segment_stops(fields: list[float], start: float) -> list[tuple[float, RGBA]]:
    """Converts one segment's fields to stops. `start` is where the previous segment ended.

    A linear RGB segment needs only its ends and its midpoint. Any other is sampled at the table's resolution.
    """
    if len(fields) < 13 or fields[11] not in range(len(_BLENDS)) or fields[12] not in range(3):
        raise InputError("A segment is 13 numbers, ending in a blend from 0 to 5 and a coloring from 0 to 2.")
    left, middle, right = fields[:3]
    if abs(left - start) > _TOLERANCE or not left <= right <= 1 + _TOLERANCE:
        raise InputError("The segments leave a gap or overlap, which GIMP refuses too.")
    left, right = start, min(max(right, start), 1)
    first, last = ([min(max(part, 0), 1) for part in color] for color in (fields[3:7], fields[7:11]))
    middle = min(max((middle - left) / (right - left), 1e-6), 1 - 1e-6) if right > left else 0.5
    is_straight = fields[11:13] == [0, 0]
    steps = max(math.ceil((right - left) * (TABLE_SIZE - 1)), 1)
    places = (
        sorted({0, 1, *([middle] * (abs(middle - 0.5) > 1e-4))})
        if is_straight
        else [i / steps for i in range(steps + 1)]
    )
    return [
        (
            left + (right - left) * t,
            _interpolate_color(first, last, _BLENDS[int(fields[11])](t, middle), int(fields[12])),
        )
        for t in places
    ]


def _interpolate_color(first: list[float], last: list[float], share: float, coloring: int) -> RGBA:
    """Interpolates two RGBA colours: in RGB if `coloring` is 0, and in HSV with rising (1) or falling (2) hue."""
    red, green, blue, alpha = (a + (b - a) * share for a, b in zip(first, last, strict=True))
    if coloring:
        (hue, *rest), (end_hue, *end_rest) = colorsys.rgb_to_hsv(*first[:3]), colorsys.rgb_to_hsv(*last[:3])
        sense = 1 if coloring == 1 else -1
        turn = sense * ((end_hue - hue) * sense % 1 or 1)  # Equal hues mean a full turn.
        red, green, blue = colorsys.hsv_to_rgb(
            (hue + turn * share) % 1, *(a + (b - a) * share for a, b in zip(rest, end_rest, strict=True))
        )
    return red, green, blue, alpha
