"""Changing an option, and whatever else must follow it."""

import contextlib
from typing import Any

import bpy

from ...baker.image.job import Job
from ...errors import InputError
from ...patterns.base import SOLID
from ...recipes.layer import LayerRecipe
from ...recipes.recipe import Recipe
from ..groups.group_node import GroupNode
from ..scene import fitting, slots
from . import displacing, layers, overlays, projectors, reading, skies
from .building import SEAMLESS_BY_ITSELF, blend_a_veil
from .look import Look


def change(look: Look, group: GroupNode, name: str, value: Any) -> None:
    """As the panels do."""
    if group.options.get(name) == value:
        return
    if name == "coordinates" and any(_cannot_lie(value, each) for each in look.layers):
        return
    if name == "formula":
        _check_depth(look, value)
    if name == "hold_background" and value:
        look.pattern.set_values(background_offset=look.pattern.socket("offset").default_value)
    obj = bpy.context.view_layer.objects.active
    obj = obj if obj and slots.holds(obj, look.owner) else None
    layers.set_options(look, group, **{name: value})
    if name == "displace" and obj:
        displacing.fit(look, obj)
    if name == "any_lens":
        skies.follow_lens(look)
    if name == "fade_edges":
        for each in look.layers:
            each.pattern.set_options(fade_edges=value)
        if value and look.shading and look.shading.options.get("style") == "emissive":  # or it would fade to black
            change(look, look.shading, "style", "veil")
    if name == "style":
        blend_a_veil(look)
    if name == "seamless":
        look.pattern.node.pop(SEAMLESS_BY_ITSELF, None)
    if name == "coordinates":
        projectors.follow(look, obj)
        _refit(look, obj)
    overlays.follow(look)
    displacing.follow(look)


def _cannot_lie(coordinates: str, look: Look) -> bool:
    """A live solid's colours must stay on its shape, and a flat pattern fills no space."""
    return bool(look.pattern.twin) or (coordinates == SOLID and SOLID not in look.pattern.subject.spaces)


def fit_anew(look: Look, objects: list[Any]) -> None:
    """Gives it the mapping that suits these objects as they are now."""
    mapping = look.mapping
    assert mapping is not None
    mapping.upgrade()
    stack = Recipe(tuple(LayerRecipe.of(each.pattern.kind_name) for each in look.layers))
    values = fitting.mapping_for(stack, objects, bpy.context)
    layers.set_options(look, mapping, coordinates=values["coordinates"], profile=values.get("profile", ()))
    projectors.follow(look, None)
    mapping.set_values(fitted_to=values.get("fitted_to", 1), repeat=True)
    fitting.set_sizes(mapping, values)
    if "block_size" in values:
        mapping.set_values(block_size=values["block_size"])
    if values.get("seamless") or not look.pattern.node.get(SEAMLESS_BY_ITSELF):
        layers.set_options(look, look.pattern, seamless=bool(values.get("seamless")))
    mapping.node[reading.AS_FITTED] = reading.state_of(mapping)


def _check_depth(look: Look, formula: str) -> None:
    """It raises if the formula could not draw the present view."""
    shape = None
    with contextlib.suppress(InputError):  # the user's nodes feed it, so its view is unknown
        shape = reading.shape(look)
    if shape:
        Job(shape.replace(formula=formula))


def _refit(look: Look, obj: Any) -> None:
    """A cylinder or a curve means nothing until it is measured. Values that the user has not set follow too."""
    mapping = look.mapping
    assert mapping is not None
    coordinates = mapping.options["coordinates"]
    if obj is None:
        return
    values = fitting.fitted_as(coordinates, obj, bpy.context)
    before = {name: mapping.value(name) for name in fitting.SIZES if not mapping.socket(name).is_linked}
    if is_untouched := mapping.node.get(fitting.FITTED_SIZES) == str(before):
        fitting.set_sizes(mapping, values)
    if "block_size" in values:
        mapping.set_values(block_size=values["block_size"], fit=True)
    mapping.set_options(profile=values.get("profile", ()))
    if "fitted_to" in values and (is_untouched or coordinates == "cylinder"):
        mapping.set_values(fitted_to=values["fitted_to"])
    if coordinates in ("cylinder", "curve"):
        layers.set_options(look, look.pattern, seamless=True)
