"""The sun pattern."""

from typing import ClassVar

from ...graph import Vector
from ...graph.maths import clamp, exp, length, log, maximum, mix, noise, norm, smoothstep, sqrt, white_noise
from ...parameters.kinds import Color, Number
from ..base import Field, Sample
from .subjects import SECTION, Subject


class Sun(Subject):
    """A sun with a granulated face, limb darkening, prominences and a corona."""

    name = "sun"
    title = "Sun"
    defaults: ClassVar = {"radius": 0.14}
    moves_with_time = True
    sliders = ("glow", "corona", "prominences")
    calmed_inputs: ClassVar = {"corona": 0.3, "prominences": 0}

    disc_color = Color("#ffb347", "The color of the sun's face", section=SECTION, label="Color")
    disc_light = Number(
        4,
        "How bright the sun's face is. At 0 it is eclipsed",
        section=SECTION,
        label="Face",
        limits=(0, 1e5),
        slider=(0, 20),
    )
    corona = Number(1, "How bright the streamers around the sun are", section=SECTION, limits=(0, 100), slider=(0, 4))
    corona_color = Color("#ff9a4d", "The color of the streamers", section=SECTION, label="Streamers")
    prominences = Number(
        1, "How bright the red arches on the sun's rim are", section=SECTION, limits=(0, 100), slider=(0, 4)
    )
    churn = Number(0.02, "How quickly the sun's face and its streamers change", section=SECTION, slider=(0, 0.3))

    def plain_field(self, at: Sample) -> Field:
        place = self.local(at)
        distance = maximum(length(place), 1e-3)
        noise_offset = white_noise(Vector.join(self.seed, 0, 0) + 0.5) * 32 + Vector.of((0, 0, 1)) * (
            at.time * self.churn
        )
        width, blur = self.star_width(at)
        on_disc = smoothstep((1 - distance) / ((width + blur) * 3) + 0.5)

        facing = sqrt(1 - norm(place))
        ball = Vector.join(place.x, place.y, facing)
        granules = noise(ball * 17 + noise_offset, 4, 0.72) - 0.5
        active = noise(ball * 2.6 + noise_offset, 3, 0.62) - 0.5
        heat = (
            (facing * 0.62 + 0.38)
            * (granules * 1.1 + active * 0.7 + 1)
            * (1 - smoothstep((active + granules * 0.15 - 0.19) * 22) * 0.75)
        )
        # Cooler gas is redder as well as darker, because its colour is raised to a higher power.
        face = mix(self.disc_color * self.disc_color, self.disc_color, clamp(heat)) * (heat * heat * self.disc_light)

        outside = maximum(distance, 1)
        around, rise = place * (1 / distance), outside - 1
        ring = Vector.join(around.x, around.y, log(outside) * 0.1)
        lobes = noise(ring * 1.3 + noise_offset, 1) - 0.5
        streamers = (
            noise(
                (ring + Vector.join(-around.y, around.x, 0) * (lobes * log(outside) * 0.7)) * 6 + noise_offset, 4, 0.62
            )
            - 0.5
        )
        falloff = outside ** (lobes * 5 - 3.8) * smoothstep(1.5 - outside * 0.12)
        corona = falloff * exp(streamers * (3.2 - 1.8 / outside)) * 0.45 + exp(rise * -14) * 0.8
        arches = exp(abs(granules * 0.35 + active) * -30) * exp(rise * -1 / (maximum(lobes + 0.1, 0) * 0.2 + 0.008))
        sky = self.corona_color * (corona * self.corona) + Vector.of((2.4, 0.22, 0.16)) * (arches * self.prominences)
        lit = self.field_of_light(mix(sky, face, on_disc))
        return lit._replace(mask=maximum(lit.mask, on_disc))
