"""Reads a camera as a solid sees it."""

import math
from typing import Any

import bpy
import numpy as np

from ...baker.solid.views import View
from ...patterns.solid.ray_marcher import SENSOR, Viewer
from ..bpy_types import Object
from . import scratch

_FAR_EYE = 1000  # An orthographic camera counts as one that stands this many picture widths further back.
_NEARER = 50  # For a ray-marched picture, it stands this many times nearer than that.
_SIX_WAYS = [np.roll(np.eye(3), shift, 0) * sign for shift in range(3) for sign in (1, -1)]


def camera_now() -> Object | None:
    """Returns the scene's camera, as it is at the frame that is being sampled, or else now."""
    camera = scratch.current_scene().camera
    return camera if camera and camera.type == "CAMERA" else None


def views_of(obj: Object, camera: Object | None, longest: int | None = None, pose: Any = None) -> tuple[View, ...]:
    """Returns the camera's view in the object's space, or six for a panorama.

    `longest` limits its size in pixels, and `pose` stands in for the camera's matrix.
    """
    if camera is None:
        return ()
    lens, scene = camera.data, scratch.current_scene()
    size = np.array([scene.render.resolution_x, scene.render.resolution_y]) * scene.render.resolution_percentage / 100
    size = np.maximum(size * min((longest or math.inf) / size.max(), 1), 1).astype(int)
    placed = np.linalg.pinv(np.array(obj.matrix_world)) @ np.array((pose or camera.matrix_world).normalized())

    def view(axes: Any, pixels: Any, back: float = 0) -> View:
        right, up, ahead = (tuple(each) for each in (np.array(axes) @ placed[:3, :3].T).tolist())
        eye = tuple((placed @ (0, 0, back, 1))[:3].tolist())
        return View(eye, ahead, right, up, (int(pixels[0]), int(pixels[1])), back + lens.clip_start)

    if lens.type == "PANO":
        side = max(size.max() // 3, 1)
        return tuple(view(axes * [[2 / side], [2 / side], [1]], (side, side)) for axes in _SIX_WAYS)
    corners = np.array(lens.view_frame(scene=scene))
    back = _FAR_EYE * lens.ortho_scale if lens.type == "ORTHO" else 0
    corners = corners[:, :2] / (back or -corners[0, 2])
    (width, height), (x, y) = np.ptp(corners, axis=0) / size, corners.mean(0)
    return (view([(width, 0, 0), (0, height, 0), (x, y, -1)], size, back),)


def render_aspect() -> float:
    render = scratch.current_scene().render
    return render.resolution_x / render.resolution_y


def eye_values(obj: Object) -> dict[str, Any]:
    """Returns the values with which a ray-marched picture is seen from the scene's camera, if it has one."""
    views = views_of(obj, camera_now())
    if len(views) != 1:
        return {}
    (view,), scale = views, np.array(obj.matrix_world.to_scale())
    stretch = scale / (abs(scale).max() or 1)
    eye, ahead, right, up = (np.array(each) for each in view[:4])
    pixel = np.linalg.norm(right * stretch) / np.linalg.norm(ahead * stretch)
    if (camera := camera_now()) and camera.data.type == "ORTHO":  # From so far back, float32 would blur the shape.
        eye, pixel = eye + ahead * view.near * (1 - 1 / _NEARER), pixel * _NEARER
    vectors = {"place": eye, "target": eye + ahead / np.linalg.norm(ahead), "up": up / np.linalg.norm(up)}
    values = {f"eye_{name}": each.round(8).tolist() for name, each in vectors.items()}
    lens = min(round(float(SENSOR / (pixel * max(view.size))), 4), Viewer.eye_lens.limits[1])
    return values | {"eye": "camera", "eye_lens": lens, "eye_stretch": stretch.round(5).tolist()}


def may_move(obj: Object | None) -> bool:
    """Tells whether an object, or the lens of a camera, may be different at another frame."""
    is_lens_animated = obj and obj.type == "CAMERA" and obj.data.animation_data
    return bool(obj and (obj.animation_data or obj.constraints or is_lens_animated or may_move(obj.parent)))


def may_change(obj: Object) -> bool:
    """Tells whether the scene's camera may see the object from elsewhere at another frame."""
    scene = bpy.context.scene
    return may_move(obj) or may_move(scene.camera) or any(marker.camera for marker in scene.timeline_markers)
