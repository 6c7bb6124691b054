"""Fits the range of colours to a deep view. Each number is continuous in zoom, pan and rotation, so films are steady.

Deep iteration counts are high and close together. So they are measured from the lowest in the view, and their shades
(palette positions) are spread out about their mean. That mean continues from where the live colours left it, and
advances with depth.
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

FROM_DIGITS, FULL_DIGITS = 5, 6.5  # The range eases in over these depths, from about where live pictures end.

# A window is a disc in which the view is measured at sample points, called probes. These are the windows' radii, in
# units of the picture's shorter side: one for the shades, one that reaches the frame's lowest count, and a wider one.
_FRAME, _RIM, _SURROUNDINGS = 0.8, 1.2, 6
REACH = _SURROUNDINGS * BLEND

_GROUND_DIGITS = 8  # the depth by which the mask and the height are measured from the lowest count
_MOST_GAIN = 100
_LOWEST_SHARE = 0.1  # This fraction of the probes is averaged for the lowest count, which is steadier than the minimum.
_ENOUGH_ESCAPED = 0.05  # A level gets less weight if a smaller fraction of its probes escape.
_ANCHOR_DIGITS, _MOST_ANCHOR_STEPS = 5.5, 20_000
# The palette advances this much per power of ten, which roughly keeps a point's colour constant.
_ADVANCE_PER_DIGIT = 0.35
# Statistics reach full weight _LEAD steps before the lowest count, after fading in over _FADE steps.
_LEAD, _FADE = 30, 16

Summary = Callable[[Array, Array], float]  # reduces values and their weights to one number


class _LatticeSurvey(NamedTuple):
    """The levels of probe lattices over which a view's values are summarised."""

    levels: list[ProbeLattice]

    def summarize(self, summary: Summary, values: Array, window: float, otherwise: float) -> float:
        """Summarises the values on each level, and blends the summaries of the levels that belong to `window`.

        `values` has one entry for each probe of each level. NaNs are left out, and `otherwise` is returned if all are
        NaN.
        """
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
    """Returns the logarithm of the weighted mean absolute deviation."""
    return math.log(_mean(abs(values - _mean(values, weights)), weights) + 1e-4)


def _low_mean(values: Array, weights: Array) -> float:
    """Returns the weighted mean of the lowest `_LOWEST_SHARE` of the values."""
    order = np.argsort(values)
    taken = np.diff(np.minimum(np.cumsum(weights[order]) / _LOWEST_SHARE, 1), prepend=0)
    return _mean(values[order], taken)


def _eased(digits: float, full: float = FULL_DIGITS) -> float:
    """Returns a smoothstep of the depth, from 0 where the live range applies to 1 where the view's own does."""
    share = min((digits - FROM_DIGITS) / (full - FROM_DIGITS), 1)
    return share * share * (3 - 2 * share)


def found_by(probe: Probe) -> Range:
    """Returns the colour range of the probe's view. It also tells the probe's perturbation when statistics start."""
    values = probe.layer.parameters
    coloring, share = probe.coloring, _eased(depth_in_digits(values))
    survey = _LatticeSurvey(lattices(values, _FRAME, _SURROUNDINGS))
    orbits = probe.on(survey.levels)
    live_mean = survey.summarize(_mean, probe.shades(orbits), _FRAME, 0)

    counts = probe.counts(orbits)
    low = max(survey.summarize(_low_mean, counts, _RIM, 0), 0)
    lower = min(max(survey.summarize(_low_mean, counts, _SURROUNDINGS, low), 0), low)
    # Shades are the logarithm of counts. Its pole must lie well below the frame's counts, or the colours at the frame's
    # rim would change too fast.
    knee = KNEE * (1 + (low - lower) / KNEE) ** share
    above_pole = (low + KNEE) ** (1 - share) * (low - lower + KNEE) ** share
    least = low - above_pole + knee
    ground_lift = least - low * _eased(depth_in_digits(values), _GROUND_DIGITS)
    start = values["color_start"]
    start_share = (1 - share) * (max(start - least, 0) / start if start > 0 else 1) * KNEE / knee
    if probe.deep and probe.lasting:
        # A mean must have full weight before any point escapes. A minimum is spoilt by the steps that all points share,
        # so it starts later.
        is_mean = any(each.is_sum for each in probe.lasting)
        first, end = (max(2 * lower - low, 0), lower) if is_mean else (lower, low)
        least -= probe.deep.statistics.fade_in(first * share**3 - _LEAD - _FADE, end * share - _LEAD)
        survey = _LatticeSurvey(lattices(values, _FRAME, _FRAME))
        orbits = probe.on(survey.levels)
    counted = {**LIVE_RANGE, "least_count": least, "count_scale": KNEE / knee, "ground_lift": ground_lift}
    counted["start_share"] = start_share

    shades = probe.shades(orbits, counted)
    mean = survey.summarize(_mean, shades, _FRAME, 0)
    spread = math.exp(survey.summarize(_log_spread, shades, _FRAME, 0))
    gain = min(max(coloring.spread / spread, 1), _MOST_GAIN) ** share
    wanted = live_mean + (_target_mean(probe, live_mean) - live_mean) * share
    return counted | {"gain": gain, "shift": wanted - mean * gain}


def _target_mean(probe: Probe, live_mean: float) -> float:
    """Returns the target for the mean shade: that of the wider view where the range eased in, advanced with depth."""
    values = probe.layer.parameters
    coloring, beyond = probe.coloring, depth_in_digits(values) - _ANCHOR_DIGITS
    if coloring.needs_distance:  # Distances are relative to the picture's size, so they are alike at every depth.
        return live_mean
    zoom = max(values["zoom"] - beyond, 0)
    wider = probe.layer.replace(
        zoom=_ANCHOR_DIGITS,
        radius=1,
        iterations=min(probe.layer.replace(zoom=zoom).most_steps, _MOST_ANCHOR_STEPS),
        iterations_per_zoom=0,
    )
    pan = tuple(Decimal(float(part) * 10**-beyond) for part in values["pan"])  # It may exceed the parameter's limit.
    wider = dataclasses.replace(wider, parameters={**wider.parameters, "pan": pan})
    survey, anchor = _LatticeSurvey(lattices(wider.parameters, _FRAME, _FRAME)), probe.of_wider(wider)
    start = survey.summarize(_mean, anchor.shades(anchor.on(survey.levels)), _FRAME, live_mean)
    return start + beyond * _ADVANCE_PER_DIGIT * (1 if coloring.follows_count else values["depth"])
