"""The description of a deep view, as plain data."""

import cmath
import decimal
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, NamedTuple

from ...graph import Complex, Orbit, Real
from ...patterns.escape.orbits import OrbitObserver, State

# These are the tolerances of bilinear approximation, in bits.
EXACT_BITS = 50  # At 40 bits, one count in a hundred is wrong in a dense view.
_COLOR_BITS = 20  # This moves a point by a few millionths of the picture.
_STATISTICS_BITS = 36  # Statistics need more, as a deep view may magnify their differences a hundredfold.


class DeepStatistic(NamedTuple):
    """A sum or a minimum that is accumulated over the whole orbit."""

    start: float
    sample: Real | Complex  # a graph of "z" just after a step, "pixel" and uniform inputs, with any ops
    is_sum: bool  # False for a minimum
    memory: Real | None = None  # the decay factor: the share of the sum so far that survives each step
    counts_first: bool = False  # whether the sum samples the first z too


class ColorTolerance(NamedTuple):
    """Permission to move each point by far less than a pixel, which is acceptable for colours but not for counts."""

    # This is the float64 loop that resumes from a given state. It is None if the colours read interior points' state.
    rest: Orbit[State] | None = None


@dataclass(frozen=True)
class DeepView:
    """Everything that perturbation needs to know about a view and its formula.

    The point of the plane at a place in the picture is `pixel = center + place * turned_span(0)`.
    """

    start: Complex  # the first z, as a graph of "pixel" and uniform inputs
    step: Complex  # the next z, as a graph of "z", "pixel" and uniform inputs
    inputs: Mapping[str, Any]  # the uniform inputs, in which a complex number is a pair of Decimals
    center: tuple[Decimal, Decimal]
    radius: float
    zoom: float
    rotation: float  # in radians
    flip: bool
    count: int
    escape_radius: float
    axes: Mapping[str, complex]  # the name of each wanted derivative of z, and its direction in the picture
    statistics: Mapping[str, DeepStatistic]
    keeps_z_before: bool = False  # whether to return "z_before", the z one step before the last
    observer: OrbitObserver | None = None  # the cycle detection for points that never escape
    color_tolerance: ColorTolerance | None = None  # None if the counts must be exact

    def turned_span(self, exponent: int) -> complex:
        """Returns the vector in the plane that spans one picture to the right, divided by 2^exponent."""
        return cmath.rect(span_over(self.radius, self.zoom, exponent), self.rotation * (1 if self.flip else -1))

    @property
    def pixel_rates(self) -> dict[str, complex]:
        """Returns the pixel's derivative along each axis, in float64."""
        return {f"pixel{name[1:]}": self.turned_span(0) * along for name, along in self.axes.items()}

    @property
    def tolerance_bits(self) -> int:
        if not self.color_tolerance:
            return EXACT_BITS
        return _STATISTICS_BITS if self.statistics else _COLOR_BITS


def span_over(radius: float, zoom: float, exponent: int) -> float:
    """Returns the length in the plane of the picture's shorter side, divided by 2^exponent.

    This uses Decimals, because logarithms would lose three digits at a zoom of 1e1000.
    """
    with decimal.localcontext(prec=30):
        return float(2 * Decimal(radius) * 10 ** -Decimal(zoom) / Decimal(2) ** exponent)


def in_float64(value: Any) -> Any:
    """Converts a uniform input to the float or complex number that the back ends take."""
    if isinstance(value, tuple | list) and len(value) == 2:
        return complex(*map(float, value))
    return float(value) if isinstance(value, Decimal) else value
