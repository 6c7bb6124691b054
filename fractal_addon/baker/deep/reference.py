"""Reference orbits, computed in big integers and then rounded."""

import array
import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...backends.arrays import Array, Stop
from . import floatexp
from .expansion import Expansion, Z
from .fixed_point import Fixed, compiled
from .floatexp import FloatExp, Numbers
from .polynomials import Polynomial

LONG_ORBIT = 2**19  # An orbit with more steps than this stores less for each step, at some cost in time.
_STEPS_AT_ONCE = 1024
_SHORTEST_PERIOD = 64  # A shorter period is replaced by a multiple of itself, which leaves room to skip.


class Column(NamedTuple):
    """A value that is stored for each step, since it would lose digits if it were computed from a rounded z."""

    value: Polynomial
    in_parts: bool  # whether x and y have separate exponents, as a fold needs


Z_COLUMN = Column(Polynomial.variable(Z), False)


class Precision(NamedTuple):
    """The number formats that a deep view needs."""

    bits: int  # the binary places of the big integers
    is_floatexp: bool  # whether deltas may underflow float64


class ViewDisc:
    """A disc about the reference orbit that holds the whole view's orbits, for a power of z that starts from zero.

    The step at which the disc covers zero is the view's period. There its points can be rebased to the start, and so
    reuse the reference orbit. All sizes are logarithms to base 2.
    """

    def __init__(self, degree: int, log_radius: float) -> None:
        self._degree, self._added, self._radius, self._steps = degree, log_radius, -np.inf, 0

    def first_return(self, sizes: Array) -> int | None:
        """Advances the disc, given the sizes of the next few z. Returns the period if it is among those steps."""
        slopes = np.maximum(sizes, self._added) * (self._degree - 1) + math.log2(self._degree)
        growth = np.cumsum(slopes)
        after = growth + np.logaddexp2.accumulate(np.append(self._radius, self._added - growth))[1:]
        steps = self._steps + np.flatnonzero(sizes < np.append(self._radius, after[:-1]))
        self._radius, self._steps = after[-1], self._steps + len(sizes)
        return next((int(step) for step in steps if step >= _SHORTEST_PERIOD), None)


class Reference:
    """Reference orbits stored end to end. Each holds every z from its start until it escapes or reaches step `count`.

    `step` must not read the pixel, and the first column must be z. For each column, `values` has a table that is read
    with `take`, and `parts` has separate tables of x and y if the column is kept in parts. `starts` and `ends` hold
    each orbit's first and last index. If `disc` is given, an orbit ends after one period.
    """

    def __init__(
        self,
        step: Expansion,
        columns: Sequence[Column],
        starts: Sequence[Fixed],
        count: int,
        radius: float,
        precision: Precision,
        stop: Stop,
        disc: ViewDisc | None = None,
    ) -> None:
        bits, self.is_floatexp = precision
        allocate: Any = floatexp.Packed.empty if self.is_floatexp else np.empty  # Only the filled part takes memory.
        tables = [
            [allocate(len(starts) * (count + 1), kind) for kind in ((float, float) if in_parts else (complex,))]
            for _, in_parts in columns
        ]
        self.starts: list[int] = []
        self.ends: list[int] = []
        self.length, width = 0, 2 * len(columns)
        for start in starts:
            self.starts.append(self.length)
            for integers in orbit_in_batches(step, columns, start, count, radius, bits):
                stop.check()
                rows, span = rounded(integers, bits), slice(self.length, self.length + len(integers) // width)
                for index, own in enumerate(tables):
                    x, y = rows[2 * index :: width], rows[2 * index + 1 :: width]
                    for table, values in zip(own, (x, y) if len(own) == 2 else (x + y * 1j,), strict=True):
                        table[span] = values if self.is_floatexp else floatexp.to_float64(values)
                self.length = span.stop
                if disc and (period := disc.first_return(floatexp.log_size(rows[::width] + rows[1::width] * 1j))):
                    self.length = period + 1
                    break
            self.ends.append(self.length - 1)
        self.parts: list[list[Numbers]] = [[table[: self.length] for table in own] for own in tables]
        self.values: list[Numbers] = [_FromParts(*own) if len(own) == 2 else own[0] for own in self.parts]
        if columns[0].in_parts and self.length <= LONG_ORBIT:
            self.values[0] = self.values[0].take(np.arange(self.length))
        self.z = self.values[0]


class _FromParts:
    """A table of complex numbers that are assembled from their real and imaginary parts as they are read."""

    def __init__(self, x: Numbers, y: Numbers) -> None:
        self._x, self._y = x, y

    def take(self, index: Array, mode: str = "clip") -> Numbers:
        return self._x.take(index, mode=mode) + self._y.take(index, mode=mode) * 1j


def first_point(start: Expansion, bits: int) -> Fixed:
    """Returns the first z, from an expansion that reads neither z nor the pixel."""
    batches = orbit_in_batches(start, [Z_COLUMN], (0, 0), 1, 0, bits)
    *_, x, y = itertools.chain.from_iterable(batches)
    return x, y


def orbit_in_batches(
    step: Expansion, columns: Sequence[Column], z: Fixed, count: int, radius: float, bits: int
) -> Iterator[list[int]]:
    """Iterates in big integers, and yields flat lists that hold x and y of each column for each step in turn."""
    folds = [(variable, compiled(fold.argument, bits), *fold.parts) for variable, fold in step.folds.items()]
    others, following = [compiled(column.value, bits) for column in columns[1:]], compiled(step.result, bits)
    shift = max(bits - 30, 0)
    limit = radius * radius * 4.0 ** (bits - shift)
    values: dict[int, Fixed] = {}
    for first in range(0, count + 1, _STEPS_AT_ONCE):
        integers: list[int] = []
        for steps in range(first, min(first + _STEPS_AT_ONCE, count + 1)):
            values[Z] = z
            for variable, argument, folds_x, folds_y in folds:
                x, y = argument(values)
                values[variable] = abs(x) if folds_x else x, abs(y) if folds_y else y
            integers += z
            for column in others:
                integers += column(values)
            x, y = z[0] >> shift, z[1] >> shift
            if x * x + y * y > limit and steps:
                yield integers
                return
            z = following(values)
        yield integers


def rounded(integers: list[int], bits: int) -> FloatExp:
    """Rounds fixed-point integers with `bits` binary places to a FloatExp."""
    dropped = np.maximum(np.fromiter(map(int.bit_length, integers), np.int64, len(integers)) - 60, 0)
    mantissas = array.array("d", map(int.__rshift__, integers, dropped.tolist()))
    return FloatExp.of(np.frombuffer(mantissas), dropped - bits)
