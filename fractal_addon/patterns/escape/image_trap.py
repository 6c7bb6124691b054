"""The image trap. The user's image lies in the plane, and a point shows the spot where its orbit last crossed it."""

import functools

import numpy as np

from ...color import small_images
from ...color.display import to_linear
from ...graph import Complex, Real, Vector
from ...graph.bitmaps import Bitmap
from ...graph.maths import floor, fold, limit, maximum, select, smoothstep, stretch, texel, texel_alpha, turn
from ...parameters.configurable import Configurable
from ...parameters.kinds import Angle, Image, Number, Pair
from .escapes import Escape
from .orbits import Statistic
from .view import PLANE

SECTION = "Image"
_CROSSING = "image_crossing"  # a place on the bitmap. Until the orbit crosses it, that is a clear corner
_MARGIN = 2  # texels
_MIDDLE = 0.5 + 0.5j


class ImageTrap(Configurable):
    trap_image = Image("", "A picture or logo to scatter through the fractal", section=SECTION, label="Image")
    image_center = Pair(
        (0, 2.2),
        "Where the image lies. Its copies lie wherever an orbit leads there",
        section=SECTION,
        label="Center",
        parts=PLANE,
        limits=(-100, 100),
        slider=(-3, 3),
    )
    image_size = Number(1.9, "Its longer side", section=SECTION, label="Size", limits=(0.001, 100), slider=(0.1, 4))
    image_rotation = Angle(0, "Turns the image counter-clockwise", section=SECTION, label="Rotation")
    image_opacity = Number(1, "How much it hides the fractal", section=SECTION, label="Opacity", limits=(0, 1))
    image_clearance = Number(
        1.5,
        "In thousandths of the picture. Nearer to the set than this, copies are too small to see, and fade",
        section=SECTION,
        label="Clearance",
        limits=(0, 1000),
        slider=(0, 20),
    )

    def matters(self, name: str) -> bool:
        return name == "trap_image" or bool(self.trap_image)

    def statistics(self, counts_first: bool) -> dict[str, Statistic]:
        crossing = Statistic(
            lambda z, c: self._place(z) * self._is_hit(z),
            is_sum=True,
            memory=lambda z, c: 1 - self._is_hit(z),
            counts_first=counts_first,
        )
        return {_CROSSING: crossing} if self.trap_image else {}

    def copies(self, escape: Escape) -> tuple[Vector, Real]:
        """Their colour and their alpha. Four texels are blended here, since each engine filters in its own way."""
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
        """A fringe of the least alpha marks where blending reaches. So no copy is cut off along a texel's edge."""
        pixels = np.pad(small_images.pixels_of(self.trap_image), ((_MARGIN,), (_MARGIN,), (0,)))
        is_near = pixels[..., 3] > 0
        for axis in (0, 1):
            is_near = is_near | np.roll(is_near, 1, axis) | np.roll(is_near, -1, axis)
        pixels[..., 3] = np.maximum(pixels[..., 3], is_near)
        return Bitmap.of(pixels)

    def _place(self, z: Complex) -> Complex:
        width, height = self._bitmap.width, self._bitmap.height
        upright = (z - self.image_center) * (turn(-self.image_rotation) * (1 / self.image_size))
        side = max(width, height) - 2 * _MARGIN
        return limit(stretch(upright, complex(side / width, side / height)), 0.499) + _MIDDLE

    def _is_hit(self, z: Complex) -> Real:
        return select(texel_alpha(self._bitmap, self._place(z)) > 0, 1.0, 0.0)
