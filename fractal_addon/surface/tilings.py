"""The tilings, which make any picture repeat with no seam and no mirror line.

Both maps are conformal (they keep angles) and cover the picture's whole plane, so each copy flows into the next.
"""

import cmath
import math

from ..graph import Complex
from ..graph.maths import cos, exp, floor, fract, length, limit, maximum, norm, reciprocal, sin, sqrt
from ..parameters.configurable import Configurable
from ..parameters.kinds import Number, Switch
from .projections import EQUATOR
from .transforms import FARTHEST, Warp

_NOME = math.exp(-math.pi)  # the theta functions' parameter q for a square lattice
# This rotation lies half way between two of the maps' mirror axes. On such an axis, a symmetric set would show a mirror
# line.
_OFF_THE_AXES = cmath.rect(1, math.pi * 3 / 8)
# This is the corner of a cube that Blender's default camera sees, as a point on the Riemann sphere.
_CORNER = (1 + 1j) / (math.sqrt(3) + 1)
_SADDLE, _FAR_OUTSIDE = 0.24, 0.7  # distances from the centre, in units of the picture's shorter side
_LEAST_RATE = 0.7


class Tiling(Configurable):
    """The part of a pattern that makes it seamless, on a flat picture or on a sphere."""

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
        """Maps a position on a flat picture into the pattern by an elliptic function, which is doubly periodic.

        The pattern's centre shows in the middle of each square cell, and at its corners.
        """
        across, up = (floor(side + 0.5) / side for side in (extent.x, extent.y))  # a whole number of cells each way
        z = (fract(Complex.join(place.x * across, place.y * up) + (0.75 + 0.75j)) - (0.5 + 0.5j)) * math.pi
        rising, falling = exp(z.y) * 0.5, exp(-z.y) * 0.5
        sine = Complex.join(sin(z.x) * (rising + falling), cos(z.x) * (rising - falling))
        s, q = sine * sine, _NOME
        # Three terms of Jacobi's first and third theta functions close the seam to 2e-8.
        first = sine * ((s * (16 * q**6) + (4 * q**2 - 20 * q**6)) * s + (1 - 3 * q**2 + 5 * q**6)) * (2 * q**0.25)
        third = (s * (16 * q**4) - (4 * q + 16 * q**4)) * s + (1 + 2 * q + 2 * q**4)
        numerator, denominator = first * first, third * third * 1j
        return self._pattern_position(numerator - denominator, numerator + denominator)

    def ball(self, place: Complex) -> Complex:
        """Maps a point of the Riemann sphere into the pattern by a rational function.

        The function is zero at four corners of a cube, and infinite at the other four.
        """
        point = place * (1 / EQUATOR)
        # This factor cancels in the quotient, and keeps the fourth powers within float32.
        shrink = 1 / sqrt(norm(point) + 1)
        a = (point * (-abs(_CORNER) / _CORNER) + abs(_CORNER)) * shrink
        b = (point * _CORNER.conjugate() + 1) * shrink
        a_cubed, b_cubed = a * a * a, b * b * b
        return self._pattern_position(a * (a_cubed - b_cubed * math.sqrt(8)), b * (a_cubed * math.sqrt(8) + b_cubed))

    def _pattern_position(self, numerator: Complex, denominator: Complex) -> Complex:
        """Divides a map's numerator by its denominator, and rotates and scales the quotient into the pattern.

        Before the scaling, both maps have their saddle points on the unit circle, where neighbouring copies meet.
        """
        return limit(numerator * reciprocal(denominator) * _OFF_THE_AXES * (self.tile_spread * _SADDLE), FARTHEST)

    def warp(self, start: Complex, extent: Complex | None) -> Warp:
        """Maps the position `start` into the pattern, and returns where it lands, with the map's derivatives there.

        `extent` is a flat picture's width and height, which selects `wallpaper`. None means the sphere, and `ball`.
        """
        warp = Warp.of(self.ball if extent is None else lambda place: self.wallpaper(place, extent), start)
        # The derivative is infinite at a pole and zero at a saddle point. Lines and relief would show each as a dot, so
        # both are damped.
        damping = 1 / maximum(length(warp.place) * (1 / _FAR_OUTSIDE), 1)
        rate = norm(warp.across) * (1 if extent is not None else (norm(start) * EQUATOR**-2 + 1) ** 2)
        least = self.tile_spread * (_LEAST_RATE if extent is not None else _LEAST_RATE * 1.5)
        return Warp(warp.place, warp.across * damping, warp.up * damping, sqrt(rate / (rate + least * least)))
