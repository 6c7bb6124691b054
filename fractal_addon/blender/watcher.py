"""When the view in the sidebar outruns float32, bakes it, coarse first, and shows that in place of blocks.

A timer does the watching. Frame handlers run during renders, and break them.
"""

from typing import Any

import bpy

from ..errors import FractalError
from . import baking, keys, reading
from .look import Look
from .operator import active_look
from .tasks import TICK_SECONDS, Task, redraw_sidebars, running

_IDLE_SECONDS = 0.3


class _Preview(Task):
    wanted = ""  # the look and view that it is baking, or failed to
    problem = ""


preview = _Preview()


def _is_view_animated(look: Look) -> bool:
    return not keys.animated_inputs(look.pattern).isdisjoint(("zoom", "radius", "center", "pan"))


def dives_too_deep(look: Look) -> bool:
    """Whether an animated view outruns float32, now or at one of its zoom keys."""
    if "zoom" not in look.pattern.kind.inputs() or not _is_view_animated(look):
        return False
    zooms = [point.co.y for curve in keys.curves_of(look.pattern.socket("zoom")) for point in curve.keyframe_points]
    return reading.outruns_float32(look, zoom=max([look.pattern.value("zoom"), *zooms]))


def tick() -> float:
    try:
        _follow(bpy.context)
        if preview.advance():
            preview.wanted = ""
            redraw_sidebars(bpy.context)
            return TICK_SECONDS
    except FractalError as error:
        preview.stop()
        if preview.problem != str(error):
            preview.problem = str(error)
            redraw_sidebars(bpy.context)
    return TICK_SECONDS if preview.steps else _IDLE_SECONDS


def _follow(context: Any) -> None:
    look = active_look(context)
    is_playing = any(window.screen.is_animation_playing for window in context.window_manager.windows)
    if look is None or not look.owner.is_editable or running.steps or is_playing or bpy.app.is_job_running("RENDER"):
        return _rest()
    image = look.baked_image()
    shown, _, side = (image.get(baking.PREVIEW_OF, "") if image else "").partition(" ")
    if not reading.outruns_float32(look):
        if shown and look.shows_baked:
            look.shows_baked = False
        return _rest()
    if _is_view_animated(look):
        return _rest()
    now = reading.snapshot(look)
    signature = baking.signature(look, now)
    finer = [each for each in baking.PREVIEW_SIDES if shown != signature or each > int(side)]
    if not finer or (image and image.get(baking.BAKE_OF) == signature):
        return _rest()
    wanted = f"{look.owner.session_uid} {signature} {finer[0]}"
    if wanted != preview.wanted:
        _rest()
        preview.wanted = wanted
        preview.steps = baking.preview(look, now, finer[0])
        redraw_sidebars(context)
    return None


def _rest() -> None:
    preview.stop()
    preview.wanted = preview.problem = ""


def register() -> None:
    if not bpy.app.background:
        bpy.app.timers.register(tick, first_interval=1, persistent=True)


def unregister() -> None:
    preview.stop()
    if bpy.app.timers.is_registered(tick):
        bpy.app.timers.unregister(tick)
