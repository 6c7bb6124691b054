"""The images that the TEXEL ops read."""

import functools
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..digests import digest


@dataclass(frozen=True, repr=False)
class Bitmap:
    """An immutable, hashable RGBA image that can be embedded in a graph."""

    width: int
    height: int
    rgba: bytes  # one byte per channel, bottom row first

    @classmethod
    def of(cls, pixels: NDArray[np.uint8]) -> "Bitmap":
        """Builds a bitmap from rows of RGBA pixels, top row first."""
        return cls(pixels.shape[1], pixels.shape[0], pixels[::-1].tobytes())

    @property
    def pixels(self) -> NDArray[np.uint8]:
        """Returns the rows of RGBA pixels, top row first."""
        return np.frombuffer(self.rgba, np.uint8).reshape(self.height, self.width, 4)[::-1]

    @functools.cached_property
    def key(self) -> str:
        """Returns a hash that identifies the image by its content."""
        return digest(self.width, self.rgba)

    def __repr__(self) -> str:
        return f"<Bitmap {self.key}>"

    @functools.cached_property
    def _channels(self) -> NDArray[np.uint8]:
        """Returns the pixels with shape (4, pixel count), and the bottom row first."""
        return np.ascontiguousarray(self.pixels[::-1].reshape(-1, 4).T)

    def color_at(self, place: NDArray[np.complex128]) -> NDArray[np.float64]:
        """Returns the unfiltered RGB at n points of the unit square, with shape (3, n)."""
        return self._channels[:3].take(self._texel_index(place), 1, mode="clip") / 255

    def alpha_at(self, place: NDArray[np.complex128]) -> NDArray[np.float64]:
        return self._channels[3].take(self._texel_index(place), mode="clip") / 255

    def _texel_index(self, place: NDArray[np.complex128]) -> NDArray[np.intp]:
        return (place.imag * self.height).astype(np.intp) * self.width + (place.real * self.width).astype(np.intp)
