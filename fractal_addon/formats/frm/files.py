"""The formulas in a .frm or a .par file, and the search for one that a .par entry names."""

import functools
import itertools
import os
import re
from collections.abc import Iterator
from pathlib import Path

from ...errors import InputError, quoted
from .. import text
from .syntax import UNCLOSED

_MOST_ENTRIES = 50_000
_MOST_FILES = 2000  # the most files that one search opens


class MissingFormulaError(InputError):
    """An error raised when the formula that a .par entry names is in none of the files that were searched."""


def entries(source: str) -> dict[str, str]:
    """Returns the body of each `name (symmetry) { ... }` by name, without comments. A repeated name gets a number."""
    source, found, end = re.sub(r"\\[^\S\n]*\n", "", re.sub(r";.*", "", source)), {}, 0
    for index, entry in enumerate(re.finditer(r"\{([^{}]*)(\}?)", source), 1):
        if index > _MOST_ENTRIES:
            raise InputError(f"A file may hold {_MOST_ENTRIES:,} formulas at most.")
        head = source[end : entry.start()].rstrip().rpartition("\n")[2].strip()
        name, end = re.split(r"[\s(\[]", head, maxsplit=1)[0], entry.end() if entry[2] else entry.start(1)
        if name and name.lower() != "comment":
            found[f"{name} ({index})" if name in found else name] = entry[1] if entry[2] else UNCLOSED
    return found


@functools.lru_cache(_MOST_FILES)
def _formulas_in(path: Path, _changed: float) -> dict[str, str]:
    """Returns a file's formulas by lower-case name. The modification time `_changed` only invalidates the cache."""
    try:
        found = entries(text.decoded(text.read_bytes(path)))
    except InputError:  # An unreadable file in the folder must not stop the search.
        return {}
    named = ((name.lower(), body) for name, body in reversed(found.items()))
    is_par = path.suffix.lower() == ".par"
    return {name.removeprefix("frm:"): body for name, body in named if name.startswith("frm:") or not is_par}


def find(name: str, file: str, par: Path, given: Path | None, notes: list[str]) -> str:
    """Returns the body of the formula that a .par entry names.

    Like Fractint, it searches the .par itself, then the `file` that the entry names, and then other .frm files nearby.
    `given` is an extra file or folder from the user. If it is a file, it is searched first.
    """
    file = text.file_name(file)
    for path in itertools.islice(_candidates(file, par, given), _MOST_FILES):
        if os.path.isfile(path) and (body := _formulas_in(path, os.path.getmtime(path)).get(name.lower())) is not None:
            if path not in (par, given) and path.name.lower() != file:
                notes.append(f"Took the formula {quoted(name)} from '{path.name}'.")
            return body
    where = f"in '{given}'" if given else "near the .par"
    raise MissingFormulaError(
        f"Its formula {quoted(name)}, of {quoted(file)}, is not {where}. Give the file that has it."
    )


def _candidates(file: str, par: Path, given: Path | None) -> Iterator[Path]:
    """Yields the files that may hold a formula, in the order in which to search them."""
    if given and not os.path.exists(given):
        raise InputError(f"Cannot read '{given}': there is no such file or folder.")
    yield from [given] if given and os.path.isfile(given) else ()
    yield par
    beside = (each for each in par.parent.parent.glob("*/") if re.search("fo?rm", each.name.lower()))
    folders = [par.parent, *sorted(par.parent.glob("*/")), *sorted(beside), *([given] if given else [])]
    files = [
        each for folder in folders if os.path.isdir(folder) for each in _frm_files_in(folder, os.path.getmtime(folder))
    ]
    yield from (each for each in files if each.name.lower() == file)
    yield from files


@functools.lru_cache(64)
def _frm_files_in(folder: Path, _changed: float) -> list[Path]:
    """Returns a folder's .frm files. The modification time `_changed` only invalidates the cache."""
    return sorted(folder.glob("*.[fF][rR][mM]"))
