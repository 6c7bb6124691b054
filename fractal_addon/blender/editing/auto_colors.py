"""Colours that follow a fractal's view, until the user sets them."""

from collections.abc import Iterable
from typing import Any

from ...baker import Steps, worker
from ...errors import InputError
from ...search.colors import FITTED, fitted_color_values
from ..model import recipes
from ..model.managed import PRESET, Managed
from ..model.stack import Layer
from ..nodes.group_node import GroupNode

_MODELLED = ("center", "radius", "zoom", "pan", "rotation", "iterations", "iterations_per_zoom", "c", *FITTED)


def set_by_user(pattern: GroupNode) -> set[str]:
    """Returns the parameters that differ from what we gave them, or from their defaults where we gave nothing."""
    given, definition, taken = Managed(pattern, PRESET), pattern.definition, pattern.taken_inputs
    values = recipes.declared_options(pattern) | {name: pattern.value(name) for name in pattern.inputs.keys() - taken}
    unusual = {
        name
        for name, value in values.items()
        if definition.parameters[name].parse(value) != definition.default_values[name]
    }
    return (taken | (unusual | given.changes.keys()) - given.untouched) - {"trap_image"}


def set_as_ours(pattern: GroupNode, values: dict[str, Any], also: Iterable[str] = ()) -> None:
    """Sets values as our own choice. The parameters in `also` count as ours too, as they are."""
    pattern.set_values(**values)
    Managed(pattern, PRESET).note([*values, *also])


def take_as_model(layer: Layer) -> None:
    """Has other views fitted to look as this one does."""
    pattern, declared = layer.pattern, layer.pattern.inputs
    names = (name for name in _MODELLED if name in declared and not pattern.socket(name).is_linked)
    layer.color_model = {name: declared[name].to_json(declared[name].parse(pattern.value(name))) for name in names}
    layer.needs_color_fit = False


def forget(layer: Layer) -> None:
    Managed(layer.pattern, PRESET).changes, layer.color_model, layer.needs_color_fit = {}, {}, False


def request_fit(layer: Layer) -> None:
    """Has the colours fitted at the next sync, once the layer has the iterations that it needs."""
    layer.needs_color_fit = layer.pattern.definition.fits_colors


def fit(layer: Layer) -> Steps:
    """Fits the colours, if that has been requested."""
    if not layer.needs_color_fit:
        return
    pattern, identity = layer.pattern, layer.identity
    try:
        (recipe,) = recipes.pattern_recipe(layer).layers
    except InputError:  # The user's nodes feed it, so its view is unknown.
        return
    modelled = {name: value for name, value in layer.color_model.items() if recipe.takes(name)}
    model = recipe.replace(**modelled) if modelled else None
    changes = yield from worker.run(
        fitted_color_values, recipe, model, set_by_user(pattern) | (FITTED - pattern.inputs.keys())
    )
    layer = Layer.find(identity)
    set_as_ours(layer.pattern, {name: changes[name] for name in changes.keys() - set_by_user(layer.pattern)})
    layer.needs_color_fit = False


def fitted_values(pattern: GroupNode) -> dict[str, Any]:
    """Returns the values that a fit may change."""
    return {name: pattern.value(name) for name in (FITTED & pattern.inputs.keys()) - set_by_user(pattern)}
