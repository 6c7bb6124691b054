"""Keeps a pattern looking the same when the user applies its object's transform, or moves the object's origin.

Those operators move the transform into the mesh and leave no trace, so a shader cannot tell the result from a mesh
that was modelled that way. We compare each object with its last snapshot, and store the inverse of the move in custom
properties of the object, where shaders read it.
"""

import functools
from collections.abc import Iterable
from typing import NamedTuple

import bpy
import numpy as np
from mathutils import Matrix, Vector

from ...patterns.base import SOLID
from ...surface.shading_point import UNAPPLY_ROWS
from .. import tags
from ..bpy_types import Object
from ..data.blocks import is_local
from ..model.stack import Stack
from . import meshes, slots, solids, texture_spaces
from .objects import SURFACE_TYPES

# How far the sample points may be from their expected places, as a fraction of how far they moved.
# A bounding box follows a rotation only roughly.
_VERTEX_TOLERANCE, _BOUNDS_TOLERANCE = 0.01, 0.5


class _Snapshot(NamedTuple):
    """The state of an object after its last change."""

    matrices: tuple[Matrix, Matrix]  # the local matrix and the world matrix
    sample_points: list[Vector]
    applied: Matrix
    has_our_mesh: bool  # whether it is a live solid whose own mesh the user has not edited
    children: dict[int, tuple[Matrix, Matrix]]  # a live solid's children by session_uid: (parent inverse, basis)


_last_seen: dict[int, _Snapshot] = {}  # by session_uid


def reset() -> None:
    """Takes a new snapshot of every object, after a file has been opened or an undo has changed it."""
    _last_seen.clear()
    follow(bpy.data.objects, reshaped=set())


def follow(objects: Iterable[Object], reshaped: set[Object]) -> None:
    """Detects and makes up for Apply Transform on the `reshaped` objects, and takes a new snapshot of each object."""
    has_pattern = functools.cache(lambda material: bool(Stack.all_in(material)))
    for obj in (each for each in objects if each.type in SURFACE_TYPES and each.library is None):
        before, is_solid = _last_seen.pop(obj.session_uid, None), bool(obj.modifiers and solids.modifier_of(obj))
        if not (is_solid or any(has_pattern(slot.material) for slot in obj.material_slots)):
            continue
        if before and obj in reshaped and (moved := _moved_into_mesh(obj, before)):
            if is_solid:
                _undo_apply(obj, moved, before)
            else:
                _store_inverse(obj, moved)
        has_our_mesh = is_solid and not solids.is_edited(obj.data)
        children = {
            child.session_uid: (child.matrix_parent_inverse.copy(), child.matrix_basis.copy())
            for child in (obj.children if is_solid else ())
        }
        _last_seen[obj.session_uid] = _Snapshot(
            _matrices(obj), _sample_points(obj), meshes.applied_transform(obj), has_our_mesh, children
        )


def _matrices(obj: Object) -> tuple[Matrix, Matrix]:
    return obj.matrix_basis.copy(), obj.matrix_world.copy()


def _sample_points(obj: Object) -> list[Vector]:
    """Returns a few points of the object's own data, in its own space."""
    if obj.type != "MESH":
        return [Vector(obj.bound_box[0]), Vector(obj.bound_box[6])]
    vertices = obj.data.vertices
    return [vertices[index].co.copy() for index in (0, len(vertices) // 3, -1)] if vertices else []


def _moved_into_mesh(obj: Object, before: _Snapshot) -> Matrix | None:
    """Returns the change in the object's transform if its data has moved to make up for it, and otherwise None.

    Both matrices are tried. Only the world matrix shows the change if a parent's transform was applied in the same
    step. Only the local one does if a parent or a constraint has moved the object since the snapshot.
    A redo may bring back such a step together with our record of it, and then there is nothing to add.
    """
    if meshes.applied_transform(obj) != before.applied:
        return None
    pairs = list(zip(before.sample_points, _sample_points(obj), strict=False))
    tolerance = _VERTEX_TOLERANCE if obj.type == "MESH" else _BOUNDS_TOLERANCE
    max_error = tolerance * sum((then - now).length for then, now in pairs)
    for earlier, present in zip(before.matrices, _matrices(obj), strict=True):
        moved = present.inverted_safe() @ earlier
        if sum((moved @ then - now).length for then, now in pairs) < max_error and moved.determinant():
            return moved
    return None


def _store_inverse(obj: Object, moved: Matrix) -> None:
    """Adds `moved` to the applied transform of each object that has this data, and stores the inverse for shaders."""
    for user in filter(is_local, (obj, *slots.objects_sharing_data(obj))):
        rows = np.array((moved @ meshes.applied_transform(user)).inverted()) - np.eye(4)
        for name, row in zip(UNAPPLY_ROWS, rows.tolist(), strict=False):
            user[name] = row
        user.update_tag()
    texture_spaces.transform(obj.data, moved)
    for stack in [stack for slot in obj.material_slots for stack in Stack.all_in(slot.material) if not stack.lock]:
        solid = [layer.pattern for layer in stack.layers if layer.space == SOLID]
        for group in filter(None, (stack.mapping, stack.finish) if stack.mapping else solid):
            group.rebuild()  # A group from an earlier release does not read the stored inverse.


def _undo_apply(obj: Object, moved: Matrix, before: _Snapshot) -> None:
    """Moves an applied transform from a live solid's mesh back to its object.

    The shape is always generated in its formula's units, so the object must keep its transform. An applied scale goes
    to Delta Scale, so that Scale reads 1 as the user asked.
    """
    obj.data.transform(moved.inverted())
    if before.has_our_mesh:
        solids.note_unedited(obj.data)
        tags.CACHE.write(obj.data, {})
    for user in (obj, *slots.objects_sharing_data(obj)):
        is_unscaled = user.scale[:] == (1, 1, 1)
        user.matrix_basis = user.matrix_basis @ moved
        if is_unscaled:
            user.delta_scale, user.scale = user.scale * user.delta_scale, (1, 1, 1)
    for child in obj.children:
        if child.select_get():  # its own transform was applied too, so it must stay where Blender has put it
            child.matrix_parent_inverse = moved.inverted() @ child.matrix_parent_inverse
        elif child.session_uid in before.children:  # Blender misplaces the children of an object with a Delta Scale
            child.matrix_parent_inverse, child.matrix_basis = before.children[child.session_uid]
