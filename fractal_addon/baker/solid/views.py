"""A camera as a shape sees it, and the part of space that such a camera can see."""

import itertools
import math
from typing import NamedTuple

import numpy as np

from ...backends.arrays import Array

Triple = tuple[float, float, float]

RAY_SPACING = 4  # in pixels


class Outline(NamedTuple):
    """Where some balls lie in a picture."""

    is_in_view: Array
    nearest: Array  # the least depth of each
    spans: list[list[Array]]  # the first and the last pixel, across and then up


class View(NamedTuple):
    """A perspective camera in a shape's own space. A depth is a multiple of `ahead`."""

    eye: Triple
    ahead: Triple  # toward the middle of the picture
    right: Triple  # what a step of one pixel adds to `ahead`
    up: Triple
    size: tuple[int, int]  # in pixels
    near: float = 1e-6  # the depth at which it begins to see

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

    def outline(self, places: Array, radii: Array) -> "Outline":
        """Returns the part of the picture that a ball around each place may cover."""
        to_picture = np.linalg.inv(self.axes)
        reach = np.linalg.norm(to_picture, axis=1)[:, None] * radii
        x, y, depth = to_picture @ (places - np.array(self.eye)[:, None])
        nearest, farthest = np.maximum(depth - reach[2], self.near), np.maximum(depth + reach[2], self.near)
        is_in_view, spans = depth + reach[2] > self.near, []
        for middle, half, side in zip((x, y), reach, self.size, strict=False):
            low = np.minimum((middle - half) / nearest, (middle - half) / farthest) + side / 2
            high = np.maximum((middle + half) / nearest, (middle + half) / farthest) + side / 2
            is_in_view &= (high > 0) & (low < side)
            spans.append([each.clip(0, side - 1) for each in (low, high)])
        return Outline(is_in_view, nearest, spans)

    def pixel_near(self, middle: Array, half: Array) -> float:
        """Returns about the least width of a pixel on a shape with these bounds, or infinity if it is out of view."""
        if not self.outline(middle[:, None], np.array([math.hypot(*half)])).is_in_view[0]:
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
        self._view = view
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
        is_in_view, nearest, pixels = self._view.outline(places, radii)
        spans = [[(each / RAY_SPACING).astype(np.int32) for each in span] for span in pixels]
        (left, right), (bottom, top) = spans
        level = np.frexp(np.maximum(np.maximum(right - left, top - bottom) - 1, 0))[1].clip(0, len(self._widths) - 1)
        start, width = self._starts.take(level), self._widths.take(level)
        squares = (start + (row >> level) * width + (column >> level) for column, row in itertools.product(*spans))
        return is_in_view & (nearest <= np.maximum.reduce([self._depths.take(each) for each in squares]))
