"""Keeps the active looks, and any with stills, showing what their values need, as the user edits them.

A timer does the watching. Frame handlers run during renders, and break them.
"""

from typing import Any

import bpy

from ..baker import Steps, worker
from ..digests import digest
from ..errors import FractalError
from .animation import curves
from .bake import colors, crowding, showing, solid_meshes, staleness, stills
from .bake.showing import Need
from .groups import digits, working_space
from .groups.group_node import GroupNode
from .material import layers, reading
from .material.look import LAYER, Identity, Look, owners
from .operators.base import active_look
from .scene import solids
from .tasks import TICK_SECONDS, Task, redraw_sidebars, running
from .timers import IDLE_SECONDS, Failure


class _Preview(Task):
    identity: Identity = (0, 0)  # of the look that it works on
    state = ""  # which that look was in when the work began


preview = _Preview()
# By a look's identity: the state in which it was last put right, what it needed, and what went wrong.
_settled: dict[Identity, str] = {}
needs: dict[Identity, Need] = {}
failures: dict[Identity, Failure] = {}
_unfinished: set[Identity] = set()  # the user may turn to another before a still is sharp
_with_stills: set[Identity] = set()  # these no longer follow their sockets by themselves


def tick() -> float:
    try:
        _follow(bpy.context)
    except FractalError:  # its nodes cannot be read, which the panels say
        preview.stop()
        _unfinished.clear()
    try:
        if preview.steps:
            is_done = preview.advance()
            preview.state = _state(Look.find(preview.identity), bpy.context.scene)  # with its own changes
            if is_done:
                _settle(None)
    except Exception as error:  # a fault in one look must not keep the watcher from the others
        _settle(Failure(error, failures.get(preview.identity)))
        preview.stop()
    return TICK_SECONDS if preview.steps or (_unfinished and not _is_busy(bpy.context)) else IDLE_SECONDS


def needs_help(identity: Identity) -> bool:
    """Whether it cannot put a layer right by itself."""
    return identity in failures or needs.get(identity) is Need.SEQUENCE


def _is_busy(context: Any) -> bool:
    is_playing = any(window.screen.is_animation_playing for window in context.window_manager.windows)
    return bool(running.steps or is_playing)


def _follow(context: Any) -> None:
    look = None if _is_busy(context) else _next_look(context)
    if look is None:
        preview.stop()
        return
    identity, state = look.identity, _state(look, context.scene)
    _settled.pop(identity, None)
    if not preview.steps or (identity, state) != (preview.identity, preview.state):
        preview.stop()
        preview.identity, preview.state, preview.steps = identity, state, _putting_right(look)
        _unfinished.add(identity)


def _next_look(context: Any) -> Look | None:
    """The first that may not show what it needs. On the way, it follows copied solids, new keys and stale bakes."""
    scene, obj = context.scene, context.view_layer.objects.active
    followed = {owner for owner, _ in (*_unfinished, *_with_stills, *failures)}
    others = [each for each in owners() if each.session_uid in followed] if followed else []
    solids.separate_copies(obj)
    first = active_look(context)
    solid = solids.look_of(obj)
    watched = dict.fromkeys(
        (first and first.owner, solid and solid.owner, obj and obj.active_material, scene.world, *others)
    )
    looks = [look for owner in watched for look in layers.all_showing(owner) if not look.lock]
    waiting = []
    for look in looks:
        pattern, identity = look.pattern, look.identity
        for name in pattern.exact_inputs:
            digits.follow_keys(pattern.node, name, pattern.socket(name), scene.frame_current_final)
        if showing.shows_automatic_bake(look):
            staleness.leave_if_edited(look, scene)
        is_baked = look.shows_baked or showing.shows_automatic_bake(look)
        is_due = identity in failures and failures[identity].is_due
        if not is_baked and (is_due or _settled.get(identity) != _state(look, scene)):
            waiting.append(look)
    _with_stills.clear()
    _with_stills.update(look.identity for look in looks if look.pattern.still)
    _unfinished.intersection_update(look.identity for look in waiting)
    return waiting[0] if waiting else None


def _state(look: Look, scene: Any) -> str:
    """All that bears on what it must show."""
    is_crowded = crowding.is_crowded_out(look)
    if not (showing.is_fractal(look) or is_crowded):
        return digest(working_space.matrix(), solid_meshes.shape_state(look))
    cycling = reading.cycling_inputs(look)
    nodes = [
        group
        for group in map(GroupNode.of, look.tree.nodes)
        if group and group.node.get(LAYER, 0) == look.number and group.kind is look.pattern.kind
    ] or [look.pattern]
    values = [{name: held for name, held in group.raw_values.items() if name not in cycling} for group in nodes]
    clock = scene.frame_current_final, curves.scene_frames(scene)
    shown = look.pattern.node.node_tree.session_uid, working_space.matrix(), colors.are_stale(look.pattern)
    return digest(values, staleness.shape_content(look), clock if reading.moves(look) else None, shown, is_crowded)


def _putting_right(look: Look) -> Steps:
    identity = look.identity
    yield from solid_meshes.follow(look, tuple(solids.RESOLUTIONS))
    needs[identity] = yield from showing.need(Look.find(identity))
    redraw_sidebars(bpy.context)
    yield from showing.preview(Look.find(identity), needs[identity], stills.SIDES)


def _settle(failure: Failure | None) -> None:
    _settled[preview.identity] = preview.state
    if failure:
        failures[preview.identity] = failure
    else:
        failures.pop(preview.identity, None)
    _unfinished.discard(preview.identity)
    redraw_sidebars(bpy.context)


def stop() -> None:
    preview.stop()
    worker.end()
