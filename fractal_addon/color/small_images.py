"""The form in which a recipe stores a user's image: a PNG in a data URI."""

import base64
import binascii
import functools
import math

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from . import png, srgb
from .png import Pixels

PREFIX = "data:image/png;base64,"
LONGEST_SIDE = 4096
_LONGEST_TEXT = 400_000  # A logo fits this at any size. A photograph is scaled down until it does.
_PIXELS_AT_ONCE = 2**20


def as_text(pixels: Pixels, most_pixels: int = LONGEST_SIDE**2) -> str:
    """Encodes an image as a PNG data URI, after cropping its transparent margins and scaling it down to fit."""
    rows, columns = (np.flatnonzero(pixels[..., 3].any(axis)) for axis in (1, 0))
    if not len(rows):
        raise InputError("The image is wholly transparent.")
    pixels = pixels[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    height, width, _ = pixels.shape
    scale = min(LONGEST_SIDE / max(width, height), math.sqrt(most_pixels / (width * height)))
    while True:
        fitting = (
            _scaled_down(pixels, max(round(width * scale), 1), max(round(height * scale), 1)) if scale < 1 else pixels
        )
        text = PREFIX + base64.b64encode(png.encode(fitting * (fitting[..., 3:] > 0))).decode()
        if fits(text):
            return text
        scale = min(scale, 1) * math.sqrt(_LONGEST_TEXT / len(text)) * 0.97


def fits(text: str) -> bool:
    """Tells whether an encoded image is small enough to be kept as it is."""
    return len(text) <= _LONGEST_TEXT and max(pixels_of(text).shape) <= LONGEST_SIDE


@functools.lru_cache(8)
def pixels_of(text: str) -> Pixels:
    """Decodes a PNG data URI. The result is cached and shared, so it must not be changed."""
    try:
        return png.decode(base64.b64decode(text.removeprefix(PREFIX)))
    except binascii.Error:
        raise InputError("The image's base64 text is damaged.") from None


def _scaled_down(pixels: Pixels, width: int, height: int) -> Pixels:
    """Shrinks an image with a box filter, averaging in linear light with premultiplied alpha."""
    linear = srgb.decode(np.linspace(0, 1, 256, dtype=np.float32), np.where)
    down, across = _box_weights(pixels.shape[0], height), _box_weights(pixels.shape[1], width)
    total, step = np.zeros((4, height, width), np.float32), _PIXELS_AT_ONCE // pixels.shape[1]
    for top in range(0, len(pixels), step):
        *colors, alpha = np.moveaxis(pixels[top : top + step], -1, 0)
        cover = alpha * np.float32(1 / 255)
        total += down[:, top : top + step] @ (np.stack([*(linear[each] * cover for each in colors), cover]) @ across.T)
    total[:3] = srgb.encode(total[:3] / np.maximum(total[3], 1e-9), np.where)
    return np.rint(np.moveaxis(total, 0, -1).clip(0, 1) * 255).astype(np.uint8)


def _box_weights(old: int, new: int) -> NDArray[np.float32]:
    """Returns a (new, old) matrix of the fraction of each new pixel that each old pixel covers, along one axis."""
    edges = (np.arange(old + 1) * (new / old) - np.arange(new)[:, None]).clip(0, 1)
    return np.diff(edges).astype(np.float32)
