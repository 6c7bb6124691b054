"""Julia and Mandelbrot sets."""

import math
from collections.abc import Mapping
from typing import Any, ClassVar

from ..graph import Bool, Complex, Orbit, Real, iterate
from ..graph.maths import bounded, exp, fract, length, log, maximum, minimum, norm, select, turn
from .base import Field, Pattern, Sample
from .palette import Ramp
from .parameters import Angle, Color, Number, Pair, Whole, WholeOption

_PLANE = ("Re", "Im")
_LARGEST_Z = 1e18  # its square still fits a float32


class EscapeTime(Pattern):
    """z = z^power + c, over a view of the complex plane."""

    center = Pair((0, 0), "The point in the middle of the picture", section="View", parts=_PLANE, slider=(-2, 2))
    radius = Number(
        1.5, "Half of the picture's shorter side, before zooming", section="View", limits=(1e-30, 1e3), slider=(0.1, 4)
    )
    zoom = Number(0, "Magnification, in powers of ten", section="View", limits=(-3, 30), slider=(-1, 5))
    rotation = Angle(0, "Turns the picture counter-clockwise", section="View")
    power = WholeOption(2, "The exponent of z. Higher powers have more arms", section="Shape", limits=(2, 16))
    iterations = Whole(
        200, "How long each point is followed. More finds finer detail", section="Shape", limits=(1, 10_000_000)
    )
    escape_radius = Number(
        100, "A point has escaped once it is this far from zero", section="Shape", limits=(2, 1e15), slider=(2, 1000)
    )

    def constant(self) -> Complex | None:
        """The c of a Julia set. A Mandelbrot set has none: its c is the point."""
        return None

    def orbit(self, at: Sample) -> Orbit[Complex]:
        """The orbit to colour by. Its escape radius is cut to what float32 can raise to the power."""
        start, c = self._start(at)
        return self._follow(start, c, self.iterations, minimum(self.escape_radius, _LARGEST_Z ** (1 / self.power)))

    def data_maps(self, at: Sample) -> dict[str, Real]:
        start, c = self._start(at)
        # The count starts at 1, even for a point that begins outside the radius.
        first = c if self.constant() is None else self._step(start, c)
        rest = self._follow(first, c, self.iterations - 1, self.escape_radius)
        return {"iterations": select(rest.escaped, rest.steps + 1, 0)}

    def spacing_in_ulps(self, values: Mapping[str, Any], pixels: float, epsilon: float) -> float:
        spacing = 2 * values["radius"] * 10 ** -values["zoom"] / pixels
        return float(spacing / (epsilon * max(0.5, *(abs(float(part)) for part in values["center"]))))

    def _start(self, at: Sample) -> tuple[Complex, Complex]:
        span = 2 * self.radius * exp(self.zoom * -math.log(10))
        point = at.point * (turn(-self.rotation) * span) + self.center
        c = self.constant()
        return (Complex.of(0), point) if c is None else (point, c)

    def _step(self, z: Complex, c: Complex) -> Complex:
        return z**self.power + c

    def _follow(self, start: Complex, c: Complex, count: Real, radius: Real) -> Orbit[Complex]:
        # Past the radius z only grows, unless a Julia set's c is large enough to pull it back.
        permanent: Bool | bool = self.constant() is None or length(c) <= radius**self.power - radius
        return iterate(
            start,
            lambda z: self._step(z, c),
            lambda z: bounded(z, radius),
            count,
            permanent=permanent,
            overflows=self.power > 2,
        )


class JuliaSet(EscapeTime):
    c = Pair(
        (-0.8, 0.156),
        "The constant that shapes the Julia set",
        section="Shape",
        label="Constant",
        rank=-1,
        parts=_PLANE,
        limits=(-100, 100),
        slider=(-2, 2),
    )

    def constant(self) -> Complex | None:
        return self.c


class SmoothlyColored(EscapeTime):
    palette = Ramp("aurora", "The colors outside the set", section="Color")
    offset = Number(0, "Slides the colors along the palette", section="Color", slider=(0, 1))
    density = Number(1, "How quickly the colors change toward the set", section="Color", slider=(0, 8))
    speed = Number(0.05, "Palette cycles per second", section="Color", label="Cycling Speed", slider=(-1, 1))
    inside_color = Color("#000000", "The color of points that never escape", section="Color", label="Inside")

    def field(self, at: Sample) -> Field:
        orbit = self.orbit(at)
        # How far z overshot tells how early in its last step it escaped.
        count = orbit.steps - log(log(norm(orbit.at_escape)) * 0.5) * (1 / math.log(self.power))
        # Counts soar near the set. Their logarithm keeps the colours there from dissolving into noise.
        depth = log(maximum(count + 8, 1) * (1 / 8)) * 0.25
        position = fract(depth * self.density + (self.offset - at.time * self.speed))
        outside = select(orbit.escaped, 1.0, 0.0)
        return Field(self.inside_color * (1 - outside), position, outside)


class Julia(SmoothlyColored, JuliaSet):
    name = "julia"
    title = "Julia Set"


class Mandelbrot(SmoothlyColored):
    name = "mandelbrot"
    title = "Mandelbrot Set"
    defaults: ClassVar = {"center": (-0.7, 0), "radius": 1.4, "palette": "ember"}
