"""Loops in rounds of steps.

Testing for escape costs as much as a step, so where escape is permanent a round of steps runs untested.
A point's path never depends on its company, so neither does the result depend on tiling.
"""

from __future__ import annotations

import itertools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...errors import UntranslatableError
from ...graph import Loop
from .batches import Batch, picked, put
from .escapes import Escapes
from .kernels import Array
from .lanes import Lanes, LaneStage
from .overshoot import Overshoot, overshoot
from .step_programs import StepPrograms
from .stop_signal import Stop

_ROUND_LENGTHS = (1, 2, 4, 7, 14, 30, 60)  # the long ones are multiples of the commonest periods
_TEST_COST, _ROUND_COST = 3, 100_000  # for each point, and for the interpreter; in ops on one point
_FIRST_LEAVING = 0.05  # of the points, at each step
_SHORTEST_STAGE = 60  # steps


@dataclass(frozen=True)
class BlockedLoop:
    body: StepPrograms
    stop: Stop

    def __call__(self, *arguments: Array) -> list[Array]:
        return self.over([list(arguments)])[0]

    def over(self, tiles: list[list[Array]]) -> list[list[Array]]:
        """The results for each tile's arguments."""
        if any(tile[0].size > 1 for tile in tiles):
            raise UntranslatableError("A loop's count must be the same for every point.")
        run = _Run(self, tiles)
        run.advance()
        return [run.results(span) for span in itertools.starmap(slice, itertools.pairwise(run.starts))]


class _Run:
    def __init__(self, loop: BlockedLoop, tiles: list[list[Array]]) -> None:
        self._body, self._stop = loop.body, loop.stop
        self._count, self._real = max(int(tiles[0][0][0]), 0), tiles[0][0].dtype
        self._permanent = all(tile[1].all() for tile in tiles)
        self._inputs = tiles[0][Loop.FIRST_INPUT :]
        self.starts = [0, *itertools.accumulate(max(array.shape[-1] for array in tile) for tile in tiles)]
        self._overshoot = self._overshoot_for(tiles)
        self._escapes = Escapes(loop.body, self._inputs, self.starts[-1], self._overshoot)
        self._interior = [np.zeros_like(array) for array in self._escapes.state if loop.body.keep_interior]
        self._queue = [*map(self._entering, tiles, self.starts, self.starts[1:])]

    def _overshoot_for(self, tiles: list[list[Array]]) -> Overshoot | None:
        body = self._body
        if not (body.degree and self._permanent and self._count) or body.keep_escaped:
            return None
        (limit,), remainder_squared = body.limit(*self._inputs)[0], max(tile[3].max() for tile in tiles)
        return overshoot(math.sqrt(limit), body.degree, math.sqrt(remainder_squared), self._real == np.float32)

    def _entering(self, tile: list[Array], start: int, end: int) -> Batch:
        body, interior = self._body, tile[2]
        own = itertools.compress(tile[Loop.FIRST_INPUT :], [True] * body.width + body.varying)
        batch = [np.arange(start, end), *(np.broadcast_to(array, (*array.shape[:-1], end - start)) for array in own)]
        if not body.keep_interior and interior.any():
            batch = picked(batch, np.broadcast_to(~interior, end - start).nonzero()[0])
        if self._permanent and self._count:
            return batch
        inside = body.within(*itertools.chain(*body.unpacked(batch, self._inputs)))[0]
        outside = (~inside).nonzero()[0]
        self._escapes.note(batch, [], outside, np.zeros(outside.size, np.int32), 0)
        return picked(batch, inside.nonzero()[0])

    def results(self, span: slice) -> list[Any]:
        steps = self._escapes.steps[span]
        at_escape: list[Any] = [array[..., span] for array in self._escapes.state] or [None] * self._body.width
        last = [left + stayed[..., span] for left, stayed in zip(at_escape, self._interior, strict=False)] or at_escape
        return [np.minimum(steps, self._count).astype(self._real), steps <= self._count, *last, *at_escape]

    def advance(self) -> None:
        """In stages that each double the steps taken, so that a cycle of any length is met."""
        done, leaving = 0, _FIRST_LEAVING
        while (going := sum(batch[0].size for batch in self._queue)) and done < self._count:
            length = min(self._round_length(leaving, going), self._count - done)
            stage = LaneStage(done, length, min(max(done, _SHORTEST_STAGE), self._count - done) // length)
            through, leaving = Lanes(self._body, self._inputs, self._escapes, self._queue, stage).run(self._stop)
            self._queue, done = [through], done + stage.steps
            if through[0].size == self.starts[-1]:  # none has left yet, so many are apt to leave at once
                leaving = _FIRST_LEAVING * _SHORTEST_STAGE / done
        self._escapes.settle()
        for batch in self._queue if self._interior else ():
            put(self._interior, batch[0], batch[self._body.members])

    def _round_length(self, leaving: float, going: int) -> int:
        """Given the share of points that leave at each step. Long rounds save tests, and waste steps on leavers."""
        if not self._permanent:
            return 1
        cost = (_TEST_COST + _ROUND_COST / going) / self._body.sparing_step.size
        length = next((each for each in _ROUND_LENGTHS if each * each * leaving > cost), _ROUND_LENGTHS[-1])
        window = self._overshoot.window if self._overshoot else 0
        return window if length < 2 * window else length
