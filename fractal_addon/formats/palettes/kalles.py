"""The reader of Kalles Fraktaler's settings, and of the colours among them (.kfp)."""

import re

from ...errors import InputError
from .gradient import Gradient

_OTHER_COLORS = {"multicolor": "waves of color", "useopengl": "shader"}


def settings(text: str) -> dict[str, tuple[str, str]]:
    """Parses `Key: value` lines. Each lower-case key maps to the key as it is written, and its value."""
    rows = (line.partition(":") for line in text.split("\n"))
    return {key.strip().lower(): (key.strip(), value.strip()) for key, colon, value in rows if colon}


def key_colors(text: str) -> Gradient:
    """Parses the value of `Colors:`, which lists each colour as blue, green and red."""
    channels = [int(part) for part in re.findall(r"[0-9]{1,3}", text)]
    return Gradient.of_colors([channels[start : start + 3][::-1] for start in range(0, len(channels) - 2, 3)])


def read_kfp(text: str, notes: list[str]) -> Gradient:
    values = {key: value for key, (_, value) in settings(text).items()}
    if "colors" not in values:
        raise InputError("It has no line that begins with 'Colors:'.")
    notes += [f"Ignored its {name}." for key, name in _OTHER_COLORS.items() if values.get(key) == "1"]
    return key_colors(values["colors"])
