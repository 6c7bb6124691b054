"""What a look shows: the live pattern, a still of it, or a sequence. That is decided here alone."""

import math
from collections.abc import Generator, Sequence
from enum import Enum
from typing import Any

import bpy

from ...baker import Steps, worker
from ...errors import InputError
from ...patterns.escape.escape_time import depth_in_digits
from ...recipes.recipe import Recipe
from ...search.iterations import limit_changes_picture
from ..animation import curves, keys
from ..material import reading
from ..material.group_node import GroupNode
from ..material.look import Look
from . import counts, sequences, stills

_DEEPENING = ("zoom", "radius", "iterations", "iterations_per_zoom")
# On a baked image that the user did not ask for, and that edits may therefore replace. The second is 0.1.0's.
_OUR_CHOICE, _PREVIEW = "fractal_is_automatic", "fractal_preview_of"


class Need(Enum):
    LIVE = "a shader can draw it"
    STILL = "a shader cannot, and only its palette moves"
    SEQUENCE = "a shader cannot, at some frame, and its shape moves"


def is_fractal(look: Look) -> bool:
    return "zoom" in look.pattern.kind.inputs()


def shows_automatic_bake(look: Look) -> bool:
    image = look.baked_image()
    if look.shows_baked:
        return bool(image and (image.get(_OUR_CHOICE) or image.get(_PREVIEW)))
    return sequences.is_in_pattern(look)


def moves(look: Look) -> bool:
    return bool(look.pattern.subject.period or keys.animated_inputs(look.pattern) - reading.cycling_inputs(look))


def deepest_moments(look: Look, scene: Any, may_play: bool = False) -> list[Recipe]:
    """The shapes that ask most of a shader: at the ends of the scene, and where it zooms in or counts furthest.

    Drivers and NLA strips are followed only if it `may_play` the scene, which drops every unkeyed edit there.
    """
    if may_play and any(curves.is_played(look.pattern.socket(name)) for name in _DEEPENING):
        shapes = list(curves.over_frames(scene, lambda: reading.shape(look)).values())
        deepest = max(shapes, key=lambda each: depth_in_digits(each.parameters))
        return [deepest, max(shapes, key=lambda each: each.most_steps), shapes[-1], shapes[0]]
    if not any(curves.curves_of(look.pattern.socket(name)) for name in look.pattern.kind.inputs()):
        return [reading.shape(look)]
    first, last = (frame * curves.pace(scene) for frame in (scene.frame_start, scene.frame_end))
    frames = {first, last}
    for name in _DEEPENING:
        for points in filter(None, curves.keys_of(look.pattern.socket(name))):
            peak, _ = (min if name == "radius" else max)(points, key=lambda point: point[1])
            frames.add(min(max(peak, first), last))
    return [reading.shape(look, frame) for frame in sorted(frames, reverse=True)]


def may_exceed_shader(look: Look) -> bool:
    """Without a probe."""
    most = look.pattern.most_iterations or math.inf
    try:
        moments = deepest_moments(look, bpy.context.scene)
    except InputError:
        return False
    return any(each.most_steps > most or each.definition.outruns_float32(each.parameters) for each in moments)


def exceeds_shader(recipe: Recipe, most: int | None) -> Generator[float, None, bool]:
    """Whether it would show blocks, or be plainly changed by stopping at `most` steps."""
    if recipe.definition.outruns_float32(recipe.parameters):
        return True
    if most is None or recipe.most_steps <= most:
        return False
    return (yield from worker.remembered(limit_changes_picture, recipe, most))


def need(look: Look, may_play: bool = False) -> Generator[float, None, Need]:
    """First, a preset that has been zoomed gains the iterations that it lacks."""
    _free_copies(look)
    if not is_fractal(look):
        return Need.LIVE
    identity = look.owner.session_uid
    try:
        moments = deepest_moments(look, bpy.context.scene, may_play)
    except InputError:  # the user's nodes feed it, so only the shader knows its values
        if reading.outruns_float32(look):
            raise
        return Need.LIVE
    yield from counts.fit(look, moments)
    look = Look.find(identity)
    baked, most = Need.SEQUENCE if moves(look) else Need.STILL, look.pattern.most_iterations
    if counts.follows_zoom(look.pattern):
        moments = [recipe.replace(iterations=look.pattern.value("iterations")) for recipe in moments]
    for recipe in moments:
        if (yield from exceeds_shader(recipe, most)):
            return baked
    return Need.LIVE


def update(look: Look, leave_stills: bool = False) -> Steps:
    """Shows the pattern as it is now, in place of any earlier bake. With `leave_stills`, the watcher makes those."""
    identity = look.owner.session_uid
    needed = yield from need(look, may_play=True)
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
    identity, side = look.owner.session_uid, sequences.default_side(look, bpy.context.scene)
    if not reading.is_all_in_a_bake(look):
        yield from sequences.bake_field(look, side)
        return
    yield from sequences.bake(look, reading.frame_size(look, side), None, "PNG8", "AUTO")
    look = Look.find(identity)
    look.baked_image()[_OUR_CHOICE] = True
    look.pattern.show_live()


def sharpen(look: Look) -> Steps:
    """Finishes the present frame, if a shader cannot draw it."""
    if is_fractal(look) and not shows_automatic_bake(look) and may_exceed_shader(look):
        identity = look.owner.session_uid
        needed = yield from need(look)
        yield from preview(Look.find(identity), needed, stills.SIDES[-1:])


def preview(look: Look, needed: Need, sides: Sequence[int]) -> Steps:
    """The present frame alone, at each of the `sides` in turn."""
    identity, now = look.owner.session_uid, None if needed is Need.LIVE else reading.shape(look)
    if now and (needed is Need.STILL or (yield from exceeds_shader(now, look.pattern.most_iterations))):
        look = Look.find(identity)
        only_at = float(look.pattern.number("time")) if needed is Need.SEQUENCE else None
        yield from stills.bake(look, now, sides, only_at)
    else:
        Look.find(identity).pattern.show_live()


def _free_copies(look: Look) -> None:
    """A copy of the pattern's node shares its still, which is wrong once either has been changed."""
    for copy in filter(None, map(GroupNode.of, look.tree.nodes)):
        if copy.still and copy.node != look.pattern.node and copy.raw_values != look.pattern.raw_values:
            copy.show_live()
