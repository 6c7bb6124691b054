"""Packs, reads and removes the images that we keep in the .blend."""

import os
import zlib
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from numpy.typing import NDArray

from ...color import exif, png, srgb
from ...errors import InputError
from ...formats.exr import ExrWriter
from ...formats.files import temporary_folder
from ...graph.bitmaps import Bitmap
from ...graph.floats import Floats
from ...recipes.picture import Kind
from .. import tags
from ..bpy_types import Image
from . import working_space


def packed(path: str, name: str, is_data: bool = False) -> Image:
    """Loads a file and packs its bytes unchanged. Saving it through Blender would change its values."""
    image = bpy.data.images.load(path)
    prepare(image, is_data)
    image.pack()
    image.name = name
    image.filepath_raw = f"//textures/{bpy.path.clean_name(image.name)}{os.path.splitext(path)[1]}"
    image.packed_files[0].filepath = image.filepath_raw  # where File > Unpack would put it
    tags.NOTES.update(image, checksum=_checksum(image))
    return image


def prepare(image: Image, is_data: bool) -> None:
    """Sets a newly loaded image's colour space or alpha mode, so that Blender reads it as it was baked."""
    if is_data:  # Not set by name, as a studio's colour config may have no space named Non-Color
        image.colorspace_settings.is_data = True
    elif image.filepath_raw.lower().endswith((".exr", ".hdr")):
        working_space.tag_linear(image)
    else:
        image.alpha_mode = "CHANNEL_PACKED"  # keeps the colour of transparent pixels, so no edge darkens


def of_pixels(pixels: NDArray[Any], name: str, is_data: bool = False) -> Image:
    """Makes a packed float image from rows of linear RGB, top row first."""
    height, width, _ = pixels.shape
    with temporary_folder() as folder:
        path = os.path.join(folder, "image.exr")
        with open(path, "wb") as stream:
            writer = ExrWriter(stream, (width, height), Kind.COLOR, 4)
            writer.write(np.dstack([pixels, np.ones((height, width))]))
            writer.finish()
        return packed(path, name, is_data)


def of_constant(constant: Bitmap | Floats) -> Image:
    """Returns the file's image for a graph's bitmap or table, and makes it if needed. Menus do not show it."""
    for image in bpy.data.images:
        if tags.NOTES.read(image).get("bitmap") == constant.key and image.library is None and _is_untouched(image):
            return image
    if isinstance(constant, Floats):
        image = of_pixels(constant.texels[::-1], ".Fractal Table", is_data=True)
        image.use_half_precision = False
    else:
        with temporary_folder() as folder:
            path = Path(folder, "image.png")
            path.write_bytes(png.encode(constant.pixels))
            image = packed(str(path), ".Fractal Trap", is_data=True)
    image.alpha_mode = "CHANNEL_PACKED"
    tags.NOTES.update(image, bitmap=constant.key)
    return image


def shown_pixels(image: Any) -> png.Pixels:
    """Returns the pixels of any image that Blender can read as 8-bit sRGB with alpha, turned upright."""
    width, height = image.size
    if not width * height:
        raise InputError(f"Blender cannot read the image '{image.name}'.")
    png.check_size(width, height)
    values = np.empty((height, width, image.channels), np.float32)
    image.pixels.foreach_get(values.ravel())
    pixels = np.full((height, width, 4), 255, np.uint8)
    for row, shown in zip(values, pixels[::-1], strict=True):
        colors, alpha = row[:, :3], row[:, 3:].clip(0, 1) if image.channels == 4 else 1
        if image.is_float and not image.colorspace_settings.is_data:  # stored linear, with premultiplied alpha
            light = colors if image.alpha_mode == "CHANNEL_PACKED" else colors / np.maximum(alpha, 1e-6)
            light = working_space.to_rec709(light) if image.channels > 1 else light
            colors = srgb.encode(light.clip(0, 1), np.where)
        shown[:, :3], shown[:, 3:] = np.rint(np.nan_to_num(colors).clip(0, 1) * 255), np.rint(alpha * 255)
    # Blender ignores a photograph's orientation tag. Pixels that the user has edited are not turned.
    return pixels if image.is_dirty else exif.upright(pixels, _file_bytes(image))


def _file_bytes(image: Image) -> bytes:
    """Returns the bytes of the image's file. They are empty if it has no file, or the file has gone."""
    if image.source != "FILE":
        return b""
    if image.packed_file:
        return image.packed_file.data
    try:
        return Path(bpy.path.abspath(image.filepath, library=image.library)).read_bytes()
    except OSError:
        return b""


def remove_if_unused(image: Image) -> None:
    """Removes an image that has been replaced, unless it is still used or the user has edited it."""
    if image is None or image.users:
        return
    if not (_is_untouched(image) or image.source == "SEQUENCE"):  # a sequence's files stay on disk
        image.use_fake_user = True
    elif not (bpy.app.is_job_running("RENDER") or bpy.app.is_job_running("RENDER_PREVIEW")):  # Those may be reading it.
        bpy.data.images.remove(image)


def _is_untouched(image: Image) -> bool:
    """Tells whether the image is still packed with the bytes that we gave it, and has no unsaved edits."""
    return bool(image.packed_file and not image.is_dirty and tags.NOTES.read(image).get("checksum") == _checksum(image))


def _checksum(image: Image) -> str:
    return f"{zlib.crc32(image.packed_file.data):08x}"
