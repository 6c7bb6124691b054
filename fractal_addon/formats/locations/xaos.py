"""XaoS: .xpf."""

import re
from decimal import Decimal

from ...errors import InputError, quoted
from ...recipe import Recipe
from ..text import number
from .view import located, note_ignored, refuse

_PLANES = {1: "the inverted plane, 1/mu", 2: "the plane 1/(mu+0.25)", 3: "the lambda plane"}


def read_xpf(text: str, notes: list[str]) -> Recipe:
    bare = re.sub(r'"(?:[^"\\]|\\.)*"?|;.*', " ", text.lower())
    commands = {words[0]: words[1:] for words in map(str.split, re.findall(r"\(([^()]*)\)", bare)) if words}
    if commands.keys().isdisjoint(("view", "formula", "initstate")):
        raise InputError("It is not a XaoS position: it has no (view ...) or (formula ...).")
    if bare.count("(") != bare.count(")"):
        raise InputError("Its brackets do not match.")

    def take(name: str, *default: str) -> list[Decimal]:
        words = commands.pop(name, default)
        if len(words) != len(default):
            raise InputError(f"({name} ...) takes {len(default)} numbers, and has {len(words)}.")
        return [number(word, name) for word in words]

    formula = "".join(commands.pop("formula", ["mandel"])).lstrip("'")
    power = re.fullmatch(r"mandel([3-69]?)", formula)
    if not power:
        refuse(f"XaoS's formula {quoted(formula)}. It has mandel, and mandel3 to mandel9")
    if plane := take("plane", "0")[0]:
        refuse(_PLANES.get(plane, f"plane {quoted(plane)}"))  # type: ignore[call-overload]
    is_julia = commands.pop("julia", ["#f"]) == ["#t"]
    if any(take("perturbation", "0", "0")) and not is_julia:
        refuse("a Mandelbrot set whose orbit starts elsewhere (perturbation)")
    x, y, width, height = take("view", "0" if power[1] else "-0.75", "0", "2.5", "2.5")
    recipe = located(
        "julia" if is_julia else "mandelbrot",
        max(width, height) / 2,
        center=(x, y),
        power=power[1] or 2,
        iterations=take("maxiter", "170")[0],
        rotation=-take("angle", "0")[0],
        flip=True,
        **({"c": take("juliaseed", "0", "0")} if is_julia else {}),
    )
    note_ignored((name for name in commands if name != "initstate"), notes)
    return recipe
