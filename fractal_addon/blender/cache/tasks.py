"""Runs long work in short slices between Blender's events, so that the interface stays responsive."""

import sys
import textwrap
import threading
import time

import bpy

from ...baker import Steps, worker
from ...baker.time_estimate import TimeEstimate

TICK_SECONDS = 0.02


class Task:
    """A generator that a timer advances. Its heavy parts run in the worker process."""

    def __init__(self) -> None:
        self.steps: Steps | None = None
        self.title, self.share, self._estimate = "", 0.0, TimeEstimate()

    def begin(self, steps: Steps, title: str) -> None:
        self.steps, self.title, self.share, self._estimate = steps, title, 0.0, TimeEstimate()

    @property
    def progress(self) -> str:
        """The share that is done and the time that is left, as text."""
        return ", ".join(filter(None, (f"{self.share:.0%}", self._estimate.left(self.share))))

    def advance(self) -> bool:
        """Works for one tick, and tells whether that finished the task."""
        deadline = time.monotonic() + TICK_SECONDS
        try:
            with worker.delegating():
                while self.steps and time.monotonic() < deadline:
                    self.share = next(self.steps)
        except StopIteration:
            self.steps = None
            return True
        return False

    def stop(self) -> None:
        steps, self.steps = self.steps, None
        if steps is not None:
            steps.close()


running = Task()  # the one job that a button has started


def is_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()


def is_blender_busy() -> bool:
    """Tells whether a job on another thread is reading the file's data, so that no timer or handler may edit it.

    Renders and Cycles bakes can be asked for by name. Exports, simulation bakes and light probe bakes lock the
    interface instead. Previews and the compositor work on their own copies.
    """
    is_locked = any(manager.is_interface_locked for manager in bpy.data.window_managers)
    return is_locked or bpy.app.is_job_running("RENDER") or bpy.app.is_job_running("OBJECT_BAKE")


def redraw_progress() -> None:
    """Redraws the sidebars and the status bar."""
    for window in bpy.context.window_manager.windows:
        for area in (area for area in window.screen.areas if area.type in ("VIEW_3D", "NODE_EDITOR")):
            next(region for region in area.regions if region.type == "UI").tag_redraw()
        if not bpy.app.background:
            with bpy.context.temp_override(window=window):  # Python has no other way to reach the status bar.
                window.workspace.status_text_set_internal(None)


def announce(message: str) -> None:
    """Prints a message and shows it in a popup. Handlers and timers need this, as they cannot call `report`."""
    print(f"Fractal: {message}", file=sys.stderr, flush=True)

    def draw(menu: bpy.types.UIPopupMenu, _: bpy.types.Context) -> None:
        for line in textwrap.wrap(message, 80):
            menu.layout.label(text=line, translate=False)

    if not bpy.app.background:
        with bpy.context.temp_override(window=bpy.context.window or bpy.context.window_manager.windows[-1]):
            bpy.context.window_manager.popup_menu(draw, title="Fractal", icon="ERROR")
