"""Changing an option as the panels do, with whatever else must follow it."""

import contextlib
from typing import Any

import bpy
import numpy as np

from ...baker.image.job import Job
from ...errors import InputError
from ...patterns.solid.hybrids import Chain
from ...recipes.layer import LayerRecipe
from ...recipes.recipe import Recipe
from ...surface.finishes import BEVELLED_STYLES, Shading
from ..bpy_types import Object
from ..model import recipes
from ..model.stack import Layer
from ..nodes.descriptions import drafting
from ..nodes.group_node import GroupNode
from ..scene import mapping_fit, slots
from . import layers, projectors, skies, steps


@drafting()
def change(layer: Layer, group: GroupNode, name: str, value: Any) -> None:
    """Sets an option on `group`, one of the layer's nodes, and updates what depends on it."""
    stack, obj = layer.stack, bpy.context.view_layer.objects.active
    obj = obj if obj and slots.holds(obj, layer.owner) else None
    if group.options.get(name) == value or (name == "coordinates" and not stack.host.accepts_coordinates(value)):
        return
    if name in vars(Chain):
        steps.set_option(layer, name, value)
        return
    if name == "formula":
        _check_depth(layer, value)
    if name == "hold_background" and value:
        layer.pattern.set_values(background_offset=layer.pattern.socket("offset").default_value)
    if name == "face":
        group.set_values(**skies.values_to_face(layer, value))
    layers.set_options(layer, group, **{name: value})
    if name == "style" and value in BEVELLED_STYLES:
        for each in (each for each in stack.layers if "bevelled" in each.pattern.options):
            layers.set_options(each, each.pattern, bevelled=True)
    if name == "displace" and obj:
        _fit_displacement(group, obj)
    if name == "any_lens":
        stack.host.follow_camera(layer)
    if name == "fade_edges":
        for each in stack.layers:
            each.pattern.set_options(fade_edges=value)
        if value and stack.finish and stack.finish.options.get("style") == "emissive":  # It would fade to black.
            change(layer, stack.finish, "style", "veil")
    if name == "seamless":
        layer.is_seamless_by_preset = False
    if name == "coordinates":
        projectors.follow(layer, obj)
        group.set_values(fitted_like=0)  # What the user chooses holds for every object.
        if obj:
            _fit_coordinates(layer, group, obj)
    stack.host.follow_options()


@drafting()
def fit_mapping(layer: Layer, objects: list[Object]) -> None:
    """Gives the stack the mapping that suits these objects as they are now."""
    patterns = Recipe(tuple(LayerRecipe.of(each.pattern.kind_name) for each in layer.stack.layers))
    values = mapping_fit.mapping_for(patterns, objects, bpy.context)
    mapping = layer.stack.mapping
    assert mapping is not None
    mapping.upgrade()
    layers.set_options(layer, mapping, coordinates=values["coordinates"], profile=values.get("profile", ()))
    projectors.follow(layer, None)
    mapping.set_values(fitted_to=values.get("fitted_to", 1), repeat=True, size=0)
    mapping_fit.set_sizes(mapping, values)
    if "block_size" in values:
        mapping.set_values(block_size=values["block_size"])
    if values.get("seamless") or not layer.is_seamless_by_preset:
        layers.set_options(layer, layer.pattern, seamless=bool(values.get("seamless")))


def _check_depth(layer: Layer, formula: str) -> None:
    """Raises if the formula could not draw the present view."""
    shape = None
    with contextlib.suppress(InputError):  # The user's nodes feed it, so its view is unknown.
        shape = recipes.shape(layer)
    if shape:
        Job(shape.replace(formula=formula))


def _fit_displacement(finish: GroupNode, obj: Object) -> None:
    """Scales the default distance, which suits an object two units across, to this object."""
    default = Shading.displacement.default
    if "displacement" not in finish.taken_inputs and finish.value("displacement") == default:
        size = np.ptp(np.array(obj.bound_box), axis=0).max()
        finish.set_values(displacement=float(f"{default * size / 2:.2g}") or default)


def _fit_coordinates(layer: Layer, mapping: GroupNode, obj: Object) -> None:
    """Fits newly chosen coordinates to the object. Sizes that the user has set stay as they are."""
    coordinates = mapping.options["coordinates"]
    values = mapping_fit.fitted_as(coordinates, obj, bpy.context)
    if is_untouched := mapping_fit.has_fitted_sizes(mapping):
        mapping_fit.set_sizes(mapping, values)
    if "block_size" in values:
        mapping.set_values(block_size=values["block_size"], fit=True)
    if "size" in values and not mapping.value("size"):
        mapping.set_values(size=values["size"])
    mapping.set_options(profile=values.get("profile", ()))
    if "fitted_to" in values and (is_untouched or coordinates == "cylinder"):
        mapping.set_values(fitted_to=values["fitted_to"])
    if coordinates in ("cylinder", "curve", "world"):
        layers.set_options(layer, layer.pattern, seamless=True)
