"""What the subjects of a sky share: a place, a size, and stars of their own."""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from ...graph import Complex, Real, Vector, cell_function
from ...graph.maths import clamp, dot, floor, fract, maximum, minimum, norm, sqrt, turn
from ...parameters.kinds import Angle, Number, Pair, Whole
from ..base import PICTURE_ANGLE, SPHERE, Field, Sample
from .optics import BLUR, WIDEST, LensDependent, bell
from .star_grids import REACH, jittered, mean_star_color, star_color
from .stars import cell_random

SECTION = "Subject"
_STAR_WIDTH = 0.00058  # as the sky's own stars have
_GOLDEN_ANGLE = 2.39996


class Frame(NamedTuple):
    """The sky about a place, as a level camera sees it."""

    forward: Vector
    right: Vector
    up: Vector

    @classmethod
    def at(cls, place: Complex) -> "Frame":
        around, rise = turn(place.x * PICTURE_ANGLE + math.pi), turn(place.y * PICTURE_ANGLE)
        forward = Vector.join(around.y * rise.x, around.x * rise.x, rise.y)
        return cls(
            forward,
            Vector.join(around.x, -around.y, 0),
            Vector.join(-(around.y * rise.y), -(around.x * rise.y), rise.x),
        )


def place_of(x: float, y: float, z: float) -> complex:
    """For a direction."""
    return complex(math.atan2(-x, -y), math.atan2(z, math.hypot(x, y))) / PICTURE_ANGLE


class _Speck(NamedTuple):
    center: Complex
    light: Vector
    rank: Real


@cell_function
def _speck(corner: Complex, seed: Real, traits: Vector) -> _Speck:
    random = cell_random(corner, seed)
    return _Speck(jittered(corner, random), star_color(random, traits, Complex.of(0)), fract(random.z * 256))


class Subject(LensDependent):
    has_mask = True

    place = Pair(
        (0, 0),
        "In pictures, from the middle. On a sphere that is -Y, and a picture is 34 degrees",
        section=SECTION,
        slider=(-6, 6),
    )
    radius = Number(0.4, "In pictures", section=SECTION, limits=(0.001, 4), slider=(0.01, 1.5))
    rotation = Angle(0, "Turns it counter-clockwise", section=SECTION)
    glow = Number(1, "Its light", section=SECTION, label="Light", limits=(0, 1000), slider=(0, 4))
    seed = Whole(0, "Picks another of its kind", section=SECTION, limits=(0, 1_000_000))

    @property
    def is_tiled(self) -> bool:
        return self.space != SPHERE and super().is_tiled  # it has no seam there

    def prefiltered_samples(self, values: Mapping[str, Any], pixel: float) -> int | None:
        return 1

    def local(self, at: Sample) -> Complex:
        """Where a sample lies from its middle, in radii."""
        offset = at.point - self.place
        if self.space == SPHERE:
            frame = Frame.at(self.place)
            widening = (2 / PICTURE_ANGLE) / maximum(dot(at.direction, frame.forward) + 1, 1e-3)
            offset = Complex.join(dot(at.direction, frame.right), dot(at.direction, frame.up)) * widening
        return offset * (turn(-self.rotation) * (1 / self.radius))

    def star_width(self, at: Sample) -> tuple[Real, Real]:
        """A star's own, and what the pixel adds, in radii."""
        return _STAR_WIDTH / (self.magnification * self.radius), at.footprint * BLUR / self.radius

    def specks(self, at: Sample, index: int, cells: float, traits: Vector, share: Callable[[Complex], Real]) -> Vector:
        """One grid of its stars, with so many cells to a radius. `share` says how many show about a place."""
        twist = complex(math.cos(index * _GOLDEN_ANGLE), math.sin(index * _GOLDEN_ANGLE))
        spot = self.local(at) * (twist * cells)
        center, light, rank = _speck(floor(spot), self.seed * 16 + index, traits)
        width, blur = self.star_width(at)
        shape = bell(norm(spot - center), width * cells, blur * cells, Real.of(REACH))
        # Stars that are too wide for their cells fade out. The light of those that only the pixel hides becomes a glow.
        is_sharp, is_resolved = (clamp(1.6 - each * (cells * 4)) for each in (width, sqrt(width * width + blur * blur)))
        stars = light * (shape * is_resolved * clamp((share(center * (1 / (twist * cells))) - rank) * 30))
        covered = minimum(width * cells, REACH * WIDEST) ** 2 * math.tau * clamp(share(self.local(at)) - 1 / 60)
        return stars + mean_star_color(traits) * (covered * (is_sharp - is_resolved))

    def shining(self, light: Vector) -> Field:
        cover = clamp(sqrt(light.y) * 2)
        return Field(light * self.glow, mask=cover, height=cover)
