"""Palettes that list one colour to a line: Fractint's .map and GIMP's .gpl."""

import re

from ...errors import InputError, quoted
from .gradient import Gradient

_SEPARATOR = r"[\s,;]+"


def read_map(text: str) -> Gradient:
    return _colors(text, 3)


def read_gpl(text: str) -> Gradient:
    if not re.search(r"(?im)^[^\S\n]*GIMP[^\S\n]+Palette", text[:1000]):
        raise InputError("It does not begin with 'GIMP Palette'.")
    return _colors(text, 4 if re.search(r"(?im)^[^\S\n]*Channels[^\S\n]*:[^\S\n]*RGBA", text) else 3)


def _colors(text: str, channels: int) -> Gradient:
    row = re.compile(_SEPARATOR.join([r"(\d{1,3})"] * channels) + r"(?![\d.])", re.ASCII)
    colors = []
    for place, line in enumerate(text.split("\n"), 1):
        line = line.replace('"', " ").strip().strip(",;")
        if found := row.match(line):
            colors.append([int(part) for part in found.groups()])
        elif line and not line.startswith("#") and (colors or re.match(rf"-?[\d.]+{_SEPARATOR}-?\d", line)):
            raise InputError(
                f"Line {place} must begin with {channels} whole numbers from 0 to 255, and is {quoted(line)}."
            )
    return Gradient.of_colors(colors)
