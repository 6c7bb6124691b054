"""What a deep view is, as plain data."""

import cmath
import decimal
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, NamedTuple

from ...graph import Complex, Orbit, Real
from ...patterns.escape.orbits import OrbitObserver, State

EXACT_BITS = 50  # at 40, one count in a hundred is wrong in a dense view
_COLOR_BITS = 20  # which moves a point by some millionths of the picture
_STATISTICS_BITS = 36  # as a deep view may magnify their differences a hundredfold


class DeepStatistic(NamedTuple):
    """A number that is kept over the whole orbit."""

    start: float
    sample: Real | Complex  # of "z" just after a step, "pixel" and uniform inputs. It may use any op
    is_sum: bool  # or else the least
    memory: Real | None = None  # the share of the sum so far that outlasts the step
    counts_first: bool = False  # a sum that samples the first z too


class ColorTolerance(NamedTuple):
    """Lets each point stray by far less than a pixel, as a colour may and a count may not."""

    rest: Orbit[State] | None = None  # the plain loop, from a given state. None if an inside point's state is read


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
    watch: OrbitObserver | None = None  # for the points that never escape
    leeway: ColorTolerance | None = None

    def turned_span(self, exponent: int) -> complex:
        """What one picture to the right is in the plane, over 2^exponent."""
        return cmath.rect(span_over(self.radius, self.zoom, exponent), self.rotation * (1 if self.flip else -1))

    @property
    def pixel_rates(self) -> dict[str, complex]:
        """How fast the pixel changes along each axis, in float64."""
        return {f"pixel{name[1:]}": self.turned_span(0) * along for name, along in self.axes.items()}

    @property
    def tolerance_bits(self) -> int:
        if not self.leeway:
            return EXACT_BITS
        return _STATISTICS_BITS if self.statistics else _COLOR_BITS


def span_over(radius: float, zoom: float, exponent: int) -> float:
    """The picture's shorter side over 2^exponent. Through logarithms it would lose three digits at 1e1000."""
    with decimal.localcontext(prec=30):
        return float(2 * Decimal(radius) * 10 ** -Decimal(zoom) / Decimal(2) ** exponent)


def in_float64(value: Any) -> Any:
    """A uniform input as the back ends take it."""
    if isinstance(value, tuple | list) and len(value) == 2:
        return complex(*map(float, value))
    return float(value) if isinstance(value, Decimal) else value
