"""What a look shows: the live pattern, a still of it, or a sequence. That is decided here alone."""

from collections.abc import Generator, Sequence
from enum import Enum
from typing import Any

import bpy

from ...baker import Steps, in_turn, worker
from ...errors import InputError
from ...patterns.escape.view import depth_in_digits
from ...recipes.recipe import Recipe
from ...search.iterations import limit_changes_picture, may_differ_in_a_shader
from .. import compat
from ..animation import curves
from ..groups.group_node import GroupNode
from ..material import layers, reading
from ..material.look import Identity, Look
from . import colors, counts, sequences, solid_meshes, stills
from .crowding import is_crowded_out

_DEEPENING = ("zoom", "radius", "iterations", "iterations_per_zoom")
# On a baked image that the user did not ask for, and that edits may therefore replace. The second is 0.1.0's.
_OUR_CHOICE, _PREVIEW = "fractal_is_automatic", "fractal_preview_of"


class Need(Enum):
    LIVE = "a shader can draw it"
    STILL = "a shader cannot, and only its palette moves"
    SEQUENCE = "a shader cannot, at some frame, and its shape moves"


def is_fractal(look: Look) -> bool:
    return "zoom" in look.pattern.inputs


def shows_automatic_bake(look: Look) -> bool:
    image = look.baked_image()
    if look.shows_baked:
        return bool(image and (image.get(_OUR_CHOICE) or image.get(_PREVIEW)))
    return sequences.is_in_pattern(look)


def deepest_moments(look: Look, scene: Any, may_play: bool = False) -> list[Recipe]:
    """The shapes that ask most of a shader: at the ends of the scene, and where it zooms in or counts furthest.

    Drivers and NLA strips are followed only if it `may_play` the scene, which drops every unkeyed edit there.
    """
    if may_play and any(curves.is_played(look.pattern.socket(name)) for name in _DEEPENING):
        shapes = list(curves.over_frames(scene, lambda: reading.shape(look)).values())
        deepest = max(shapes, key=lambda each: depth_in_digits(each.parameters))
        return [deepest, max(shapes, key=lambda each: each.most_steps), shapes[-1], shapes[0]]
    if not any(curves.curves_of(look.pattern.socket(name)) for name in look.pattern.inputs):
        return [reading.shape(look)]
    first, last = (frame * curves.pace(scene) for frame in (scene.frame_start, scene.frame_end))
    frames = {first, last}
    for name in _DEEPENING:
        for points in filter(None, curves.keys_of(look.pattern.socket(name))):
            peak, _ = (min if name == "radius" else max)(points, key=lambda point: point[1])
            frames.add(min(max(peak, first), last))
    return [reading.shape(look, frame) for frame in sorted(frames, reverse=True)]


def cannot_be_live(look: Look) -> bool:
    """Whatever its values are."""
    return look.pattern.most_iterations == 0 or is_crowded_out(look)


def may_exceed_shader(look: Look) -> bool:
    """Without a probe."""
    if cannot_be_live(look):
        return True
    try:
        moments = deepest_moments(look, bpy.context.scene) if is_fractal(look) else []
    except InputError:
        return False
    most = look.pattern.most_iterations
    return any(
        each.layers[0].outruns_float32 or (most is not None and may_differ_in_a_shader(each, most)) for each in moments
    )


def exceeds_shader(recipe: Recipe, most: int | None) -> Generator[float, None, bool]:
    """Whether it would show blocks, or be plainly changed by a shader that stops at `most` steps."""
    if recipe.layers[0].outruns_float32:
        return True
    if most is None or not may_differ_in_a_shader(recipe, most):
        return False
    return (yield from worker.remembered(limit_changes_picture, recipe, most))


