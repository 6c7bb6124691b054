"""A hybrid's list of steps. A step's values, keyframes, drivers and links move with it."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

from ...errors import InputError
from ...patterns.solid.hybrids import FEWEST_STEPS, NO_STEP, NUMBERS, Chain, Link
from ...recipes.recipe import Recipe
from ...search.hybrids import fitted_reach
from ..bpy_types import Socket
from ..model import managed, recipes
from ..model.stack import Layer
from ..nodes import rebinding
from ..nodes.descriptions import drafting
from ..nodes.group_node import GroupNode
from ..scene import solids
from . import auto_colors


def links_of(layer: Layer) -> list[Link]:
    """Lists the layer's steps, in order. Only a hybrid has any."""
    return _links_in(layer.pattern)


def _links_in(group: GroupNode) -> list[Link]:
    return Chain.of(group.options).links if "step1" in group.options else []


@drafting()
def arrange(layer: Layer, kept: Sequence[Link], added: str = NO_STEP) -> None:
    """Keeps these of a hybrid's steps, in this order, and then adds a step of the kind `added`."""
    if not FEWEST_STEPS <= len(kept) + (added != NO_STEP) <= len(NUMBERS):
        raise InputError(f"A hybrid has from {FEWEST_STEPS} to {len(NUMBERS)} steps.")
    pattern = layer.pattern
    renamed: dict[str, str | None] = {name: None for link in links_of(layer) for name in link.names(link.number)}
    for number, link in enumerate(kept, 1):
        renamed |= zip(link.names(link.number), link.names(number), strict=True)
    options: dict[str, Any] = {}
    for number in NUMBERS[len(kept) :]:
        options |= {f"step{number}": added if number == len(kept) + 1 else NO_STEP, f"step{number}_times": 1}
    options |= {new: pattern.options[old] for old, new in renamed.items() if new and old in pattern.options}
    managed.rename(pattern, renamed)
    for group in _each_apart(pattern):
        inputs = {old: new for old, new in renamed.items() if old in group.inputs}
        with rebinding.renaming(group.node, inputs, group.own_socket):
            group.set_options(**options)
    for link in links_of(layer)[len(kept) :]:
        pattern.set_values(**{each.name: each.default for each in link.inputs.values()})
    _fit_reach(layer)


@drafting()
def set_option(layer: Layer, name: str, value: Any) -> None:
    """Sets a step's kind or its Times. A kind's own values and keyframes wait until a step has that kind again."""

    def own_sockets(group: GroupNode) -> dict[str, Socket]:
        links = [link for link in _links_in(group) if f"step{link.number}" == name]
        return {
            f"{group.options[name]} step's {own}": group.own_socket(link.inputs[own].name)
            for link in links
            for own in link.kind.inputs
        }

    for group in _each_apart(layer.pattern):
        for parked in (leaving := own_sockets(group)):
            rebinding.forget(group.node, parked)
        rebinding.park(group.node, leaving)
        group.set_options(**{name: value})
        rebinding.restore(group.node, own_sockets(group))
    _fit_reach(layer)


def _each_apart(pattern: GroupNode) -> Iterator[GroupNode]:
    """Yields the pattern's node and any solid's Shape node. Meanwhile no driver joins the two."""
    shape = pattern.shape_node
    pattern.set_shape_tree(None)
    yield from filter(None, (pattern, shape))
    pattern.set_shape_tree(shape and shape.node.id_data)


def _fit_reach(layer: Layer) -> None:
    """Sets a hybrid's Reach so that it just holds the shape, unless the user has set it."""
    with contextlib.suppress(InputError):  # The user's nodes feed a value that cannot be read.
        is_free = "reach" not in auto_colors.set_by_user(layer.pattern)
        if is_free and (reach := fitted_reach(Recipe.alone(recipes.layer_recipe(layer)))):
            with solids.keeping_bounds(layer):
                auto_colors.set_as_ours(layer.pattern, {"reach": reach})
