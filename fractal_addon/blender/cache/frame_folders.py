"""Manages the folders that hold baked sequences and texture sets.

Each save copies them beside the .blend, so that the .blend's folder holds the whole project.
"""

import os
import re
import shutil
import uuid
from pathlib import Path

import bpy

from ...baker.film.sequences import frame_path
from ...digests import digest
from ...errors import FractalError
from ...formats.files import make_folder
from .. import tags, user_files
from ..bpy_types import Image
from ..nodes import images
from .tasks import announce

_FOLDER = "fractal"
_before_saving: dict[str, tuple[str, Path]] = {}  # by image name: its old path, and the path of the copy
_unsaved_folders: set[Path] = set()  # the folders of automatic bakes that no saved file refers to


def beside(blend: str) -> Path | None:
    """Returns the bake folder next to this .blend, or None if the path is empty because the file is unsaved."""
    return Path(blend).parent / _FOLDER if blend else None


def home() -> Path:
    """Returns the folder in which new bakes are stored."""
    return beside(bpy.data.filepath) or user_files.unsaved_frames()


def relative(frame: Path) -> str:
    """Returns a baked file's path relative to the .blend, supposing that its folder is in the bake folder."""
    return f"//{_FOLDER}/{frame.parent.name}/{frame.name}"


def frame_file(image: Image, frame: int) -> Path:
    """Returns the path of one frame of a sequence."""
    first = _path(image)
    return frame_path(first.with_name(re.sub(r"-?\d+(?=\.\w+$)", "####", first.name)), frame)


def folder_for(name: str, content: object, is_automatic: bool) -> Path:
    """Makes a folder named by a hash of its content, so that a second run resumes and overwrites nothing else.

    Also removes the folders of automatic bakes made since the last save, if no image uses them any more.
    """
    folder = home() / f"{bpy.path.clean_name(name)}_{digest(content, size=4)}"
    for unused in _unsaved_folders - {folder, *(_path(image).parent for image in _stored_images())}:
        shutil.rmtree(unused, ignore_errors=True)
        _unsaved_folders.discard(unused)
    if not is_automatic:
        _unsaved_folders.discard(folder)
    elif not folder.exists():
        _unsaved_folders.add(folder)
    make_folder(folder)
    return folder


def store_textures(title: str, paths: dict[str, Path]) -> dict[str, Path] | None:
    """Copies a texture set's maps into a new folder. Returns their new paths, or None if it cannot be written."""
    # Exporters copy the files of all materials into one folder, so each file's own name must be unique.
    name = f"{bpy.path.clean_name(title)}_{uuid.uuid4().hex[:8]}"
    stored = {
        role: home() / name / f"{name}_{bpy.path.clean_name(path.stem)}{path.suffix}" for role, path in paths.items()
    }
    try:
        make_folder(home() / name)
        for role, path in paths.items():
            shutil.copyfile(path, stored[role])
    except (OSError, FractalError):
        shutil.rmtree(home() / name, ignore_errors=True)
        return None
    return stored


def load_texture(path: Path, name: str, is_data: bool) -> Image:
    """Loads a stored map as an image, and tags it so that each save copies its file beside the .blend."""
    image: Image = bpy.data.images.load(str(path))
    images.prepare(image, is_data)
    image.name = name
    tags.NOTES.update(image, folder=path.parent.name)
    if bpy.data.filepath:
        image.filepath = relative(path)
    return image


def _stored_images() -> list[Image]:
    return [image for image in bpy.data.images if _is_stored(image) and image.users and image.is_editable]


def _is_stored(image: Image) -> bool:
    """Tells whether the image reads a texture map or a sequence from one of the folders that we baked."""
    notes = tags.NOTES.read(image)
    if "folder" in notes:  # The user may have packed it since, or saved it somewhere else.
        return not image.packed_file and _path(image).parent.name == notes["folder"]
    return image.source == "SEQUENCE" and "device" in notes


def _path(image: Image) -> Path:
    return Path(os.path.normpath(bpy.path.abspath(image.filepath_raw.replace("\\", "/"), library=image.library)))


def copy_beside_blend(blend: str, *_: object) -> None:
    """Copies the images' folders beside the file that is about to be saved, and points the images at the copies."""
    _before_saving.clear()
    _unsaved_folders.clear()
    for image in _stored_images():
        frame, root = _path(image), beside(blend)
        if root is None or not frame.parent.is_dir():
            continue
        gathered = root / frame.parent.name / frame.name
        try:
            user_files.copy_folder(frame.parent, gathered.parent)
        except (OSError, FractalError) as error:
            announce(f"The images of '{image.name}' are not beside the file, and stay in '{frame.parent}'. {error}")
            continue
        _before_saving[image.name] = image.filepath_raw, gathered
        # Save As turns a path that is relative to the old file into one relative to the new.
        has_moved = bpy.data.filepath and root != beside(bpy.data.filepath)
        path = _relative_to_open_file(gathered) if has_moved else relative(gathered)
        if image.filepath_raw != path:
            image.filepath_raw = path


def _relative_to_open_file(path: Path) -> str:
    try:
        return bpy.path.relpath(str(path))
    except ValueError:  # another drive
        return str(path)


def after_saving(blend: str, *_: object) -> None:
    """Corrects the image paths after a save. After Save Copy, the open file goes back to its own frames."""
    moved = {bpy.data.images[name]: paths for name, paths in _before_saving.items()}
    if os.path.normpath(blend) != os.path.normpath(bpy.data.filepath):
        undo_gathering()
        return
    _before_saving.clear()
    stale = [image for image, (_, frame) in moved.items() if image.filepath_raw.replace("\\", "/") != relative(frame)]
    for image in stale:  # The file was saved without Remap Relative, which no handler can know beforehand.
        image.filepath_raw = relative(moved[image][1])
    if stale:
        paths = bpy.context.preferences.filepaths
        versions, paths.save_version = paths.save_version, 0
        try:
            bpy.ops.wm.save_mainfile()
        finally:
            paths.save_version = versions


def undo_gathering(*_: object) -> None:
    """Gives the images back the paths that they had before `copy_beside_blend`."""
    for name, (path, _frame) in _before_saving.items():
        bpy.data.images[name].filepath_raw = path
    _before_saving.clear()


def relink_missing(*_: object) -> None:
    """Repoints each image whose files are missing, if they are beside the .blend or in the folder for unsaved files."""
    _unsaved_folders.clear()
    for image in _stored_images():
        frame = _path(image)
        places = [root / frame.parent.name / frame.name for root in (home(), user_files.unsaved_frames())]
        if not frame.exists() and (found := next(filter(Path.exists, places), None)):
            image.filepath = str(found)
