"""Brings each layer of a material or a world up to date: live, a still or a sequence, as `policy` decides.

The timer, operators and renders all call this. Each function may be called again at any time, and does nothing if all
is up to date. The unit is the whole material, since on Blender 4 its layers share the room in one shader.
"""

import contextlib
from collections.abc import Generator, Sequence

import bpy

from ...baker import Steps, at_progress, in_turn
from ...errors import InputError
from ..animation import loop
from ..bpy_types import Owner
from ..data import curves
from ..data.links import socket_values
from ..editing import auto_colors, auto_iterations, limits, skies, variety
from ..model import recipes, sampling
from ..model.bake_cache import BakeCache
from ..model.stack import Identity, Layer, Stack
from ..nodes.group_node import GroupNode
from ..scene import solids
from . import close_ups, policy, sequences, solid_meshes, stills
from .policy import Need
from .sequences import AutomaticSequence

needs: dict[Identity, Need] = {}  # what each layer was last found to need


def sync(owner: Owner, frame: int | None = None, is_one_frame: bool = False, device: str = "AUTO") -> Steps:
    """Bakes what the owner's layers need for the scene's frame range, or with `is_one_frame` for `frame` alone.

    A solid's mesh is made for `frame` if that is given, and otherwise from the current values.
    """
    scene_frames = curves.scene_frames(bpy.context.scene)
    wanted = [frame] if is_one_frame and frame is not None else scene_frames
    identities = yield from _prepare(owner, sorted({*scene_frames, *wanted}), ("Render",), frame)
    yield from in_turn([_sync_layer(identity, wanted, device) for identity in identities])


def preview(owner: Owner, is_gradual: bool = True) -> Steps:
    """Updates the owner to show its sockets' current values. With `is_gradual`, coarse bakes come first."""
    scene, first = bpy.context.scene, 0 if is_gradual else -1
    frames = sorted({*curves.scene_frames(scene), scene.frame_current})
    for identity in (yield from _prepare(owner, frames, tuple(solids.RESOLUTIONS)[first:], None)):
        if not Layer.find(identity).stack.lock:
            yield from _preview_layer(identity, stills.SIDES[first:])
        yield from close_ups.for_the_viewport(Layer.find(identity))


def store_close_ups(owner: Owner) -> Steps:
    """Gives each of the owner's solids the one close-up that serves all of the scene's frames, if it needs one."""
    for identity in [layer.identity for layer in drawn_layers(owner)]:
        yield from close_ups.for_the_shot(Layer.find(identity))


def make_room(owner: Owner) -> Steps:
    """Shows a coarse bake of each live layer that the shader has no room for. EEVEE would draw the material pink."""
    for identity in [layer.identity for layer in drawn_layers(owner)]:
        layer = Layer.find(identity)
        if not (layer.stack.lock or layer.pattern.description.is_baked) and policy.cannot_be_live(layer):
            with contextlib.suppress(InputError):  # The next sync reports it.
                yield from stills.bake(layer, recipes.shape(layer), stills.SIDES[:1])


def fit_values(layer: Layer, frames: Sequence[int] | None = None) -> Steps:
    """Updates the values that depend on others: new keyframes' digits, a solid's inputs, a loop and more."""
    identity, pattern, scene = layer.identity, layer.pattern, bpy.context.scene
    if layer.stack.lock:
        return
    for name in pattern.exact_inputs:
        pattern.exact_point(name).follow_new_keys(scene.frame_current_final)
    pattern.follow_shape()
    skies.follow_the_sun(layer)
    loop.follow_speed(layer)
    if auto_iterations.is_following(pattern):
        try:
            shapes = yield from policy.hardest_shapes(layer, frames or curves.scene_frames(scene))
        except InputError:  # An input differs from point to point, so its view is unknown.
            return
        yield from auto_iterations.fit(Layer.find(identity), shapes)
    yield from auto_colors.fit(Layer.find(identity))
    yield from variety.fit(Layer.find(identity))
    yield from at_progress(0.0, limits.fit_bare_color(Layer.find(identity)))


def drawn_layers(owner: Owner | None) -> list[Layer]:
    """Lists the layers that are in the shader, except those hidden behind a bake that the user has chosen to show."""
    stacks = (stack for stack in Stack.all_in(owner) if not stack.shows_users_bake)
    return [layer for stack in stacks for layer in stack.drawn_layers]


