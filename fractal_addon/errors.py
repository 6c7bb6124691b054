"""The errors that users see. Each message names its cause and stands alone."""

import difflib
import reprlib
from collections.abc import Iterable


class FractalError(Exception):
    """A job could not be done."""


class InputError(FractalError, ValueError):
    """A name, value, file or path given by the user is at fault."""


class UntranslatableError(FractalError):
    """A back end has no faithful form of some part of a graph."""


def quoted(value: object) -> str:
    """The user's value, cut to fit in a one-line message."""
    return reprlib.repr(value if isinstance(value, list | tuple | dict) else str(value))


def plain_name(name: str) -> str:
    return "_".join(name.casefold().replace("-", " ").split())


def known_name(kind: str, given: object, names: Iterable[str]) -> str:
    """The one of `names` that `given` means, whatever its letter case and spacing."""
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
