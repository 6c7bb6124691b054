"""Reading a stack as a recipe, with its keyframes and drivers as tracks of linear keyframes."""

import dataclasses
import math
from collections.abc import Generator
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...recipes.key_reduction import Track, fewest_keys
from ...recipes.keys import Keys, RepeatedKeys
from ...recipes.recipe import Recipe
from ..bpy_types import FCurve, Object
from ..data import cameras, curves, drivers
from ..editing import projectors
from ..model import palettes, parts, recipes, sampling
from ..model.stack import Layer, Stack
from ..nodes import digits
from ..nodes.group_node import GroupNode
from ..scene import mapping_fit


def whole_recipe(stack: Stack, obj: Object | None) -> Recipe:
    """Reads the stack as it is now, with all its parts. It omits a mapping that automatic fitting would give again."""
    layers, values, mapping = recipes.snapshot(stack, obj, is_own_pick=False).recipe, parts.values(stack), stack.mapping
    whole = layers.replace(**stack.host.saved_parts(values, layers) | projectors.place_of(stack, obj))
    if mapping and whole.mapping and not mapping.moving_inputs and mapping_fit.would_fit_alike(stack, layers, values):
        return dataclasses.replace(whole, mapping={})
    return whole


class Motion(NamedTuple):
    """A stack's animation, by names such as "2.zoom"."""

    held: dict[str, Any]  # the values of what could move, but stays still over the scene's range
    tracks: dict[str, Keys]

    def given_to(self, recipe: Recipe) -> Recipe:
        """Returns a recipe that was read from the stack at one moment, with this animation."""
        recipe = recipe.replace(**self.held)
        layers = tuple(dataclasses.replace(layer, lead=0) for layer in recipe.layers)
        return dataclasses.replace(recipe, layers=layers).animate(**self.tracks)


def animated_recipe(stack: Stack, obj: Object | None) -> Generator[float, None, Recipe]:
    """Reads the stack with all its parts and its animation, and yields progress."""
    recipe = whole_recipe(stack, obj)
    return (yield from motion(stack, obj)).given_to(recipe)


def motion(stack: Stack, obj: Object | None) -> Generator[float, None, Motion]:
    """Reads the stack's animation, and yields progress. Driven or eased values become linear keyframes."""
    scene = bpy.context.scene
    rate, pace, frames = curves.frames_per_second(scene), curves.pace(scene), curves.scene_frames(scene)
    sockets, fixed = _moving_sockets(stack), stack.host.fixed_tracks()
    loops = {name: _one_round(group, name.partition(".")[2]) for name, group in sockets.items()}
    tracks = {name: loops[name] or _straight_keys(group, name.partition(".")[2]) for name, group in sockets.items()}
    exact = {name for name, group in sockets.items() if name.partition(".")[2] in group.exact_inputs}
    sampled = [name for name, track in tracks.items() if not track] + _other_motions(stack, obj)
    needed = obj if recipes.depends_on_object(stack) or stack.projector else None
    driven = {name for name, group in sockets.items() if curves.is_played(group.socket(name.partition(".")[2]))}
    frames = range(frames[0], frames[-1] + 2)  # One more frame shows whether a driver, such as a morph's, is a loop.
    shots = (yield from sampling.over_frames(stack.layers[0], frames, _stack_values, needed)) if sampled else {}
    held = {}
    for name in sampled:
        values = {frame * pace: shot[name] for frame, shot in shots.items()}
        (_, after), first = values.popitem(), shots[frames[0]][name]
        if name in driven and np.allclose(np.array(after, float), np.array(first, float), rtol=1e-6, atol=1e-9):
            loops[name] = values = values | {frames[-1] * pace: first}
        tracks[name] = fewest_keys(values, name in exact and any(map(digits.has_extra_digits, values.values())))
        if len(tracks[name]) == 1 and not name.endswith(".clock"):
            (held[name],) = tracks.pop(name).values()
    timed = {
        name: (RepeatedKeys if loops.get(name) else tuple)((frame / rate, value) for frame, value in track.items())
        for name, track in tracks.items()
    }
    timed = {name: keys for name, keys in timed.items() if not (name.endswith(".clock") and _is_scene_time(keys))}
    return Motion(held, fixed | timed)


