"""Bilinear approximation: while a difference is tiny, a run of steps is one linear map of it and of c's.

Level k holds the runs of 2^k steps that start at multiples of 2^k. Each has the radius within which
the terms that it drops stay below the tolerance. Where the step is holomorphic, the square of the
difference is kept too, which takes that radius from the tolerance to its square root.

A long orbit has every level only for its first steps, where rebased points spend their time. For the rest it
keeps the levels from some base up, which bounds the memory. A point reaches the start of such a run by single
steps, whose maps are worked out when they are needed.
"""

import itertools
import operator
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from ...backends.arrays import Array, Stop
from . import floatexp
from .accuracy import linear_radius
from .differences import Registers, TaylorStep
from .expansion import Z
from .floatexp import FloatExp, Numbers
from .polynomials import Symbol
from .reference import LONG_ORBIT, Reference
from .statistics import Statistics
from .view import EXACT_BITS, DeepView

_GATE_LEVEL = 3  # a skip costs several steps, so none is tried unless a run of this level is likely to follow
_STEPS_AT_ONCE = 2**14

# A linear map of the plane, as the images of 1 and of i. A holomorphic one needs only the first.
Linear = tuple[Numbers, ...]


def applied(linear: Linear, vector: Numbers) -> Numbers:
    return linear[0] * vector if len(linear) == 1 else linear[0] * vector.real + linear[1] * vector.imag


def log_norm(linear: Linear) -> Array:
    return np.logaddexp2.reduce([floatexp.log_size(column) for column in linear])


class Runs(NamedTuple):
    of_z: Linear
    of_c: Linear  # empty if c is the same for every point
    of_square: tuple[Numbers, ...]  # one factor, or none
    statistics: tuple[Array, ...]

    def map(self, change: Callable[[Numbers], Numbers]) -> "Runs":
        return Runs(*(tuple(map(change, columns)) for columns in self))

    def columns(self) -> Iterator[Numbers]:
        return (column for columns in self for column in columns)

    @staticmethod
    def joined(parts: list["Runs"]) -> "Runs":
        fields = zip(*parts, strict=True)
        return Runs(*(tuple(floatexp.joined(list(column)) for column in zip(*field, strict=True)) for field in fields))


