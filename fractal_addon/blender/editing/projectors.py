"""The Empty from which a mapping projects its picture."""

import math
from typing import Any

import bpy
from mathutils import Matrix, Vector

from ...recipes.parts import Projector
from ...recipes.recipe import Recipe
from ...surface.shading_point import PROJECTOR_AXES
from .. import tags
from ..bpy_types import Object
from ..data import curves, drivers
from ..model.stack import Layer, Stack
from ..nodes.digits import shortest
from . import layers

_SHARE = 0.6  # the share of the object's size that a new picture covers
# For each parameter of a recipe's projector: the Empty's property, and the size of one of the recipe's units.
_PROPERTIES = {"location": ("location", 1), "rotation": ("rotation_euler", math.pi / 180), "scale": ("scale", 1)}


def follow(layer: Layer, obj: Object | None, is_as_saved: bool = False) -> None:
    """Sets up or ends projection, to match the mapping's Coordinates. A new Empty is put in front of `obj`.

    A projector shows one picture, so Repeat and Seamless are turned off, and restored when it ends. `is_as_saved` says
    that the mapping came from a recipe, and has those values already.
    """
    stack, mapping = layer.stack, layer.stack.mapping
    if mapping is None or "coordinates" not in mapping.options:
        return
    before, is_projecting = (
        tags.STATE.read(mapping.node).get("repeats_before"),
        mapping.options["coordinates"] == "projector",
    )
    if is_projecting != bool(before) and not (is_projecting and is_as_saved):
        now = [mapping.socket("repeat").default_value, layer.pattern.options["seamless"]]
        tags.STATE.update(mapping.node, repeats_before=None if before else now)
        repeat, seamless = map(bool, before or (False, False))
        mapping.set_values(repeat=repeat)
        layers.set_options(layer, layer.pattern, seamless=seamless)
    if is_projecting and not mapping.socket("projected").is_linked:
        node = stack.add("projector", "ShaderNodeTexCoord", "Projector")
        node.location = mapping.node.location.x - 220, mapping.node.location.y
        stack.tree.links.new(node.outputs[3], mapping.socket("projected"))
        node.object = obj and _new_empty(obj, f"{stack.host.title} Projector")
    follow_empty(stack)


def follow_empty(stack: Stack) -> None:
    """Drives the mapping's axes from its Empty's matrix, so that it can project onto the mesh's rest pose."""
    mapping, empty = stack.mapping, stack.projector
    for column, name in enumerate(PROJECTOR_AXES):
        socket = mapping.socket(name) if mapping and name in mapping.input_names else None
        if socket and drivers.followed_by(socket) != empty:
            socket.driver_remove(curves.VALUE)
            socket.default_value = 0, 0, 0
            for part in range(3) if empty else ():
                drivers.drive(
                    socket, "axis", {"axis": drivers.Variable(f"matrix_world[{column}][{part}]", empty)}, part
                )


def remove_empties(stack: Stack) -> None:
    """Removes the Empties that we made for the stack, unless something else has come to use them."""
    for node in stack.nodes("projector"):
        empty, node.object = node.object, None
        follow_empty(stack)
        if empty and tags.NOTES.read(empty).get("is_projector") and not (empty.children or empty.animation_data):
            users = bpy.data.user_map(subset=[empty])[empty]
            if all(isinstance(user, bpy.types.Collection | bpy.types.Scene) for user in users):
                bpy.data.objects.remove(empty)


def place_of(stack: Stack, obj: Object | None) -> dict[str, Any]:
    """Returns the Empty's transform relative to the object, as recipe values such as "projector.location"."""
    if not (obj and (empty := stack.projector)):
        return {}
    location, rotation, scale = (_bounds_matrix(obj).inverted_safe() @ empty.matrix_world).decompose()
    place = {"location": location[:], "rotation": tuple(map(math.degrees, rotation.to_euler()[:])), "scale": scale[:]}
    return {f"projector.{name}": tuple(map(shortest, parts)) for name, parts in place.items()}


def may_move(stack: Stack, obj: Object | None) -> bool:
    """Tells whether the Empty may move over the object from frame to frame."""
    empty = stack.projector
    return bool(obj and empty and (empty.animation_data or empty.constraints or empty.parent != obj))


def set_place(stack: Stack, obj: Object, recipe: Recipe) -> None:
    """Gives the Empty the transform and the keyframes of the recipe's projector."""
    if not (recipe.projector and (empty := stack.projector)):
        return
    empty.matrix_parent_inverse = obj.matrix_world.inverted_safe() @ _bounds_matrix(obj)
    place, rate = Projector().default_values | dict(recipe.projector), curves.frames_per_second(bpy.context.scene)
    for name, (path, unit) in _PROPERTIES.items():
        setattr(empty, path, Vector(place[name]) * unit)
        track = recipe.part_keys.get(f"projector.{name}", ())
        curves.write_keys(empty, path, {time * rate: Vector(value) * unit for time, value in track})


def _bounds_matrix(obj: Object) -> Matrix:
    """Returns the space in which a recipe places the Empty: at the object's middle, and as large as the object.

    Its scale is uniform, so a stretched object shears nothing.
    """
    middle = obj.matrix_world @ (sum(map(Vector, obj.bound_box), Vector()) / 8)
    return Matrix.LocRotScale(middle[:], obj.matrix_world.to_quaternion(), (max(*obj.dimensions[:], 1e-6),) * 3)


def _new_empty(obj: Object, name: str) -> Object:
    """Adds an Empty whose box reaches from the object's middle to past its nearest side. The far side stays clear."""
    corners = [obj.matrix_world @ Vector(corner) for corner in obj.bound_box]
    middle, view = sum(corners, Vector()) / 8, _view_rotation()
    halves = [max(abs((corner - middle).dot(axis)) for corner in corners) for axis in view.col]
    half, depth = max(min(halves[:2]), 1e-3) * _SHARE, max(halves[2], max(halves) * 0.01, 1e-3)
    empty = bpy.data.objects.new(name, None)
    empty.empty_display_type, empty.parent = "CUBE", obj
    tags.NOTES.update(empty, is_projector=True)
    empty.matrix_parent_inverse = obj.matrix_world.inverted_safe()
    empty.matrix_basis = Matrix.LocRotScale(middle + view.col[2] * depth * 0.5, view, (half, half, depth * 0.55))
    home = next((each for each in obj.users_collection if each.is_editable), bpy.context.collection)
    home.objects.link(empty)
    return empty


def _view_rotation() -> Any:
    """Returns the rotation matrix of the viewport, or else of the camera."""
    view, camera = getattr(bpy.context.space_data, "region_3d", None), bpy.context.scene.camera
    turned = view.view_rotation if view else camera.matrix_world.to_quaternion() if camera else None
    return turned.to_matrix() if turned else Matrix.Identity(3)
