"""Loops in blocks.

Testing for escape costs more than a step. Where escape is permanent, a block of steps runs untested,
and the points that left during it are bisected afterwards to find their exact step. A point's path
never depends on its neighbours, so neither does the result depend on how a picture is tiled.
"""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from .kernels import Array
from .stopping import Stop

Routine = Callable[..., list[Array]]

_FIRST_CYCLE_CHECK = 32
_DEAD_SHARE_WORTH_DROPPING = 0.1


def _block_lengths(count: int, permanent: bool) -> Iterator[int]:
    """Short while most points are leaving, then long. The first is empty: it tests the starting state."""
    yield 0
    done = 0
    while done < count:
        length = (8 if done < 32 else 16 if done < 128 else 32 if done < 1024 else 64) if permanent else 1
        length = min(length, count - done)
        done += length
        yield length


def _pick(arrays: list[Array], chosen: Array) -> list[Array]:
    return [array.take(chosen, -1) for array in arrays]


@dataclass
class _Leavers:
    """Points that escaped in the block after step `done`, as they were before it."""

    index: Array
    state: list[Array]
    done: int


@dataclass(frozen=True)
class BlockedLoop:
    step: Routine
    step_in_place: Routine
    within: Routine
    width: int
    keep_trapped: bool  # someone reads the last state of the points that stay
    keep_escaped: bool  # or of those that leave
    stop: Stop

    def __call__(self, count: Array, permanent: Array, *inputs: Array) -> list[Array]:
        if count.size > 1:
            raise ValueError("A loop's count must be the same for every point.")
        size = max(array.shape[-1] for array in inputs)
        start = [np.broadcast_to(array, (*array.shape[:-1], size)) for array in inputs[: self.width]]
        outer = list(inputs[self.width :])
        limit = max(int(count[0]), 0)

        leavers, stayers, trapped = self._advance(start, outer, limit, bool(permanent.all()))
        steps, escaped = np.full(size, float(limit)), np.zeros(size, np.bool_)
        at_escape = [np.zeros(array.shape, array.dtype) for array in start]
        for length, batches in leavers.items():
            index, taken, state = self._bisect(batches, length, outer)
            steps[index], escaped[index] = taken, True
            if self.keep_escaped:
                for whole, part in zip(at_escape, state, strict=True):
                    whole[..., index] = part
        last = at_escape
        if self.keep_trapped:
            last = [array.copy() for array in at_escape]
            for whole, part in zip(last, trapped, strict=True):
                whole[..., stayers] = part
        return [steps, escaped, *last, *at_escape]

    def _run(self, state: list[Array], outer: list[Array], length: int) -> list[Array]:
        """The state `length` steps on. The one given is left as it was."""
        for done in range(length):
            state = (self.step_in_place if done else self.step)(*state, *outer)
        return state

    def _advance(
        self, state: list[Array], outer: list[Array], count: int, permanent: bool
    ) -> tuple[dict[int, list[_Leavers]], Array, list[Array]]:
        """The leavers by block length, then the index and state of the points that lasted."""
        index = np.arange(state[0].shape[-1])
        alive = np.ones(index.size, np.bool_)
        leavers = defaultdict(list)
        seen: list[Array] = []
        done, next_look = 0, _FIRST_CYCLE_CHECK
        for length in _block_lengths(count, permanent):
            self.stop.check()
            before, state = state, self._run(state, outer, length)
            inside = self.within(*state, *outer)[0]
            left = np.flatnonzero(alive > inside)
            if left.size:
                leavers[length].append(_Leavers(index.take(left), _pick(before, left), done))
            alive &= inside
            done += length
            if seen:  # a point that comes back exactly will never escape
                alive &= _differs(state, seen)
            if done >= next_look and not self.keep_trapped:
                seen, next_look = state, next_look * 2
            living = np.count_nonzero(alive)
            if living == 0:
                break
            if living < index.size * (1 - _DEAD_SHARE_WORTH_DROPPING):
                kept = np.flatnonzero(alive)
                index, state, seen, outer = index.take(kept), _pick(state, kept), _pick(seen, kept), _share(outer, kept)
                alive = np.ones(kept.size, np.bool_)
        kept = np.flatnonzero(alive)
        return leavers, index.take(kept), _pick(state, kept)

    def _bisect(self, batches: list[_Leavers], length: int, outer: list[Array]) -> tuple[Array, Array, list[Array]]:
        """The leavers' index, the step at which each escaped and, if it is wanted, its state there."""
        index = np.concatenate([batch.index for batch in batches])
        state = [np.concatenate(parts, -1) for parts in zip(*(batch.state for batch in batches), strict=True)]
        steps = np.repeat([batch.done + min(length, 1) for batch in batches], [batch.index.size for batch in batches])
        if length == 0:
            return index, steps, state
        outer = _share(outer, index)
        for power in reversed(range((length - 1).bit_length())):
            ahead = self._run(state, outer, 2**power)
            inside = self.within(*ahead, *outer)[0]
            steps += inside * 2**power
            if power or self.keep_escaped:
                state = [np.where(inside, new, old) for new, old in zip(ahead, state, strict=True)]
        return index, steps, self.step_in_place(*state, *outer) if self.keep_escaped else state


def _share(outer: list[Array], chosen: Array) -> list[Array]:
    """The chosen points' share of the values that the loop reads."""
    return [array.take(chosen, -1) if array.shape[-1] > 1 else array for array in outer]


def _differs(state: list[Array], seen: list[Array]) -> Array:
    rows = (row for new, old in zip(state, seen, strict=True) for row in np.atleast_2d(new != old))
    return functools.reduce(np.logical_or, rows)
