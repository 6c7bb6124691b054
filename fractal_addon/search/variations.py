"""Random variations of a recipe that are worth looking at."""

import random
from collections.abc import Callable, Collection
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ..baker import bake
from ..color import srgb
from ..color.palette import built_in_palettes
from ..formulas import BUILT_IN
from ..patterns import Pattern
from ..patterns.solid.base import Solid
from ..recipes.recipe import Recipe
from ..surface.transforms import owner_of
from .colors import Spread, fitted
from .solids import vary_solid
from .views import any_view, home_of, random_view

T = TypeVar("T")

# These are varied even if the user set them, since changing them is the point of a variation.
ALWAYS_VARIED = frozenset(
    ("c", "center", "radius", "zoom", "pan", "rotation", "seed", "hours", "band_angle", "palette")
)

_TRIES = 8
_SIDE = 64
_LEAST_COVER, _GOOD_COVER, _MOST_COVER = 0.1, 0.3, 0.6  # shares of a picture that its mask covers
_SKY_PALETTES = ("emission", "hubble", "glacier", "orchid", "lagoon", "sunset", "aurora")
_PLAIN_PALETTES = ("graphite", "hubble", "emission")  # These vary too little in hue or brightness for a fractal.
_FORMULAS = {"standard": 14, "phoenix": 2, "lambda": 2, "celtic": 1, "tricorn": 1}
_TEXTURES = {"feathers": 8, "sparks": 3, "field_lines": 1, "decomposition": 1, "none": 2}
_USUAL_STEPS, _FEWEST_STEPS_FOR_BEADS = 200, 90
_OWN_TRANSFORMS = ((), ("kaleidoscope",))


def vary(
    recipe: Recipe,
    seed: int,
    kept: Collection[str] = (),
    is_picture: bool = True,
    most_steps: Callable[[Pattern], int | None] = lambda _: None,
) -> dict[str, Any]:
    """Returns random changes to a recipe, except to `kept` parameters. The user's own palette or formula stays.

    `is_picture` is false for a lit material, which keeps its formula and transforms and gets no painted lighting.
    `most_steps` gives the most iterations that a shader can draw of a pattern.
    """
    chance = random.Random(seed)

    def without_kept(changes: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in changes.items() if name not in kept}

    if isinstance(recipe.definition, Solid):
        return vary_solid(recipe, chance, kept, _rich_palettes())
    if recipe.definition.is_marched:  # A ray-marched pattern is too slow for test bakes.
        return without_kept(_sky_changes(recipe, chance))
    if not recipe.definition.fits_colors:
        tries = [without_kept(_unpainted(recipe, chance)) for _ in range(_TRIES * (3 if recipe.most_steps else 1))]
        return max(tries, key=lambda changes: interest(recipe.replace(**changes)))

    changes = without_kept(_shape(recipe, chance, kept) if is_picture or recipe.pattern == "newton" else {})
    changes |= without_kept(_style(recipe, chance, is_picture))
    may_change_steps = {"iterations", "iterations_per_zoom"}.isdisjoint(kept)
    if changes.get("inside") == "multiplier":
        fewest = _FEWEST_STEPS_FOR_BEADS if may_change_steps else max(recipe.most_steps, _FEWEST_STEPS_FOR_BEADS)
        limit = most_steps(recipe.replace(**changes).definition)
        changes |= {} if limit is None or limit >= fewest else {"inside": "flat"}
    if may_change_steps:  # The count is limited so that a shader can draw it.
        wanted_steps = max(recipe.most_steps, 0 if recipe.pattern == "newton" else _USUAL_STEPS)
        limit = most_steps(recipe.replace(**changes).definition) or wanted_steps
        changes |= {"iterations": min(wanted_steps, limit), "iterations_per_zoom": 0}
    varied = recipe.replace(**changes)
    changes |= random_view(varied, chance, kept)
    span = chance.uniform(0.45, 0.8) * (0.5 if recipe.pattern == "newton" else 1)
    wanted = Spread(chance.choice((0.04, 0.04, 0.08, 0.66)), span)
    return changes | fitted(varied.replace(**changes).layers[-1], wanted, kept)


def _rich_palettes() -> list[str]:
    return [name for name in built_in_palettes() if name not in _PLAIN_PALETTES]


def _weighted_choice(weights: dict[T, int], chance: random.Random) -> T:
    """Picks a random key, with a probability in proportion to its weight."""
    return chance.choices(list(weights), list(weights.values()))[0]


def _unpainted(recipe: Recipe, chance: random.Random) -> dict[str, Any]:
    """Returns random changes for a pattern that is not Painted, such as the classic Mandelbrot or a sky."""
    if recipe.pattern == "mandelbrot_classic":
        return {
            "palette": chance.choice("ABC"),
            "color_by": chance.choice(["real", "steps"]),
            "power": chance.randint(2, 8),
        }
    return any_view(recipe, chance) if recipe.definition.has_view else _sky_changes(recipe, chance)


