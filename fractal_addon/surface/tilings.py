"""Repeats with no seam and no mirror line, for any picture.

Both maps keep angles, and cover the whole plane of the picture. So each copy of it flows into the next.
"""

import cmath
import math

from ..graph import Complex
from ..graph.maths import cos, exp, floor, fract, length, limit, maximum, norm, reciprocal, sin, sqrt
from ..parameters.configurable import Configurable
from ..parameters.kinds import Number, Switch
from .projections import EQUATOR
from .transforms import FARTHEST, Warp

_NOME = math.exp(-math.pi)  # of a square lattice
# Half way between two of the maps' mirror axes. On one, a set that is its own mirror image would show that line.
_OFF_THE_AXES = cmath.rect(1, math.pi * 3 / 8)
_CORNER = (1 + 1j) / (math.sqrt(3) + 1)  # of a cube, on the Riemann sphere: the one that Blender's first camera sees
_SADDLE, _FAR_OUTSIDE = 0.24, 0.7  # in pictures, from the centre
_LEAST_RATE = 0.7


class Tiling(Configurable):
    seamless = Switch(
        False, "Repeat the picture with no seam: in a grid, or four times round a ball", section="Mapping", rank=1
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
        return self._shown(above - below, above + below)

    def ball(self, place: Complex) -> Complex:
        """By a rational function that is zero at four corners of a cube, and infinite at the other four."""
        point = place * (1 / EQUATOR)
        shrink = 1 / sqrt(norm(point) + 1)  # it cancels, and keeps fourth powers within float32
        a = (point * (-abs(_CORNER) / _CORNER) + abs(_CORNER)) * shrink
        b = (point * _CORNER.conjugate() + 1) * shrink
        a_cubed, b_cubed = a * a * a, b * b * b
        return self._shown(a * (a_cubed - b_cubed * math.sqrt(8)), b * (a_cubed * math.sqrt(8) + b_cubed))

    def _shown(self, above: Complex, below: Complex) -> Complex:
        """Both functions have their saddles on the unit circle, where neighbouring copies meet."""
        return limit(above * reciprocal(below) * _OFF_THE_AXES * (self.tile_spread * _SADDLE), FARTHEST)

    def warp(self, start: Complex, extent: Complex | None) -> Warp:
        """Of a flat picture with this extent, or else of the Riemann sphere."""
        warp = Warp.of(self.ball if extent is None else lambda place: self.wallpaper(place, extent), start)
        # The rate is infinite at a pole and zero at a saddle. Lines and relief would show each as a dot.
        calmed = 1 / maximum(length(warp.place) * (1 / _FAR_OUTSIDE), 1)
        rate = norm(warp.across) * (1 if extent is not None else (norm(start) * EQUATOR**-2 + 1) ** 2)
        least = self.tile_spread * (_LEAST_RATE if extent is not None else _LEAST_RATE * 1.5)
        return Warp(warp.place, warp.across * calmed, warp.up * calmed, sqrt(rate / (rate + least * least)))
