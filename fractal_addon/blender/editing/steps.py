"""A hybrid's list of steps. A step's values, keyframes, drivers and links move with it."""

import contextlib
from collections.abc import Sequence
from typing import Any

from ...errors import InputError
from ...patterns.solid.hybrids import FEWEST_STEPS, NO_STEP, NUMBERS, Chain, Link
from ...recipes.recipe import Recipe
from ...search.hybrids import fitted_reach
from ..model import managed, recipes
from ..model.stack import Layer
from ..nodes import rebinding
from ..nodes.descriptions import drafting
from ..scene import solids
from . import auto_colors


def links_of(layer: Layer) -> list[Link]:
    """Lists the layer's steps, in order. Only a hybrid has any."""
    return [link for chain in layer.pattern.definition.parts_of(Chain) for link in chain.links]


@drafting()
def arrange(layer: Layer, kept: Sequence[Link], added: str = NO_STEP) -> None:
    """Keeps these of a hybrid's steps, in this order, and then adds a step of the kind `added`."""
    if not FEWEST_STEPS <= len(kept) + (added != NO_STEP) <= len(NUMBERS):
        raise InputError(f"A hybrid has from {FEWEST_STEPS} to {len(NUMBERS)} steps.")
    pattern, shape = layer.pattern, layer.pattern.shape_node
    renamed: dict[str, str | None] = {name: None for link in links_of(layer) for name in link.names(link.number)}
    for number, link in enumerate(kept, 1):
        renamed |= zip(link.names(link.number), link.names(number), strict=True)
    options: dict[str, Any] = {}
    for number in NUMBERS[len(kept) :]:
        options |= {f"step{number}": added if number == len(kept) + 1 else NO_STEP, f"step{number}_times": 1}
    options |= {new: pattern.options[old] for old, new in renamed.items() if new and old in pattern.options}
    managed.rename(pattern, renamed)
    pattern.set_shape_tree(None)
    for group in filter(None, (pattern, shape)):
        inputs = {old: new for old, new in renamed.items() if old in group.inputs}
        with rebinding.renaming(group.node, inputs, group.own_socket):
            rebinding.forget(group.node, "step")  # What an earlier kind of step left would now go to the wrong one.
            group.set_options(**options)
    pattern.set_shape_tree(shape and shape.node.id_data)
    for link in links_of(layer)[len(kept) :]:
        pattern.set_values(**{each.name: each.default for each in link.inputs.values()})
    fit_reach(layer)


def fit_reach(layer: Layer) -> None:
    """Sets a hybrid's Reach so that it just holds the shape, unless the user has set it."""
    with contextlib.suppress(InputError):  # The user's nodes feed a value that cannot be read.
        is_free = "reach" not in auto_colors.set_by_user(layer.pattern)
        if is_free and (reach := fitted_reach(Recipe.alone(recipes.layer_recipe(layer)))):
            with solids.keeping_bounds(layer):
                auto_colors.set_as_ours(layer.pattern, {"reach": reach})
