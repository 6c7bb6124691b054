"""Reference orbits, in Python's big integers."""

import array
import decimal
import itertools
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any

import numpy as np

from ...backends.arrays import Array, Stop
from ...parameters.kinds import MOST_DIGITS
from . import wide
from .formula import Formula
from .wide import Numbers, Wide

Point = tuple[Decimal, Decimal]

LONG_ORBIT = 2**19  # steps. Past this, what is kept for each step is cut down, at some cost in time
_STEPS_AT_ONCE = 1024


class Reference:
    """Orbits end to end. Each holds every z from its start to the first that escapes, or to step `count`.

    `starts` are pairs of z and c. `z` and `parts` are read with `take`. Only a formula that folds has `parts`:
    x and y, each with its own exponent.
    """

    def __init__(
        self,
        formula: Formula,
        starts: Sequence[tuple[Point, Point]],
        count: int,
        radius: float,
        bits: int,
        is_wide: bool,
        stop: Stop,
    ) -> None:
        self.is_wide = is_wide
        self.ends: list[int] = []
        allocate: Any = wide.Packed.empty if is_wide else np.empty  # the system gives memory only to what is filled
        columns = [
            allocate(len(starts) * (count + 1), kind) for kind in ((float, float) if formula.folds else (complex,))
        ]
        self.length = 0
        for start, c in starts:
            points = _orbit(formula, start, c, count, radius, bits)
            while integers := list(itertools.islice(points, 2 * _STEPS_AT_ONCE)):
                stop.check()
                both = _rounded(integers, bits)
                x, y = both[0::2], both[1::2]
                for column, values in zip(columns, (x, y) if formula.folds else (x + y * 1j,), strict=True):
                    column[self.length : self.length + len(x)] = values if is_wide else wide.plain(values)
                self.length += len(x)
            self.ends.append(self.length - 1)
        columns = [column[: self.length] for column in columns]
        self.parts: list[Numbers] = columns if formula.folds else []
        self.z: Numbers = _FromParts(*columns) if formula.folds else columns[0]
        if formula.folds and self.length <= LONG_ORBIT:
            self.z = self.z.take(np.arange(self.length))


class _FromParts:
    """Complex numbers that are put together as they are read."""

    def __init__(self, x: Numbers, y: Numbers) -> None:
        self._x, self._y = x, y

    def take(self, index: Array, mode: str = "clip") -> Numbers:
        return self._x.take(index, mode=mode) + self._y.take(index, mode=mode) * 1j


def _orbit(formula: Formula, start: Point, c: Point, count: int, radius: float, bits: int) -> Iterator[int]:
    """Each z's x and then its y, in fixed point."""
    with decimal.localcontext(prec=4 * MOST_DIGITS, Emin=decimal.MIN_EMIN):
        x, y, a, b = (int(part * 2**bits) for part in (*start, *c))
    shift = max(bits - 30, 0)
    limit = radius * radius * 4.0 ** (bits - shift)
    for step in range(count + 1):
        yield x
        yield y
        if step and (x >> shift) ** 2 + (y >> shift) ** 2 > limit:
            return
        x, y = formula.exact(x, y, bits)
        x, y = x + a, y + b


def _rounded(integers: list[int], bits: int) -> Wide:
    dropped = [max(integer.bit_length() - 60, 0) for integer in integers]
    mantissas = array.array("d", [integer >> shift for integer, shift in zip(integers, dropped, strict=True)])
    return Wide.of(np.frombuffer(mantissas), np.array(dropped, np.int64) - bits)
