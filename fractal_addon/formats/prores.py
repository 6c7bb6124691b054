"""Says in a ProRes video how its colours are encoded. Blender leaves that out, and players then guess."""

import mmap
import re
import struct
from pathlib import Path

_BT_709_WITH_SRGB = bytes([1, 13, 1])  # the primaries, the transfer function and the matrix


def add_color_tags(path: Path, size: tuple[int, int]) -> None:
    """Tags the header of each frame, in a video of this size."""
    header = re.compile(b"icpf.{8}" + re.escape(struct.pack(">HH", *size)) + b"..", re.DOTALL)
    with path.open("r+b") as file, mmap.mmap(file.fileno(), 0) as data:
        for end in [found.end() for found in header.finditer(data)]:
            data[end : end + len(_BT_709_WITH_SRGB)] = _BT_709_WITH_SRGB
