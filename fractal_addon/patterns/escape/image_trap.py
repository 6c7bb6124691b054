"""The image trap. The user's image lies in the plane, and each point shows the spot where its orbit last hit it."""

import functools

import numpy as np

from ...color import small_images
from ...color.display import to_linear
from ...graph import Complex, Real, Vector
from ...graph.bitmaps import Bitmap
from ...graph.maths import (
    floor,
    fold,
    limit,
    maximum,
    reciprocal,
    select,
    smoothstep,
    stretch,
    texel,
    texel_alpha,
    turn,
)
from ...parameters.configurable import Configurable
from ...parameters.kinds import Angle, Image, Number, Pair, Switch
from .escapes import Escape
from .orbits import Statistic
from .view import PLANE

SECTION = "Image"
_CROSSING = "image_crossing"  # the statistic that holds the last hit's UV; a transparent corner before any hit
_MARGIN = 2  # the transparent border around the image, in texels
_MIDDLE = 0.5 + 0.5j


class ImageTrap(Configurable):
    """An orbit trap that scatters copies of an image through the fractal."""

    trap_image = Image("", "A picture or logo to scatter through the fractal", section=SECTION, label="Image")
    image_center = Pair(
        (0, 2.2),
        "Slides all the copies along the branches, or nearer to them",
        section=SECTION,
        label="Center",
        parts=PLANE,
        limits=(-100, 100),
        slider=(-3, 3),
    )
    image_size = Number(
        1.9,
        "How large the copies are",
        section=SECTION,
        label="Size",
        limits=(0.001, 100),
        slider=(0.1, 4),
    )
    image_keeps_shape = Switch(
        False, "Straighten the small copies, which the fractal would bend", section=SECTION, label="Keep Shape"
    )
    image_rotation = Angle(0, "Turns the image counter-clockwise", section=SECTION, label="Rotation")
    image_opacity = Number(
        1, "How much the image's copies hide the fractal", section=SECTION, label="Opacity", limits=(0, 1)
    )
    image_clearance = Number(
        1.5,
        "Copies fade within this distance of the set, where they are too small to see. In thousandths of the picture",
        section=SECTION,
        label="Clearance",
        limits=(0, 1000),
        slider=(0, 20),
    )

    def has_effect(self, name: str) -> bool:
        return name == "trap_image" or bool(self.trap_image)

    def statistics(self, counts_first: bool) -> dict[str, Statistic]:
        """Returns the statistic that records the last hit, as a sum that each new hit resets."""
        crossing = Statistic(
            lambda z, c: self._uv_of(z) * self._is_hit(z),
            is_sum=True,
            memory=lambda z, c: 1 - self._is_hit(z),
            counts_first=counts_first,
        )
        return {_CROSSING: crossing} if self.trap_image else {}

    def copies(self, escape: Escape) -> tuple[Vector, Real]:
        """Returns the image's colour and alpha at the orbit's last hit.

        The bilinear filtering is done here, because each engine filters textures in its own way.
        """
        bitmap = self._bitmap
        in_texels = fold(stretch(escape.state[_CROSSING], complex(bitmap.width, bitmap.height)) - _MIDDLE)
        corner = floor(in_texels)
        within = in_texels - corner
        color, alpha = Vector.of(0), Real.of(0)
        for step in (0, 1, 1j, 1 + 1j):
            place = stretch(corner + (step + _MIDDLE), complex(1 / bitmap.width, 1 / bitmap.height))
            share = (within.x if step.real else 1 - within.x) * (within.y if step.imag else 1 - within.y)
            share *= texel_alpha(bitmap, place)
            color, alpha = color + texel(bitmap, place) * share, alpha + share
        shown = smoothstep(escape.distance / (self.image_clearance * 0.001 + 1e-12)) * self.image_opacity
        return to_linear(color * (1 / maximum(alpha, 1e-6))), maximum(alpha * 255 - 1, 0) * shown * (1 / 254)

    @functools.cached_property
    def _bitmap(self) -> Bitmap:
        """Returns the padded image, with a one-texel fringe of the smallest nonzero alpha around its visible parts.

        The fringe counts as a hit wherever filtering reaches, so that no copy is cut off along a texel's edge.
        """
        pixels = np.pad(small_images.pixels_of(self.trap_image), ((_MARGIN,), (_MARGIN,), (0,)))
        is_near = pixels[..., 3] > 0
        for axis in (0, 1):
            is_near = is_near | np.roll(is_near, 1, axis) | np.roll(is_near, -1, axis)
        pixels[..., 3] = np.maximum(pixels[..., 3], is_near)
        return Bitmap.of(pixels)

    def _uv_of(self, z: Complex) -> Complex:
        """Returns the bitmap's UV coordinates at a point of the plane, clamped to the transparent border."""
        width, height = self._bitmap.width, self._bitmap.height
        offset = z - self.image_center
        if self.image_keeps_shape:
            # Small copies are straight if the image lies on the logarithm of z. This is its Padé approximation.
            offset = limit(offset * reciprocal(z + self.image_center) * (self.image_center * 2), 1e6)
        upright = offset * (turn(-self.image_rotation) * (1 / self.image_size))
        side = max(width, height) - 2 * _MARGIN
        in_border = 0.5 - min(0.001, 1 / max(width, height))
        return limit(stretch(upright, complex(side / width, side / height)), in_border) + _MIDDLE

    def _is_hit(self, z: Complex) -> Real:
        """Returns 1 if z lies on a texel that is not fully transparent, and 0 otherwise."""
        return select(texel_alpha(self._bitmap, self._uv_of(z)) > 0, 1.0, 0.0)
