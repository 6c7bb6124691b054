"""The classic starfield: two sliding layers of cone-shaped stars under a glow, summed in display values."""

import itertools
import math
from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple

from ...color.display import to_display, to_linear
from ...graph import Complex, Real, Vector, cell_function, function
from ...graph.maths import clamp, floor, length, maximum, sin, stretch
from ...parameters.kinds import Color, Number, Pair
from ..base import FLAT, TILE, Field, Sample
from ..sky.stars import Stars, cell_random


class _Cone(NamedTuple):
    """One star, whose brightness falls off from its centre like a cone raised to a power."""

    center: Complex
    radius: Real
    light: Real


@cell_function
def _cone(corner: Complex, seed: Real, radius: Real, time: Real) -> _Cone:
    """Returns the random, twinkling star of the grid cell that has this corner."""
    random = cell_random(corner, seed)
    ratio = random.x / random.y
    twinkle = clamp(sin(time + ratio * 5)) + 0.5
    return _Cone(corner + Complex.join(random.x, random.y), radius * clamp(ratio), clamp(1 / ratio) * twinkle)


@function
def _cones(point: Complex, seed: Real, radius: Real, power: Real, time: Real) -> Real:
    """Returns the light that one layer of stars gives to a point, which is measured in cells."""
    total = Real.of(0)
    corner = floor(point)
    # The neighbouring cells are included, so that no star is cut off at a cell's edge.
    for i, j in itertools.product((-1, 0, 1), repeat=2):
        star = _cone(corner + complex(i, j), seed, radius, time)
        total += maximum(star.radius - length(point - star.center), 0) ** power * star.light
    return total


def _cells(default: float, section: str) -> Number:
    return Number(
        default, "How many stars fit across the picture", section=section, limits=(0.1, 2000), slider=(1, 100)
    )


def _power(default: float, section: str) -> Number:
    return Number(default, "How sharply the light falls off", section=section, limits=(0.1, 20), slider=(0.5, 6))


def _radius(default: float, section: str) -> Number:
    return Number(
        default,
        "The radius of the largest star, as a share of the spacing between stars",
        section=section,
        limits=(0, 1),
    )


def _brightness(default: float, section: str) -> Number:
    return Number(
        default, "How bright the stars of this layer are", section=section, limits=(0, 10_000), slider=(0, 100)
    )


class StarfieldClassic(Stars):
    """A starfield with a near and a far layer, which slide at different speeds as the object moves."""

    name = "starfield_classic"
    title = "Classic Starfield"
    spaces = (FLAT, TILE)
    period = math.tau
    sliders = ("seed", "near_cells", "far_cells", "glow_radius")
    calmed_inputs: ClassVar = {"far_brightness": 0}

    parallax = Number(
        100, "The near layer slides one picture per 1000 / parallax metres", section="Motion", slider=(0, 1000)
    )
    far_cells = _cells(30, "Far")
    far_power = _power(3, "Far")
    far_radius = _radius(0.24, "Far")
    far_color = Color("#a4b6ff", "The color of the far stars", section="Far")
    far_brightness = _brightness(50, "Far")
    near_cells = _cells(9, "Near")
    near_power = _power(5, "Near")
    near_radius = _radius(0.28, "Near")
    near_color = Color("#ffd0a0", "The color of the near stars", section="Near")
    near_brightness = _brightness(700, "Near")
    glow_center = Pair((0.5, 0.5), "Where the glow is brightest", section="Glow", slider=(0, 1))
    glow_power = _power(1, "Glow")
    glow_radius = Number(0.7, "How far the glow spreads", section="Glow", limits=(0, 10), slider=(0, 1))
    glow_color = Color("#24206e", "The color of the glow", section="Glow")

    def prefiltered_samples(self, values: Mapping[str, Any], pixel: float) -> int:
        """Asks for 16 samples across each cell of the far stars, and at least 2 across each pixel."""
        return max(math.ceil(pixel * values["far_cells"] * 16 / values["picture_size"]), 2)

    def plain_field(self, at: Sample) -> Field:
        point = at.point + (0.5 + 0.5j)
        slide = self.position * self.parallax
        far_point = (point + slide * (1 / 4000) - (1 + 1j)) * self.far_cells
        near_point = (point + stretch(slide, Complex.of(1 / 1000 + 1j / 2000)) - (1 + 1j)) * self.near_cells
        far = _cones(far_point, self.seed, self.far_radius, self.far_power, at.time)
        near = _cones(near_point, self.seed, self.near_radius, self.near_power, at.time)
        balance = (sin((self.position.x + self.position.y) * 0.5) + 1) * 0.5
        glow = clamp(self.glow_radius - length(point - self.glow_center) ** self.glow_power)
        color = to_display(self.far_color) * (far * (self.far_brightness * (1 + balance)))
        color += to_display(self.near_color) * (near * (self.near_brightness * (2 - balance)))
        color += to_display(self.glow_color) * glow
        return Field(to_linear(Vector.join(*(clamp(part) for part in (color.x, color.y, color.z)))))
