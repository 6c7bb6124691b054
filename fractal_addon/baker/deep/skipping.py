"""Bilinear approximation: while a difference is tiny, a run of steps is one linear map of it and of c's.

Level k holds the runs of 2^k steps that start at multiples of 2^k. Each has the radius within which
the terms that it drops stay below the tolerance. Where the formula keeps angles, the square of the
difference is kept too, which takes that radius from the tolerance to its square root.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...backends.arrays import Array
from . import wide
from .formula import Formula, Linear, applied
from .wide import Numbers, Wide

TOLERANCE_BITS = 50  # at 40, one count in a hundred is wrong in a dense view
_GATE_LEVEL = 3  # a skip costs several steps, so none is tried unless a run of this level is likely to follow


class Runs(NamedTuple):
    of_z: Linear
    of_c: Linear  # empty if c is the same for every point
    of_square: tuple[Numbers, ...]  # one factor, or none
    tallies: tuple[Array, ...]

    def map(self, change: Callable[[Numbers], Numbers]) -> "Runs":
        return Runs(*(tuple(map(change, columns)) for columns in self))


class Skips:
    def __init__(
        self,
        formula: Formula,
        parts: list[Wide],
        ends: list[int],
        log_reach: float | None,
        tallies: list[tuple[Array, np.ufunc]],
        is_wide: bool,
    ) -> None:
        """`log_reach` is log2 of the largest difference in c. A tally is its value at each z, and its gatherer."""
        z = parts[0] + parts[1] * 1j
        self._gained = 0 if formula.folds else TOLERANCE_BITS // 2
        radius = wide.log_size(z) - (TOLERANCE_BITS - self._gained) - np.log2(formula.power - 1)
        if formula.folds:  # nor may the difference cross an axis
            radius = np.minimum.reduce([radius, *(wide.log_size(part) - 1 for part in parts)])
        radius[ends] = -np.inf

        runs = Runs(
            formula.slope(z, parts),
            tuple(Wide.of(np.full(len(z), one, complex)) for one in formula.identity if log_reach is not None),
            () if formula.folds else (formula.curvature(z),),
            tuple(np.roll(values, -1) for values, _ in tallies),
        )
        levels, radii = [], []
        while len(radius):
            levels.append(runs if is_wide else runs.map(wide.plain))
            radii.append(radius)
            runs, radius = self._doubled(runs, radius, log_reach, [gather for _, gather in tallies])

        padded = np.concatenate([radii[0], np.full(2**_GATE_LEVEL - 1, -np.inf)])
        gate = np.lib.stride_tricks.sliding_window_view(padded, 2**_GATE_LEVEL).min(1)
        ahead = np.append(radii[_GATE_LEVEL] if len(radii) > _GATE_LEVEL else [], -np.inf)
        gate[np.isneginf(ahead.take(-(-np.arange(len(z)) >> _GATE_LEVEL), mode="clip"))] = -np.inf
        self.gate = wide.size_of_log(gate, is_wide)

        # Entries are ordered by the step that they start at, then by level.
        starts = np.concatenate([np.arange(len(radius)) << level for level, radius in enumerate(radii)])
        order = np.argsort(starts, kind="stable")
        self._first: Array = np.searchsorted(starts[order], np.arange(len(z) + 1))
        self._radius = wide.size_of_log(np.concatenate(radii), is_wide)[order]
        self.runs = Runs(
            *(
                tuple(wide.joined(list(column)).take(order) for column in zip(*field, strict=True))
                for field in zip(*levels, strict=True)
            )
        )

    def _doubled(
        self, runs: Runs, radius: Array, log_reach: float | None, gatherers: list[np.ufunc]
    ) -> tuple[Runs, Array]:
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
        """For points that passed the gate and may take `room` steps: each one's longest run, and its length."""
        entry = first = self._first.take(at, mode="clip")
        top = np.minimum(self._first.take(at + 1, mode="clip") - first, np.frexp(room)[1]) - 1
        last = first + top
        for power in reversed(range(int(top.max()).bit_length())):
            tried = np.minimum(entry + 2**power, last)
            entry = np.where(size < self._radius.take(tried, mode="clip"), tried, entry)
        return self.runs.map(lambda column: column.take(entry, mode="clip")), 1 << entry - first


def _log_norm(linear: Linear) -> Array:
    return np.logaddexp2.reduce([wide.log_size(column) for column in linear])
