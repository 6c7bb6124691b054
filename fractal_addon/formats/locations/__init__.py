"""Readers of other programs' location files. Each view is framed and rotated as its own program shows it."""

import dataclasses
from collections.abc import Callable
from pathlib import Path

from ...recipes.recipe import Recipe
from .. import palettes, text
from ..files import PathName
from ..frm import files
from ..palettes.gradient import Gradient
from . import fractint
from .fraktaler import read_f3
from .kalles import read_kfr
from .xaos import read_xpf

_SINGLE = {".kfr": read_kfr, ".toml": read_f3, ".xpf": read_xpf}
_COLLECTIONS: dict[str, Callable[[str], dict[str, str]]] = {".par": fractint.entries, ".frm": files.entries}
SUFFIXES = (*_SINGLE, *_COLLECTIONS)


def is_one(path: PathName) -> bool:
    """Tells whether the path has the suffix of a location file."""
    return Path(path).suffix.lower() in SUFFIXES


def has_a_view(path: PathName) -> bool:
    """Tells whether this kind of file stores a view. A .frm file holds only formulas."""
    return Path(path).suffix.lower() != ".frm"


def holds_entries(path: PathName) -> bool:
    """Tells whether this kind of file can hold several named entries."""
    return Path(path).suffix.lower() in _COLLECTIONS


def entries(data: bytes, path: Path) -> dict[str, str]:
    """Returns the body of each entry in a .par or .frm file, by name."""
    return _COLLECTIONS[path.suffix.lower()](text.decoded(data))


def read(path: PathName, entry: str | None, notes: list[str], formulas: PathName | None = None) -> Recipe:
    """Reads a location file as a recipe, and adds to `notes` whatever it ignores.

    `formulas` is an extra file or folder to search for an entry's formula.
    """
    data = text.read_bytes(path)
    with text.about(path):
        return parse(data, Path(path), entry, notes, formulas)


def parse(data: bytes, path: Path, entry: str | None, notes: list[str], formulas: PathName | None = None) -> Recipe:
    """Parses the content of a location file. `path` gives the format, and the place to search for related files."""
    if path.suffix.lower() in _SINGLE:
        title, recipe = path.name.partition(".")[0], _SINGLE[path.suffix.lower()](text.decoded(data), notes)
    else:
        title, recipe = text.read_chosen(entries(data, path), entry, notes, entry_reader(path, notes, formulas))
    return dataclasses.replace(recipe, title=title)


def entry_reader(path: Path, notes: list[str], formulas: PathName | None = None) -> Callable[[str], Recipe]:
    """Returns a function that turns the body of any entry in this file into a recipe."""
    if not has_a_view(path):
        return lambda body: fractint.read_formula(body, notes)
    path, given = path.expanduser().resolve(), None if formulas is None else Path(formulas).expanduser()

    def find_map(name: str) -> Gradient | None:
        found = _nearest_map(name, path.parent)
        return palettes.read(found, None, notes) if found else None

    return lambda body: fractint.read_entry(
        body, notes, find_map, lambda name, file: files.find(name, file, path, given, notes)
    )


def _nearest_map(name: str, folder: Path) -> Path | None:
    """Finds the named .map palette in this folder, a subfolder or a sibling folder, ignoring letter case.

    Fractint keeps its palettes in a folder of their own, and their names come from systems that ignore case.
    """
    wanted = text.file_name(name).removesuffix(".map") + ".map"
    for place, folders in ((folder, ""), (folder, "*/"), (folder.parent, "*[mM][aA][pP]*/"), (folder.parent, "*/")):
        if found := [file for file in place.glob(f"{folders}*.[mM][aA][pP]") if file.name.lower() == wanted]:
            return min(found)
    return None
