"""Helpers shared by the location readers, which turn another program's fractal and view into a recipe."""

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

_FEWEST_PIXELS = 100  # the width of the smallest picture that is worth drawing


class MatchedFractal(NamedTuple):
    """The pattern and parameter values of ours that match another program's fractal.

    A point of the other program's plane is mirrored, scaled and then shifted to give the point in our plane.
    """

    pattern: str
    values: Mapping[str, Any]
    mirrored: bool = False
    scale: complex = 1
    shift: complex = 0


class Location(NamedTuple):
    """A view of the complex plane. `radius` is half the picture's shorter side, and `rotation` is in degrees."""

    center: tuple[Decimal, Decimal]
    radius: Decimal
    rotation: float = 0
    flip: bool = False
    transforms: Mapping[str, Any] = MappingProxyType({})  # the parameters of any transforms, in the transforms' order


def located(
    shape: MatchedFractal, view: Location, iterations: Decimal, escape_radius: float | None, notes: list[str]
) -> Recipe:
    """Builds the recipe that shows a fractal at a location, and raises InputError if we cannot draw it.

    The magnification is split into a zoom, which is a whole power of ten, and a radius, so that neither loses precision
    in a float. `escape_radius` is None for a formula that has its own escape test.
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
        rotation=rotation or 0,  # This turns -0 into 0.
        flip=flip,
        iterations=min(iterations, most),
        **shape.values,
        **transforms,
    )
    _check_depth(recipe)
    return (
        recipe
        if shape.pattern == "newton" or escape_radius is None
        else _with_escape_radius(escape_radius, recipe, shape)
    )


def upper_limit(parameter: str) -> Any:
    """Returns the greatest value that a parameter of the Mandelbrot pattern accepts."""
    return PATTERNS["mandelbrot"].declared()[parameter].limits[1]  # type: ignore[attr-defined]


def _in_our_plane(view: Location, shape: MatchedFractal) -> Location:
    """Maps a view from the other program's plane to ours, by the fractal's mirroring, scale and shift."""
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
    """Raises InputError if the view is too deep for float64 and its formula does not support deep zoom."""
    values, pattern = recipe.parameters, recipe.definition
    assert isinstance(pattern, EscapeTime)
    if not pattern.can_go_deep and pattern.spacing_in_ulps(values, _FEWEST_PIXELS, FLOAT64_EPSILON) < 2:
        refuse(
            f"{pattern.rule.described} at a magnification of 1e{values['zoom']:.0f}. Past about 1e13 it has only "
            "polynomials of whole powers"
        )


def _with_escape_radius(escape_radius: float, recipe: Recipe, shape: MatchedFractal) -> Recipe:
    """Applies the other program's escape radius to the recipe, or raises InputError if we cannot draw that cut.

    The radius is applied only if an orbit could return from beyond it. Otherwise both radii give the same set, and our
    own larger radius gives smoother colours. A cut is refused if its radius is below 2, or if the plane is shifted.
    """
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
    """Converts a Fractint or XaoS bailout, which is the square of the escape radius, to that radius."""
    return math.sqrt(max(float(bailout), 0))


def divided(a: Decimal | int, b: Decimal, what: str) -> Decimal:
    """Returns a / b, and raises an InputError that names `what` if b is not positive."""
    if b <= 0:
        raise InputError(f"{what} must be above zero.")
    return a / b


def refuse(what: str) -> NoReturn:
    """Raises an InputError that says that Fractal cannot draw `what`."""
    raise InputError(f"Fractal cannot draw {what}.")


def note_ignored(names: Iterable[str], notes: list[str]) -> None:
    if names := list(names):
        notes.append(f"Ignored {listed(names)}.")
