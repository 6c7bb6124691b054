"""Blender's White Noise: Bob Jenkins' public-domain lookup3 hash over the bits of float32s."""

import numpy as np
from numpy.typing import NDArray

Words = NDArray[np.uint32]


def _rotated(word: Words, bits: int) -> Words:
    return (word << np.uint32(bits)) | (word >> np.uint32(32 - bits))


def _mixed(a: Words, b: Words, c: Words) -> tuple[Words, Words, Words]:
    for bits in (4, 6, 8, 16, 19, 4):
        a, b, c = b, c + b, (a - c) ^ _rotated(c, bits)
    return a, b, c


def _finished(a: Words, b: Words, c: Words) -> Words:
    for bits in (14, 11, 25, 16, 4, 14, 24):
        a, b, c = b, (c ^ b) - _rotated(b, bits), a
    return b


def _seeded(words: Words, key_length: int) -> Words:
    return words + np.uint32(0xDEADBEEF + 4 * key_length + 13)


def white_noise(point: NDArray[np.float64]) -> NDArray[np.float64]:
    """Red hashes the point; green and blue hash it with a fourth coordinate of 1 and 2."""
    words = point.astype(np.float32).view(np.uint32)
    a, b, c = _mixed(*_seeded(words, 4))
    extras = np.array([1, 2], np.float32).view(np.uint32)
    hashes = [_finished(*_seeded(words, 3)), *(_finished(a + extra, b, c) for extra in extras)]
    return np.stack(hashes).astype(np.float32).astype(np.float64) / 2**32
