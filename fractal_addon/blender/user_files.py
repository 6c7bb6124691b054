"""The user's own files. They lie outside the extension's folders, which uninstalling deletes."""

import filecmp
import itertools
import shutil
from pathlib import Path

import bpy

from ..formats.files import make_folder, replacing


def presets() -> Path:
    return Path(bpy.utils.user_resource("SCRIPTS", path="presets")) / "fractal"


def unsaved_frames() -> Path:
    """The sequences of files that have not been saved yet."""
    return Path(bpy.utils.user_resource("DATAFILES")) / "fractal_sequences"


def copy_folder(source: Path, target: Path) -> None:
    """Adds the files that `target` lacks. One that is there may have been retouched."""
    make_folder(target)
    for file in source.iterdir():
        if file.is_file() and not (file.name.startswith(".") or (target / file.name).exists()):
            with file.open("rb") as original, replacing([target / file.name]) as (stream,):
                shutil.copyfileobj(original, stream)


def carry_over() -> None:
    """Takes what version 0.1.0 kept in the extension's folder. Frames stay there too, for files that use them."""
    old = Path(bpy.utils.extension_path_user(str(__package__).rsplit(".", 2)[0]))
    for recipe in sorted(old.glob("presets/*.json")):
        names = (f"{recipe.stem} {number}" for number in itertools.count(2))
        paths = (presets() / f"{name}.json" for name in itertools.chain([recipe.stem], names))
        new = next(path for path in paths if not path.exists() or filecmp.cmp(path, recipe, shallow=False))
        new.parent.mkdir(parents=True, exist_ok=True)
        for file in filter(Path.exists, (recipe.with_suffix(".png"), recipe)):
            shutil.move(file, new.with_suffix(file.suffix))
    for folder in filter(Path.is_dir, old.glob("sequences/*")):
        copy_folder(folder, unsaved_frames() / folder.name)
