"""A recipe's keys: values at moments, joined by straight lines."""

import bisect
import itertools
import math
from typing import Any

from ..errors import InputError
from ..parameters.kinds import Input, Ramp

Keys = tuple[tuple[float, Any], ...]  # seconds, and the value then
Keyable = Input[Any] | Ramp


def parse_keys(name: str, parameter: Keyable, rows: Any) -> Keys:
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
    """Before the first key and after the last, the value holds still."""
    after = bisect.bisect_right(keys, time, key=lambda key: key[0])
    (began, first), (ends, last) = keys[max(after - 1, 0)], keys[min(after, len(keys) - 1)]
    return parameter.between(first, last, (time - began) / (ends - began)) if began < ends else first


def clock_at(keys: Keys, time: float) -> float:
    """Before the first key and after the last, a clock runs on at the pace that it has there."""
    after = min(max(bisect.bisect_right(keys, time, key=lambda key: key[0]), 1), len(keys) - 1)
    (began, first), (ends, last) = keys[after - 1], keys[after]
    return float(first + (last - first) * (time - began) / (ends - began) if began < ends else first)
