"""The keys and drivers of a socket, and the scene's time as they see it."""

from typing import Any

from . import compat


def frames_per_second(scene: Any) -> float:
    return scene.render.fps / scene.render.fps_base


def scene_frames(scene: Any) -> range:
    return range(scene.frame_start, scene.frame_end + 1)


def pace(scene: Any) -> float:
    """How far keys and drivers advance in one frame of the scene. It is 1 without Time Stretching."""
    return scene.render.frame_map_old / scene.render.frame_map_new


def curves_of(socket: Any) -> list[Any]:
    """Its keyed curves, one for each part that has keys."""
    path = socket.path_from_id("default_value")
    found = (curve for curve in compat.curves(socket.id_data) or () if curve.data_path == path)
    return [curve for curve in found if curve.keyframe_points or curve.sampled_points or curve.modifiers]


def drivers_of(socket: Any) -> list[Any]:
    animation, path = socket.id_data.animation_data, socket.path_from_id("default_value")
    return [curve for curve in animation.drivers if curve.data_path == path] if animation else []


def keys_of(socket: Any) -> list[list[list[float]]]:
    """For each curve, each key's frame and value."""
    return [[list(point.co) for point in curve.keyframe_points] for curve in curves_of(socket)]


def own_action(tree: Any) -> None:
    """A copied material may share its action, and keys made for one must not reach the other."""
    animation = tree.animation_data
    if animation and animation.action and animation.action.users > 1:
        animation.action = animation.action.copy()
