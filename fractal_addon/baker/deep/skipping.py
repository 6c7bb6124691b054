"""Bilinear approximation: while a difference is tiny, a run of steps is one linear map of it and of c's.

Level k holds the runs of 2^k steps that start at multiples of 2^k. Each has the radius within which
the terms that it drops stay below the tolerance. Where the formula keeps angles, the square of the
difference is kept too, which takes that radius from the tolerance to its square root.

A long orbit has every level only for its first steps, where rebased points spend their time. For the rest it
keeps the levels from some base up, which bounds the memory. A point reaches the start of such a run by single
steps, whose maps are worked out when they are needed.
"""

import itertools
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from ...backends.arrays import Array, Stop
from . import wide
from .formula import Formula, Linear, applied
from .reference import LONG_ORBIT, Reference
from .wide import Numbers, Wide

TOLERANCE_BITS = 50  # at 40, one count in a hundred is wrong in a dense view
_GATE_LEVEL = 3  # a skip costs several steps, so none is tried unless a run of this level is likely to follow
_STEPS_AT_ONCE = 2**14

Tally = tuple[Callable[[Array], Array], np.ufunc]  # its value at each z, and its gatherer


class Runs(NamedTuple):
    of_z: Linear
    of_c: Linear  # empty if c is the same for every point
    of_square: tuple[Numbers, ...]  # one factor, or none
    tallies: tuple[Array, ...]

    def map(self, change: Callable[[Numbers], Numbers]) -> "Runs":
        return Runs(*(tuple(map(change, columns)) for columns in self))

    def columns(self) -> Iterator[Numbers]:
        return (column for columns in self for column in columns)

    @staticmethod
    def joined(parts: list["Runs"]) -> "Runs":
        fields = zip(*parts, strict=True)
        return Runs(*(tuple(wide.joined(list(column)) for column in zip(*field, strict=True)) for field in fields))


class Skips:
    def __init__(
        self, formula: Formula, reference: Reference, log_reach: float | None, tallies: list[Tally], stop: Stop
    ) -> None:
        """`log_reach` is log2 of the largest difference in c."""
        cuts = {0, reference.length}
        if reference.length > LONG_ORBIT:
            head = LONG_ORBIT // (2 * len(reference.ends))
            for before, end in itertools.pairwise([-1, *reference.ends]):
                cuts |= {min(before + head, end) + 1, end + 1}
        *self._starts, _ = sorted(cuts)
        self._tables = [
            _Table(formula, reference, range(*span), log_reach, tallies, stop)
            for span in itertools.pairwise(sorted(cuts))
        ]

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


class _Table:
    """The runs within one span of the reference's steps."""

    def __init__(
        self,
        formula: Formula,
        reference: Reference,
        span: range,
        log_reach: float | None,
        tallies: list[Tally],
        stop: Stop,
    ) -> None:
        self._formula, self._reference, self._log_reach, self._tallies = formula, reference, log_reach, tallies
        self._span = span
        self._gained = 0 if formula.folds else TOLERANCE_BITS // 2
        self._base = ((len(span) - 1) // LONG_ORBIT).bit_length()
        runs, radius, least = self._base_level(stop)
        levels, radii = [], []
        while len(radius):
            levels.append(self._narrowed(runs))
            radii.append(radius)
            runs, radius = self._doubled(runs, radius)
        self._gate = wide.size_of_log(self._log_gate(radii, least), reference.is_wide)

        # Entries are ordered by the step that they start at, then by level.
        starts = np.concatenate([np.arange(len(radius)) << level for level, radius in enumerate(radii)])
        order = np.argsort(starts, kind="stable")
        self._first: Array = np.searchsorted(starts[order], np.arange(len(least) + 1))
        self._radius = wide.size_of_log(np.concatenate(radii), reference.is_wide)[order]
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
            runs, radius = self._single_steps(at), self._single_radius(at)
            least.append(radius.reshape(-1, stride).min(1))
            for _ in range(self._base):
                runs, radius = self._doubled(runs, radius)
            pieces.append(runs)
            radii.append(radius)
        return Runs.joined(pieces), np.concatenate(radii), np.concatenate(least)

    def _orbit(self, at: Array) -> tuple[Wide, list[Wide]]:
        return Wide.of(self._reference.z.take(at, mode="clip")), [
            Wide.of(part.take(at, mode="clip")) for part in self._reference.parts
        ]

    def _single_steps(self, at: Array) -> Runs:
        formula, (z, parts) = self._formula, self._orbit(at)
        return Runs(
            formula.slope(z, parts),
            tuple(Wide.of(np.full(len(z), one, complex)) for one in formula.identity if self._log_reach is not None),
            () if formula.folds else (formula.curvature(z),),
            tuple(sample(wide.plain(self._reference.z.take(at + 1, mode="clip"))) for sample, _ in self._tallies),
        )

    def _single_radius(self, at: Array) -> Array:
        z, parts = self._orbit(at)
        radius = wide.log_size(z) - (TOLERANCE_BITS - self._gained) - np.log2(self._formula.power - 1)
        for part in parts:  # where the formula folds, nor may the difference cross an axis
            radius = np.minimum(radius, wide.log_size(part) - 1)
        radius[np.isin(at, self._reference.ends) | (at >= self._span.stop)] = -np.inf
        return radius

    def _narrowed(self, runs: Runs) -> Runs:
        return runs if self._reference.is_wide else runs.map(wide.plain)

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

    def _doubled(self, runs: Runs, radius: Array) -> tuple[Runs, Array]:
        log_reach, gatherers = self._log_reach, [gather for _, gather in self._tallies]
        evens, odds = slice(0, len(radius) - 1, 2), slice(1, None, 2)
        first, second, room = (
            runs.map(lambda column: column[evens]),
            runs.map(lambda column: column[odds]),
            radius[odds],
        )
        if log_reach is not None:  # the square's cross term with c is dropped, so c is held to the linear radius
            spent = _log_norm(first.of_c) + log_reach
            room = np.where(spent < room - self._gained, room + np.log2(np.fmax(1 - np.exp2(spent - room), 0)), -np.inf)
        doubled = Runs(
            tuple(wide.tidy(applied(second.of_z, column)) for column in first.of_z),
            tuple(applied(second.of_z, a) + b for a, b in zip(first.of_c, second.of_c, strict=True)),
            tuple(
                second.of_z[0] * a + b * first.of_z[0] * first.of_z[0]
                for a, b in zip(first.of_square, second.of_square, strict=True)
            ),
            tuple(gather(a, b) for gather, a, b in zip(gatherers, first.tallies, second.tallies, strict=True)),
        )
        return doubled, np.minimum(
            radius[evens], np.nan_to_num(room - _log_norm(first.of_z), nan=-np.inf, neginf=-np.inf)
        )

    def longest(self, at: Array, size: Array, room: Array) -> tuple[Runs, Array]:
        place, base = at - self._span.start, self._base
        if not base:
            return self._longest_kept(place, size, room)
        runs, length = self._longest_kept(place >> base, size, np.maximum(room >> base, 1))
        length <<= base
        if (between := np.flatnonzero((place % (1 << base) > 0) | (length > room))).size:
            singles = self._narrowed(self._single_steps(at[between]))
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


def _log_norm(linear: Linear) -> Array:
    return np.logaddexp2.reduce([wide.log_size(column) for column in linear])
