"""Reference orbits, in Python's big integers."""

import array
import decimal
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from ...backends.arrays import Stop
from ...patterns.parameters import MOST_DIGITS
from .formula import Formula
from .wide import Wide

Point = tuple[Decimal, Decimal]


class Reference(NamedTuple):
    x: Wide
    y: Wide


def orbit(formula: Formula, start: Point, c: Point, count: int, radius: float, bits: int, stop: Stop) -> Reference:
    """Every z from the start to the first that escapes, or to step `count`."""
    with decimal.localcontext(prec=4 * MOST_DIGITS, Emin=decimal.MIN_EMIN):
        x, y, a, b = (int(part * 2**bits) for part in (*start, *c))
    mantissas, exponents = array.array("d"), array.array("q")
    limit, shift = radius * radius, max(bits - 30, 0)
    for step in range(count + 1):
        for part in (x, y):
            dropped = max(part.bit_length() - 60, 0)
            mantissas.append(part >> dropped)
            exponents.append(dropped - bits)
        if step % 1024 == 0:
            stop.check()
        if step and (x >> shift) ** 2 + (y >> shift) ** 2 > limit * 4.0 ** (bits - shift):
            break
        x, y = formula.exact(x, y, bits)
        x, y = x + a, y + b
    both = Wide.of(np.frombuffer(mantissas), np.frombuffer(exponents, np.int64))
    return Reference(both[0::2].copy(), both[1::2].copy())
