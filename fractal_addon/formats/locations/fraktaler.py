"""Fraktaler 3: .f3.toml."""

import tomllib
from decimal import Decimal
from typing import Any

from ...errors import InputError
from ...recipe import Recipe
from ..text import number
from .view import divided, located, note_ignored, refuse

_FORMULAS = {frozenset(): "standard", frozenset({"abs_x", "abs_y"}): "burning_ship", frozenset({"neg_y"}): "tricorn"}


def read_f3(text: str, notes: list[str]) -> Recipe:
    try:
        document = tomllib.loads(text, parse_float=Decimal)
    except (ValueError, RecursionError, ArithmeticError) as error:
        raise InputError(f"Not valid TOML: {str(error)[:200]}.") from None
    keys = {
        f"{group}.{key}".lower(): value
        for group, table in document.items()
        if isinstance(table, dict)
        for key, value in table.items()
    }
    if (
        "formula" not in document
        and document.get("program") != "fraktaler-3"
        and not any(key.startswith("location.") for key in keys)
    ):
        raise InputError("It is not a Fraktaler 3 file: it has no location.")

    def take(key: str, default: int) -> Decimal:
        return number("".join(str(keys.pop(key, default)).split()), key)

    if keys.pop("transform.exponential_map", False):
        refuse("the exponential map")
    if take("transform.stretch_amount", 0):
        refuse("a stretched view")
    recipe = located(
        "mandelbrot",
        divided(2, take("location.zoom", 1), "location.zoom"),
        center=(take("location.real", 0), take("location.imag", 0)),
        iterations=take("bailout.iterations", 1024),
        escape_radius=take("bailout.escape_radius", 625),
        rotation=-take("transform.rotate", 0),  # it turns the view, so the picture turns the other way
        flip=bool(keys.pop("transform.reflect", False)),
        **_formula(document.get("formula", [{}])),
    )
    note_ignored(keys, notes)
    return recipe


def _formula(steps: Any) -> dict[str, Any]:
    steps = [steps] if isinstance(steps, dict) else steps
    if not isinstance(steps, list) or len(steps) != 1 or not isinstance(steps[0], dict):
        refuse("a hybrid of several formulas")
    used = frozenset(key for key, value in steps[0].items() if value and key != "power")
    if used not in _FORMULAS:
        refuse(f"a formula with {', '.join(sorted(used))[:100]}")
    return {"formula": _FORMULAS[used], "power": steps[0].get("power", 2)}
