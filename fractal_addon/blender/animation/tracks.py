"""A look with its keys and drivers, as a recipe."""

import dataclasses
import math
from decimal import Decimal
from typing import Any

from ...color.palette import Palette
from ...recipes.recipe import Recipe
from ..groups import digits
from ..groups.group_node import GroupNode
from ..material import parts, projector_places, ramps, reading
from ..material.look import Look
from . import curves, drivers
from .keys import animated_inputs

_ROUNDING = Decimal("3e-7")  # of a float32, as a share of its value

Track = dict[float, Any]  # values by frame


def animated_recipe(context: Any, look: Look) -> Recipe:
    """The look now, with its keys. What is driven or eased gets a key wherever it leaves a straight line."""
    context.view_layer.update()
    scene, obj, rate = context.scene, context.active_object, curves.frames_per_second(context.scene)
    sockets = _moving_sockets(look)
    tracks = {name: _straight_keys(group, name.partition(".")[2], scene) for name, group in sockets.items()}
    sampled = [name for name, track in tracks.items() if not track] + _other_motions(look, obj)
    shots = curves.over_frames(scene, lambda: _values(look, obj)) if sampled else {}
    held = {}
    for name in sampled:
        values = {frame * curves.pace(scene): shot[name] for frame, shot in shots.items()}
        is_exact = name in sockets and name.partition(".")[2] in sockets[name].exact_inputs and _has_digits(values)
        tracks[name] = _corners(values, is_exact)
        if len(tracks[name]) == 1 and not name.endswith(".clock"):
            (held[name],) = tracks.pop(name).values()
    timed = {name: [(frame / rate, value) for frame, value in track.items()] for name, track in tracks.items()}
    timed = {name: keys for name, keys in timed.items() if not (name.endswith(".clock") and _is_scene_time(keys))}

    recipe = reading.with_parts(look, obj, reading.snapshot(look, obj).recipe).replace(**held)
    layers = tuple(dataclasses.replace(layer, lead=0) for layer in recipe.layers)
    return dataclasses.replace(recipe, layers=layers).animate(**_own_lenses(look) | timed)


def _moving_sockets(look: Look) -> dict[str, GroupNode]:
    """The node of each parameter that may move, by a name such as "2.zoom" or "finish.strength"."""
    found = {
        f"{number}.{name}": group
        for number, each in enumerate(look.layers, 1)
        for group in filter(None, (each.pattern, each.blend))
        for name in animated_inputs(group) | ({"position"} & group.inputs.keys())
    }
    held = parts.values(look)
    return found | {
        name: group
        for name, group in parts.holders(look).items()
        if name in held and name.partition(".")[2] in animated_inputs(group)
    }


def _other_motions(look: Look, obj: Any) -> list[str]:
    """What may move and is no parameter's socket: palettes, the layers' own time, and a projector."""
    names = [*projector_places.values(look, obj)] if projector_places.may_move(look, obj) else []
    for number, each in enumerate(look.layers, 1):
        names += [f"{number}.palette"] * ramps.is_animated(each)
        names += [f"{number}.clock"] * (not drivers.follows_scene_time(each.pattern.socket("time")))
    return names


def _values(look: Look, obj: Any) -> dict[str, Any]:
    found = parts.values(look) | projector_places.values(look, obj)
    for number, each in enumerate(look.layers, 1):
        own = {**reading.layer_of(each, obj).parameters, "clock": digits.shortest(each.pattern.number("time"))}
        found |= {f"{number}.{name}": value for name, value in own.items()}
    return found


def _is_scene_time(clock: list[tuple[float, float]]) -> bool:
    return len(clock) > 1 and all(math.isclose(time, own, rel_tol=1e-6, abs_tol=1e-6) for time, own in clock)


def _own_lenses(look: Look) -> dict[str, Any]:
    """A key for each Lens that the user has taken over, since a new world's would follow the camera."""
    patterns = {number: each.pattern for number, each in enumerate(look.layers, 1) if look.is_world}
    return {
        f"{number}.lens": [(0, pattern.value("lens"))]
        for number, pattern in patterns.items()
        if pattern.options.get("any_lens") and not drivers.follows_lens(pattern.socket("lens"))
    }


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


def _corners(values: Track, is_exact: bool) -> Track:
    """The fewest keys, found greedily, whose straight lines pass through every value. What is still has one key."""
    frames, rows = list(values), [_numbers(value) for value in values.values()]
    if all(row == rows[0] for row in rows):
        return {frames[0]: values[frames[0]]}
    if len(set(map(len, rows))) > 1:  # a palette whose stops come and go
        return values
    is_whole = isinstance(values[frames[0]], int)
    rounding = 0 if is_exact or is_whole else _ROUNDING
    kept = [0]
    while kept[-1] < len(rows) - 1:
        ends = (_end_of_line(rows, part, kept[-1], rounding) for part in range(len(rows[0])))
        kept.append(min(ends))
    return {frames[index]: values[frames[index]] for index in kept}


def _end_of_line(rows: list[list[Decimal]], part: int, start: int, rounding: Decimal | int) -> int:
    """The last row that a line from `start` can reach while it passes through all the rows between them."""
    least, most = Decimal("-inf"), Decimal("inf")  # the slopes that fit so far
    for index in range(start + 1, len(rows)):
        value, steps = rows[index][part], index - start
        slope, room = (value - rows[start][part]) / steps, max(abs(value), abs(rows[start][part])) * rounding / steps
        if not least <= slope <= most:
            return index - 1
        least, most = max(least, slope - room), min(most, slope + room)
    return len(rows) - 1


def _numbers(value: Any) -> list[Decimal]:
    if isinstance(value, Palette):
        return _numbers(value.stops)
    if isinstance(value, tuple | list):
        return [number for part in value for number in _numbers(part)]
    return [Decimal(value)]
