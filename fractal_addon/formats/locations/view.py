"""What the location readers share: another program's fractal and view, made into a recipe."""

import cmath
import decimal
import math
from collections.abc import Iterable, Mapping
from decimal import Decimal
from types import MappingProxyType
from typing import Any, NamedTuple, NoReturn

from ...errors import InputError
from ...parameters.kinds import MOST_DIGITS
from ...patterns import PATTERNS
from ...patterns.base import FLOAT64_EPSILON
from ...patterns.escape.pattern import EscapeTime
from ...recipes.recipe import Recipe
from ..text import listed

_FEWEST_PIXELS = 100  # across a picture that is worth drawing


class MatchedFractal(NamedTuple):
    """One of our fractals. A point of the other program's plane is mirrored, scaled and shifted into ours."""

    pattern: str
    values: Mapping[str, Any]
    mirrored: bool = False
    scale: complex = 1
    shift: complex = 0


class Location(NamedTuple):
    center: tuple[Decimal, Decimal]
    radius: Decimal
    rotation: float = 0
    flip: bool = False
    transforms: Mapping[str, Any] = MappingProxyType({})  # their parameters, in their order


def located(
    shape: MatchedFractal, view: Location, iterations: Decimal, escape_radius: float | None, notes: list[str]
) -> Recipe:
    """The zoom is a whole power of ten and the radius the rest, so that neither loses precision in a float.

    A formula that has its own test needs no escape radius.
    """
    if view.radius <= 0:
        raise InputError("The view must have a size above zero.")
    center, radius, rotation, flip, transforms = _in_our_plane(view, shape)
    zoom = -radius.adjusted() if radius < Decimal("0.1") else 0
    if zoom > (deepest := upper_limit("zoom")):
        refuse(f"a magnification of 1e{zoom}. Its deepest is 1e{deepest:.0f}")
    if iterations > (most := upper_limit("iterations")):
        notes.append(f"Held its iterations to the limit of {most:,}.")
    with decimal.localcontext(prec=17):
        radius = radius.scaleb(zoom)
    recipe = Recipe.of(shape.pattern).replace(
        center=center,
        zoom=zoom,
        radius=radius,
        rotation=rotation or 0,  # never -0
        flip=flip,
        iterations=min(iterations, most),
        **shape.values,
        **transforms,
    )
    _check_depth(recipe)
    return recipe if shape.pattern == "newton" or escape_radius is None else _cut_at(escape_radius, recipe, shape)


def upper_limit(parameter: str) -> Any:
    return PATTERNS["mandelbrot"].declared()[parameter].limits[1]  # type: ignore[attr-defined]


def _in_our_plane(view: Location, shape: MatchedFractal) -> Location:
    if (shape.mirrored, shape.scale, shape.shift) == (False, 1, 0):
        return view
    a, b, shift_x, shift_y, size = (
        Decimal(repr(part)).normalize()
        for part in (shape.scale.real, shape.scale.imag, shape.shift.real, shape.shift.imag, abs(shape.scale))
    )
    with decimal.localcontext(prec=MOST_DIGITS):
        x, y = view.center[0], -view.center[1] if shape.mirrored else view.center[1]
        center = a * x - b * y + shift_x, b * x + a * y + shift_y
    flip = view.flip != shape.mirrored
    rotation = view.rotation + math.degrees(cmath.phase(shape.scale)) * (1 if flip else -1)
    return Location(center, view.radius * size, rotation, flip, view.transforms)


def _check_depth(recipe: Recipe) -> None:
    values, pattern = recipe.parameters, recipe.definition
    assert isinstance(pattern, EscapeTime)
    if not pattern.can_go_deep and pattern.spacing_in_ulps(values, _FEWEST_PIXELS, FLOAT64_EPSILON) < 2:
        refuse(
            f"{pattern.rule.described} at a magnification of 1e{values['zoom']:.0f}. Past about 1e13 it has only "
            "polynomials of whole powers"
        )


def _cut_at(escape_radius: float, recipe: Recipe, shape: MatchedFractal) -> Recipe:
    """Our own wide radius colours more smoothly, so theirs is taken only if an orbit could come back from it."""
    values = recipe.parameters
    radius = min(escape_radius * abs(shape.scale) - abs(shape.shift), upper_limit("escape_radius"))
    pull = math.hypot(*values["c"]) if "c" in values else radius
    memory = math.hypot(*values["feedback"]) if values["formula"] == "phoenix" else 0
    if radius > 0 and radius ** values["power"] - pull - memory * radius >= radius * (1 - 1e-9):
        return recipe
    if radius < 2 or shape.shift:
        refuse(f"a set that is cut by an escape radius of {escape_radius:.3g} (bailout)")
    return recipe.replace(escape_radius=radius)


def radius_of_bailout(bailout: Decimal) -> float:
    """Fractint and XaoS give the square of the escape radius."""
    return math.sqrt(max(float(bailout), 0))


def divided(a: Decimal | int, b: Decimal, what: str) -> Decimal:
    if b <= 0:
        raise InputError(f"{what} must be above zero.")
    return a / b


def refuse(what: str) -> NoReturn:
    raise InputError(f"Fractal cannot draw {what}.")


def note_ignored(names: Iterable[str], notes: list[str]) -> None:
    if names := list(names):
        notes.append(f"Ignored {listed(names)}.")
