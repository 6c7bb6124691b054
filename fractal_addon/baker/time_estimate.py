"""Estimates the time remaining in a long job."""

import time
from collections import deque
from collections.abc import Callable

_FIRST_GUESS_AFTER = 3  # in seconds


class TimeEstimate:
    """An estimate of the time remaining, based on the rate of progress over the second half of the time so far.

    Earlier progress is ignored because a resumed run starts fast, and a zoom slows down with depth.
    """

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock, self._began = clock, clock()
        self._marks: deque[tuple[float, float]] = deque([(0.0, 0.0)])  # (seconds elapsed, fraction done)
        self._left = ""

    @property
    def elapsed_seconds(self) -> float:
        return self._clock() - self._began

    def left(self, share: float) -> str:
        """Returns text such as "3 min left", given the fraction done.

        The text is empty until there is enough progress to estimate from, and changes at most once a second.
        """
        now, marks = self.elapsed_seconds, self._marks
        if now >= marks[-1][0] + 1:
            marks.append((now, share))
            while marks[1][0] <= now / 2 and marks[1][1] < share:
                marks.popleft()
            then, earlier = marks[0]
            if now >= _FIRST_GUESS_AFTER and share > earlier:
                self._left = f"{_in_words((1 - share) * (now - then) / (share - earlier))} left"
        return self._left


def _in_words(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes} min" if hours else f"{minutes} min"
