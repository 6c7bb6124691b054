"""The compiled parts of a loop, and the code that repeats its step with as little overhead as numpy allows."""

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
    """The part of a Program's interface that a loop needs."""

    @property
    def size(self) -> int: ...

    @property
    def is_in_place(self) -> bool: ...

    def __call__(self, *inputs: Array) -> list[Array]: ...

    def bound(self, inputs: Sequence[Array], outputs: Sequence[Array]) -> list[Callable[[], Array]]: ...


@dataclass(frozen=True)
class StepPrograms:
    """The compiled step and escape test of one loop.

    Each program takes the state and then the outer values, which are those that the loop reads from outside itself.
    """

    copying_step: Routine  # the step that leaves its inputs unchanged
    overwriting_step: Routine  # the step that overwrites the state
    within: Routine  # the test, which is true until a point escapes
    limit: Routine  # the bound that `within` compares with
    degree: int  # the power to which each step raises |z|, or 0 if that is unknown
    width: int  # the number of variables in the state
    varying: list[bool]  # whether each outer value differs between points
    controlling: list[int]  # the state variables that escape depends on
    keep_interior: bool  # whether the last state of points that never escape is read
    keep_escaped: bool  # whether the last state of escaped points is read

    @property
    def state_columns(self) -> slice:
        """Returns the slice of a batch's columns that holds its state."""
        return slice(1, 1 + self.width)

    def unpacked(self, batch: Batch, inputs: Sequence[Array]) -> tuple[State, list[Array]]:
        """Returns a batch's state and all its outer values. Any tile's `inputs` supply those that do not vary."""
        own, shared = iter(batch[self.state_columns.stop :]), inputs[self.width :]
        outer = [next(own) if varies else value for value, varies in zip(shared, self.varying, strict=True)]
        return batch[self.state_columns], outer

    def stepped(self, state: State, outer: list[Array], steps: int) -> State:
        """Returns the state after `steps` steps, leaving the given state unchanged."""
        return next(self.rounds(state, outer, steps)) if steps else state

    def rounds(self, state: State, outer: list[Array], steps: int) -> Iterator[State]:
        """Yields the state after each round of `steps` steps, without end.

        A state stays valid while the next is computed. After that its buffers may be reused, as may the given state's.
        """
        if self.overwriting_step.is_in_place and state[0].size > 1:
            yield from self._bound_rounds(state, outer, steps)
        while True:
            for step in range(steps):
                state = (self.overwriting_step if step else self.copying_step)(*state, *outer)
            yield state

    def _bound_rounds(self, state: State, outer: list[Array], steps: int) -> Iterator[State]:
        """Yields the same rounds from calls that are bound in advance to two alternating buffers.

        The GIL is then free nearly all the time, so threads scale.
        """
        spare = [np.empty(array.shape, array.dtype) for array in state]
        turns: list[tuple[list[Callable[[], Array]], State]] = []
        for before, after in ((state, spare), (spare, state)):
            first, rest = (self.overwriting_step.bound(start + outer, after) for start in (before, after))
            turns.append((first + rest * (steps - 1), after))
            yield _run_calls(*turns[-1])
        while True:
            yield from (_run_calls(*turn) for turn in turns)


def _run_calls(calls: list[Callable[[], Array]], state: State) -> State:
    """Runs the calls, and returns `state`, which they fill."""
    collections.deque(map(operator.call, calls), maxlen=0)
    return state
