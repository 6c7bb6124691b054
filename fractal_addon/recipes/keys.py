"""A recipe's animation keys, which are values at given times with linear interpolation between them."""

import bisect
import itertools
import math
from typing import Any

from ..errors import InputError
from ..parameters.kinds import Input, Ramp

Keys = tuple[tuple[float, Any], ...]  # pairs of a time in seconds and the value at that time
Keyable = Input[Any] | Ramp


def parse_keys(name: str, parameter: Keyable, rows: Any) -> Keys:
    """Parses rows of [seconds, value] for a parameter, and checks that the times strictly increase."""
    try:
        keys = tuple((float(time), parameter.parse(value)) for time, value in rows)
        times = [-math.inf, *(time for time, _ in keys), math.inf]
        if not keys or not all(a < b for a, b in itertools.pairwise(times)):
            raise ValueError
    except InputError:
        raise
    except (TypeError, ValueError):
        raise InputError(f"The keys of '{name}' must be [seconds, value] pairs, in order of time.") from None
    return keys


def value_at(parameter: Keyable, keys: Keys, time: float) -> Any:
    """Interpolates the keys at this time. Before the first key and after the last, the value is constant."""
    after = bisect.bisect_right(keys, time, key=lambda key: key[0])
    (began, first), (ends, last) = keys[max(after - 1, 0)], keys[min(after, len(keys) - 1)]
    return parameter.between(first, last, (time - began) / (ends - began)) if began < ends else first


def clock_at(keys: Keys, time: float) -> float:
    """Interpolates a layer clock's keys at this time. Beyond the first and last keys, it extrapolates linearly."""
    after = min(max(bisect.bisect_right(keys, time, key=lambda key: key[0]), 1), len(keys) - 1)
    (began, first), (ends, last) = keys[after - 1], keys[after]
    return float(first + (last - first) * (time - began) / (ends - began) if began < ends else first)
