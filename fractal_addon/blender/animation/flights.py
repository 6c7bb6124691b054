"""Flying the scene's camera toward a solid: by hand, and as keyframes."""

import math
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix, Vector

from ...baker.solid.estimates import Estimate
from ...errors import InputError
from ...search.flights import CLIP_SHARE, Pilot
from .. import tags
from ..bpy_types import Object, Struct
from ..data import cameras, curves, scratch
from ..data.blocks import is_local
from ..model import managed, recipes
from ..model.stack import Layer
from .animator import Span

_ROTATIONS = {"QUATERNION": "rotation_quaternion", "AXIS_ANGLE": "rotation_axis_angle"}


def obstacle(camera: Object | None) -> str | None:
    """Returns the reason why a camera cannot be flown."""
    if camera is None or camera.type != "CAMERA" or camera.data.type != "PERSP":
        return "The scene needs a perspective camera"
    if not (is_local(camera) and is_local(camera.data)):
        return "The camera is linked from another file"
    if any(each.enabled and each.influence for each in camera.constraints):
        return "A constraint holds the camera. Turn it off, or use another camera"
    return None


def estimate_of(layer: Layer) -> Estimate:
    return Estimate(recipes.pattern_recipe(layer).layers[0])


def moved_about(pose: Any, spot: Any, eye: Any) -> Matrix:
    """Returns a camera's pose moved to `eye`, and turned so that the spot stays where it was in the picture."""
    turn = (pose.translation - spot).rotation_difference(eye - spot)
    return Matrix.LocRotScale(eye, turn @ pose.to_quaternion(), pose.to_scale())


def _keyed(camera: Object) -> list[tuple[Struct, str]]:
    """Lists the properties that a flight keys."""
    rotation = _ROTATIONS.get(camera.rotation_mode, "rotation_euler")
    return [(camera, "location"), (camera, rotation), (camera.data, "clip_start"), (camera.data.dof, "focus_distance")]


def _digest(camera: Object) -> str:
    return managed.curves_digest([curve for each in _keyed(camera) for curve in curves.curves_of(*each)])


def has_flight(camera: Object | None) -> bool:
    """Tells whether a camera's keyframes are those that Zoom gave it, unchanged."""
    noted = camera and camera.type == "CAMERA" and tags.NOTES.read(camera).get("flight")
    return bool(noted) and noted == _digest(camera)


def _last_pose(camera: Object) -> Matrix:
    """Returns the pose at which a camera's flight ends, or its present one if it has been moved off its keyframes."""
    scene = bpy.context.scene
    frame, (place, rotation, *_) = (
        scene.frame_current_final,
        (curves.curves_of(*each) for each in _keyed(camera)),
    )
    present = [value for each in _keyed(camera)[:2] for value in getattr(*each)]
    if not (place and np.allclose(present, [curve.evaluate(frame) for curve in (*place, *rotation)], 1e-6, 1e-7)):
        return camera.matrix_world.copy()
    with scratch.sampler(scene) as (sampled, go_to):
        sampled.collection.objects.link(camera)
        go_to(math.ceil(place[0].range()[1] / curves.pace(scene)))
        return scratch.evaluated(camera).matrix_world.copy()


def _last_value(holder: Struct, name: str) -> float:
    found = curves.curves_of(holder, name)
    return float(found[0].keyframe_points[-1].co.y if found else getattr(holder, name))


def keep_in_range(camera: Object, obj: Object) -> None:
    """Raises the camera's Clip End, if that would cut the solid off."""
    farthest = (camera.matrix_world.translation - obj.matrix_world.translation).length + obj.dimensions.length
    camera.data.clip_end = max(camera.data.clip_end, farthest)


def remove(camera: Object) -> None:
    """Removes the flight, and leaves the camera at its end."""
    pose, nearest, camera.data.dof.focus_distance = (
        _last_pose(camera),
        *(_last_value(*each) for each in _keyed(camera)[2:]),
    )
    for each in _keyed(camera):
        curves.remove_keys(*each)
    camera.matrix_world, camera.data.clip_start = pose, min(nearest, camera.data.clip_start)
    tags.NOTES.update(camera, flight=None)


def key(layer: Layer, obj: Object, span: Span) -> None:
    """Keyframes the scene's camera from a view of the whole solid to where it stands."""
    camera: Any = bpy.context.scene.camera
    if reason := obstacle(camera):
        raise InputError(f"{reason}.")
    is_animated = any(curves.curves_of(*each) or curves.drivers_of(*each) for each in _keyed(camera))
    if is_animated and not has_flight(camera):
        raise InputError("The camera has your own keys or drivers, which a flight would have to replace.")
    if camera.parent != obj and (cameras.may_move(obj) or cameras.may_move(camera.parent)):
        raise InputError("The solid or the camera's parent is animated. Parent the camera to the solid first.")
    last, focus = _last_pose(camera), _last_value(camera.data.dof, "focus_distance")
    to_world, frames = obj.matrix_world, np.unique([*np.arange(span.first, span.last), span.last])
    flight = Pilot(estimate_of(layer), cameras.views_of(obj, camera, pose=last)[0]).flight_here()
    offsets = flight.offsets((span.last - frames) / (span.last - span.first))
    spot, rows = to_world @ Vector(flight.spot.tolist()), []
    for offset in offsets.T:
        camera.matrix_world = pose = moved_about(last, spot, to_world @ Vector((flight.spot + offset).tolist()))
        camera.data.clip_start = (pose.translation - spot).length * CLIP_SHARE
        # The focus keeps its distance from the spot.
        camera.data.dof.focus_distance = focus + (pose.translation - spot).length - (last.translation - spot).length
        keep_in_range(camera, obj)
        rows.append([np.array(getattr(*each), ndmin=1) for each in _keyed(camera)])
    for (holder, name), column in zip(_keyed(camera), map(np.array, zip(*rows, strict=True)), strict=True):
        if name == "rotation_euler":
            column = np.unwrap(column, axis=0)
        elif name == "rotation_quaternion":
            column[1:] *= np.sign((column[1:] * column[:-1]).sum(1)).cumprod()[:, None]
        if holder != camera.data.dof or holder.use_dof or curves.curves_of(holder, name):
            curves.write_rows(holder, name, frames, column)
    tags.NOTES.update(camera, flight=_digest(camera))