def _sky_changes(recipe: Recipe, chance: random.Random) -> dict[str, Any]:
    if "hours" in recipe.parameters:  # The real sky has no seed.
        return {"hours": round(chance.uniform(-12, 12), 1)}
    changes: dict[str, Any] = {"seed": chance.randrange(10_000)}
    if recipe.palette and recipe.palette.name:
        changes |= {"palette": chance.choice(_SKY_PALETTES), "offset": round(chance.uniform(-0.06, 0.1), 3)}
    return changes | ({"band_angle": chance.randrange(-50, 50)} if "band_angle" in recipe.parameters else {})


def _shape(recipe: Recipe, chance: random.Random, kept: Collection[str]) -> dict[str, Any]:
    """Returns a random formula and power, and sometimes a kaleidoscope."""
    values = recipe.parameters
    if recipe.pattern == "newton":
        return {"power": chance.randint(3, 6)}
    changes: dict[str, Any] = {}
    if values["formula"] in BUILT_IN and {"formula", "power"}.isdisjoint(kept):
        formula = _weighted_choice(_FORMULAS, chance)
        power = _weighted_choice({2: 6, 3: 2, 4: 1}, chance) if formula == "standard" else 2
        changes |= {"formula": formula, "power": home_of(formula, recipe.pattern).get("power", power)}
    if values["transforms"] in _OWN_TRANSFORMS and "transforms" not in kept and not any(map(owner_of, kept)):
        has_mirrors = chance.random() < 0.15
        changes |= {"transforms": _OWN_TRANSFORMS[has_mirrors]}
        changes |= {"kaleidoscope": chance.choice((5, 6, 8, 12))} if has_mirrors else {}
    return changes


def _style(recipe: Recipe, chance: random.Random, is_picture: bool) -> dict[str, Any]:
    """Returns a random texture and palette. If `is_picture`, it also chooses the lighting and the colourings."""
    changes: dict[str, Any] = {
        "texture": _weighted_choice(_TEXTURES, chance),
        "texture_strength": round(chance.uniform(0.55, 1.1), 2),
        "stripes": chance.randint(2, 6),
        "rays": chance.randint(4, 8) if recipe.pattern == "newton" else chance.randint(1, 2),
        "satin": round(chance.uniform(0.5, 1), 2),
    }
    if recipe.palette and recipe.palette.name:
        changes["palette"] = chance.choice(_rich_palettes())
    if changes["texture"] == "sparks":
        changes |= {"trap": chance.choice(("cross", "circle")), "trap_size": round(chance.uniform(1.3, 2), 2)}
    if not is_picture:
        return changes
    changes |= {"lighting": "studio", "relief": 0.05, "edge_light": chance.choice((0, 0.4))}
    changes |= {"coloring": _weighted_choice({"smooth": 5, "exponential": 1}, chance), "inside": "multiplier"}
    return changes | {"inside_offset": -recipe.parameters["offset"]}  # Interior centres take the palette's start.


def preview(recipe: Recipe, side: int, samples: int) -> NDArray[np.float64]:
    """Returns a small square bake in sRGB, as a screen shows it."""
    return np.asarray(srgb.encode(bake(recipe, (side, side), samples=samples)[..., :3].clip(0, 1), np.where))


def interest(recipe: Recipe) -> float:
    """Returns a score that is high for a picture with contrast and widespread detail, but low for mere noise."""
    shown = preview(recipe, _SIDE, samples=2).mean(-1)
    steps = abs(np.diff(shown, axis=0))[:, 1:] + abs(np.diff(shown, axis=1))[1:]
    busy = float((steps > 0.05).mean())
    return float(shown.std() * busy * (1 - busy) ** 0.7)


def best_slice(recipe: Recipe, kaleidoscope: str) -> float:
    """Returns the angle at which a kaleidoscope shows most. Its mirrors repeat one thin slice, which may be empty."""
    angles = range(0, 360, 30)
    return max(angles, key=lambda angle: interest(recipe.replace(**{f"{kaleidoscope}_angle": angle})))


def showing_mask(recipe: Recipe) -> dict[str, Any]:
    """Returns the changes that make a mask useful, if it covers almost none or most of the picture."""
    size, is_of_lines = (_SIDE, _SIDE), recipe.parameters["coloring"] == "distance"
    cover = bake(recipe, size, "mask", samples=2).mean()
    if cover > _LEAST_COVER:
        return {"invert_mask": True} if cover > _MOST_COVER else {}
    if is_of_lines:
        return {"line_width": max(recipe.parameters["line_width"], 5)}
    height = float(np.quantile(bake(recipe, size, "height", samples=1), 1 - _GOOD_COVER))
    return {"mask_level": round(recipe.parameters["bevel"] * height / (1 - height), 1)} if height < 1 else {}
