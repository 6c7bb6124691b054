"""Lattices of probes (points at which a view is measured) that stay fixed in the plane as it zooms, pans and rotates.

Near a fractal's edge, a probe that moved would give a different count in every frame. These keep their counts, and only
their weights change, smoothly. Level n is a square lattice whose spacing is 2^-n.
"""

import cmath
import decimal
import math
from collections.abc import Mapping
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np

from ...backends.arrays import Array
from ...parameters.kinds import MOST_DIGITS
from ...patterns.escape.view import depth_in_digits
from ..deep.view import span_over

BLEND = 4  # A window blends the levels whose radius is within this factor of its own.

CELLS = 9  # the number of cells in a level's radius
_SHIFT = (5 + 3j) / 16  # This moves probes off the axes, where sets have their spikes, and is exact in float64.


class ProbeLattice(NamedTuple):
    """One level's probes around the centre of a view. Lengths are in units of the picture's shorter side."""

    level: int
    radius: float
    places: Array
    weights: Array  # These fall smoothly to zero at the radius, and sum to 1.

    def share_in(self, window: float) -> float:
        """Returns this level's weight among the levels that stand for a disc of radius `window`."""
        away = math.log(self.radius / window, BLEND)
        return math.cos(away * math.pi / 2) ** 2 if abs(away) < 1 else 0.0


def lattices(values: Mapping[str, Any], least_window: float, greatest_window: float) -> list[ProbeLattice]:
    """Returns every level that has weight in any window between these two radii."""
    unit = depth_in_digits(values) * math.log2(10) + math.log2(CELLS / 2)  # the level whose radius is one picture
    first, last = unit - math.log2(greatest_window * BLEND), unit - math.log2(least_window / BLEND)
    return [lattice(values, level) for level in range(math.ceil(first), math.floor(last) + 1)]


def lattice(values: Mapping[str, Any], level: int) -> ProbeLattice:
    """Returns one level's probes for the view that the layer's parameter `values` describe."""
    with decimal.localcontext(prec=MOST_DIGITS):
        x, y = (float(part * Decimal(2) ** level % 1) for part in values["center"])
    center = complex(x, y) - _SHIFT
    center = center.conjugate() if values["flip"] else center
    frame = cmath.rect(span_over(values["radius"], values["zoom"], -level), -math.radians(values["rotation"]))
    middle = center + complex(*map(float, values["pan"])) * frame
    line = np.arange(-CELLS, CELLS + 1)
    cells = (line + 1j * line[:, None]).ravel() + (complex(round(middle.real), round(middle.imag)) - middle)
    cells = cells[abs(cells) < CELLS]
    weights = (1 - abs(cells / CELLS) ** 2) ** 2
    return ProbeLattice(level, CELLS / abs(frame), cells / frame, weights / weights.sum())
