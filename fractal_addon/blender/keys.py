"""Keys and drivers on a pattern's sockets, to and from a recipe's animation."""

import contextlib
from collections.abc import Iterator, Mapping
from typing import Any

import bpy

from ..patterns.parameters import Pair
from ..recipe import Keys, Recipe
from . import compat, reading
from .group_node import GroupNode
from .look import Look


def frames_per_second(scene: Any) -> float:
    return scene.render.fps / scene.render.fps_base


def scene_frames(scene: Any) -> range:
    return range(scene.frame_start, scene.frame_end + 1)


def curves_of(socket: Any) -> list[Any]:
    """Its keyed curves, one for each part that has keys."""
    path = socket.path_from_id("default_value")
    return [curve for curve in compat.curves(socket.id_data) or () if curve.data_path == path]


def drivers_of(socket: Any) -> list[Any]:
    animation, path = socket.id_data.animation_data, socket.path_from_id("default_value")
    return [curve for curve in animation.drivers if curve.data_path == path] if animation else []


def animated_inputs(group: GroupNode) -> set[str]:
    return {name for name in group.kind.inputs() if curves_of(group.socket(name)) or drivers_of(group.socket(name))}


def own_action(tree: Any) -> None:
    """A copied material may share its action, and keys made for one must not reach the other."""
    animation = tree.animation_data
    if animation and animation.action and animation.action.users > 1:
        animation.action = animation.action.copy()


def write_line(group: GroupNode, name: str, keys: Mapping[float, Any]) -> None:
    """Keys by frame, joined by straight lines."""
    socket = group.socket(name)
    own_action(socket.id_data)
    for frame, value in keys.items():
        group.set_values(**{name: value})
        for part in (0, 1) if isinstance(group.kind.inputs()[name], Pair) else (-1,):
            socket.keyframe_insert("default_value", index=part, frame=frame)
    for curve in curves_of(socket):
        for point in curve.keyframe_points:
            point.interpolation = "LINEAR"


def write_animation(group: GroupNode, animation: Mapping[str, Keys]) -> None:
    rate = frames_per_second(bpy.context.scene)
    for name, keys in animation.items():
        write_line(group, name, {round(time * rate, 4): value for time, value in keys})


@contextlib.contextmanager
def _frame_restored(scene: Any) -> Iterator[None]:
    frame, subframe = scene.frame_current, scene.frame_subframe
    try:
        yield
    finally:
        scene.frame_set(frame, subframe=subframe)


def snapshots(context: Any, look: Look) -> dict[int, reading.Snapshot]:
    """One for each frame of the scene, as keys and drivers leave it."""
    scene, found = context.scene, {}
    with _frame_restored(scene):
        for frame in scene_frames(scene):
            scene.frame_set(frame)
            found[frame] = reading.snapshot(look, context.active_object, as_live=False)
    return found


def animated_recipe(context: Any, look: Look) -> Recipe:
    """The look now, with a key wherever a value leaves a straight line."""
    context.view_layer.update()
    now = reading.snapshot(look, context.active_object).recipe
    if not animated_inputs(look.pattern) and "position" not in now.parameters:
        return now
    rate, frames, tracks = frames_per_second(context.scene), snapshots(context, look), {}
    for name, parameter in look.pattern.kind.inputs().items():
        keys = [(frame / rate, shot.recipe.parameters[name]) for frame, shot in frames.items()]
        if any(value != keys[0][1] for _, value in keys):
            numbers = [parameter.to_graph(value) for _, value in keys]
            tracks[name] = [
                key
                for index, key in enumerate(keys)
                if index in (0, len(keys) - 1) or _bends(*numbers[index - 1 : index + 2])
            ]
    return now.animate(**tracks)


def _bends(before: Any, here: Any, after: Any) -> bool:
    if isinstance(here, tuple):
        return any(map(_bends, before, here, after))
    rounding = 0 if isinstance(here, int) else 3e-7 * abs(here)  # of a float32 socket
    return bool(abs(before + after - 2 * here) > rounding)
