"""Conversions of traced colours between linear light and sRGB display values."""

from ..graph import Vector, function
from ..graph.maths import maximum, select
from . import srgb


@function
def to_linear(display: Vector) -> Vector:
    red, green, blue = (maximum(part, 0) for part in (display.x, display.y, display.z))
    return Vector.join(*(srgb.decode(part, select) for part in (red, green, blue)))


@function
def to_display(light: Vector) -> Vector:
    red, green, blue = (maximum(part, 0) for part in (light.x, light.y, light.z))
    return Vector.join(*(srgb.encode(part, select) for part in (red, green, blue)))
