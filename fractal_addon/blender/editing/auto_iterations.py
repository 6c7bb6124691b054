"""Adjusts Iterations to the zoom of a layer that came from a preset, until the user sets it."""

from typing import Any

from ...baker import Steps, worker
from ...patterns.escape.view import depth_in_digits
from ...recipes.recipe import Recipe
from ...search.iterations import is_zoomed_past, needed_iterations
from ..data import curves
from ..model.managed import ITERATIONS, Managed
from ..model.stack import Layer
from ..nodes.group_node import GroupNode

_COUNTS = {"iterations", "iterations_per_zoom"}


def start(pattern: GroupNode) -> None:
    """Turns automatic iterations on, and stores the present Iterations, Zoom and Radius as the starting values."""
    initial = {name: pattern.value(name) for name in ("iterations", "zoom", "radius")}
    Managed(pattern, ITERATIONS).note(_COUNTS, before=initial)


def is_following(pattern: GroupNode) -> bool:
    """Tells whether Iterations is still automatic: the user has not set, animated or linked either count."""
    is_untouched = pattern.definition.has_view and Managed(pattern, ITERATIONS).untouched == _COUNTS
    return is_untouched and not any(curves.is_taken(pattern.socket(name)) for name in _COUNTS)


def set_as_ours(pattern: GroupNode, count: int | None = None) -> None:
    """Sets Iterations to `count`, or to its starting value, and keeps it automatic."""
    initial = _starting_values(pattern)
    if (count := count or initial["iterations"]) != pattern.value("iterations"):
        pattern.set_iterations(count)
        Managed(pattern, ITERATIONS).note(_COUNTS, before=initial)


def fit(layer: Layer, shapes: list[Recipe]) -> Steps:
    """Sets an automatic Iterations to what the deepest view in `shapes` needs. Yields while the worker runs."""
    if not is_following(layer.pattern):
        return
    initial, identity, count = _starting_values(layer.pattern), layer.identity, None
    deepest = max(shapes, key=lambda recipe: depth_in_digits(recipe.parameters))
    if is_zoomed_past(deepest, deepest.replace(**initial)):
        count = yield from worker.remembered(needed_iterations, deepest.replace(iterations=initial["iterations"]))
    if is_following(pattern := Layer.find(identity).pattern):
        set_as_ours(pattern, count)


def _starting_values(pattern: GroupNode) -> dict[str, Any]:
    """Returns the Iterations, Zoom and Radius that `start` stored."""
    return Managed(pattern, ITERATIONS).changes["iterations"].before
