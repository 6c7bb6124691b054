"""The reader of entries in the .par and .frm files of Fractint and Iterated Dynamics."""

import re
from collections.abc import Callable
from decimal import Decimal

from ...errors import InputError, quoted
from ...recipes.recipe import Recipe
from ..frm.translation import ParSettings, translated
from ..palettes.fractint import read_colors
from ..palettes.gradient import Gradient
from ..text import braced_entries, number
from .fractint_types import FORMULA_TYPES, TYPES, USUAL_CORNERS, FormulaType
from .fractint_views import center_mag_of, inverted, is_mirrored_by, numbers, view_from_center_mag, view_from_corners
from .view import MatchedFractal, located, note_ignored, radius_of_bailout, refuse


def entries(text: str) -> dict[str, str]:
    """Returns the body of each picture entry in a .par file by name, skipping definitions and comments."""
    found = braced_entries(re.sub(r"\\[^\S\n]*\n\s*", "", text))
    return {name: body for name, body in found.items() if not re.match(r"(?i)(frm|ifs|lsys):|comment\b", name)}


def read_entry(
    body: str, notes: list[str], find_map: Callable[[str], Gradient | None], find_formula: Callable[[str, str], str]
) -> Recipe:
    """Converts the body of a .par entry to a recipe.

    `find_map` looks up a palette by name, and `find_formula` looks up a formula by its name and its file's name. Each
    key is removed as it is used, and those that remain are noted as ignored.
    """
    keys = {
        key.lower(): value
        for key, _, value in (word.partition("=") for word in re.sub(r"[^\S\n]?=[^\S\n]?", "=", body).split())
    }
    name = keys.pop("type", "mandel").lower().removesuffix("fp")
    kind = TYPES.get(name) or FORMULA_TYPES.get(name)
    if not kind and name != "formula":
        refuse(f"the type {quoted(name)}")
    _check_kind_of_picture(keys)
    corners = keys.pop("corners", kind.corners if kind else USUAL_CORNERS)
    view = (
        view_from_center_mag(middle, notes)
        if (middle := keys.pop("center-mag", ""))
        else view_from_corners(corners, notes)
    )
    symmetry = keys.pop("symmetry", "none").lower()
    is_mirrored = is_mirrored_by(symmetry, view) and "decomp" not in keys  # decomp turns symmetry off.
    view = inverted(view, keys.pop("invert", "0"))
    iterations = number(keys.pop("maxiter", ParSettings().most_iterations), "maxiter")
    if name in TYPES:
        shape = _match_built_in_type(name, keys)
        recipe = located(shape, view, iterations, radius_of_bailout(_bailout(keys)), notes)
    else:
        formula = _as_formula(FORMULA_TYPES[name], keys) if kind else _named_formula(keys, find_formula)
        shape = MatchedFractal("mandelbrot", translated(formula, _settings(keys, iterations, middle)))
        recipe = located(shape, view, max(iterations - 1, Decimal(1)), None, notes)  # Fractint skips the last step.
    if is_mirrored and (name not in TYPES or view.transforms or symmetry not in _symmetries(recipe, shape)):
        refuse(f"a picture that is mirrored by force (symmetry={symmetry[:10]})")
    if colors := keys.pop("colors", "") or (keys.get("map") and "@" + keys.pop("map")):
        gradient = find_map(colors[1:]) if colors.startswith("@") else read_colors(colors)
        if gradient:
            recipe = recipe.replace(palette=gradient.palette(notes))
        else:
            notes.append(f"Its palette {quoted(colors[1:])} is not in its folder or one next to that, so it has ours.")
    note_ignored((key for key in keys if key not in ("reset", "float")), notes)
    return recipe


def read_formula(body: str, notes: list[str]) -> Recipe:
    """Converts an entry of a .frm file to a recipe, with Fractint's default view and settings."""
    settings = ParSettings()
    shape, view = MatchedFractal("mandelbrot", translated(body, settings)), view_from_corners(USUAL_CORNERS, notes)
    return located(shape, view, Decimal(settings.most_iterations), None, notes)


