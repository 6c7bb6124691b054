"""A compiled formula as data. Its graphs read the variables, the pixel and the parameters as inputs."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..graph import Bool, Complex, Node, Op, Real, in_order
from ..graph.maths import bounded, dot, limit, log, maximum, norm, select
from .conditions import Condition
from .growth import Growth, growth_of

Z, PREVIOUS, PIXEL = (Complex.input(name) for name in ("z", "previous", "pixel"))
ESCAPE_RADIUS = Real.input("escape_radius")

LARGEST_SLOPE = 1e18  # Without this clamp, a chaotic orbit's derivative would overflow float32 and ruin the pixel.


def slider_input(name: str) -> str:
    """Returns a slider's input name. The prefix keeps it apart from our names and from shading languages' keywords."""
    return f"slider_{name}"


@dataclass(frozen=True, eq=False)
class Formula:
    """An iteration's start, step and tests as graphs, with the properties that can be derived from them."""

    start: Mapping[str, Any]  # the first value of each variable
    step: Mapping[str, Any]  # the next value of each variable
    escape: Condition | None = None  # With neither test, an orbit ends when it passes the escape radius.
    converge: Condition | None = None
    is_conformal: bool = False  # If the step preserves angles, one derivative serves both axes of the picture.

    @property
    def is_plain(self) -> bool:
        """Tells whether only the escape radius ends an orbit."""
        return self.escape is None and self.converge is None

    @property
    def goes_on(self) -> Bool:
        """Returns the loop's condition, which holds until the orbit escapes or converges."""
        tests = [test.holds for test in (self.escape, self.converge) if test]
        return ~functools.reduce(Bool.__or__, tests) if tests else bounded(Z, ESCAPE_RADIUS)

    @functools.cached_property
    def growth(self) -> Growth | None:
        """Returns bounds on how z grows, or None unless the step is a polynomial and `is_plain` holds."""
        remembers = "previous" in self.step and self.start["previous"].node == Complex.of(0).node
        is_of_z = len(self.step) == 1 + remembers
        return growth_of(self.step["z"], Z, PREVIOUS) if self.is_plain and is_of_z else None

    @property
    def potential(self) -> Real:
        """Measures how far past its end an orbit has gone. The value is positive there, and grows with each step."""
        if self.is_plain:
            return log(norm(Z)) * 0.5
        return functools.reduce(maximum, [test.level for test in (self.escape, self.converge) if test])

    @property
    def threshold(self) -> Real:
        """Returns the potential at which an orbit ends."""
        return log(ESCAPE_RADIUS) if self.is_plain else Real.of(1)

    @property
    def order(self) -> int | Real | None:
        """Returns the factor by which each further step multiplies the potential, or None if that is not known."""
        return self.growth.degree if self.growth and self.growth.is_monic else None

    @property
    def ends_for_good(self) -> Bool | bool:
        """Tells whether an orbit that has escaped would stay escaped if it were iterated further."""
        if self.growth is None:
            return False
        # Past the radius z only grows, unless c pulls it back. From z = 0, so large a c escapes at once and stays out.
        if self.growth.adds_only(PIXEL) and self.start["z"].node == Complex.of(0).node:
            return True
        return self.growth.outruns(ESCAPE_RADIUS)

    @property
    def needs_clamps(self) -> bool:
        """Tells whether values need clamps against overflow. A polynomial's escape radius is limited instead."""
        return self.growth is None

    @functools.cached_property
    def fits_float32(self) -> bool:
        """Tells whether any value that a shader clamps is sure to have escaped, as nothing could bring it back down."""
        ops = [node.op for node in in_order(value.node for value in self.step.values())]
        is_simple = len(self.step) == 1 and {Op.DIVIDE, Op.RECIPROCAL, Op.POWER, Op.LOG}.isdisjoint(ops)
        # One complex sine takes two exponentials, a sine and a cosine.
        has_one_function = max(ops.count(Op.EXP), ops.count(Op.SIN) + ops.count(Op.COS)) <= 2
        return not self.needs_clamps or (self.is_plain and is_simple and has_one_function)

    @property
    def is_mandelbrots(self) -> bool:
        """Tells whether this is z² + c from zero, with the pixel as c."""
        forms = ((Z * Z + PIXEL).node, (PIXEL + Z * Z).node)
        return self.growth is not None and self.step["z"].node in forms and self.start["z"].node == Complex.of(0).node

    @property
    def overflows(self) -> bool:
        """Tells whether a step from an escaped z could exceed the range of float32."""
        if self.growth is None:
            return self.is_plain
        return not (self.growth.is_monic and isinstance(self.growth.degree, int) and self.growth.degree <= 3)

    @property
    def must_step_first(self) -> bool:
        """Tells whether the tests may mean nothing before the first step, as when they read the previous z."""
        return not self.is_plain

    @property
    def largest_slope(self) -> float:
        return LARGEST_SLOPE

    @property
    def hue(self) -> Real:
        """Returns a palette shift for the point that an orbit converged to. No two common roots share one."""
        if self.converge is None:
            return Real.of(0)
        hue = dot(limit(Z, 1e3), Complex.of(0.31 + 0.19j))
        return select(self.escape.holds, 0.0, hue) if self.escape else hue

    @functools.cached_property
    def inputs(self) -> dict[str, Node]:
        """Returns every input that the formula reads, except for its own variables."""
        nodes = in_order(value.node for value in (*self.start.values(), *self.step.values(), self.goes_on))
        return {node.attr: node for node in nodes if node.op is Op.INPUT and node.attr not in self.step}
