"""Recipe loading from any source: a preset's name, a recipe file or another program's location file."""

import os
from pathlib import Path
from typing import Any

from ..color import png, small_images
from ..errors import InputError, known_name, plain_name
from ..recipes.recipe import Recipe
from . import locations, palettes, recipes, text
from .files import PathName

_LARGEST_IMAGE = 200_000_000  # bytes


def read_with_changes(
    source: PathName | Recipe,
    entry: str | None,
    changes: dict[str, Any],
    notes: list[str],
    formulas: PathName | None = None,
) -> Recipe:
    """Loads a recipe and applies `changes`, reading any palette or image files that they name.

    `entry` picks from the source or the palette file, whichever holds several entries. Warnings go into `notes`.
    """
    files = {name: value for name, value in changes.items() if names_a_palette_file(name, value)}
    palette: Any = next(filter(holds_entries, files.values()), None)
    source_entry = entry if not isinstance(source, Recipe) and holds_entries(source) else None
    palette_entry = entry if palette else None
    if source_entry and palette_entry:  # The entry's name applies to whichever file has it.
        offered = [entries(source), entries(palette)]  # type: ignore[arg-type]
        names = offered[0] + offered[1]
        name = entry if entry in names or not names else known_name("entry", entry, names)
        source_entry, palette_entry = (name if name in own else None for own in offered)
    recipe = source if isinstance(source, Recipe) else _read(source, source_entry, notes, formulas)
    for key, file in files.items():
        changes = changes | {key: palettes.read(file, palette_entry if file == palette else None, notes).palette(notes)}
    if entry and not (source_entry or palette_entry):
        raise InputError("An entry can be picked only from a .par, .frm, .ugr or .gradient file.")
    images = {name: _read_image(value) for name, value in changes.items() if names_an_image_file(name, value)}
    return recipe.replace(**changes | images)


def names_an_image_file(name: str, value: Any) -> bool:
    """Tells whether a parameter change sets the trap image to the path of a file."""
    return _names_a_file(name, value, "trap_image") and not str(value).startswith(small_images.PREFIX)


def read_png(path: PathName) -> png.Pixels:
    data = text.read_bytes(path, _LARGEST_IMAGE)
    with text.about(path):
        return png.decode(data)


def _read_image(path: PathName) -> str:
    """Reads a PNG file, and returns it as the data URI that a recipe stores."""
    pixels = read_png(path)
    with text.about(path):
        return small_images.as_text(pixels)


def names_a_palette_file(name: str, value: Any) -> bool:
    """Tells whether a parameter change sets the palette to the path of a file."""
    return _names_a_file(name, value, "palette") and not str(value).rstrip().endswith(("]", "}"))


def _names_a_file(name: str, value: Any, parameter: str) -> bool:
    """Tells whether a change sets `parameter` to a path with a suffix. `name` may have a layer's prefix."""
    is_meant = plain_name(name).rpartition(".")[2] == parameter
    return is_meant and isinstance(value, str | os.PathLike) and bool(Path(value).suffix)


def entries(path: PathName) -> list[str]:
    """Returns the names of a file's entries, or an empty list if its format holds only one thing."""
    if not holds_entries(path):
        return []
    data = text.read_bytes(path)
    with text.about(path):
        return list(
            locations.entries(data, Path(path)) if locations.is_one(path) else text.braced_entries(text.decoded(data))
        )


def holds_entries(path: PathName) -> bool:
    return locations.holds_entries(path) or Path(path).suffix.lower() in palettes.COLLECTIONS


def _read(source: PathName, entry: str | None, notes: list[str], formulas: PathName | None) -> Recipe:
    """Reads a location file, a recipe file or a preset. A preset wins over a file of the same bare name."""
    suffix = Path(source).suffix.lower()
    if locations.is_one(source):
        return locations.read(source, entry, notes, formulas)
    if suffix in palettes.SUFFIXES:
        raise InputError(f"'{source}' is a palette, not a picture. Give it as the palette of a preset.")
    if suffix or isinstance(source, os.PathLike) or Path(source).name != source:
        return recipes.read(source)
    try:
        return recipes.presets()[known_name("preset", source, recipes.presets())]
    except InputError:
        if not os.path.isfile(source):
            raise
        return recipes.read(source)
