"""When points left a loop, and in what state, given the round of steps in which they did."""

import collections

import numpy as np

from .batches import Batch, joined, picked, put
from .kernels import Array
from .overshoot import Overshoot
from .step_programs import State, StepPrograms

_REPLAYED_AT_ONCE = 90_000
_FEW = 300  # leavers, which it is quicker to replay with others than to read


class Escapes:
    """The step of escape is read from the overshoot, if that is given. Otherwise the round is replayed."""

    def __init__(self, body: StepPrograms, inputs: list[Array], total: int, overshoot: Overshoot | None) -> None:
        self._body, self._inputs, self._overshoot = body, inputs, overshoot
        self.steps = np.full(total, np.iinfo(np.int32).max, np.int32)  # past any count, unless it escapes
        kept = inputs[: body.width] if body.keep_escaped else []
        self.state = [np.zeros((*array.shape[:-1], total), array.dtype) for array in kept]
        self._replays: dict[int, list[Batch]] = collections.defaultdict(list)  # by their length
        self._waiting = 0

    def staying(self, state: State, outer: list[Array], length: int) -> Array:
        """Which points are not yet known to escape, after a round of `length`."""
        overshoot = self._reader(length)
        return overshoot.is_undecided(state[0]) if overshoot else self._body.within(*state, *outer)[0]

    def note(self, before: Batch, after: State, left: Array, done: Array, length: int) -> None:
        """Those at the places `left` had taken `done` steps before this round of `length`."""
        overshoot = self._reader(length)
        if overshoot and left.size > _FEW:
            since = overshoot.steps_since_escape(after[0].take(left, None, None, "clip"))
            self.steps[before[0].take(left, None, None, "clip")] = done + (length - since)
            left, done = picked([left, done], (since > length).nonzero()[0])  # unreadable, or out from the start
        if left.size:
            self._replays[length + (overshoot.foresight if overshoot else 0)].append([*picked(before, left), done])
            self._waiting += left.size
            if self._waiting >= _REPLAYED_AT_ONCE:
                self.settle()

    def settle(self) -> None:
        for length, batches in self._replays.items():
            self._bisect(joined(batches), length)
        self._replays.clear()
        self._waiting = 0

    def _reader(self, length: int) -> Overshoot | None:
        """After a longer round, most leavers are past float64."""
        return self._overshoot if self._overshoot and length <= self._overshoot.window else None

    def _bisect(self, batch: Batch, length: int) -> None:
        body, points, done = self._body, batch[0], batch[-1]
        state, outer = body.unpacked(batch, self._inputs)
        if length and not done.all():  # some may have been out of bounds from the start
            moved = body.within(*state, *outer)[0]
            if not moved.all():
                self._bisect(picked(batch, (~moved).nonzero()[0]), 0)
                self._bisect(picked(batch, moved.nonzero()[0]), length)
                return
        lasted = np.zeros(points.size, np.uint8)
        for power in reversed(range(max(length - 1, 0).bit_length())):
            ahead = body.stepped(state, outer, 2**power)
            inside = body.within(*ahead, *outer)[0]
            lasted += lasted
            lasted += inside.view(np.uint8)
            if power or body.keep_escaped:
                state = [np.where(inside, new, old) for new, old in zip(ahead, state, strict=True)]
        self.steps[points] = done + (lasted + np.uint8(length > 0))
        if body.keep_escaped:
            put(self.state, points, body.stepped(state, outer, min(length, 1)))
