"""A search for the way from one fractal to another of the same formula, through pictures that all have detail."""

import math
from typing import Any

import numpy as np

from ..backends.arrays import Array, Program
from ..graph import Complex, Real
from ..patterns.escape.pattern import EscapeTime
from ..patterns.escape.view import depth_in_digits
from ..recipes.layer import LayerRecipe

_ALIKE = ("formula", "power", "transforms", "flip")
_STRAYS, _FARTHEST = 48, 0.8  # the constants that are tried on each side of the straight way, and how far they reach
_MOST_STEPS = 100
_FLOODING, _STIFFNESS = 6, 12  # the weights, in a path's cost, of a set's interior and of a sideways step
_MOMENTS = 49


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


def _constants(start: LayerRecipe, end: LayerRecipe, shares: Array) -> Array:
    """Returns a smooth way from one Julia constant to another, on which the set neither floods nor crumbles.

    Every constant on a grid across the straight way is tried on a few points, and the cheapest path through it wins.
    """
    first, last = (each.graph_inputs()["c"] for each in (start, end))
    strays = np.linspace(-_FARTHEST, _FARTHEST, 2 * _STRAYS + 1)
    grid = first + (last - first) * (shares[:, None] + strays * 1j)
    assert isinstance(end.definition, EscapeTime)
    orbit = end.definition.counting.run(Complex.input("point"), Complex.of(1), Real.of(_MOST_STEPS))
    points = (np.linspace(-1.1, 1.17, 7) + np.linspace(-0.9, 0.97, 7)[:, None] * 1j).ravel()
    given = {"c": np.repeat(grid, len(points)), "point": np.tile(points, grid.size)}
    steps = Program.of({"steps": orbit.steps}, list(given)).evaluate(end.graph_inputs() | given)["steps"]
    steps = steps.reshape(*grid.shape, -1)
    looks = np.stack([np.log(steps).mean(-1), (steps >= _MOST_STEPS).mean(-1) * _FLOODING], -1)
    wanted = looks[0, _STRAYS] + (looks[-1, _STRAYS] - looks[0, _STRAYS]) * shares[:, None]
    costs = np.square(looks - wanted[:, None]).sum(-1)

    totals, choices = np.where(np.arange(len(strays)) == _STRAYS, 0, np.inf), []
    for row in costs[1:]:
        options = totals + np.square(strays[:, None] - strays) * _STIFFNESS
        totals = options.min(1) + row
        choices.append(options.argmin(1))
    taken = [_STRAYS]
    for row in reversed(choices):
        taken.append(row[taken[-1]])
    return grid[np.arange(len(shares)), taken[::-1]]


def path(start: LayerRecipe, end: LayerRecipe) -> list[dict[str, Any]]:
    """Returns the values of `moved_inputs` at evenly spaced moments. Zoom is given for a Radius of 1."""
    before, after = start.graph_inputs(), end.graph_inputs()
    shares = 0.5 - np.cos(np.linspace(0, math.pi, _MOMENTS)) / 2
    # The view draws back to hold both places, or the whole set if that changes, and travels while it is wide.
    ends = depth_in_digits(start.parameters), depth_in_digits(end.parameters)
    travel = after["center"] - before["center"]
    widest = min(*ends, -math.log10(abs(travel) + 1e-30), 0 if before.get("c") != after.get("c") else math.inf)
    depths = np.interp(shares, (0, 1), ends)
    depths -= (sum(ends) / 2 - widest) * np.sin(shares * math.pi) * (widest < min(ends))
    strides = np.diff(shares) * 10 ** (depths.min() - np.maximum(depths[1:], depths[:-1]))
    travelled = np.append(0, np.cumsum(strides)) / strides.sum()
    inputs, found = {name: start.inputs[name] for name in moved_inputs(start, end)}, []
    for share, depth, gone in zip(shares.tolist(), depths.tolist(), travelled.tolist(), strict=True):
        values = {
            name: each.between(start.parameters[name], end.parameters[name], share) for name, each in inputs.items()
        }
        values |= {"zoom": depth, "center": before["center"] + travel * gone}
        found.append(values)
    if "c" not in found[0]:
        return found
    return [values | {"c": c} for values, c in zip(found, _constants(start, end, shares).tolist(), strict=True)]
