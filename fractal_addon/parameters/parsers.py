"""Values from text, JSON or Python data. Each raises ValueError or TypeError for what it cannot take."""

import numbers
import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

import numpy as np

from ..color import srgb
from ..color.palette import from_hex
from ..graph.tables import RGB

COLOR_LIMITS = (0, 1000)

Range = tuple[float, float]


def parse_color(raw: Any) -> RGB:
    """Linear light for #rrggbb or three linear numbers."""
    digits = re.fullmatch(r"\s*#?([0-9a-fA-F]{6})\s*", raw) if isinstance(raw, str) else None
    if digits:
        return from_hex(digits[1])
    red, green, blue = (float(exact(part, COLOR_LIMITS)) for part in listed(raw))
    return red, green, blue


def color_to_json(color: RGB) -> str | list[float]:
    text = "#" + np.rint(srgb.encode(np.minimum(color, 1.0), np.where) * 255).astype(np.uint8).tobytes().hex()
    return text if parse_color(text) == color else list(color)


def described(what: str, limits: Range) -> str:
    low, high = (f"{limit:,.15g}" if 1 <= abs(limit) < 1e9 else f"{limit:g}" for limit in limits)
    return f"{what} from {low} to {high}"


def truth(raw: Any) -> bool:
    return bool(("false", "true", "0", "1", "off", "on", "no", "yes").index(str(raw).strip().lower()) % 2)


def listed(raw: Any) -> list[Any]:
    if isinstance(raw, Mapping):
        raise TypeError
    return re.split(r"\s*,\s*|\s+", raw.strip("()[] \t")) if isinstance(raw, str) else list(raw)


def exact(raw: Any, limits: Range) -> Decimal:
    if isinstance(raw, bool) or not isinstance(raw, str | Decimal | numbers.Real):
        raise TypeError
    number = Decimal(str(raw).replace("\N{MINUS SIGN}", "-"))  # as pasted from a web page
    if not limits[0] <= float(number) <= limits[1]:
        raise ValueError
    return number


def whole(raw: Any, limits: Range) -> int:
    number = exact(raw, limits)
    if number != int(number):
        raise ValueError
    return int(number)


def complex_parts(raw: Any) -> tuple[Any, Any] | None:
    """Of a lone real number, or of text such as 0.3-0.5i."""
    if isinstance(raw, Decimal | numbers.Real):
        return raw, 0
    if not isinstance(raw, str):
        return None
    number = r"(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?"
    text = re.sub(r"\s*([-+])\s+", r"\1", raw.strip().lower().replace("\N{MINUS SIGN}", "-"))
    found = re.fullmatch(rf"([-+]?{number}(?![\d.eij]))?\s*(?:((?:[-+]|^){number})[ij])?", text)
    return (found[1] or 0, found[2] or 0) if found and text else None
