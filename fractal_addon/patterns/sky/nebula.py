"""The nebula pattern."""

import math
from typing import ClassVar

from ...graph import Complex, Real, Vector
from ...graph.maths import (
    clamp,
    exp,
    fract,
    log,
    maximum,
    minimum,
    noise,
    norm,
    sin,
    smoothstep,
    sqrt,
    turn,
    white_noise,
)
from ...parameters.kinds import Angle, Color, Number, Ramp, Switch, Whole
from ..base import PICTURE_ANGLE, SPHERE, Field, Sample
from .starlight import Sky
from .subjects import Subject, offset_from
from .volumes import Volumetric

_LIT = (("lit_dust", True),)
_CORE = (0.05, 0.1, 0.12)  # the position of the stars that light the volume


class Nebula(Volumetric, Sky):
    """Glowing gas and dark dust along a galactic band, in front of the stars."""

    name = "nebula"
    title = "Nebula"
    defaults: ClassVar = {"drift": (0.003, 0), "twinkle": 0.2}
    has_mask = True
    sliders = ("seed", "gas", "dust", "glow")
    calmed_inputs: ClassVar = {**Sky.calmed_inputs, "roughness": 0.45, "warp": 0.6}
    sized_inputs: ClassVar = {**Sky.sized_inputs, "scale": -1, "band_width": 1}
    medium_parameters = (  # `seed` moves the gas too, but a volume has no stars, so `gas_seed` is enough.
        "gas_seed",
        "scale",
        "gas",
        "glow",
        "warp",
        "roughness",
        "dust",
        "dust_light",
        "palette",
        "offset",
        "variety",
        "churn",
        "detail",
        "pace",
        "vary",
    )

    gas_seed = Whole(0, "Picks other gas, and changes nothing else", section="Gas", limits=(0, 1_000_000))
    scale = Number(1, "How many clouds fit in the picture", section="Gas", limits=(0.01, 20), slider=(0.3, 4))
    gas = Number(0.5, "How much of the sky the gas fills", section="Gas", label="Cover", limits=(0, 1))
    glow = Number(1, "How brightly the gas glows", section="Gas", limits=(0, 1000), slider=(0, 4))
    warp = Number(1, "How much the clouds swirl", section="Gas", limits=(0, 10), slider=(0, 3))
    roughness = Number(0.6, "The strength of the fine detail", section="Gas", limits=(0, 1), slider=(0.3, 0.8))
    dust = Number(0.5, "How much dark dust hides the gas and stars", section="Gas", limits=(0, 1))
    lit_dust = Switch(False, "Light the edges of the dust from one side", section="Gas")
    dust_light = Number(
        1,
        "How brightly the edges of the dust are lit",
        section="Gas",
        label="Edges",
        limits=(0, 100),
        slider=(0, 3),
        only_with=_LIT,
    )
    light_angle = Angle(100, "Where the light on the dust comes from", section="Gas", label="Light", only_with=_LIT)
    palette = Ramp("emission", "The colors of the gas, from thin to dense", section="Color")
    offset = Number(0, "Slides the colors along the palette", section="Color", slider=(0, 1))
    variety = Number(0.5, "How much the colors differ from place to place", section="Color", slider=(0, 2))
    band = Number(
        0.7, "How tightly the gas and stars gather into a band", section="Band", label="Strength", limits=(0, 1)
    )
    band_width = Number(
        0.3,
        "The width of the band, relative to the picture's size",
        section="Band",
        label="Width",
        limits=(0.01, 10),
        slider=(0.05, 1),
    )
    band_angle = Angle(25, "The tilt of the band. A seamless picture keeps it level", section="Band", label="Angle")
    band_color = Color(
        "#2b2a3d", "The color of the haze of stars that are too faint to see", section="Band", label="Haze"
    )
    region = Number(
        0,
        "Thickens and brightens the gas in one part of the sky. Below 0, it clears that part",
        section="Region",
        label="Gas",
        limits=(-1, 1),
    )
    place = Subject.place.copy(section="Region", needs="region")
    radius = Subject.radius.copy(
        help="How far the region reaches, relative to the picture's size", section="Region", needs="region"
    )
    churn = Number(0.01, "How quickly the clouds change shape", section="Motion", slider=(0, 0.2))

    @property
    def _has_region(self) -> bool:
        """Tells whether a region can be placed. In a picture that repeats by itself, one would leave a seam."""
        return self.is_tiled or not self.is_seamless or self.space == SPHERE

    @property
    def _noise_offset(self) -> Vector:
        """Returns the random offset into the noise that the seeds select."""
        return white_noise(Vector.join(self.seed, self.gas_seed, 0) + 0.5) * 32

    def far_field(self, at: Sample) -> Field:
        direction = self._tilted(self.heading(at))
        place, w, latitude = self._noise_coordinates(at, direction)
        noise_offset = self._noise_offset
        point = place * (self.scale * 1.7) + noise_offset + Vector.of((0, 0, 1)) * (at.time * self.churn)

        def signed_noise(where: Vector, frequency: float, detail: int, roughness: Real | float) -> Real:
            depth = None if w is None else w * (self.scale * (1.7 * frequency))
            return noise(where * frequency, detail, roughness, depth) - 0.5

        swirl = signed_noise(point + 7.3, 1.1, 3, 0.5)
        twist = signed_noise(point - 5.9, 1.1, 3, 0.5)
        warped = point + Vector.join(swirl, twist, swirl - twist) * (self.warp * 0.55)
        billows = signed_noise(warped, 1.0, 6, self.roughness)
        among_dust = warped + (point - warped) * 0.45 + 11.7
        grains = signed_noise(among_dust, 1.6, 6, self.roughness * 1.1)
        sharpness, fine = Real.of(1), Real.of(0)
        if self.follows_lens:
            # The noise above has no detail finer than a wide lens resolves. Finer noise is added at more than its true
            # strength, at which the haze would hide it.
            closeness = maximum(log(self.magnification) * (1 / math.log(2)), 0)
            fine = signed_noise(warped - noise_offset, 13, 7, 0.64) * (smoothstep(closeness * 0.24) * self.roughness)
            billows, grains, sharpness = billows + fine * 0.45, grains - fine * 0.5, closeness * 0.3 + 1
        broad = signed_noise(point + 3.1, 0.45, 1, 0.5)

        off_center = norm(offset_from(self.place, at, self.space)) / (self.radius * self.radius)
        favour = exp(off_center * off_center * exp(swirl * 5) * -0.7) * self.region if self._has_region else Real.of(0)
        kept = minimum(favour, 0) + 1

        across = (latitude + broad * 0.35 + swirl * 0.2) / self.band_width
        band = exp(-(across * across))
        thickness = maximum(billows * 2.3 + broad * 0.5 + (band - 0.75) * self.band * 0.8 + self.gas * 0.9 - 0.05, 0)
        thickness = (thickness + maximum(favour, 0) * (billows + 0.3)) * kept
        # Wisps follow a contour of the noise, which looks like a shock front seen edge on.
        wisps = exp(abs(grains + 0.06) * (sharpness * -26))
        light = thickness * thickness * (thickness * 0.9 + wisps * 0.55 + 0.32)
        lanes = 0.1 - abs(swirl + broad * 0.5 + grains * 0.5)
        thinning = grains * 2.6 + lanes * 3 + (band - 1) * self.band * 0.3 + self.dust - 0.42
        dust_depth = maximum(thinning, 0) * clamp(self.dust * 10) * kept
        clear = exp(dust_depth * dust_depth * -9 - dust_depth * 2 * sharpness)
        heat = thickness * 0.7 * (clear * 0.5 + 0.5)
        shown = light * (clear * 1.45 + 0.05)
        if self.follows_lens:
            threads = exp(abs(fine - 0.02) * -110) * smoothstep((sharpness - 1) * 1.2)
            heat, shown = heat * (threads * 0.14 + 1), shown * exp(fine * 9) * (threads * 0.6 + 1)
        if self.lit_dust:
            toward = turn(self.light_angle) * 0.022
            aside = (
                Vector.join(toward.x, toward.x, toward.y)
                if self.space == SPHERE
                else Vector.join(toward.x, toward.y, 0)
            )
            lee, windward = (signed_noise(among_dust + aside * side, 1.6, 1, self.roughness * 1.1) for side in (-1, 1))
            rim = exp(maximum(thinning * 2.5 - 0.25, 0.1 - thinning) * (sharpness * -7)) * clamp(self.dust * 10)
            rim *= smoothstep((lee - windward) * 22 + 0.2) * (minimum(thickness, 0.5) + kept * 0.04) * self.dust_light
            heat, shown = heat + rim * 0.6, shown + rim * 1.5

        stars = self.starlight(at, direction)
        crowd = (band * 1.8 - 0.55) * self.band + 1
        behind = stars.faint * crowd + self.band_color * (band * (grains * -1.2 + 0.7) * self.band)
        color = behind * clear + stars.bright * (clear * 0.7 + 0.3)
        position = fract(smoothstep(heat) * 0.55 + (twist - broad * 1.2) * self.variety + self.offset + 0.06)
        # Dense gas saturates, as photographic film does.
        weight = (1 - exp(-shown)) * self.glow
        return Field(color, position, weight, mask=clamp(light * 4 + (1 - clear)), height=clamp(thickness * 0.7))

    def background(self, at: Sample) -> Vector:
        stars = self.starlight(at, self.heading(at))
        return stars.faint + stars.bright

    def medium(self, place: Vector, time: Real) -> Field:
        """Returns the medium of a hollow cloud.

        Stars inside it make its thin gas glow, and light the side of its dust that faces them.
        """
        point = place * (self.scale * 1.5) + self._noise_offset + Vector.of((0, 0, 1)) * (time * self.churn)
        swirl, twist = (noise(point * 0.9 + shift, 1) - 0.5 for shift in (7.3, -5.9))
        warped = point + Vector.join(swirl, twist, swirl - twist) * (self.warp * 0.5)
        inward = Vector.of(_CORE) - place
        distance = sqrt(norm(inward) + 1e-4)
        billows = noise(warped * 1.5, 8, self.roughness * 1.08) - 0.5
        ahead = noise((warped + inward * (self.scale * 0.09 / distance)) * 1.5, 3, self.roughness * 1.08) - 0.5

        radius_squared = norm(place)
        # The boundary is ragged, so that the cloud does not look like a ball.
        outward = radius_squared * (twist * 2.2 + 1.25)
        within = smoothstep((1 - radius_squared) * 5) * smoothstep((1.25 - outward) * 2)
        hollow = exp(distance * distance * -7) * 0.3 + outward * outward * 0.11
        excess = billows + place.z * -0.09 + self.dust * 0.16 - 0.075 - hollow
        dust = smoothstep(excess * 36) * within * clamp(self.dust * 10)
        starlight = 1 / (distance * distance * 4 + 0.2)
        facing = smoothstep((billows - ahead) * 6.5 - excess * 3 + 0.2)
        rim = dust * (facing * facing + 0.025) * starlight * self.dust_light * 76
        # Gas boils off the dust, and drifts out in sheets.
        sheets = exp(abs(excess + 0.025) * -38) * (facing + 0.15) * 3 + exp(abs(billows + twist * 0.3 + 0.1) * -60)
        patches = maximum(swirl * 2.6 + self.gas + 0.2 - radius_squared * 0.7, 0)
        glow = (sheets + 0.07) * patches * patches * starlight * within * (1 - dust) * 1.3
        heat = smoothstep(dust * 5) * (facing * 0.3 + 0.25) + facing * 0.22 + 0.3 - distance * 0.2
        position = fract(heat * 0.55 + twist * self.variety * 0.7 + self.offset + 0.04)
        return Field(Vector.of(0), position, (glow + rim) * self.glow, dust * 55 + patches * within * 0.3)

    def _tilted(self, direction: Vector) -> Vector:
        """Rotates a direction about Y by the band's angle, so that the band lies along the equator."""
        tipped = Complex.join(direction.x, direction.z) * turn(-self.band_angle)
        return Vector.join(tipped.x, direction.y, tipped.y)

    def _noise_coordinates(self, at: Sample, direction: Vector) -> tuple[Vector, Real | None, Real]:
        """Returns a sample's 3D noise position, its fourth coordinate if any, and its distance from the band."""
        # The noise is scaled down, because a sky is seen through wider lenses than a card is.
        if self.space == SPHERE:
            return direction * (0.6 / PICTURE_ANGLE), None, direction.z * (0.6 / PICTURE_ANGLE)
        slide = self.slide(at) * 0.3
        if self.is_tiled or not self.is_seamless:
            point = at.point + slide
            return Vector.join(point.x, point.y, 0), None, (point * turn(-self.band_angle)).y
        # Two circles in four dimensions make a flat torus, so the noise repeats without being stretched.
        extent = at.extent
        u, v = at.uv.x + slide.x / extent.x, at.uv.y + slide.y / extent.y
        first, second = turn(u * math.tau) * (extent.x / math.tau), turn(v * math.tau) * (extent.y / math.tau)
        return Vector.join(first.x, first.y, second.x), second.y, abs(sin((v - 0.5) * math.pi)) * (extent.y * 0.42)
