"""The reader of XaoS's .xpf positions."""

import re
from decimal import Decimal
from typing import Any, NamedTuple

from ...errors import InputError, quoted
from ...recipes.recipe import Recipe
from ..text import number
from .view import Location, MatchedFractal, located, note_ignored, radius_of_bailout, refuse


class _Formula(NamedTuple):
    """One of XaoS's formulas: our parameter values for it, and XaoS's default view, Julia seed and mode."""

    values: dict[str, Any]
    view: str = "0 0 2.5 2.5"
    seed: str = "0 0"
    is_julia: bool = False


_FORMULAS = {
    "mandel": _Formula({}, "-0.75 0 2.5 2.5"),
    **{f"mandel{power}": _Formula({"power": power}) for power in (3, 4, 5, 6, 9)},
    "mbar": _Formula({"formula": "tricorn"}, "0 0 2.5 3.5"),
    "phoenix": _Formula({"formula": "phoenix"}, seed="0.56667 -0.5", is_julia=True),
    "newton": _Formula({"power": 3, "root_spread": 0}),
    "newton4": _Formula({"power": 4, "root_spread": 0}),
    "user": _Formula({}, "0 0 5 5"),
}
_USER_BASES = {
    "z": "standard",
    "(abs(re(z))+i*abs(im(z)))": "burning_ship",
    "rabs(z)+i*rabs(im(z))": "burning_ship",
}
_DEFAULT_USER_FORMULA = "(abs(re(z))+i*abs(im(z)))^2+c"
_PLANES: dict[Any, str] = {
    1: "the inverted plane, 1/mu",
    2: "the plane 1/(mu+0.25)",
    3: "the lambda plane",
    4: "the plane 1/lambda",
    5: "the plane 1/(lambda-1)",
    6: "the plane 1/(mu-1.40115)",
}
_OTHER_PICTURES = {
    "filter threed": "a landscape",
    "filter starfield": "a field of stars",
    "filter stereogram": "a stereogram",
    "load": "a position that is in another file",
    **dict.fromkeys(("animateview", "morphview", "moveview", "morphjulia", "morphangle"), "an animation"),
}
_RESET_BY_FORMULA = ("view", "angle", "julia", "juliaseed")


def read_xpf(text: str, notes: list[str]) -> Recipe:
    commands = _parse_commands(text.lower())

    def take(name: str, default: str) -> list[Decimal]:
        """Removes a command, so that it is not noted as ignored, and parses its arguments as numbers."""
        words, count = commands.pop(name, default.split()), len(default.split())
        if len(words) != count:
            raise InputError(f"({name} ...) takes {count} numbers, and has {len(words)}.")
        return [number(word, name) for word in words]

    name = "".join(commands.pop("formula", ["mandel"])).lstrip("'")
    if name not in _FORMULAS:
        refuse(f"XaoS's formula {quoted(name)}. It has {', '.join(_FORMULAS)}")
    formula = _FORMULAS[name]
    if plane := take("plane", "0")[0]:
        refuse(_PLANES.get(plane, f"plane {quoted(plane)}"))
    for command, what in _OTHER_PICTURES.items():
        if command in commands:
            refuse(f"{what} ({command})")
    is_julia = commands.pop("julia") == ["#t"] if "julia" in commands else formula.is_julia
    seed, is_perturbed = take("juliaseed", formula.seed), any(take("perturbation", "0 0"))
    values = _user_formula(commands, is_julia) if name == "user" else formula.values
    if name.startswith("newton"):
        if is_julia or is_perturbed:
            refuse(f"Newton's method with a constant added to each step ({'julia' if is_julia else 'perturbation'})")
        shape = MatchedFractal("newton", values)
    elif name == "phoenix":
        if not is_julia:
            refuse("XaoS's phoenix in Mandelbrot mode, where the feedback changes across the picture")
        shape = MatchedFractal("julia", values | {"c": (seed[0], 0), "feedback": (seed[1], 0)})
    elif is_julia:
        shape = MatchedFractal("julia", values | {"c": seed})
    elif is_perturbed:
        refuse("a Mandelbrot set whose orbit starts elsewhere (perturbation)")
    else:
        shape = MatchedFractal("mandelbrot", values)
    x, y, width, height = take("view", formula.view)
    view = Location((x, y), max(width, height) / 2, float(-take("angle", "0")[0]), flip=True)
    recipe = located(shape, view, take("maxiter", "170")[0], radius_of_bailout(take("bailout", "4")[0]), notes)
    note_ignored((name for name in commands if name != "initstate"), notes)
    return recipe


def _parse_commands(text: str) -> dict[str, list[str]]:
    """Returns the arguments of each command that is in force at the end of the file, by the command's name.

    A filter that is turned on has a name such as `filter edge`.
    """
    commands: dict[str, list[str]] = {}
    words: list[str] | None = None
    is_matched = True
    for token in re.findall(r'"(?:[^"\\]|\\.)*"?|;.*|[()]|[^\s()";]+', text):
        if token == "(":
            is_matched, words = is_matched and words is None, []
        elif token == ")":
            if words:
                _apply_command(words[0], words[1:], commands)
            is_matched, words = is_matched and words is not None, None
        elif words is not None and not token.startswith(";"):
            words.append(token)
    if commands.keys().isdisjoint(("view", "formula", "initstate")):
        raise InputError("It is not a XaoS position: it has no (view ...) or (formula ...).")
    if words is not None or not is_matched:
        raise InputError("Its brackets do not match.")
    return commands


def _apply_command(name: str, arguments: list[str], commands: dict[str, list[str]]) -> None:
    """Records one command in `commands`, and removes any earlier commands that it resets."""
    if name == "initstate":
        commands.clear()
    elif name == "formula":
        for reset in _RESET_BY_FORMULA:
            commands.pop(reset, None)
    elif name == "filter" and arguments:
        name = "filter " + arguments[0].lstrip("'")
        if arguments[1:] == ["#f"]:
            commands.pop(name, None)
            return
    commands[name] = arguments


def _user_formula(commands: dict[str, list[str]], is_julia: bool) -> dict[str, Any]:
    """Returns our parameters for a user formula, which must be a power of z or of the folded z, plus c."""
    step, start = (
        re.sub(r'[\s"]', "", "".join(commands.pop(name, [default])))
        for name, default in (("usrform", _DEFAULT_USER_FORMULA), ("usrforminit", ""))
    )
    found = re.fullmatch(r"(.+)\^([0-9.]+)\+c", step) or re.fullmatch(r"pow[id]\((.+);([0-9.]+)\)\+c", step)
    if not found or found[1] not in _USER_BASES:
        refuse(f"the user formula {quoted(step)}")
    if start not in (("",) if is_julia else ("", "0", "c")):
        refuse(f"an orbit that starts at {quoted(start)} (usrformInit)")
    return {"formula": _USER_BASES[found[1]], "power": found[2]}
