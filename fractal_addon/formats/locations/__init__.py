"""Other programs' locations, framed and turned as those programs show them."""

import dataclasses
import os
from pathlib import Path

from ...recipe import Recipe
from .. import palettes, text
from ..palettes.gradient import Gradient
from . import fractint
from .fraktaler import read_f3
from .kalles import read_kfr
from .xaos import read_xpf

_SINGLE = {".kfr": read_kfr, ".toml": read_f3, ".xpf": read_xpf}
SUFFIXES = (*_SINGLE, ".par")


def read(path: str | os.PathLike[str], entry: str | None, notes: list[str]) -> Recipe:
    """Adds to `notes` what it passed over."""
    data = text.read_bytes(path)
    with text.about(path):
        return parse(data, Path(path), entry, notes)


def parse(data: bytes, path: Path, entry: str | None, notes: list[str]) -> Recipe:
    def beside(name: str) -> Gradient | None:
        wanted = (name.replace("\\", "/").rpartition("/")[2].lower().removesuffix(".map")) + ".map"
        found = [file for file in path.parent.glob("*.[mM][aA][pP]") if file.name.lower() == wanted]
        return palettes.read(found[0], None, notes) if found else None

    if path.suffix.lower() in _SINGLE:
        title, recipe = path.name.partition(".")[0], _SINGLE[path.suffix.lower()](text.decoded(data), notes)
    else:
        title, body = text.chosen(fractint.entries(text.decoded(data)), entry, notes)
        with text.about(title):
            recipe = fractint.read_entry(body, notes, beside)
    return dataclasses.replace(recipe, title=title)
