"""PNG: sRGB colour with alpha, or data and counts as they are."""

import struct
import zlib
from typing import Any, BinaryIO, ClassVar

import numpy as np
from numpy.typing import NDArray

from ..color import srgb
from ..errors import InputError
from ..recipes.picture import Kind
from .writer import ImageWriter

_COLOR_TYPES = {1: 0, 3: 2, 4: 6}  # by channels
_SIGNATURE, _STAMP_KEYWORD = b"\x89PNG\r\n\x1a\n", b"Fractal\0"
_LARGEST_CHUNK = 2**24  # bytes; ours are far smaller
_FILTER_SUB = 1  # each byte less that of the pixel to its left
# The steps of the R2 sequence, the inverse powers of the plastic number, as shares of 2^32.
_DITHER_ACROSS, _DITHER_DOWN = np.uint32(3_242_174_889), np.uint32(2_447_445_414)
_DITHER_SPAN = 0.98  # of a level. Less than one, so a colour that is a whole level stays exactly that


class PngWriter(ImageWriter):
    name = "PNG"
    depths: ClassVar = {Kind.COLOR: (8, 16), Kind.DATA: (16, 8), Kind.COUNTS: (16, 8)}

    def _begin(self) -> None:
        self._deflate, self._top = zlib.compressobj(level=4), 0
        self.stream.write(_SIGNATURE)
        kind = _COLOR_TYPES[self.channels]
        self._chunk(b"IHDR", struct.pack(">IIBBBBB", self.width, self.height, self.depth, kind, 0, 0, 0))
        if self.kind is Kind.COLOR:
            self._chunk(b"sRGB", b"\0")

    def _write(self, rows: NDArray[Any]) -> None:
        levels = self._levels(rows).astype(f">u{self.depth // 8}", order="C")
        self._top += len(rows)
        raw = levels.view(np.uint8).reshape(len(rows), -1)
        pixel = raw.shape[1] // self.width
        lines = np.empty((len(rows), 1 + raw.shape[1]), np.uint8)
        lines[:, 0], lines[:, 1:] = _FILTER_SUB, raw
        lines[:, 1 + pixel :] -= raw[:, :-pixel]
        if data := self._deflate.compress(lines.data):
            self._chunk(b"IDAT", data)

    def finish(self) -> None:
        self._chunk(b"IDAT", self._deflate.flush())
        self._chunk(b"tEXt", _STAMP_KEYWORD + self.stamp)
        self._chunk(b"IEND", b"")

    def _levels(self, rows: NDArray[Any]) -> NDArray[Any]:
        top = 2**self.depth - 1
        if self.kind is Kind.COUNTS:
            if rows.max() > top:
                raise InputError(f"A {self.depth}-bit PNG holds counts up to {top:,}. Bake to .exr or .npy instead.")
            return rows
        linear = rows.clip(0, 1)
        if self.kind is Kind.DATA:
            return np.rint(linear * top)
        display = srgb.encode(linear, np.where)
        display *= top
        if self.depth == 8:
            display += self._dither(len(rows))[..., None]
        display[..., 3] = linear[..., 3] * top
        return np.rint(display)

    def _dither(self, height: int) -> NDArray[np.float32]:
        """Breaks up the bands of a slow gradient. It depends on the pixel's place alone, so a sequence is steady."""
        across = np.arange(self.width, dtype=np.uint32) * _DITHER_ACROSS
        down = np.arange(self._top, self._top + height, dtype=np.uint32) * _DITHER_DOWN
        return (across + down[:, None]).view(np.int32).astype(np.float32) * np.float32(_DITHER_SPAN / 2**32)

    def _chunk(self, kind: bytes, data: bytes) -> None:
        self.stream.write(struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data)))

    @classmethod
    def _is_finished(cls, file: BinaryIO, stamp: bytes) -> bool:
        if file.read(len(_SIGNATURE)) != _SIGNATURE:
            return False
        chunk, is_stamped = b"", False
        while chunk != b"IEND":
            (length,) = struct.unpack(">I", file.read(4))
            chunk = file.read(4 + min(length, _LARGEST_CHUNK))
            if file.read(4) != struct.pack(">I", zlib.crc32(chunk)):
                return False
            is_stamped |= chunk == b"tEXt" + _STAMP_KEYWORD + stamp
        return is_stamped
