"""The errors that users see. Each message names its cause and stands alone."""

import difflib
import functools
import reprlib
from collections.abc import Iterable


class FractalError(Exception):
    """The base class of the errors that users see, raised when a job cannot be done."""


class InputError(FractalError, ValueError):
    """An error caused by a name, value, file or path that the user gave."""


class UntranslatableError(FractalError):
    """An error raised when a back end cannot translate some part of a graph faithfully."""


def quoted(value: object) -> str:
    """Returns the repr of a user's value, shortened to fit in a one-line message."""
    return reprlib.repr(value if isinstance(value, list | tuple | dict) else str(value))


@functools.lru_cache(4096)
def plain_name(name: str) -> str:
    """Normalises a name for comparison: lower case, with underscores in place of spaces and hyphens."""
    return "_".join(name.casefold().replace("-", " ").split())


def known_name(kind: str, given: object, names: Iterable[str]) -> str:
    """Returns the member of `names` that matches `given`, ignoring letter case and spacing.

    If none matches, it raises an InputError that suggests the nearest name or lists the choices. `kind` is what the
    message calls the thing, such as "preset".
    """
    spellings = {plain_name(name): name for name in names}
    wanted = plain_name(str(given))
    if wanted in spellings:
        return spellings[wanted]
    nearest = difflib.get_close_matches(wanted[:100], spellings, n=1)
    hint = (
        f"Did you mean '{spellings[nearest[0]]}'?"
        if nearest
        else f"Choose from: {', '.join(list(spellings.values())[:60])}."
    )
    raise InputError(f"Unknown {kind} {quoted(given)}. {hint}")
