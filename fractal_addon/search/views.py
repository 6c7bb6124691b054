"""Random Julia constants and views that fill the frame with detail round one focus, judged by iteration counts."""

import random
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from ..backends.arrays import Array
from ..baker import bake
from ..formulas import BUILT_IN
from ..patterns.escape.pattern import EscapeTime
from ..patterns.escape.view import span_of
from ..recipes.recipe import Recipe
from .probes import capped, pixel_places

_TRIES, _MOST_TRIES = 10, 32
_GOOD_ENOUGH = 0.3
_SIDE = 64
_MOST_STEPS = 1000
_HOME = {"zoom": 0, "pan": (0, 0)}
_BEST_DETAIL = 0.42  # the ideal share of a picture in which counts change from pixel to pixel
_PLACES = pixel_places(_SIDE)


def random_view(recipe: Recipe, chance: random.Random, kept: Collection[str] = ()) -> dict[str, Any]:
    """Returns the changes that give the best of several random views. No `kept` parameter changes."""
    recipe = capped(recipe, _MOST_STEPS)
    best, score = {}, -1.0
    for attempt in range(_MOST_TRIES):
        if attempt >= _TRIES and score > _GOOD_ENOUGH:
            break
        changes = {name: value for name, value in any_view(recipe, chance).items() if name not in kept}
        if (found := view_score(recipe.replace(**changes))) > score:
            best, score = changes, found
    return best


def view_score(recipe: Recipe) -> float:
    """Scores a view from 0 to 1. The best mix detail with smooth background, and have little interior or noise."""
    counts = _bake_counts(recipe)
    levels = np.log(np.where(counts, counts, recipe.most_steps) + 4)
    bend = abs(np.diff(levels, 2, 0))[:, 1:-1] + abs(np.diff(levels, 2, 1))[1:-1]
    is_detail = (bend > 0.1) & (abs(np.diff(counts, 2, 0))[:, 1:-1] + abs(np.diff(counts, 2, 1))[1:-1] > 2)
    detail, quarters = is_detail.mean(), [part for half in np.split(is_detail, 2) for part in np.split(half, 2, 1)]
    balance = min(each.mean() for each in quarters) / max(detail, 1e-9)
    depth = min(np.ptp(np.quantile(levels, (0.05, 0.95))), 1)
    filling = np.exp(-(((detail - _BEST_DETAIL) / 0.22) ** 2))
    return float(filling * (1 - (counts == 0).mean()) ** 4 * (0.3 + 0.7 * balance) * depth)


def parameter_plane(julia: Recipe) -> Recipe:
    """Returns the recipe of the Mandelbrot set whose points are the constants of this Julia set."""
    pattern = julia.definition
    assert isinstance(pattern, EscapeTime)
    shape = {name: julia.parameters[name] for name in pattern.rule.parameters if name != "c"}
    home = home_of(shape.get("formula", "standard"), "mandelbrot")
    is_usual = home and shape["power"] == home.get("power", 2)
    view = {name: home[name] for name in ("center", "radius")} if is_usual else {"center": (0, 0), "radius": 2}
    steps = min(julia.most_steps, _MOST_STEPS)
    return Recipe.of("mandelbrot").replace(iterations=steps, palette="glacier", **shape, **view)


def home_of(formula: str, pattern: str) -> Mapping[str, Any]:
    """Returns the parameter values that show a built-in formula well. A formula that the user typed has none."""
    return getattr(BUILT_IN.get(formula), pattern, {})


def _bake_counts(recipe: Recipe) -> Array:
    return bake(recipe, (_SIDE, _SIDE), "iterations", threads=1)


def any_view(recipe: Recipe, chance: random.Random) -> dict[str, Any]:
    """Returns the changes for one random view, without judging it. A Julia set gets a new constant too."""
    values = recipe.parameters
    whole = {**Recipe.of(recipe.pattern).parameters, **home_of(values.get("formula", ""), recipe.pattern)}
    changes = {"rotation": chance.randrange(0, 360, 15), "center": whole["center"], "radius": whole["radius"], **_HOME}
    if recipe.pattern == "newton":
        return changes | {"radius": round(chance.uniform(0.3, 1.6), 2)}
    if "c" in values and recipe.definition.has_effect("c"):
        radius = round(chance.uniform(0.22, 0.62) * whole["radius"], 2)
        return changes | {"c": _near_the_edge(parameter_plane(recipe), chance, 2)[0], "radius": radius}
    if recipe.pattern == "julia":  # Its formula has no constant to vary.
        return changes
    radius = max(whole["radius"], 2)
    plain = recipe.replace(
        center=whole["center"], radius=radius, rotation=0, flip=False, transforms=(), seamless=False, **_HOME
    )
    center, zoom = _near_the_edge(plain, chance, chance.randint(2, 3))
    return changes | {"center": _focus(plain.replace(center=center, zoom=zoom)), "radius": radius, "zoom": zoom}


def _near_the_edge(recipe: Recipe, chance: random.Random, hops: int) -> tuple[complex, float]:
    """Zooms in `hops` times on random points that escape late, and returns the last point and the zoom reached."""
    for _ in range(hops):
        counts, zoom = _bake_counts(recipe), recipe.parameters["zoom"]
        late = counts >= max(min(recipe.most_steps * chance.choice([0.2, 0.4, 0.7]), counts.max() * 0.9), 1)
        place = chance.choices(_PLACES[late].tolist(), (1 / counts[late] ** 2).tolist())[0] if late.any() else 0
        recipe = recipe.replace(center=_point(recipe, place), zoom=round(zoom + 0.9, 2))
    return recipe.graph_inputs()["center"], recipe.parameters["zoom"]


def _focus(recipe: Recipe) -> complex:
    """Returns the point where counts peak above their surroundings, as at the eye of a spiral or at a minibrot."""
    counts = _bake_counts(recipe)
    levels = np.log(np.where(counts, counts, recipe.most_steps))
    peaks = _blurred(levels, 0.03) - _blurred(levels, 0.1) * 0.5 - _blurred(counts == 0, 0.15) * 3 - abs(_PLACES) ** 2
    return _point(recipe, _PLACES.flat[peaks.argmax()])


def _blurred(image: Array, width: float) -> Array:
    """Returns a Gaussian blur of a test bake. `width` is the standard deviation, as a share of the bake's side."""
    line = _PLACES[0].real
    weights = np.exp(-0.5 * ((line - line[:, None]) / width) ** 2)
    weights /= weights.sum(1, keepdims=True)
    return weights @ image @ weights.T


def _point(recipe: Recipe, place: complex) -> complex:
    """Returns the point of the plane at a place in the picture, for a view that is not rotated."""
    point = recipe.graph_inputs()["center"] + place * span_of(recipe.parameters)
    return complex(round(point.real, 7), round(point.imag, 7))
