"""The starfield pattern."""

import math

from ...graph import Complex, Real, Vector
from ...graph.maths import exp, norm, sin, stretch
from ...parameters.kinds import Color, Number, Pair
from ...surface.projections import equirect_direction
from ..base import PICTURE_ANGLE, SPHERE, Field, Sample
from .starlight import Sky


class Starfield(Sky):
    """Layers of stars over a dark sky that has one soft glow."""

    name = "starfield"
    title = "Starfield"
    sliders = ("seed", "brightness", "temperature", "spikes")

    sky_color = Color("#020309", "The color between the stars", section="Glow", label="Sky")
    glow_color = Color("#151a3c", "The color of the glow", section="Glow", label="Color")
    glow_radius = Number(
        0.45, "How far the glow spreads", section="Glow", label="Radius", limits=(0, 10), slider=(0, 1)
    )
    glow_center = Pair((0.55, 0.48), "Where the glow is brightest", section="Glow", label="Center", slider=(0, 1))

    def plain_field(self, at: Sample) -> Field:
        stars = self.starlight(at, self.heading(at))
        spread = self.glow_radius * self.glow_radius + 1e-12
        glow = exp(self._glow_distance_squared(at) / spread * -4)
        return Field(self.sky_color + self.glow_color * glow + stars.faint + stars.bright)

    def _glow_distance_squared(self, at: Sample) -> Real:
        if self.space == SPHERE:
            chord: Vector = self.heading(at) - equirect_direction(self.glow_center)
            return norm(chord) * (0.1 / PICTURE_ANGLE**2)
        # The distance is made of sines, so that the glow repeats with the picture.
        angle = (at.uv - self.glow_center) * math.pi
        return norm(stretch(Complex.join(sin(angle.x), sin(angle.y)), at.extent)) * (1 / math.pi**2)