class SingleSteps:
    """The runs of one step, from which all others are made. `log_reach` is log2 of the pixel's largest difference."""

    def __init__(
        self, step: TaylorStep, reference: Reference, log_reach: float, statistics: Statistics, view: DeepView
    ) -> None:
        self._step, self.reference, self.log_reach, self.statistics = step, reference, log_reach, statistics
        self._is_holomorphic, self._is_chain = step.expansion.is_holomorphic, step.expansion.is_chain
        self._units = (1,) if self._is_holomorphic else (1, 1j)
        self._pixel_units = self._units if step.expansion.reads_pixel else ()
        self._bits = view.tolerance_bits if self._is_chain else EXACT_BITS
        self.gained_bits = self._bits // 2 if self._is_holomorphic else 0
        self._barred = [end - back for end in reference.ends for back in range(1 + view.keeps_z_before)]

    def runs(self, at: Array) -> Runs:
        step, registers = self._step, Registers(self.reference, at, True)

        def filled(numbers: Numbers) -> FloatExp:
            if isinstance(numbers, FloatExp) and len(numbers) == len(at):
                return numbers
            return floatexp.zeros(len(at), True) + (0 if numbers is None else numbers)

        units = {unit: FloatExp.of(np.full(len(at), unit, complex)) for unit in self._units}
        square = step.stages[-1].coefficients.get((Symbol(Z), Symbol(Z)))
        arrived = floatexp.plain(self.reference.z.take(at + 1, mode="clip")) if self.statistics.kinds else None
        return Runs(
            tuple(filled(step.rate(registers, unit, None, at_reference=True)) for unit in units.values()),
            tuple(filled(step.rate(registers, None, units[unit], at_reference=True)) for unit in self._pixel_units),
            (filled(square and registers[square]),) if self._is_holomorphic else (),
            () if arrived is None else self.statistics.samples(arrived),
        )

    def radius(self, at: Array, runs: Runs) -> Array:
        registers, bits = Registers(self.reference, at, True), self._bits - self.gained_bits
        radius, gain = linear_radius(self._step, registers, self.log_reach, bits)
        if not self._is_chain:  # what is dropped must be small even in the direction that the step shrinks most
            area = (runs.of_z[0].conjugate() * runs.of_z[1]).imag
            radius = radius + floatexp.log_size(area) - log_norm(runs.of_z) - gain
        # A run tests no escape and samples only the reference, so the point must stay close to it.
        size = floatexp.log_size(registers[self._step.z])
        radius = np.minimum(radius, (size if self.statistics.kinds else np.maximum(size, 0)) - bits)
        radius[np.isnan(radius) | np.isin(at, self._barred)] = -np.inf
        return radius

    def doubled(self, runs: Runs, radius: Array) -> tuple[Runs, Array]:
        log_reach = self.log_reach
        evens, odds = slice(0, len(radius) - 1, 2), slice(1, None, 2)
        first, second, room = (
            runs.map(lambda column: column[evens]),
            runs.map(lambda column: column[odds]),
            radius[odds],
        )
        if runs.of_c:  # the square's cross term with c is dropped, so c is held to the linear radius
            spent = log_norm(first.of_c) + log_reach
            fits = spent < room - self.gained_bits
            room = np.where(fits, room + np.log2(np.fmax(1 - np.exp2(spent - room), 0)), -np.inf)
        doubled = Runs(
            tuple(floatexp.tidy(applied(second.of_z, column)) for column in first.of_z),
            tuple(applied(second.of_z, a) + b for a, b in zip(first.of_c, second.of_c, strict=True)),
            tuple(
                second.of_z[0] * a + b * first.of_z[0] * first.of_z[0]
                for a, b in zip(first.of_square, second.of_square, strict=True)
            ),
            self.statistics.joined(first.statistics, second.statistics),
        )
        return doubled, np.minimum(
            radius[evens], np.nan_to_num(room - log_norm(first.of_z), nan=-np.inf, neginf=-np.inf)
        )

    def narrowed(self, runs: Runs) -> Runs:
        return runs if self.reference.is_floatexp else runs.map(floatexp.plain)

    def whole(self, span: range) -> tuple[Runs, float]:
        """One run of all these steps, and its radius."""
        at = np.arange(span.start, span.stop)
        radius = self.radius(at, runs := self.runs(at))
        while len(radius) > 1:
            odd = slice(len(radius) // 2 * 2, None)
            pairs, within = self.doubled(runs, radius)
            runs, radius = Runs.joined([pairs, runs.map(operator.itemgetter(odd))]), np.append(within, radius[odd])
        return self.narrowed(runs), float(radius[0])


class BlaTable:
    def __init__(self, singles: SingleSteps, stop: Stop) -> None:
        reference = singles.reference
        cuts = {0, reference.length}
        if reference.length > LONG_ORBIT:
            head = LONG_ORBIT // (2 * len(reference.ends))
            for before, end in itertools.pairwise([-1, *reference.ends]):
                cuts |= {min(before + head, end) + 1, end + 1}
        *self._starts, _ = sorted(cuts)
        self._tables = [_Span(singles, range(*span), stop) for span in itertools.pairwise(sorted(cuts))]

    def gate(self, at: Array) -> Array:
        """The size of difference below which a skip from each step is sound, and worth trying."""
        gate = self._tables[0].gate(at)
        for start, table in zip(self._starts[1:], self._tables[1:], strict=True):
            if (later := np.flatnonzero(at >= start)).size:
                gate[later] = table.gate(at[later])
        return gate

    def longest(self, at: Array, size: Array, room: Array) -> tuple[Runs, Array]:
        """For points that passed the gate and may take `room` steps: each one's longest run, and its length."""
        if len(self._tables) == 1 or at.max() < self._starts[1]:
            return self._tables[0].longest(at, size, room)
        owners = np.searchsorted(self._starts, at, "right") - 1
        groups = {table: np.flatnonzero(owners == index) for index, table in enumerate(self._tables)}
        found = [table.longest(at[own], size[own], room[own]) for table, own in groups.items() if own.size]
        if len(found) == 1:
            return found[0]
        order = np.argsort(np.concatenate(list(groups.values())))
        runs, lengths = zip(*found, strict=True)
        return Runs.joined(list(runs)).map(lambda column: column.take(order)), np.concatenate(lengths)[order]


class _Span:
    """The runs within one span of the reference's steps."""

    def __init__(self, singles: SingleSteps, span: range, stop: Stop) -> None:
        self._singles, self._span, reference = singles, span, singles.reference
        self._base = ((len(span) - 1) // LONG_ORBIT).bit_length()
        runs, radius, least = self._base_level(stop)
        levels, radii = [], []
        while len(radius):
            levels.append(self._singles.narrowed(runs))
            radii.append(radius)
            runs, radius = self._singles.doubled(runs, radius)
        self._gate = floatexp.size_of_log(self._log_gate(radii, least), reference.is_floatexp)

        # Entries are ordered by the step that they start at, then by level.
        starts = np.concatenate([np.arange(len(radius)) << level for level, radius in enumerate(radii)])
        order = np.argsort(starts, kind="stable")
        self._first: Array = np.searchsorted(starts[order], np.arange(len(least) + 1))
        self._radius = floatexp.size_of_log(np.concatenate(radii), reference.is_floatexp)[order]
        runs = Runs.joined(levels)
        levels.clear()
        self._runs = runs.map(lambda column: column.take(order))

    def _base_level(self, stop: Stop) -> tuple[Runs, Array, Array]:
        """Its runs, their radii, and the least radius of a single step within each."""
        stride = 1 << self._base
        end = self._span.stop + -len(self._span) % stride
        pieces, radii, least = [], [], []
        for start in range(self._span.start, end, _STEPS_AT_ONCE):
            stop.check()
            at = np.arange(start, min(start + _STEPS_AT_ONCE, end))
            runs = self._singles.runs(at)
            radius = np.where(at < self._span.stop, self._singles.radius(at, runs), -np.inf)
            least.append(radius.reshape(-1, stride).min(1))
            for _ in range(self._base):
                runs, radius = self._singles.doubled(runs, radius)
            pieces.append(runs)
            radii.append(radius)
        return Runs.joined(pieces), np.concatenate(radii), np.concatenate(least)

    def _log_gate(self, radii: list[Array], least: Array) -> Array:
        if self._base:  # two for each run: at its start, and within it, where single steps must lead to the next
            return np.stack([radii[0], np.minimum(least, np.append(radii[0][1:], -np.inf))], 1).ravel()
        padded = np.concatenate([least, np.full(2**_GATE_LEVEL - 1, -np.inf)])
        gate = np.lib.stride_tricks.sliding_window_view(padded, 2**_GATE_LEVEL).min(1)
        ahead = np.append(radii[_GATE_LEVEL] if len(radii) > _GATE_LEVEL else [], -np.inf)
        gate[np.isneginf(ahead.take(-(-np.arange(len(least)) >> _GATE_LEVEL), mode="clip"))] = -np.inf
        return gate

    def gate(self, at: Array) -> Array:
        place, base = at - self._span.start, self._base
        return self._gate.take((place >> base) - (-place >> base) if base else place, mode="clip")

    def longest(self, at: Array, size: Array, room: Array) -> tuple[Runs, Array]:
        place, base = at - self._span.start, self._base
        if not base:
            return self._longest_kept(place, size, room)
        runs, length = self._longest_kept(place >> base, size, np.maximum(room >> base, 1))
        length <<= base
        if (between := np.flatnonzero((place % (1 << base) > 0) | (length > room))).size:
            singles = self._singles.narrowed(self._singles.runs(at[between]))
            for column, single in zip(runs.columns(), singles.columns(), strict=True):
                column[between] = single
            length[between] = 1
        return runs, length

    def _longest_kept(self, at: Array, size: Array, room: Array) -> tuple[Runs, Array]:
        """Places and lengths are counted in runs of the base level."""
        entry = first = self._first.take(at, mode="clip")
        top = np.minimum(self._first.take(at + 1, mode="clip") - first, np.frexp(room)[1]) - 1
        last = first + top
        for power in reversed(range(int(top.max()).bit_length())):
            tried = np.minimum(entry + 2**power, last)
            entry = np.where(size < self._radius.take(tried, mode="clip"), tried, entry)
        return self._runs.map(lambda column: column.take(entry, mode="clip")), 1 << entry - first
