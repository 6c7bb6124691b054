"""What the searches share about their small bakes."""

from collections.abc import Generator
from typing import TypeVar

import numpy as np

from ..backends.arrays import Array
from ..baker import streaming
from ..baker.image.job import Job, Rows
from ..recipes.layer import LayerRecipe
from ..recipes.recipe import Recipe

T = TypeVar("T")
Drawn = TypeVar("Drawn", Recipe, LayerRecipe)
Search = Generator[float, None, T]  # yields the share that is done, often, and returns what it found

_FEWEST_OUTSIDE = 30


def pixel_places(side: int) -> Array:
    """Of a square picture, from its middle and in pictures, top row first."""
    line = (np.arange(side) + 0.5) / side - 0.5
    return line - 1j * line[:, None]


def stopped_at(drawn: Drawn, steps: int) -> Drawn:
    return drawn.replace(iterations=steps, iterations_per_zoom=0)


def baked(job: Job, done: int = 0, total: float = 1) -> Search[Rows]:
    """One of `total` bakes, of which some are `done`."""
    bands: list[Rows] = []
    yield from ((done + share) / total for share in streaming(job, bands.append))
    return np.concatenate(bands)


def outside(surveyed: Array) -> Array | None:
    """The values of the points that escape, unless they are too few to judge by."""
    found = surveyed[~np.isnan(surveyed)]
    return found if len(found) >= _FEWEST_OUTSIDE else None
