"""A camera as a shape sees it, and the part of space that such a camera can see."""

import itertools
import math
from typing import NamedTuple

import numpy as np

from ...backends.arrays import Array
from ...patterns.solid.ray_marcher import SENSOR

Triple = tuple[float, float, float]

RAY_SPACING = 4  # in pixels


class View(NamedTuple):
    """A perspective camera in a shape's own space. A depth is a multiple of `ahead`."""

    eye: Triple
    ahead: Triple  # toward the middle of the picture
    right: Triple  # what a step of one pixel adds to `ahead`
    up: Triple
    size: tuple[int, int]  # in pixels
    near: float = 1e-6  # the depth at which it begins to see

    @classmethod
    def toward(cls, eye: Triple, target: Triple, lens: float, size: tuple[int, int]) -> "View":
        """Builds an upright camera. `lens` is in millimetres, as for a ray-marched picture."""
        ahead = np.subtract(target, eye) / np.linalg.norm(np.subtract(target, eye))
        right = np.cross(ahead, (0, 1e-9, 1))
        right *= SENSOR / lens / max(size) / np.linalg.norm(right)
        return cls(eye, tuple(ahead), tuple(right), tuple(np.cross(right, ahead)), size)

    @property
    def axes(self) -> Array:
        """Returns the matrix that turns (x, y, 1), in pixels from the picture's middle, into a direction."""
        return np.array([self.right, self.up, self.ahead]).T

    def headings(self, x: Array, y: Array) -> Array:
        return self.axes @ np.stack([x, y, np.ones_like(x)])

    def pixel_at(self, places: Array) -> Array:
        """Returns the width that a pixel has at each place's distance from the eye, whether or not it is in view."""
        right, up, ahead = np.linalg.norm(self.axes, axis=0)
        distance = np.sqrt(np.square(places - np.array(self.eye)[:, None]).sum(0))
        return np.maximum(distance / ahead, self.near) * min(right, up)

    def pixel_near(self, middle: Array, half: Array) -> float:
        """Returns about the least width of a pixel on a shape with these bounds, or infinity if it is out of view."""
        whole = Sight(self, np.full(self.sparse_headings.shape[1:], np.inf))
        if not whole.touches(middle[:, None], np.array([math.hypot(*half)]))[0]:
            return math.inf
        away = self.eye - middle
        nearest = middle + away * min(half.max() / max(np.linalg.norm(away), 1e-30), 1)
        return float(self.pixel_at(nearest[:, None])[0])

    @property
    def sparse_headings(self) -> Array:
        """Returns a grid of rays a few pixels apart, with the shape (3, rows, columns). It covers the whole picture."""
        x, y = np.meshgrid(*(np.arange(0, side + RAY_SPACING, RAY_SPACING) - side / 2 for side in self.size))
        return self.headings(x.ravel(), y.ravel()).reshape(3, *x.shape)


class Sight:
    """The space that a view sees, given the depths at which its `sparse_headings` meet a surface."""

    def __init__(self, view: View, depths: Array) -> None:
        self._view, self._to_picture = view, np.linalg.inv(view.axes)
        # Level k of this pyramid holds the greatest depth in each square of 2**k gaps between rays.
        levels = [np.maximum.reduce([depths[1:, 1:], depths[1:, :-1], depths[:-1, 1:], depths[:-1, :-1]])]
        while max(levels[-1].shape) > 1:
            even = np.pad(levels[-1], [(0, side % 2) for side in levels[-1].shape], "edge")
            levels.append(even.reshape(len(even) // 2, 2, -1, 2).max((1, 3)))
        self._widths = np.array([each.shape[1] for each in levels])
        self._starts = np.cumsum([0, *(each.size for each in levels)])
        self._depths = np.concatenate([each.ravel() for each in levels])

    def touches(self, places: Array, radii: Array) -> Array:
        """Tells for each place whether the view may see any part of a ball around it."""
        view, reach = self._view, np.linalg.norm(self._to_picture, axis=1)[:, None] * radii
        x, y, depth = self._to_picture @ (places - np.array(view.eye)[:, None])
        nearest, farthest = np.maximum(depth - reach[2], view.near), np.maximum(depth + reach[2], view.near)
        is_seen, spans = depth + reach[2] > view.near, []
        for middle, half, side in zip((x, y), reach, view.size, strict=False):
            low = np.minimum((middle - half) / nearest, (middle - half) / farthest) + side / 2
            high = np.maximum((middle + half) / nearest, (middle + half) / farthest) + side / 2
            is_seen &= (high > 0) & (low < side)
            spans.append([(each.clip(0, side - 1) / RAY_SPACING).astype(np.int32) for each in (low, high)])
        (left, right), (bottom, top) = spans
        level = np.frexp(np.maximum(np.maximum(right - left, top - bottom) - 1, 0))[1].clip(0, len(self._widths) - 1)
        start, width = self._starts.take(level), self._widths.take(level)
        squares = (start + (row >> level) * width + (column >> level) for column, row in itertools.product(*spans))
        return is_seen & (nearest <= np.maximum.reduce([self._depths.take(each) for each in squares]))
