"""Some of a batch's points, taken out so that the others cost nothing while these go on."""

import numpy as np

from ...backends.arrays import Array
from .floatexp import Points

_CONSTANT = {"index", "offset", "pixel"}


def picked(points: Points, chosen: Array) -> Points:
    return {name: values.take(chosen) for name, values in points.items()}


class ActiveSubset:
    def __init__(self, batch: Points, chosen: Array) -> None:
        self._batch, self._chosen = batch, chosen
        self.points = batch if len(chosen) == len(batch["index"]) else picked(batch, chosen)

    def __len__(self) -> int:
        return len(self._chosen)

    def keep(self, are_kept: Array) -> Array | slice:
        """Puts the others back in the batch. Returns the places that the kept ones had."""
        kept = np.flatnonzero(are_kept)
        if len(kept) == len(self):
            return slice(None)
        if self.points is not self._batch:
            dropped = np.flatnonzero(~are_kept)
            places = self._chosen.take(dropped)
            for name in self.points.keys() - _CONSTANT:
                self._batch[name][places] = self.points[name].take(dropped)
        self._chosen, self.points = self._chosen.take(kept), picked(self.points, kept)
        return kept
