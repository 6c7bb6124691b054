"""The choice of a place for a trap image at which its copies keep their shape."""

import cmath
import math
from typing import Any

from ..patterns.escape.pattern import EscapeTime
from ..recipes.layer import LayerRecipe

# These turns of the image about the origin are tried, in degrees. Farther round, it would overlap a Julia set's tips.
_TURNS = [half + turn for half in (0, 180) for turn in (0, 15, -15, 30, -30, 45, -45)]
_CLEAR = 0.62  # the distance between logarithms at which an orbit misses an image of the default size


def undistorted(layer: LayerRecipe) -> dict[str, Any]:
    """Returns the changes that straighten the copies of a layer's image, and keep them from fusing in pairs.

    Copies fuse where the orbit of the critical point lands on the image. So in a Julia set, the image moves round its
    circle to where that orbit passes farthest from it. An image at the origin, as in a Newton fractal, stays as it is.
    """
    pattern, center = layer.definition, complex(*map(float, layer.parameters["image_center"]))
    if not (center and isinstance(pattern, EscapeTime)):
        return {}
    if not pattern.is_julia:
        return {"image_keeps_shape": True}
    orbit = [step.z for step in pattern.disc({**layer.parameters, "center": (0, 0), "pan": (0, 0)}).expansions()]

    def clearance(turn: int) -> float:
        place = center * cmath.rect(1, math.radians(turn))
        return min([_CLEAR, *(abs(cmath.log(z / place)) for z in orbit if z and cmath.isfinite(z))])

    turn = max(_TURNS, key=clearance)
    place, rotation = center * cmath.rect(1, math.radians(turn)), (layer.parameters["image_rotation"] + turn) % 360
    return {
        "image_keeps_shape": True,
        "image_center": (round(place.real, 3), round(place.imag, 3)),
        "image_rotation": rotation,
    }
