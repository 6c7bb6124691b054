"""When the view in the sidebar outruns float32, bakes it, coarse first, and shows that in place of blocks.

A timer does the watching. Frame handlers run during renders, and break them.
"""

import time
from typing import Any

import bpy

from ..baker import Steps
from ..errors import FractalError
from . import baking, keys, reading
from .long_operator import Running, redraw_viewports
from .look import Look
from .operator import active_look

_IDLE_SECONDS, _BUSY_SECONDS = 0.3, 0.02


class Watch:
    steps: Steps | None = None
    wanted = ""  # the look and view that it is baking, or failed to
    share = 0.0
    problem = ""

    @classmethod
    def stop(cls) -> None:
        steps, cls.steps = cls.steps, None
        if steps is not None:
            steps.close()


def is_view_animated(look: Look) -> bool:
    return not keys.animated_inputs(look.pattern).isdisjoint(("zoom", "radius", "center", "pan"))


def dives_too_deep(look: Look) -> bool:
    """Whether an animated view outruns float32, now or at one of its zoom keys."""
    if "zoom" not in look.pattern.kind.inputs() or not is_view_animated(look):
        return False
    zooms = [point.co.y for curve in keys.curves_of(look.pattern.socket("zoom")) for point in curve.keyframe_points]
    return reading.outruns_float32(look, zoom=max([look.pattern.value("zoom"), *zooms]))


def tick() -> float:
    try:
        _follow(bpy.context)
        deadline = time.monotonic() + _BUSY_SECONDS
        while Watch.steps and time.monotonic() < deadline:
            Watch.share = next(Watch.steps)
    except StopIteration:
        Watch.steps, Watch.wanted = None, ""
        redraw_viewports(bpy.context)
        return _BUSY_SECONDS
    except FractalError as error:
        Watch.stop()
        if Watch.problem != str(error):
            Watch.problem = str(error)
            redraw_viewports(bpy.context)
    return _BUSY_SECONDS if Watch.steps else _IDLE_SECONDS


def _follow(context: Any) -> None:
    look = active_look(context)
    is_playing = any(window.screen.is_animation_playing for window in context.window_manager.windows)
    if look is None or not look.owner.is_editable or Running.steps or is_playing or bpy.app.is_job_running("RENDER"):
        return _rest()
    image = look.baked_image()
    shown, _, side = (image.get(baking.PREVIEW_OF, "") if image else "").partition(" ")
    if not reading.outruns_float32(look):
        if shown and look.shows_baked:
            look.shows_baked = False
        return _rest()
    if is_view_animated(look):
        return _rest()
    now = reading.snapshot(look)
    signature = baking.signature(look, now)
    finer = [each for each in baking.PREVIEW_SIDES if shown != signature or each > int(side)]
    if not finer or (image and image.get(baking.BAKE_OF) == signature):
        return _rest()
    wanted = f"{look.owner.session_uid} {signature} {finer[0]}"
    if wanted != Watch.wanted:
        _rest()
        Watch.wanted = wanted
        Watch.steps = baking.preview(look, now, finer[0])
    return None


def _rest() -> None:
    Watch.stop()
    Watch.wanted = Watch.problem = ""


def register() -> None:
    if not bpy.app.background:
        bpy.app.timers.register(tick, first_interval=1, persistent=True)


def unregister() -> None:
    Watch.stop()
    if bpy.app.timers.is_registered(tick):
        bpy.app.timers.unregister(tick)
