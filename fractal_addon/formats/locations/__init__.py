"""Other programs' locations, framed and turned as those programs show them."""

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
    return Path(path).suffix.lower() in SUFFIXES


def has_a_view(path: PathName) -> bool:
    """A .frm file holds formulas alone."""
    return Path(path).suffix.lower() != ".frm"


def holds_entries(path: PathName) -> bool:
    return Path(path).suffix.lower() in _COLLECTIONS


def entries(data: bytes, path: Path) -> dict[str, str]:
    return _COLLECTIONS[path.suffix.lower()](text.decoded(data))


def read(path: PathName, entry: str | None, notes: list[str], formulas: PathName | None = None) -> Recipe:
    """Adds to `notes` what it passed over. `formulas` is a further file or folder in which to find an entry's."""
    data = text.read_bytes(path)
    with text.about(path):
        return parse(data, Path(path), entry, notes, formulas)


def parse(data: bytes, path: Path, entry: str | None, notes: list[str], formulas: PathName | None = None) -> Recipe:
    if path.suffix.lower() in _SINGLE:
        title, recipe = path.name.partition(".")[0], _SINGLE[path.suffix.lower()](text.decoded(data), notes)
    else:
        title, recipe = text.read_chosen(entries(data, path), entry, notes, entry_reader(path, notes, formulas))
    return dataclasses.replace(recipe, title=title)


def entry_reader(path: Path, notes: list[str], formulas: PathName | None = None) -> Callable[[str], Recipe]:
    """For the body of any entry of this file."""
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
    """Fractint keeps its palettes in a folder of their own, and their names come from systems that ignore case."""
    wanted = text.file_name(name).removesuffix(".map") + ".map"
    for place, folders in ((folder, ""), (folder, "*/"), (folder.parent, "*[mM][aA][pP]*/"), (folder.parent, "*/")):
        if found := [file for file in place.glob(f"{folders}*.[mM][aA][pP]") if file.name.lower() == wanted]:
            return min(found)
    return None
