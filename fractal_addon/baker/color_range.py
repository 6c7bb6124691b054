"""The range of a deep view's colours. Each number moves smoothly as the view does, so a sequence is steady."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Probe = Callable[[NDArray[Any]], NDArray[Any]]  # of places, in pictures from the middle; NaN where they never escape

FROM_DIGITS = 5  # about where live pictures end
REACH = 1.1  # in pictures; it clears a 16:9 frame

_DIGITS_TO_SETTLE = 3
_RING = np.exp(1j * np.linspace(0, math.tau, 96, endpoint=False)) * REACH
_SPIRAL = np.sqrt(np.linspace(0.001, 1, 256)) * np.exp(2.39996j * np.arange(256)) * 0.34  # even, as a sunflower is
_WANTED_SPREAD, _MOST_GAIN = 0.07, 100


def _share(digits: float) -> float:
    """Eases from the live range to the view's own."""
    share = min((digits - FROM_DIGITS) / _DIGITS_TO_SETTLE, 1)
    return share * share * (3 - 2 * share)


def least_count(counts: Probe, digits: float) -> float:
    """Counts are least on a view's rim."""
    return float(np.nan_to_num(np.fmin.reduce(counts(_RING)))) * _share(digits)


def spreading(shades: Probe, digits: float) -> dict[str, float]:
    """The middle of the view's places in the palette, and the gain that spreads them about it."""
    # The probes stand still in the plane while the zoom passes from one half power of ten to the next.
    passed = digits * 2 % 1
    found = shades(np.concatenate([_SPIRAL * 10 ** ((passed - step) / 2) for step in (0, 1)]))
    known = ~np.isnan(found)
    if not known.any():
        return {}
    weights = np.repeat([1 - passed, passed], len(_SPIRAL))[known] + 1e-9
    middle = np.average(found[known], weights=weights)
    spread = np.average(abs(found[known] - middle), weights=weights)
    return {"middle": middle, "gain": np.clip(_WANTED_SPREAD / (spread + 1e-12), 1, _MOST_GAIN) ** _share(digits)}
