"""The PNG image format, written a few rows at a time."""

import struct
import zlib
from typing import Any, BinaryIO, ClassVar

import numpy as np
from numpy.typing import NDArray

from ..color import png, srgb
from ..errors import InputError
from ..recipes.picture import Kind
from .paper import MM_PER_INCH
from .writer import ImageWriter

_STAMP_KEYWORD = b"Fractal\0"
_LARGEST_CHUNK = 2**24  # The most bytes to read for one chunk. Ours are far smaller.
_DATA_CHUNK = 2**18  # A fixed size keeps the file the same, however its rows arrive.
# These are the steps of the R2 sequence (the inverse powers of the plastic number), as fractions of 2^32.
_DITHER_ACROSS, _DITHER_DOWN = np.uint32(3_242_174_889), np.uint32(2_447_445_414)
# The dither spans a little less than one level, so a colour that is exactly on a level is not changed.
_DITHER_SPAN = 0.98


class PngWriter(ImageWriter):
    """A writer of PNG files: sRGB colour with alpha, or data and counts without any colour transform."""

    name, holds_dpi = "PNG", True
    depths: ClassVar = {Kind.COLOR: (8, 16), Kind.DATA: (16, 8), Kind.COUNTS: (16, 8)}

    def _write_header(self) -> None:
        self._deflate, self._top, self._unwritten = zlib.compressobj(level=4), 0, bytearray()
        self.stream.write(png.header(self.width, self.height, self.depth, self.channels))
        if self.kind is Kind.COLOR:
            self._write_chunk(b"sRGB", b"\0")
        if self.dpi:
            per_metre = round(self.dpi * 1000 / MM_PER_INCH)
            self._write_chunk(b"pHYs", struct.pack(">IIB", per_metre, per_metre, 1))

    def _write_rows(self, rows: NDArray[Any]) -> None:
        levels = self._quantize(rows).astype(f">u{self.depth // 8}", order="C")
        self._top += len(rows)
        raw = levels.view(np.uint8).reshape(len(rows), -1)
        self._unwritten += self._deflate.compress(png.lines(raw, raw.shape[1] // self.width).data)
        while len(self._unwritten) > _DATA_CHUNK:
            self._write_chunk(b"IDAT", bytes(self._unwritten[:_DATA_CHUNK]))
            del self._unwritten[:_DATA_CHUNK]

    def finish(self) -> None:
        self._write_chunk(b"IDAT", bytes(self._unwritten) + self._deflate.flush())
        self._write_chunk(b"tEXt", _STAMP_KEYWORD + self.stamp)
        self._write_chunk(b"IEND", b"")

    def _quantize(self, rows: NDArray[Any]) -> NDArray[Any]:
        """Quantises rows to the file's integer levels. Colour is encoded as sRGB, and dithered at 8 bits."""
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
        """Returns dither offsets for the next rows, which break up the banding of a slow gradient.

        They depend only on the pixel's position, so a sequence does not flicker.
        """
        across = np.arange(self.width, dtype=np.uint32) * _DITHER_ACROSS
        down = np.arange(self._top, self._top + height, dtype=np.uint32) * _DITHER_DOWN
        return (across + down[:, None]).view(np.int32).astype(np.float32) * np.float32(_DITHER_SPAN / 2**32)

    def _write_chunk(self, kind: bytes, data: bytes) -> None:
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
