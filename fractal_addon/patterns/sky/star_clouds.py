"""Random 3D positions for the stars in and around a volume, measured in the volume's radii."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_OUTER_STARS, _FARTHEST = 2400, 5
_INNER_STARS = 900


class StarCloud(NamedTuple):
    """A set of stars as points in space."""

    places: NDArray[np.float64]  # shape (n, 3)
    random_values: NDArray[np.float64]  # shape (n, 3); random numbers that set each star's light, like a sky cell's


def star_cloud(half_height: float, seed: int) -> StarCloud:
    """Scatters stars around a volume and inside it.

    The inner stars crowd toward the middle, and toward the plane of a flat volume.
    """
    rng = np.random.RandomState(seed)  # the legacy generator, whose sequence never changes
    directions = rng.normal(size=(_OUTER_STARS, 3))
    around = directions * (
        _FARTHEST * rng.random((_OUTER_STARS, 1)) ** 0.5 / np.linalg.norm(directions, axis=1)[:, None]
    )
    within = rng.normal(size=(_INNER_STARS, 3)) * rng.uniform(0.15, 0.5, (_INNER_STARS, 1)) * (1, 1, half_height**1.5)
    return StarCloud(np.vstack([around, within]), rng.random((_OUTER_STARS + _INNER_STARS, 3)))
