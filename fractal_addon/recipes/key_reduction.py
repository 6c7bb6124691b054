"""Reducing a value at every frame to the keys that straight lines need."""

from decimal import Decimal
from typing import Any

from ..color.palette import Palette

_ROUNDING = Decimal("3e-7")  # the rounding error of a float32, as a share of its value

Track = dict[float, Any]  # values by frame


def fewest_keys(values: Track, is_exact: bool) -> Track:
    """Greedily finds keys whose straight lines pass through every value, within float32 rounding unless `is_exact`."""
    frames, rows = list(values), [_flattened(value) for value in values.values()]
    if all(row == rows[0] for row in rows):
        return {frames[0]: values[frames[0]]}
    if len(set(map(len, rows))) > 1:  # It is a palette whose stops come and go.
        return values
    is_whole = isinstance(values[frames[0]], int)
    rounding = 0 if is_exact or is_whole else _ROUNDING
    kept = [0]
    while kept[-1] < len(rows) - 1:
        ends = (_end_of_line(rows, part, kept[-1], rounding) for part in range(len(rows[0])))
        kept.append(min(ends))
    return {frames[index]: values[frames[index]] for index in kept}


def _end_of_line(rows: list[list[Decimal]], part: int, start: int, rounding: Decimal | int) -> int:
    """Returns the last row that a line from `start` can reach while it passes through all the rows between them."""
    least, most = Decimal("-inf"), Decimal("inf")  # the slopes that fit so far
    for index in range(start + 1, len(rows)):
        value, steps = rows[index][part], index - start
        slope, room = (value - rows[start][part]) / steps, max(abs(value), abs(rows[start][part])) * rounding / steps
        if not least <= slope <= most:
            return index - 1
        least, most = max(least, slope - room), min(most, slope + room)
    return len(rows) - 1


def _flattened(value: Any) -> list[Decimal]:
    if isinstance(value, Palette):
        return _flattened(value.stops)
    if isinstance(value, tuple | list):
        return [number for part in value for number in _flattened(part)]
    return [Decimal(value)]
