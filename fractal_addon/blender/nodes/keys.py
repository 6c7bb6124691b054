"""Writes a recipe's animation to a group node's sockets as keyframes."""

from collections.abc import Mapping
from typing import Any

import bpy

from ...parameters.kinds import Exponent, Pair, Toggle
from ...recipes.keys import Keys, RepeatedKeys
from ..data import curves, drivers
from .group_node import GroupNode


def write_line(group: GroupNode, name: str, keys: Mapping[float, Any]) -> None:
    """Inserts keyframes, given by frame. All the parameter's keyframes become linear, or constant for a toggle."""
    socket, parameter = group.socket(name), group.inputs[name]
    curves.own_action(socket.id_data)
    for frame, value in keys.items():
        group.set_values(**{name: value})
        parts = (0, 1) if isinstance(parameter, Pair) else (0, 1, 2) if socket.type in ("RGBA", "VECTOR") else (-1,)
        for part in parts:
            socket.keyframe_insert(curves.VALUE, index=part, frame=frame)
    for curve in curves.curves_of(socket):
        for point in curve.keyframe_points:
            point.interpolation = "CONSTANT" if isinstance(parameter, Toggle) else "LINEAR"
    if name in group.exact_inputs:
        group.exact_point(name).store_keys(keys)


def write_animation(group: GroupNode, animation: Mapping[str, Keys]) -> list[str]:
    """Inserts keyframes for each parameter that the node has, unless it is animated or linked. Returns their names.

    A whole power that changes becomes fractional.
    """
    rate = curves.frames_per_second(bpy.context.scene)
    names = [name for name in animation if name in group.inputs and not curves.is_taken(group.socket(name))]
    for name in names:
        if isinstance(group.inputs[name], Exponent) and len({value for _, value in animation[name]}) > 1:
            group.set_options(**{name: Exponent.FRACTIONAL})  # A whole power is built in, and would ignore keyframes.
        write_line(group, name, {round(time * rate, 4): value for time, value in animation[name]})
        if isinstance(animation[name], RepeatedKeys):
            curves.repeat(group.socket(name))
    return names


def write_clock(pattern: GroupNode, clock: Keys) -> None:
    """Gives a pattern's Time the keyframes in `clock`. If there are none, drives it by the scene's time in seconds."""
    socket, rate = pattern.socket("time"), curves.frames_per_second(bpy.context.scene)
    if not clock:
        drivers.drive_time(socket)
        return
    socket.driver_remove(curves.VALUE)
    curves.write_keys(socket, curves.VALUE, {time * rate: own for time, own in clock})
    for curve in curves.curves_of(socket):
        curve.extrapolation = "LINEAR"
