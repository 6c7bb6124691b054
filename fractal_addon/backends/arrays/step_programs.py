"""A loop's parts, compiled, and its step taken many times over as fast as numpy goes."""

from __future__ import annotations

import collections
import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from .batches import Batch
from .kernels import Array

State = list[Array]


class Routine(Protocol):
    """What a loop needs of a Program."""

    @property
    def size(self) -> int: ...

    @property
    def is_in_place(self) -> bool: ...

    def __call__(self, *inputs: Array) -> list[Array]: ...

    def bound(self, inputs: Sequence[Array], outputs: Sequence[Array]) -> list[Callable[[], Array]]: ...


@dataclass(frozen=True)
class StepPrograms:
    """Each program takes the state, then the outer values."""

    sparing_step: Routine  # leaves its inputs as they were
    consuming_step: Routine  # writes into the state
    within: Routine
    limit: Routine  # that `within` compares with
    degree: int
    width: int
    varying: list[bool]  # for each outer value
    controlling: list[int]
    keep_interior: bool  # someone reads the last state of the points that stay
    keep_escaped: bool  # or of those that leave

    @property
    def members(self) -> slice:
        """The columns of a batch that hold its state."""
        return slice(1, 1 + self.width)

    def unpacked(self, batch: Batch, inputs: Sequence[Array]) -> tuple[State, list[Array]]:
        """Its state and all its outer values. `inputs` are any tile's, and give those that do not vary."""
        own, shared = iter(batch[self.members.stop :]), inputs[self.width :]
        outer = [next(own) if varies else value for value, varies in zip(shared, self.varying, strict=True)]
        return batch[self.members], outer

    def stepped(self, state: State, outer: list[Array], steps: int) -> State:
        """The one given is left as it was."""
        return next(self.rounds(state, outer, steps)) if steps else state

    def rounds(self, state: State, outer: list[Array], steps: int) -> Iterator[State]:
        """The state after every so many steps. Two buffers take turns, so a state lasts while the next is made."""
        if self.consuming_step.is_in_place and state[0].size > 1:
            yield from self._bound_rounds(state, outer, steps)
        while True:
            for step in range(steps):
                state = (self.consuming_step if step else self.sparing_step)(*state, *outer)
            yield state

    def _bound_rounds(self, state: State, outer: list[Array], steps: int) -> Iterator[State]:
        """With its calls bound beforehand, it leaves the interpreter free nearly all the time, so threads scale."""
        spare = [np.empty(array.shape, array.dtype) for array in state]
        turns: list[tuple[list[Callable[[], Array]], State]] = []
        for before, after in ((state, spare), (spare, state)):
            first, rest = (self.consuming_step.bound(start + outer, after) for start in (before, after))
            turns.append((first + rest * (steps - 1), after))
            yield _after(*turns[-1])
        while True:
            yield from (_after(*turn) for turn in turns)


def _after(calls: list[Callable[[], Array]], state: State) -> State:
    collections.deque(map(operator.call, calls), maxlen=0)
    return state
