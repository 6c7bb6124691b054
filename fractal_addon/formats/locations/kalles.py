"""The reader of Kalles Fraktaler's .kfr locations."""

import functools
import operator
from collections.abc import Callable
from typing import Any

from ...errors import InputError, quoted
from ...recipes.recipe import Recipe
from ..palettes.kalles import key_colors, settings
from ..text import number
from .hybrids import FOLDS, MOST_LETTERS, Points, folded, recognised
from .view import Location, MatchedFractal, divided, located, note_ignored, refuse

_FORMULAS = {0: "standard", 1: "burning_ship", 3: "celtic", 4: "tricorn"}
_ZERO_OR_REFUSED = {
    "seedr": "an orbit that starts elsewhere",
    "seedi": "an orbit that starts elsewhere",
    "stretchamount": "a stretched view",
    "exponentialmap": "the exponential map",
}
_OPERATORS: dict[str, Callable[[Points, Points], Points]] = {
    "0": operator.add,
    "1": operator.sub,
    "2": operator.mul,
    "3": operator.truediv,
}
_HIGH_BAILOUT = 10_000


def read_kfr(text: str, notes: list[str]) -> Recipe:
    rows = settings(text)
    names, keys = ({key: row[column] for key, row in rows.items()} for column in (0, 1))
    if keys.keys().isdisjoint(("re", "im", "zoom", "fractaltype", "power", "hybridformula")):
        raise InputError("It has none of Re, Im, Zoom, Power and FractalType.")

    def peek(key: str, default: object) -> Any:
        """Parses a key's value as a number, without removing the key."""
        return number(keys.get(key, default), names.get(key, key))

    def take(key: str, default: object) -> Any:
        """Removes a key, so that it is not noted as ignored, and parses its value as a number."""
        return number(keys.pop(key, default), names.get(key, key))

    for key, what in _ZERO_OR_REFUSED.items():
        if take(key, 0):
            refuse(f"{what} ({names[key]})")
    weights = {key: peek(key, 1) for key in ("real", "imag")}
    for key, weight in weights.items():
        if weight <= 0:
            refuse(f"an escape test with {names[key]}: {quoted(weight)}")
    kind, power, hybrid = take("fractaltype", 0), take("power", 2), keys.pop("hybridformula", "")
    if take("usehybridformula", 0):
        shape = _match_hybrid(hybrid)
    elif kind in _FORMULAS:
        shape = MatchedFractal("mandelbrot", {"formula": _FORMULAS[kind], "power": power})
    else:
        refuse(f"FractalType {quoted(kind)}. It has types {', '.join(map(str, _FORMULAS))}")
    if "re" not in keys or "im" not in keys:
        notes.append("It gives no center, so the view is of 0.")
    view = Location(
        (take("re", 0), take("im", 0)),
        divided(2, take("zoom", 1), "Zoom"),
        float(take("rotateangle", 0)),
        flip=not take("imagpointsup", 0),
    )
    # Preset 3 is a custom radius. The other presets are never small enough to cut into the set.
    radius = peek("bailoutradiuscustom", 2) if peek("bailoutradiuspreset", 0) == 3 else _HIGH_BAILOUT
    recipe = located(shape, view, take("iterations", 200), float(radius), notes)
    if colors := keys.pop("colors", ""):
        recipe = recipe.replace(palette=key_colors(colors).palette(notes))
    note_ignored((names[key] for key in keys if weights.get(key) != 1), notes)
    return recipe


def _match_hybrid(text: str) -> MatchedFractal:
    """Returns our fractal that matches a HybridFormula value, or raises InputError if none does.

    The value is `start/stanza/...`, and a stanza is `repeats|line|...`. The stanzas are steps, taken in turn.
    """
    stanzas = text.split("/")[1:]
    what = f"the HybridFormula {quoted(text)}"
    if not stanzas or len(text) > MOST_LETTERS:
        refuse(what)
    return recognised([functools.partial(_apply_stanza, stanza.split("|")[1:]) for stanza in stanzas], what)


def _apply_stanza(lines: list[str], z: Points) -> Points:
    """Applies a stanza's lines to z. Each line combines two terms by an arithmetic operator."""
    for line in lines:
        *terms, join = (part.strip() for part in line.split(";"))
        if len(terms) != 2 or join not in _OPERATORS:
            raise InputError(f"A line of HybridFormula is two terms and a join from 0 to 3, not {quoted(line)}.")
        z = _OPERATORS[join](*(_evaluate_term(term, z) for term in terms))
    return z


def _evaluate_term(text: str, z: Points) -> Points:
    """Evaluates one term at z. Its fields are four fold flags, a power and a complex factor."""
    fields = [float(number(field, "Each field of HybridFormula")) for field in text.split(",")]
    if len(fields) != 7:
        raise InputError(f"A term of HybridFormula is 7 numbers, not {quoted(text)}.")
    *flags, power, real, imaginary = fields
    folds = [name for name, flag in zip(FOLDS, flags, strict=True) if flag]
    return folded(z, folds) ** power * complex(real, imaginary)
