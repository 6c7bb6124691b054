"""The rules by which the frames of a zoom share orbits: what they must have in common, and what may differ."""

import functools
import math
from typing import Any, NamedTuple

import numpy as np

from ...graph import input_names
from ...patterns.base import FLAT, Sample
from ...patterns.escape.pattern import Painted
from ...patterns.escape.view import depth_in_digits
from ...recipes.layer import LayerRecipe
from ...recipes.picture import Kind
from ..image.job import Job
from ..image.probe import Orbits

_MAY_CHANGE = {"zoom", "radius", "rotation"}
_COUNTS = {"iterations", "iterations_per_zoom"}


class Viewpoint(NamedTuple):
    """The zoom, orientation and iteration limit with which one frame shows the shared orbits."""

    depth: float  # minus the natural logarithm of the picture's shorter side
    rotation: float  # in radians
    is_flipped: bool
    most_steps: int

    @classmethod
    def of(cls, layer: LayerRecipe) -> "Viewpoint":
        values = layer.parameters
        depth = depth_in_digits(values) * math.log(10) - math.log(2)
        return cls(depth, math.radians(values["rotation"]), values["flip"], layer.most_steps)

    def adapt_orbits(self, orbits: Orbits, depth: float, count: int) -> Orbits:
        """Returns shared orbits as this viewpoint would have computed them.

        The orbits come from an unrotated view at `depth`, whose iteration limit `count` is no lower than this one's.
        Their derivatives are scaled and rotated, and a point that escaped after this limit counts as interior.
        """
        seen = dict(orbits)
        if count > self.most_steps:
            seen["escaped"] = orbits["escaped"] & (orbits["steps"] <= self.most_steps)
        turn = self.rotation if self.is_flipped else -self.rotation
        across, up = (math.exp(depth - self.depth) * part(turn) for part in (math.cos, math.sin))
        for name in (name.removesuffix("_dx") for name in orbits if name.endswith("_dx")):
            dx, dy = orbits[f"{name}_dx"], orbits.get(f"{name}_dy")
            if dy is None:
                seen[f"{name}_dx"] = dx * np.asarray(complex(across, up), dx.dtype)
            else:
                seen |= {f"{name}_dx": dx * across + dy * up, f"{name}_dy": dy * across - dx * up}
        return seen


def depends_on_viewpoint(name: str) -> bool:
    """Tells whether an orbit's value of this name differs from one viewpoint to another."""
    return name == "escaped" or name.endswith(("_dx", "_dy"))


def unrotated_layer(layer: LayerRecipe, depth: float, count: int) -> LayerRecipe:
    """Returns the layer with no rotation, at this depth, and with a fixed iteration limit."""
    return layer.replace(radius=0.5, zoom=depth / math.log(10), rotation=0, iterations=count, iterations_per_zoom=0)


def orbit_sharing_key(job: Job) -> object:
    """Returns a key that is equal for frames that can share their orbits, or None if this frame cannot share them."""
    picture = job.picture
    if len(picture.recipe.layers) != 1 or len(picture.layers) != 1 or picture.kind is Kind.COUNTS:
        return None
    (drawn,) = picture.layers
    pattern, layer = drawn.pattern, drawn.layer
    if not (isinstance(pattern, Painted) and job.whole.is_adaptive and picture.projection == FLAT):
        return None
    is_moved = any(layer.parameters["pan"]) or job.middle != [0.5, 0.5] or pattern.is_warped(layer.parameters)
    # The slope of an interior colouring, and the steps that a deep view leaves out of its statistics, differ by frame.
    is_framed = pattern.interior or (job.is_ranged and pattern.iteration.has_lasting)
    if is_moved or is_framed or pattern.formula.needs_clamps:
        return None
    shallow: Any = pattern.of(pattern.options | {"deep": False})
    read, free = _orbit_inputs(shallow), _MAY_CHANGE | (set() if pattern.painting.reads_last_state else _COUNTS)
    values = {name: layer.parameters[name] for name, each in layer.inputs.items() if each.symbol in read - free}
    request, finish = job.request | {"time": job.request["time"] * ("time" in read)}, picture.finish
    return layer.pattern, shallow.options, values, request, finish and finish.subject.options


@functools.lru_cache(16)
def _orbit_inputs(pattern: Painted) -> set[str]:
    """Returns the names of the inputs that the pattern's orbits depend on."""
    return input_names(*pattern.ending(Sample.inputs()).values())
