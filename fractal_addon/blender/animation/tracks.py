"""A look's keys and drivers, as a recipe's animation."""

import math
from typing import Any

from ...recipes.recipe import Recipe
from ..groups import digits
from ..groups.group_node import GroupNode
from ..material import reading
from ..material.look import Look
from . import curves
from .keys import animated_inputs


def animated_recipe(context: Any, look: Look) -> Recipe:
    """The look now, with its keys. What is driven or eased gets a key wherever it leaves a straight line."""
    context.view_layer.update()
    scene, rate = context.scene, curves.frames_per_second(context.scene)
    now = reading.snapshot(look, context.active_object).recipe
    groups = {
        (index, name): group
        for index, each in enumerate(look.layers)
        for group in filter(None, (each.pattern, each.blend))
        for name in animated_inputs(group) | ({"position"} & group.inputs.keys())
    }
    tracks = {(index, name): _straight_keys(group, name, scene) for (index, name), group in groups.items()}
    if not all(tracks.values()):
        shots = curves.over_frames(scene, lambda: reading.snapshot(look, context.active_object).recipe)
        for index, name in [track for track, keys in tracks.items() if not keys]:
            values = {frame * curves.pace(scene): shot.layers[index].parameters[name] for frame, shot in shots.items()}
            tracks[index, name] = _corners(values, name in groups[index, name].exact_inputs and _has_digits(values))
    timed = {track: [(frame / rate, value) for frame, value in keys.items()] for track, keys in tracks.items() if keys}
    return now.replace(**reading.material_parts(look)).animate(
        **{f"{index + 1}.{name}": keys for (index, name), keys in timed.items()}
    )


def _straight_keys(group: GroupNode, name: str, scene: Any) -> dict[float, Any]:
    """Its own keys, if straight lines between them are all that moves it. A loop's cover the scene's frames."""
    socket = group.socket(name)
    found = curves.curves_of(socket)
    is_straight = all(
        not curve.mute
        and (not curve.modifiers or curves.is_repeated(curve))
        and curve.extrapolation == "CONSTANT"
        and all(point.interpolation == "LINEAR" for point in curve.keyframe_points)
        for curve in found
    )
    if not is_straight or curves.is_played(socket):
        return {}
    frames = sorted({frame for curve in found for frame in _key_frames(curve, scene)})
    return {frame: group.value(name, frame) for frame in frames}


def _key_frames(curve: Any, scene: Any) -> list[float]:
    frames = [point.co.x for point in curve.keyframe_points]
    if not curve.modifiers or len(frames) < 2:
        return frames
    period = frames[-1] - frames[0]
    first, last = ((frame * curves.pace(scene) - frames[0]) / period for frame in (scene.frame_start, scene.frame_end))
    turns = range(min(math.floor(first), 0), max(math.ceil(last), 1))
    return [round(frame + turn * period, 4) for turn in turns for frame in frames]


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
