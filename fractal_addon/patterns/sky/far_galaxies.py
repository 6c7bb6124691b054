"""The pattern of distant galaxies."""

import math
from typing import ClassVar

from ...graph import Complex, Real, Vector, function
from ...graph.maths import (
    atan2,
    clamp,
    cos,
    dot,
    exp,
    fract,
    length,
    log,
    maximum,
    mix,
    norm,
    select,
    smoothstep,
    sqrt,
    turn,
)
from ...parameters.kinds import Color, Number
from ..base import SPHERE, Field, Sample
from .star_grids import Scatter, StarGrid
from .subjects import SECTION, Frame, Subject

# Each grid has its cells along the picture's shorter side, and the brightness of its galaxies.
_GRIDS = ((1.7, 1.0), (3.7, 0.8), (8.1, 0.55), (17.3, 0.35), (39.0, 0.22))
_CELLS = Scatter("galaxy", lambda random, traits, beat: random)


@function
def _smudge(offset: Complex, random: Vector, share: Real, old: Vector, young: Vector) -> Vector:
    """Returns the light of one small, random galaxy, which is spiral or elliptical.

    `offset` is in units of the galaxy's reach. `share` is the share of cells that show a galaxy, and `old` and `young`
    are the colours of its stars.
    """
    angle, flatness, rank = (fract(part * 256) for part in (random.x, random.y, random.z))
    turned = offset * turn(angle * math.tau) * (1 / (random.z * random.z * 0.7 + 0.3))
    is_spiral = smoothstep(random.x * 5 - 1)
    squash = flatness * 0.8 + 0.2
    place = Complex.join(turned.x, turned.y / squash)
    distance = length(place)
    arm = cos((atan2(place.y, place.x) - log(distance + 0.08) * (random.y * 2 + 2.2)) * 2) * 0.5 + 0.5
    disc = exp(distance * -3.6) * (arm * arm * clamp(distance * 5) * 1.5 + 0.25) * is_spiral * (0.42 / sqrt(squash))
    bulge = exp((norm(Complex.join(turned.x, turned.y / sqrt(squash))) + 1e-4) ** 0.33 * (is_spiral * -4 - 6)) * 3
    light = old * bulge + mix(old, young, clamp(distance * 3.5)) * disc
    reddened = Vector.join(1, 1 - random.y * random.y * 0.35, 1 - random.y * random.y * 0.6)
    return light * reddened * (smoothstep((1 - maximum(distance, length(offset))) * 2.5) * clamp((share - rank) * 20))


class FarGalaxies(Subject):
    """A scatter of distant galaxies, such as a long exposure shows between the stars."""

    name = "galaxies"
    title = "Far Galaxies"
    repeats_by_itself = True
    sliders = ("seed", "density", "glow")
    calmed_inputs: ClassVar = {"density": 0.15}

    density = Number(0.55, "The share of galaxies that show", section=SECTION, limits=(0, 1))
    core_color = Color("#ffd9a8", "The color of the old stars in the galaxies' cores", section=SECTION, label="Core")
    arm_color = Color(
        "#86aeff", "The color of the young stars in the galaxies' arms", section=SECTION, label="Arm Color"
    )

    def has_effect(self, name: str) -> bool:
        return name not in ("rotation", "any_lens", "lens") and super().has_effect(name)

    def plain_field(self, at: Sample) -> Field:
        frame, light = Frame.at(self.place), Vector.of(0)
        direction = Vector.join(*(dot(at.direction, axis) for axis in (frame.right, frame.forward, frame.up)))
        # Adding a quarter decorrelates these grids from the stars'. Above this seed, float32 cannot hold the quarter.
        first_seed = self.seed * 8 + select(self.seed < 2**19, 0.25, 0.0)
        for index, (cells, strength) in enumerate(_GRIDS):
            grid = StarGrid(cells * 0.4 / self.radius, first_seed + index, Vector.of(0), Complex.of(0))
            offset, reach, random = (
                _CELLS.on_sphere(direction, grid) if self.space == SPHERE else _CELLS.flat(index, at, -self.place, grid)
            )
            light += _smudge(offset * (1 / reach), random, self.density, self.core_color, self.arm_color) * strength
        return self.field_of_light(light)