def _prepare(
    owner: Owner, frames: Sequence[int], resolutions: Sequence[str], frame: int | None
) -> Generator[float, None, list[Identity]]:
    """Fits values, makes solids' meshes, and fills in `needs`. Returns the identities of the drawn layers."""
    identities = [layer.identity for layer in drawn_layers(owner)]
    for identity in identities:  # This comes first, as the iterations that one layer gains may crowd another out.
        yield 0.0
        yield from at_progress(0.0, fit_values(Layer.find(identity), frames))
    for identity in identities:
        yield 0.0
        layer = Layer.find(identity)
        _make_copies_live(layer)
        if shape := layer.pattern.shape_node:
            list(map(shape.number, shape.inputs))  # This raises if the colours cannot follow the shape.
            yield from solid_meshes.follow(layer, resolutions, frame)
        needs[identity] = yield from at_progress(0.0, policy.need(Layer.find(identity), frames))
    return identities


def _sync_layer(identity: Identity, frames: Sequence[int], device: str) -> Steps:
    layer, need = Layer.find(identity), needs[identity]
    if need is Need.SEQUENCE:
        shots = yield from AutomaticSequence(layer).sample(frames)
        layer = Layer.find(identity)
        if not (sequence := AutomaticSequence(layer)).holds(shots):
            _check_can_bake(layer)
            yield from sequence.bake(shots, device)
        elif not layer.stack.lock:
            sequence.show()
    elif need is Need.STILL:
        shape = recipes.shape(layer)
        if moving := recipes.moving_shape_inputs(layer):  # Their values are the same at every frame.
            shape = shape.replace(**(yield from sampling.input_values(layer, moving, frames[:1]))[frames[0]])
        layer = Layer.find(identity)
        shown, wanted = BakeCache.of(layer.pattern.node.node_tree), stills.cache_for(layer, shape, stills.SIDES[-1])
        if not (layer.stack.lock and shown.holds(wanted._replace(framing=shown.framing))):
            _check_can_bake(layer)
            yield from stills.bake(layer, shape, stills.SIDES[-1:])
            sequences.discard(Layer.find(identity))
    elif not layer.stack.lock:
        layer.pattern.show_live()
        sequences.discard(layer)


def _preview_layer(identity: Identity, sides: Sequence[int]) -> Steps:
    layer, need = Layer.find(identity), needs[identity]
    if need is Need.LIVE:
        layer.pattern.show_live()
    elif need is Need.STILL:
        yield from _hiding_sequence(layer, stills.bake(layer, recipes.shape(layer), sides))
    else:
        yield from _preview_frame(layer, sides)
        return
    sequences.discard(Layer.find(identity))


def _preview_frame(layer: Layer, sides: Sequence[int]) -> Steps:
    """Shows the layer's sequence if it is up to date at this frame. Otherwise shows this frame live or as a still."""
    identity, sequence = layer.identity, AutomaticSequence(layer)
    if sequence.holds({bpy.context.scene.frame_current: sequence.read(layer)}):
        sequence.show()
        return
    shape, has_room = recipes.shape(layer), not policy.cannot_be_live(layer)
    if has_room and not (yield from policy.exceeds_shader(layer, shape)):
        Layer.find(identity).pattern.show_live()
    else:
        layer = Layer.find(identity)
        time = float(layer.pattern.number("time"))
        yield from _hiding_sequence(layer, stills.bake(layer, shape, sides, time, has_room))
    sequences.hide(Layer.find(identity))


def _hiding_sequence(layer: Layer, baking: Steps) -> Steps:
    """Runs `baking`, and hides any sequence of colours as soon as a new still can take its place, and no sooner."""
    identity, earlier = layer.identity, layer.pattern.node.node_tree.session_uid
    is_hidden = not layer.stack.shows_baked
    with contextlib.closing(baking):
        for share in baking:
            if not is_hidden and (is_hidden := Layer.find(identity).pattern.node.node_tree.session_uid != earlier):
                sequences.hide(Layer.find(identity))
            yield share


def _check_can_bake(layer: Layer) -> None:
    if layer.stack.lock:
        raise InputError(
            f"A shader cannot draw '{layer.name}', and it has no bake for these frames. {layer.stack.lock}."
        )


def _make_copies_live(layer: Layer) -> None:
    """Makes a user's copy of the pattern's node live once its values differ, as the shared bake is the original's."""
    pattern = layer.pattern
    is_shared = pattern.description.is_baked and not (pattern.is_self_contained or layer.stack.lock)
    copies = (node for node in layer.tree.nodes if getattr(node, "node_tree", None) == pattern.node.node_tree)
    for copy in map(GroupNode, copies if is_shared else ()):
        if socket_values(map(copy.own_socket, copy.inputs)) != socket_values(map(pattern.own_socket, pattern.inputs)):
            copy.show_live()
