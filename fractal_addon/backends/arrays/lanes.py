"""One stage of a loop: every point of a queue goes so many rounds on, a cacheful at a time.

A point that leaves gives its lane to the next in the queue, so the arrays stay long and in place.
"""

import functools
import itertools
from typing import NamedTuple

import numpy as np

from .batches import Batch, joined, picked, put
from .escapes import Escapes
from .kernels import Array
from .step_programs import State, StepPrograms
from .stop_signal import Stop

_LANES = 65_536
_LEAST_ROUND_WORTH_WATCHING = 30  # for cycles


class LaneStage(NamedTuple):
    done: int  # steps before it
    length: int  # of a round
    rounds: int

    @property
    def steps(self) -> int:
        return self.length * self.rounds


class Lanes:
    """After the queue's columns, a lane holds the state in which its point came, and the clock's time then."""

    def __init__(
        self, body: StepPrograms, inputs: list[Array], escapes: Escapes, queue: list[Batch], stage: LaneStage
    ) -> None:
        self._body, self._inputs, self._escapes, self._stage = body, inputs, escapes, stage
        self._own, self._members = slice(len(queue[0])), body.members
        watches = stage.done and stage.length >= _LEAST_ROUND_WORTH_WATCHING and not body.keep_interior
        self._watched = body.controlling if watches else []
        self._queue = [[*batch, *(batch[self._members][each] for each in self._watched)] for batch in reversed(queue)]
        self._clock = self._late_leavers = 0
        self._through = [picked(queue[0], np.arange(0))]
        self._lanes = joined([self._coming(_LANES)])

    def run(self, stop: Stop) -> tuple[Batch, float]:
        """The points that are still going, and the share that left at each step of the stage's later half."""
        while self._lanes[0].size:
            start, outer = self._body.unpacked(self._lanes, self._inputs)
            for state in self._body.rounds(start, outer, self._stage.length):
                stop.check()
                staying, free = self._vacate(state, outer)
                coming = self._coming(free.size)
                if not free.size == coming[0].size < staying.size:
                    break
                put(self._lanes, free, coming)
            kept = picked(self._lanes, staying.nonzero()[0])
            self._lanes = joined([kept, coming]) if coming[0].size else kept
        through, (_, length, rounds) = joined(self._through), self._stage
        share = self._late_leavers / max(self._late_leavers + through[0].size, 1)
        return through, share / ((rounds - rounds // 2) * length)

    def _coming(self, most: int) -> Batch:
        """From the queue, whose last batch stays in it even when that is empty."""
        parts = []
        while len(self._queue) > 1 and self._queue[-1][0].size < most:
            parts.append(self._queue.pop())
            most -= parts[-1][0].size
        coming = [column[..., :most] for column in self._queue[-1]]
        self._queue[-1] = [column[..., most:] for column in self._queue[-1]]
        coming = joined([*parts, coming]) if parts else coming
        return [*coming, np.full(coming[0].size, self._clock, np.int32)]

    def _vacate(self, state: State, outer: list[Array]) -> tuple[Array, Array]:
        """Takes in the state after a round. Returns which lanes stay taken, and the places of the others."""
        lanes, (done, length, rounds) = self._lanes, self._stage
        *earlier, came = lanes[self._own.stop :]
        staying = self._escapes.staying(state, outer, length)
        free = [(~staying).nonzero()[0]]
        steps = done + self._clock - came.take(free[0], None, None, "clip")
        self._late_leavers += int(np.count_nonzero(steps >= done + rounds // 2 * length))
        self._escapes.note(lanes[self._own], state, free[0], steps, length)
        lanes[self._members] = state
        self._clock += length
        if earlier:  # a point that comes back exactly will never escape
            changes = (np.atleast_2d(state[each] != old) for each, old in zip(self._watched, earlier, strict=True))
            free.append((staying > functools.reduce(np.logical_or, itertools.chain(*changes))).nonzero()[0])
            staying[free[-1]] = False
        if self._clock >= self._stage.steps:
            free.append(((came == self._clock - self._stage.steps) & staying).nonzero()[0])
            staying[free[-1]] = False
            self._through.append(picked(lanes[self._own], free[-1]))
        return staying, np.concatenate(free)
