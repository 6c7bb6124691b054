"""The Empty from which a mapping projects its picture."""

from typing import Any

import bpy
from mathutils import Matrix, Vector

from .group_node import source_of
from .look import Look

_ROLE = "projector"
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


def follow(look: Look, obj: Any) -> None:
    """A mapping that has turned to projecting gets an Empty in front of `obj`."""
    mapping = look.mapping
    if not (mapping and mapping.options.get("coordinates") == "projector") or mapping.socket("projected").is_linked:
        return
    node = look.add(_ROLE, "ShaderNodeTexCoord", "Projector")
    node.location = mapping.node.location.x - 220, mapping.node.location.y
    look.tree.links.new(node.outputs[3], mapping.socket("projected"))
    if obj and any(slot.material == look.owner for slot in obj.material_slots):
        node.object = _new_empty(obj, f"{look.title} Projector")
    mapping.set_values(repeat=False)


def _new_empty(obj: Any, name: str) -> Any:
    """Its box reaches from the object's middle to past its nearest side, so that the far side stays clear."""
    corners = [obj.matrix_world @ Vector(corner) for corner in obj.bound_box]
    middle, view = sum(corners, Vector()) / 8, _view_rotation()
    halves = [max(abs((corner - middle).dot(axis)) for corner in corners) for axis in view.col]
    half, depth = max(min(halves[:2]), 1e-3) * _SHARE, max(halves[2], max(halves) * 0.01, 1e-3)
    empty: Any = bpy.data.objects.new(name, None)
    empty.empty_display_type, empty.parent = "CUBE", obj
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
