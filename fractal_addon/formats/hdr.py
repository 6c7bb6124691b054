"""The Radiance .hdr image format."""

import os
from typing import Any, BinaryIO, ClassVar

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..recipes.picture import Kind
from .writer import ImageWriter

_LARGEST_HEADER = 1024


class HdrWriter(ImageWriter):
    """A writer of Radiance .hdr files: linear colour with a shared exponent, in uncompressed scan lines."""

    name = "HDR"
    depths: ClassVar = dict.fromkeys(Kind, (32,))

    def _write_header(self) -> None:
        if self.kind is not Kind.COLOR:
            raise InputError("A .hdr file holds only color, and too coarsely for a map. Bake it to .exr or .png.")
        self.stream.write(_heading(self.stamp) + f"-Y {self.height} +X {self.width}\n".encode())

    def _write_rows(self, rows: NDArray[Any]) -> None:
        light = (rows[..., :3] * rows[..., 3:]).clip(0, 1e38)  # There is no alpha, so a cutout is drawn over black.
        _, exponent = np.frexp(light.max(-1, keepdims=True) * (256.5 / 256))  # The factor leaves room to round up.
        mantissas = np.rint(np.ldexp(light, 8 - exponent)).clip(0, 255)
        is_lit = light.max(-1, keepdims=True) > 1e-32
        self.stream.write((np.concatenate([mantissas, exponent + 128], -1) * is_lit).astype(np.uint8).tobytes())

    @classmethod
    def _is_finished(cls, file: BinaryIO, stamp: bytes) -> bool:
        if file.read(len(_heading(stamp))) != _heading(stamp):
            return False
        _, height, _, width = file.readline(_LARGEST_HEADER).split()
        return file.tell() + 4 * int(height) * int(width) == file.seek(0, os.SEEK_END)


def _heading(stamp: bytes) -> bytes:
    return b"#?RADIANCE\n# Fractal " + stamp + b"\nFORMAT=32-bit_rle_rgbe\n\n"
