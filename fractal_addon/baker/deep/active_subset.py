"""A subset of a batch's points that is iterated by itself, so that the other points cost nothing meanwhile."""

import numpy as np

from ...backends.arrays import Array
from .floatexp import Points

_CONSTANT = {"index", "offset", "pixel"}  # the arrays of Points that iteration never changes


def select_points(points: Points, chosen: Array) -> Points:
    return {name: values.take(chosen) for name, values in points.items()}


class ActiveSubset:
    """The points of a batch that are still being iterated. Each is written back to the batch when it is dropped."""

    def __init__(self, batch: Points, chosen: Array) -> None:
        self._batch, self._chosen = batch, chosen
        self.points = batch if len(chosen) == len(batch["index"]) else select_points(batch, chosen)

    def __len__(self) -> int:
        return len(self._chosen)

    def keep(self, are_kept: Array) -> Array | slice:
        """Keeps the marked points and writes the others back. Returns the kept points' former indices in the subset."""
        kept = np.flatnonzero(are_kept)
        if len(kept) == len(self):
            return slice(None)
        if self.points is not self._batch:
            dropped = np.flatnonzero(~are_kept)
            places = self._chosen.take(dropped)
            for name in self.points.keys() - _CONSTANT:
                self._batch[name][places] = self.points[name].take(dropped)
        self._chosen, self.points = self._chosen.take(kept), select_points(self.points, kept)
        return kept
