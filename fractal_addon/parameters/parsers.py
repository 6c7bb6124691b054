"""Parsers for values given as text, JSON or Python data. Each raises ValueError or TypeError for invalid input."""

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
    """Parses #rrggbb, or three linear numbers, into linear RGB."""
    digits = re.fullmatch(r"\s*#?([0-9a-fA-F]{6})\s*", raw) if isinstance(raw, str) else None
    if digits:
        return from_hex(digits[1])
    red, green, blue = (float(parse_decimal(part, COLOR_LIMITS)) for part in split_list(raw))
    return red, green, blue


def color_to_json(color: RGB) -> str | list[float]:
    """Returns the colour as #rrggbb if that loses nothing, and otherwise as three linear numbers."""
    text = "#" + srgb.to_bytes(np.array(color)).tobytes().hex()
    return text if parse_color(text) == color else list(color)


def describe_range(what: str, limits: Range) -> str:
    """Returns a phrase such as "a number from 0 to 1", for help and error messages."""
    low, high = (f"{limit:,.15g}" if 1 <= abs(limit) < 1e9 else f"{limit:g}" for limit in limits)
    return f"{what} from {low} to {high}"


def parse_bool(raw: Any) -> bool:
    """Parses true or false, 1 or 0, on or off, and yes or no."""
    return bool(("false", "true", "0", "1", "off", "on", "no", "yes").index(str(raw).strip().lower()) % 2)


def split_list(raw: Any) -> list[Any]:
    """Returns the items of a sequence, or of text that is separated by commas or spaces."""
    if isinstance(raw, Mapping):
        raise TypeError
    return re.split(r"\s*,\s*|\s+", raw.strip("()[] \t")) if isinstance(raw, str) else list(raw)


def parse_decimal(raw: Any, limits: Range) -> Decimal:
    """Parses a number within the limits as a Decimal, which keeps every digit."""
    if isinstance(raw, bool) or not isinstance(raw, str | Decimal | numbers.Real):
        raise TypeError
    number = Decimal(str(raw).replace("\N{MINUS SIGN}", "-"))  # Text pasted from a web page may have this sign.
    if not limits[0] <= float(number) <= limits[1]:
        raise ValueError
    return number


def parse_integer(raw: Any, limits: Range) -> int:
    """Parses an integer within the limits."""
    number = parse_decimal(raw, limits)
    if number != int(number):
        raise ValueError
    return int(number)


def complex_parts(raw: Any) -> tuple[Any, Any] | None:
    """Returns the real and imaginary parts of a real number or of text such as 0.3-0.5i, and otherwise None."""
    if isinstance(raw, Decimal | numbers.Real):
        return raw, 0
    if not isinstance(raw, str):
        return None
    number = r"(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?"
    text = re.sub(r"\s*([-+])\s+", r"\1", raw.strip().lower().replace("\N{MINUS SIGN}", "-"))
    found = re.fullmatch(rf"([-+]?{number}(?![\d.eij]))?\s*(?:((?:[-+]|^){number})[ij])?", text)
    return (found[1] or 0, found[2] or 0) if found and text else None
