"""The tables of numbers that the ENTRY op reads."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..digests import digest

IMAGE_WIDTH = 128  # In Blender an image holds the table. No texture limit there shrinks an image this narrow.
PLACE_VALUES = (65_536.0, 256.0, 1.0)  # what a unit of a texel's red, green and blue adds to its number


@dataclass(frozen=True, repr=False)
class Floats:
    """An immutable, hashable table of float32 numbers that can be embedded in a graph."""

    data: bytes

    @classmethod
    def of(cls, numbers: ArrayLike) -> "Floats":
        return cls(np.asarray(numbers, "<f4").tobytes())

    @property
    def numbers(self) -> NDArray[np.float32]:
        return np.frombuffer(self.data, "<f4")

    @functools.cached_property
    def texels(self) -> NDArray[np.float32]:
        """Returns the numbers in rows of `IMAGE_WIDTH`, each as three multiples of the `PLACE_VALUES`.

        Whole numbers below 2^24 then stay exact in EEVEE 4, which may hold an image as half floats.
        """
        rest = np.pad(self.numbers, (0, -len(self.numbers) % IMAGE_WIDTH)).reshape(-1, IMAGE_WIDTH)
        first, second, _ = PLACE_VALUES
        high, middle = np.trunc(rest / first), np.trunc(np.fmod(rest, first) / second)
        return np.dstack([high, middle, np.fmod(rest, second)])

    @functools.cached_property
    def key(self) -> str:
        """Returns a hash that identifies the table by its content."""
        return digest(self.data)

    def __repr__(self) -> str:
        return f"<Floats {self.key}>"

    def at(self, index: NDArray[Any]) -> NDArray[Any]:
        return self.numbers.take(index.astype(np.intp), mode="clip").astype(index.dtype, copy=False)
