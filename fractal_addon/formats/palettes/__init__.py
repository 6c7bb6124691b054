"""Readers of other programs' palette files."""

from pathlib import Path

from ...errors import InputError
from .. import text
from ..files import PathName
from .gimp import read_ggr
from .gradient import Gradient
from .kalles import read_kfp
from .lists import read_gpl, read_map
from .ultra_fractal import read_entry

_SINGLE = {".map": read_map, ".gpl": read_gpl, ".ggr": read_ggr}
COLLECTIONS = (".ugr", ".gradient")
SUFFIXES = (*_SINGLE, ".kfp", *COLLECTIONS)


def read(path: PathName, entry: str | None, notes: list[str]) -> Gradient:
    """Reads a palette file, and adds to `notes` whatever it ignores. `entry` picks from a file that holds several."""
    suffix = Path(path).suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError(f"'{path}' is not a palette: its name must end in one of {', '.join(SUFFIXES)}.")
    data = text.read_bytes(path)
    with text.about(path):
        return parse(data, suffix, entry, notes)


def parse(data: bytes, suffix: str, entry: str | None, notes: list[str]) -> Gradient:
    if suffix in _SINGLE:
        return _SINGLE[suffix](text.decoded(data))
    if suffix == ".kfp":
        return read_kfp(text.decoded(data), notes)
    entries = text.braced_entries(text.decoded(data))
    return text.read_chosen(entries, entry, notes, lambda body: read_entry(body, notes))[1]
