"""The lit nebula pattern. The same sheets of gas serve the sky, where they are flat, and the volume."""

import math
from typing import ClassVar

from ...graph import Complex, Real, Vector
from ...graph.maths import clamp, dot, each_exp, exp, length, limit, maximum, noise, norm, select, smoothstep
from ...parameters.kinds import Choice, Color, Number
from ..base import Field, Sample
from .nebula_forms import FORMS, Gas, Sheet
from .optics import dimmed, star_shape
from .subjects import SECTION, Subject
from .volumes import Volumetric

_BRIGHTEST = 1.3  # Gas saturates at this level, as film does.
# The noise changes this much more slowly in depth, so that a volume keeps the flat picture's shapes.
_DEPTH_SQUEEZE = 0.4
_CORE_STARS = ((0, 1), (0.028 + 0.017j, 0.4), (-0.016 + 0.03j, 0.25))  # each one's offset from the source, and light
# Each grid of stars in the gas has its cells per radius, the light of its faintest star, and a temperature.
_GRIDS = ((4.3, 5, 9000), (17, 0.7, 4500))
_CORE_COLOR = (0.8, 0.9, 1.2)


def _star_share(place: Complex) -> Real:
    return clamp(0.75 - norm(place) * 0.75)


class LitNebula(Volumetric, Subject):
    """Three gases and dust, round the stars that light them."""

    name = "lit_nebula"
    title = "Lit Nebula"
    defaults: ClassVar = {"radius": 0.6, "eye_height": 0.2}
    moves_with_time = has_a_front = True
    sliders = ("seed", "glow", "dust", "filaments")
    calmed_inputs: ClassVar = {"roughness": 0.55, "warp": 0.5, "brightness": 0}
    medium_parameters = (
        *("form", "seed", "glow", "dust", "filaments", "warp", "roughness", "churn"),
        *("hot_color", "warm_color", "cool_color", "detail", "pace", "vary"),
    )

    form = Choice(
        "cloud", "The kind of nebula", section=SECTION, among={name: each.help for name, each in FORMS.items()}, rank=-1
    )
    dust = Number(0.5, "How much dust darkens and reddens the gas", section=SECTION, limits=(0, 1))
    filaments = Number(1, "How strongly the threads and shells stand out", section=SECTION, limits=(0, 2))
    warp = Number(1, "How much the gas swirls", section=SECTION, label="Swirl", limits=(0, 3))
    roughness = Number(0.6, "The strength of the fine detail", section=SECTION, limits=(0, 1), slider=(0.4, 0.75))
    brightness = Number(
        1, "How bright the nebula's own stars are", section=SECTION, label="Stars", limits=(0, 1000), slider=(0, 4)
    )
    hot_color = Color("#7898ff", "The color of the gas nearest the stars", section=SECTION, label="Hot Gas")
    warm_color = Color("#ff5c88", "The color of the gas farther out", section=SECTION, label="Warm Gas")
    cool_color = Color("#f08848", "The color of the outer gas, and of lit dust", section=SECTION, label="Cool Gas")
    churn = Number(0, "How quickly the gas changes shape", section=SECTION, slider=(0, 0.2))

    def _sheets(self, place: Complex, depth: Real, time: Real, detail: int, blur: Real) -> list[Sheet]:
        """Returns the form's sheets at a point. `depth` moves the noise, and `detail` is that of the finest one."""
        form = FORMS[self.form]
        start = self.seed_point * 8

        def signed(at: Complex, frequency: float, octaves: int, roughness: Real | float, shift: float) -> Real:
            point = Vector.join(at.x, at.y, depth + time * self.churn) * frequency + (start + shift)
            return noise(point, octaves, roughness) - 0.5

        swirl, twist = (signed(place, 1.5, 1, 0.5, shift) * 0.87 for shift in (3.3, 7.7))
        warped = place + Complex.join(swirl, twist) * (self.warp * 0.42)
        outward = warped - form.source
        distance = length(outward)
        billows = signed(warped, 3.1, detail, self.roughness * 0.9, 0)
        ahead = signed(warped - outward * (0.036 / (distance + 0.05)), 3.1, 4, self.roughness * 0.9, 0)
        meander = Complex.join(billows * form.rough**4, twist) * (self.warp * 0.14)
        flowing = outward * (distance + 0.12) ** -form.flow + meander
        streaks = signed(flowing, 4.2, 5, self.roughness * form.rough, 5.1)
        grains = signed(warped, 7, 6, self.roughness * 1.06, 9.4)
        curled = flowing + Complex.join(billows + grains * 0.25, streaks) * (self.warp * 0.1)
        wisps = signed(curled, 11, 4, self.roughness * 1.1, 2.3)
        colors = self.hot_color, self.warm_color, self.cool_color
        turbulence = swirl, twist, streaks, billows, billows - ahead, grains, wisps
        sheets = form.sheets(Gas(place, warped, *turbulence, *colors, self.dust, self.filaments, blur))
        # The edge is ragged, so that the nebula does not look like a ball.
        within = smoothstep((1 - length(place)) * 2.2 * exp(billows * 4 + swirl * 3)) ** 1.5
        return [each._replace(light=each.light * within, dust=within * each.dust) for each in sheets]

    def far_field(self, at: Sample) -> Field:
        place = limit(self.local(at), 1.2)  # There is no gas beyond, and its formulas would overflow.
        light, dust = Vector.of(0), Real.of(0)
        for sheet in self._sheets(place, Real.of(0), at.time, 8 if self.follows_lens else 7, self.star_width(at)[1]):
            light, dust = dimmed(light, Real.of(sheet.dust)) + sheet.light, dust + sheet.dust
        saturated = (1 - each_exp(light * (-1 / _BRIGHTEST))) * _BRIGHTEST
        stars = dimmed(self._stars(at, place), dust * 0.3) * self.brightness
        field = self.field_of_light(saturated + stars)
        return field._replace(mask=maximum(field.mask * 0.7, 1 - exp(-dust)))

    def _stars(self, at: Sample, place: Complex) -> Vector:
        """Returns the light of the stars at the source, and of those that are scattered through the gas."""
        form, (width, blur), reach = FORMS[self.form], self.star_width(at), Real.of(0.16)
        light = Vector.of(0)
        for offset, strength in _CORE_STARS[: math.ceil(form.stars * len(_CORE_STARS))]:
            shape = star_shape(place - (form.source + offset), width, blur, reach, is_bright=True)
            light += Vector.of(_CORE_COLOR) * (shape * strength)
        light *= form.stars * 60
        for index, (cells, faintest, temperature) in enumerate(_GRIDS):
            traits = Vector.join(1, temperature, 1)
            light += self.star_layer(at, index, cells, traits, _star_share, is_bright=index == 0) * faintest
        return light

    def medium(self, place: Vector, time: Real) -> Field:
        """Returns the emission at a position as the field's colour, and the dust's extinction as its mask.

        The nebula faces -Y. From there, each sheet gives the light that it does in the sky.
        """
        light, extinction = Vector.of(0), Real.of(0)
        for sheet in self._sheets(Complex.join(place.x, place.z), place.y * _DEPTH_SQUEEZE, time, 6, Real.of(0.002)):
            off, dust = (place.y - sheet.depth) / sheet.thickness, Real.of(sheet.dust)
            share = exp(off * off * -0.5) / (Real.of(sheet.thickness) * math.sqrt(math.tau))
            saturation = dot(sheet.light, Vector.of(0.5 / _BRIGHTEST)) + 1  # nearly that of the flat picture
            light += sheet.light * (share / saturation * select(dust < 0.01, 1.0, dust / (1 - exp(-dust))))
            extinction += dust * share
        within = smoothstep((1 - norm(place)) * 6)
        return Field(light * (within * self.glow), mask=extinction * within)
