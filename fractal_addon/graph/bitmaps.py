"""A small image, which the TEXEL ops read."""

import functools
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..digests import digest


@dataclass(frozen=True, repr=False)
class Bitmap:
    width: int
    height: int
    rgba: bytes  # a byte to a channel, bottom row first

    @classmethod
    def of(cls, pixels: NDArray[np.uint8]) -> "Bitmap":
        """From rows of RGBA, top row first."""
        return cls(pixels.shape[1], pixels.shape[0], pixels[::-1].tobytes())

    @property
    def pixels(self) -> NDArray[np.uint8]:
        return np.frombuffer(self.rgba, np.uint8).reshape(self.height, self.width, 4)[::-1]

    @functools.cached_property
    def key(self) -> str:
        return digest(self.width, self.rgba)

    def __repr__(self) -> str:
        return f"<Bitmap {self.key}>"

    @functools.cached_property
    def _channels(self) -> NDArray[np.float64]:
        return np.ascontiguousarray(self.pixels[::-1].reshape(-1, 4).T) / 255

    def color_at(self, place: NDArray[np.complex128]) -> NDArray[np.float64]:
        """Shape (3, n), for n places."""
        return self._channels[:3].take(self._index(place), 1, mode="clip")

    def alpha_at(self, place: NDArray[np.complex128]) -> NDArray[np.float64]:
        return self._channels[3].take(self._index(place), mode="clip")

    def _index(self, place: NDArray[np.complex128]) -> NDArray[np.intp]:
        return (place.imag * self.height).astype(np.intp) * self.width + (place.real * self.width).astype(np.intp)
