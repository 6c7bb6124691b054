"""A recipe from whatever names one: a preset, a recipe file or another program's location."""

import os
import warnings
from pathlib import Path
from typing import Any

from ..errors import InputError, known_name
from ..recipe import Recipe
from . import locations, palettes, recipes, text
from .locations import fractint

Source = str | os.PathLike[str]


def load(source: Source | Recipe, /, entry: str | None = None, **changes: Any) -> Recipe:
    """The recipe of a preset's name or a file, with some parameters changed. `palette` may name a file.

    `entry` picks from a file that holds several. What a file holds that is passed over comes as a warning.
    """
    notes: list[str] = []
    recipe = load_noting(source, entry, changes, notes)
    for note in notes:
        warnings.warn(note, stacklevel=2)
    return recipe


def load_noting(source: Source | Recipe, entry: str | None, changes: dict[str, Any], notes: list[str]) -> Recipe:
    palette = changes.get("palette")
    is_palette_file = isinstance(palette, str | os.PathLike) and bool(Path(palette).suffix)
    palette_entries = entries(palette) if is_palette_file else []  # type: ignore[arg-type]
    source_entries = [] if isinstance(source, Recipe) else entries(source)
    offered = palette_entries + source_entries
    if entry and offered and entry not in offered:
        entry = known_name("entry", entry, offered)
    recipe = source if isinstance(source, Recipe) else _read(source, entry if entry in source_entries else None, notes)
    if is_palette_file:
        gradient = palettes.read(palette, entry if entry in palette_entries else None, notes)  # type: ignore[arg-type]
        changes = changes | {"palette": gradient.palette(notes)}
    if entry and not offered:  # after the reading, which has its own message for an empty file of these kinds
        raise InputError("An entry can be picked only from a .par, .ugr or .gradient file.")
    return recipe.replace(**changes)


def entries(path: Source) -> list[str]:
    """The names in a file of a kind that holds several things."""
    suffix = Path(path).suffix.lower()
    if suffix not in (".par", *palettes.COLLECTIONS):
        return []
    data = text.read_bytes(path)
    with text.about(path):
        return list((fractint.entries if suffix == ".par" else text.braced_entries)(text.decoded(data)))


def _read(source: Source, entry: str | None, notes: list[str]) -> Recipe:
    suffix = Path(source).suffix.lower()
    if suffix in locations.SUFFIXES:
        return locations.read(source, entry, notes)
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
