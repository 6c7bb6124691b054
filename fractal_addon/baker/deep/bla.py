"""Bilinear approximation (BLA): while a delta is tiny, a run of steps is one linear map of the deltas of z and c.

Level k of the table holds the runs of 2^k steps that start at multiples of 2^k. Each run has a validity radius, within
which the terms that it drops stay below the tolerance. If the step is holomorphic, the term in the delta's square is
kept too, which widens that radius from the tolerance to its square root.

A long orbit has every level only for its first steps, where rebased points spend their time. For the rest it keeps only
the levels from some base level up, which bounds the memory. A point reaches the start of such a run by single steps,
whose maps are computed on demand.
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

# A skip costs as much as several steps, so none is tried unless a run of this level is likely to follow.
_GATE_LEVEL = 3
_STEPS_AT_ONCE = 2**14

# A linear map of the plane is stored as the images of 1 and of i. A holomorphic map needs only the first.
LinearMap = tuple[Numbers, ...]


def apply_map(linear: LinearMap, vector: Numbers) -> Numbers:
    return linear[0] * vector if len(linear) == 1 else linear[0] * vector.real + linear[1] * vector.imag


def log_norm(linear: LinearMap) -> Array:
    """Returns log2 of an upper bound on how much a linear map stretches a vector."""
    return np.logaddexp2.reduce([floatexp.log_size(column) for column in linear])


class Runs(NamedTuple):
    """The BLA coefficients of many runs of steps. Each array has one entry for each run.

    A run maps a delta d to `of_z * d + of_square * d² + of_c * (the delta of c)`.
    """

    of_z: LinearMap
    of_c: LinearMap  # empty if c is the same for every point
    of_square: tuple[Numbers, ...]  # one factor if the step is holomorphic, and otherwise empty
    statistics: tuple[Array, ...]  # what the run adds to each orbit statistic

    def map(self, change: Callable[[Numbers], Numbers]) -> "Runs":
        """Returns these runs with `change` applied to every array."""
        return Runs(*(tuple(map(change, columns)) for columns in self))

    def columns(self) -> Iterator[Numbers]:
        """Yields every array of every field."""
        return (column for columns in self for column in columns)

    @staticmethod
    def joined(parts: list["Runs"]) -> "Runs":
        fields = zip(*parts, strict=True)
        return Runs(*(tuple(floatexp.joined(list(column)) for column in zip(*field, strict=True)) for field in fields))


class SingleSteps:
    """The source of BLA runs: it builds runs of one step, and merges them into longer ones.

    `log_reach` is log2 of the largest delta of the pixel.
    """

    def __init__(
        self, step: TaylorStep, reference: Reference, log_reach: float, statistics: Statistics, view: DeepView
    ) -> None:
        self._step, self.reference, self.log_reach, self.statistics = step, reference, log_reach, statistics
        self._is_holomorphic, self._is_chain = step.expansion.is_holomorphic, step.expansion.is_chain
        self._units = (1,) if self._is_holomorphic else (1, 1j)
        self._pixel_units = self._units if step.expansion.reads_pixel else ()
        self._bits = view.tolerance_bits if self._is_chain else EXACT_BITS
        self.gained_bits = self._bits // 2 if self._is_holomorphic else 0
        self._unskippable = [end - back for end in reference.ends for back in range(1 + view.keeps_z_before)]

    def runs(self, at: Array) -> Runs:
        """Returns the one-step runs that start at these indices of the reference orbit."""
        step, registers = self._step, Registers(self.reference, at, True)

        def per_run(numbers: Numbers) -> FloatExp:
            if isinstance(numbers, FloatExp) and len(numbers) == len(at):
                return numbers
            return floatexp.zeros(len(at), True) + (0 if numbers is None else numbers)

        units = {unit: FloatExp.of(np.full(len(at), unit, complex)) for unit in self._units}
        square = step.stages[-1].coefficients.get((Symbol(Z), Symbol(Z)))
        arrived = floatexp.to_float64(self.reference.z.take(at + 1, mode="clip")) if self.statistics.kinds else None
        return Runs(
            tuple(per_run(step.rate(registers, unit, None, at_reference=True)) for unit in units.values()),
            tuple(per_run(step.rate(registers, None, units[unit], at_reference=True)) for unit in self._pixel_units),
            (per_run(square and registers[square]),) if self._is_holomorphic else (),
            () if arrived is None else self.statistics.samples(arrived),
        )

    def radius(self, at: Array, runs: Runs) -> Array:
        """Returns log2 of the validity radius of each one-step run, or -inf if the step must not be skipped."""
        registers, bits = Registers(self.reference, at, True), self._bits - self.gained_bits
        radius, gain = linear_radius(self._step, registers, self.log_reach, bits)
        if not self._is_chain:  # The dropped terms must be small even in the direction that the step shrinks most.
            area = (runs.of_z[0].conjugate() * runs.of_z[1]).imag
            radius = radius + floatexp.log_size(area) - log_norm(runs.of_z) - gain
        # A run does not test for escape and samples only the reference orbit, so the point must stay close to it.
        size = floatexp.log_size(registers[self._step.z])
        radius = np.minimum(radius, (size if self.statistics.kinds else np.maximum(size, 0)) - bits)
        radius[np.isnan(radius) | np.isin(at, self._unskippable)] = -np.inf
        return radius

    def merged_pairs(self, runs: Runs, radius: Array) -> tuple[Runs, Array]:
        """Merges neighbouring runs in pairs, and returns the runs of the next level with log2 of their radii."""
        log_reach = self.log_reach
        evens, odds = slice(0, len(radius) - 1, 2), slice(1, None, 2)
        first, second, room = (
            runs.map(lambda column: column[evens]),
            runs.map(lambda column: column[odds]),
            radius[odds],
        )
        if runs.of_c:  # The square's cross term with c is dropped, so c's share must fit the linear radius.
            spent = log_norm(first.of_c) + log_reach
            fits = spent < room - self.gained_bits
            room = np.where(fits, room + np.log2(np.fmax(1 - np.exp2(spent - room), 0)), -np.inf)
        doubled = Runs(
            tuple(floatexp.normalized(apply_map(second.of_z, column)) for column in first.of_z),
            tuple(apply_map(second.of_z, a) + b for a, b in zip(first.of_c, second.of_c, strict=True)),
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
        """Converts runs to float64, unless the view needs FloatExp."""
        return runs if self.reference.is_floatexp else runs.map(floatexp.to_float64)

    def merged_run(self, span: range) -> tuple[Runs, float]:
        """Returns one run that covers all the steps of `span`, and log2 of its validity radius."""
        at = np.arange(span.start, span.stop)
        radius = self.radius(at, runs := self.runs(at))
        while len(radius) > 1:
            odd = slice(len(radius) // 2 * 2, None)
            pairs, within = self.merged_pairs(runs, radius)
            runs, radius = Runs.joined([pairs, runs.map(operator.itemgetter(odd))]), np.append(within, radius[odd])
        return self.narrowed(runs), float(radius[0])


class BlaTable:
    """The BLA runs of all the reference orbits. A long orbit is split into a dense head and a sparse tail."""

    def __init__(self, singles: SingleSteps, stop: Stop) -> None:
        reference = singles.reference
        cuts = {0, reference.length}
        if reference.length > LONG_ORBIT:
            head = LONG_ORBIT // (2 * len(reference.ends))
            for before, end in itertools.pairwise([-1, *reference.ends]):
                cuts |= {min(before + head, end) + 1, end + 1}
        *self._starts, _ = sorted(cuts)
        self._tables = [_BlaSpan(singles, range(*span), stop) for span in itertools.pairwise(sorted(cuts))]

    def gate(self, at: Array) -> Array:
        """Returns, for each reference index, the `floatexp.size` of delta below which a skip is valid and useful."""
        gate = self._tables[0].gate(at)
        for start, table in zip(self._starts[1:], self._tables[1:], strict=True):
            if (later := np.flatnonzero(at >= start)).size:
                gate[later] = table.gate(at[later])
        return gate

    def longest(self, at: Array, size: Array, room: Array) -> tuple[Runs, Array]:
        """Returns each point's longest valid run of at most `room` steps, and that run's length.

        Every point must have passed the gate. `size` is the `floatexp.size` of its delta.
        """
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


class _BlaSpan:
    """The BLA runs within one span of the reference orbit, from a base level up."""

    def __init__(self, singles: SingleSteps, span: range, stop: Stop) -> None:
        self._singles, self._span, reference = singles, span, singles.reference
        self._base = ((len(span) - 1) // LONG_ORBIT).bit_length()
        runs, radius, least = self._base_level(stop)
        levels, radii = [], []
        while len(radius):
            levels.append(self._singles.narrowed(runs))
            radii.append(radius)
            runs, radius = self._singles.merged_pairs(runs, radius)
        self._gate = floatexp.size_of_log(self._log_gate(radii, least), reference.is_floatexp)

        # Entries are ordered by the step that they start at, and then by level.
        starts = np.concatenate([np.arange(len(radius)) << level for level, radius in enumerate(radii)])
        order = np.argsort(starts, kind="stable")
        self._first: Array = np.searchsorted(starts[order], np.arange(len(least) + 1))
        self._radius = floatexp.size_of_log(np.concatenate(radii), reference.is_floatexp)[order]
        runs = Runs.joined(levels)
        levels.clear()
        self._runs = runs.map(lambda column: column.take(order))

    def _base_level(self, stop: Stop) -> tuple[Runs, Array, Array]:
        """Returns the runs of the base level, their radii, and the smallest radius of a single step within each."""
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
                runs, radius = self._singles.merged_pairs(runs, radius)
            pieces.append(runs)
            radii.append(radius)
        return Runs.joined(pieces), np.concatenate(radii), np.concatenate(least)

    def _log_gate(self, radii: list[Array], least: Array) -> Array:
        """Returns log2 of the gate: the delta below which a point is likely to reach a run that is worth taking."""
        if self._base:
            # Each run has two gates: one at its start, and one inside it, where single steps must reach the next run.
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
        """Finds each point's longest stored run by binary search. Indices and lengths count base-level runs."""
        entry = first = self._first.take(at, mode="clip")
        top = np.minimum(self._first.take(at + 1, mode="clip") - first, np.frexp(room)[1]) - 1
        last = first + top
        for power in reversed(range(int(top.max()).bit_length())):
            tried = np.minimum(entry + 2**power, last)
            entry = np.where(size < self._radius.take(tried, mode="clip"), tried, entry)
        return self._runs.map(lambda column: column.take(entry, mode="clip")), 1 << entry - first
