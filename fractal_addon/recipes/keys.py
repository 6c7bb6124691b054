"""A recipe's animation keys, which are values at given times with linear interpolation between them."""

import bisect
import itertools
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from ..errors import InputError
from ..parameters.kinds import Input, Number, Pair, Ramp

Keys = tuple[tuple[float, Any], ...]  # pairs of a time in seconds and the value at that time
Keyable = Input[Any] | Ramp


class RepeatedKeys(tuple[tuple[float, Any], ...]):
    """Keys that repeat for ever, both ways. Each round starts from the value at which the one before it ended."""

    LABEL = "repeats"  # A file holds them as an object with this one member.

    @staticmethod
    def suits(parameter: Keyable, first: Any, last: Any) -> bool:
        """Tells whether keys with these ends can repeat. Only numbers can gain from one round to the next."""
        return isinstance(parameter, Number | Pair) or bool(first == last)

    def __repr__(self) -> str:
        return f"{self.LABEL}{super().__repr__()}"


def parse_keys(name: str, parameter: Keyable, rows: Any) -> Keys:
    """Parses rows of [seconds, value] for a parameter, and checks that the times strictly increase."""
    is_repeated = isinstance(rows, RepeatedKeys) or (isinstance(rows, Mapping) and list(rows) == [RepeatedKeys.LABEL])
    rows = rows[RepeatedKeys.LABEL] if is_repeated and isinstance(rows, Mapping) else rows
    try:
        keys = tuple((float(time), parameter.parse(value)) for time, value in rows)
        times = [-math.inf, *(time for time, _ in keys), math.inf]
        if not keys or not all(a < b for a, b in itertools.pairwise(times)):
            raise ValueError
    except InputError:
        raise
    except (TypeError, ValueError):
        raise InputError(f"The keys of '{name}' must be [seconds, value] pairs, in order of time.") from None
    if is_repeated and not (keys[1:] and RepeatedKeys.suits(parameter, keys[0][1], keys[-1][1])):
        raise InputError(
            f"To repeat, '{name}' needs two keys or more. Unless it is a number, the last must be as the first."
        )
    return RepeatedKeys(keys) if is_repeated else keys


def value_at(parameter: Keyable, keys: Keys, time: float) -> Any:
    """Interpolates the keys at this time. Unless they repeat, the value is constant beyond the first and last."""
    if isinstance(keys, RepeatedKeys):
        (began, first), (ends, last) = keys[0], keys[-1]
        rounds, within = divmod(time - began, ends - began)
        value = value_at(parameter, tuple(keys), began + within)
        if first == last or not rounds:
            return value
        assert isinstance(parameter, Number | Pair)
        moved = np.array(value, float) + (np.array(last, float) - np.array(first, float)) * rounds
        return moved.clip(*parameter.limits).tolist()
    after = bisect.bisect_right(keys, time, key=lambda key: key[0])
    (began, first), (ends, last) = keys[max(after - 1, 0)], keys[min(after, len(keys) - 1)]
    return parameter.between(first, last, (time - began) / (ends - began)) if began < ends else first


def clock_at(keys: Keys, time: float) -> float:
    """Interpolates a layer clock's keys at this time. Beyond the first and last keys, it extrapolates linearly."""
    after = min(max(bisect.bisect_right(keys, time, key=lambda key: key[0]), 1), len(keys) - 1)
    (began, first), (ends, last) = keys[after - 1], keys[after]
    return float(first + (last - first) * (time - began) / (ends - began) if began < ends else first)
