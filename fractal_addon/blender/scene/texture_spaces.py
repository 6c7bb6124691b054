"""Sets the bounds that Generated coordinates span, where Blender's automatic ones would misplace a picture.

Blender measures a curve by its control points and their radii, so a circle of radius 1 would show half the picture.
"""

from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from .. import tags
from ..bpy_types import Block, Context, Mesh, Object
from ..data.blocks import is_local
from . import meshes

_last_seen: list[Any] = [None]


def fit(obj: Object, context: Context) -> bool:
    """Fits a curve's or a text's texture space to its surface, unless the user has set one.

    Returns whether that turned off Blender's automatic texture space.
    """
    data = obj.data
    if obj.type in ("MESH", "META") or not is_local(data) or not (data.use_auto_texspace or is_ours(data)):
        return False
    with meshes.evaluated(obj, context) as mesh:
        points = meshes.column(mesh.vertices, "co", 3) if mesh else np.empty(0)
    if not len(points):
        return False
    center, half = (points.max(0) + points.min(0)) / 2, np.ptp(points, axis=0) / 2
    half[half <= 1e-6 * half.max()] = 1  # as Blender does for a flat mesh
    if np.allclose(_center_and_size(data), [*center, *half], 0, 1e-3 * half.min()):
        return False  # It fits already, as plain text always does.
    was_automatic = data.use_auto_texspace
    _set_space(data, center, half)
    return was_automatic


def center_on_origin(mesh: Mesh) -> None:
    """Centres the texture space on the origin, so a solid pattern that sticks to the mesh uses its coordinates."""
    _set_space(mesh, (0, 0, 0), abs(meshes.column(mesh.vertices, "co", 3)).max(0, initial=1e-3))


def _set_space(data: Block, center: Any, half: Any) -> None:
    data.use_auto_texspace, data.texspace_location, data.texspace_size = False, center, half
    tags.NOTES.update(data, texture_space=_center_and_size(data))


def unfit(obj: Object) -> None:
    """Turns the automatic texture space back on, unless the user has changed the one that we set."""
    if is_ours(obj.data):
        tags.NOTES.update(obj.data, texture_space=None)
        obj.data.use_auto_texspace = True


def transform(data: Block, matrix: Matrix) -> None:
    """Makes a texture space that we fitted follow an applied transform, as Blender's automatic one does."""
    if is_ours(data):
        half = np.linalg.norm(np.array(matrix)[:3, :3] * data.texspace_size[:], axis=1)
        _set_space(data, matrix @ data.texspace_location, half)


def _center_and_size(data: Block) -> list[float]:
    return [*data.texspace_location, *data.texspace_size]


def is_ours(data: Block) -> bool:
    """Tells whether the data still has the texture space that we set."""
    notes = tags.NOTES.read(data)
    return "texture_space" in notes and not data.use_auto_texspace and notes["texture_space"] == _center_and_size(data)


def follow_edits() -> None:
    """Refits the active curve's texture space while the user reshapes the curve."""
    obj = bpy.context.view_layer.objects.active
    if obj and obj.data and is_ours(obj.data):
        seen = obj.session_uid, np.array(obj.bound_box).tolist(), _center_and_size(obj.data)
        # Keys and modifiers move a surface without reshaping the curve, and the picture should move with it.
        if seen != _last_seen[0] and not (obj.modifiers or obj.data.animation_data or obj.data.shape_keys):
            fit(obj, bpy.context)
        _last_seen[0] = seen
