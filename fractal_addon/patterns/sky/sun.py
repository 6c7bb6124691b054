"""The sun pattern."""

import math
from typing import ClassVar

from ...graph import Complex, Real, Vector
from ...graph.maths import (
    atan2,
    clamp,
    exp,
    length,
    log,
    maximum,
    minimum,
    mix,
    noise,
    norm,
    smoothstep,
    sqrt,
)
from ...parameters.kinds import Color, Number, Switch, Toggle
from ..base import PICTURE_ANGLE, Field, Sample
from .stars import waves
from .subjects import SECTION, Subject

_RAYS = 6
_GLARE = 0.0005  # At this strength, the glare holds about a hundredth of the light.


class Sun(Subject):
    """A sun with a granulated face, limb darkening, prominences and a corona, which can light a scene."""

    name = "sun"
    title = "Sun"
    defaults: ClassVar = {"radius": 0.14}
    moves_with_time, nearness = True, 1
    is_a_light, relayed_inputs = True, ("place", "move")
    sliders = ("power", "glare", "glow", "corona", "prominences")
    calmed_inputs: ClassVar = {"corona": 0.3, "prominences": 0}

    power = Number(
        0,
        "How strongly the sun lights the scene, as a lamp's Strength does. Above 0, it has its true brightness",
        section=SECTION,
        limits=(0, 1e4),
        slider=(0, 10),
    )
    glare = Number(
        1, "How far the sun's light flares round it", section=SECTION, limits=(0, 10), slider=(0, 3), needs="power"
    )
    has_lamp = Toggle(
        False,
        "Leave the lighting of the scene to a lamp, so that it is not lit twice",
        section=SECTION,
        label="Lit by Lamp",
        needs="power",
    )
    disc_color = Color("#ffb347", "The color of the sun's face", section=SECTION, label="Color")
    disc_light = Number(
        4,
        "How bright the sun's face is. At 0 it is eclipsed",
        section=SECTION,
        label="Face",
        limits=(0, 1e5),
        slider=(0, 20),
    )
    close_up = Switch(
        True,
        "Draw the sun's spots, prominences and corona. A bright sun's glare hides them",
        section=SECTION,
        label="Close-up",
    )
    corona = Number(1, "How bright the streamers around the sun are", section=SECTION, limits=(0, 100), slider=(0, 4))
    corona_color = Color("#ff9a4d", "The color of the streamers", section=SECTION, label="Streamers")
    prominences = Number(
        1, "How bright the red arches on the sun's rim are", section=SECTION, limits=(0, 100), slider=(0, 4)
    )
    churn = Number(0.02, "How quickly the sun's face and its streamers change", section=SECTION, slider=(0, 0.3))

    def plain_field(self, at: Sample) -> Field:
        place, (width, blur) = self.local(at), self.star_width(at)
        on_disc = smoothstep((1 - length(place)) / ((width + blur) * 3) + 0.5)
        face, sky = (
            self._face_and_corona(place, at.time)
            if self.close_up
            else (self.disc_color * self.disc_light, Vector.of(0))
        )
        lit = self.field_of_light(mix(sky, face, on_disc))
        shine = self.disc_color * (self._radiance(place, width + blur) * self.power * self.glow)
        return lit._replace(color=lit.color + shine, mask=maximum(lit.mask, on_disc))

    def _face_and_corona(self, place: Complex, time: Real) -> tuple[Vector, Vector]:
        """Returns the light of a point if it is on the disc, and if it is off it."""
        distance = maximum(length(place), 1e-3)
        noise_offset = self.seed_point * 32 + Vector.of((0, 0, 1)) * (time * self.churn)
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
        return face, sky

    def _radiance(self, place: Complex, blur: Real) -> Real:
        """Returns the light of a disc that gives a surface an irradiance of 1, and of its glare."""
        angle, distance = self.radius * PICTURE_ANGLE, length(place)
        # A disc that is smaller than a pixel is spread out, and keeps its light. Its edge is always soft, as Cycles
        # would rarely sample a sharp one.
        edge = blur * 3 + 0.9
        spread = maximum(edge, 1)
        disc = smoothstep((spread - distance) / edge + 0.5) / ((spread * spread + edge * edge * 0.05) * math.pi)
        burst = (place * (1 / maximum(distance, 1e-3))) ** _RAYS
        # The rays keep their width as they go out, and a pixel's blur widens and dims them.
        width = blur * blur * 9 + 0.3
        streamers = waves(abs(atan2(place.y, place.x) * 2 + place.y / maximum(distance, 1e-3)), self.seed + 1, 4, 0.9)
        rays = exp(minimum(burst.x - 1, 0) * distance * distance * 0.9 / width) * 1.3 / sqrt(width) + exp(
            streamers * 2.2
        )
        glare = rays / (distance * distance + 1) * exp(distance * angle * -5) * self.glare * _GLARE
        return (disc + glare) / (angle * angle)
