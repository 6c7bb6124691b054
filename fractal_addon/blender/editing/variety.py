"""Keeps the path along which Vary moves a Julia set's constant safe for the present view."""

from ...baker import Steps, worker
from ...digests import digest
from ...errors import InputError
from ...recipes.recipe import Recipe
from ...search.morphs import oval_for
from ..model import managed, recipes
from ..model.stack import Layer

_VIEW = ("c", "center", "radius", "zoom", "power")
_AT_REST = ("vary", "grow", "detail")  # These would hide a flooded picture from the search.


def fit(layer: Layer) -> Steps:
    """Searches for a new path if Vary is in use and the view has changed. Yields while the worker runs."""
    pattern, identity = layer.pattern, layer.identity
    if not (pattern.definition.has_constant and "vary_path" in pattern.inputs and layer.varies):
        return
    try:
        recipe = Recipe.alone(recipes.layer_recipe(layer)).replace(**managed.values_before_animating(pattern))
    except InputError:  # The user's nodes feed it, so its view is unknown.
        return
    steady = [recipe.parameters[name] for name in _VIEW if name not in pattern.moving_inputs]
    view, has_a_path = digest(recipe.parameters["formula"], steady, size=8), any(recipe.parameters["vary_path"])
    if has_a_path and layer.varied_view in ("", view):  # With no view noted, the path came with the layer's recipe.
        layer.varied_view = view
        return
    if recipe.layers[0].outruns_float32:
        return
    plain = {name: pattern.definition.default_values[name] for name in filter(pattern.definition.uses, _AT_REST)}
    oval = yield from worker.call(oval_for, recipe.replace(**plain))
    layer = Layer.find(identity)
    layer.pattern.set_values(vary_path=oval.along)
    layer.varied_view = view
