"""What a stack or a layer draws, read from its nodes as a recipe."""

import dataclasses
import math
from collections.abc import Collection, Iterable
from typing import Any

from ...backends.arrays.lookup3 import object_random
from ...baker.image.snapshots import Snapshot
from ...errors import InputError
from ...patterns.base import VOLUME
from ...patterns.controls import MOVERS
from ...recipes.layer import LayerRecipe
from ...recipes.recipe import Recipe
from ...surface.finishes import FinishInputs
from ...surface.mappings import Mapping
from ...surface.unlit import unlit
from ..bpy_types import Object
from ..data import cameras, scratch, uniforms
from ..data.links import source_of
from ..nodes.group_node import GroupNode
from . import framing, palettes, parts, wiring
from .stack import Layer, Stack

# An unreadable node is taken to give each of these in turn. Neither is 0, as a Radius of 0 would be endlessly deep.
_GUESSES = 0.01, 1.0


def snapshot(stack: Stack, obj: Object | None = None, is_own_pick: bool = True) -> Snapshot:
    """Reads the stack's layers as they are now on `obj`, without its mapping or its finish.

    With `is_own_pick`, the picture is the one that Vary gives this object.
    """
    first, *_ = layers = stack.layers
    if not first.pattern.is_self_contained:
        wiring.check_picture(stack)
        _check_mappings(layers)
    time = float(first.pattern.number("time"))
    read = [dataclasses.replace(layer_recipe(each, obj), lead=each.pattern.number("time") - time) for each in layers]
    if obj and is_own_pick and stack.host.has_surface:
        read = [_as_picked_by(obj, each, layer.pattern) for each, layer in zip(read, layers, strict=True)]
    recipe = Recipe(tuple(read), stack.host.title)
    aspect = (
        cameras.render_aspect() if obj and any(each.looks_from_camera for each in layers) else framing.aspect(first)
    )
    return Snapshot(recipe, time, aspect, framing.projection(first), framing.overhang(first))


def finished(stack: Stack, obj: Object | None = None) -> Snapshot:
    """Returns a snapshot that includes the stack's finish, and a world's Spin and Tilt."""
    now, finish = snapshot(stack, obj), stack.finish
    if finish is None:
        return now
    read = unlit(finish.definition, FinishInputs.inputs()).reads | {"spin", "tilt"}
    for full_name, group in parts.holders(stack).items():
        part, _, name = full_name.partition(".")
        if name in read - {"cut_color"} and part != "mapping":  # The material below may feed a groove's colour.
            group.number(name)  # This raises if the socket has no one value.
    values = {name: value for name, value in parts.values(stack).items() if not name.startswith("mapping.")}
    return now._replace(recipe=now.recipe.replace(**values))


def layer_recipe(layer: Layer, obj: Object | None = None) -> LayerRecipe:
    """Reads one layer, with its palette and its blend."""
    (recipe,), blend = pattern_recipe(layer, obj).layers, layer.blend
    values = declared_options(blend) | {name: blend.value(name) for name in blend.inputs} if blend else {}
    values["where_name"] = layer.where_name
    if "cutout" in recipe.parameters:
        values["cutout"] = layer.stack.is_cut_out
    if ramp := recipe.definition.ramp:
        values[ramp.name] = palettes.read(layer)
    return dataclasses.replace(recipe.replace(**values), name=layer.pattern.node.label, sliders=tuple(layer.sliders))


def pattern_recipe(
    layer: Layer, obj: Object | None = None, frame: float | None = None, zeroed: Collection[str] = ()
) -> Recipe:
    """Reads the pattern's node alone, without the ramp or the blend.

    The values are the present ones, or those that its keyframes give at `frame`. Inputs in `zeroed` read as 0.
    """
    pattern = layer.pattern
    values = declared_options(pattern)
    for name in pattern.inputs:
        if name == "position" and layer.is_mapped(name):
            values[name] = Mapping.position(*obj.matrix_world.translation[:]) if obj else (0, 0)
        else:
            values[name] = 0 if name in zeroed else pattern.value(name, frame)
    if layer.space == VOLUME and obj and (camera := scratch.current_scene().camera):
        x, y, z = (obj.matrix_world.inverted_safe() @ camera.matrix_world.translation)[:]
        values |= {"eye": (x, y), "eye_height": z, "eye_turn": math.degrees(zxz_angles(obj)[2])}
    if obj and layer.looks_from_camera:
        values |= cameras.eye_values(obj)
    return Recipe.of(pattern.kind_name, layer.owner.name).replace(**values)


