"""Random variations of a recipe that are worth looking at."""

import random
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..baker import bake
from ..color import srgb
from ..color.palette import built_in_palettes
from ..formulas import BUILT_IN
from ..patterns.escape.pattern import EscapeTime
from ..recipes.recipe import Recipe

_TRIES, _MOST_TRIES = 8, 32
_GOOD_ENOUGH = 0.02
_SIDE = 64
_LEAST_COVER, _GOOD_COVER, _MOST_COVER = 0.1, 0.3, 0.6  # of a picture, by its mask
_SKY_PALETTES = ("emission", "hubble", "glacier", "orchid", "lagoon", "sunset", "aurora")
_HOME = {"zoom": 0, "pan": (0, 0)}


def vary(recipe: Recipe, seed: int, kept: Collection[str] = ()) -> dict[str, Any]:
    """Changes to make, none of them to a `kept` parameter. A palette of the user's own stays."""
    chance = random.Random(seed)
    best, score = {}, -1.0
    for attempt in range(_MOST_TRIES):
        if attempt >= _TRIES and score > _GOOD_ENOUGH:
            break
        changes = {name: value for name, value in _changes(recipe, chance).items() if name not in kept}
        if (found := interest(recipe.replace(**changes))) > score:
            best, score = changes, found
    return best


def glance(recipe: Recipe, side: int, samples: int) -> NDArray[np.float64]:
    """A small bake, as a screen shows it."""
    return np.asarray(srgb.encode(bake(recipe, (side, side), samples=samples)[..., :3].clip(0, 1), np.where))


def interest(recipe: Recipe) -> float:
    """High for a picture with contrast and with detail over much of it, that is not mere noise."""
    shown = glance(recipe, _SIDE, samples=2).mean(-1)
    steps = abs(np.diff(shown, axis=0))[:, 1:] + abs(np.diff(shown, axis=1))[1:]
    busy = float((steps > 0.05).mean())
    return float(shown.std() * busy * (1 - busy) ** 0.7)


def _changes(recipe: Recipe, chance: random.Random) -> dict[str, Any]:
    values = recipe.parameters
    changes: dict[str, Any] = {}
    is_sky = not isinstance(recipe.definition, EscapeTime)
    if recipe.palette and recipe.palette.name:
        changes["palette"] = chance.choice(_SKY_PALETTES if is_sky else sorted(built_in_palettes()))
        changes["offset"] = round(chance.uniform(-0.06, 0.1), 3)
    if is_sky:
        return (
            changes
            | {"seed": chance.randrange(10_000)}
            | ({"band_angle": chance.randrange(-50, 50)} if "band_angle" in values else {})
        )
    if recipe.pattern == "mandelbrot_classic":
        return {
            "palette": chance.choice("ABC"),
            "color_by": chance.choice(["real", "steps"]),
            "power": chance.randint(2, 8),
        }
    whole = {**Recipe.of(recipe.pattern).parameters, **home_of(values.get("formula", ""), recipe.pattern)}
    changes |= {"rotation": chance.randrange(0, 360, 15), "center": whole["center"], "radius": whole["radius"], **_HOME}
    if recipe.pattern == "newton":
        return changes | {"power": chance.randint(3, 8), "radius": round(chance.uniform(0.5, 2), 2)}
    if "c" in values and recipe.definition.matters("c"):
        changes |= {
            "c": _near_the_edge(parameter_plane(recipe), chance, 2)[0],
            "radius": round(chance.uniform(0.6, 0.93) * whole["radius"], 2),
        }
        return changes
    if recipe.pattern == "julia":  # its formula has no constant to vary
        return changes
    radius = max(whole["radius"], 2)
    plain = recipe.replace(center=whole["center"], radius=radius, rotation=0, flip=False, transforms=(), **_HOME)
    center, zoom = _near_the_edge(plain, chance, chance.randint(1, 3))
    return changes | {"center": center, "radius": radius, "zoom": zoom}


def parameter_plane(julia: Recipe) -> Recipe:
    """The Mandelbrot set whose points are the constants of a Julia set."""
    pattern = julia.definition
    assert isinstance(pattern, EscapeTime)
    shape = {name: julia.parameters[name] for name in pattern.rule.parameters if name != "c"}
    home = home_of(shape.get("formula", "standard"), "mandelbrot")
    is_usual = home and shape["power"] == home.get("power", 2)
    view = {name: home[name] for name in ("center", "radius")} if is_usual else {"center": (0, 0), "radius": 2}
    return Recipe.of("mandelbrot").replace(iterations=min(julia.most_steps, 1000), palette="glacier", **shape, **view)


def home_of(formula: str, pattern: str) -> Mapping[str, Any]:
    """The values that show a built-in formula well; none for a typed one."""
    return getattr(BUILT_IN.get(formula), pattern, {})


def _near_the_edge(recipe: Recipe, chance: random.Random, hops: int) -> tuple[complex, float]:
    """A point that escapes, but late, found by closing in `hops` times; and the zoom reached."""
    center, zoom = recipe.graph_inputs()["center"], 0.0
    steps = min(recipe.most_steps, 1000)
    for _ in range(hops):
        counts = bake(
            recipe.replace(center=center, zoom=zoom, iterations=steps, iterations_per_zoom=0),
            (_SIDE, _SIDE),
            "iterations",
        )
        rows, columns = np.nonzero(counts >= max(min(steps * chance.choice([0.12, 0.3, 0.6]), counts.max() * 0.9), 1))
        if len(rows):
            pick = chance.choices(range(len(rows)), (1 / counts[rows, columns] ** 2).tolist())[0]
            pixel = 2 * recipe.parameters["radius"] * 10**-zoom / _SIDE
            center += complex(columns[pick] + 0.5 - _SIDE / 2, _SIDE / 2 - rows[pick] - 0.5) * pixel
        zoom += 0.9
    return complex(round(center.real, 7), round(center.imag, 7)), round(zoom, 2)


def best_slice(recipe: Recipe, kaleidoscope: str) -> float:
    """The angle at which a kaleidoscope shows most. Its mirrors see one thin slice, which may well be empty."""
    angles = range(0, 360, 30)
    return max(angles, key=lambda angle: interest(recipe.replace(**{f"{kaleidoscope}_angle": angle})))


def showing_mask(recipe: Recipe) -> dict[str, Any]:
    """Changes that make a mask worth seeing, if it covers next to nothing or nearly all."""
    size, is_of_lines = (_SIDE, _SIDE), recipe.parameters["coloring"] == "distance"
    cover = bake(recipe, size, "mask", samples=2).mean()
    if cover > _LEAST_COVER:
        return {"invert_mask": True} if cover > _MOST_COVER else {}
    if is_of_lines:
        return {"line_width": max(recipe.parameters["line_width"], 5)}
    height = float(np.quantile(bake(recipe, size, "height", samples=1), 1 - _GOOD_COVER))
    return {"mask_level": round(recipe.parameters["bevel"] * height / (1 - height), 1)} if height < 1 else {}
