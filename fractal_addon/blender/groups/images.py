"""Our images inside the .blend."""

import os
import tempfile
import zlib
from typing import Any

import bpy
import numpy as np

from ...formats.exr import ExrWriter
from ...recipes.picture import Kind
from . import working_space

_CHECKSUM = "fractal_checksum"
DEVICE = "fractal_device"  # on an image: what baked it


def packed(path: str, name: str, is_data: bool = False) -> Any:
    """An image that holds the file's own bytes. Blender's writers would change its values."""
    image = bpy.data.images.load(path)
    prepare(image, is_data)
    image.pack()
    image.name = name
    image.filepath_raw = f"//textures/{bpy.path.clean_name(image.name)}{os.path.splitext(path)[1]}"
    image.packed_files[0].filepath = image.filepath_raw  # where File > Unpack would put it
    image[_CHECKSUM] = _checksum(image)
    return image


def prepare(image: Any, is_data: bool) -> None:
    if is_data:  # by role, as a studio's colour config may have no space named Non-Color
        image.colorspace_settings.is_data = True
    elif image.filepath_raw.lower().endswith(".exr"):
        working_space.tag_linear(image)
    else:
        image.alpha_mode = "CHANNEL_PACKED"  # keeps the colour of clear pixels, so no edge darkens


def of_pixels(pixels: Any, name: str) -> Any:
    """From rows of linear RGB, top row first."""
    height, width, _ = pixels.shape
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "image.exr")
        with open(path, "wb") as stream:
            writer = ExrWriter(stream, (width, height), Kind.COLOR, 4)
            writer.write(np.dstack([pixels, np.ones((height, width))]))
            writer.finish()
        return packed(path, name)


def retire(image: Any) -> None:
    """After a new image has taken its place, drops an earlier one, unless the user has worked on it or uses it."""
    if image is None or image.users:
        return
    is_untouched = image.packed_file and not image.is_dirty and image.get(_CHECKSUM) == _checksum(image)
    if not (is_untouched or image.source == "SEQUENCE"):  # a sequence's files stay on disk
        image.use_fake_user = True
    elif not (bpy.app.is_job_running("RENDER") or bpy.app.is_job_running("RENDER_PREVIEW")):  # which may be reading it
        bpy.data.images.remove(image)


def _checksum(image: Any) -> str:
    return f"{zlib.crc32(image.packed_file.data):08x}"
