"""The Empty from which a mapping projects its picture."""

import json
from typing import Any

import bpy
from mathutils import Matrix, Vector

from ...surface.shading_point import PROJECTOR_AXES
from ..animation import drivers
from ..groups.group_node import source_of
from . import layers
from .look import Look

_ROLE = "projector"
_BEFORE = "fractal_repeats_before"  # on the mapping's node: Repeat and Seamless, as JSON
_OURS = "fractal_projector"  # on an Empty
_SHARE = 0.6  # of the object's size, that a new picture covers


def node_of(look: Look) -> Any:
    """The Texture Coordinate node that names the Empty; None if the mapping has none."""
    mapping = look.mapping
    if not (mapping and mapping.options.get("coordinates") == "projector"):
        return None
    source = source_of(mapping.socket("projected"))
    return source.node if source and source.node.type == "TEX_COORD" else None


def empty_of(look: Look) -> Any:
    return (node := node_of(look)) and node.object


def follow(look: Look, obj: Any, is_as_saved: bool = False) -> None:
    """A mapping that turns to projecting shows one picture, from an Empty in front of `obj`, until it turns back.

    One that `is_as_saved` in a recipe has its values already.
    """
    mapping = look.mapping
    if mapping is None or look.is_world:
        return
    if mapping.options["coordinates"] != "projector":
        if before := mapping.node.pop(_BEFORE, None):
            _set_repeats(look, *map(bool, json.loads(before)))
        _follow_empty(look)
        return
    if _BEFORE not in mapping.node and not is_as_saved:
        mapping.node[_BEFORE] = json.dumps([mapping.socket("repeat").default_value, look.pattern.options["seamless"]])
        _set_repeats(look, False, False)
    if not mapping.socket("projected").is_linked:
        node = look.add(_ROLE, "ShaderNodeTexCoord", "Projector")
        node.location = mapping.node.location.x - 220, mapping.node.location.y
        look.tree.links.new(node.outputs[3], mapping.socket("projected"))
        node.object = obj and _new_empty(obj, f"{look.title} Projector")
    _follow_empty(look)


def follow_edits(material: Any) -> None:
    """The user may have chosen another Empty."""
    if any(node.type == "TEX_COORD" and Look.is_ours(node) for node in material.node_tree.nodes):
        for look in Look.all_in(material):
            _follow_empty(look)


def _follow_empty(look: Look) -> None:
    """Drives the mapping's axes by its Empty's. With those, it can project onto the mesh's rest pose."""
    mapping, empty = look.mapping, empty_of(look)
    for column, name in enumerate(PROJECTOR_AXES):
        socket = mapping.socket(name) if mapping and name in mapping.input_names else None
        if socket and drivers.followed_by(socket) != empty:
            socket.driver_remove("default_value")
            socket.default_value = 0, 0, 0
            if empty:
                drivers.follow_property(socket, empty, f"matrix_world[{column}]")


def _set_repeats(look: Look, repeat: bool, seamless: bool) -> None:
    assert look.mapping is not None
    look.mapping.set_values(repeat=repeat)
    layers.set_options(look, look.pattern, seamless=seamless)


def remove_empties(look: Look) -> None:
    """Those that we made for it, if nothing else has come to use them."""
    for node in look.nodes_in_role(_ROLE):
        empty, node.object = node.object, None
        _follow_empty(look)
        if empty and _OURS in empty and not (empty.children or empty.animation_data):
            users = bpy.data.user_map(subset=[empty])[empty]
            if all(isinstance(user, bpy.types.Collection | bpy.types.Scene) for user in users):
                bpy.data.objects.remove(empty)


def _new_empty(obj: Any, name: str) -> Any:
    """Its box reaches from the object's middle to past its nearest side, so that the far side stays clear."""
    corners = [obj.matrix_world @ Vector(corner) for corner in obj.bound_box]
    middle, view = sum(corners, Vector()) / 8, _view_rotation()
    halves = [max(abs((corner - middle).dot(axis)) for corner in corners) for axis in view.col]
    half, depth = max(min(halves[:2]), 1e-3) * _SHARE, max(halves[2], max(halves) * 0.01, 1e-3)
    empty: Any = bpy.data.objects.new(name, None)
    empty.empty_display_type, empty.parent, empty[_OURS] = "CUBE", obj, True
    empty.matrix_parent_inverse = obj.matrix_world.inverted_safe()
    empty.matrix_basis = Matrix.LocRotScale(middle + view.col[2] * depth * 0.5, view, (half, half, depth * 0.55))
    home = next((each for each in obj.users_collection if each.is_editable), bpy.context.collection)
    home.objects.link(empty)
    return empty


def _view_rotation() -> Any:
    """Of the viewport, or else of the camera."""
    context: Any = bpy.context
    view, camera = getattr(context.space_data, "region_3d", None), context.scene.camera
    turned = view.view_rotation if view else camera.matrix_world.to_quaternion() if camera else None
    return turned.to_matrix() if turned else Matrix.Identity(3)
