"""The choice of an image writer by a file's suffix."""

from pathlib import Path

from ..errors import InputError
from .exr import ExrWriter
from .files import PathName
from .hdr import HdrWriter
from .npy import NpyWriter
from .png import PngWriter
from .writer import ImageWriter

WRITERS: dict[str, type[ImageWriter]] = {".png": PngWriter, ".exr": ExrWriter, ".hdr": HdrWriter, ".npy": NpyWriter}


def writer_for(path: PathName) -> type[ImageWriter]:
    suffix = Path(path).suffix.lower()
    if suffix not in WRITERS:
        raise InputError(f"Cannot write '{path}': its name must end in one of {', '.join(WRITERS)}.")
    return WRITERS[suffix]
