"""Keyframes that keep up the contrast of an animated zoom.

They cover the depths from where the counts crowd together to where the baker finds the colour range by itself.
"""

import math

import numpy as np

from ..backends.arrays import Array
from ..baker.image.color_range import FULL_DIGITS
from ..baker.image.job import Job
from ..baker.image.sampler import Survey
from ..patterns.escape.pattern import Painted
from ..recipes.recipe import Recipe
from .colors import start_for
from .probes import capped, outside

_FIRST_DIGITS, _CROWDED_DIGITS, _LAST_DIGITS = 1, 2, FULL_DIGITS + 0.5
_KEYS_PER_DIGIT = 4
_LEAST_BOOST, _MOST_BOOST = 1.25, 30
_MOST_STEPS = 20_000
_SIZE = (48, 32)


def dive_keys(recipe: Recipe, first_zoom: float, last_zoom: float) -> dict[str, list[tuple[float, float]]]:
    """Returns (zoom, value) keys for each colour parameter that the zoom needs to animate, which may be none.

    The keys are meant for linear interpolation, and end on the recipe's own values. They start on those values too,
    except that `offset` may differ by whole cycles, and that `color_start` begins at 0, since a wider view's counts are
    too low to reach it.
    """
    values, pattern = recipe.parameters, recipe.definition
    if not isinstance(pattern, Painted) or not values["density"]:
        return {}
    origin = math.log10(values["radius"])  # At this zoom the depth is 0 digits.
    start, end = max(first_zoom, origin + _FIRST_DIGITS), min(last_zoom, origin + _LAST_DIGITS)
    if end <= start or (end <= origin + _CROWDED_DIGITS and not values["color_start"]):
        return {}
    zooms = np.linspace(start, end, math.ceil((end - start) * _KEYS_PER_DIGIT) + 1)
    views = [_view(recipe, zoom, is_last=zoom == last_zoom) for zoom in zooms.tolist()]
    means, spreads = np.array([*map(_mean_and_spread, views)]).T
    known = ~np.isnan(means)
    if not known.any():
        return {}
    means, spreads = (np.interp(zooms, zooms[known], each[known]) for each in (means, spreads))
    boosts = _boosts(zooms, spreads, pattern.painting.outer_coloring.spread)
    tracks = {"color_start": np.array([view.parameters["color_start"] for view in views])}
    tracks = tracks if values["color_start"] else {}
    if boosts.max() >= _LEAST_BOOST:
        densities = values["density"] * boosts
        tracks |= {"density": densities, "offset": values["offset"] + _offsets(means, densities)}
    return {
        name: sorted(
            {
                first_zoom: 0.0 if name == "color_start" else float(track[0]),
                **dict(zip(zooms.tolist(), track.tolist(), strict=True)),
                last_zoom: values[name],
            }.items()
        )
        for name, track in tracks.items()
    }


def _view(recipe: Recipe, zoom: float, is_last: bool) -> Recipe:
    """Returns the recipe at one key's zoom, with its iterations capped and its `color_start` lowered to suit."""
    view = capped(recipe.replace(zoom=zoom), _MOST_STEPS)
    if is_last or not (own := view.parameters["color_start"]):
        return view
    return view.replace(color_start=min(own, start_for(Survey(Job(view, _SIZE, samples=1)))))


def _mean_and_spread(view: Recipe) -> tuple[float, float]:
    """Returns the mean palette position and its mean absolute deviation, or NaNs if too few points escape."""
    if (found := outside(Survey(Job(view, _SIZE, samples=1)).shades())) is None:
        return math.nan, math.nan
    return float(found.mean()), float(abs(found - found.mean()).mean()) + 1e-9


def _boosts(zooms: Array, spreads: Array, good_spread: float) -> Array:
    """Returns a factor for the density at each zoom, with 1 at both ends. The contrast eases toward the last view's."""
    wanted = np.geomspace(good_spread, min(spreads[-1], good_spread), len(zooms))
    logs = np.log((wanted / spreads).clip(1, _MOST_BOOST)) * np.minimum(zooms - zooms[0], 1)
    logs[1:-1] = (logs[:-2] + 2 * logs[1:-1] + logs[2:]) / 4
    logs[-1] = 0
    return np.exp(logs)


def _offsets(means: Array, densities: Array) -> Array:
    """Returns what to add to each key's offset, so that points roughly keep their colours as the density changes."""
    positions = means * densities
    advances = np.diff(means) * (densities[1:] + densities[:-1]) / 2
    plain = positions[-1] - positions[0]
    cycles = round(advances.sum() - plain)
    if (plain + cycles) * plain < 0:
        cycles = 0
    shares = np.cumsum(np.maximum(advances * np.sign(densities[0]), 0) + 0.01)
    wanted = positions[0] - cycles + (plain + cycles) * np.append(0, shares / shares[-1])
    offsets = wanted - positions
    offsets[[0, -1]] = -cycles, 0  # The two ends are set exactly, without rounding error.
    return offsets
