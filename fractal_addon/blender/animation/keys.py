"""Keys on a group node's sockets."""

from collections.abc import Mapping
from typing import Any

import bpy

from ...parameters.kinds import Exponent, Pair, Toggle
from ...recipes.keys import Keys
from ..groups import digits
from ..groups.group_node import GroupNode
from . import curves, drivers


def animated_inputs(group: GroupNode) -> set[str]:
    return {name for name in group.inputs if curves.is_animated(group.socket(name))}


def taken_inputs(group: GroupNode) -> set[str]:
    return {name for name in group.inputs if curves.is_taken(group.socket(name))}


def write_line(group: GroupNode, name: str, keys: Mapping[float, Any]) -> None:
    """Keys by frame, joined by straight lines."""
    socket, parameter = group.socket(name), group.inputs[name]
    curves.own_action(socket.id_data)
    for frame, value in keys.items():
        group.set_values(**{name: value})
        parts = (0, 1) if isinstance(parameter, Pair) else (0, 1, 2) if socket.type in ("RGBA", "VECTOR") else (-1,)
        for part in parts:
            socket.keyframe_insert("default_value", index=part, frame=frame)
    for curve in curves.curves_of(socket):
        for point in curve.keyframe_points:
            point.interpolation = "CONSTANT" if isinstance(parameter, Toggle) else "LINEAR"
    if name in group.exact_inputs:
        digits.hold_keys(group.node, name, dict(keys))


def write_animation(group: GroupNode, animation: Mapping[str, Keys]) -> None:
    rate = curves.frames_per_second(bpy.context.scene)
    for name in [name for name in animation if name in group.inputs]:  # the others are for another node
        if isinstance(group.inputs[name], Exponent) and len({value for _, value in animation[name]}) > 1:
            group.set_options(**{name: Exponent.FRACTIONAL})  # a whole power is built in, and would ignore its keys
        write_line(group, name, {round(time * rate, 4): value for time, value in animation[name]})


def write_clock(pattern: GroupNode, clock: Keys) -> None:
    """Sets what a pattern's Time follows: these keys, or without any the scene's seconds."""
    socket, rate = pattern.socket("time"), curves.frames_per_second(bpy.context.scene)
    if not clock:
        drivers.drive_time(socket)
        return
    socket.driver_remove("default_value")
    write_property(socket, "default_value", {time * rate: own for time, own in clock})
    for curve in curves.curves_of(socket):
        curve.extrapolation = "LINEAR"


def write_property(holder: Any, name: str, keys: Mapping[float, Any]) -> None:
    """Keys any property by frame, with straight lines between the keys. Its present value stays."""
    if not keys:
        return
    curves.own_action(holder.id_data)
    holder.keyframe_insert(name)  # the one way to make an action that suits every version
    for curve in curves.curves_of(holder, name):
        curve.keyframe_points.clear()
        for frame, value in keys.items():
            part = value if isinstance(value, int | float) else value[curve.array_index]
            curve.keyframe_points.insert(round(frame, 4), part, options={"FAST"}).interpolation = "LINEAR"
        curve.update()


def remove_nodes(tree: Any, nodes: list[Any]) -> None:
    """Blender deletes their keys too, which a copy of the material must not lose."""
    if nodes:
        curves.own_action(tree)
    for node in nodes:
        tree.nodes.remove(node)
