"""The spiral galaxy pattern. One model of the disc serves both the sky, where it is thin, and the volume."""

import math
from typing import ClassVar, NamedTuple

from ...graph import Complex, Real, Vector
from ...graph.maths import atan2, clamp, cos, exp, length, log, mix, noise, norm, sin, smoothstep, sqrt, turn, wrap
from ...parameters.kinds import Angle, Color, Number, Whole
from ..base import Field, Sample
from .optics import dimmed
from .subjects import SECTION, Subject
from .volumes import Volumetric

_THICKNESS, _DUST_THICKNESS = 0.035, 0.014  # in radii
_BULGE_FLATTENING = 0.62
# The dust lane has this many variations. More would take its finest noise past 100,000, where Blender wraps the
# coordinates and float32 blurs them.
_LANE_SEEDS = 2281
# Each star grid has its cells per radius, and the light of its faintest star.
_GRIDS = ((13, 0.5), (23, 0.3), (41, 0.2), (73, 0.14), (131, 0.1))


class _Disc(NamedTuple):
    """One point of the galaxy's disc, as it is seen face on."""

    light: Vector
    dust: Real  # the optical depth of the dust
    young: Real  # the density of bright young stars


class Galaxy(Volumetric, Subject):
    """A spiral galaxy with a bulge, arms, dust lanes and knots of glowing gas."""

    name = "galaxy"
    title = "Spiral Galaxy"
    defaults: ClassVar = {"radius": 0.6, "rotation": 20, "eye": (0, -1.9), "eye_height": 1.2}
    half_height = 0.25
    sliders = ("arms", "winding", "inclination", "bulge")
    calmed_inputs: ClassVar = {"dust": 0.2, "knots": 0, "brightness": 0}
    medium_parameters = (
        "seed",
        "glow",
        "arms",
        "winding",
        "bulge",
        "dust",
        "knots",
        "core_color",
        "arm_color",
        "knot_color",
        "detail",
        "vary",
    )

    inclination = Angle(
        55, "How far the galaxy is tilted. 0 shows its face, and 90 its edge", section=SECTION, label="Tilt"
    )
    arms = Whole(2, "The number of spiral arms", section=SECTION, limits=(1, 8))
    winding = Number(
        3.2, "How tightly the arms wind. Below 0 they turn the other way", section=SECTION, limits=(-12, 12)
    )
    bulge = Number(
        0.11, "The size of the bright central bulge, as a share of the radius", section=SECTION, limits=(0.01, 0.5)
    )
    dust = Number(1, "How dark the dust lanes are", section=SECTION, limits=(0, 10), slider=(0, 3))
    knots = Number(
        1, "How bright the knots of glowing gas along the arms are", section=SECTION, limits=(0, 100), slider=(0, 4)
    )
    brightness = Number(
        1,
        "How bright the individual stars are",
        section=SECTION,
        label="Stars",
        limits=(0, 1000),
        slider=(0, 4),
    )
    core_color = Color("#ffd9a8", "The color of the old stars in the core", section=SECTION, label="Core")
    arm_color = Color("#86aeff", "The color of the young stars in the arms", section=SECTION, label="Arm Color")
    knot_color = Color("#ff5c8f", "The color of the glowing gas", section=SECTION, label="Knot Color")

    def _disc(self, place: Complex, height: Real, detail: int) -> _Disc:
        """Evaluates the disc at a position in its plane. `height` and `detail` are the noise's Z and its detail."""
        distance = length(place)
        noise_offset = self.seed_point * 16
        wound = log(distance + 0.06) * self.winding
        # The clouds are sheared so that they trail as the arms do.
        sheared = place * turn(wound * -0.28)
        point = Vector.join(sheared.x, sheared.y, height)
        wander = noise(point * 2.6 + noise_offset, 2) - 0.5
        clumps = noise(point * 11 + noise_offset, detail, 0.72) - 0.5
        threads = noise(point * 6.5 - noise_offset, detail, 0.66) - 0.5

        phase = (atan2(place.y, place.x) - wound) * self.arms + wander * 4.5
        arm = (cos(phase) * 0.5 + 0.5) ** 2.2
        lane = (cos(phase - 0.95 + threads * 3) * 0.5 + 0.5) ** 5
        rim = smoothstep((1 - distance) * 2.2)
        clear_of_bulge = smoothstep(distance / self.bulge * 0.55 - 0.15)
        young = (arm + 0.1) * exp(distance * -1.7) * rim * clear_of_bulge
        knots = clamp(clumps * 7 + arm * 0.7 - 0.95) ** 2 * exp(abs(threads + 0.04) * -22)
        light = self.core_color * (exp(distance * -5.2) * (arm * 0.45 + 0.6) * rim * 0.85)
        light += self.arm_color * (young * exp(clumps * 5) * 0.62) + self.knot_color * (
            young * knots * self.knots * 4.5
        )
        filaments = exp(abs(threads) * -22) * smoothstep(clumps * -5 + 0.55)
        dust = (lane * exp(clumps * -4) * 1.1 + filaments * 1.15 + 0.06) * exp(distance * -1.5) * rim
        return _Disc(light, dust * smoothstep(distance * 14) * self.dust * 1.9, young)

    def far_field(self, at: Sample) -> Field:
        place, facing, leaning = self.local(at), abs(cos(self.inclination)), abs(sin(self.inclination))
        squash = sqrt(facing * facing + (_THICKNESS * 2) ** 2)
        disc = self._disc(Complex.join(place.x, place.y / squash), Real.of(0), 7 if self.follows_lens else 5)

        # Edge on, every ray crosses the whole disc, so the arms give way to an even band with a lane along it.
        edge_on = smoothstep(1.25 - facing * 5)
        along = exp(abs(place.x) * -2.4) * smoothstep((1 - abs(place.x)) * 2.5)
        ragged = (
            noise(Vector.join(place.x * 13, place.y * 34, wrap(self.seed, Real.of(_LANE_SEEDS)) * 1.37), 5, 0.68) - 0.5
        )
        off_lane = (place.y + facing * 0.55 * sqrt(1 - place.x * place.x) + ragged * 0.04) / (
            facing * 0.22 + _DUST_THICKNESS
        )
        lane = exp(off_lane * off_lane * -0.7 + ragged * 5) * sqrt(along) * self.dust * 3.2
        band = mix(self.arm_color, self.core_color, clamp(along * 1.7)) * (
            along * exp(abs(place.y) / (squash * -0.42)) * 1.5
        )

        depth = disc.dust / (facing * 0.75 + 0.25) * (1 - edge_on)
        within = dimmed(mix(disc.light * (1 / (facing * 0.5 + 0.5)), band, edge_on), depth * 0.8)
        oval = sqrt(1 - leaning * leaning * (1 - _BULGE_FLATTENING**2))
        bulge = self.core_color * self._bulge(length(Complex.join(place.x, place.y / oval)))
        # The near side of the disc is the lower one in the picture.
        behind = smoothstep(0.5 - place.y * leaning / self.bulge * 0.6)
        light = within + mix(bulge, dimmed(bulge, depth * 1.3), behind)

        traits, richness = Vector.join(1, 9500, 0.8), mix(disc.young * 5, band.y * 0.5, edge_on)
        for index, (cells, faintest) in enumerate(_GRIDS):
            shown = clamp(richness) * exp(-depth) * self.brightness * faintest
            light += self.star_layer(at, index, cells, traits, lambda _: Real.of(0.55)) * shown
        return self.field_of_light(dimmed(light, lane * edge_on))

    def _bulge(self, distance: Real) -> Real:
        """Returns the brightness of the central bulge at a distance from the centre."""
        scaled = distance / self.bulge
        return exp((scaled + 0.004) ** 0.6 * -2.7) * 4.2 * smoothstep(1.6 - distance * 1.3)

    def medium(self, place: Vector, time: Real) -> Field:
        """Returns the emission at a position as the field's colour, and the dust's extinction as its mask."""
        disc = self._disc(Complex.join(place.x, place.y), place.z, 4)

        def vertical_gaussian(thickness: float) -> Real:
            return exp(place.z * place.z * (-0.5 / thickness**2)) * (1 / (thickness * math.sqrt(math.tau)))

        rounded = place * Vector.of((1, 1, 1 / _BULGE_FLATTENING))
        distance = length(rounded)
        to_ball = place * Vector.of((1, 1, 1 / self.half_height))
        bulge = self._bulge(distance) / (distance + self.bulge * 0.4) * 0.55 * smoothstep(1 - norm(to_ball))
        light = disc.light * vertical_gaussian(_THICKNESS * 0.6) + self.core_color * bulge
        return Field(light * self.glow, mask=disc.dust * vertical_gaussian(_THICKNESS * 0.55) * 1.5)
