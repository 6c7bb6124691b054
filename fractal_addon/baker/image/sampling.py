"""How many samples a bake takes in each pixel, and where."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

MOST_SAMPLES = 16  # along each side of a pixel
_FOR_EDGES = 4


class Sampling(NamedTuple):
    """A regular grid of samples in each pixel. An adaptive bake takes some of them, and only where it must."""

    side: int  # how many there are along each side
    is_adaptive: bool
    footprint: float  # the filter width of one sample, in pixels; 0 for a point

    @classmethod
    def of(cls, needs: Sequence[int | None], asked: int | None = None) -> "Sampling":
        """Chooses the sampling from each layer's `prefiltered_samples`, unless a count is `asked` for."""
        if asked:
            return cls(asked, False, 0 if asked == 1 else 1 / asked)
        filtered, has_edges = max(filter(None, needs), default=1), None in needs
        count = min(max(filtered, _FOR_EDGES * has_edges), MOST_SAMPLES)
        # An adaptive bake may take a pixel's centre alone, so a star must be as wide as a pixel.
        return cls(count, True, 1) if has_edges and filtered == 1 else cls(count, False, 1 / count)

    @property
    def offsets(self) -> list[tuple[float, float]]:
        """Returns the places of the samples within a pixel, as (across, down) fractions of it."""
        offsets = [(index + 0.5) / self.side for index in range(self.side)]
        return list(itertools.product(offsets, offsets))
