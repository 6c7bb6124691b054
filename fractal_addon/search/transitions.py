"""A search for the way from one fractal to another of the same formula, through pictures that all have detail."""

import math
from typing import Any

import numpy as np

from ..patterns.escape.pattern import EscapeTime
from ..patterns.escape.view import depth_in_digits
from ..recipes.layer import LayerRecipe
from ..recipes.recipe import Recipe
from .morphs import Character

_ALIKE = ("formula", "power", "transforms", "flip")
_BENDS = (0, 0.2, -0.2, 0.4, -0.4, 0.7, -0.7)  # how far the constant's arc may stray, in lengths of its chord
_PROBES = (0.15, 0.3, 0.4, 0.5, 0.6, 0.7, 0.85)
STEPS = 48


def moved_inputs(start: LayerRecipe, end: LayerRecipe) -> list[str]:
    """Lists the inputs that lead from one layer's shape to the other's. It is empty unless they share a formula."""
    if not isinstance(start.definition, EscapeTime) or start.pattern != end.pattern:
        return []
    is_alike = all(start.parameters.get(name) == end.parameters.get(name) for name in _ALIKE)
    if not is_alike or any(each.outruns_float32 or each.definition.is_endless for each in (start, end)):
        return []
    pattern = start.definition
    names = [name for name in pattern.rule.inputs if name not in ("power", "root_spread", "escape_radius")]
    return [name for name in (*names, "center", "zoom", "rotation", "pan") if pattern.has_effect(name)]


def path(start: LayerRecipe, end: LayerRecipe) -> list[dict[str, Any]]:
    """Returns the values of `moved_inputs` at evenly spaced moments. Zoom is given for a Radius of 1."""
    if "c" not in moved_inputs(start, end) or start.parameters["c"] == end.parameters["c"]:
        return _path(start, end, 0)

    def detail(values: list[dict[str, Any]]) -> float:
        probes = (end.replace(**values[round(share * STEPS)], radius=1, cutout=False) for share in _PROBES)
        return sum(math.log(Character(Recipe.alone(each)).detail) for each in probes)

    return max((_path(start, end, bend) for bend in _BENDS), key=detail)


def _path(start: LayerRecipe, end: LayerRecipe, bend: float) -> list[dict[str, Any]]:
    before, after = start.graph_inputs(), end.graph_inputs()
    shares = 0.5 - np.cos(np.linspace(0, math.pi, STEPS + 1)) / 2
    # The view draws back to hold both places, or the whole set if that changes, and travels while it is wide.
    ends = depth_in_digits(start.parameters), depth_in_digits(end.parameters)
    travel = after["center"] - before["center"]
    widest = min(*ends, -math.log10(abs(travel) + 1e-30), 0 if before.get("c") != after.get("c") else math.inf)
    depths = np.interp(shares, (0, 1), ends)
    depths -= (sum(ends) / 2 - widest) * np.sin(shares * math.pi) * (widest < min(ends))
    strides = np.diff(shares) * 10 ** (depths.min() - np.maximum(depths[1:], depths[:-1]))
    travelled = np.append(0, np.cumsum(strides)) / strides.sum()
    found = []
    for share, depth, gone in zip(shares.tolist(), depths.tolist(), travelled.tolist(), strict=True):
        inputs = {name: start.inputs[name] for name in moved_inputs(start, end)}
        values = {
            name: each.between(start.parameters[name], end.parameters[name], share) for name, each in inputs.items()
        }
        values |= {"zoom": depth, "center": before["center"] + travel * gone}
        if "c" in values:
            values["c"] = before["c"] + (after["c"] - before["c"]) * complex(share, bend * math.sin(share * math.pi))
        found.append(values)
    return found
