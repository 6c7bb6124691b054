"""Operators that take a while. From a script they block; from a button a timer drives them, and Esc stops them."""

from ...baker import Steps, finish, worker
from ...errors import FractalError
from ..bpy_types import Context, Event
from ..cache import renders
from ..cache.tasks import TICK_SECONDS, is_blender_busy, redraw_progress, running
from .base import LayerOperator, Operator, Result


class LongOperator(LayerOperator):
    """An operator whose work is a generator of `steps`."""

    has_changed_the_file = False  # before its long part, so that even a stopped run needs an undo step

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        return "A bake or a search is running. Esc stops it" if running.steps else super().obstacle(context)

    def steps(self, context: Context) -> Steps:
        """Does the work, yielding progress.

        The file may change at any yield, so it must read the context first, and look data-blocks up again afterwards.
        """
        raise NotImplementedError

    def run(self, context: Context) -> None:
        finish(self.steps(context))

    def invoke(self, context: Context, event: Event) -> Result:
        return self.start(context)

    def execute(self, context: Context) -> Result:
        """Runs it for a script, or starts it for a button that came by way of a dialog or the file browser."""
        return self.start(context) if self.is_interactive else super().execute(context)

    def fail(self, error: Exception) -> Result:
        super().fail(error)
        return self._result_if_stopped

    @property
    def _result_if_stopped(self) -> Result:
        return {"FINISHED" if self.has_changed_the_file else "CANCELLED"}

    def start(self, context: Context) -> Result:
        """Runs the first step, and leaves the rest to a timer."""
        steps = self.steps(context)
        try:
            with worker.delegating():
                next(steps)
        except StopIteration:
            return {"FINISHED"}
        except FractalError as error:
            return self.fail(error)
        running.begin(steps, self.bl_label)
        self._timer = context.window_manager.event_timer_add(TICK_SECONDS, window=context.window)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> Result:
        if running.steps is None or (event.type == "ESC" and event.value == "PRESS"):
            self.cancel(context)
            self.report({"INFO"}, f"{self.bl_label} stopped")
            return self._result_if_stopped
        if event.type != "TIMER" or is_blender_busy():
            return {"PASS_THROUGH"}
        result = self._result_if_stopped
        try:
            result = {"FINISHED" if running.advance() else "PASS_THROUGH"}
            redraw_progress()
        except FractalError as error:
            self.fail(error)
        finally:
            if result != {"PASS_THROUGH"}:
                self.cancel(context)
        return result

    def cancel(self, context: Context) -> None:
        """Ends the work. Blender calls this too, when the file or the window closes."""
        running.stop()
        context.window_manager.event_timer_remove(self._timer)
        redraw_progress()


class FRACTAL_OT_wait_for_render(Operator):
    """Let Esc stop a render that is waiting for a bake"""

    bl_label = "Wait for Render"
    bl_options = {"INTERNAL"}

    def invoke(self, context: Context, event: Event) -> Result:
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> Result:
        has_modifier = event.shift or event.ctrl or event.alt or event.oskey or getattr(event, "hyper", False)
        if renders.is_waiting() and (event.type, event.value) == ("ESC", "PRESS") and not has_modifier:
            renders.stop_waiting()
        return {"PASS_THROUGH"} if renders.is_waiting() else {"CANCELLED", "PASS_THROUGH"}
