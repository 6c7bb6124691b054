"""The classic Julia and Mandelbrot patterns. Their formulas give display values, which are decoded to linear here."""

import math
from typing import ClassVar

from ...color.display import to_linear
from ...graph import Real, Vector
from ...graph.maths import clamp, cos, length, select, sin, trunc, wrap
from ...parameters.kinds import Choice
from ...surface.tilings import Tiling
from ...surface.transforms import Transforms
from ..base import Field, Sample
from ..escape.pattern import EscapeTime
from ..escape.rules import JuliaRule, MandelbrotRule, Rule
from ..escape.view import View

_RED, _GREEN, _BLUE = Vector.of((1, 0, 0)), Vector.of((0, 1, 0)), Vector.of((0, 0, 1))
_WHEELS = {"A": (_GREEN, _BLUE, _RED), "B": (_BLUE, _RED, _GREEN), "C": (_RED, _BLUE, _GREEN)}


class JuliaClassic(EscapeTime):
    """A Julia set whose inside is red by the final |z|, with green and blue that pulse over time."""

    name = "julia_classic"
    title = "Classic Julia Set"
    parts: ClassVar = (View, JuliaRule, Transforms, Tiling)
    defaults: ClassVar = {"radius": 1.6}
    sliders = ("c", "zoom", "iterations")
    moves_with_time = True
    period = math.tau / 2.5
    gains_from_iterations = False  # because it draws only the points that have not escaped yet

    def plain_field(self, at: Sample) -> Field:
        orbit = self.orbit(at, self.iteration)
        color = Vector.join(
            clamp(length(orbit.last["z"])), (sin(at.time * 5) + 1) * 0.5, (cos(at.time * 2.5) + 1) * 0.5
        )
        return Field(to_linear(color) * select(orbit.escaped, 0.0, 1.0))


class MandelbrotClassic(EscapeTime):
    """A Mandelbrot or Julia set that is black inside, and coloured outside from a wheel of the three primaries."""

    name = "mandelbrot_classic"
    title = "Classic Mandelbrot Set"
    parts: ClassVar = (View, JuliaRule, Transforms, Tiling)
    defaults: ClassVar = {"radius": 2, "iterations": 23, "escape_radius": 2}
    sliders = ("power", "zoom", "iterations")

    variant = Choice(
        "mandelbrot",
        "Which set to draw",
        section="Shape",
        rank=-3,
        among={"mandelbrot": "Each point is its own constant", "julia": "Every point shares one constant"},
    )
    c = JuliaRule.c.copy(only_with=(("variant", "julia"),))
    palette = Choice(
        "A",
        "The order in which the three primary colors appear",
        section="Color",
        among={"A": "Green, blue, red", "B": "Blue, red, green", "C": "Red, blue, green"},
    )
    color_by = Choice(
        "real",
        "What picks the color",
        section="Color",
        among={"real": "Scales round the shape", "steps": "Bands that follow the outline"},
    )

    @property
    def rule(self) -> Rule:
        return self.part(JuliaRule) if self.variant == "julia" else MandelbrotRule.of(self.options)

    def plain_field(self, at: Sample) -> Field:
        orbit = self.orbit(at, self.iteration)
        index = (
            trunc(orbit.at_escape["z"].x) * (10 - self.part(JuliaRule).power)
            if self.color_by == "real"
            else orbit.steps
        )
        return Field(to_linear(self._wheel_color(index * 8)) * select(orbit.escaped, 1.0, 0.0))

    def _wheel_color(self, number: Real) -> Vector:
        """Returns the colour at an index on a wheel that blends from each primary to the next in 255 steps.

        The index is treated as an unsigned 32-bit integer: a negative one is 2^32 larger, which is 1 larger modulo 255.
        """
        negative = number < 0
        rise = wrap(number + select(negative, 1.0, 0.0), Real.of(255)) * (1 / 255)
        first, second, third = _WHEELS[self.palette]
        segments = [a * (1 - rise) + b * rise for a, b in ((first, second), (second, third), (third, first))]
        return select(
            negative, segments[2], select(number < 255, segments[0], select(number < 510, segments[1], segments[2]))
        )
