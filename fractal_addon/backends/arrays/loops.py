"""Loops in blocks.

Testing for escape costs as much as a step. Where escape is permanent, a block of steps runs untested,
and the points that left during it are bisected afterwards to find their exact step. Points travel in
batches that fit the cache, and thin batches are merged, as threads share the interpreter badly over
short arrays. A point's path never depends on its company, so neither does the result depend on tiling.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...graph import Loop
from .kernels import Array
from .overshoot import OVERFLOWED, UNSURE, least_steps_to_overflow, steps_since_escape
from .stopping import Stop

Routine = Callable[..., list[Array]]

BATCH = 80_000
_BLOCK_LENGTHS = (8, 15, 30, 60)  # the long ones are multiples of the commonest periods
_BALANCE = 3
_FIRST_CYCLE_CHECK = 64
_DEAD_SHARE_WORTH_DROPPING = 0.1


def _block_length(leaving: float) -> int:
    """Given the share of points that leave at each step. Long blocks save tests, and waste steps on leavers."""
    return next((length for length in _BLOCK_LENGTHS if length * length * leaving > _BALANCE), _BLOCK_LENGTHS[-1])


@dataclass
class _Batch:
    """Some points, and everything that differs among them."""

    index: Array
    state: list[Array]
    outer: list[Array]
    notes: list[Array]  # of those still going, an earlier state; of leavers, the steps before their block
    alive: Array | None = None  # None if all are

    def pick(self, chosen: Array, state: list[Array] | None = None, notes: list[Array] | None = None) -> _Batch:
        picked = (self.state if state is None else state, self.outer, self.notes if notes is None else notes)
        state, outer, notes = ([array.take(chosen, -1, mode="clip") for array in arrays] for arrays in picked)
        return _Batch(self.index.take(chosen, mode="clip"), state, outer, notes)

    def living(self) -> _Batch:
        return self if self.alive is None else self.pick(self.alive.nonzero()[0])


def _merged(batches: Iterable[_Batch]) -> list[_Batch]:
    groups: list[list[_Batch]] = []
    room = 0
    for batch in sorted(batches, key=lambda batch: batch.index.size):
        if batch.index.size > room:
            groups.append([])
            room = BATCH
        groups[-1].append(batch)
        room -= batch.index.size
    return [group[0] if len(group) == 1 else _joined([batch.living() for batch in group]) for group in groups]


def _joined(batches: list[_Batch]) -> _Batch:
    def join(lists: Iterable[list[Array]]) -> list[Array]:
        return [np.concatenate(parts, -1) for parts in zip(*lists, strict=True)]

    index, state, outer, notes = (
        join(lists) for lists in zip(*(([b.index], b.state, b.outer, b.notes) for b in batches), strict=True)
    )
    return _Batch(index[0], state, outer, notes)


@dataclass(frozen=True)
class BlockedLoop:
    step: Routine
    steps_in_place: Callable[[list[Array], int], list[Array]]
    within: Routine
    bound: Routine  # the z and the limit that `within` compares
    growth: int
    width: int
    varying: list[bool]  # for each outer value
    deciding: list[int]
    keep_trapped: bool  # someone reads the last state of the points that stay
    keep_escaped: bool  # or of those that leave
    stop: Stop

    def __call__(self, *arguments: Array) -> list[Array]:
        return self.over([list(arguments)])[0]

    def over(self, tiles: list[list[Array]]) -> list[list[Array]]:
        """The results for each tile's arguments."""
        if any(tile[0].size > 1 for tile in tiles):
            raise ValueError("A loop's count must be the same for every point.")
        run = _Run(self, tiles)
        run.advance()
        return [run.results(span) for span in itertools.starmap(slice, itertools.pairwise(run.starts))]


