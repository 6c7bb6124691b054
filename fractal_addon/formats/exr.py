"""The OpenEXR image format."""

import struct
import zlib
from typing import Any, BinaryIO, ClassVar

import numpy as np
from numpy.typing import NDArray

from ..recipes.picture import Kind
from .writer import ImageWriter

_MAGIC, _FILE_VERSION = 20000630, 2
_ZIP, _BLOCK_LINES = 3, 16
_PIXEL_TYPES = {16: 1, 32: 2}
_CHECKSUM = b"fractalChecksum\0int\0\4\0\0\0"  # the last attribute: a CRC of the blocks, then of their table
_LARGEST_HEADER, _BYTES_AT_ONCE = 1024, 2**20


class ExrWriter(ImageWriter):
    """A writer of OpenEXR files: linear scan lines, ZIP-compressed in blocks of sixteen."""

    name, holds_dpi = "EXR", True
    depths: ClassVar = {Kind.COLOR: (32, 16), Kind.DATA: (32, 16), Kind.COUNTS: (32,)}

    def _write_header(self) -> None:
        self._lines: list[bytes] = []
        self._offsets: list[int] = []
        names = "ABGR"[-self.channels :] if self.channels > 1 else "Y"  # The format sorts channels by name.
        channel = struct.pack("<iB3xii", _PIXEL_TYPES[self.depth], 0, 1, 1)
        window = struct.pack("<4i", 0, 0, self.width - 1, self.height - 1)
        self.stream.write(struct.pack("<ii", _MAGIC, _FILE_VERSION))
        for name, kind, value in (
            ("channels", "chlist", b"".join(name.encode() + b"\0" + channel for name in names) + b"\0"),
            ("compression", "compression", bytes([_ZIP])),
            ("dataWindow", "box2i", window),
            ("displayWindow", "box2i", window),
            ("fractal", "string", self.stamp),
            ("lineOrder", "lineOrder", b"\0"),
            ("pixelAspectRatio", "float", struct.pack("<f", 1)),
            ("screenWindowCenter", "v2f", struct.pack("<2f", 0, 0)),
            ("screenWindowWidth", "float", struct.pack("<f", 1)),
            *([("xDensity", "float", struct.pack("<f", self.dpi))] if self.dpi else []),
        ):
            self.stream.write(f"{name}\0{kind}\0".encode() + struct.pack("<i", len(value)) + value)
        self.stream.write(_CHECKSUM)
        self._checksum, self._checksum_offset = 0, self.stream.tell()
        self.stream.write(bytes(4 + 1 + _table_size(self.height)))

    def _write_rows(self, rows: NDArray[Any]) -> None:
        dtype = np.dtype(f"<f{self.depth // 8}")
        if self.kind is Kind.COLOR:  # The format uses premultiplied alpha.
            rows = np.concatenate([rows[..., :3] * rows[..., 3:], rows[..., 3:]], -1)
        planes = rows[..., ::-1].swapaxes(1, 2) if self.channels > 1 else rows
        for line in np.minimum(planes, float(np.finfo(dtype).max)).astype(dtype, order="C"):
            self._lines.append(line.tobytes())
            if len(self._lines) == _BLOCK_LINES:
                self._write_block()

    def finish(self) -> None:
        if self._lines:
            self._write_block()
        table = struct.pack(f"<{len(self._offsets)}Q", *self._offsets)
        self.stream.seek(self._checksum_offset)
        self.stream.write(struct.pack("<Ix", zlib.crc32(table, self._checksum)) + table)  # A zero ends the header.

    def _write_block(self) -> None:
        raw = b"".join(self._lines)
        self._lines.clear()
        # The format puts even bytes before odd bytes, and stores each as its difference from the one before.
        split = np.frombuffer(raw, np.uint8).reshape(-1, 2).T.flatten()
        split[1:] = np.diff(split) + np.uint8(128)
        data = min(raw, zlib.compress(split.data, level=2), key=len)  # A block that does not shrink is stored raw.
        first_line = len(self._offsets) * _BLOCK_LINES
        self._offsets.append(self.stream.tell())
        block = struct.pack("<ii", first_line, len(data)) + data
        self._checksum = zlib.crc32(block, self._checksum)
        self.stream.write(block)

    @classmethod
    def _is_finished(cls, file: BinaryIO, stamp: bytes) -> bool:
        header, found, _ = file.read(_LARGEST_HEADER).partition(_CHECKSUM)
        if not found or struct.pack("<i", len(stamp)) + stamp not in header:
            return False
        *_, last_line = struct.unpack_from("<5i", header.partition(b"dataWindow\0box2i\0")[2])
        file.seek(len(header) + len(_CHECKSUM))
        (expected,) = struct.unpack("<Ix", file.read(5))
        table, checksum = file.read(_table_size(last_line + 1)), 0
        while blocks := file.read(_BYTES_AT_ONCE):
            checksum = zlib.crc32(blocks, checksum)
        return zlib.crc32(table, checksum) == expected


def _table_size(height: int) -> int:
    """Returns the size in bytes of the table of block offsets."""
    return 8 * -(-height // _BLOCK_LINES)
