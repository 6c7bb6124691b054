"""A paged sparse array, for a very large range of keys of which few are ever used."""

import numpy as np

from ...backends.arrays import Array

_PAGE_BITS = 4
PAGE = 1 << _PAGE_BITS


def distinct(numbers: Array, scratch: Array) -> Array:
    """Returns the index of one occurrence of each value in `numbers`, without sorting.

    It overwrites `scratch` at those values.
    """
    places = np.arange(len(numbers), dtype=np.int32)
    scratch[numbers] = places
    return np.flatnonzero(scratch.take(numbers) == places)


class SparseSamples:
    """A value and a flag for each key. Memory is allocated a page at a time, when one of its keys is first used."""

    def __init__(self, length: int) -> None:
        self._pages = np.zeros(-(-length // PAGE), np.int32)  # each page's first address, or 0 if it is unallocated
        self._used = PAGE
        self.values = np.full(PAGE, np.nan, np.float32)
        self.flags = np.zeros(PAGE, np.uint8)

    @property
    def scratch(self) -> Array:
        """Returns an int32 view of the values' own memory."""
        return self.values.view(np.int32)

    def addresses(self, keys: Array) -> Array:
        """Returns each key's index into `values` and `flags`, allocating pages as needed."""
        pages = keys >> _PAGE_BITS
        starts = self._pages.take(pages)
        if not starts.all():
            missing = pages[starts == 0]
            self._allocate(missing.take(distinct(missing, self._pages)))
            starts = self._pages.take(pages)
        addresses = keys & (PAGE - 1)
        addresses += starts
        return addresses

    def _allocate(self, pages: Array) -> None:
        self._pages[pages] = self._used + np.arange(len(pages), dtype=np.int32) * PAGE
        self._used += len(pages) * PAGE
        if self._used > (held := len(self.values)):
            for array in (self.values, self.flags):
                # Resizing in place avoids a copy that would double the memory.
                array.resize(self._used + self._used // 4, refcheck=False)
            self.values[held:] = np.nan