class _Run:
    def __init__(self, loop: BlockedLoop, tiles: list[list[Array]]) -> None:
        self._loop = loop
        self._count = max(int(tiles[0][0][0]), 0)
        self._permanent = all(tile[1].all() for tile in tiles)
        self._steady = not loop.keep_escaped and all(tile[3].all() for tile in tiles)
        self._outer = tiles[0][Loop.FIRST_INPUT + loop.width :]
        self.starts = [0, *itertools.accumulate(max(array.shape[-1] for array in tile) for tile in tiles)]
        total = self.starts[-1]
        self._steps = np.full(total, -1, np.int32)  # -1 until it escapes
        blank = (
            [np.zeros((*array.shape[:-1], total), array.dtype) for array in tiles[0][Loop.FIRST_INPUT :][: loop.width]]
            if loop.keep_escaped
            else []
        )
        self._at_escape, self._trapped = blank, [np.zeros_like(array) for array in blank if loop.keep_trapped]
        self._left = 0  # in the latest block
        self._leavers: dict[int, list[_Batch]] = {}  # by the length of the block that they left in
        self._batches = [
            self._first_batch(tile, *span) for tile, span in zip(tiles, itertools.pairwise(self.starts), strict=True)
        ]

    def _first_batch(self, tile: list[Array], start: int, end: int) -> _Batch:
        loop = self._loop
        _, _, trapped, _, *inputs = (np.broadcast_to(array, (*array.shape[:-1], end - start)) for array in tile)
        outer = list(itertools.compress(inputs[loop.width :], loop.varying))
        batch = _Batch(np.arange(start, end), inputs[: loop.width], outer, [])
        if not loop.keep_trapped and tile[2].any():
            batch = batch.pick((~trapped).nonzero()[0])
        return batch

    def results(self, span: slice) -> list[Any]:
        steps = self._steps[span]
        escaped = steps >= 0
        at_escape: list[Any] = [array[..., span] for array in self._at_escape] or [None] * self._loop.width
        last = [left + stayed[..., span] for left, stayed in zip(at_escape, self._trapped, strict=False)] or at_escape
        return [np.where(escaped, steps, float(self._count)), escaped, *last, *at_escape]

    def advance(self) -> None:
        done, next_look, batches = 0, _FIRST_CYCLE_CHECK, self._batches
        length = min(_BLOCK_LENGTHS[0], self._count) if self._permanent else 0
        while batches:
            going, self._left = sum(batch.index.size for batch in batches), 0
            look = done + length >= next_look and not self._loop.keep_trapped
            batches = _merged(
                filter(None, (self._block(batch, done, length, look) for batch in batches if batch.index.size))
            )
            done, next_look = done + length, next_look * 2 if look else next_look
            self._settle(at_least=BATCH // 2)
            if done == self._count:
                break
            wanted = min(_block_length(self._left / going / length), 2 * length) if self._permanent and batches else 1
            length = min(wanted, self._count - done)
        self._settle(at_least=1)
        for batch in map(_Batch.living, batches if self._trapped else ()):
            for whole, part in zip(self._trapped, batch.state, strict=True):
                whole[..., batch.index] = part

    def _arguments(self, batch: _Batch) -> list[Array]:
        own = iter(batch.outer)
        return [next(own) if varies else shared for shared, varies in zip(self._outer, self._loop.varying, strict=True)]

    def _stepped(self, state: list[Array], outer: list[Array], length: int) -> list[Array]:
        """The state `length` steps on. The one given is left as it was."""
        if length:
            state = self._loop.step(*state, *outer)
        return self._loop.steps_in_place([*state, *outer], length - 1) if length > 1 else state

    def _block(self, batch: _Batch, done: int, length: int, look: bool) -> _Batch | None:
        loop, outer = self._loop, self._arguments(batch)
        loop.stop.check()
        before, batch.state = batch.state, self._stepped(batch.state, outer, length)
        alive = loop.within(*batch.state, *outer)[0]
        left = (~alive if batch.alive is None else batch.alive > alive).nonzero()[0]
        self._left += left.size
        for replayed, chosen in self._unsolved(batch, outer, left, done, length):
            if chosen.size:
                leavers = batch.pick(chosen, before, [])
                leavers.notes = [np.full(chosen.size, done, np.int32)]
                self._leavers.setdefault(replayed, []).append(leavers)
        if batch.alive is not None:
            alive &= batch.alive
        deciding = [batch.state[member] for member in loop.deciding]
        if batch.notes:  # a point that comes back exactly will never escape
            changes = (row for new, old in zip(deciding, batch.notes, strict=True) for row in np.atleast_2d(new != old))
            alive &= functools.reduce(np.logical_or, changes)
        if look:
            batch.notes = deciding
        living = np.count_nonzero(alive)
        batch.alive = None if living == alive.size else alive
        if living == 0:
            return None
        return batch.living() if living < alive.size * (1 - _DEAD_SHARE_WORTH_DROPPING) else batch

    def _unsolved(
        self, batch: _Batch, outer: list[Array], left: Array, done: int, length: int
    ) -> list[tuple[int, Array]]:
        """The leavers that need a replay, each group with the steps that it must cover."""
        if not (self._steady and left.size and length > 1):
            return [(length, left)]
        z, limit = self._loop.bound(*batch.state, *outer)
        growth = float(limit[0]), self._loop.growth
        since = steps_since_escape(z.take(left, mode="clip"), *growth)
        self._steps[batch.index.take(left, mode="clip")] = np.subtract(
            done + length, np.minimum(since, length), dtype=np.int32
        )
        early = max(length - least_steps_to_overflow(*growth), 1)
        return [
            (early, left.take((since == OVERFLOWED).nonzero()[0])),
            (length, left.take((since == UNSURE).nonzero()[0])),
        ]

    def _settle(self, at_least: int) -> None:
        for length, batches in self._leavers.items():
            if sum(batch.index.size for batch in batches) >= at_least:
                for batch in _merged(batches):
                    self._bisect(batch, length)
                batches.clear()

    def _bisect(self, batch: _Batch, length: int) -> None:
        """Finds the step at which each left and, if it is wanted, its state there."""
        loop, outer, state = self._loop, self._arguments(batch), batch.state
        if length and not batch.notes[0].all():  # some may have been out of bounds from the start
            unmoved = ~loop.within(*state, *outer)[0]
            if unmoved.any():
                self._bisect(batch.pick(unmoved.nonzero()[0]), 0)
                self._bisect(batch.pick((~unmoved).nonzero()[0]), length)
                return
        lasted = np.zeros(batch.index.size, np.uint8)
        for power in reversed(range(max(length - 1, 0).bit_length())):
            ahead = self._stepped(state, outer, 2**power)
            inside = loop.within(*ahead, *outer)[0]
            lasted += lasted
            lasted += inside.view(np.uint8)
            if power or loop.keep_escaped:
                state = [np.where(inside, new, old) for new, old in zip(ahead, state, strict=True)]
        self._steps[batch.index] = batch.notes[0] + (lasted + np.uint8(length > 0))
        if loop.keep_escaped:
            for whole, part in zip(self._at_escape, self._stepped(state, outer, min(length, 1)), strict=True):
                whole[..., batch.index] = part
