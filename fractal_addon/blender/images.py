"""Baked images inside the .blend."""

import os
import zlib
from typing import Any

import bpy

_CHECKSUM = "fractal_checksum"


def packed(path: str, name: str) -> Any:
    """An image that holds the file's own bytes. Blender's writers would change its values."""
    image = bpy.data.images.load(path)
    image.pack()
    image.name = name
    image.filepath_raw = f"//textures/{bpy.path.clean_name(image.name)}{os.path.splitext(path)[1]}"
    image.packed_files[0].filepath = image.filepath_raw  # where File > Unpack would put it
    image[_CHECKSUM] = _checksum(image)
    return image


def retire(image: Any) -> None:
    """After a new bake has taken its place, drops an earlier one, unless the user has worked on it or uses it."""
    if image is None or image.users:
        return
    if image.packed_file and not image.is_dirty and image.get(_CHECKSUM) == _checksum(image):
        bpy.data.images.remove(image)
    else:
        image.use_fake_user = True


def _checksum(image: Any) -> str:
    return f"{zlib.crc32(image.packed_file.data):08x}"
