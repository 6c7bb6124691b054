"""Finds the exact step at which each point escaped, and its state then, from the round of steps in which it did."""

import collections

import numpy as np

from .batches import Batch, join_batches, put_points, take_points
from .kernels import Array
from .overshoot import Overshoot
from .step_programs import State, StepPrograms

_REPLAYED_AT_ONCE = 24_000
_FEW = 300  # If no more points than this escape in a round, replaying them is faster than reading their overshoot.


class Escapes:
    """The escape step of every point in a loop, and its state at escape if that is wanted.

    The step is read from the size of z if an `Overshoot` is given. Otherwise the round is replayed.
    """

    def __init__(self, body: StepPrograms, inputs: list[Array], total: int, overshoot: Overshoot | None) -> None:
        self._body, self._inputs, self._overshoot = body, inputs, overshoot
        self.steps = np.full(total, np.iinfo(np.int32).max, np.int32)  # Points that never escape keep this value.
        kept = inputs[: body.width] if body.keep_escaped else []
        self.state = [np.zeros((*array.shape[:-1], total), array.dtype) for array in kept]
        self._replays: dict[int, list[Batch]] = collections.defaultdict(list)  # keyed by the number of steps to replay
        self._pending_count = 0

    def staying(self, state: State, outer: list[Array], length: int) -> Array:
        """Returns a mask of the points that are not yet known to escape, after a round of `length` steps."""
        overshoot = self._overshoot_after(length)
        return overshoot.is_undecided(state[0]) if overshoot else self._body.within(*state, *outer)[0]

    def record(self, before: Batch, after: State, left: Array, done: Array, length: int) -> None:
        """Records that the points at the indices `left` escape, and reads their steps or queues them for a replay.

        They had taken `done` steps before this round of `length` steps. `before` and `after` are from its two ends.
        """
        overshoot = self._overshoot_after(length)
        if overshoot and left.size > _FEW:
            since = overshoot.steps_since_escape(after[0].take(left, None, None, "clip"))
            self.steps[before[0].take(left, None, None, "clip")] = done + (length - since)
            # Replay the points whose size is unreadable, or that were out of bounds from the start.
            left, done = take_points([left, done], (since > length).nonzero()[0])
        if left.size:
            self._replays[length + (overshoot.most_steps_to_escape if overshoot else 0)].append(
                [*take_points(before, left), done]
            )
            self._pending_count += left.size
            if self._pending_count >= _REPLAYED_AT_ONCE:
                self.replay_pending()

    def replay_pending(self) -> None:
        for length, batches in self._replays.items():
            self._bisect(join_batches(batches), length)
        self._replays.clear()
        self._pending_count = 0

    def _overshoot_after(self, length: int) -> Overshoot | None:
        """Returns the overshoot table, unless the round is so long that most escaped points have overflowed."""
        return self._overshoot if self._overshoot and length <= self._overshoot.window else None

    def _bisect(self, batch: Batch, length: int) -> None:
        """Finds each point's escape step by a binary search over a round of `length` steps, and stores the result."""
        body, points, done = self._body, batch[0], batch[-1]
        state, outer = body.unpacked(batch, self._inputs)
        if length and not done.all():  # Some points may have been out of bounds from the start.
            moved = body.within(*state, *outer)[0]
            if not moved.all():
                self._bisect(take_points(batch, (~moved).nonzero()[0]), 0)
                self._bisect(take_points(batch, moved.nonzero()[0]), length)
                return
        steps_inside = np.zeros(points.size, np.uint8)
        for power in reversed(range(max(length - 1, 0).bit_length())):
            ahead = body.stepped(state, outer, 2**power)
            inside = body.within(*ahead, *outer)[0]
            steps_inside += steps_inside
            steps_inside += inside.view(np.uint8)
            if power or body.keep_escaped:
                state = [np.where(inside, new, old) for new, old in zip(ahead, state, strict=True)]
        self.steps[points] = done + (steps_inside + np.uint8(length > 0))
        if body.keep_escaped:
            put_points(self.state, points, body.stepped(state, outer, min(length, 1)))
