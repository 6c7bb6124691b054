"""A very long array of which only a little is ever used."""

import numpy as np

from ...backends.arrays import Array

_PAGE_BITS = 4
PAGE = 1 << _PAGE_BITS


def distinct(numbers: Array, scratch: Array) -> Array:
    """Where each value stands once, without sorting. It overwrites `scratch` at those values."""
    places = np.arange(len(numbers), dtype=np.int32)
    scratch[numbers] = places
    return np.flatnonzero(scratch.take(numbers) == places)


class Samples:
    """A value and a flag for each key. Memory is taken a page at a time, when a key in it is first asked for."""

    def __init__(self, length: int) -> None:
        self._pages = np.zeros(-(-length // PAGE), np.int32)  # where each starts, or 0
        self._used = PAGE
        self.values = np.full(PAGE, np.nan, np.float32)
        self.flags = np.zeros(PAGE, np.uint8)

    @property
    def scratch(self) -> Array:
        """The values' own memory, as whole numbers."""
        return self.values.view(np.int32)

    def addresses(self, keys: Array) -> Array:
        pages = keys >> _PAGE_BITS
        starts = self._pages.take(pages)
        if not starts.all():
            missing = pages[starts == 0]
            self._add(missing.take(distinct(missing, self._pages)))
            starts = self._pages.take(pages)
        addresses = keys & (PAGE - 1)
        addresses += starts
        return addresses

    def _add(self, pages: Array) -> None:
        self._pages[pages] = self._used + np.arange(len(pages), dtype=np.int32) * PAGE
        self._used += len(pages) * PAGE
        if self._used > (held := len(self.values)):
            for array in (self.values, self.flags):
                array.resize(self._used + self._used // 4, refcheck=False)  # in place, so that no copy doubles it
            self.values[held:] = np.nan
