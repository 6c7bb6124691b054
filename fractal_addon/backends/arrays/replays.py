"""Runs a loop in two passes if it has records: variables that escape does not depend on, such as a derivative or a sum.

The first pass counts the steps, using only the variables that escape depends on. The second sorts the points by their
counts, and steps them with no escape test. So hardly any work goes into records after a point has escaped, and none
into those of an interior point, unless its last state is wanted.
"""

import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...graph import Loop
from .batches import points_in_cache, put_points, take_points
from .kernels import Array
from .loops import BlockedLoop
from .tapes import Tape


@dataclass(frozen=True)
class ReplayedLoop(BlockedLoop):
    """A loop that first counts each point's steps with `counter`, and then replays them in full with `tape`."""

    counter: BlockedLoop
    counted: list[int]  # the indices of the loop's arguments that `counter` takes
    tape: Tape

    def over(self, tiles: list[list[Array]]) -> list[list[Array]]:
        """Runs the points of all the tiles together, in two passes if it can, and returns each tile's loop results."""
        if not all(tile[1].all() for tile in tiles):  # If escape is not permanent, every step is tested anyway.
            return super().over(tiles)
        body, sizes = self.body, [max(array.shape[-1] for array in tile) for tile in tiles]
        counts = self.counter.over([[tile[index] for index in self.counted] for tile in tiles])
        steps, escaped = (_join_tiles([each[index] for each in counts], sizes) for index in (0, 1))
        inputs, varying = tiles[0][Loop.FIRST_INPUT :], [True] * body.width + body.varying
        columns = [[tile[Loop.FIRST_INPUT + index] for tile in tiles] for index in np.flatnonzero(varying)]
        given = [each[0] if _is_shared(each) else _join_tiles(each, sizes) for each in columns]
        last = [np.zeros((*array.shape[:-1], len(steps)), array.dtype) for array in given[: body.width]]

        order = np.arange(len(steps)) if body.keep_interior else np.flatnonzero(escaped)
        lengths = steps.take(order).astype(np.uint16 if tiles[0][0][0] < 2**16 else np.int64)
        longest_first = np.argsort(lengths, kind="stable")[::-1]
        at_once = points_in_cache([*given, *last])
        for start in range(0, len(order), at_once):
            some = longest_first[start : start + at_once]
            points = order.take(some)
            state, outer = body.unpacked([points, *take_points(given, points)], inputs)
            put_points(last, points, self.tape.stepped(state, outer, lengths.take(some), self.stop.check))

        at_escape = [each * escaped for each in last] if body.keep_interior else last
        results: list[Any] = [steps, escaped, *last, *at_escape]
        spans = itertools.starmap(slice, itertools.pairwise([0, *itertools.accumulate(sizes)]))
        return [[each[..., span] for each in results] for span in spans]


def _is_shared(arrays: list[Array]) -> bool:
    """Tells whether every tile has the very same array, of a single value."""
    return arrays[0].shape[-1] == 1 and all(each is arrays[0] for each in arrays)


def _join_tiles(arrays: list[Array], sizes: list[int]) -> Array:
    """Broadcasts each tile's array to that tile's size, and concatenates them."""
    whole = (np.broadcast_to(array, (*array.shape[:-1], size)) for array, size in zip(arrays, sizes, strict=True))
    return np.concatenate([*whole], -1)
