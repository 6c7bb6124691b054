"""Reads and writes a property's keyframes and drivers, and reads the scene's timing.

A function that takes a `holder` and a `name` works on that property. The default is a socket's value.
"""

import math
import zlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import bpy
import numpy as np
from numpy.typing import NDArray

from .. import compat
from ..bpy_types import Block, FCurve, Node, Scene, Socket, Struct, Tree

VALUE = "default_value"
_REPEATING = "REPEAT_OFFSET"
_MANY_KEYS = 100
_LINEAR = 1  # the number that Blender stores for linear interpolation
_ACTION_SETTINGS = ("action", "action_slot", "action_blend_type", "action_extrapolation", "action_influence", "use_nla")
_STRIP_SETTINGS = (
    *("action_slot", "action_frame_start", "action_frame_end", "scale", "repeat", "frame_start_ui", "mute"),
    *("blend_type", "extrapolation", "blend_in", "blend_out", "use_reverse"),
)
_KEY_SETTINGS = (
    *("co", "interpolation", "easing", "back", "amplitude", "period"),
    *("handle_left_type", "handle_right_type", "handle_left", "handle_right"),
)


def frames_per_second(scene: Scene) -> float:
    return scene.render.fps / scene.render.fps_base


def scene_frames(scene: Scene) -> range:
    return range(scene.frame_start, scene.frame_end + 1)


def pace(scene: Scene) -> float:
    """Returns how many frames of animation pass in one frame of the scene. It is 1 without Time Stretching."""
    return scene.render.frame_map_old / scene.render.frame_map_new


def curves_of(holder: Struct, name: str = VALUE) -> list[FCurve]:
    """Lists the property's F-curves in the active action, one for each component. Empty curves are left out."""
    path = holder.path_from_id(name)
    found = (curve for curve in compat.curves(holder.id_data) or () if curve.data_path == path)
    return [curve for curve in found if curve.keyframe_points or curve.sampled_points or curve.modifiers]


def drivers_in(block: Block | None) -> Iterable[FCurve]:
    return block.animation_data.drivers if block and block.animation_data else ()


def drivers_of(holder: Struct, name: str = VALUE) -> list[FCurve]:
    path = holder.path_from_id(name)
    return [curve for curve in drivers_in(holder.id_data) if curve.data_path == path]


def is_played(socket: Socket) -> bool:
    """Tells whether a driver or an NLA strip moves the socket, so that only Blender can give its value at a frame."""
    path = socket.path_from_id(VALUE)
    return bool(drivers_of(socket)) or any(curve.data_path == path for curve in compat.strip_curves(socket.id_data))


def is_animated(socket: Socket) -> bool:
    return bool(curves_of(socket)) or is_played(socket)


def is_taken(socket: Socket) -> bool:
    """Tells whether the socket is animated or linked, so that setting its value would have no lasting effect."""
    return socket.is_linked or is_animated(socket)


def animation_of(block: Block) -> dict[str, list[object]]:
    """Returns `content_of` each of the block's F-curves and drivers, NLA strips included, by data path."""
    found = defaultdict(list)
    for curve in (*(compat.curves(block) or ()), *compat.strip_curves(block), *drivers_in(block)):
        found[curve.data_path].append(content_of(curve))
    return found


def content_of(curve: FCurve) -> object:
    """Returns an F-curve's keyframes, modifiers and driver as plain data, for comparing or hashing."""
    points = _keyframes_of(curve)
    modifiers = [[np.array(value).tolist() for value in _modifier_settings(each).values()] for each in curve.modifiers]
    driver = curve.driver
    targets = [
        (variable.name, variable.type, target.id and target.id.name, target.data_path, target.transform_type)
        for variable in (driver.variables if driver else ())
        for target in variable.targets
    ]
    return curve.array_index, points, modifiers, curve.mute, curve.extrapolation, driver and driver.expression, targets


