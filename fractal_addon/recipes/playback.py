"""A recipe's keys as a graph of the time, so that a shader can play them."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..color.palette import Palette
from ..errors import InputError
from ..graph import Complex, Real, Value, Vector
from ..graph.floats import Floats
from ..graph.maths import clamp, entry, floor, look_up, maximum, minimum, mix, select
from ..parameters.kinds import Input, Toggle, Whole
from .keys import Keyable, Keys, RepeatedKeys, value_at

MOST_NUMBERS = 12_000  # in all of a shader's keys. Its constants share 4096 slots of four numbers.
_MOST_IN_A_SUM = 6  # More keys than this go in a table.
_ROUNDING = 1e-3  # A whole number is truncated, as in Blender, but not for falling short by just this much.
_MOST_PALETTES = 12

Rows = NDArray[np.float64]


def played(parameter: Input[Any], keys: Keys, time: Real) -> Value:
    """Returns the value that keys give a parameter at a time, as the graph takes it."""
    rows = np.array([np.atleast_1d(parameter.to_graph(value)) for _, value in keys])
    rows = np.hstack([rows.real, rows.imag]) if rows.dtype == complex else rows.astype(float)
    times = np.array([moment for moment, _ in keys])
    time, rounds = _in_first_round(keys, time)
    parts = _interpolated(times, rows, time, is_stepped=isinstance(parameter, Toggle))
    parts = [
        part + rounds * gain if gain else part for part, gain in zip(parts, (rows[-1] - rows[0]).tolist(), strict=True)
    ]
    if isinstance(parameter, Toggle):
        return parts[0] > 0.5
    if parts[1:]:
        return Complex.join(*parts) if len(parts) == 2 else Vector.join(*parts)
    return floor(parts[0] + _ROUNDING) if isinstance(parameter, Whole) else parts[0]


def played_clock(keys: Keys, time: Real) -> Real:
    """Returns a layer's own time. Beyond its first and last keys, it runs on at the same pace."""
    times, rows = np.array([moment for moment, _ in keys]), np.array([[own] for _, own in keys], float)
    (own,) = _interpolated(times, rows, time)
    if not keys[1:]:
        return own
    paces = (np.diff(rows[:, 0]) / np.diff(times)).tolist()
    return own + minimum(time - times[0], 0) * paces[0] + maximum(time - times[-1], 0) * paces[-1]


def played_palette(ramp: Keyable, keys: Keys, time: Real, position: Real) -> Vector:
    """Returns the colour at a position of a palette that has keys. Stops that move are faded from place to place."""
    places = {tuple(at for at, _ in palette.stops) for _, palette in keys}
    times = [moment for moment, _ in keys]
    if len(times) > _MOST_PALETTES or (len(places) > 1 and len(set(map(len, places))) == 1):
        times = np.linspace(times[0], times[-1], _MOST_PALETTES).tolist()
    palettes: list[Palette] = [value_at(ramp, keys, moment) for moment in times]
    time, _ = _in_first_round(keys, time)
    color = look_up(palettes[0], position)
    for (began, ends), palette in zip(itertools.pairwise(times), palettes[1:], strict=True):
        color = mix(color, look_up(palette, position), clamp((time - began) * (1 / (ends - began))))
    return color


def check_count(tracks: Sequence[Keys]) -> None:
    """Raises InputError if a shader cannot hold all of these keys."""
    count = sum(len(keys) * (1 + np.size(keys[0][1])) for keys in tracks)
    if count > MOST_NUMBERS:
        raise InputError(
            f"The keys hold {count:,} numbers, and a shader has room for {MOST_NUMBERS:,}. Export fewer frames."
        )


def _in_first_round(keys: Keys, time: Real) -> tuple[Real, Real]:
    """Returns the time moved back into the span of keys that repeat, and the number of rounds that it was moved by."""
    if not isinstance(keys, RepeatedKeys):
        return time, Real.of(0)
    began, span = keys[0][0], keys[-1][0] - keys[0][0]
    rounds = floor((time - began) * (1 / span))
    return time - rounds * span, rounds


def _interpolated(times: Rows, rows: Rows, time: Real, is_stepped: bool = False) -> list[Real]:
    """Returns each column's value at a time. It is constant before the first row and after the last."""
    gaps = np.diff(times)
    if len(times) <= _MOST_IN_A_SUM:
        shares = [clamp((time - began) * (1 / gap)) for began, gap in zip(times.tolist(), gaps.tolist(), strict=False)]
        shares = [floor(share) if is_stepped else share for share in shares]
        return [
            sum(
                (share * rise for share, rise in zip(shares, np.diff(column).tolist(), strict=True) if rise),
                Real.of(float(column[0])),
            )
            for column in rows.T
        ]
    if np.ptp(gaps) < gaps.mean() * 1e-3:
        place = clamp((time - float(times[0])) * float(1 / gaps.mean()), 0, len(gaps))
        index = minimum(floor(place), len(gaps) - 1)
        share = place - index
    else:
        table, index = Floats.of(times), Real.of(0)
        for power in reversed(range(math.ceil(math.log2(len(gaps))))):  # This is a binary search.
            later = minimum(index + 2**power, len(gaps) - 1)
            index = select(time < entry(table, later), index, later)
        share = clamp((time - entry(table, index)) / (entry(table, index + 1) - entry(table, index)))
    share, tables = floor(share) if is_stepped else share, map(Floats.of, rows.T)
    return [mix(entry(each, index), entry(each, index + 1), share) for each in tables]
