"""Adapting a built-in preset to where it is added. The user's own recipes stay as they are."""

import dataclasses
from typing import Any

from ...formats import recipes
from ...recipes.recipe import Recipe
from ...search.variations import showing_mask
from ...surface.finishes import BEVELLED_STYLES
from ..bpy_types import Owner
from ..model.stack import Layer
from . import auto_colors, auto_iterations


def is_ours(recipe: Recipe) -> bool:
    """Tells whether the recipe is a built-in preset itself, and not a file that holds the same values."""
    return any(recipe is preset for preset in recipes.presets().values())


def suited(recipe: Recipe, is_lit: bool, is_masked: bool = False, over: Owner | None = None) -> Recipe:
    """Returns a built-in preset adapted to lamps or to being cut out by its mask. Other recipes are unchanged.

    `over` is the material or world that it will lie on. If that has stars, the preset loses its own starfield.
    """
    if not is_ours(recipe):
        return recipe
    changes: dict[str, Any] = {}
    if is_lit and "lighting" in recipe.parameters:  # Painted light would be a second, wrong one.
        changes |= {"lighting": "flat", "speed": 0}
    if is_masked and "mask_level" in recipe.parameters:
        changes |= showing_mask(recipe)
    recipe = recipe.replace(**changes)
    has_backdrop = recipe.layers[1:] and recipe.layers[0].pattern == "starfield"
    if has_backdrop and any(layer.pattern.definition.has_stars for layer in Layer.all_in(over)):
        return dataclasses.replace(recipe, layers=recipe.layers[1:])
    return recipe


def bevelled(recipe: Recipe, style: str) -> Recipe:
    """Returns the recipe with a bevel on its fractals, if a finish in this style cuts their shapes out."""
    has_edge = any("bevelled" in layer.parameters for layer in recipe.layers)
    return recipe.replace(bevelled=True) if has_edge and style in BEVELLED_STYLES else recipe


def settle(layer: Layer) -> None:
    """Places a layer that is new from a preset in the scene, and makes its iterations and colours automatic."""
    make_automatic(layer)
    layer.host.place_preset(layer)


def make_automatic(layer: Layer) -> None:
    """Makes the iterations and the colours of a layer that is new from a preset follow its view."""
    pattern = layer.pattern
    auto_colors.set_as_ours(pattern, {}, also=pattern.definition.parameters)
    if pattern.definition.has_view:
        auto_iterations.start(pattern)
        auto_colors.take_as_model(layer)