def _moving_sockets(stack: Stack) -> dict[str, GroupNode]:
    """Returns the node of each parameter that may move, by a name such as "2.zoom" or "finish.strength"."""
    found = {
        f"{number}.{name}": group
        for number, layer in enumerate(stack.layers, 1)
        for group in filter(None, (layer.pattern, layer.blend))
        for name in group.moving_inputs | ({"position"} & group.inputs.keys())
    }
    return found | {
        name: group for name, group in parts.holders(stack).items() if name.partition(".")[2] in group.moving_inputs
    }


def _other_motions(stack: Stack, obj: Object | None) -> list[str]:
    """Lists the names of the other tracks that need sampling: palettes, layers' own times, a projector and an eye."""
    names = [*projectors.place_of(stack, obj)] if projectors.may_move(stack, obj) else []
    for number, layer in enumerate(stack.layers, 1):
        names += [f"{number}.palette"] * bool(layer.has_ramp and palettes.animation_digest(layer))
        names += [f"{number}.clock"] * (not drivers.follows_scene_time(layer.pattern.socket("time")))
        if obj and layer.looks_from_camera and cameras.may_change(obj):
            names += [f"{number}.{name}" for name in cameras.eye_values(obj) if name != "eye"]
    return names


def _stack_values(first: Layer, obj: Object | None) -> dict[str, Any]:
    """Reads every value of the stack that `first` is in, by names such as "2.zoom"."""
    found = parts.values(first.stack) | projectors.place_of(first.stack, obj)
    for number, layer in enumerate(first.stack.layers, 1):
        own = {**recipes.layer_recipe(layer, obj).parameters, "clock": digits.shortest(layer.pattern.number("time"))}
        found |= {f"{number}.{name}": value for name, value in own.items()}
    return found


def _is_scene_time(clock: Keys) -> bool:
    """Tells whether a layer's time equals the scene's at each (scene time, own time) keyframe."""
    return len(clock) > 1 and all(math.isclose(time, own, rel_tol=1e-6, abs_tol=1e-6) for time, own in clock)


def _straight_keys(group: GroupNode, name: str) -> Track:
    """Returns an input's keyframes if they are linear and nothing else moves it, and otherwise an empty track."""
    found = _sole_curves(group, name)
    if any(curve.modifiers or curve.extrapolation != "CONSTANT" or not _is_linear(curve) for curve in found):
        return {}
    return {frame: group.value(name, frame) for frame in _keyed_frames(found)}


def _one_round(group: GroupNode, name: str) -> Track:
    """Returns one round of an input whose keyframes all repeat together, and otherwise an empty track."""
    found = _sole_curves(group, name)
    frames = _keyed_frames(found)
    if not (
        frames[1:] and all(curves.is_repeated(each) and each.range()[:] == (frames[0], frames[-1]) for each in found)
    ):
        return {}
    if not all(map(_is_linear, found)):
        frames = sorted({*frames, *range(math.ceil(frames[0]), math.ceil(frames[-1]))})
    track = {frame: group.value(name, frame) for frame in frames}
    return track if RepeatedKeys.suits(group.inputs[name], track[frames[0]], track[frames[-1]]) else {}


def _sole_curves(group: GroupNode, name: str) -> list[FCurve]:
    """Returns an input's F-curves, or none if one is muted or if anything else moves the input too."""
    socket = group.socket(name)
    found = curves.curves_of(socket)
    return [] if curves.is_played(socket) or socket.is_linked or any(curve.mute for curve in found) else [*found]


def _is_linear(curve: FCurve) -> bool:
    return all(point.interpolation == "LINEAR" for point in curve.keyframe_points)


def _keyed_frames(found: list[FCurve]) -> list[float]:
    return sorted({point.co.x for curve in found for point in curve.keyframe_points})
