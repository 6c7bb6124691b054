"""Fits a fractal's colour inputs to its view as that changes, until the user sets them."""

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
    """Returns the parameters that are animated or linked, or differ from what we set, or else from the default."""
    given, definition, taken = Managed(pattern, PRESET), pattern.definition, pattern.taken_inputs
    values = recipes.declared_options(pattern) | {name: pattern.value(name) for name in pattern.inputs.keys() - taken}
    unusual = {
        name
        for name, value in values.items()
        if definition.parameters[name].parse(value) != definition.default_values[name]
    }
    return (taken | (unusual | given.changes.keys()) - given.untouched) - {"trap_image"}


def set_as_ours(pattern: GroupNode, values: dict[str, Any], also: Iterable[str] = ()) -> None:
    """Sets values and logs them as ours, so a later fit may change them. Those in `also` are only logged."""
    pattern.set_values(**values)
    Managed(pattern, PRESET).note([*values, *also])


def take_as_model(layer: Layer) -> None:
    """Stores the present view and colour inputs as the look that later fits should match."""
    pattern, declared = layer.pattern, layer.pattern.inputs
    names = (name for name in _MODELLED if name in declared and not pattern.socket(name).is_linked)
    layer.color_model = {name: declared[name].to_json(declared[name].parse(pattern.value(name))) for name in names}
    layer.needs_color_fit = False


def forget(layer: Layer) -> None:
    """Drops the stored look and any pending fit. Every value but a default then counts as the user's."""
    Managed(layer.pattern, PRESET).changes, layer.color_model, layer.needs_color_fit = {}, {}, False


def request_fit(layer: Layer) -> None:
    """Asks the next sync to fit the colours, once the layer has the iterations that it needs."""
    layer.needs_color_fit = layer.pattern.definition.fits_colors


def fit(layer: Layer) -> Steps:
    """Fits the colour inputs that the user has not set, if `request_fit` was called. Yields while the worker runs."""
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
