"""PNG: sRGB colour with alpha, or counts as grey levels."""

import struct
import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import srgb
from ..errors import InputError
from .writer import ImageWriter

_GREY, _RGBA = 0, 6
_FILTER_SUB = 1  # each byte less that of the pixel to its left


class PngWriter(ImageWriter):
    name = "PNG"
    color_depths = (8, 16)
    count_depths = (16, 8)

    def _begin(self) -> None:
        self._deflate = zlib.compressobj(level=4)
        self.stream.write(b"\x89PNG\r\n\x1a\n")
        kind = _RGBA if self.is_color else _GREY
        self._chunk(b"IHDR", struct.pack(">IIBBBBB", self.width, self.height, self.depth, kind, 0, 0, 0))
        if self.is_color:
            self._chunk(b"sRGB", b"\0")

    def write(self, rows: NDArray[Any]) -> None:
        levels = self._levels(rows).astype(f">u{self.depth // 8}", order="C")
        raw = levels.view(np.uint8).reshape(len(rows), -1)
        pixel = raw.shape[1] // self.width
        lines = np.empty((len(rows), 1 + raw.shape[1]), np.uint8)
        lines[:, 0], lines[:, 1:] = _FILTER_SUB, raw
        lines[:, 1 + pixel :] -= raw[:, :-pixel]
        if data := self._deflate.compress(lines.data):
            self._chunk(b"IDAT", data)

    def finish(self) -> None:
        self._chunk(b"IDAT", self._deflate.flush())
        self._chunk(b"IEND", b"")

    def _levels(self, rows: NDArray[Any]) -> NDArray[Any]:
        top = 2**self.depth - 1
        if not self.is_color:
            if rows.max() > top:
                raise InputError(f"A {self.depth}-bit PNG holds counts up to {top:,}. Bake to .exr or .npy instead.")
            return rows
        linear = rows.clip(0, 1)
        display = srgb.encode(linear, np.where)
        display[..., 3] = linear[..., 3]
        return np.rint(display * top)

    def _chunk(self, kind: bytes, data: bytes) -> None:
        self.stream.write(struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data)))
