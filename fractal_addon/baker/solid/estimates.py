"""A shape's distance estimate in numpy, with the iterations that a camera calls for."""

import functools
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from ...backends.arrays import Array, Program
from ...graph import Real, Vector
from ...patterns.base import FLOAT32_EPSILON
from ...patterns.solid.shape import Shape
from ...recipes.layer import LayerRecipe
from .views import View

_ULPS_FOR_SINGLE = 50_000  # the float32 ulps that a picture must span, for the estimate to be computed in float32
_MOST_RAY_STEPS = 300
_HIT_PIXELS = 0.3


def shape_of(layer: LayerRecipe) -> Shape:
    """Returns the layer's shape, with the shortcuts that its values allow."""
    return layer.definition.of({**layer.parameters, **layer.definition.shortcuts(layer.parameters)}).part(Shape)


def bounds_of(shape: Shape, inputs: Mapping[str, Any]) -> tuple[Array, Array]:
    """Returns the middle of a shape's bounding box, and half of its size along each axis."""
    middle, half = Program.of(shape.bounds._asdict()).evaluate(inputs).values()
    return middle.ravel(), half.ravel()


@functools.lru_cache(16)
def _program(shape: Shape, is_single: bool) -> Program:
    outputs = {"gap": shape.close_distance(Vector.input("place"), Real.input("frame"))}
    return Program.of(outputs, ["place", "frame"], is_single=is_single)


class Estimate:
    """Calling it gives the estimate at some places, given what the picture's shorter side spans at each."""

    def __init__(self, layer: LayerRecipe) -> None:
        self.shape, self.inputs = shape_of(layer), layer.graph_inputs()
        self.middle, self.half = bounds_of(self.shape, self.inputs)
        self.ulp = float((abs(self.middle) + self.half).max()) * FLOAT32_EPSILON

    def __call__(self, places: Array, frames: Array) -> Array:
        program = _program(self.shape, bool(frames.min() > self.ulp * _ULPS_FOR_SINGLE))
        return np.nan_to_num(program.evaluate(self.inputs | {"place": places, "frame": frames})["gap"], copy=False)

    def depths(self, view: View, headings: Array) -> Array:
        """Returns the depth at which each of a view's rays meets the surface, or infinity."""
        found, lengths = np.full(headings.shape[1], np.inf), np.linalg.norm(headings, axis=0)
        rays, depths = np.arange(len(found)), np.full(len(found), view.near)
        farthest = math.dist(view.eye, self.middle) + math.hypot(*self.half)
        for _ in range(_MOST_RAY_STEPS):
            places = np.array(view.eye)[:, None] + headings[:, rays] * depths
            pixels, is_within = view.pixel_at(places), depths * lengths[rays] < farthest
            gaps = self(places, pixels * min(view.size)) - pixels * (_HIT_PIXELS / self.shape.distance_ratio)
            found[rays], goes_on = np.where(is_within, depths, np.inf), is_within & (gaps > 0)
            rays, depths = rays[goes_on], (depths + np.maximum(gaps, pixels) / lengths[rays])[goes_on]
            if not len(rays):
                break
        return found
