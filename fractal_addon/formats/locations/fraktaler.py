"""The reader of Fraktaler 3's .f3.toml locations."""

import functools
import tomllib
from decimal import Decimal
from typing import Any

from ...errors import InputError, quoted
from ...recipes.recipe import Recipe
from ..text import number
from .hybrids import FOLDS, MOST_LETTERS, Points, folded, recognised
from .view import Location, MatchedFractal, divided, located, note_ignored, refuse, upper_limit

_FLAGS = {"abs_x": "absx", "abs_y": "absy", "neg_x": "negx", "neg_y": "negy"}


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
        """Removes a key, so that it is not noted as ignored, and parses its value as a number."""
        return number("".join(str(keys.pop(key, default)).split()), key)

    if keys.pop("transform.exponential_map", False):
        refuse("the exponential map")
    if take("transform.stretch_amount", 0):
        refuse("a stretched view (stretch_amount)")
    # `reflect` mirrors the plane before the view is turned, and `vertical_flip` mirrors the finished picture.
    is_reflected, is_upside_down = (bool(keys.pop(f"transform.{key}", False)) for key in ("reflect", "vertical_flip"))
    view = Location(
        (take("location.real", 0), take("location.imag", 0)),
        divided(2, take("location.zoom", 1), "location.zoom"),
        float(take("transform.rotate", 0) * (1 if is_upside_down else -1)),
        flip=is_reflected != is_upside_down,
    )
    radius = float(min(take("bailout.escape_radius", 625), upper_limit("escape_radius")))
    recipe = located(
        _match_formula(document.get("formula") or {}), view, take("bailout.iterations", 1024), radius, notes
    )
    note_ignored(keys, notes)
    return recipe.replace(escape_radius=max(radius, 2))


def _match_formula(formula: Any) -> MatchedFractal:
    """Returns our fractal that matches the file's [[formula]] tables, or raises InputError if none does."""
    steps = formula if isinstance(formula, list) else [formula]
    if not all(isinstance(step, dict) for step in steps):
        raise InputError("Each formula must be a table, under [[formula]].")
    what = "a hybrid of several formulas" if len(steps) > 1 else f"the formula {quoted(steps[0])}"
    if len(str(steps)) > MOST_LETTERS:
        refuse(what)
    return recognised([functools.partial(_apply_step, step) for step in steps], what)


def _apply_step(step: dict[str, Any], z: Points) -> Points:
    """Applies one [[formula]] table, given as flags or as opcodes, to z. It does not add c."""
    if unknown := step.keys() - {*_FLAGS, "power", "opcodes"}:
        refuse(f"a formula with {quoted(min(unknown))}")
    opcodes = str(step.get("opcodes", "")).split()
    if not opcodes:
        folds = [fold for flag, fold in _FLAGS.items() if step.get(flag)]
        return folded(z, folds) ** float(number(step.get("power", 2), "power"))
    if opcodes[-1] != "add":
        raise InputError("A formula's opcodes must end in 'add'.")
    stored = z
    for opcode in opcodes[:-1]:
        if opcode in FOLDS:
            z = FOLDS[opcode](z)
        elif opcode in ("sqr", "mul"):
            z = z * (z if opcode == "sqr" else stored)
        elif opcode == "store":
            stored = z
        else:
            refuse(f"a formula with the opcode {quoted(opcode)}")
    return z
