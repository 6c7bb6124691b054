"""A scatter of far galaxies, as a long exposure shows between the stars."""

import math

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

_GRIDS = ((1.7, 1.0), (3.7, 0.8), (8.1, 0.55), (17.3, 0.35), (39.0, 0.22))  # cells to a picture, and their light
_CELLS = Scatter("galaxy", lambda random, traits, beat: random)


@function
def _smudge(offset: Complex, random: Vector, share: Real, old: Vector, young: Vector) -> Vector:
    """`offset` is over its reach."""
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
    name = "galaxies"
    title = "Far Galaxies"
    repeats_by_itself = True

    density = Number(0.55, "The share of them that show", section=SECTION, limits=(0, 1))
    core_color = Color("#ffd9a8", "The light of their old stars", section=SECTION, label="Core")
    arm_color = Color("#86aeff", "The light of their young stars", section=SECTION, label="Arm Color")

    def matters(self, name: str) -> bool:
        return name not in ("rotation", "any_lens", "lens") and super().matters(name)

    def plain_field(self, at: Sample) -> Field:
        frame, light = Frame.at(self.place), Vector.of(0)
        direction = Vector.join(*(dot(at.direction, axis) for axis in (frame.right, frame.forward, frame.up)))
        # A quarter sets these grids apart from the stars'. Past this seed float32 has no room for it.
        first_seed = self.seed * 8 + select(self.seed < 2**19, 0.25, 0.0)
        for index, (cells, strength) in enumerate(_GRIDS):
            grid = StarGrid(cells * 0.4 / self.radius, first_seed + index, Vector.of(0), Complex.of(0))
            offset, reach, random = (
                _CELLS.on_sphere(direction, grid) if self.space == SPHERE else _CELLS.flat(index, at, -self.place, grid)
            )
            light += _smudge(offset * (1 / reach), random, self.density, self.core_color, self.arm_color) * strength
        return self.shining(light)
