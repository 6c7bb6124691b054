"""Where the files of sequences and texture sets lie.

Each save brings them beside the .blend, so that its folder is the whole project.
"""

import os
import shutil
import sys
import uuid
from pathlib import Path
from typing import Any

import bpy
from bpy.app.handlers import persistent

from ...errors import FractalError
from ...formats.files import make_folder
from .. import user_files
from ..groups import images

_FOLDER = "fractal"
_TEXTURE_SET = "fractal_texture_set"  # on an image: the name of the folder that we wrote it to
_before_saving: dict[str, tuple[str, Path]] = {}  # by image: the path that it had, and where its frames have gone


def beside(blend: str) -> Path | None:
    return Path(blend).parent / _FOLDER if blend else None


def home() -> Path:
    """Where new frames go."""
    return beside(bpy.data.filepath) or user_files.unsaved_frames()


def relative(frame: Path) -> str:
    return f"//{_FOLDER}/{frame.parent.name}/{frame.name}"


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


def load_texture(path: Path, name: str, is_data: bool) -> Any:
    """Loads one stored map as an image, which follows the .blend from then on."""
    image: Any = bpy.data.images.load(str(path))
    images.prepare(image, is_data)
    image.name, image[_TEXTURE_SET] = name, path.parent.name
    if bpy.data.filepath:
        image.filepath = relative(path)
    return image


def _stored_images() -> list[Any]:
    return [image for image in bpy.data.images if _is_stored(image) and image.users and image.is_editable]


def _is_stored(image: Any) -> bool:
    if _TEXTURE_SET in image:  # the user may have packed it since, or saved it somewhere else
        return not image.packed_file and _path(image).parent.name == image[_TEXTURE_SET]
    return image.source == "SEQUENCE" and bool(image.get(images.DEVICE))


def _path(image: Any) -> Path:
    return Path(os.path.normpath(bpy.path.abspath(image.filepath_raw.replace("\\", "/"))))


def _gather(blend: str, *_: Any) -> None:
    _before_saving.clear()
    for image in _stored_images():
        frame, root = _path(image), beside(blend)
        if root is None or not frame.parent.is_dir():
            continue
        gathered = root / frame.parent.name / frame.name
        try:
            user_files.copy_folder(frame.parent, gathered.parent)
        except (OSError, FractalError) as error:
            _complain(f"The images of '{image.name}' are not beside the file, and stay in '{frame.parent}'. {error}")
            continue
        _before_saving[image.name] = image.filepath_raw, gathered
        # Save As turns a path that is relative to the old file into one relative to the new.
        has_moved = bpy.data.filepath and root != beside(bpy.data.filepath)
        path = _from_the_open_file(gathered) if has_moved else relative(gathered)
        if image.filepath_raw != path:
            image.filepath_raw = path


def _complain(message: str) -> None:
    """A handler can neither report nor stop the save."""
    print(f"Fractal: {message}", file=sys.stderr)
    if not bpy.app.background:
        bpy.context.window_manager.popup_menu(
            lambda menu, _: menu.layout.label(text=message), title="Fractal", icon="ERROR"
        )


def _from_the_open_file(path: Path) -> str:
    try:
        return bpy.path.relpath(str(path))
    except ValueError:  # another drive
        return str(path)


def _settle(blend: str, *_: Any) -> None:
    """After a copy was saved, the open file keeps its own frames."""
    moved = {bpy.data.images[name]: paths for name, paths in _before_saving.items()}
    if os.path.normpath(blend) != os.path.normpath(bpy.data.filepath):
        _undo_gathering()
        return
    _before_saving.clear()
    astray = [image for image, (_, frame) in moved.items() if image.filepath_raw.replace("\\", "/") != relative(frame)]
    for image in astray:  # it was saved without remapping paths, which no handler is told beforehand
        image.filepath_raw = relative(moved[image][1])
    if astray:
        paths = bpy.context.preferences.filepaths
        versions, paths.save_version = paths.save_version, 0
        try:
            bpy.ops.wm.save_mainfile()
        finally:
            paths.save_version = versions


def _undo_gathering(*_: Any) -> None:
    for name, (path, _frame) in _before_saving.items():
        bpy.data.images[name].filepath_raw = path
    _before_saving.clear()


def _find_again(*_: Any) -> None:
    """Frames that have gone from where the file says, and that we hold elsewhere."""
    for image in _stored_images():
        frame = _path(image)
        places = [root / frame.parent.name / frame.name for root in (home(), user_files.unsaved_frames())]
        if not frame.exists() and (found := next(filter(Path.exists, places), None)):
            image.filepath = str(found)


_HANDLERS = {"save_pre": _gather, "save_post": _settle, "save_post_fail": _undo_gathering, "load_post": _find_again}


def register() -> None:
    for event, handler in _HANDLERS.items():
        getattr(bpy.app.handlers, event).append(persistent(handler))


def unregister() -> None:
    for event, handler in _HANDLERS.items():
        getattr(bpy.app.handlers, event).remove(handler)
