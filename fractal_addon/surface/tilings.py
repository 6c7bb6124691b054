"""Repeats with no seam and no mirror line, for any picture.

Both maps keep angles, and cover the whole plane of the picture. So each copy of it flows into the next.
"""

import cmath
import math

from ..graph import Complex
from ..graph.maths import cos, exp, floor, fract, limit, norm, reciprocal, sin, sqrt
from ..parameters.configurable import Configurable
from ..parameters.kinds import Number, Switch
from .projections import EQUATOR
from .transforms import FARTHEST

_NOME = math.exp(-math.pi)  # of a square lattice
# Half way between two of the maps' mirror axes. On one, a set that is its own mirror image would show that line.
_OFF_THE_AXES = cmath.rect(1, math.pi / 8)
_CORNER = (1 + 1j) / (math.sqrt(3) + 1)  # of a cube, on the Riemann sphere
_FACES, _CORNERS = 5 * math.sqrt(2), -7 / math.sqrt(8)  # z⁶ + kz³ - 1 is zero at six of them, seen from a corner
_UPRIGHT_ON_A_FACE = -_CORNER / abs(_CORNER)


class Tiling(Configurable):
    seamless = Switch(
        False, "Repeat the picture with no seam: in a grid, or six times round a ball", section="Mapping", rank=1
    )
    tile_spread = Number(
        1,
        "How much of a seamless picture each copy shows. With less, the copies grow into each other",
        section="Mapping",
        rank=1,
        limits=(0.01, 100),
        slider=(0.3, 2),
        only_with=(("seamless", True),),
        label="Spread",
    )

    def wallpaper(self, place: Complex, extent: Complex) -> Complex:
        """By an elliptic function. It shows the picture's centre in the middle of a square cell, and at its corners."""
        across, up = (floor(side + 0.5) / side for side in (extent.x, extent.y))  # a whole number of cells each way
        z = (fract(Complex.join(place.x * across, place.y * up) + (0.75 + 0.75j)) - (0.5 + 0.5j)) * math.pi
        rising, falling = exp(z.y) * 0.5, exp(-z.y) * 0.5
        sine = Complex.join(sin(z.x) * (rising + falling), cos(z.x) * (rising - falling))
        s, q = sine * sine, _NOME
        # Three terms of Jacobi's first and third theta functions close the seam to 2e-8.
        first = sine * ((s * (16 * q**6) + (4 * q**2 - 20 * q**6)) * s + (1 - 3 * q**2 + 5 * q**6)) * (2 * q**0.25)
        third = (s * (16 * q**4) - (4 * q + 16 * q**4)) * s + (1 + 2 * q + 2 * q**4)
        above, below = first * first, third * third * 1j
        return self._shown(above - below, above + below, 0.24 * cmath.rect(1, math.pi / 4))

    def ball(self, place: Complex) -> Complex:
        """By a rational function that is zero at the middle of each face of a cube."""
        point = place * (1 / EQUATOR)
        shrink = 1 / sqrt(norm(point) + 1)  # it cancels, and keeps sixth powers within float32
        a = (point * (-abs(_CORNER) / _CORNER) + abs(_CORNER)) * shrink
        b = (point * _CORNER.conjugate() + 1) * shrink
        a, b = a * a * a, b * b * b
        ends, middle = a * a - b * b, a * b
        return self._shown(ends + middle * _FACES, ends + middle * _CORNERS, -0.16 * _UPRIGHT_ON_A_FACE)

    def _shown(self, above: Complex, below: Complex, frame: complex) -> Complex:
        return limit(above * reciprocal(below) * (frame * _OFF_THE_AXES) * self.tile_spread, FARTHEST)
