"""A preset's iterations follow its zoom, until the user sets them."""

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
    """Has the count follow the zoom, from the view and the count that the pattern has now."""
    initial = {name: pattern.value(name) for name in ("iterations", "zoom", "radius")}
    Managed(pattern, ITERATIONS).note(_COUNTS, before=initial)


def is_following(pattern: GroupNode) -> bool:
    is_untouched = pattern.definition.has_view and Managed(pattern, ITERATIONS).untouched == _COUNTS
    return is_untouched and not any(curves.is_taken(pattern.socket(name)) for name in _COUNTS)


def set_as_ours(pattern: GroupNode, count: int | None = None) -> None:
    """Sets the count as our own choice. By default it is the preset's."""
    initial = _starting_values(pattern)
    if (count := count or initial["iterations"]) != pattern.value("iterations"):
        pattern.set_iterations(count)
        Managed(pattern, ITERATIONS).note(_COUNTS, before=initial)


def fit(layer: Layer, shapes: list[Recipe]) -> Steps:
    """Gives the layer the count that the deepest of these views needs."""
    if not is_following(layer.pattern):
        return
    initial, identity, count = _starting_values(layer.pattern), layer.identity, None
    deepest = max(shapes, key=lambda recipe: depth_in_digits(recipe.parameters))
    if is_zoomed_past(deepest, deepest.replace(**initial)):
        count = yield from worker.remembered(needed_iterations, deepest.replace(iterations=initial["iterations"]))
    if is_following(pattern := Layer.find(identity).pattern):
        set_as_ours(pattern, count)


def _starting_values(pattern: GroupNode) -> dict[str, Any]:
    return Managed(pattern, ITERATIONS).changes["iterations"].before
