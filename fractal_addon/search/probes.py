"""Helpers for the small test bakes that the searches make."""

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
Search = Generator[float, None, T]  # A search often yields its progress from 0 to 1, and returns its result.

_FEWEST_OUTSIDE = 30


def pixel_places(side: int) -> Array:
    """Returns a square picture's pixel centres, top row first, measured from its middle in units of its side."""
    line = (np.arange(side) + 0.5) / side - 0.5
    return line - 1j * line[:, None]


def stopped_at(drawn: Drawn, steps: int) -> Drawn:
    """Returns a copy whose iteration limit is exactly `steps`, at any zoom."""
    return drawn.replace(iterations=steps, iterations_per_zoom=0)


def capped(recipe: Recipe, most: int) -> Recipe:
    """Returns a copy that takes at most `most` steps, for quick test bakes."""
    return stopped_at(recipe, min(recipe.most_steps, most))


def baked(job: Job, done: int = 0, total: float = 1) -> Search[Rows]:
    """Bakes a job and returns its pixels. Progress counts it as one of `total` bakes, with `done` finished."""
    bands: list[Rows] = []
    yield from ((done + share) / total for share in streaming(job, bands.append))
    return np.concatenate(bands)


def outside(surveyed: Array) -> Array | None:
    """Returns the values of the points that escape, or None if they are too few to judge by."""
    found = surveyed[~np.isnan(surveyed)]
    return found if len(found) >= _FEWEST_OUTSIDE else None
