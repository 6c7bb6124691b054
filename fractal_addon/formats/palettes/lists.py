"""Readers of palettes that list one colour per line: Fractint's .map and GIMP's .gpl."""

import re

from ...errors import InputError, quoted
from .gradient import Gradient

_SEPARATOR = r"[\s,;]+"
_DAMAGED_ROW = re.compile(rf"-?[\d.]+{_SEPARATOR}-?\d")
_MAP_SIZE = 256  # Fractint reads only this many colours, so a note after them may hold anything.


def read_map(text: str) -> Gradient:
    return _parse_rows(text, 3)


def read_gpl(text: str) -> Gradient:
    if not re.search(r"(?im)^[^\S\n]*GIMP[^\S\n]+Palette", text[:1000]):
        raise InputError("It does not begin with 'GIMP Palette'.")
    return _parse_rows(text, 4 if re.search(r"(?im)^[^\S\n]*Channels[^\S\n]*:[^\S\n]*RGBA", text) else 3)


def _parse_rows(text: str, channels: int) -> Gradient:
    """Parses one colour from each line. It allows a title above the colours and a note below them."""
    row = re.compile(_SEPARATOR.join([r"(\d{1,3})"] * channels) + r"(?![\d.])", re.ASCII)
    lines = [line.replace('"', " ").strip().strip(",;") for line in text.split("\n")]
    colors: list[list[int]] = []
    for place, line in enumerate(lines, 1):
        if found := row.match(line):
            colors.append([int(part) for part in found.groups()])
        elif line and not line.startswith("#") and (colors or _DAMAGED_ROW.match(line)):
            is_damaged, is_among_colors = _DAMAGED_ROW.match(line) or line.isdigit(), any(map(row.match, lines[place:]))
            if not (is_damaged or is_among_colors) or (
                len(colors) == _MAP_SIZE and not (is_damaged and is_among_colors)
            ):
                break
            raise InputError(
                f"Line {place} must begin with {channels} whole numbers from 0 to 255, and is {quoted(line)}."
            )
    return Gradient.of_colors(colors)
