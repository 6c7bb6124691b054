"""Operators that take a while. From a script they block; from a button a timer drives them, and Esc stops them."""

import time
from typing import Any, ClassVar

from ..baker import Steps, finish
from ..errors import FractalError
from .operator import LookOperator

_TICK_SECONDS = 0.02


class Running:
    """The one job that is under way, for the panel."""

    steps: ClassVar[Steps | None] = None
    share: ClassVar[float] = 0.0

    @classmethod
    def stop(cls) -> None:
        steps, cls.steps = cls.steps, None
        if steps is not None:
            steps.close()


class LongOperator(LookOperator):
    has_changed_the_file = False  # before its long part, so that even a stopped run needs an undo step

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        return "A bake is running. Esc stops it" if Running.steps else super().obstacle(context)

    def steps(self, context: Any) -> Steps:
        """Reads the context before its first yield, and changes the file only after its last."""
        raise NotImplementedError

    def run(self, context: Any) -> None:
        finish(self.steps(context))

    def invoke(self, context: Any, event: Any) -> Any:
        return self.start(context)

    def fail(self, error: Exception) -> Any:
        super().fail(error)
        return self._unfinished

    @property
    def _unfinished(self) -> Any:
        return {"FINISHED" if self.has_changed_the_file else "CANCELLED"}

    def start(self, context: Any) -> Any:
        steps = self.steps(context)
        try:
            Running.share = next(steps)
        except StopIteration:
            return {"FINISHED"}
        except FractalError as error:
            return self.fail(error)
        Running.steps = steps
        self._timer = context.window_manager.event_timer_add(_TICK_SECONDS, window=context.window)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> Any:
        if Running.steps is None or (event.type == "ESC" and event.value == "PRESS"):
            self.cancel(context)
            self.report({"INFO"}, "Bake stopped")
            return self._unfinished
        if event.type != "TIMER":
            return {"PASS_THROUGH"}
        result = self._unfinished
        try:
            deadline = time.monotonic() + _TICK_SECONDS
            while time.monotonic() < deadline:
                Running.share = next(Running.steps)
            result = {"PASS_THROUGH"}
            context.workspace.status_text_set(f"Baking {Running.share:.0%}. Esc stops it")
            redraw_viewports(context)
        except StopIteration:
            result = {"FINISHED"}
        except FractalError as error:
            self.fail(error)
        finally:
            if result != {"PASS_THROUGH"}:
                self.cancel(context)
        return result

    def cancel(self, context: Any) -> None:
        """Blender calls this too, when the file or the window closes."""
        Running.stop()
        context.window_manager.event_timer_remove(self._timer)
        if context.workspace:
            context.workspace.status_text_set(None)
        redraw_viewports(context)


def redraw_viewports(context: Any) -> None:
    for window in context.window_manager.windows:
        for area in window.screen.areas:
            for region in area.regions:
                if area.type == "VIEW_3D" and region.type == "UI":
                    region.tag_redraw()
