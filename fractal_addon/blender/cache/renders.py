"""Bakes what each frame needs before Blender renders it, or stops the render and says why.

Blender does not say whether a render is one image or an animation. So the first frame is baked alone, and the whole
range only once a second frame follows. In the interface a render has its own thread, which must not edit the file. That
thread waits here, while the timer does the work.
"""

import contextlib
import os
import sys
import threading
import time
from dataclasses import dataclass, field

import bpy

from ...baker import Steps, finish, in_turn
from ...baker.time_estimate import TimeEstimate
from ...errors import FractalError
from ..bpy_types import Scene, Struct
from ..data import curves, scratch
from ..data.blocks import all_owners, with_uid
from ..scene import usage
from . import close_ups, scheduler, solid_meshes, sync
from .policy import Need
from .tasks import Task, announce, is_main_thread, redraw_progress
from .timers import Failure

_SILENCE_SECONDS = 60  # If the timer is silent this long, Blender is waiting for the render, as it does to quit.
_REPORT_SECONDS = 5
_RENDER_ARGUMENTS = {"-a", "-f", "--render-anim", "--render-frame"}


@dataclass
class _Render:
    """The state of the render that is running."""

    scene_uid: int = 0
    frames_begun: int = 0
    has_sequences: bool = True
    has_moving_meshes: bool = True
    strip_uids: list[int] = field(default_factory=list)  # of the scenes that its Video Sequencer renders
    open_strips: int = 0  # how many renders of strips have begun inside it, and not ended
    waiting_frame: int | None = None
    is_ready: threading.Event = field(default_factory=threading.Event)
    last_tick: float = 0
    # By scene, while the render is being stopped: whether it used its strips, and its own and its markers' cameras.
    removed: dict[int, tuple[bool, list[int | None]]] | None = None
    message: str | None = None  # why it was stopped, until the user has been told


_render = _Render()
task = Task()  # the work that the render is waiting for


def begin(scene: Scene, *_: object) -> None:
    """Resets the state for a new render. If it has scene strips, all their frames are baked now.

    Later would be too late: Blender 5 crashes if a data-block is removed once such a render has begun a frame.
    """
    if scene.session_uid in _render.strip_uids:
        _render.open_strips += 1
    elif not _is_ignored(scene):
        _render.scene_uid, _render.frames_begun = scene.session_uid, 0
        _render.has_sequences = _render.has_moving_meshes = True
        _render.strip_uids = [each.session_uid for each in usage.strip_scenes(scene)]
        if _render.strip_uids:
            _prepare(scene, scene.frame_current)


def before_frame(scene: Scene, *_: object) -> None:
    """Bakes what the coming frame needs."""
    if not (_render.strip_uids or _is_ignored(scene)):
        _render.frames_begun += 1
        if _needs_sync(scene, scene.frame_current) or _render.has_moving_meshes:
            _prepare(scene, scene.frame_current)


def _prepare(scene: Scene, frame: int) -> None:
    """Does the bakes for a frame. On a render's own thread, it waits while the timer does them."""
    if is_main_thread():
        try:
            with bpy.context.temp_override(scene=scene):
                finish(_printing_progress(_preparing(frame)))
        except Exception as error:
            stop(Failure(error).message)
        return
    _render.is_ready.clear()
    _render.last_tick, _render.waiting_frame = time.monotonic(), frame
    while not _render.is_ready.wait(0.1):
        if time.monotonic() - _render.last_tick > _SILENCE_SECONDS:
            _remove_cameras()
            break
    _render.waiting_frame = None


def end(scene: Scene, *_: object) -> None:
    """Notes that a render, or that of one of its strips, has ended."""
    if _render.open_strips:
        _render.open_strips -= 1
    elif scene.session_uid == _render.scene_uid:
        _render.strip_uids = []
        give_back_cameras()


def is_waiting() -> bool:
    return _render.waiting_frame is not None and not _render.is_ready.is_set()


def may_wait() -> bool:
    """Tells whether a running render may wait for the timer again, because a solid needs a new mesh at each frame."""
    return _render.has_moving_meshes and bpy.app.is_job_running("RENDER")


def serve() -> None:
    """Advances the bake that a render is waiting for by one tick, and lets the render go on once it is done."""
    _render.last_tick = float("inf")
    try:
        with bpy.context.temp_override(scene=with_uid(bpy.data.scenes, _render.scene_uid)):
            if is_new := task.steps is None:
                scheduler.stop()
                task.begin(_preparing(_render.waiting_frame or 0), "Baking for the render")
            if task.advance():
                _render.is_ready.set()
        for window in bpy.context.window_manager.windows if is_new and task.steps else ():
            with bpy.context.temp_override(window=window):
                bpy.ops.fractal.wait_for_render("INVOKE_DEFAULT")  # type: ignore[attr-defined]
        redraw_progress()
    except Exception as error:
        stop(Failure(error).message)
    finally:
        _render.last_tick = time.monotonic()


def stop_waiting() -> None:
    """Drops the bake and wakes the render. That is enough after a plain Esc, on which Blender cancels the render."""
    task.stop()
    _render.is_ready.set()


def stop(reason: str | None) -> None:
    """Stops the render before its next frame. From the command line, Blender exits with an error."""
    _remove_cameras()
    stop_waiting()
    _render.message = reason and f"The render was stopped, as its picture would be wrong. {reason}"
    if bpy.app.background:  # In the interface it waits for the render's end, or Blender's own error would cover it.
        _tell_why()
    if bpy.app.background and _RENDER_ARGUMENTS.intersection(sys.argv[: [*sys.argv, "--"].index("--")]):
        os._exit(1)


