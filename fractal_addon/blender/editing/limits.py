"""Limiting a layer to part of its object, as the Where panel does."""

import functools
from collections.abc import Iterable

import bpy
import numpy as np
from mathutils import Vector

from ...baker import Steps, worker
from ...errors import InputError
from ...recipes.recipe import Recipe
from ...search.colors import ground_color
from ...surface.regions import AXES
from ...surface.shading_point import OWN_UP
from ..bpy_types import Object
from ..data.blocks import is_local
from ..model import managed, recipes
from ..model.stack import Layer, Stack
from ..nodes.group_node import GroupNode
from ..scene import group_weights, mapping_fit, meshes
from . import layers, regions


def limit(layer: Layer, kind: str, name: str, obj: Object | None, **heights: float) -> None:
    """Gives the layer a Where of this kind. `name` is its vertex group or image, and `heights` its start and end.

    With no name, it takes the object's active vertex group, or a new image.
    """
    if kind != "none":
        layer.host.check("where")
    name = _checked_name(kind, name, obj) if name or kind != layer.where else layer.where_name
    if kind == layer.where == "none":
        return

    def edit(blend: GroupNode) -> None:
        blend.set_options(where=kind)
        blend.set_values(**{name: value for name, value in heights.items() if name not in blend.taken_inputs})
        if kind == "worn" and not blend.value("where_wear"):
            blend.set_values(where_wear=0.4)
        regions.set_name(layer, name)

    layers.edit_blend(layer, edit)
    bpy.context.view_layer.update()
    follow(users := mapping_fit.users_of(layer.owner, bpy.context))
    for user in users:
        group_weights.follow(user, is_mesh_changed=True)


def follow(changed: Iterable[Object]) -> None:
    """Stores which way is up on each object that has just got a limited layer."""
    is_limited = functools.cache(lambda material: any(stack.is_limited for stack in Stack.all_in(material)))
    for obj in (each for each in changed if is_local(each) and not each.get(OWN_UP)):
        if any(is_limited(slot.material) for slot in obj.material_slots):
            obj[OWN_UP] = [float(part) for part in AXES[_upright_axis(obj)]]
            obj.update_tag()


def fit_bare_color(layer: Layer) -> Steps:
    """Fills the parts that a whole material's Where leaves bare with the colour of its pattern's open ground."""
    stack, identity, pattern = layer.stack, layer.identity, layer.pattern
    if not (stack.has_bare_parts and layer == stack.layers[0] and stack.finish.options["elsewhere"] == "ground"):
        return
    if "bare_color" in stack.finish.taken_inputs:  # The user has keyed or linked it, so a recipe must keep it.
        stack.finish.set_options(elsewhere="color")
        return
    # The colour must not depend on the present frame.
    first = {name: pattern.value(name, bpy.context.scene.frame_start) for name in pattern.animated_inputs}
    try:
        recipe = Recipe.alone(recipes.layer_recipe(layer)).replace(**first | managed.values_before_animating(pattern))
    except InputError:  # The user's nodes feed it, so its colours are unknown.
        return
    color = yield from worker.remembered(ground_color, recipe)
    finish = Layer.find(identity).stack.finish
    if "bare_color" not in finish.taken_inputs and not np.allclose(finish.value("bare_color"), color, atol=1e-5):
        finish.set_values(bare_color=color)


def _checked_name(kind: str, name: str, obj: Object | None) -> str:
    if kind == "image" and name and name not in bpy.data.images:
        raise InputError(f"This file has no image named '{name}'.")
    if kind != "vertex_group":
        return name
    groups = obj.vertex_groups if obj and obj.type == "MESH" else None
    if not groups:
        raise InputError("The object has no vertex group. Add one under Object Data, and paint its weights.")
    if name and name not in groups:
        raise InputError(f"The object has no vertex group named '{name}'.")
    return name or (groups.active or groups[0]).name


def _upright_axis(obj: Object) -> str:
    """Returns the object's axis that points most nearly up. An imported model often stands along its own Y."""
    to_world = (obj.matrix_world @ meshes.applied_transform(obj)).to_3x3()
    rises = {name: (to_world @ Vector(axis)).normalized().z for name, axis in AXES.items()}
    # A flat object, such as a floor, has no height, so its band runs across it.
    sides = (to_world.inverted_safe() @ obj.matrix_world.to_3x3()) @ (
        Vector(obj.bound_box[6]) - Vector(obj.bound_box[0])
    )
    thick = [name for name, axis in AXES.items() if abs(sides.dot(axis)) > 1e-4 * sides.length] or ["Z"]
    return max(thick, key=lambda name: (round(rises[name], 3), name == "Y"))
