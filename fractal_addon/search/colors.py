"""Fitting of colours to a view: the start, density and offset that spread the palette over what the view shows."""

import math
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from ..backends.arrays import Array, Stop
from ..baker import at_progress
from ..baker.image.color_range import FULL_DIGITS
from ..baker.image.job import Job
from ..baker.image.sampler import Survey
from ..baker.pool import awaited
from ..graph.tables import RGB
from ..patterns.escape.colorings import KNEE
from ..patterns.escape.view import depth_in_digits
from ..recipes.layer import LayerRecipe
from ..recipes.recipe import Recipe
from .probes import Search, baked, outside

FITTED = ("color_start", "density", "offset", "inside_offset")

_SIZE = (60, 40)
_LOW, _HIGH = 0.03, 0.9  # the quantiles of the escaping points at which their range is measured
_KNEE_SHARE = 0.5  # the pole's distance below the low count, as a share of the distance from that count to the median
_MOST_DENSITY = 200
# A view that is zoomed _FAR_DIGITS away from its model gets at least _LEAST_SPAN of the palette.
_LEAST_SPAN, _FAR_DIGITS = 0.65, 1.5


class Spread(NamedTuple):
    """The range of the palette that a picture uses."""

    low: float  # the palette position of the smooth background
    span: float  # the distance from there to the position of the fine detail, in palette cycles


USUAL = Spread(0.06, 0.85)


def fitted_color_values(layer: LayerRecipe, model: LayerRecipe | None, kept: Collection[str]) -> Search[dict[str, Any]]:
    """Runs `fitted` on another thread as a cancellable search, aiming for the look of `model` if one is given.

    `model` is the same layer at the view for which its colours were chosen.
    """
    stop = Stop()

    def work() -> dict[str, Any]:
        return fitted(layer, _model_spread(model, layer, stop) if model else USUAL, kept, stop)

    return (yield from at_progress(0.0, awaited(work, stop)))


def _model_spread(model: LayerRecipe, layer: LayerRecipe, stop: Stop) -> Spread:
    """Returns the palette range that `model` uses. A narrow range is widened as `layer` zooms away from the model."""
    if (found := _range_of(_survey(model, stop).shades())) is None:
        return USUAL
    density = model.parameters["density"]
    away = min(abs(depth_in_digits(layer.parameters) - depth_in_digits(model.parameters)) / _FAR_DIGITS, 1)
    span = abs(found.span * density)
    span += max(_LEAST_SPAN - span, 0) * away * bool(density)
    return Spread(found.low * density + model.parameters["offset"], math.copysign(span, density))


def fitted(
    layer: LayerRecipe, wanted: Spread = USUAL, kept: Collection[str] = (), stop: Stop | None = None
) -> dict[str, Any]:
    """Returns values for the FITTED parameters that are not `kept`, so that the view uses the `wanted` range.

    The result is empty if too few points escape to fit the colours to.
    """
    changes: dict[str, Any] = {}
    survey = _survey(layer, stop)
    if "color_start" not in kept and layer.definition.has_effect("color_start"):
        changes["color_start"] = start_for(survey) if depth_in_digits(layer.parameters) < FULL_DIGITS else 0
        if changes["color_start"] != layer.parameters["color_start"]:
            survey = _survey(layer.replace(**changes), stop)
    if (found := _range_of(survey.shades())) is None:
        return {}
    density = layer.parameters["density"]
    if "density" not in kept:
        most = min(abs(wanted.span) / max(found.span, 1e-9), _MOST_DENSITY)
        density = changes["density"] = math.copysign(float(f"{most:.3g}"), wanted.span)
    if "offset" not in kept:
        changes["offset"] = round((wanted.low - found.low * density) % 1, 3)
    if "offset" in changes and "inside_offset" not in kept and layer.definition.has_effect("inside_offset"):
        inside = layer.parameters["inside_offset"] + layer.parameters["offset"]  # The interior keeps its colour.
        changes["inside_offset"] = round((inside - changes["offset"]) % 1, 3)
    return changes


def _survey(layer: LayerRecipe, stop: Stop | None) -> Survey:
    return Survey(Job(Recipe.alone(layer), _SIZE, samples=1), stop)


def start_for(survey: Survey) -> float:
    """Returns the `color_start` that suits the surveyed counts.

    Colours follow the logarithm of the count's distance above a pole, which `color_start` moves. A pole near the lowest
    count gives more of the palette to the smooth background.
    """
    if (counts := outside(survey.counts())) is None:
        return 0
    lowest, low, middle = np.quantile(counts, (0, _LOW, 0.5)).tolist()
    above_pole = max((middle - low) * _KNEE_SHARE, (low - lowest) * 3, KNEE)
    return round(max(low - above_pole + KNEE, 0), 1)


def _range_of(shades: Array) -> Spread | None:
    """Returns the range of the escaping points' palette positions, or None if too few points escape."""
    if (found := outside(shades)) is None:
        return None
    low, high = np.quantile(found, (_LOW, _HIGH)).tolist()
    return Spread(low, high - low)


def ground_color(recipe: Recipe) -> Search[RGB]:
    """Returns the colour of a one-layer picture's open ground. For a pattern that cannot grow, it is the median."""
    (layer,) = recipe.layers
    bare = recipe.replace(grow=0) if layer.definition.uses("grow") else recipe
    pixels = yield from baked(Job(bare, (16, 16), samples=1))
    red, green, blue = np.median(pixels[..., :3], axis=(0, 1)).clip(0, 1).tolist()
    return red, green, blue
