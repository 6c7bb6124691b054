"""The camera's lens, and the shapes that it gives a point of light: a core, diffraction spikes and a halo."""

import math
from collections.abc import Mapping
from typing import Any, ClassVar

from ...graph import Complex, Real, Vector, function
from ...graph.maths import clamp, exp, fold, length, maximum, minimum, norm, sqrt
from ...parameters.kinds import Number, Switch
from ..base import SPHERE, Pattern, fine_detail

USUAL_LENS = 24
WIDEST = 0.3  # the largest standard deviation of a star, as a share of its reach
BLUR = 0.53  # the antialiasing blur, in footprints; with less, a star would flicker as it crosses pixels
_REDDENING = (0.62, 0.95, 1.35)  # how strongly dust dims each channel


def dimmed(light: Vector, depth: Real) -> Vector:
    """Returns light that is dimmed and reddened by dust or air of this optical depth."""
    return light * Vector.join(*(exp(depth * -strength) for strength in _REDDENING))


@function
def bell(distance_squared: Real, width: Real, blur: Real, reach: Real) -> Real:
    """Returns a Gaussian of height 1 that is cut off smoothly at `reach`. Blur widens it and keeps its total light."""
    widest = reach * WIDEST
    variance = minimum(width * width + blur * blur, widest * widest)
    window = clamp(distance_squared * (-5 / (reach * reach)) + 5)
    return exp(distance_squared * (-0.5 / variance)) * minimum(width * width / variance, 1) * window


@function
def rays(offset: Complex, width: Real, blur: Real, reach: Real) -> Real:
    """Returns a star's four diffraction spikes, which fade to zero at `reach`."""
    arms = fold(offset * Complex.of(complex(math.cos(0.35), math.sin(0.35))))
    along, across = maximum(arms.x, arms.y) / reach, minimum(arms.x, arms.y)
    thin = width * 0.55
    variance = thin * thin + blur * blur
    fade = maximum(1 - length(offset) / reach, 0)
    return exp(across * across * (-0.5 / variance)) * (thin / sqrt(variance)) * fade * fade / (along * 14 + 1)


@function
def skirt(distance_squared: Real, width: Real, reach: Real) -> Real:
    """Returns the wide, faint halo of a bright star, which fades to zero at `reach`."""
    falloff = 1 / (distance_squared / (width * width * 30) + 1)
    room = maximum(1 - distance_squared / (reach * reach), 0)
    return falloff * (falloff + 0.12) * room * room


def star_shape(offset: Complex, width: Real, blur: Real, reach: Real, is_bright: bool) -> Real:
    """Returns the light of a subject's star. A bright one is wider, and has a halo and spikes."""
    if not is_bright:
        return bell(norm(offset), width, blur, reach)
    width *= 2.2
    return (
        bell(norm(offset), width, blur, reach)
        + skirt(norm(offset), width * 1.5, reach) * 0.035
        + rays(offset, width, blur, reach) * 0.07
    )


class LensDependent(Pattern):
    """A pattern that can show more detail as the camera's focal length grows."""

    any_lens = Switch(
        False, "Keep stars as points, and bring out more detail, as the lens grows longer", section="Stars", rank=-1
    )
    lens = Number(
        USUAL_LENS,
        "The focal length in millimetres, for a 36 mm sensor. In a world, a driver matches it to the camera",
        section="Stars",
        rank=-1,
        limits=(8, 1200),
        slider=(14, 400),
        only_with=(("any_lens", True),),
    )

    @property
    def follows_lens(self) -> bool:
        return self.any_lens and self.space == SPHERE

    @property
    def magnification(self) -> Real:
        """Returns the focal length relative to the usual lens, or 1 if the pattern does not follow the lens."""
        return self.lens * (1 / USUAL_LENS) if self.follows_lens else Real.of(1)

    def has_effect(self, name: str) -> bool:
        """Tells whether a parameter can affect the picture. The two lens parameters do so only on the sphere."""
        return super().has_effect(name) and (self.space == SPHERE or name not in ("any_lens", "lens"))


class Starry(LensDependent):
    """A whole sky of stars, which a bake can sample apart from the rest."""

    marks_detail = True
    context: ClassVar = {**LensDependent.context, "is_marked": False}  # whether starlight is marked as `fine_detail`

    def approximations(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """Returns the option that lets a bake sample the stars apart."""
        return {"is_marked": not self.is_marched}

    def marked(self, light: Vector, fineness: Real | float) -> Vector:
        return fine_detail(light, Real.of(fineness)) if self.options["is_marked"] else light
