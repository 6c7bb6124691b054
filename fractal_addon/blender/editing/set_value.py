"""Setting any parameter by the name and the text that the command line's --set takes."""

from typing import Any

import bpy

from ...errors import InputError, known_name, plain_name, quoted
from ...formats import sources
from ...parameters.kinds import Exponent
from ...recipes.parts import PARTS
from ...recipes.recipe import Recipe
from ...surface.blend_modes import Blending
from ...surface.regions import PAINTED
from ...surface.transforms import owner_of
from ..data import curves
from ..model import palettes, recipes
from ..model.stack import Layer
from ..nodes.group_node import GroupNode
from . import layers, limits, options, projectors, transforms, trap_images


def set_value(layer: Layer, given: str, text: str, notes: list[str]) -> Layer:
    """Sets the parameter `given`, such as "zoom", "2.zoom" or "finish.strength", from `text`.

    Returns the layer that a number in `given` chose, or else `layer`. Warnings are added to `notes`.
    """
    prefix, _, name = plain_name(given).rpartition(".")
    if prefix.isdecimal():
        if not 1 <= int(prefix) <= len(layer.stack.layers):
            raise InputError(f"There is no layer {prefix}. This stack has {len(layer.stack.layers)}.")
        layer, prefix = layer.stack.layers[int(prefix) - 1], ""
    before = Recipe.of(layer.pattern.kind_name).replace(**recipes.declared_options(layer.pattern))
    after = sources.read_with_changes(before, None, {f"{prefix}.{name}".lstrip("."): text}, notes)
    if prefix:
        _set_part(layer, known_name("part", prefix, PARTS), after)
    else:
        _set_layer(layer, known_name("parameter", name, after.parameters), after)
    return layer


def _set_layer(layer: Layer, name: str, after: Recipe) -> None:
    """Copies one parameter from the recipe `after` to the layer."""
    value, stack = after.parameters[name], layer.stack
    fixed = stack.host.pattern_values(after.layers[0], layer.space)
    if name in ("volume", "sliced") and fixed.get(name, value) != value:
        raise InputError(f"{quoted(name)} follows the kind of object here. Use Add Volume or Add Solid.")
    if name == "transforms" or owner_of(name):
        if reason := transforms.obstacle(layer):
            raise InputError(f"{reason}.")
        transforms.set_order(layer, after.parameters["transforms"])
    if name == "palette":
        palettes.write(layer, value)
    elif name == "cutout":
        _set_cutout(layer, value)
    elif name in Blending.declared():
        stack.host.check("blend")
        if name in ("where", "where_name"):
            _set_where(layer, name, value)
        else:
            layers.edit_blend(layer, lambda blend: _set_parameter(layer, blend, name, value))
    elif name == "trap_image":
        trap_images.put(layer, value)
    elif name != "transforms":
        _set_parameter(layer, layer.pattern, name, value)


def _set_part(layer: Layer, part: str, after: Recipe) -> None:
    """Copies the one value that the recipe `after` has in a part, such as "finish", to the layer's stack."""
    stack, obj = layer.stack, bpy.context.view_layer.objects.active
    ((name, value),) = getattr(after, part).items()
    if part == "projector" and obj and (place := projectors.place_of(stack, obj)):
        projectors.set_place(stack, obj, Recipe(after.layers).replace(**place | {f"projector.{name}": value}))
        return
    # Either name reaches a material's finish, whether that is the whole shader or an overlay.
    groups = [group for own, group in stack.host.parts() if own == part or {own, part} == {"finish", "overlay"}]
    group = next((group for group in groups if group and name in group.definition.parameters), None)
    if group is None:
        raise InputError(f"'{stack.host.title}' has no {part}.{name} to set.")
    if (part, name) == ("mapping", "size") and value and not group.definition.has_effect(name):
        _set_parameter(layer, group, "coordinates", "box")  # Only Box and World have a size in metres.
    _set_parameter(layer, group, name, group.definition.parameters[name].parse(value))
    if (part, name) == ("mapping", "size") and value:
        layers.set_options(layer, layer.pattern, seamless=True)
        group.set_values(fitted_like=0)


def _set_where(layer: Layer, name: str, value: str) -> None:
    """Sets the kind of the layer's Where, or the name of its vertex group or image."""
    if name == "where_name" and value and layer.where not in PAINTED:
        raise InputError("Only a vertex group or an image has a name. Set 'where' first.")
    kind, painted = (value, "") if name == "where" else (layer.where, value)
    limits.limit(layer, kind, painted, bpy.context.view_layer.objects.active)


def _set_cutout(layer: Layer, is_cut_out: bool) -> None:
    finish = layer.stack.finish
    if finish and "masked" in finish.options:
        options.change(layer, finish, "masked", is_cut_out)
    elif finish and "style" in finish.options and is_cut_out != layer.stack.is_cut_out:
        options.change(layer, finish, "style", "decal" if is_cut_out else "lit")
    elif is_cut_out != layer.stack.is_cut_out:
        raise InputError(f"'{layer.host.title}' has no finish that can be cut out.")


def _set_parameter(layer: Layer, group: GroupNode, name: str, value: Any) -> None:
    """Sets an option, a socket's value or both. Raises if the value would not last, or the host refuses it."""
    parameter = group.definition.parameters[name]
    if name in group.inputs and curves.is_taken(group.socket(name)):
        raise InputError(f"'{group.socket(name).name}' is keyed, driven or linked, so a value would not last.")
    if name == "coordinates" and not layer.host.accepts_coordinates(value):
        raise InputError(f"'{layer.host.title}' cannot take {value} coordinates.")
    if name in group.options:
        options.change(layer, group, name, parameter.to_option(value) if isinstance(parameter, Exponent) else value)
        if not isinstance(parameter, Exponent):  # The change may have removed the node, as it does an idle blend.
            return
    if name in group.definition.inputs:
        group.set_values(**{name: value})
