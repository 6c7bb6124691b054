"""Helpers shared by the readers of files, most of which are other programs' text files."""

import contextlib
import itertools
import os
import re
from collections.abc import Callable, Iterator, Mapping
from decimal import Decimal, InvalidOperation
from typing import TypeVar

from ..errors import InputError, known_name, quoted
from .files import PathName

MAX_BYTES = 10_000_000
_MOST_NAMED = 8  # the most names that a note lists
_MOST_OFFERED = 30  # the most entries that an error suggests
# The search for entries to suggest has a budget in characters. Each entry costs its length plus a fixed amount.
_MOST_WORK, _WORK_PER_ENTRY = 200_000, 500

T = TypeVar("T")


def read_bytes(path: PathName, most: int = MAX_BYTES) -> bytes:
    """Reads a file, and raises InputError if it is unreadable or has more than `most` bytes."""
    try:
        with open(os.path.expanduser(path), "rb") as file:
            data = file.read(most + 1)
    except OSError as error:
        raise InputError(f"Cannot read '{path}': {error.strerror}.") from None
    if len(data) > most:
        raise InputError(f"'{path}' is too large: a file may be {most:,} bytes at most.")
    return data


def decoded(data: bytes) -> str:
    """Decodes UTF-8 text and normalises its line endings.

    Invalid bytes are replaced, which does no harm, since only names and comments hold anything but ASCII.
    """
    if b"\0" in data:
        raise InputError("It is not UTF-8 text. If it is UTF-16, save it again as UTF-8.")
    return "\n".join(data.decode("utf-8-sig", errors="replace").replace("\x1a", "").splitlines())


@contextlib.contextmanager
def about(subject: object) -> Iterator[None]:
    """Prefixes any InputError raised in the block with its subject, such as a file, an entry or a line."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{subject}: {error}") from None


def file_name(path: str) -> str:
    """Returns the lower-case file name from a path with either Windows or POSIX separators."""
    return path.replace("\\", "/").rpartition("/")[2].lower()


def number(text: object, what: str) -> Decimal:
    """Parses a finite number as a Decimal. `what` names the value in the error message."""
    try:
        value = Decimal(str(text).strip())
        if value.is_finite() and (not value or abs(value.adjusted()) < 100_000):
            return value
    except InvalidOperation:
        pass
    raise InputError(f"{what} must be a number, not {quoted(text)}.")


def braced_entries(text: str) -> dict[str, str]:
    """Returns the body of each `name { ... }` entry by name, without comments. A repeated name gets a number."""
    entries: dict[str, str] = {}
    *blocks, rest = re.sub(r";.*", "", text).split("}")
    if "{" in rest:
        raise InputError("Its last entry has no closing brace.")
    for index, block in enumerate(blocks):
        head, brace, body = block.partition("{")
        name = (head.strip().splitlines() or ["unnamed"])[-1].strip()
        if brace:
            entries[f"{name} ({index + 1})" if name in entries else name] = body
    return entries


def read_chosen(
    entries: Mapping[str, str], entry: str | None, notes: list[str], read: Callable[[str], T]
) -> tuple[str, T]:
    """Parses the named entry with `read`, and returns its name and the result. `read` may add to `notes`.

    If no entry is named, it takes the first, and notes any others. If that one fails, the error suggests some that
    load.
    """
    if not entries:
        raise InputError("It holds no entries.")
    name = next(iter(entries)) if not entry else entry if entry in entries else known_name("entry", entry, entries)
    has_others, known = not entry and len(entries) > 1, len(notes)
    if has_others:
        notes.append(f"Took '{name}', the first of {len(entries)} entries: {listed(entries)}.")
    try:
        return name, read(entries[name])
    except InputError as error:
        offer = f" {_suggest_entries(entries, read)}" if has_others else ""
        del notes[known:]
        raise type(error)(f"{name}: {error}{offer}") from None


def _suggest_entries(entries: Mapping[str, str], read: Callable[[str], object]) -> str:
    """Returns a sentence that suggests entries which load without error. It tries only as many as its budget allows."""

    def is_readable(name: str) -> bool:
        try:
            read(entries[name])
        except InputError:
            return False
        return True

    work = itertools.accumulate(len(body) + _WORK_PER_ENTRY for body in entries.values())
    tried = [name for name, done in zip(entries, work, strict=True) if done < _MOST_WORK]
    found = [name[:40] for name in itertools.islice(filter(is_readable, tried), _MOST_OFFERED + 1)]
    if not found:
        return "No other entry loads either." if len(tried) == len(entries) else "Pick another entry."
    return f"Pick an entry that loads: {', '.join(found[:_MOST_OFFERED])}{' and more' * (len(found) > _MOST_OFFERED)}."


def listed(names: Mapping[str, object] | list[str]) -> str:
    """Joins the first few names with commas for a message, and says how many more there are."""
    shown = [name[:40] for name in list(names)[:_MOST_NAMED]]
    return ", ".join(shown) + (f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else "")
