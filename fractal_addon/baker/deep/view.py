"""What a deep view is, as plain data."""

import decimal
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, NamedTuple

from ...graph import Complex, Real
from ...patterns.escape.orbits import Watch


class DeepStatistic(NamedTuple):
    """A number that is kept over the whole orbit."""

    start: float
    sample: Real | Complex  # of "z" just after a step, "pixel" and uniform inputs. It may use any op
    is_sum: bool  # or else the least
    memory: Real | None = None  # the share of the sum so far that outlasts the step
    counts_first: bool = False  # a sum that samples the first z too


@dataclass(frozen=True)
class DeepView:
    """The point of the plane at a place in the picture is `pixel = center + place * frame`."""

    start: Complex  # the first z, of "pixel" and uniform inputs
    step: Complex  # the next z, of "z", "pixel" and uniform inputs
    inputs: Mapping[str, Any]  # the uniform ones. A complex input is a pair of Decimals
    center: tuple[Decimal, Decimal]
    radius: float
    zoom: float
    rotation: float  # in radians
    flip: bool
    count: int
    escape_radius: float
    axes: Mapping[str, complex]  # for each derivative of z that is wanted, its name and its direction among places
    statistics: Mapping[str, DeepStatistic]
    keeps_z_before: bool = False  # also find "z_before", the z one step before the last
    watch: Watch | None = None  # for the points that never escape


def span_over(radius: float, zoom: float, exponent: int) -> float:
    """The picture's shorter side over 2^exponent. Through logarithms it would lose three digits at 1e1000."""
    with decimal.localcontext(prec=30):
        return float(2 * Decimal(radius) * 10 ** -Decimal(zoom) / Decimal(2) ** exponent)


def in_float64(value: Any) -> Any:
    """A uniform input as the back ends take it."""
    if isinstance(value, tuple | list) and len(value) == 2:
        return complex(*map(float, value))
    return float(value) if isinstance(value, Decimal) else value
