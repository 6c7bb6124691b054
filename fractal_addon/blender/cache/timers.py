"""Wraps the timer's functions, so that they are retried after an error and never run while Blender reads the file."""

import time
import traceback
from collections.abc import Callable

import bpy

from ...errors import FractalError
from .tasks import is_blender_busy, redraw_progress

_FIRST_WAIT_SECONDS = 1.0
_LONGEST_WAIT_SECONDS = 300.0

problems: dict[str, str] = {}  # a sentence for the sidebar from each chore that is failing, by the chore's purpose


class Failure:
    """Something that went wrong in the background, and the time at which to try it again.

    The wait doubles with each failure in a row, so a passing fault is soon mended and a lasting one costs little.
    """

    def __init__(self, error: Exception, earlier: "Failure | None" = None) -> None:
        is_expected = isinstance(error, FractalError)
        self.message = str(error) if is_expected else f"{type(error).__name__}: {error}"
        self.wait: float = min(2 * earlier.wait, _LONGEST_WAIT_SECONDS) if earlier else _FIRST_WAIT_SECONDS
        self._retry_at = time.monotonic() + self.wait
        if not (is_expected or (earlier and earlier.message == self.message)):
            traceback.print_exception(error)

    @property
    def is_due(self) -> bool:
        """Whether it is time to try again."""
        return time.monotonic() >= self._retry_at


class Chore:
    """Wraps a function that the timer calls, because Blender unregisters for good a timer that raises.

    `purpose` completes "Fractal could not ...". `interrupt` drops any work that the function has left half done.
    """

    def __init__(
        self, function: Callable[[], None], purpose: str, interrupt: Callable[[], None] = lambda: None
    ) -> None:
        self.function, self._purpose, self._interrupt = function, purpose, interrupt
        self._failure: Failure | None = None
        self._failed_on = 0

    def __call__(self) -> None:
        try:
            self._run_if_due()
        except Exception as error:
            self._failure = Failure(error, self._failure)
            problems[self._purpose] = f"Fractal could not {self._purpose}, and will try again. {self._failure.message}"
            redraw_progress()

    def _run_if_due(self) -> None:
        """Calls the function, or `interrupt` while Blender is busy or a retry is not due yet."""
        # The fault may lie in one object, so the chore does not wait once the user has turned to another.
        active = getattr(bpy.context.view_layer.objects.active, "session_uid", 0)
        if (self._failure and not self._failure.is_due and active == self._failed_on) or is_blender_busy():
            self._interrupt()
            return
        self._failed_on = active
        self.function()
        if problems.pop(self._purpose, None):
            self._failure = None
            redraw_progress()
