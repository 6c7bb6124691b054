"""Keeps the look in the sidebar showing what its values need, as the user edits them.

A timer does the watching. Frame handlers run during renders, and break them.
"""

from typing import Any

import bpy

from ..baker import Steps, worker
from ..digests import digest
from ..errors import FractalError, InputError
from . import curves, digits, keys, ramps, reading, showing, stills, working_space
from .look import Look
from .operator import active_look
from .showing import Need
from .tasks import TICK_SECONDS, Task, redraw_sidebars, running

_IDLE_SECONDS = 0.3


class _Preview(Task):
    identity = 0  # of the look that it works on
    state = ""  # which that look was in when the work began


preview = _Preview()
# By a look's identity: the state in which it was last put right, what it needed, and what went wrong.
_settled: dict[int, str] = {}
needs: dict[int, Need] = {}
problems: dict[int, str] = {}
_seen_with: dict[int, set[str]] = {}  # by an automatic bake: the contents of the look that showed it
_unfinished: set[int] = set()  # the user may turn to another before a still is sharp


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
                _settle("")
    except FractalError as error:
        preview.stop()
        _settle(str(error))
    return TICK_SECONDS if preview.steps or (_unfinished and not _is_busy(bpy.context)) else _IDLE_SECONDS


def _is_busy(context: Any) -> bool:
    is_playing = any(window.screen.is_animation_playing for window in context.window_manager.windows)
    return bool(running.steps or is_playing or bpy.app.is_job_running("RENDER"))


def _follow(context: Any) -> None:
    look = None if _is_busy(context) else _next_look(context)
    if look is None:
        preview.stop()
        return
    identity, state = look.owner.session_uid, _state(look, context.scene)
    _settled.pop(identity, None)
    if not preview.steps or (identity, state) != (preview.identity, preview.state):
        preview.stop()
        preview.identity, preview.state, preview.steps = identity, state, _putting_right(look)
        _unfinished.add(identity)


def _next_look(context: Any) -> Look | None:
    active = active_look(context)
    if active and not active.lock:
        pattern = active.pattern
        for name in pattern.exact_inputs:
            digits.follow_keys(pattern.node, name, pattern.socket(name), context.scene.frame_current_final)
        if showing.shows_automatic_bake(active):
            _leave_if_edited(active)
    others = [
        Look.of(owner)
        for owner in ((*bpy.data.materials, *bpy.data.worlds) if _unfinished else ())
        if owner.session_uid in _unfinished
    ]
    waiting = [
        look
        for look in (active, *others)
        if look
        and not (look.lock or look.shows_baked)
        and _settled.get(look.owner.session_uid) != _state(look, context.scene)
    ]
    _unfinished.intersection_update(look.owner.session_uid for look in waiting)
    return waiting[0] if waiting else None


def _leave_if_edited(look: Look) -> None:
    """An edit must show, so the look goes back to Live. It does so once, as the user may choose Baked again."""
    pattern, moving = look.pattern, keys.animated_inputs(look.pattern)
    sockets = {name: pattern.socket(name) for name in pattern.kind.inputs()}
    values = [curves.keys_of(each) if name in moving else _plain(each.default_value) for name, each in sockets.items()]
    palette = ramps.read(look).stops if look.node("ramp") else None
    content = digest(values, pattern.options, palette)
    seen = _seen_with.setdefault(look.baked_image().session_uid, {content})
    if content not in seen:
        seen.add(content)
        look.shows_baked = False


def _state(look: Look, scene: Any) -> str:
    """All that bears on what it must show. It is quick to read."""
    if not showing.is_fractal(look):
        return digest(working_space.matrix())
    pattern, cycling = look.pattern, showing.cycling_inputs(look)
    sockets = [pattern.socket(name) for name in pattern.kind.inputs() if name not in cycling]
    values = [(each.is_linked, _plain(each.default_value), curves.keys_of(each)) for each in sockets]
    clock = (scene.frame_current_final, scene.frame_start, scene.frame_end) if showing.moves(look) else None
    group = pattern.node.node_tree.session_uid
    notes = [note for note in pattern.node.values() if isinstance(note, str)]  # with every digit of the centre
    return digest(values, notes, clock, group, _frame(look), working_space.matrix())


def _frame(look: Look) -> float | None:
    try:
        return reading.frame_aspect(look)
    except InputError:
        return None


def _plain(value: Any) -> Any:
    return value if isinstance(value, int | float) else value[:]


def _putting_right(look: Look) -> Steps:
    identity = look.owner.session_uid
    needs[identity] = yield from showing.need(look)
    redraw_sidebars(bpy.context)
    yield from showing.preview(Look.find(identity), needs[identity], stills.SIDES)


def _settle(problem: str) -> None:
    _settled[preview.identity], problems[preview.identity] = preview.state, problem
    _unfinished.discard(preview.identity)
    redraw_sidebars(bpy.context)


def register() -> None:
    if not bpy.app.background:
        bpy.app.timers.register(tick, first_interval=1, persistent=True)


def unregister() -> None:
    preview.stop()
    worker.end()
    if bpy.app.timers.is_registered(tick):
        bpy.app.timers.unregister(tick)
