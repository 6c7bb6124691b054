"""Björn Ottosson's perceptually uniform Oklab colour space. An array's last axis holds the three channels."""

import numpy as np
from numpy.typing import NDArray

Colors = NDArray[np.float64]

_TO_CONES = np.array(
    [
        [0.4122214708, 0.5363325363, 0.0514459929],
        [0.2119034982, 0.6806995451, 0.1073969566],
        [0.0883024619, 0.2817188376, 0.6299787005],
    ]
)
_TO_LAB = np.array(
    [
        [0.2104542553, 0.7936177850, -0.0040720468],
        [1.9779984951, -2.4285922050, 0.4505937099],
        [0.0259040371, 0.7827717662, -0.8086757660],
    ]
)


def from_linear(colors: Colors) -> Colors:
    return np.cbrt(colors @ _TO_CONES.T) @ _TO_LAB.T


def to_linear(colors: Colors) -> Colors:
    return (colors @ np.linalg.inv(_TO_LAB).T) ** 3 @ np.linalg.inv(_TO_CONES).T


def ring_through(keys: Colors, count: int) -> Colors:
    """Samples `count` evenly spaced colours from a closed Catmull-Rom curve through the keys, in Oklab.

    The keys and the results are linear RGB, and the results are clipped to the gamut.
    """
    index, part = np.divmod(np.arange(count) * len(keys), count)
    a, b, c, d = (from_linear(keys).take(index + step, 0, mode="wrap") for step in (-1, 0, 1, 2))
    t = (part / count)[:, None]
    return to_linear(b + t / 2 * (c - a + t * (2 * a - 5 * b + 4 * c - d + t * (3 * (b - c) + d - a)))).clip(0, 1)
