"""The EXIF orientation tag. A camera stores its pixels as the sensor lay, and the tag says which way is up."""

import struct

import numpy as np
from numpy.typing import NDArray

_ORIENTATION = 0x0112
_UPRIGHT = 1
_SHORT, _LONG = 3, 4
_PREFIX = b"Exif\0\0"
_JPEG_APP1, _JPEG_SCAN = 0xE1, 0xDA


def upright(pixels: NDArray[np.uint8], file: bytes) -> NDArray[np.uint8]:
    """Rotates or flips an image's pixels, given top row first, as the EXIF orientation tag in its file asks.

    `file` is the content of a JPEG, PNG, WebP or TIFF file.
    """
    try:
        orientation = _orientation(_exif_block(file).removeprefix(_PREFIX))
    except (struct.error, LookupError):  # Like any viewer, we show the picture even if its metadata is damaged.
        orientation = _UPRIGHT
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    down, across = (-1 if orientation in flipped else 1 for flipped in ((3, 4, 7, 8), (2, 3, 6, 7)))
    return np.ascontiguousarray(pixels[::down, ::across])


def _exif_block(file: bytes) -> bytes:
    """Extracts the EXIF data from an image file. That data has TIFF's layout, so a TIFF file is returned whole."""
    if file.startswith(b"\xff\xd8"):
        return _jpeg_block(file)
    if file.startswith(b"\x89PNG"):
        return _png_block(file)
    return _webp_block(file) if file[8:12] == b"WEBP" else file


def _jpeg_block(file: bytes) -> bytes:
    start = 2
    while file[start] == 0xFF and (marker := file[start + 1]) != _JPEG_SCAN:
        if marker == 0xFF:  # padding
            start += 1
            continue
        end = start + 2 + struct.unpack_from(">H", file, start + 2)[0]
        if marker == _JPEG_APP1 and file.startswith(_PREFIX, start + 4):
            return file[start + 4 : end]
        start = end
    return b""


def _png_block(file: bytes) -> bytes:
    start = 8
    while start < len(file):
        length, kind = struct.unpack_from(">I4s", file, start)
        if kind == b"eXIf":
            return file[start + 8 : start + 8 + length]
        start += 12 + length
    return b""


def _webp_block(file: bytes) -> bytes:
    start = 12
    while start < len(file):
        kind, length = struct.unpack_from("<4sI", file, start)
        if kind == b"EXIF":
            return file[start + 8 : start + 8 + length]
        start += 8 + length + length % 2
    return b""


def _orientation(block: bytes) -> int:
    """Returns the orientation code (1 to 8) in a block of EXIF data, or the upright code if it has none."""
    order = {b"II*\0": "<", b"MM\0*": ">"}.get(block[:4])
    if order is None:
        return _UPRIGHT
    (directory,) = struct.unpack_from(f"{order}I", block, 4)
    (count,) = struct.unpack_from(f"{order}H", block, directory)
    for entry in range(directory + 2, directory + 2 + 12 * count, 12):
        tag, kind = struct.unpack_from(f"{order}HH", block, entry)
        if tag == _ORIENTATION:
            return struct.unpack_from(order + {_SHORT: "H", _LONG: "I"}[kind], block, entry + 8)[0]
    return _UPRIGHT
