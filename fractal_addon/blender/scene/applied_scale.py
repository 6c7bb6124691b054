"""Keeps a pattern as it looks when the user applies its object's scale.

Apply Scale moves the scale into the mesh, and leaves no trace of it. A shader cannot tell that from a mesh that was
modelled larger. So we compare each scaled object with how it was last seen, and record the scale that has moved on the
object, where shaders read it.
"""

from typing import NamedTuple

import bpy
import numpy as np
from mathutils import Matrix, Vector

from ...surface.shading_point import APPLIED_SCALE
from ..bake import solid_meshes
from ..material.look import Look
from . import meshes, slots, solids, texture_spaces
from .objects import SURFACE_TYPES


class _Sighting(NamedTuple):
    """A scaled object, as it was when it last changed."""

    scale: Vector
    sides: Vector  # of its bounds, before that scale
    applied_scale: tuple[float, ...]
    basis: Matrix
    has_our_mesh: bool  # whether it is a live solid whose own mesh the user has not edited


_last_seen: dict[int, _Sighting] = {}  # by session_uid


def start_anew() -> None:
    """Takes the file as it is now, after it has been opened or an undo has changed it."""
    _last_seen.clear()
    for obj in bpy.data.objects:
        _remember(obj)


def follow(obj: bpy.types.Object, is_geometry_changed: bool) -> None:
    """Records the object's scale if that has just been applied."""
    before = _last_seen.pop(obj.session_uid, None)
    if before and is_geometry_changed and _was_applied(obj, before):
        if solids.modifier_of(obj):
            _keep_as_delta(obj, before)
        elif _shows_a_pattern(obj):
            for user in (obj, *slots.sharers(obj)):
                _record(user, before.scale)
            texture_spaces.stretch(obj.data, before.scale)
    _remember(obj)


def _scale_of(obj: bpy.types.Object) -> Vector:
    return obj.scale * obj.delta_scale


def _is_scaled(obj: bpy.types.Object) -> bool:
    return _scale_of(obj)[:] != (1, 1, 1)


def _sides_of(obj: bpy.types.Object) -> Vector:
    if solids.modifier_of(obj):  # Apply Scale reaches only its own mesh, which its Geometry Nodes replace
        return obj.data.texspace_size * 2
    return Vector(obj.bound_box[6]) - Vector(obj.bound_box[0])


def _remember(obj: bpy.types.Object) -> None:
    if obj.type in SURFACE_TYPES and _is_scaled(obj) and all(_scale_of(obj)[:]):
        has_our_mesh = not solids.IS_LIVE and bool(solids.modifier_of(obj)) and not solid_meshes.is_edited(obj.data)
        _last_seen[obj.session_uid] = _Sighting(
            _scale_of(obj), _sides_of(obj), meshes.applied_scale(obj), obj.matrix_basis.copy(), has_our_mesh
        )


def _was_applied(obj: bpy.types.Object, before: _Sighting) -> bool:
    """Tells Apply Scale from Clear Scale, which leaves the mesh its size, and from a redo that brings our record."""
    if _is_scaled(obj) or meshes.applied_scale(obj) != before.applied_scale or not slots.is_local(obj):
        return False
    length = _sides_of(obj).length
    return abs(length - (before.sides * before.scale).length) <= abs(length - before.sides.length)


def _shows_a_pattern(obj: bpy.types.Object) -> bool:
    return any(Look.all_in(slot.material) for slot in obj.material_slots)


def _record(obj: bpy.types.Object, scale: Vector) -> None:
    obj[APPLIED_SCALE] = np.multiply(meshes.applied_scale(obj), scale[:]).tolist()
    obj.update_tag()
    for look in [look for slot in obj.material_slots for look in Look.all_in(slot.material) if not look.lock]:
        for group in filter(None, (look.mapping, look.shading) if look.mapping else (look.is_solid and look.pattern,)):
            group.rebuild()  # one that an earlier release built does not read the record


def _keep_as_delta(obj: bpy.types.Object, before: _Sighting) -> None:
    """A live solid's shape is in its formula's units whatever its mesh is, so its scale moves to Delta Scale."""
    applied = obj.matrix_basis.inverted_safe() @ before.basis
    obj.data.transform(applied.inverted_safe())
    if before.has_our_mesh:
        solid_meshes.note_made(obj.data, "")
    for user in (obj, *slots.sharers(obj)):
        user.matrix_basis = user.matrix_basis @ applied
        user.delta_scale, user.scale = _scale_of(user), (1, 1, 1)
        for child in user.children:
            child.matrix_parent_inverse = applied.inverted_safe() @ child.matrix_parent_inverse
