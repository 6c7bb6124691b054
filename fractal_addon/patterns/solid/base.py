"""The base class of the 3D patterns, which handles their palette, their 2D slice and their slope on a surface."""

from collections.abc import Callable
from typing import ClassVar

from ...graph import Complex, Real, Vector
from ...graph.maths import dot, fract
from ...surface.projections import tangents
from ..base import FLAT, SOLID, SPHERE, TILE, Pattern, Sample
from ..escape.color_stage import Painting

FACING = Vector.input("facing")  # the surface's normal, in the object's space


def gradient(measure: Callable[[Vector], Real], place: Vector, here: Real, step: Real) -> Vector:
    """Returns a function's gradient by forward differences. `here` is the function's value at `place`."""
    axes = (1, 0, 0), (0, 1, 0), (0, 0, 1)
    return Vector.join(*(measure(place + Vector.of(axis) * step) - here for axis in axes)) * (1 / step)


class Solid(Pattern):
    """A pattern that is a function of a position in 3D space."""

    spaces: ClassVar = (FLAT, TILE, SPHERE, SOLID)
    has_mask = has_slope = True

    palette = Painting.palette.copy()
    offset = Painting.offset.copy()
    density = Painting.density.copy()
    speed = Painting.speed.copy(default=0)

    @property
    def detail_input(self) -> str:
        """Returns the input that the sidebar shows as Detail. Fewer steps make a solid smoother."""
        return "iterations"

    def phase(self, at: Sample, height: Real) -> Real:
        """Returns how far the palette has cycled."""
        return self.offset - at.time * self.speed

    def in_palette(self, shade: Real, at: Sample) -> Real:
        """Converts a raw shade to a palette position, by applying the density, the offset and the cycling."""
        return fract(shade * self.density + self.phase(at, Real.of(0)))

    def place(self, at: Sample) -> Vector:
        """Returns a sample's position in 3D.

        A flat picture is a slice through the origin, 2 units along its shorter side. A sphere is the unit sphere.
        """
        return at.direction if self.space in (SOLID, SPHERE) else Vector.join(at.point.x * 2, at.point.y * 2, 0)

    def along_surface(self, vector: Vector, at: Sample) -> Complex:
        """Returns a vector's components along the two tangent axes that a finish uses for the surface."""
        if self.space == SOLID:
            return Complex.join(*(dot(vector, axis) for axis in tangents(FACING)))
        return Complex.of(0) if self.space == SPHERE else at.pulled_back(Complex.join(vector.x, vector.y), self.space)
