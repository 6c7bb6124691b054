"""The base class of objects in the sky, such as a sun or a galaxy, with a position, a size and their own stars.

Positions are "in pictures": one unit is a flat picture's shorter side, or `PICTURE_ANGLE` radians on the sphere.
"""

import math
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, NamedTuple

from ...graph import Complex, Real, Value, Vector, cell_function
from ...graph.maths import GOLDEN_ANGLE, clamp, dot, floor, fract, maximum, minimum, sqrt, turn, white_noise
from ...parameters.kinds import Angle, Number, Pair, Whole
from ..base import PICTURE_ANGLE, SPHERE, Field, Sample
from .optics import BLUR, WIDEST, LensDependent, star_shape
from .star_grids import REACH, jittered, mean_star_color, star_color
from .stars import cell_random

SECTION = "Subject"
_STAR_WIDTH = 0.00058  # the same width as the sky's background stars, in pictures


class Frame(NamedTuple):
    """The axes of a level camera that looks at one position in the sky."""

    forward: Vector
    right: Vector
    up: Vector

    @classmethod
    def at(cls, place: Complex) -> "Frame":
        """Builds the axes that look at `place`: a longitude from -Y and a latitude, in units of `PICTURE_ANGLE`."""
        around, rise = turn(place.x * PICTURE_ANGLE + math.pi), turn(place.y * PICTURE_ANGLE)
        forward = Vector.join(around.y * rise.x, around.x * rise.x, rise.y)
        return cls(
            forward,
            Vector.join(around.x, -around.y, 0),
            Vector.join(-(around.y * rise.y), -(around.x * rise.y), rise.x),
        )


def place_of(x: float, y: float, z: float) -> complex:
    """Converts a direction to the longitude and latitude that `Frame.at` takes, in units of `PICTURE_ANGLE`."""
    return complex(math.atan2(-x, -y), math.atan2(z, math.hypot(x, y))) / PICTURE_ANGLE


def offset_from(place: Complex, at: Sample, space: str) -> Complex:
    """Returns how far a sample is from a position, in pictures. On the sphere, a circle round it stays a circle."""
    if space != SPHERE:
        return at.point - place
    frame = Frame.at(place)
    widening = (2 / PICTURE_ANGLE) / maximum(dot(at.direction, frame.forward) + 1, 1e-3)
    return Complex.join(dot(at.direction, frame.right), dot(at.direction, frame.up)) * widening


class _CellStar(NamedTuple):
    """One star of a subject. It shows where the local density of stars is above its random `rank`."""

    center: Complex
    light: Vector
    rank: Real


@cell_function
def _speck(corner: Complex, seed: Real, traits: Vector) -> _CellStar:
    """Returns the star of the grid cell that has this corner."""
    random = cell_random(corner, seed)
    return _CellStar(jittered(corner, random), star_color(random, traits, Complex.of(0)), fract(random.z * 256))


class Subject(LensDependent):
    """An object that is placed in the sky or in a flat picture, and has its own mask."""

    has_mask = is_placeable = is_sky = True
    sized_inputs: ClassVar = {"radius": 1}
    swayed_inputs: ClassVar = {"warp": 0.3, "spin": 0.2}
    pulsed_inputs: ClassVar = {"radius": 0.035}
    staging = ("place", "radius", "has_lamp", "fullness")

    place = Pair(
        (0, 0),
        "The position, in picture sizes from the middle. On a sphere the middle is -Y, and one size is 34 degrees",
        section=SECTION,
        slider=(-6, 6),
    )
    radius = Number(
        0.4,
        "How large the subject is, as a radius relative to the picture's size",
        section=SECTION,
        limits=(0.001, 4),
        slider=(0.01, 1.5),
    )
    rotation = Angle(0, "Turns the subject counter-clockwise", section=SECTION)
    glow = Number(1, "How bright the subject is", section=SECTION, label="Light", limits=(0, 1000), slider=(0, 4))
    seed = Whole(0, "Picks another random variation", section=SECTION, limits=(0, 1_000_000))

    @property
    def is_tiled(self) -> bool:
        # A subject has no seam on the sphere, so it needs no tiling there.
        return self.space != SPHERE and super().is_tiled

    def follows_control(self, name: str) -> bool:
        """Tells whether a control can affect the picture. On the sphere, Move carries the subject across the sky."""
        return name == "move" or super().follows_control(name)

    def turned_on_sphere(self, at: Sample) -> Sample:
        """Leaves the sky as it is, since the subject turns about its own centre."""
        return at

    def adjusted_inputs(self) -> dict[str, Value]:
        """Returns the value that stands in for each input that a control acts on.

        On the sphere, Move and Rotate are added to the subject's own place and rotation.
        """
        _, move, angle = self.own_framing
        moved: dict[str, Value] = {"place": self.place + move, "rotation": self.rotation + angle}
        return super().adjusted_inputs() | (moved if self.space == SPHERE else {})

    def prefiltered_samples(self, values: Mapping[str, Any], pixel: float) -> int | None:
        """Asks for one sample per pixel, whatever its width, as the stars are already blurred to suit the pixel."""
        return 1

    @property
    def seed_point(self) -> Vector:
        """Returns the random point of the unit cube that the seed picks, from which a subject's noise starts."""
        return white_noise(Vector.join(self.seed, 0, 0) + 0.5)

    def local(self, at: Sample) -> Complex:
        """Returns a sample's position in the subject's own rotated axes, in radii from its centre."""
        return offset_from(self.place, at, self.space) * (turn(-self.rotation) * (1 / self.radius))

    def star_width(self, at: Sample) -> tuple[Real, Real]:
        """Returns the width of a star, and the width of the pixel's blur, both in radii."""
        return _STAR_WIDTH / (self.magnification * self.radius), at.footprint * BLUR / self.radius

    def star_layer(
        self,
        at: Sample,
        index: int,
        cells: float,
        traits: Vector,
        share: Callable[[Complex], Real],
        is_bright: bool = False,
    ) -> Vector:
        """Returns the light of one grid of the subject's stars, which has `cells` cells per radius.

        `share` gives the share of stars that show at a position. `index` gives each grid its own rotation and seed.
        A grid that `is_bright` has wider stars, with halos and spikes.
        """
        twist = complex(math.cos(index * GOLDEN_ANGLE), math.sin(index * GOLDEN_ANGLE))
        spot = self.local(at) * (twist * cells)
        center, light, rank = _speck(floor(spot), self.seed * 16 + index, traits)
        width, blur = self.star_width(at)
        shape = star_shape(spot - center, width * cells, blur * cells, Real.of(REACH), is_bright)
        # Stars that are too wide for their cells fade out. Stars that only the pixel's blur makes too wide are replaced
        # by their mean glow.
        widening = blur * blur / (sqrt(width * width + blur * blur) + width)  # This folds to 0 if the blur is 0.
        is_sharp, is_resolved = (clamp(1.6 - each * (cells * 4)) for each in (width, width + widening))
        stars = light * (shape * is_resolved * clamp((share(center * (1 / (twist * cells))) - rank) * 30))
        covered = minimum(width * cells, REACH * WIDEST) ** 2 * math.tau * clamp(share(self.local(at)) - 1 / 60)
        return stars + mean_star_color(traits) * (covered * (is_sharp - is_resolved))

    def field_of_light(self, light: Vector) -> Field:
        """Returns the pattern's output for this light: scaled by `glow`, with mask and height from its brightness."""
        cover = clamp(sqrt(light.y) * 2)
        return Field(light * self.glow, mask=cover, height=cover)