def _named_formula(keys: dict[str, str], find_formula: Callable[[str, str], str]) -> str:
    """Returns the body of the formula that the entry's formulaname and formulafile keys name."""
    if not keys.get("formulaname"):
        raise InputError("It does not name its formula (formulaname).")
    return find_formula(keys.pop("formulaname"), keys.pop("formulafile", "fractint.frm"))


def _as_formula(kind: FormulaType, keys: dict[str, str]) -> str:
    """Returns the Fractint formula for a built-in type, with the entry's bailout test appended.

    It gives the entry the type's default params, and raises InputError for an unusual initorbit or bailoutest.
    """
    keys.setdefault("params", kind.params)
    for key, usual in (("initorbit", "pixel"), ("bailoutest", "mod")):
        if keys.pop(key, usual).lower() != usual:
            refuse(f"this type with another {key}")
    return f"{kind.steps}, |z| < {_bailout(keys, kind.bailout):e}"


def _settings(keys: dict[str, str], iterations: Decimal, center_mag: str) -> ParSettings:
    return ParSettings(
        _as_complex_numbers(numbers(keys.pop("params", "0"), "params")),
        keys.pop("function", "").lower().split("/"),
        int(min(abs(iterations), Decimal(2**31))),
        keys.pop("ismand", "y").lower()[:1] in ("y", "1", "t"),
        _as_complex_numbers(center_mag_of(center_mag)) if center_mag else (),
    )


def _as_complex_numbers(parts: list[Decimal]) -> list[complex]:
    """Converts each consecutive pair of numbers to a complex number."""
    return [complex(*parts[index : index + 2]) for index in range(0, len(parts), 2)]


def _match_built_in_type(name: str, keys: dict[str, str]) -> MatchedFractal:
    """Returns our match for a built-in type with the entry's parameters, or raises InputError if we have none."""
    kind = TYPES[name]
    shape = kind.shape(*[*numbers(keys.pop("params", kind.params), "params"), *[Decimal(0)] * 4][:5])
    if keys.get("passes", "").lower() == "p":  # Perturbation draws the Burning Ship the other way up.
        shape = shape._replace(mirrored=False)
    start = keys.pop("initorbit", "pixel").lower()
    if shape.pattern == "mandelbrot" and start != "pixel" and any(numbers(start, "initorbit")):
        refuse("a Mandelbrot set whose orbit starts elsewhere (initorbit)")
    return shape


def _check_kind_of_picture(keys: dict[str, str]) -> None:
    """Raises InputError if the entry is not a plain 2D fractal, or if it depends on another picture or entry."""
    if keys.pop("3d", "n").lower()[:1] not in ("n", "0"):
        refuse("a landscape or globe that is made from another picture (3d)")
    if "filename" in keys:
        refuse("an entry that opens a saved picture (filename)")
    if "rds" in keys:
        refuse("a stereogram (rds)")
    if keys.get("passes", "").lower().startswith("o"):
        refuse("a plot of orbits (passes=o)")
    if included := next((key for key in keys if key.startswith("@")), None):
        refuse(f"an entry that takes its settings from another, {quoted(included)}")


def _bailout(keys: dict[str, str], usual: int = 4) -> Decimal:
    """Returns the entry's bailout: the third field of `potential` if set, or else `bailout`, or else a default."""
    of_potential = [number(part, "potential") for part in keys.get("potential", "").split("/")[2:3] if part]
    default = 100 if keys.get("biomorph", "-1") != "-1" else usual
    return next(filter(None, of_potential), None) or number(keys.pop("bailout", default), "bailout")


def _symmetries(recipe: Recipe, shape: MatchedFractal) -> set[str]:
    """Returns the names of the symmetries that the fractal has anyway, so that forcing them changes nothing."""
    values, found = recipe.parameters, set[str]()
    if shape.scale != 1 or "p1" in values:
        return found
    formula = values.get("formula", "standard")
    if formula != "burning_ship" and not any(values[name][1] for name in ("c", "feedback") if name in values):
        found.add("xaxis")
    if formula == "standard" and values["power"] % 2 == (1 if recipe.pattern == "mandelbrot" else 0):
        found |= {"origin", "yaxis", "xyaxis"} if "xaxis" in found else {"origin"}
    return found
