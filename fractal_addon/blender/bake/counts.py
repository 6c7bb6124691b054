"""A preset's iterations follow its zoom, until the user sets them."""

import json

from ...backends.nodes.sockets import ITERATIONS
from ...baker import Steps, worker
from ...patterns.escape.view import depth_in_digits
from ...recipes.recipe import Recipe
from ...search.iterations import is_zoomed_past, needed_iterations
from ..animation import curves
from ..groups.group_node import GroupNode
from ..material.look import Look

_RECORD = "fractal_iterations"  # on the node: the preset's count and view, and the count that we last gave it
_PER_ZOOM = "iterations_per_zoom"


def follow_zoom(pattern: GroupNode) -> None:
    """From the view and the count that it has now."""
    count, view = pattern.value(ITERATIONS), {name: pattern.value(name) for name in ("zoom", "radius")}
    record = {"least": count, "view": view, "given": [count, pattern.value(_PER_ZOOM)]}
    pattern.node[_RECORD] = json.dumps(record)


def follows_zoom(pattern: GroupNode) -> bool:
    sockets = [pattern.socket(name) for name in (ITERATIONS, _PER_ZOOM)]
    if any(each.is_linked or curves.is_animated(each) for each in sockets):
        return False
    return json.loads(pattern.node.get(_RECORD, "{}")).get("given") == [each.default_value for each in sockets]


def give(pattern: GroupNode, count: int | None = None) -> None:
    """By default, the preset's own."""
    record = json.loads(pattern.node[_RECORD])
    if (count := count or record["least"]) != record["given"][0]:
        record["given"][0] = count
        pattern.node[_RECORD] = json.dumps(record)
        pattern.set_iterations(count)


def fit(look: Look, moments: list[Recipe]) -> Steps:
    """To the deepest of them."""
    if not follows_zoom(look.pattern):
        return
    record, identity, count = json.loads(look.pattern.node[_RECORD]), look.identity, None
    deepest = max(moments, key=lambda recipe: depth_in_digits(recipe.parameters))
    if is_zoomed_past(deepest, deepest.replace(**record["view"])):
        count = yield from worker.remembered(needed_iterations, deepest.replace(iterations=record["least"]))
    if follows_zoom(pattern := Look.find(identity).pattern):
        give(pattern, count)
