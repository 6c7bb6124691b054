"""Keys and drivers on a pattern's sockets, to and from a recipe's animation."""

from collections.abc import Mapping
from typing import Any

import bpy

from ...parameters.kinds import Pair, Toggle
from ...recipes.recipe import Keys, Recipe
from ..material import digits, reading
from ..material.group_node import GroupNode
from ..material.look import Look
from . import curves


def animated_inputs(group: GroupNode) -> set[str]:
    return {name for name in group.kind.inputs() if curves.is_animated(group.socket(name))}


def write_line(group: GroupNode, name: str, keys: Mapping[float, Any]) -> None:
    """Keys by frame, joined by straight lines."""
    socket, parameter = group.socket(name), group.kind.inputs()[name]
    curves.own_action(socket.id_data)
    for frame, value in keys.items():
        group.set_values(**{name: value})
        parts = (0, 1) if isinstance(parameter, Pair) else (0, 1, 2) if socket.type == "RGBA" else (-1,)
        for part in parts:
            socket.keyframe_insert("default_value", index=part, frame=frame)
    for curve in curves.curves_of(socket):
        for point in curve.keyframe_points:
            point.interpolation = "CONSTANT" if isinstance(parameter, Toggle) else "LINEAR"
    if name in group.exact_inputs:
        digits.hold_keys(group.node, name, dict(keys))


def write_animation(group: GroupNode, animation: Mapping[str, Keys]) -> None:
    rate = curves.frames_per_second(bpy.context.scene)
    for name, keys in animation.items():
        write_line(group, name, {round(time * rate, 4): value for time, value in keys})


def animated_recipe(context: Any, look: Look) -> Recipe:
    """The look now, with its keys. What is driven or eased gets a key wherever it leaves a straight line."""
    context.view_layer.update()
    scene, pattern, rate = context.scene, look.pattern, curves.frames_per_second(context.scene)
    now = reading.snapshot(look, context.active_object).recipe
    moving = animated_inputs(pattern) | ({"position"} & now.parameters.keys())
    tracks = {name: _straight_keys(pattern, name) for name in moving}
    if not all(tracks.values()):
        shots = curves.over_frames(scene, lambda: reading.snapshot(look, context.active_object))
        for name in [name for name, keys in tracks.items() if not keys]:
            values = {frame * curves.pace(scene): shot.recipe.parameters[name] for frame, shot in shots.items()}
            tracks[name] = _corners(values, is_exact=name in pattern.exact_inputs and _has_digits(values))
    return now.animate(
        **{name: [(frame / rate, value) for frame, value in keys.items()] for name, keys in tracks.items() if keys}
    )


def _straight_keys(pattern: GroupNode, name: str) -> dict[float, Any]:
    """Its own keys, if straight lines between them are all that moves it."""
    socket = pattern.socket(name)
    found = curves.curves_of(socket)
    is_straight = all(
        not (curve.modifiers or curve.mute)
        and curve.extrapolation == "CONSTANT"
        and all(point.interpolation == "LINEAR" for point in curve.keyframe_points)
        for curve in found
    )
    if not is_straight or curves.is_played(socket):
        return {}
    frames = sorted({point.co.x for curve in found for point in curve.keyframe_points})
    return {frame: pattern.value(name, frame) for frame in frames}


def _has_digits(values: dict[float, Any]) -> bool:
    """Whether any pair holds more than a float32 does."""
    return any(float(part) != digits.shortest(float(part)) for pair in values.values() for part in pair)


def _corners(values: dict[float, Any], is_exact: bool) -> dict[float, Any]:
    row = list(values.values())
    if all(value == row[0] for value in row):
        return {}
    return {
        frame: value
        for index, (frame, value) in enumerate(values.items())
        if index in (0, len(row) - 1) or _bends(row[index - 1], value, row[index + 1], is_exact)
    }


def _bends(before: Any, here: Any, after: Any, is_exact: bool) -> bool:
    if isinstance(here, tuple):
        return any(_bends(a, b, c, is_exact) for a, b, c in zip(before, here, after, strict=True))
    rounding = 0 if is_exact or isinstance(here, int) else 3e-7 * abs(float(here))  # of a float32 socket
    return bool(abs((after - here) - (here - before)) > rounding)
