"""What the location readers share."""

import decimal
from collections.abc import Iterable
from decimal import Decimal
from typing import Any, NoReturn

from ...errors import InputError
from ...recipe import Recipe
from ..text import listed


def located(pattern: str, half_height: Decimal, **values: Any) -> Recipe:
    """The zoom is a whole power of ten and the radius the rest, so that neither loses precision in a float."""
    if half_height <= 0:
        raise InputError("The view must have a size above zero.")
    zoom = max(-half_height.adjusted(), 0) if half_height < Decimal("0.1") else 0
    with decimal.localcontext(prec=17):
        return Recipe.of(pattern).replace(zoom=zoom, radius=half_height.scaleb(zoom), **values)


def divided(a: Decimal | int, b: Decimal, what: str) -> Decimal:
    if b <= 0:
        raise InputError(f"{what} must be above zero.")
    return a / b


def refuse(what: str) -> NoReturn:
    raise InputError(f"Fractal cannot draw {what}.")


def note_ignored(names: Iterable[str], notes: list[str]) -> None:
    if names := list(names):
        notes.append(f"Ignored {listed(names)}.")
