"""Locates the user's own files. They are kept outside the extension's folders, which uninstalling deletes."""

import shutil
from pathlib import Path

import bpy

from ..formats.files import make_folder, replacing


def presets() -> Path:
    return Path(bpy.utils.user_resource("SCRIPTS", path="presets")) / "fractal"


def assets() -> Path:
    """Returns the folder of the asset library that holds the presets."""
    return Path(bpy.utils.user_resource("DATAFILES")) / "fractal_assets"


def unsaved_frames() -> Path:
    """Returns the folder for the baked frames of .blend files that have not been saved yet."""
    return Path(bpy.utils.user_resource("DATAFILES")) / "fractal_sequences"


def copy_folder(source: Path, target: Path) -> None:
    """Copies the files that `target` lacks. Existing files are kept, because the user may have retouched them."""
    make_folder(target)
    for file in source.iterdir():
        if file.is_file() and not (file.name.startswith(".") or (target / file.name).exists()):
            with file.open("rb") as original, replacing([target / file.name]) as (stream,):
                shutil.copyfileobj(original, stream)
