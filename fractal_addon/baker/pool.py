"""The add-on's only threads. They are joined whenever the generator that uses them ends or is closed."""

import contextlib
import os
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import TypeVar

from ..backends.arrays import Stop

Task = TypeVar("Task")
Result = TypeVar("Result")

_MOST_THREADS_BY_DEFAULT = 8  # More would only wait for one another.
_POLL_SECONDS = 0.02
_TASKS_AHEAD_PER_WORKER = 2  # This bounds the memory held by finished tiles that wait for a slow one.


def default_threads(most: int = _MOST_THREADS_BY_DEFAULT) -> int:
    processors = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(processors, most)


def in_parallel(
    work: Callable[[Task], Result], tasks: Iterable[Task], threads: int, stop: Stop
) -> Generator[Result | None, None, None]:
    """Runs `work` on each task in a thread pool, and yields the results in order.

    While the next result is not ready it yields None, so the caller is never blocked. When the generator ends or is
    closed, it requests `stop`.
    """
    pool = ThreadPoolExecutor(threads, "fractal")
    try:
        yield from results_in_order(lambda task: pool.submit(work, task), tasks, threads)
    finally:
        stop.request()
        pool.shutdown(cancel_futures=True)


def awaited(work: Callable[[], Result], stop: Stop) -> Generator[None, None, Result]:
    """Runs `work` on another thread, yielding while it waits, and returns the result."""
    with contextlib.closing(in_parallel(lambda _: [work()], [None], 1, stop)) as results:
        while (result := next(results)) is None:
            yield
    return result[0]


class BackgroundThread(ThreadPoolExecutor):
    """A thread that does one piece of work while the caller prepares the next. Leaving its block waits for it."""

    def __init__(self) -> None:
        super().__init__(1, "fractal")
        self._running: list[Future[object]] = []

    def after_the_last(self, *work: Callable[[], object]) -> Generator[None, None, None]:
        """Yields until the previous work is done, re-raises any error from it, and then starts `work`, if given."""
        while wait(self._running, _POLL_SECONDS).not_done:
            yield
        for each in self._running:
            each.result()
        self._running = [*map(self.submit, work)]


def results_in_order(
    submit: Callable[[Task], Future[Result]], tasks: Iterable[Task], workers: int
) -> Generator[Result | None, None, None]:
    """Submits tasks a few ahead of the workers, and yields their results in order, or None while it waits."""
    waiting = deque(tasks)
    running: deque[Future[Result]] = deque()
    while waiting or running:
        while waiting and len(running) < workers * _TASKS_AHEAD_PER_WORKER:
            running.append(submit(waiting.popleft()))
        finished, _ = wait([running[0]], _POLL_SECONDS)
        yield running.popleft().result() if finished else None