def need(look: Look, may_play: bool = False) -> Generator[float, None, Need]:
    """Of one layer. First, a preset that has been zoomed gains the iterations that it lacks, and its colours."""
    _free_copies(look)
    identity, baked = look.identity, Need.SEQUENCE if reading.moves(look) else Need.STILL
    if not is_fractal(look):
        return baked if is_crowded_out(look) else Need.LIVE
    try:
        moments = deepest_moments(look, bpy.context.scene, may_play)
    except InputError:  # the user's nodes feed it, so only the shader knows its values
        if reading.outruns_float32(look) or cannot_be_live(look):
            raise
        return Need.LIVE
    yield from counts.fit(look, moments)
    yield from colors.fit(Look.find(identity))
    look = Look.find(identity)
    if cannot_be_live(look):
        return baked
    if counts.follows_zoom(look.pattern):
        moments = [recipe.replace(iterations=look.pattern.value("iterations")) for recipe in moments]
    most = look.pattern.most_iterations
    for recipe in moments:
        if (yield from exceeds_shader(recipe, most)):
            return baked
    return Need.LIVE


def update(look: Look, leave_stills: bool = False) -> Steps:
    """Shows every layer as it is now, in place of any earlier bake. With `leave_stills`, the watcher makes those."""
    own, identities = look.identity, [each.identity for each in layers.showing(look)]
    for identity in () if leave_stills else identities:
        yield from solid_meshes.follow(Look.find(identity))
    for identity in identities[:-1]:  # the iterations that one gains may crowd another out
        yield from need(Look.find(identity))
    yield from in_turn([_update_layer(identity, leave_stills) for identity in reversed(identities)])
    yield from share_room(Look.find(own).owner, leave_stills)


def share_room(owner: Any, leave_stills: bool = False) -> Steps:
    """Bakes the layers that a change to another has crowded out of a material, and frees those that fit again."""
    looks = () if compat.HAS_ZONES else layers.all_showing(owner)

    def is_outdated(look: Look) -> bool:
        return not may_exceed_shader(look) if look.pattern.still else is_crowded_out(look)

    changed = [each.identity for each in looks if not (each.lock or each.shows_baked) and is_outdated(each)]
    yield from in_turn([_update_layer(identity, leave_stills) for identity in changed])


def _update_layer(identity: Identity, leave_stills: bool) -> Steps:
    needed = yield from need(Look.find(identity), may_play=True)
    look = Look.find(identity)
    if needed is Need.SEQUENCE:
        yield from _bake_sequence(look)
        return
    if needed is Need.LIVE:
        look.pattern.show_live()
    elif not leave_stills:
        yield from stills.bake(look, reading.shape(look), stills.SIDES[-1:])
    Look.find(identity).shows_baked = False


def _bake_sequence(look: Look) -> Steps:
    identity, side = look.identity, sequences.default_side(look, bpy.context.scene)
    if not reading.is_all_in_a_bake(look):
        yield from sequences.bake_field(look, side)
        return
    yield from sequences.bake(look, reading.frame_size(look, side), None, "PNG8", "AUTO")
    look = Look.find(identity)
    look.baked_image()[_OUR_CHOICE] = True
    look.pattern.show_live()


def sharpen(look: Look) -> Steps:
    """Finishes the present frame of each layer that a shader cannot draw."""
    unsure = [each for each in layers.showing(look) if not shows_automatic_bake(each) and may_exceed_shader(each)]
    for identity in [each.identity for each in unsure]:
        needed = yield from need(Look.find(identity))
        yield from preview(Look.find(identity), needed, stills.SIDES[-1:])


def preview(look: Look, needed: Need, sides: Sequence[int]) -> Steps:
    """The present frame alone, at each of the `sides` in turn."""
    identity, now = look.identity, None if needed is Need.LIVE else reading.shape(look)
    has_no_room, most = cannot_be_live(look), look.pattern.most_iterations
    if now and (needed is Need.STILL or has_no_room or (yield from exceeds_shader(now, most))):
        look = Look.find(identity)
        time = float(look.pattern.number("time")) if needed is Need.SEQUENCE else None
        yield from stills.bake(look, now, sides, time, is_live_otherwise=not has_no_room)
    else:
        Look.find(identity).pattern.show_live()


def _free_copies(look: Look) -> None:
    """A copy of the pattern's node shares its still, which is wrong once either has been changed."""
    for copy in filter(None, map(GroupNode.of, look.tree.nodes)):
        is_a_copy = copy.node != look.pattern.node and copy.node.node_tree == look.pattern.node.node_tree
        if is_a_copy and copy.still and copy.raw_values != look.pattern.raw_values:
            copy.show_live()
