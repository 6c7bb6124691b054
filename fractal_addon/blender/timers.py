"""Timers that outlive a failure, and that leave the file alone while Blender is reading it."""

import time
import traceback
from collections.abc import Callable

import bpy

from ..errors import FractalError
from .tasks import is_blender_busy, redraw_sidebars

IDLE_SECONDS = 0.3
_FIRST_WAIT_SECONDS = 1.0
_LONGEST_WAIT_SECONDS = 300.0

problems: dict[str, str] = {}  # A sentence for the sidebar from each timer that is failing, by the timer's purpose.


class Failure:
    """Something that went wrong in the background, and the time at which to try it again.

    The wait doubles with each failure in a row, so a passing fault is soon mended and a lasting one costs little.
    """

    def __init__(self, error: Exception, earlier: "Failure | None") -> None:
        is_expected = isinstance(error, FractalError)
        self.message = str(error) if is_expected else f"{type(error).__name__}: {error}"
        self.wait: float = min(2 * earlier.wait, _LONGEST_WAIT_SECONDS) if earlier else _FIRST_WAIT_SECONDS
        self._retry_at = time.monotonic() + self.wait
        if not (is_expected or (earlier and earlier.message == self.message)):
            traceback.print_exception(error)

    @property
    def is_due(self) -> bool:
        return time.monotonic() >= self._retry_at


class Timer:
    """Wraps a timer's function, because Blender unregisters for good a timer that raises.

    `purpose` completes "Fractal could not ...". `interrupt` drops any work that the function has left half done.
    """

    def __init__(
        self, function: Callable[[], float], purpose: str, interrupt: Callable[[], None] | None = None
    ) -> None:
        self._function, self._purpose, self._interrupt = function, purpose, interrupt
        self._failure: Failure | None = None
        self._failed_on = 0

    def __call__(self) -> float:
        try:
            return self._run()
        except Exception as error:
            self._set_failure(Failure(error, self._failure))
            return IDLE_SECONDS

    def _run(self) -> float:
        # The fault may lie in one object, so the timer does not wait once the user has turned to another.
        active = getattr(bpy.context.view_layer.objects.active, "session_uid", 0)
        is_waiting = self._failure and not self._failure.is_due and active == self._failed_on
        if is_waiting or is_blender_busy():
            if self._interrupt:
                self._interrupt()
            return IDLE_SECONDS
        self._failed_on = active
        interval = self._function()
        if self._failure:
            self._set_failure(None)
        return interval

    def _set_failure(self, failure: Failure | None) -> None:
        self._failure = failure
        if failure:
            problems[self._purpose] = f"Fractal could not {self._purpose}, and will try again. {failure.message}"
        else:
            del problems[self._purpose]
        redraw_sidebars(bpy.context)
