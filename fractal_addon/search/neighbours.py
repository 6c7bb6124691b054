"""The neighbours of a picture: recipes that differ from it a little or a lot, for the Variations grid."""

import cmath
import math
import random
from collections.abc import Callable, Collection, Generator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..parameters.kinds import Angle, Exponent, Input, Number, Pair, Triple, Whole
from ..patterns.escape.view import depth_in_digits
from ..patterns.solid.fractals import Hybrid
from ..recipes.layer import LayerRecipe
from ..recipes.recipe import Recipe
from .hybrids import form_of
from .morphs import Character
from .probes import capped
from .variations import preview

COUNT, SIDE = 9, 96
_TRIES = 4
_MOST_STEPS = 2000
_LOSS_NEAR, _LOSS_FAR = 0.3, 0.65  # how much character a neighbour may lose, at distances of 0 and 1
_NEW_SEED = 0.3  # the distance from which a sky or a stone is drawn afresh
_STEP = 0.3  # at a distance of 1, the share of a slider's range by which it may move
_CONSTANT_STEP = 0.11  # the same for a Julia set's constant, in a view of the whole set


class Neighbour(NamedTuple):
    changes: dict[str, Any]
    picture: NDArray[np.float64]  # in sRGB, top row first


def neighbours(
    recipe: Recipe, seed: int, distance: float, kept: Collection[str] = ()
) -> Generator[float, None, list[Neighbour]]:
    """Returns nine neighbours of a one-layer recipe, and yields progress. They differ in inputs only, never in `kept`.

    `distance` runs from 0, for the same picture, to 1. A neighbour that floods or crumbles is drawn again.
    """
    chance, found = random.Random(seed), []
    quick = capped(recipe, _MOST_STEPS).opaque if recipe.definition.has_view else recipe
    loss = _loss_from(quick)
    for index in range(COUNT):
        yield index / COUNT
        tried = []
        for _ in range(_TRIES):
            changes = _wandered(recipe.layers[-1], chance, distance, kept)
            tried.append((loss(quick.replace(**changes)), changes))
            if tried[-1][0] <= _LOSS_NEAR + (_LOSS_FAR - _LOSS_NEAR) * distance:
                break
        changes = min(tried, key=lambda each: each[0])[1]
        found.append(
            Neighbour(changes, preview(quick.replace(**changes), SIDE, 1 if recipe.definition.is_marched else 2))
        )
    return found


def _loss_from(recipe: Recipe) -> Callable[[Recipe], float]:
    """Returns a function that tells how much of a recipe's character another has lost, from 0 to 1."""
    if recipe.pattern == Hybrid.name:
        score = max(form_of(recipe).score, 1e-6)
        return lambda other: 1 - form_of(other).score / score
    if not recipe.definition.has_view:  # A sky or another solid cannot flood or crumble, and takes longer to test.
        return lambda _: 0
    character = Character(recipe)
    return lambda other: character.lost_in(Character(other))


def _wandered(layer: LayerRecipe, chance: random.Random, distance: float, kept: Collection[str]) -> dict[str, Any]:
    """Returns a random step for the layer's best sliders, and for its constant, its view or its seed."""
    pattern, values = layer.definition, layer.parameters
    changes = {name: _stepped(layer.inputs[name], values[name], chance, distance) for name in layer.best_sliders}
    changes.pop("seed", None)
    if layer.pattern == Hybrid.name:
        changes |= {name: _stepped(layer.inputs[name], values[name], chance, distance / 2) for name in pattern.added()}
    if pattern.has_view:
        changes["rotation"] = round(values["rotation"] + chance.uniform(-90, 90) * distance**2, 1)
        changes["zoom"] = round(values["zoom"] + chance.uniform(-0.25, 0.5) * distance, 3)
    if pattern.has_constant:
        reach = _CONSTANT_STEP * distance * chance.uniform(0.3, 1) * 10 ** -max(depth_in_digits(values), 0)
        changes["c"] = _slid(values["c"], cmath.rect(reach, chance.uniform(0, math.tau)))
    elif pattern.has_view:
        changes["pan"] = _slid(values["pan"], cmath.rect(0.5 * distance, chance.uniform(0, math.tau)))
    if "seed" in pattern.declared() and distance >= _NEW_SEED:
        changes["seed"] = chance.randrange(10_000)
    return {name: value for name, value in changes.items() if name not in kept and value != values[name]}


def _slid(point: Any, by: complex) -> tuple[Any, Any]:
    return tuple(part + type(part)(f"{step:.4g}") for part, step in zip(point, (by.real, by.imag), strict=True))


def _stepped(parameter: Input[Any], value: Any, chance: random.Random, distance: float) -> Any:
    """Returns a value a random step away, within the parameter's slider. A colour or a switch stays as it is."""
    if not isinstance(parameter, Number | Exponent | Pair | Triple):
        return value
    low, high = parameter.slider or ((-180, 180) if isinstance(parameter, Angle) else parameter.limits)

    def step(number: float) -> float:
        # A small value on a long slider moves in proportion to itself, or it would change out of all recognition.
        reach = _STEP * distance * min(high - low, abs(number) * 2.5 or (high - low) / 4)
        reach = max(reach, 1.4) if isinstance(parameter, Whole | Exponent) else reach
        return min(max(number + chance.uniform(-reach, reach), min(low, number)), max(high, number))

    if isinstance(parameter, Pair | Triple):
        return tuple(round(step(float(part)), 4) for part in value)
    is_whole = isinstance(parameter, Whole) or (isinstance(parameter, Exponent) and value == int(value))
    return round(step(value)) if is_whole else float(f"{step(value):.4g}")
