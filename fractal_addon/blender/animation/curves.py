"""The keys and drivers of a socket, and the scene's time as they see it."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any, TypeVar

from .. import compat

T = TypeVar("T")

_KEY_SETTINGS = (
    "co",
    "interpolation",
    "easing",
    "handle_left_type",
    "handle_right_type",
    "handle_left",
    "handle_right",
)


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


def is_played(socket: Any) -> bool:
    """Whether a driver or an NLA strip moves it, so that only a change of frame tells its value."""
    path = socket.path_from_id("default_value")
    return bool(drivers_of(socket)) or any(curve.data_path == path for curve in compat.strip_curves(socket.id_data))


def is_animated(socket: Any) -> bool:
    return bool(curves_of(socket)) or is_played(socket)


def animation_of(tree: Any) -> dict[str, list[Any]]:
    """By data path, all that decides how its curves and drivers run."""
    animation, found = tree.animation_data, defaultdict(list)
    for curve in (*(compat.curves(tree) or ()), *compat.strip_curves(tree), *(animation.drivers if animation else ())):
        points = [
            (point.co[:], point.handle_left[:], point.handle_right[:], point.interpolation, point.easing)
            for point in curve.keyframe_points
        ]
        expression = curve.driver.expression if curve.driver else None
        found[curve.data_path].append((points, expression, curve.mute, curve.extrapolation, len(curve.modifiers)))
    return found


def over_frames(scene: Any, read: Callable[[], T]) -> dict[int, T]:
    """What is read at each frame of the scene, as keys and drivers leave it."""
    found, (current, subframe) = {}, (scene.frame_current, scene.frame_subframe)
    try:
        for frame in scene_frames(scene):
            scene.frame_set(frame)
            found[frame] = read()
    finally:
        scene.frame_set(current, subframe=subframe)
    return found


def keys_of(socket: Any) -> list[list[list[float]]]:
    """For each curve, each key's frame and value."""
    return [[list(point.co) for point in curve.keyframe_points] for curve in curves_of(socket)]


def own_action(tree: Any) -> None:
    """A copied material may share its action, and keys made for one must not reach the other."""
    holders = compat.action_holders(tree)
    for action in {holder.action for holder in holders if holder.action}:
        own = [holder for holder in holders if holder.action == action]
        if action.users - action.use_fake_user > len(own) or action.library:
            copy = action.copy()
            for holder in own:
                holder.action = copy


def copy_motion(source: Any, target: Any) -> None:
    """Gives a socket the value, the keys and the drivers of another in the same tree."""
    tree, path = target.id_data, target.path_from_id("default_value")
    target.default_value = source.default_value
    for driver in drivers_of(source):
        tree.animation_data.drivers.from_existing(src_driver=driver).data_path = path
    if curves_of(source):
        own_action(tree)
    for curve in curves_of(source):
        copy = compat.curves(tree).new(path, index=curve.array_index)
        copy.extrapolation = curve.extrapolation
        copy.keyframe_points.add(len(curve.keyframe_points))
        for point, new in zip(curve.keyframe_points, copy.keyframe_points, strict=True):
            for name in _KEY_SETTINGS:
                setattr(new, name, getattr(point, name))
        if any(each.type == "CYCLES" for each in curve.modifiers):
            copy.modifiers.new("CYCLES")
