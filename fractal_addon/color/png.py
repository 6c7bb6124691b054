"""A codec for PNG files held whole in memory. Pixels are rows of RGBA bytes, top row first, with straight alpha."""

import struct
import zlib
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from . import exif

Pixels = NDArray[np.uint8]

SIGNATURE = b"\x89PNG\r\n\x1a\n"
LONGEST_SIDE = 8192
_GRAY, _RGB, _INDEXED, _GRAY_ALPHA, _RGBA = 0, 2, 3, 4, 6
_CHANNELS = {_GRAY: 1, _RGB: 3, _INDEXED: 1, _GRAY_ALPHA: 2, _RGBA: 4}
_DEPTHS = {_GRAY: (1, 2, 4, 8, 16), _RGB: (8, 16), _INDEXED: (1, 2, 4, 8), _GRAY_ALPHA: (8, 16), _RGBA: (8, 16)}
# Each pass of an interlaced file is given by its first column and row, and its steps across and down.
_ADAM7 = ((0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2), (0, 1, 1, 2))


def chunk(kind: bytes, data: bytes) -> bytes:
    """Returns a whole PNG chunk: its length, type, data and CRC."""
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def header(width: int, height: int, depth: int, channels: int) -> bytes:
    """Returns the PNG signature followed by the IHDR chunk."""
    kind = {1: _GRAY, 3: _RGB, 4: _RGBA}[channels]
    return SIGNATURE + chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, depth, kind, 0, 0, 0))


def lines(raw: NDArray[np.uint8], pixel: int) -> NDArray[np.uint8]:
    """Applies PNG's Sub filter (type 1) to rows of bytes, which makes them ready to deflate.

    The filter subtracts from each byte the same byte of the pixel to its left. `pixel` is the bytes per pixel.
    """
    filtered = np.ones((len(raw), 1 + raw.shape[1]), np.uint8)
    filtered[:, 1:] = raw
    filtered[:, 1 + pixel :] -= raw[:, :-pixel]
    return filtered


def encode(pixels: Pixels) -> bytes:
    height, width, _ = pixels.shape
    deflated = zlib.compress(lines(pixels.reshape(height, -1), 4).data, 9)
    return header(width, height, 8, 4) + chunk(b"IDAT", deflated) + chunk(b"IEND", b"")


def decode(data: bytes) -> Pixels:
    if not data.startswith(SIGNATURE):
        raise InputError("It is not a PNG image.")
    parts: dict[bytes, list[bytes]] = {}
    try:
        for kind, body in _chunks(data):
            parts.setdefault(kind, []).append(body)
        return exif.upright(_decode_pixels({kind: b"".join(bodies) for kind, bodies in parts.items()}), data)
    except InputError:
        raise
    except (struct.error, zlib.error, ValueError, LookupError):
        raise InputError("It is a damaged PNG, or a part of one.") from None


def check_size(width: int, height: int) -> None:
    if max(width, height) > LONGEST_SIDE:
        raise InputError(f"The image is {width} by {height} pixels, and a side may be {LONGEST_SIDE} at most.")


def _chunks(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Yields the type and data of each chunk, and raises ValueError if a CRC is wrong."""
    start, kind = len(SIGNATURE), b""
    while kind != b"IEND":
        length, kind = struct.unpack_from(">I4s", data, start)
        body, end = data[start + 8 : start + 8 + length], start + 12 + length
        if data[start:end] != chunk(kind, body):
            raise ValueError
        yield kind, body
        start = end


def _decode_pixels(chunks: dict[bytes, bytes]) -> Pixels:
    """Decodes the image, interlaced or not, from the data of its chunks by type."""
    width, height, depth, kind, _, _, is_interlaced = struct.unpack(">IIBBBBB", chunks[b"IHDR"])
    check_size(width, height)
    if not (width and height and depth in _DEPTHS[kind]):
        raise ValueError
    pixels, bits = np.empty((height, width, 4), np.uint8), depth * _CHANNELS[kind]
    inflater, deflated = zlib.decompressobj(), chunks[b"IDAT"]
    for left, top, across, down in _ADAM7 if is_interlaced else [(0, 0, 1, 1)]:
        if (part := pixels[top::down, left::across]).size:
            rows, columns, _ = part.shape
            line = 1 + -(-columns * bits // 8)
            filtered = np.frombuffer(inflater.decompress(deflated, rows * line), np.uint8).reshape(rows, line)
            deflated = inflater.unconsumed_tail
            samples = _unpack_samples(_unfiltered(filtered, max(bits // 8, 1)), depth)[:, : columns * _CHANNELS[kind]]
            _fill_rgba(part, samples.reshape(rows, columns, -1), depth, kind, chunks)
    return pixels


def _unfiltered(filtered: NDArray[np.uint8], pixel: int) -> NDArray[np.uint8]:
    """Reverses PNG's row filters. `pixel` is the bytes per pixel.

    A pixel is predicted from its neighbours to the left and above, so a whole diagonal can be decoded at once.
    """
    filters, rows, columns = filtered[:, :1], len(filtered), (filtered.shape[1] - 1) // pixel
    if filters.max() > 4:
        raise ValueError
    padded = np.pad(filtered[:, 1:].reshape(rows, columns, pixel), ((1, 0), (1, 0), (0, 0)))
    flat = padded.reshape(-1, pixel)
    for diagonal in range(rows + columns - 1):
        first, end = max(diagonal - columns + 1, 0), min(diagonal + 1, rows)
        start = (first + 1) * columns + diagonal + 2
        own, *near = (flat[start - back :: columns][: end - first] for back in (0, 1, columns + 1, columns + 2))
        left, above, corner = (each.astype(np.int16) for each in near)
        to_left, to_above, to_corner = abs(above - corner), abs(left - corner), abs(left + above - 2 * corner)
        from_row_above = np.where(to_above <= to_corner, above, corner)
        paeth = np.where(to_left <= np.minimum(to_above, to_corner), left, from_row_above)
        own += np.choose(filters[first:end], [0, left, above, (left + above) >> 1, paeth]).astype(np.uint8)
    return padded[1:, 1:].reshape(rows, -1)


def _unpack_samples(raw: NDArray[np.uint8], depth: int) -> NDArray[np.unsignedinteger]:
    """Unpacks rows of bytes into integer samples of this bit depth."""
    if depth >= 8:
        return np.ascontiguousarray(raw).view(f">u{depth // 8}")
    shifts = np.arange(0, 8, depth, dtype=np.uint8)[::-1]
    return (raw[..., None] >> shifts & 2**depth - 1).reshape(len(raw), -1)


def _fill_rgba(
    part: Pixels, samples: NDArray[np.unsignedinteger], depth: int, kind: int, chunks: dict[bytes, bytes]
) -> None:
    """Converts samples of any colour type and depth to 8-bit RGBA, and writes them into `part`."""
    clear = chunks.get(b"tRNS", b"")
    if kind == _INDEXED:
        colors = np.frombuffer(chunks[b"PLTE"], np.uint8).reshape(-1, 3)
        alphas = np.frombuffer(clear.ljust(len(colors), b"\xff"), np.uint8)
        part[...] = np.column_stack([colors, alphas])[samples[..., 0]]
        return
    levels = samples >> 8 if depth == 16 else samples * (255 // (2**depth - 1))
    if kind in (_GRAY_ALPHA, _RGBA):
        part[..., :3], part[..., 3] = levels[..., :-1], levels[..., -1]
    else:
        part[..., :3], part[..., 3] = levels, 255
        if clear:
            part[(samples == np.frombuffer(clear, ">u2")).all(-1), 3] = 0
