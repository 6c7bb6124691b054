"""Bob Jenkins' public-domain lookup3 hash, which Blender's noises are built on."""

import functools

import numpy as np
from numpy.typing import NDArray

from ..randomness import FINAL_ROTATIONS, MIX_ROTATIONS, salt

Words = NDArray[np.uint32]


def _rotated(word: Words, bits: int) -> Words:
    return (word << np.uint32(bits)) | (word >> np.uint32(32 - bits))


def _mixed(a: Words, b: Words, c: Words) -> tuple[Words, Words, Words]:
    """Applies lookup3's `mix` rounds to the three words."""
    for bits in MIX_ROTATIONS:
        a, b, c = b, c + b, (a - c) ^ _rotated(c, bits)
    return a, b, c


def _finished(a: Words, b: Words, c: Words) -> Words:
    """Applies lookup3's `final` rounds, and returns the hash."""
    for bits in FINAL_ROTATIONS:
        a, b, c = b, (c ^ b) - _rotated(b, bits), a
    return b


def hash_words(words: Words) -> Words:
    """Returns one hash for each column of three or four words."""
    a, b, c = words[:3] + np.uint32(salt(len(words)))
    if len(words) == 4:
        a, b, c = _mixed(a, b, c)
        a = a + words[3]
    return _finished(a, b, c)


def object_random(name: str) -> float:
    """Returns the Random output of Blender's Object Info node for an object of this name, if it is no instance."""
    text = functools.reduce(lambda total, byte: (total * 37 + byte) % 2**32, name.encode(), 0)
    a, b, c = np.array([[text], [0], [0]], np.uint32) + np.uint32(salt(2))
    return float(_finished(a, b, c)[0] / (2**32 - 1))


def white_noise(point: NDArray[np.float64]) -> NDArray[np.float64]:
    """Returns the colour of Blender's White Noise Texture at each point.

    Red hashes the point. Green and blue hash it with a fourth coordinate of 1 and 2.
    """
    words = point.astype(np.float32).view(np.uint32)
    a, b, c = _mixed(*(words + np.uint32(salt(4))))
    extras = np.array([1, 2], np.float32).view(np.uint32).reshape(2, *[1] * a.ndim)
    return np.stack([hash_words(words), *_finished(a + extras, b, c)]).astype(np.float32).astype(point.dtype) * 2.0**-32
