"""The keys and drivers of a socket, and the scene's time as they see it."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import numpy as np

from .. import compat

T = TypeVar("T")

_REPEATING = "REPEAT_OFFSET"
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


def curves_of(socket: Any, name: str = "default_value") -> list[Any]:
    """Its keyed curves, one for each part that has keys."""
    path = socket.path_from_id(name)
    found = (curve for curve in compat.curves(socket.id_data) or () if curve.data_path == path)
    return [curve for curve in found if curve.keyframe_points or curve.sampled_points or curve.modifiers]


def drivers_in(owner: Any) -> Any:
    return owner.animation_data.drivers if owner and owner.animation_data else ()


def drivers_of(socket: Any, name: str = "default_value") -> list[Any]:
    path = socket.path_from_id(name)
    return [curve for curve in drivers_in(socket.id_data) if curve.data_path == path]


def is_played(socket: Any) -> bool:
    """Whether a driver or an NLA strip moves it, so that only a change of frame tells its value."""
    path = socket.path_from_id("default_value")
    return bool(drivers_of(socket)) or any(curve.data_path == path for curve in compat.strip_curves(socket.id_data))


def is_animated(socket: Any) -> bool:
    return bool(curves_of(socket)) or is_played(socket)


def is_taken(socket: Any) -> bool:
    """Whether it is keyed, driven or linked, and so not ours to set."""
    return socket.is_linked or is_animated(socket)


def animation_of(tree: Any) -> dict[str, list[Any]]:
    """By data path, all that decides how its curves and drivers run."""
    found = defaultdict(list)
    for curve in (*(compat.curves(tree) or ()), *compat.strip_curves(tree), *drivers_in(tree)):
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


def is_at(key: Any, frames: Iterable[float]) -> bool:
    return any(abs(key.co.x - frame) < 1e-3 for frame in frames)


def own_action(tree: Any) -> None:
    """A copied material may share its action, and keys made for one must not reach the other."""
    holders = compat.action_holders(tree)
    for action in {holder.action for holder in holders if holder.action}:
        own = [holder for holder in holders if holder.action == action]
        if action.users - action.use_fake_user > len(own) or action.library:
            copy = action.copy()
            for holder in own:
                holder.action = copy


def repeat(socket: Any) -> None:
    """Has its keys play again before and after themselves, each time from the value that they ended on."""
    for curve in curves_of(socket):
        if not curve.modifiers:
            cycles = curve.modifiers.new("CYCLES")
            cycles.mode_before = cycles.mode_after = _REPEATING


def is_repeated(curve: Any) -> bool:
    """Just as `repeat` leaves it."""
    if [each.type for each in curve.modifiers] != ["CYCLES"]:
        return False
    (cycles,) = curve.modifiers
    is_limited = cycles.mute or cycles.cycles_before or cycles.cycles_after or cycles.use_restricted_range
    return cycles.mode_before == cycles.mode_after == _REPEATING and not is_limited


def sampled(socket: Any) -> tuple[Any, Any]:
    """Frames from a number's first key to its last, and its values there."""
    (curve,) = curves_of(socket)
    frames = np.linspace(curve.keyframe_points[0].co.x, curve.keyframe_points[-1].co.x, 256)
    return frames, np.array([curve.evaluate(frame) for frame in frames])


def copy_motion(source: Any, target: Any) -> None:
    """Gives a socket the value, the keys and the drivers of another, in place of its own."""
    target.default_value = source.default_value
    copy_curves(source, target, "default_value")


def copy_curves(source: Any, target: Any, name: str) -> None:
    """The keys and the drivers of one property."""
    tree, path = target.id_data, target.path_from_id(name)
    target.driver_remove(name)
    for driver in drivers_of(source, name):
        (tree.animation_data or tree.animation_data_create()).drivers.from_existing(src_driver=driver).data_path = path
    if curves_of(source, name):
        own_action(tree)
        target.keyframe_insert(name)  # the one way to make an action that suits every version
        for curve in curves_of(target, name):
            compat.curves(tree).remove(curve)
    for curve in curves_of(source, name):
        copy = compat.curves(tree).new(path, index=curve.array_index)
        copy.extrapolation, copy.mute = curve.extrapolation, curve.mute
        copy.keyframe_points.add(len(curve.keyframe_points))
        for point, new in zip(curve.keyframe_points, copy.keyframe_points, strict=True):
            for setting in _KEY_SETTINGS:
                setattr(new, setting, getattr(point, setting))
        for modifier in curve.modifiers:
            added = copy.modifiers.new(modifier.type)
            for setting in (each.identifier for each in modifier.bl_rna.properties if not each.is_readonly):
                setattr(added, setting, getattr(modifier, setting))
