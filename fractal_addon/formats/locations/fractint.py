"""Fractint and Iterated Dynamics: .par."""

import cmath
import decimal
import math
import re
import string
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from ...errors import InputError, quoted
from ...patterns.parameters import MOST_DIGITS
from ...recipe import Recipe
from ..palettes.gradient import Gradient
from ..text import braced_entries, number
from .view import divided, located, note_ignored, refuse

_TYPES = {"mandel": ("mandelbrot", 2), "mandel4": ("mandelbrot", 4), "julia": ("julia", 2), "julia4": ("julia", 4)}
_DIGITS = string.digits + string.ascii_uppercase + "_`" + string.ascii_lowercase
_SCREEN = 4 / 3
_MOST_COLORS = 256


def entries(text: str) -> dict[str, str]:
    found = braced_entries(re.sub(r"\\[^\S\n]*\n\s*", "", text))
    return {name: body for name, body in found.items() if not re.match(r"(?i)(frm|ifs|lsys):|comment\b", name)}


def read_entry(body: str, notes: list[str], beside: Callable[[str], Gradient | None]) -> Recipe:
    """`beside` finds a palette file next to this one."""
    keys = {
        key.lower(): value
        for key, _, value in (word.partition("=") for word in re.sub(r"[^\S\n]?=[^\S\n]?", "=", body).split())
    }
    kind = keys.pop("type", "mandel").lower().removesuffix("fp")
    if kind not in _TYPES:
        refuse(f"the type {quoted(kind)}. It has {', '.join(_TYPES)}")
    if any(_numbers(keys.pop("invert", "0"), "invert")[:1]):
        refuse("the inverted plane")
    if "initorbit" in keys:
        refuse("an orbit that starts elsewhere (initorbit)")
    pattern, power = _TYPES[kind]
    values: dict[str, Any] = {"power": power, "iterations": keys.pop("maxiter", 150)}
    params = _numbers(keys.pop("params", "0.3/0.6" if pattern == "julia" else "0"), "params")
    if pattern == "julia":
        values["c"] = (*params, 0)[:2]
    elif any(params[:2]):
        refuse("a Mandelbrot set whose orbit starts elsewhere (params)")

    default = "-2.5/1.5/-1.5/1.5" if kind == "mandel" else "-2/2/-1.5/1.5"
    if "center-mag" in keys:
        half_height, view, distortion = _centred(_numbers(keys.pop("center-mag"), "center-mag"))
    else:
        half_height, view, distortion = _cornered(_numbers(keys.pop("corners", default), "corners"))
    if distortion > 0.02:
        notes.append("Ignored the view's stretch and skew.")
    if colors := keys.pop("colors", ""):
        gradient = beside(colors[1:]) if colors.startswith("@") else _colors(colors)
        if gradient:
            values["palette"] = gradient.palette(notes)
        else:
            notes.append(f"Its palette {quoted(colors[1:])} is not beside it, so it has ours.")
    note_ignored((key for key in keys if key not in ("reset", "float")), notes)
    return located(pattern, half_height, **values, **view)


def _numbers(text: str, what: str) -> list[Decimal]:
    return [number(part or 0, what) for part in text.split("/")[:10]]


def _centred(fields: list[Decimal]) -> tuple[Decimal, dict[str, Any], float]:
    if len(fields) < 3:
        raise InputError("center-mag takes X/Y/Mag.")
    x, y, magnification, stretch, rotation, skew = [*fields, *map(Decimal, (1, 0, 0)[len(fields) - 3 :])][:6]
    is_mirrored = stretch < 0  # left to right, which is upside down and turned half way
    view = {"center": (x, y), "rotation": float(rotation) + 180 * is_mirrored, "flip": is_mirrored}
    return divided(1, magnification, "Mag"), view, max(abs(abs(float(stretch) or 1) - 1), abs(float(skew)) / 57)


def _cornered(fields: list[Decimal]) -> tuple[Decimal, dict[str, Any], float]:
    """The corners are the top left, the bottom right, and perhaps the bottom left."""
    if len(fields) not in (4, 6):
        raise InputError("corners takes xmin/xmax/ymin/ymax, and perhaps x3/y3.")
    with decimal.localcontext(prec=MOST_DIGITS):
        left, right, bottom, top = fields[:4]
        x, y = fields[4:] or (left, bottom)
        center = (left + right) / 2, (bottom + top) / 2
        edges = [right - x, bottom - y, left - x, top - y]
    size = max(map(abs, edges))
    across_x, across_y, up_x, up_y = (float(divided(edge, size, "The view's size")) for edge in edges)
    across, up = complex(across_x, across_y), complex(up_x, up_y)
    if not (across and up):
        raise InputError("The view must have a size above zero.")
    is_mirrored = (up / across).imag < 0
    view = {
        "center": center,
        "flip": is_mirrored,
        "rotation": round(math.degrees(cmath.phase(across)) * (1 if is_mirrored else -1), 9),
    }
    distortion = abs(up / across * _SCREEN - (-1j if is_mirrored else 1j))
    return size * Decimal(abs(up) / 2), view, distortion


def _colors(text: str) -> Gradient:
    colors: list[list[int]] = []
    blended = 0
    for gap, color, stray in re.findall(r"<([0-9]{1,3})>|([0-9A-Z_`a-z]{3})|(.)", text[: 8 * _MOST_COLORS]):
        if stray or (gap and not colors):
            raise InputError(f"colors= is damaged near color {len(colors) + 1}.")
        if gap:
            blended = int(gap)
            continue
        last = [round(_DIGITS.index(digit) * 255 / 63) for digit in color]
        first = colors[-1] if colors else last
        colors += [
            [round(a + (b - a) * step / (blended + 1)) for a, b in zip(first, last, strict=True)]
            for step in range(1, blended + 2)
        ]
        blended = 0
    return Gradient.of_colors(colors[:_MOST_COLORS])
