"""Blender's Noise Texture: octaves of Perlin's improved noise, with gradients picked by a hash of the lattice."""

import itertools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..randomness import AMPLITUDES, gradients
from .lookup3 import hash_words
from .runs import runs

Array = NDArray[Any]

_GRADIENTS = {dimensions: np.array(gradients(dimensions), np.float32).T for dimensions in AMPLITUDES}
_CORNERS = {dimensions: np.array(list(itertools.product((0, 1), repeat=dimensions))).T for dimensions in AMPLITUDES}
_CHUNK = 24_576  # The corner values of this many points fit in the CPU cache.


def fractal_noise(detail: int, point: Array, roughness: Array, w: Array | None = None) -> Array:
    """Returns `detail` + 1 octaves of noise, normalised to 0 to 1. Giving `w` makes the noise four-dimensional."""
    if w is not None:
        point = np.stack(np.broadcast_arrays(*point, w))
    octaves = np.empty((detail + 1, point.shape[1]), np.float32)
    for start in range(0, point.shape[1], _CHUNK):
        for octave in range(detail + 1):
            octaves[octave, start : start + _CHUNK] = _perlin(point[:, start : start + _CHUNK] * 2.0**octave)
    weights = [np.maximum(roughness, 0) ** octave for octave in range(detail + 1)]
    total: Any = sum(weight * octave for weight, octave in zip(weights, octaves, strict=True))
    return total * (0.5 * AMPLITUDES[len(point)] / sum(weights)) + 0.5


def _perlin(point: Array) -> Array:
    """Returns one octave of Perlin noise, before it is scaled.

    Positions within a cell are in float32, which is as precise as Blender and twice as fast as float64.
    """
    dimensions = len(point)
    cell = np.floor(point)
    inside = (point - cell).astype(np.float32, copy=False)
    first, lengths = runs([cell])
    corners, table = _CORNERS[dimensions], _GRADIENTS[dimensions]
    lattice = cell[:, None, first].astype(np.int64) + corners[:, :, None]
    picks = hash_words(lattice.astype(np.uint32)) & np.uint32(table.shape[1] - 1)
    slopes = table.take(picks, 1)  # indexed by axis, corner and run

    values = np.repeat(-(slopes * corners[:, :, None].astype(np.float32)).sum(0), lengths, -1)
    for slope, along in zip(slopes, inside, strict=True):
        term = np.repeat(slope, lengths, -1)
        term *= along
        values += term
    for fade in inside * inside * inside * (inside * (inside * 6 - 15) + 10):
        low, values = values[: len(values) // 2], values[len(values) // 2 :]
        values -= low
        values *= fade
        values += low
    return values[0]