def _keyframes_of(curve: FCurve) -> object:
    """Returns an F-curve's keyframes as plain data. Of a long run, such as music gives, it returns a digest."""
    keys = curve.keyframe_points
    if len(keys) > _MANY_KEYS:
        places, kinds = np.empty((3, 2 * len(keys)), np.float32), np.empty((2, len(keys)), np.int32)
        for name, row in zip(
            ("co", "handle_left", "handle_right", "interpolation", "easing"), (*places, *kinds), strict=True
        ):
            keys.foreach_get(name, row)
        return zlib.crc32(places.data), zlib.crc32(kinds.data)
    has_bezier = any(key.interpolation == "BEZIER" for key in keys)
    return [
        (key.co[:], key.interpolation, key.easing, key.back, key.amplitude, key.period)
        + (key.handle_left[:], key.handle_right[:]) * has_bezier
        for key in keys
    ]


def _modifier_settings(modifier: bpy.types.FModifier) -> dict[str, Any]:
    names = (each.identifier for each in modifier.bl_rna.properties if not each.is_readonly)
    return {name: getattr(modifier, name) for name in names if name not in ("active", "show_expanded")}


def is_at(key: bpy.types.Keyframe, frames: Iterable[float]) -> bool:
    return any(abs(key.co.x - frame) < 1e-3 for frame in frames)


def own_action(block: Block) -> None:
    """Gives the block its own copy of any shared or linked action, so that editing its keyframes affects no other."""
    holders = compat.action_holders(block)
    for action in {holder.action for holder in holders if holder.action}:
        own = [holder for holder in holders if holder.action == action]
        if action.users - action.use_fake_user > len(own) or action.library:
            copy = action.copy()
            for holder in own:
                holder.action = copy


def share_animation(source: Block, target: Block) -> None:
    """Makes `target` play the same actions as `source`, in NLA strips too, and gives it copies of the drivers."""
    if not (theirs := source.animation_data):
        return
    own = target.animation_data_create()
    for track in theirs.nla_tracks:
        copy = own.nla_tracks.new()
        copy.mute, copy.is_solo = track.mute, track.is_solo
        for strip in (strip for strip in track.strips if strip.action):
            added = copy.strips.new(strip.name, math.ceil(strip.frame_start), strip.action)
            _copy_settings(strip, added, _STRIP_SETTINGS)
    _copy_settings(theirs, own, _ACTION_SETTINGS)
    for driver in theirs.drivers:
        own.drivers.from_existing(src_driver=driver)


def _copy_settings(source: Struct, target: Struct, names: Iterable[str]) -> None:
    """Copies the properties that this version of Blender has, and that differ."""
    for name in names:
        if getattr(source, name, None) != getattr(target, name, None):
            setattr(target, name, getattr(source, name))


def remove_keys(holder: Struct, name: str = VALUE) -> None:
    if curves_of(holder, name):
        own_action(holder.id_data)
    for curve in curves_of(holder, name):
        compat.curves(holder.id_data).remove(curve)


def remove_keys_between(socket: Socket, first: float, last: float) -> None:
    own_action(socket.id_data)
    for points in (curve.keyframe_points for curve in curves_of(socket)):
        for index in reversed([index for index, point in enumerate(points) if first <= point.co.x <= last]):
            points.remove(points[index])


def remove_nodes(tree: Tree, nodes: Sequence[Node]) -> None:
    """Removes nodes and their keyframes. A copy of the material that shared the action keeps its keyframes."""
    if nodes:
        own_action(tree)
    for node in nodes:
        # Blender 4 would free these itself but leave them in their channel group, which then loses other F-curves.
        for curve in [each for each in compat.curves(tree) or () if each.data_path.startswith(node.path_from_id())]:
            compat.curves(tree).remove(curve)
        tree.nodes.remove(node)


