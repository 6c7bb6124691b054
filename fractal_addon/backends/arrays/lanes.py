"""Runs one stage of a loop, in which every queued point takes a fixed number of rounds of steps.

Only as many points as fit the CPU cache run at once, each in a lane: one index of the working arrays. A point that
finishes gives its lane to the next in the queue, so the arrays stay long and are updated in place.
"""

import functools
import itertools
from typing import NamedTuple

import numpy as np

from .batches import Batch, join_batches, points_in_cache, put_points, take_points
from .escapes import Escapes
from .kernels import Array
from .step_programs import State, StepPrograms
from .stop_signal import Stop

_LEAST_ROUND_FOR_CYCLE_CHECK = 30  # in steps


class LaneStage(NamedTuple):
    """The schedule of one stage of a loop: a number of rounds of equal length."""

    done: int  # the steps taken before this stage
    length: int  # the steps in one round
    rounds: int

    @property
    def steps(self) -> int:
        return self.length * self.rounds


class Lanes:
    """The working arrays of one stage, and the queue of points that wait for a lane.

    A lane holds the columns of the queue's batches, then the state with which its point entered (if cycles are being
    detected), and the clock at that moment. The clock counts the steps that the lanes have run.
    """

    def __init__(
        self, body: StepPrograms, inputs: list[Array], escapes: Escapes, queue: list[Batch], stage: LaneStage
    ) -> None:
        self._body, self._inputs, self._escapes, self._stage = body, inputs, escapes, stage
        self._batch_columns, self._state_columns = slice(len(queue[0])), body.state_columns
        checks_cycles = stage.done and stage.length >= _LEAST_ROUND_FOR_CYCLE_CHECK and not body.keep_interior
        self._cycle_members = body.controlling if checks_cycles else []
        self._queue = [
            [*batch, *(batch[self._state_columns][each] for each in self._cycle_members)] for batch in reversed(queue)
        ]
        self._clock = self._late_escapes = 0
        self._survivors = [take_points(queue[0], np.arange(0))]
        self._lanes = join_batches([self._dequeue(points_in_cache([*queue[0], *queue[0][self._state_columns]]))])

    def run(self, stop: Stop) -> tuple[Batch, float]:
        """Runs the stage, and returns the points that are still iterating and the escape rate.

        The rate is the fraction of points that escaped per step, over the second half of the stage.
        """
        while self._lanes[0].size:
            start, outer = self._body.unpacked(self._lanes, self._inputs)
            for state in self._body.rounds(start, outer, self._stage.length):
                stop.check()
                staying, free = self._end_round(state, outer)
                incoming = self._dequeue(free.size)
                if not free.size == incoming[0].size < staying.size:
                    break
                put_points(self._lanes, free, incoming)
            kept = take_points(self._lanes, staying.nonzero()[0])
            self._lanes = join_batches([kept, incoming]) if incoming[0].size else kept
        survivors, (_, length, rounds) = join_batches(self._survivors), self._stage
        share = self._late_escapes / max(self._late_escapes + survivors[0].size, 1)
        return survivors, share / ((rounds - rounds // 2) * length)

    def _dequeue(self, most: int) -> Batch:
        """Takes up to `most` points from the queue, and stamps them with the clock.

        The queue's last batch stays in it, even when that batch is empty.
        """
        parts = []
        while len(self._queue) > 1 and self._queue[-1][0].size < most:
            parts.append(self._queue.pop())
            most -= parts[-1][0].size
        incoming = [column[..., :most] for column in self._queue[-1]]
        self._queue[-1] = [column[..., most:] for column in self._queue[-1]]
        incoming = join_batches([*parts, incoming]) if parts else incoming
        return [*incoming, np.full(incoming[0].size, self._clock, np.int32)]

    def _end_round(self, state: State, outer: list[Array]) -> tuple[Array, Array]:
        """Stores the state after a round, and frees the lanes of points that escaped, cycled or finished the stage.

        Returns a mask of the lanes that stay in use, and the indices of the freed ones.
        """
        lanes, (done, length, rounds) = self._lanes, self._stage
        *earlier, entered_at = lanes[self._batch_columns.stop :]
        staying = self._escapes.staying(state, outer, length)
        free = [(~staying).nonzero()[0]]
        steps = done + self._clock - entered_at.take(free[0], None, None, "clip")
        self._late_escapes += int(np.count_nonzero(steps >= done + rounds // 2 * length))
        self._escapes.record(lanes[self._batch_columns], state, free[0], steps, length)
        lanes[self._state_columns] = state
        self._clock += length
        if earlier:  # A point that returns exactly to an earlier state will never escape.
            changes = (
                np.atleast_2d(state[each] != old) for each, old in zip(self._cycle_members, earlier, strict=True)
            )
            free.append((staying > functools.reduce(np.logical_or, itertools.chain(*changes))).nonzero()[0])
            staying[free[-1]] = False
        if self._clock >= self._stage.steps:
            free.append(((entered_at == self._clock - self._stage.steps) & staying).nonzero()[0])
            staying[free[-1]] = False
            self._survivors.append(take_points(lanes[self._batch_columns], free[-1]))
        return staying, np.concatenate(free)
