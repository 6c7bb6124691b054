"""PNG: sRGB colour with alpha, or data and counts as they are."""

import struct
import zlib
from typing import Any, BinaryIO, ClassVar

import numpy as np
from numpy.typing import NDArray

from ..color import png, srgb
from ..errors import InputError
from ..recipes.picture import Kind
from .writer import ImageWriter

_STAMP_KEYWORD = b"Fractal\0"
_LARGEST_CHUNK = 2**24  # bytes; ours are far smaller
# The steps of the R2 sequence, the inverse powers of the plastic number, as shares of 2^32.
_DITHER_ACROSS, _DITHER_DOWN = np.uint32(3_242_174_889), np.uint32(2_447_445_414)
_DITHER_SPAN = 0.98  # of a level. Less than one, so a colour that is a whole level stays exactly that


class PngWriter(ImageWriter):
    name = "PNG"
    depths: ClassVar = {Kind.COLOR: (8, 16), Kind.DATA: (16, 8), Kind.COUNTS: (16, 8)}

    def _begin(self) -> None:
        self._deflate, self._top = zlib.compressobj(level=4), 0
        self.stream.write(png.header(self.width, self.height, self.depth, self.channels))
        if self.kind is Kind.COLOR:
            self._chunk(b"sRGB", b"\0")

    def _write(self, rows: NDArray[Any]) -> None:
        levels = self._levels(rows).astype(f">u{self.depth // 8}", order="C")
        self._top += len(rows)
        raw = levels.view(np.uint8).reshape(len(rows), -1)
        if data := self._deflate.compress(png.lines(raw, raw.shape[1] // self.width).data):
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
        self.stream.write(png.chunk(kind, data))

    @classmethod
    def _is_finished(cls, file: BinaryIO, stamp: bytes) -> bool:
        if file.read(len(png.SIGNATURE)) != png.SIGNATURE:
            return False
        chunk, is_stamped = b"", False
        while chunk != b"IEND":
            (length,) = struct.unpack(">I", file.read(4))
            chunk = file.read(4 + min(length, _LARGEST_CHUNK))
            if file.read(4) != struct.pack(">I", zlib.crc32(chunk)):
                return False
            is_stamped |= chunk == b"tEXt" + _STAMP_KEYWORD + stamp
        return is_stamped
