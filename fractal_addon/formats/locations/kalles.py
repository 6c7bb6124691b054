"""Kalles Fraktaler: .kfr."""

import re
from typing import Any

from ...errors import InputError, quoted
from ...recipe import Recipe
from ..palettes.gradient import Gradient
from ..text import number
from .view import divided, located, note_ignored, refuse

_FORMULAS = {0: "standard", 1: "burning_ship", 3: "celtic", 4: "tricorn"}
# Settings that change the set itself, at the values that leave it alone.
_NEUTRAL = {
    "real": 1,
    "imag": 1,
    "seedr": 0,
    "seedi": 0,
    "stretchamount": 0,
    "exponentialmap": 0,
    "ratio": 360,
    "rotate": 0,
}
_SHIP_AS_HYBRID = "0/1|1,1,0,0,2,1,0;0,0,0,0,0,0,0;0"


def read_kfr(text: str, notes: list[str]) -> Recipe:
    rows = [line.partition(":") for line in text.split("\n")]
    names = {key.strip().lower(): key.strip() for key, colon, _ in rows if colon}
    keys = {key.strip().lower(): value.strip() for key, colon, value in rows if colon}
    if keys.keys().isdisjoint(("re", "im", "zoom", "fractaltype", "power")):
        raise InputError("It has none of Re, Im, Zoom, Power and FractalType.")

    def take(key: str, default: object) -> Any:
        return number(keys.pop(key, default), names.get(key, key))

    for key, neutral in _NEUTRAL.items():
        if (value := take(key, neutral)) != neutral:
            refuse(f"a location with {names[key]}: {quoted(value)}")
    kind, power, hybrid = take("fractaltype", 0), take("power", 2), keys.pop("hybridformula", "")
    if take("usehybridformula", 0):
        if hybrid != _SHIP_AS_HYBRID:
            refuse(f"the hybrid formula {quoted(hybrid)}")
        kind, power = 1, 2
    if kind not in _FORMULAS:
        refuse(f"FractalType {quoted(kind)}. It has types {', '.join(map(str, _FORMULAS))}")
    if "re" not in keys or "im" not in keys:
        notes.append("It gives no center, so the view is of 0.")
    recipe = located(
        "mandelbrot",
        divided(2, number(keys.pop("zoom", 1), "Zoom"), "Zoom"),
        center=(take("re", 0), take("im", 0)),
        formula=_FORMULAS[kind],
        power=power,
        iterations=take("iterations", 200),
        rotation=take("rotateangle", 0),
        flip=not take("imagpointsup", 0),
    )
    if channels := [int(part) for part in re.findall(r"[0-9]{1,3}", keys.pop("colors", ""))]:
        colors = [channels[start : start + 3][::-1] for start in range(0, len(channels) - 2, 3)]
        recipe = recipe.replace(palette=Gradient.of_colors(colors).palette(notes))
    note_ignored((names[key] for key in keys), notes)
    return recipe
