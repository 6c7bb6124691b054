"""Probes that stand still in the plane while a view zooms, pans and turns over them.

Near a fractal's edge a probe that moved would give another count in every frame. These keep theirs,
and only their weights change, smoothly. Level n is a square lattice whose spacing is 2^-n.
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

BLEND = 4  # a window blends the levels whose radius is within this factor of its own

CELLS = 9  # in a level's radius
_SHIFT = (5 + 3j) / 16  # off the axes, where sets have their spikes, and still exact in float64


class ProbeLattice(NamedTuple):
    """One level's probes about the middle of a view. Lengths are in pictures."""

    level: int
    radius: float
    places: Array
    weights: Array  # they fall smoothly to nothing at the radius, and sum to 1

    def share_in(self, window: float) -> float:
        """Its weight among the levels that stand for a disc of this radius."""
        away = math.log(self.radius / window, BLEND)
        return math.cos(away * math.pi / 2) ** 2 if abs(away) < 1 else 0.0


def lattices(values: Mapping[str, Any], least_window: float, greatest_window: float) -> list[ProbeLattice]:
    """Every level that has a share in these windows, or those between."""
    unit = depth_in_digits(values) * math.log2(10) + math.log2(CELLS / 2)  # the level whose radius is one picture
    first, last = unit - math.log2(greatest_window * BLEND), unit - math.log2(least_window / BLEND)
    return [lattice(values, level) for level in range(math.ceil(first), math.floor(last) + 1)]


def lattice(values: Mapping[str, Any], level: int) -> ProbeLattice:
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