def give_back_cameras() -> None:
    """Restores the cameras that `stop` removed, and tells the user why it stopped. Does nothing during a render."""
    if _render.removed is None or bpy.app.is_job_running("RENDER"):
        return
    removed, _render.removed = _render.removed, None
    for scene in (scene for scene in bpy.data.scenes if scene.session_uid in removed):
        used_strips, cameras = removed[scene.session_uid]
        if used_strips != scene.render.use_sequencer:
            scene.render.use_sequencer = used_strips
        for holder, uid in zip((scene, *scene.timeline_markers), cameras, strict=False):
            holder.camera = uid and with_uid(bpy.data.objects, uid)
    _tell_why()


def _tell_why() -> None:
    message, _render.message = _render.message, None
    if message:
        announce(message)


def _remove_cameras() -> None:
    """Unsets the scenes' and markers' cameras. Python cannot cancel a render, but Blender cancels one with none.

    The compositor may render any scene. The Video Sequencer would go on with black frames, so it is turned off.
    """
    removed = _render.removed = _render.removed or {}
    for scene in (scene for scene in bpy.data.scenes if scene.session_uid not in removed):
        holders: list[Struct] = [scene, *scene.timeline_markers]
        cameras = [getattr(holder.camera, "session_uid", None) for holder in holders]
        removed[scene.session_uid] = scene.render.use_sequencer, cameras
        if _render.strip_uids:  # Such a render has not begun a frame. Later, this would crash Blender 5.
            scene.render.use_sequencer = False
        for holder in holders:
            holder.camera = None


def _is_ignored(scene: Scene) -> bool:
    """Tells whether the scene is a temporary one of ours, or is being drawn in the Video Sequencer's preview."""
    return scene.name.startswith(scratch.NAME) or (
        is_main_thread() and getattr(bpy.context.area, "type", "") == "SEQUENCE_EDITOR"
    )


def _needs_sync(scene: Scene, frame: int) -> bool:
    """Tells whether to sync before this frame: the first, the second if there are sequences, or one out of range."""
    is_second = _render.frames_begun == 2 and _render.has_sequences
    return _render.frames_begun == 1 or is_second or frame not in curves.scene_frames(scene)


def _preparing(frame: int) -> Steps:
    """Syncs the scene's materials and world for a frame. An error in one that only hidden objects use is ignored."""
    scene = bpy.context.scene
    needs_sync = _needs_sync(scene, frame)
    is_one_frame = _render.frames_begun == 1 or frame not in curves.scene_frames(scene)
    uids = [each.session_uid for each in usage.owners_in(scene)]
    # A strip may show any of its scene's frames. These go by the session_uid of a material or a world.
    strip_of = {
        owner.session_uid: each.session_uid for each in usage.strip_scenes(scene) for owner in usage.owners_in(each)
    }

    def prepare(uid: int) -> Steps:
        owner = with_uid(all_owners(), uid)
        name = owner.name
        try:
            if uid in strip_of:
                if any(map(solid_meshes.moves, sync.drawn_layers(owner))):
                    raise FractalError("This Blender has no OpenVDB, so a solid cannot change its shape in a strip.")
                yield from _in_scene(strip_of[uid], sync.sync(owner, device="CPU"))
                yield from _in_scene(strip_of[uid], sync.store_close_ups(with_uid(all_owners(), uid)))
            elif needs_sync:  # The graphics card is left to the render.
                yield from sync.sync(owner, frame, is_one_frame, "CPU")
            else:
                for layer in list(filter(solid_meshes.moves, sync.drawn_layers(owner))):
                    yield from solid_meshes.follow(layer, ("Render",), frame)
            for layer in () if uid in strip_of else sync.drawn_layers(with_uid(all_owners(), uid)):
                yield from close_ups.for_a_frame(layer, frame)
        except Exception as error:
            if with_uid(usage.owners_in(bpy.context.scene, with_hidden=False), uid):
                raise FractalError(f"In '{name}': {Failure(error).message}") from None

    yield from in_turn([prepare(uid) for uid in uids])
    layers = [layer for uid in uids for layer in sync.drawn_layers(with_uid(all_owners(), uid))]
    _render.has_sequences = any(sync.needs.get(layer.identity) is Need.SEQUENCE for layer in layers)
    _render.has_moving_meshes = any(map(close_ups.has_mesh_for_each_frame, layers))
    for layer in layers if _render.has_sequences or _render.has_moving_meshes else ():
        scheduler.request(layer.owner)


def _in_scene(uid: int, steps: Steps) -> Steps:
    """Runs each step with the scene of this session_uid as the context's."""
    with contextlib.closing(steps):
        while True:
            with bpy.context.temp_override(scene=with_uid(bpy.data.scenes, uid)):
                if (share := next(steps, None)) is None:
                    return
            yield share


def _printing_progress(steps: Steps) -> Steps:
    """Prints the progress now and then, for a render that has no window."""
    estimate, reported_at = TimeEstimate(), time.monotonic()
    for share in steps:
        if time.monotonic() - reported_at > _REPORT_SECONDS:
            print(f"Fractal: baking for the render, {share:.0%} {estimate.left(share)}", flush=True)
            reported_at = time.monotonic()
        yield share
