"""The reader of the colours that a Fractint entry holds in its `colors=` key."""

import re
import string

from ...errors import InputError
from .gradient import Gradient

_DIGITS = string.digits + string.ascii_uppercase + "_`" + string.ascii_lowercase
_MOST_COLORS = 256
_TOKEN = re.compile(r"<([0-9]{1,3})>|#([0-9A-Fa-f]{6})|([0-9A-Z_`a-z]{3})|(.)")


def read_colors(text: str) -> Gradient:
    """Parses the value of `colors=`.

    A colour is three digits of 6 bits each, or #RRGGBB. `<n>` stands for n colours interpolated between its neighbours.
    """
    colors: list[list[int]] = []
    blended = 0
    for gap, hexadecimal, digits, stray in (piece.groups("") for piece in _TOKEN.finditer(text)):
        if len(colors) >= _MOST_COLORS:
            break
        if stray or (gap and not colors):
            raise InputError(f"colors= is damaged near color {len(colors) + 1}.")
        if gap:
            blended = int(gap)
            continue
        last = list(bytes.fromhex(hexadecimal)) or [round(_DIGITS.index(digit) * 255 / 63) for digit in digits]
        first = colors[-1] if colors else last
        colors += [
            [round(a + (b - a) * step / (blended + 1)) for a, b in zip(first, last, strict=True)]
            for step in range(1, blended + 2)
        ]
        blended = 0
    return Gradient.of_colors(colors[:_MOST_COLORS])
