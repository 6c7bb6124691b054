"""The colour tags of an H.264 video in an MP4 file, stored in its sequence parameter set (ITU-T H.264, Annex E)."""

import re
import struct
from collections.abc import Iterator
from pathlib import Path

from ..errors import FractalError

BT_709, BT_601 = 1, 6  # the standard's codes for the matrices that turn RGB into YCbCr
_UNSPECIFIED_FORMAT, _REC_709_PRIMARIES, _SRGB_CURVE = 5, 1, 13
_EXPLICIT_ASPECT = 255
_PLAIN_PROFILES = (66, 77, 88)  # Other profiles have extra fields that say how chroma is sampled.
# These nested boxes lead to the parameter set. Each is listed with the number of bytes before its contents.
_BOX_PATH = {b"trak": 8, b"mdia": 8, b"minf": 8, b"stbl": 8, b"stsd": 16, b"avc1": 86, b"avcC": 14}


def has_color_tags(path: Path) -> bool:
    _, index = _read_index(path)
    bits = _bits_of(index[_find_parameters(index)[1]])
    start = _start_of_signal_type(bits)
    return bits[start] == bits[start + 5] == "1"


def add_color_tags(path: Path, matrix: int) -> None:
    """Tags an untagged video, in place, as holding sRGB colours coded in the limited range by this matrix."""
    offset, index = _read_index(path)
    boxes, span = _find_parameters(index)
    bits = _bits_of(index[span]).rstrip("0")  # The set ends in a 1 bit, and is then padded with zeros.
    start = _start_of_signal_type(bits)
    tags = f"1{_UNSPECIFIED_FORMAT:03b}01{_REC_709_PRIMARIES:08b}{_SRGB_CURVE:08b}{matrix:08b}"
    tagged = _bytes_of(bits[:start] + tags + bits[start + (6 if bits[start] == "1" else 1) :])
    growth = len(tagged) - (span.stop - span.start)
    index[span.start - 2 : span.stop] = struct.pack(">H", len(tagged)) + tagged
    for box in boxes:
        struct.pack_into(">I", index, box, struct.unpack_from(">I", index, box)[0] + growth)
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(index)


def _read_index(path: Path) -> tuple[int, bytearray]:
    """Returns the file offset and the bytes of the moov box, which is the video's index.

    The box must come last in the file, so that it can grow without moving the frames.
    """
    with path.open("rb") as file:
        offset = 0
        while len(header := file.read(16)) == 16:
            size, kind, long_size = struct.unpack(">I4sQ", header)
            if kind == b"moov" and offset + size == path.stat().st_size:
                return offset, bytearray(header + file.read())
            offset = file.seek(offset + max(long_size if size == 1 else size, 8))
    raise FractalError("The encoder's MP4 file does not end with its index.")


def _find_parameters(index: bytearray) -> tuple[list[int], slice]:
    """Returns the offsets of the boxes that enclose the parameter set, and the slice that holds the set itself."""
    boxes, start, end = [0], 8, len(index)
    for wanted, header in _BOX_PATH.items():
        box = next((each for each in _boxes(index, start, end) if index[each + 4 : each + 8] == wanted), None)
        if box is None:
            raise FractalError("The encoder's MP4 file holds no H.264 video.")
        boxes.append(box)
        start, end = box + header, box + struct.unpack_from(">I", index, box)[0]
    return boxes, slice(start + 2, start + 2 + struct.unpack_from(">H", index, start)[0])


def _boxes(index: bytearray, start: int, end: int) -> Iterator[int]:
    """Yields the offset of each sibling box between `start` and `end`."""
    while start < end:
        yield start
        start += max(struct.unpack_from(">I", index, start)[0], 8)


def _bits_of(escaped: bytearray) -> str:
    """Returns H.264 data as a string of bits, without its emulation prevention bytes.

    H.264 inserts a 3 after two zero bytes, so that no data looks like the start code of a unit.
    """
    return "".join(f"{byte:08b}" for byte in escaped.replace(b"\0\0\3", b"\0\0"))


def _bytes_of(bits: str) -> bytes:
    """Packs a string of bits into bytes, and inserts H.264's emulation prevention bytes."""
    plain = bytes(int(bits[start : start + 8].ljust(8, "0"), 2) for start in range(0, len(bits), 8))
    return re.sub(b"\0\0(?=[\0-\3])", b"\0\0\3", plain)


class _BitReader:
    """A cursor that reads H.264 fields from a string of bits."""

    def __init__(self, bits: str) -> None:
        self._bits, self.position = bits, 0

    def fixed(self, count: int = 1) -> int:
        """Reads an unsigned integer of `count` bits."""
        self.position += count
        return int(self._bits[self.position - count : self.position], 2)

    def golomb(self, count: int = 1) -> int:
        """Reads `count` exponential-Golomb numbers, and returns the last."""
        numbers = [self.fixed(2 * (self._bits.index("1", self.position) - self.position) + 1) for _ in range(count)]
        return numbers[-1] - 1


def _start_of_signal_type(bits: str) -> int:
    """Returns the bit position of video_signal_type_present_flag, by skipping earlier fields as x264 writes them."""
    read = _BitReader(bits)
    _, profile, _ = read.fixed(8), read.fixed(8), read.fixed(16)  # the unit's type, its profile and its level
    read.golomb()  # the set's number
    has_scaling_lists = False
    if profile not in _PLAIN_PROFILES:
        if read.golomb() == 3:  # chroma at full resolution, which may be in separate planes
            read.fixed()
        read.golomb(2)  # the bit depths
        has_scaling_lists = bool(read.fixed(2) & 1)
    order = read.golomb(2)  # the width of a frame's number, then how frames are ordered
    read.golomb(2 if order == 0 else 1)  # the width of that order's count, and the number of reference frames
    read.fixed()  # whether frame numbers have gaps
    read.golomb(2)  # the picture's size
    read.fixed(1 if read.fixed() else 2)  # interlacing, and how motion is inferred
    if read.fixed():
        read.golomb(4)  # cropping
    if has_scaling_lists or order == 1 or not read.fixed():
        raise FractalError("The encoder's H.264 video has a form that cannot be given color tags.")
    if read.fixed() and read.fixed(8) == _EXPLICIT_ASPECT:
        read.fixed(32)
    if read.fixed():
        read.fixed()  # overscan
    return read.position
