"""Bakes that go on between Blender's events, a moment at a time."""

import time
from typing import Any

import bpy

from ..baker import Steps, worker
from ..baker.time_estimate import TimeEstimate

TICK_SECONDS = 0.02


class Task:
    def __init__(self) -> None:
        self.steps: Steps | None = None
        self.share, self._pace = 0.0, TimeEstimate()

    def begin(self, steps: Steps) -> None:
        self.steps, self._pace = steps, TimeEstimate()

    @property
    def progress(self) -> str:
        return ", ".join(filter(None, (f"{self.share:.0%}", self._pace.left(self.share))))

    def advance(self) -> bool:
        """Works for one tick, and tells whether that finished it."""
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


running = Task()  # the one bake that a button has started


def is_blender_busy() -> bool:
    """Tells whether a job on another thread is reading the file's data, so that no timer or handler may edit it.

    Renders and Cycles bakes can be asked for by name. Exports, simulation bakes and light probe bakes lock the
    interface instead. Previews and the compositor work on their own copies.
    """
    is_locked = any(manager.is_interface_locked for manager in bpy.data.window_managers)
    return is_locked or bpy.app.is_job_running("RENDER") or bpy.app.is_job_running("OBJECT_BAKE")


def redraw_sidebars(context: Any) -> None:
    for window in context.window_manager.windows:
        for area in window.screen.areas:
            for region in area.regions:
                if area.type == "VIEW_3D" and region.type == "UI":
                    region.tag_redraw()
