"""The size of a picture on paper."""

import re

from ..errors import InputError, known_name, quoted
from ..parameters.kinds import Number

MM_PER_INCH = 25.4
DPI = Number(300, "Pixels to the inch on paper", section="", limits=(1, 20_000)).copy("dpi")
_SHEETS = {
    f"a{number}": size
    for number, size in enumerate(((841, 1189), (594, 841), (420, 594), (297, 420), (210, 297), (148, 210)))
}
_SHEETS["letter"] = 215.9, 279.4  # type: ignore[assignment]
_UNITS = {"": 1, "mm": 1, "cm": 10, "m": 1000, "in": MM_PER_INCH}


def millimetres(paper: str) -> tuple[float, float]:
    """Reads a paper size such as 210x297, 53x53cm, 8x10in or A4. Without a unit it is in millimetres."""
    number = r"(\d{1,9}(?:\.\d{0,9})?)"
    if size := re.fullmatch(
        rf"{number}(?:[x\N{{MULTIPLICATION SIGN}}]{number})?(mm|cm|m|in|)", text := "".join(paper.lower().split())
    ):
        return float(size[1]) * _UNITS[size[3]], float(size[2] or size[1]) * _UNITS[size[3]]
    if text[:1].isdigit():
        raise InputError(f"A paper size is WIDTHxHEIGHT in mm, cm, m or in, such as 53x53cm, not {quoted(paper)}.")
    return _SHEETS[known_name("paper size", text, _SHEETS)]


def pixels(size: tuple[float, float], dpi: float) -> tuple[int, int]:
    """Returns the pixels that cover this many millimetres."""
    width, height = (round(side / MM_PER_INCH * dpi) for side in size)
    return width, height
