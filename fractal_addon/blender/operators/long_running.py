"""Operators that take a while. From a script they block; from a button a timer drives them, and Esc stops them."""

from typing import Any

from ...baker import Steps, finish, worker
from ...errors import FractalError
from ..tasks import TICK_SECONDS, is_blender_busy, redraw_sidebars, running
from .base import LookOperator


class LongOperator(LookOperator):
    has_changed_the_file = False  # before its long part, so that even a stopped run needs an undo step

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        return "A bake or a search is running. Esc stops it" if running.steps else super().obstacle(context)

    def steps(self, context: Any) -> Steps:
        """Reads the context before its first yield. The file may change at any yield, so it finds its look again."""
        raise NotImplementedError

    def run(self, context: Any) -> None:
        finish(self.steps(context))

    def invoke(self, context: Any, event: Any) -> Any:
        return self.start(context)

    def execute(self, context: Any) -> Any:
        """A button gets here only by way of a dialog or the file browser."""
        return self.start(context) if self.is_interactive else super().execute(context)

    def fail(self, error: Exception) -> Any:
        super().fail(error)
        return self._unfinished

    @property
    def _unfinished(self) -> Any:
        return {"FINISHED" if self.has_changed_the_file else "CANCELLED"}

    def start(self, context: Any) -> Any:
        steps = self.steps(context)
        try:
            with worker.delegating():
                running.share = next(steps)
        except StopIteration:
            return {"FINISHED"}
        except FractalError as error:
            return self.fail(error)
        running.begin(steps)
        self._timer = context.window_manager.event_timer_add(TICK_SECONDS, window=context.window)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> Any:
        if running.steps is None or (event.type == "ESC" and event.value == "PRESS"):
            self.cancel(context)
            self.report({"INFO"}, f"{self.bl_label} stopped")
            return self._unfinished
        if event.type != "TIMER" or is_blender_busy():
            return {"PASS_THROUGH"}
        result = self._unfinished
        try:
            result = {"FINISHED" if running.advance() else "PASS_THROUGH"}
            context.workspace.status_text_set(f"{self.bl_label}: {running.progress}. Esc stops it")
            redraw_sidebars(context)
        except FractalError as error:
            self.fail(error)
        finally:
            if result != {"PASS_THROUGH"}:
                self.cancel(context)
        return result

    def cancel(self, context: Any) -> None:
        """Blender calls this too, when the file or the window closes."""
        running.stop()
        context.window_manager.event_timer_remove(self._timer)
        if context.workspace:
            context.workspace.status_text_set(None)
        redraw_sidebars(context)
