"""A view followed as a disc along its centre's orbit, to see where rounding merges its pixels."""

import cmath
import functools
import math
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from ...graph.scalars import ScalarFunction

_MOST_STEPS = 20_000  # a disc that is still small by then is taken to be inside
_VISIBLE_RADIUS, _VISIBLE_ROUNDING = 0.5, 0.01
_LEAST_RADIUS = 1e-300


class Disc(NamedTuple):
    """A view, and the loop that it goes through."""

    step: ScalarFunction  # the next z, from z, previous and the inputs
    inputs: tuple[tuple[str, Any], ...]
    center: complex
    radius: float
    most_steps: int

    def centers(self) -> Iterator[complex]:
        """The centre before each step."""
        values: dict[str, Any] = dict(self.inputs, z=self.center, previous=0j)
        for _ in range(min(self.most_steps, _MOST_STEPS)):
            yield values["z"]
            values["previous"], values["z"] = values["z"], *self.step(values)


def middle_of(values: Mapping[str, Any], span: float) -> complex:
    """The point that `pan` brings to the middle of a picture whose shorter side is `span`."""
    slid = complex(*map(float, values["pan"])) * cmath.rect(span, -math.radians(values["rotation"]))
    return complex(*map(float, values["center"])) + (slid.conjugate() if values["flip"] else slid)


@functools.lru_cache(maxsize=256)
def tightest_pinch(disc: Disc, power: float, memory: float, bailout: float, epsilon: float) -> float:
    """The least share of its radius that the disc has on the way, if it then grows large enough to see; else 1.

    Near zero, z^power shrinks a disc, while the rounding of + c stays as large as ever.
    """
    radius, rounding, least = disc.radius, 0.0, disc.radius
    radius_before = rounding_before = 0.0
    for z in disc.centers():
        size = abs(z)
        if max(radius / _VISIBLE_RADIUS, rounding / _VISIBLE_ROUNDING) > max(size, 1):
            return least / disc.radius
        if size > bailout or radius < _LEAST_RADIUS:
            break
        radius, radius_before = _raised(radius, size, power) + memory * radius_before, radius
        rounding, rounding_before = max(_raised(rounding, size, power) + memory * rounding_before, epsilon), rounding
        least = min(least, max(radius, memory * radius_before))
    return 1.0


def _raised(radius: float, size: float, power: float) -> float:
    """(size + radius)^power - size^power, with no cancellation."""
    if radius > size:
        return float((size + radius) ** power - size**power)
    return float(size**power * math.expm1(power * math.log1p(radius / size))) if radius else 0.0


@functools.lru_cache(maxsize=256)
def steps_to_pole(disc: Disc, power: int, hole: float, widest: float) -> int | None:
    """When Newton's method brings the disc within `hole` of zero, if it does so before its radius is `widest`."""
    radius = disc.radius
    for step, z in enumerate(disc.centers()):
        if abs(z) < radius + hole:
            return step if radius < widest else None
        radius *= abs(1 - (1 / z) ** power) * (power - 1) / power
        if radius < _LEAST_RADIUS:
            break
    return None
