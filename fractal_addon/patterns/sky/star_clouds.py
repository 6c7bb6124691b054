"""Where the stars in and around a volume lie, in its radii."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_AROUND, _FARTHEST = 2400, 5
_WITHIN = 900


class StarCloud(NamedTuple):
    places: NDArray[np.float64]  # shape (n, 3)
    luck: NDArray[np.float64]  # likewise. It gives each its light, as a cell's random numbers do in the sky


def star_cloud(half_height: float, seed: int) -> StarCloud:
    """Those within crowd toward the middle, and toward the plane of a flat volume."""
    chance = np.random.RandomState(seed)  # whose numbers never change
    directions = chance.normal(size=(_AROUND, 3))
    around = directions * (_FARTHEST * chance.random((_AROUND, 1)) ** 0.5 / np.linalg.norm(directions, axis=1)[:, None])
    within = chance.normal(size=(_WITHIN, 3)) * chance.uniform(0.15, 0.5, (_WITHIN, 1)) * (1, 1, half_height**1.5)
    return StarCloud(np.vstack([around, within]), chance.random((_AROUND + _WITHIN, 3)))