def shape(layer: Layer, frame: float | None = None) -> Recipe:
    """Reads the pattern's node, with 0 for the inputs that stay live over a bake of its field."""
    return pattern_recipe(layer, frame=frame, zeroed=_live_inputs(layer))


def moving_shape_inputs(layer: Layer) -> set[str]:
    """Returns the pattern's inputs that may change over time, except those that stay live over a bake."""
    return layer.pattern.moving_inputs - _live_inputs(layer)


def _live_inputs(layer: Layer) -> set[str]:
    """Returns the inputs that a bake of the field does not hold: those that only cycle the palette, and Vary."""
    definition = layer.pattern.definition
    return definition.cycling_inputs | ({"vary", "vary_pick"} if definition.uses("vary") else set())


def depends_on_object(stack: Stack) -> bool:
    """Tells whether the stack's recipe depends on its object."""
    return any(
        layer.space == VOLUME or "position" in layer.pattern.inputs or layer.varies or layer.looks_from_camera
        for layer in stack.layers
    )


def outruns_float32(layer: Layer, views: Iterable[dict[str, Any]] = ({},)) -> bool:
    """Tells whether float32 would draw the layer in blocks. Each of the `views` overrides some present values.

    A node that cannot be read, such as a texture or a curve, is taken to give Zoom or Radius any number up to 1. Other
    inputs that cannot be read count as their defaults.
    """
    pattern, definition = layer.pattern, layer.pattern.definition
    if not definition.has_view:
        return False
    names = [name for name in pattern.inputs if uniforms.is_readable(pattern.socket(name))]
    values = definition.default_values | {name: pattern.inputs[name].parse(pattern.value(name)) for name in names}

    def guessed(name: str, guess: float) -> float:
        low, high = pattern.inputs[name].limits
        return min(max(uniforms.Uniform(pattern.socket(name), guess).value, low), high)

    guesses = [{name: guessed(name, guess) for name in {"zoom", "radius"} - set(names)} for guess in _GUESSES]
    return any(definition.outruns_float32(values | view | guess) for view in views for guess in guesses)


def declared_options(group: GroupNode) -> dict[str, Any]:
    """Returns the options that a recipe holds. A fractional power is left out, as its value is on a socket."""
    names = group.options.keys() & group.definition.parameters.keys() - group.fractional_inputs
    return {name: value for name, value in group.options.items() if name in names}


def zxz_angles(obj: Object) -> tuple[float, float, float]:
    """Returns an object's rotation as turns about its Z, then its X, then its Z again."""
    rows = obj.matrix_world.to_quaternion().to_matrix()
    tilt = math.atan2(math.hypot(rows[2][0], rows[2][1]), rows[2][2])
    if abs(math.sin(tilt)) < 1e-5:
        return 0, tilt, math.atan2(-rows[0][1], rows[0][0])
    return math.atan2(rows[0][2], -rows[1][2]), tilt, math.atan2(rows[2][0], rows[2][1])


def placing_inputs(layer: Layer, obj: Object | None) -> dict[str, Any]:
    """Returns the graph inputs that decide where the pattern lies in its picture, on this object."""
    pattern, definition = layer.pattern, layer.pattern.definition
    names = {"pan", "flip", "rotation", "tile_spread", "vary_pick", *definition.transforms.inputs}
    names = names & definition.inputs.keys() | set(filter(definition.uses, MOVERS))
    values = pattern.graph_values(without=definition.inputs.keys() - names)
    return values | {
        "vary_pick": values["vary_pick"] + (object_random(obj.name) if obj and layer.host.has_surface else 0)
    }


def _as_picked_by(obj: Object, layer: LayerRecipe, pattern: GroupNode) -> LayerRecipe:
    """Returns the layer with the object's own random number added to its pick, as the shader adds it."""
    if "vary" not in layer.definition.changed_controls(layer.parameters):
        return layer
    pick = (layer.parameters["vary_pick"] + object_random(obj.original.name)) % 1
    return layer.replace(
        vary_pick=pick, varies_form=layer.parameters["varies_form"] and not pattern.description.is_baked
    )


def _check_mappings(layers: list[Layer]) -> None:
    """Raises unless all the layers get the same Vector and have the same aspect."""
    first = layers[0]
    for layer in layers:
        if (vector := source_of(layer.pattern.socket("vector"))) is None:
            raise InputError("Nothing is linked to the pattern's Vector. Link the mapping to it.")
        if vector != source_of(first.pattern.socket("vector")) or framing.aspect(layer) != framing.aspect(first):
            raise InputError(
                f"'{layer.name}' is mapped differently from '{first.name}', so one image cannot hold both."
            )
