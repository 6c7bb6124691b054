"""The reader of the .ugr and .gradient files of Ultra Fractal and Apophysis."""

import re

from ...color.palette import MAX_STOPS
from ...errors import InputError
from .gradient import Gradient

_INDICES = 400  # the number of positions in one cycle of a gradient


def read_entry(body: str, notes: list[str]) -> Gradient:
    colors, _, opacity = re.sub(r'"[^"\n]*"', "", body.lower()).partition("opacity:")
    pairs = re.findall(r"index\s*=\s*(-?[0-9]{1,9})\s+color\s*=\s*([0-9]{1,10})\b", colors)
    if not 1 <= len(pairs) <= MAX_STOPS or len(pairs) != len(re.findall(r"\bindex\b", colors)):
        raise InputError(f"A gradient is from 1 to {MAX_STOPS} pairs of index= and color=, each a whole number.")
    ignored = {
        "rotation": re.search(r"rotation\s*=\s*-?[1-9]", colors),
        "smooth curves": re.search(r"smooth\s*=\s*yes", colors),
        "opacity": re.search(r"opacity\s*=(?!\s*255\b)", opacity),
    }
    notes += [f"Ignored its {name}." for name, found in ignored.items() if found]
    stops = {int(index) % _INDICES / _INDICES: int(color) for index, color in pairs}
    return Gradient(
        [
            (at, ((color & 255) / 255, (color >> 8 & 255) / 255, (color >> 16 & 255) / 255, 1.0))
            for at, color in sorted(stops.items())
        ]
    )
