"""Runs the graph's loops in rounds of several steps.

Testing for escape costs as much as a step, so where escape is permanent the test runs only after each round. A point's
result never depends on which other points run with it, so it does not depend on the tiling either.
"""

from __future__ import annotations

import itertools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...errors import UntranslatableError
from ...graph import Loop
from .batches import Batch, put_points, take_points
from .escapes import Escapes
from .kernels import Array
from .lanes import Lanes, LaneStage
from .overshoot import Overshoot, overshoot
from .step_programs import StepPrograms
from .stop_signal import Stop

_ROUND_LENGTHS = (1, 2, 4, 7, 14, 30, 60)  # The long ones are multiples of the commonest cycle periods.
# The costs of testing one point and of the interpreter's work for one round, in units of one op on one point.
_TEST_COST, _ROUND_COST = 3, 100_000
_FIRST_ESCAPE_RATE = 0.05  # the first guess at the fraction of points that escape per step
_SHORTEST_STAGE = 60  # in steps


@dataclass(frozen=True)
class BlockedLoop:
    """A compiled loop that steps its points in rounds. It takes a LOOP node's arguments and returns its results."""

    body: StepPrograms
    stop: Stop

    def __call__(self, *arguments: Array) -> list[Array]:
        return self.over([list(arguments)])[0]

    def over(self, tiles: list[list[Array]]) -> list[list[Array]]:
        """Runs the points of all the tiles together, and returns the loop's results for each tile."""
        if any(tile[0].size > 1 for tile in tiles):
            raise UntranslatableError("A loop's count must be the same for every point.")
        run = _LoopRun(self, tiles)
        run.advance()
        return [run.results(span) for span in itertools.starmap(slice, itertools.pairwise(run.starts))]


class _LoopRun:
    """One execution of a loop over some tiles, whose points are numbered consecutively."""

    def __init__(self, loop: BlockedLoop, tiles: list[list[Array]]) -> None:
        self._body, self._stop = loop.body, loop.stop
        self._count, self._real_dtype = max(int(tiles[0][0][0]), 0), tiles[0][0].dtype
        self._permanent = all(tile[1].all() for tile in tiles)
        self._inputs = tiles[0][Loop.FIRST_INPUT :]
        self.starts = [0, *itertools.accumulate(max(array.shape[-1] for array in tile) for tile in tiles)]
        self._overshoot = self._overshoot_for(tiles)
        self._escapes = Escapes(loop.body, self._inputs, self.starts[-1], self._overshoot)
        self._interior = [np.zeros_like(array) for array in self._escapes.state if loop.body.keep_interior]
        self._queue = [*map(self._first_batch, tiles, self.starts, self.starts[1:])]

    def _overshoot_for(self, tiles: list[list[Array]]) -> Overshoot | None:
        """Returns the table that reads escape steps from the size of z, or None if this loop cannot use one."""
        body = self._body
        if not (body.degree and self._permanent and self._count) or body.keep_escaped:
            return None
        (limit,), remainder_squared = body.limit(*self._inputs)[0], max(tile[3].max() for tile in tiles)
        return overshoot(math.sqrt(limit), body.degree, math.sqrt(remainder_squared), self._real_dtype == np.float32)

    def _first_batch(self, tile: list[Array], start: int, end: int) -> Batch:
        """Returns the batch of a tile's points that must be iterated, numbered from `start`.

        Points known to be interior are left out, unless their last state is wanted. If escape is not permanent, or the
        count is 0, points that start out of bounds are recorded as escaped and left out too.
        """
        body, interior = self._body, tile[2]
        own = itertools.compress(tile[Loop.FIRST_INPUT :], [True] * body.width + body.varying)
        batch = [np.arange(start, end), *(np.broadcast_to(array, (*array.shape[:-1], end - start)) for array in own)]
        if not body.keep_interior and interior.any():
            batch = take_points(batch, np.broadcast_to(~interior, end - start).nonzero()[0])
        if self._permanent and self._count:
            return batch
        inside = body.within(*itertools.chain(*body.unpacked(batch, self._inputs)))[0]
        outside = (~inside).nonzero()[0]
        self._escapes.record(batch, [], outside, np.zeros(outside.size, np.int32), 0)
        return take_points(batch, inside.nonzero()[0])

    def results(self, span: slice) -> list[Any]:
        """Returns a span of points' results, in the order that `Loop` gives. A state that was not kept is None."""
        steps = self._escapes.steps[span]
        at_escape: list[Any] = [array[..., span] for array in self._escapes.state] or [None] * self._body.width
        last = [left + stayed[..., span] for left, stayed in zip(at_escape, self._interior, strict=False)] or at_escape
        return [np.minimum(steps, self._count).astype(self._real_dtype), steps <= self._count, *last, *at_escape]

    def advance(self) -> None:
        """Iterates all points to the end, in stages that each double the steps taken.

        The doubling lets the cycle check find long cycles too.
        """
        done, escape_rate = 0, _FIRST_ESCAPE_RATE
        while (active_count := sum(batch[0].size for batch in self._queue)) and done < self._count:
            length = min(self._round_length(escape_rate, active_count), self._count - done)
            stage = LaneStage(done, length, min(max(done, _SHORTEST_STAGE), self._count - done) // length)
            survivors, escape_rate = Lanes(self._body, self._inputs, self._escapes, self._queue, stage).run(self._stop)
            self._queue, done = [survivors], done + stage.steps
            if survivors[0].size == self.starts[-1]:  # No point has escaped yet, so many may escape at once.
                escape_rate = _FIRST_ESCAPE_RATE * _SHORTEST_STAGE / done
        self._escapes.replay_pending()
        for batch in self._queue if self._interior else ():
            put_points(self._interior, batch[0], batch[self._body.state_columns])

    def _round_length(self, escape_rate: float, active_count: int) -> int:
        """Chooses how many steps to run between escape tests, given the fraction of points that escape per step.

        Long rounds save tests, but waste steps on points that have already escaped.
        """
        if not self._permanent:
            return 1
        cost = (_TEST_COST + _ROUND_COST / active_count) / self._body.copying_step.size
        length = next((each for each in _ROUND_LENGTHS if each * each * escape_rate > cost), _ROUND_LENGTHS[-1])
        window = self._overshoot.window if self._overshoot else 0
        return window if length < 2 * window else length
