"""The range of a deep view's colours. Each number is continuous in zoom, pan and turn, so a sequence is steady.

Deep counts are high and close together. They are taken from the least in the view, and their shades are
spread about their mean. That mean goes on from where the live colours left it, and advances with depth.
"""

import dataclasses
import math
from collections.abc import Callable
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from ...backends.arrays import Array
from ...patterns.escape.colorings import KNEE
from ...patterns.escape.view import depth_in_digits
from .lattices import BLEND, ProbeLattice, lattices
from .probe import LIVE_RANGE, Probe, Range

FROM_DIGITS, FULL_DIGITS = 5, 6.5  # it eases in from about where live pictures end

# The radii of the windows, in pictures: one for the shades, one that meets the frame's least count, and a wider one.
_FRAME, _RIM, _SURROUNDINGS = 0.8, 1.2, 6
REACH = _SURROUNDINGS * BLEND

_GROUND_DIGITS = 8  # by which the mask and the height are measured from the least count
_MOST_GAIN = 100
_LOWEST_SHARE = 0.1  # of the probes. Their mean is steadier than the very least
_ENOUGH_ESCAPED = 0.05  # a level with less than this share outside the set has less say
_ANCHOR_DIGITS, _MOST_ANCHOR_STEPS = 5.5, 20_000
_ADVANCE = 0.35  # of the palette in each power of ten. It is about what keeps a point's own colour still
# Statistics are whole this many steps before the least count, and fade in over these.
_LEAD, _FADE = 30, 16

Summary = Callable[[Array, Array], float]  # of values, and their weights


class _Survey(NamedTuple):
    levels: list[ProbeLattice]

    def find(self, summary: Summary, values: Array, window: float, otherwise: float) -> float:
        """A summary of the values at the levels' places, blended over the window's levels. NaN values are left out."""
        total, shares = otherwise * 1e-9, 1e-9
        cuts = np.cumsum([len(level.places) for level in self.levels])
        for level, own in zip(self.levels, np.split(values, cuts[:-1]), strict=True):
            known = ~np.isnan(own)
            weights = level.weights[known]
            if share := level.share_in(window) * min(weights.sum() / _ENOUGH_ESCAPED, 1):
                total += share * summary(own[known], weights / weights.sum())
                shares += share
        return total / shares


def _mean(values: Array, weights: Array) -> float:
    return float(values @ weights)


def _log_spread(values: Array, weights: Array) -> float:
    return math.log(_mean(abs(values - _mean(values, weights)), weights) + 1e-4)


def _low(values: Array, weights: Array) -> float:
    order = np.argsort(values)
    taken = np.diff(np.minimum(np.cumsum(weights[order]) / _LOWEST_SHARE, 1), prepend=0)
    return _mean(values[order], taken)


def _eased(digits: float, full: float = FULL_DIGITS) -> float:
    """From 0 for the live range to 1 for the view's own."""
    share = min((digits - FROM_DIGITS) / (full - FROM_DIGITS), 1)
    return share * share * (3 - 2 * share)


def found_by(probe: Probe) -> Range:
    """The range of the probe's view. It also tells the probe's perturbation when statistics start."""
    values = probe.layer.parameters
    coloring, share = probe.coloring, _eased(depth_in_digits(values))
    survey = _Survey(lattices(values, _FRAME, _SURROUNDINGS))
    orbits = probe.on(survey.levels)
    live_mean = survey.find(_mean, probe.shades(orbits), _FRAME, 0)

    counts = probe.counts(orbits)
    low = max(survey.find(_low, counts, _RIM, 0), 0)
    lower = min(max(survey.find(_low, counts, _SURROUNDINGS, low), 0), low)
    # Shades are the logarithm of counts. Its pole must lie well below the frame's, or the rim's colours would race.
    knee = KNEE * (1 + (low - lower) / KNEE) ** share
    above_pole = (low + KNEE) ** (1 - share) * (low - lower + KNEE) ** share
    least = low - above_pole + knee
    ground_lift = least - low * _eased(depth_in_digits(values), _GROUND_DIGITS)
    start = values["color_start"]
    start_share = (1 - share) * (max(start - least, 0) / start if start > 0 else 1) * KNEE / knee
    if probe.deep and probe.lasting:
        # A mean must be whole before any point escapes. A least is spoilt by shared steps, so it starts later.
        is_mean = any(each.is_sum for each in probe.lasting)
        first, end = (max(2 * lower - low, 0), lower) if is_mean else (lower, low)
        least -= probe.deep.fade_statistics_in(first * share**3 - _LEAD - _FADE, end * share - _LEAD)
        survey = _Survey(lattices(values, _FRAME, _FRAME))
        orbits = probe.on(survey.levels)
    counted = {**LIVE_RANGE, "least_count": least, "count_scale": KNEE / knee, "ground_lift": ground_lift}
    counted["start_share"] = start_share

    shades = probe.shades(orbits, counted)
    mean = survey.find(_mean, shades, _FRAME, 0)
    spread = math.exp(survey.find(_log_spread, shades, _FRAME, 0))
    gain = min(max(coloring.spread / spread, 1), _MOST_GAIN) ** share
    wanted = live_mean + (_deep_mean(probe, live_mean) - live_mean) * share
    return counted | {"gain": gain, "shift": wanted - mean * gain}


def _deep_mean(probe: Probe, live_mean: float) -> float:
    """Where the mean shade belongs: on from that of the wider view in which the range eased in."""
    values = probe.layer.parameters
    coloring, beyond = probe.coloring, depth_in_digits(values) - _ANCHOR_DIGITS
    if coloring.needs_distance:  # distances are in pictures, so they are alike at every depth
        return live_mean
    zoom = max(values["zoom"] - beyond, 0)
    wider = probe.layer.replace(
        zoom=_ANCHOR_DIGITS,
        radius=1,
        iterations=min(probe.layer.replace(zoom=zoom).most_steps, _MOST_ANCHOR_STEPS),
        iterations_per_zoom=0,
    )
    pan = tuple(Decimal(float(part) * 10**-beyond) for part in values["pan"])  # it may pass the parameter's limit
    wider = dataclasses.replace(wider, parameters={**wider.parameters, "pan": pan})
    survey, anchor = _Survey(lattices(wider.parameters, _FRAME, _FRAME)), probe.of_wider(wider)
    start = survey.find(_mean, anchor.shades(anchor.on(survey.levels)), _FRAME, live_mean)
    return start + beyond * _ADVANCE * (1 if coloring.follows_count else values["depth"])
