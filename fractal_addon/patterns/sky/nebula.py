"""Glowing gas and dark dust along a galactic band, in front of the stars."""

import math
from typing import ClassVar

from ...graph import Complex, Real, Vector
from ...graph.maths import clamp, exp, fract, maximum, noise, sin, smoothstep, turn, white_noise
from ...parameters.kinds import Angle, Color, Number, Ramp
from ..base import PICTURE_ANGLE, SPHERE, Field, Sample
from .starlight import Sky


class Nebula(Sky):
    name = "nebula"
    title = "Nebula"
    defaults: ClassVar = {"drift": (0.003, 0), "twinkle": 0.2}
    has_mask = True

    scale = Number(1, "How many clouds fit in the picture", section="Gas", limits=(0.01, 20), slider=(0.3, 4))
    gas = Number(0.5, "How much of the sky the gas fills", section="Gas", label="Cover", limits=(0, 1))
    glow = Number(1, "The light of the gas", section="Gas", limits=(0, 1000), slider=(0, 4))
    warp = Number(1, "How much the clouds swirl", section="Gas", limits=(0, 10), slider=(0, 3))
    roughness = Number(0.6, "The strength of the fine detail", section="Gas", limits=(0, 1), slider=(0.3, 0.8))
    dust = Number(0.5, "How much dark dust hides the gas and stars", section="Gas", limits=(0, 1))
    palette = Ramp("emission", "The colors of the gas, from thin to dense", section="Color")
    offset = Number(0, "Slides the colors along the palette", section="Color", slider=(0, 1))
    variety = Number(0.5, "How much the colors differ from place to place", section="Color", slider=(0, 2))
    band = Number(
        0.7, "How tightly the gas and stars gather into a band", section="Band", label="Strength", limits=(0, 1)
    )
    band_width = Number(0.3, "In pictures", section="Band", label="Width", limits=(0.01, 10), slider=(0.05, 1))
    band_angle = Angle(25, "The tilt of the band. A seamless picture keeps it level", section="Band", label="Angle")
    band_color = Color("#2b2a3d", "The haze of stars too faint to see", section="Band", label="Haze")
    churn = Number(0.01, "How quickly the clouds change shape", section="Motion", slider=(0, 0.2))

    def plain_field(self, at: Sample) -> Field:
        direction = self._tilted(self.heading(at))
        place, w, latitude = self._place(at, direction)
        home = white_noise(Vector.join(self.seed, 0, 0) + 0.5) * 32
        point = place * (self.scale * 1.7) + home + Vector.of((0, 0, 1)) * (at.time * self.churn)

        def cloud(where: Vector, frequency: float, detail: int, roughness: Real | float) -> Real:
            depth = None if w is None else w * (self.scale * (1.7 * frequency))
            return noise(where * frequency, detail, roughness, depth) - 0.5

        swirl = cloud(point + 7.3, 1.1, 3, 0.5)
        twist = cloud(point - 5.9, 1.1, 3, 0.5)
        warped = point + Vector.join(swirl, twist, swirl - twist) * (self.warp * 0.55)
        billows = cloud(warped, 1.0, 6, self.roughness)
        grains = cloud(warped + (point - warped) * 0.45 + 11.7, 1.6, 6, self.roughness * 1.1)
        region = cloud(point + 3.1, 0.45, 1, 0.5)

        across = (latitude + region * 0.35 + swirl * 0.2) / self.band_width
        band = exp(-(across * across))
        thickness = maximum(billows * 2.3 + region * 0.5 + (band - 0.75) * self.band * 0.8 + self.gas * 0.9 - 0.05, 0)
        wisps = exp(abs(grains + 0.06) * -26)  # a level line of the noise, as a shock front looks edge on
        light = thickness * thickness * (thickness * 0.9 + wisps * 0.55 + 0.32)
        lanes = 0.1 - abs(swirl + region * 0.5 + grains * 0.5)
        murk = maximum(grains * 2.6 + lanes * 3 + (band - 1) * self.band * 0.3 + self.dust - 0.42, 0) * clamp(
            self.dust * 10
        )
        clear = exp(murk * murk * -9 - murk * 2)

        stars = self.starlight(at, direction)
        crowd = (band * 1.8 - 0.55) * self.band + 1
        behind = stars.faint * crowd + self.band_color * (band * (grains * -1.2 + 0.7) * self.band)
        color = behind * clear + stars.bright * (clear * 0.7 + 0.3)
        position = fract(
            smoothstep(thickness * 0.7 * (clear * 0.5 + 0.5)) * 0.55
            + (twist - region * 1.2) * self.variety
            + self.offset
            + 0.06
        )
        weight = (1 - exp(light * (clear * -1.45 - 0.05))) * self.glow  # dense gas saturates, as film does
        return Field(color, position, weight, mask=clamp(light * 4 + (1 - clear)), height=clamp(thickness * 0.7))

    def _tilted(self, direction: Vector) -> Vector:
        tipped = Complex.join(direction.x, direction.z) * turn(-self.band_angle)
        return Vector.join(tipped.x, direction.y, tipped.y)

    def _place(self, at: Sample, direction: Vector) -> tuple[Vector, Real | None, Real]:
        """Where in the noise a sample lies, its fourth coordinate if it has one, and its distance from the band."""
        if self.space == SPHERE:  # the sky is seen through wider lenses than a card is
            return direction * (0.6 / PICTURE_ANGLE), None, direction.z * (0.6 / PICTURE_ANGLE)
        slide = self.slide(at) * 0.3
        if self.is_tiled or not self.is_seamless:
            point = at.point + slide
            return Vector.join(point.x, point.y, 0), None, (point * turn(-self.band_angle)).y
        # Two circles in four dimensions: a torus that stretches nothing.
        extent = at.extent
        u, v = at.uv.x + slide.x / extent.x, at.uv.y + slide.y / extent.y
        first, second = turn(u * math.tau) * (extent.x / math.tau), turn(v * math.tau) * (extent.y / math.tau)
        return Vector.join(first.x, first.y, second.x), second.y, abs(sin((v - 0.5) * math.pi)) * (extent.y * 0.42)
