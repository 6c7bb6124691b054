"""Other programs' locations, framed and turned as those programs show them."""

import dataclasses
import os
from pathlib import Path

from ...recipes.recipe import Recipe
from .. import palettes, text
from ..palettes.gradient import Gradient
from . import fractint
from .fraktaler import read_f3
from .kalles import read_kfr
from .xaos import read_xpf

_SINGLE = {".kfr": read_kfr, ".toml": read_f3, ".xpf": read_xpf}
SUFFIXES = (*_SINGLE, ".par")


def is_one(path: str | os.PathLike[str]) -> bool:
    return Path(path).suffix.lower() in SUFFIXES


def read(path: str | os.PathLike[str], entry: str | None, notes: list[str]) -> Recipe:
    """Adds to `notes` what it passed over."""
    data = text.read_bytes(path)
    with text.about(path):
        return parse(data, Path(path), entry, notes)


def parse(data: bytes, path: Path, entry: str | None, notes: list[str]) -> Recipe:
    def find_map(name: str) -> Gradient | None:
        found = _nearest_map(name, path.expanduser().resolve().parent)
        return palettes.read(found, None, notes) if found else None

    if path.suffix.lower() in _SINGLE:
        title, recipe = path.name.partition(".")[0], _SINGLE[path.suffix.lower()](text.decoded(data), notes)
    else:
        entries = fractint.entries(text.decoded(data))
        title, recipe = text.read_chosen(entries, entry, notes, lambda body: fractint.read_entry(body, notes, find_map))
    return dataclasses.replace(recipe, title=title)


def _nearest_map(name: str, folder: Path) -> Path | None:
    """Fractint keeps its palettes in a folder of their own, and their names come from systems that ignore case."""
    wanted = name.replace("\\", "/").rpartition("/")[2].lower().removesuffix(".map") + ".map"
    for place, folders in ((folder, ""), (folder, "*/"), (folder.parent, "*[mM][aA][pP]*/"), (folder.parent, "*/")):
        if found := [file for file in place.glob(f"{folders}*.[mM][aA][pP]") if file.name.lower() == wanted]:
            return min(found)
    return None
