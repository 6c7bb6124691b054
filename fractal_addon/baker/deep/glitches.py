"""Glitch detection: finding the points that rounding has ruined, for steps where rebasing is not enough.

A step that mixes z with its conjugate can flatten deltas onto a line, and what float64 drops across that line may later
decide the orbit. So each point carries an estimate of its rounding error through the step's derivative.
"""

import numpy as np

from ...backends.arrays import Array
from ...graph.maths import GOLDEN_ANGLE
from . import floatexp
from .floatexp import Numbers, Points
from .view import EXACT_BITS

# These are keys of Points. The spread is z's derivative across the picture, in the direction SPREAD_AXIS.
ERROR, SPREAD, GLITCHED = "_error", "_spread", "_glitched"
SPREAD_AXIS = 0.8 + 0.6j  # It avoids both axes of the plane, where a symmetry could hide the spread.

_GOOD_BITS = 20  # An error of a millionth of the picture is far less than a pixel.
_DIRECTIONS = np.exp(1j * GOLDEN_ANGLE * np.arange(1, 252))


def add_rounding(points: Points, log_term: Array) -> None:
    """Adds the rounding of one step or skip to each point's error estimate, and marks the points that have glitched.

    `log_term` is log2 of the largest term that was summed.
    """
    is_floatexp = isinstance(points["delta"], floatexp.FloatExp)
    direction = _DIRECTIONS.take(points["steps"] % len(_DIRECTIONS))
    rounding: Numbers = floatexp.from_log(log_term - EXACT_BITS, is_floatexp)
    points[ERROR] = points[ERROR] + rounding * direction
    # An error that grows no faster than the spread only moves the point a little within its pixel.
    scale = np.maximum(floatexp.log_size(points[SPREAD]), floatexp.log_size(points["delta"]))
    points[GLITCHED] = points[GLITCHED] | (floatexp.log_size(points[ERROR]) > scale - _GOOD_BITS)