def write_keys(holder: Struct, name: str, keys: Mapping[float, Any]) -> None:
    """Replaces a property's keyframes with linear ones. `keys` maps frames to values. The current value stays."""
    if frames := sorted(keys):
        write_rows(holder, name, np.array(frames), np.reshape([keys[frame] for frame in frames], (len(frames), -1)))


def write_rows(holder: Struct, name: str, frames: NDArray[Any], rows: NDArray[Any]) -> None:
    """Acts as `write_keys`, given rising frames and a row of components for each. Other components get no keys."""
    remove_keys(holder, name)
    own_action(holder.id_data)
    for part in [-1] if isinstance(getattr(holder, name), int | float) else range(rows.shape[1]):
        holder.keyframe_insert(name, index=part)  # This is the one way to make an action that suits every version.
    for curve in curves_of(holder, name):
        points = curve.keyframe_points
        points.add(len(frames) - 1)
        points.foreach_set("co", np.stack([frames.round(4), rows[:, curve.array_index]], 1).astype(np.float32).ravel())
        points.foreach_set("interpolation", np.full(len(frames), _LINEAR, np.int32))
        curve.update()


def repeat(socket: Socket) -> None:
    """Adds a Cycles modifier, set to Repeat with Offset, to each of the socket's F-curves that has no modifier."""
    for curve in curves_of(socket):
        if not curve.modifiers:
            cycles = curve.modifiers.new("CYCLES")
            cycles.mode_before = cycles.mode_after = _REPEATING


def is_repeated(curve: FCurve) -> bool:
    """Tells whether the curve's only modifier is the one that `repeat` adds, unchanged."""
    if [each.type for each in curve.modifiers] != ["CYCLES"]:
        return False
    cycles: Struct = curve.modifiers[0]
    is_limited = cycles.mute or cycles.cycles_before or cycles.cycles_after or cycles.use_restricted_range
    return cycles.mode_before == cycles.mode_after == _REPEATING and not is_limited


def sampled(socket: Socket) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Returns evenly spaced frames from a scalar socket's first keyframe to its last, and its values at them."""
    (curve,) = curves_of(socket)
    frames = np.linspace(curve.keyframe_points[0].co.x, curve.keyframe_points[-1].co.x, 256)
    return frames, np.array([curve.evaluate(frame) for frame in frames])


def value_at(socket: Socket, frame: float) -> Any:
    """Returns the value that the socket's keyframes give it at a frame. Drivers and NLA strips are ignored."""
    found = {curve.array_index: curve.evaluate(frame) for curve in curves_of(socket) if not curve.mute}
    now = socket.default_value
    if isinstance(now, int | float):
        return type(now)(found.get(0, now))
    return [found.get(part, value) for part, value in enumerate(now)]


def copy_motion(source: Struct, target: Struct, name: str = VALUE) -> None:
    """Copies a property's value, keyframes and drivers from `source` to `target`."""
    block, path = target.id_data, target.path_from_id(name)
    setattr(target, name, getattr(source, name))
    target.driver_remove(name)
    for driver in drivers_of(source, name):
        animation = block.animation_data or block.animation_data_create()
        animation.drivers.from_existing(src_driver=driver).data_path = path
    if curves_of(source, name):
        own_action(block)
        target.keyframe_insert(name)  # This is the one way to make an action that suits every version.
        remove_keys(target, name)
    for curve in curves_of(source, name):
        copy = compat.curves(block).new(path, index=curve.array_index)
        copy.extrapolation, copy.mute = curve.extrapolation, curve.mute
        copy.keyframe_points.add(len(curve.keyframe_points))
        for point, new in zip(curve.keyframe_points, copy.keyframe_points, strict=True):
            for setting in _KEY_SETTINGS:
                setattr(new, setting, getattr(point, setting))
        for modifier in curve.modifiers:
            added = copy.modifiers.new(modifier.type)
            for setting, value in _modifier_settings(modifier).items():
                setattr(added, setting, value)
