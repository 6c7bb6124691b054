"""Fractint and Iterated Dynamics: .par."""

import cmath
import decimal
import math
import re
from collections.abc import Callable
from decimal import Decimal

from ...errors import InputError, quoted
from ...parameters.kinds import MOST_DIGITS
from ...recipes.recipe import Recipe
from ..palettes.fractint import read_colors
from ..palettes.gradient import Gradient
from ..text import braced_entries, number
from .fractint_types import TYPES
from .view import Location, Shape, divided, located, note_ignored, radius_of_bailout, refuse

_SCREEN = 4 / 3
# A view fills whatever picture it is drawn on. One that no picture is shaped for was stretched on purpose.
_NARROWEST, _WIDEST = 0.5, 2.5
_SLACK = 0.02  # of stretch or skew, which rounded corners have by accident


def entries(text: str) -> dict[str, str]:
    found = braced_entries(re.sub(r"\\[^\S\n]*\n\s*", "", text))
    return {name: body for name, body in found.items() if not re.match(r"(?i)(frm|ifs|lsys):|comment\b", name)}


def read_entry(body: str, notes: list[str], find_map: Callable[[str], Gradient | None]) -> Recipe:
    keys = {
        key.lower(): value
        for key, _, value in (word.partition("=") for word in re.sub(r"[^\S\n]?=[^\S\n]?", "=", body).split())
    }
    name = keys.pop("type", "mandel").lower().removesuffix("fp")
    if name not in TYPES:
        refuse(f"the type {quoted(name)}")
    _check_kind_of_picture(keys)
    kind = TYPES[name]
    shape = kind.shape(*[*_numbers(keys.pop("params", kind.params), "params"), *[Decimal(0)] * 4][:5])
    if keys.get("passes", "").lower() == "p":  # perturbation draws the Burning Ship the other way up
        shape = shape._replace(mirrored=False)
    start = keys.pop("initorbit", "pixel").lower()
    if shape.pattern == "mandelbrot" and start != "pixel" and any(_numbers(start, "initorbit")):
        refuse("a Mandelbrot set whose orbit starts elsewhere (initorbit)")
    if centred := keys.pop("center-mag", ""):
        view = _centred(_numbers(centred, "center-mag"), notes)
    else:
        view = _cornered(_numbers(keys.pop("corners", kind.corners), "corners"), notes)
    iterations = number(keys.pop("maxiter", 150), "maxiter")
    recipe = located(shape, view, iterations, radius_of_bailout(_bailout(keys)), notes)
    if (symmetry := keys.pop("symmetry", "none").lower()) not in _symmetries(recipe, shape):
        refuse(f"a picture that is mirrored by force (symmetry={symmetry[:10]})")
    if colors := keys.pop("colors", "") or (keys.get("map") and "@" + keys.pop("map")):
        gradient = find_map(colors[1:]) if colors.startswith("@") else read_colors(colors)
        if gradient:
            recipe = recipe.replace(palette=gradient.palette(notes))
        else:
            notes.append(f"Its palette {quoted(colors[1:])} is not in its folder or one next to that, so it has ours.")
    note_ignored((key for key in keys if key not in ("reset", "float")), notes)
    return recipe


def _check_kind_of_picture(keys: dict[str, str]) -> None:
    if keys.pop("3d", "n").lower()[:1] not in ("n", "0"):
        refuse("a landscape or globe that is made from another picture (3d)")
    if "filename" in keys:
        refuse("an entry that opens a saved picture (filename)")
    if "rds" in keys:
        refuse("a stereogram (rds)")
    if keys.get("passes", "").lower().startswith("o"):
        refuse("a plot of orbits (passes=o)")
    if _numbers(keys.pop("invert", "0"), "invert")[0]:
        refuse("the inverted plane (invert)")
    if included := next((key for key in keys if key.startswith("@")), None):
        refuse(f"an entry that takes its settings from another, {quoted(included)}")


def _bailout(keys: dict[str, str]) -> Decimal:
    of_potential = [number(part, "potential") for part in keys.get("potential", "").split("/")[2:3] if part]
    default = 100 if keys.get("biomorph", "-1") != "-1" else 4
    return next(filter(None, of_potential), None) or number(keys.pop("bailout", default), "bailout")


def _symmetries(recipe: Recipe, shape: Shape) -> set[str]:
    """Those that the fractal has anyway, so that forcing them changes nothing."""
    values, found = recipe.parameters, {"none"}
    if shape.scale != 1:
        return found
    formula = values.get("formula", "standard")
    if formula != "burning_ship" and not any(values[name][1] for name in ("c", "feedback") if name in values):
        found.add("xaxis")
    if formula == "standard" and values["power"] % 2 == (1 if recipe.pattern == "mandelbrot" else 0):
        found |= {"origin", "yaxis", "xyaxis"} if "xaxis" in found else {"origin"}
    return found


def _numbers(text: str, what: str) -> list[Decimal]:
    return [number(part or 0, what) for part in text.split("/")[:10]]


def _centred(fields: list[Decimal], notes: list[str]) -> Location:
    if len(fields) < 3:
        raise InputError("center-mag takes X/Y/Mag.")
    x, y, magnification, stretch, rotation, skew = [*fields, *map(Decimal, (1, 0, 0)[len(fields) - 3 :])][:6]
    is_mirrored = stretch < 0  # left to right, which is upside down and turned half way
    turn = 180 - float(rotation) if is_mirrored else float(rotation)
    view = Location((x, y), divided(1, magnification, "Mag"), turn, is_mirrored)
    return _framed(view, _SCREEN / (abs(float(stretch)) or 1), float(skew), notes)


def _cornered(fields: list[Decimal], notes: list[str]) -> Location:
    """The corners are the top left, the bottom right, and perhaps the bottom left."""
    if len(fields) not in (4, 6):
        raise InputError("corners takes xmin/xmax/ymin/ymax, and perhaps x3/y3.")
    with decimal.localcontext(prec=MOST_DIGITS):
        left, right, bottom, top = fields[:4]
        x, y = fields[4:] or (left, bottom)
        center = (left + right) / 2, (bottom + top) / 2
        edges = [right - x, bottom - y, left - x, top - y]
    size = max(map(abs, edges))
    across_x, across_y, up_x, up_y = (float(divided(edge, size, "The view's size")) for edge in edges)
    across, up = complex(across_x, across_y), complex(up_x, up_y)
    if not (across and up):
        raise InputError("The view must have a size above zero.")
    is_mirrored = (up / across).imag < 0
    rotation = round(math.degrees(cmath.phase(across)) * (1 if is_mirrored else -1), 9)
    view = Location(center, size * Decimal(abs(up) / 2), rotation, is_mirrored)
    return _framed(view, abs(across / up), 90 - abs(math.degrees(cmath.phase(up / across))), notes)


def _framed(view: Location, aspect: float, skew: float, notes: list[str]) -> Location:
    """From a view whose radius is half its height."""
    if abs(math.radians(skew)) > _SLACK:
        refuse(f"a view that is skewed by {abs(skew):.3g} degrees")
    if not _NARROWEST <= aspect <= _WIDEST:
        refuse(f"a stretched view, whose width is {aspect:.3g} times its height")
    if abs(aspect / _SCREEN - 1) > _SLACK:
        notes.append(f"It is framed for a picture whose width is {aspect:.3g} times its height.")
    return view._replace(radius=view.radius * Decimal(repr(aspect))) if aspect < 1 else view
