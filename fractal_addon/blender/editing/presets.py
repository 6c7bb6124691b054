"""Adapting a built-in preset to where it is added. The user's own recipes stay as they are."""

import dataclasses
import itertools
from collections.abc import Mapping
from typing import Any

from ...formats import recipes
from ...patterns.sky.optics import Starry
from ...recipes.recipe import Recipe
from ...search.variations import showing_mask
from ...surface.finishes import BEVELLED_STYLES, GLOWING, IN_FRONT
from ..bpy_types import Owner
from ..model.stack import Layer, Stack
from . import auto_colors, auto_iterations, layers, skies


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
    has_stars = any(issubclass(layer.pattern.kind, Starry) for layer in Layer.all_in(over))
    return without_backdrop(recipe) if has_stars else recipe


def is_lit(stack: Stack) -> bool:
    """Tells whether lamps light a stack, so that a preset in it needs no painted light."""
    return stack.style not in GLOWING


def without_backdrop(recipe: Recipe) -> Recipe:
    """Returns the recipe without the starfield behind its subjects."""
    has_backdrop = recipe.layers[1:] and recipe.layers[0].pattern == "starfield"
    return dataclasses.replace(recipe, layers=recipe.layers[1:]) if has_backdrop else recipe


def on_a_ball(recipe: Recipe) -> Recipe:
    """Returns a planet's built-in preset as the surface of a ball, for lamps to light. Other recipes are unchanged."""
    *_, planet = subjects = without_backdrop(recipe).layers
    if not (is_ours(recipe) and planet.definition.is_sunlit) or subjects[1:]:
        return recipe
    finish = {"style": "relief", "roughness": 0.65, "glow": float(planet.parameters["terrain"] == "lava")}
    return dataclasses.replace(
        Recipe.alone(planet.replace(globe=True, spin_speed=0)), title=recipe.title, finish=finish
    )


def blend_in(below: Layer, recipe: Recipe) -> Layer:
    """Adds the recipe's layers to a stack, above the layer `below`, and returns the top one.

    A built-in subject goes behind the nearer ones, such as planets, that it would otherwise cover.
    """
    stack = below.stack
    added = suited(recipe, is_lit(stack), over=below.owner)
    new = (without_backdrop(added) if is_ours(recipe) and stack.style == IN_FRONT else added).laid_on_top()
    layers.check_room(stack, new)
    if not below.pattern.node.label and len(stack.layers) == 1:
        below.pattern.node.label = below.owner.name
    layer, together = below, []
    for each in new:
        together.append(layer := layers.add(layer, each))
        under = stack.layers[: stack.layers.index(layer)]
        if is_ours(recipe) and each.definition.is_placeable:
            is_nearer = [other.pattern.definition.nearness > each.definition.nearness for other in reversed(under)]
            if nearer := list(itertools.takewhile(bool, is_nearer)):
                layers.move(layer, -len(nearer))
        if is_ours(recipe):
            settle(layer)
    layers.mark_as_company(together)
    return layer


def bevelled(recipe: Recipe, style: str) -> Recipe:
    """Returns the recipe with a bevel on its fractals, if a finish in this style cuts their shapes out."""
    has_edge = any("bevelled" in layer.parameters for layer in recipe.layers)
    return recipe.replace(bevelled=True) if has_edge and style in BEVELLED_STYLES else recipe


def staging_of(layer: Layer) -> dict[str, Any]:
    """Returns the values that the next preset takes over from this layer, such as a sky's place and date."""
    pattern = layer.pattern
    names = set(pattern.definition.staging) & (auto_colors.set_by_user(pattern) | {"place"} & pattern.inputs.keys())
    return {
        name: pattern.options[name] if name in pattern.options else pattern.value(name)
        for name in names - pattern.taken_inputs
    }


def settle(layer: Layer, staging: Mapping[str, Any] | None = None) -> None:
    """Places a layer that is new from a preset in the scene, and makes its iterations and colours automatic.

    `staging` is that of the layer that it replaces.
    """
    pattern = layer.pattern
    make_automatic(layer)
    layer.host.place_preset(layer)
    own = set(pattern.definition.staging) - pattern.taken_inputs
    kept = {name: value for name, value in (staging or {}).items() if name in own}
    pattern.set_options(**{name: value for name, value in kept.items() if name in pattern.options})
    pattern.set_values(**{name: value for name, value in kept.items() if name in pattern.inputs})
    skies.meet_the_sun(layer)


def make_automatic(layer: Layer) -> None:
    """Makes the iterations and the colours of a layer that is new from a preset follow its view."""
    pattern = layer.pattern
    auto_colors.set_as_ours(pattern, {}, also=pattern.definition.parameters)
    if pattern.definition.has_view:
        auto_iterations.start(pattern)
        auto_colors.take_as_model(layer)
