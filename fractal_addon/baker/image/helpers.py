"""Paints tiles in helper processes. Threads would wait for one another, since Python lets only one run at a time.

A helper takes a moment to start, so none does until threads have lost about that much time. It then serves later jobs
too, and exits once it has been idle for a while. It paints the same bits as a thread.
"""

import atexit
import itertools
import os
import threading
import time
from typing import Any

import numpy as np

from ...backends.arrays import Stop
from ...recipes.recipe import Recipe
from ..processes import Process, ProcessError
from .job import Job, Rows
from .painter import Painter, Tile

_SECONDS_ON_THREADS = 0.7  # how long threads paint side by side, over all jobs, before helpers start
_IDLE_SECONDS = 60
_FEWEST_PIXELS = 400**2  # A smaller image is done before a helper has compiled it.

_idle: list[Process] = []
_seconds_on_threads = [0.0]
_job_numbers = itertools.count()
_held: dict[str, Any] = {}  # In a helper, this holds the present job's painter, and the timer that ends the process.


class Team(Stop):
    """The painters of one job: a thread of this process, and a helper for each further thread. It also stops them."""

    def __init__(self, job: Job) -> None:
        super().__init__()
        keep_freed_memory()
        self._job, self._painter, self._turn_here = job, Painter(job, self), threading.Lock()
        self._busy: set[Process] = set()
        self._number = next(_job_numbers)
        self._may_use_helpers = job.size[0] * job.size[1] >= _FEWEST_PIXELS

    def paint(self, tiles: list[Tile]) -> list[tuple[Tile, Rows]]:
        """Paints the tiles here if no other thread is painting here, and otherwise in a helper if it can."""
        if self._turn_here.acquire(blocking=False):
            try:
                return self._painter.paint(tiles)
            finally:
                self._turn_here.release()
        if self._may_use_helpers and (_idle or _seconds_on_threads[0] > _SECONDS_ON_THREADS):
            try:
                return self._paint_in_helper(tiles)
            except ProcessError:
                self.check()
                self._may_use_helpers, _seconds_on_threads[0] = False, 0
        began = time.monotonic()
        painted = self._painter.paint(tiles)
        _seconds_on_threads[0] += (time.monotonic() - began) * self._may_use_helpers
        return painted

    def _paint_in_helper(self, tiles: list[Tile]) -> list[tuple[Tile, Rows]]:
        helper, job = _take_helper(), self._job
        self._busy.add(helper)
        try:
            self.check()
            return helper.call(_paint, self._number, job.picture.recipe, job.request, tiles)
        finally:
            self._busy.discard(helper)
            _idle.append(helper)

    def request(self) -> None:
        super().request()
        for helper in self._busy.copy():
            helper.kill()


def keep_freed_memory() -> None:
    """Frees one large block, which makes glibc keep memory instead of returning each array to the system."""
    np.empty(30_000_000, np.uint8)


def _take_helper() -> Process:
    """Returns an idle helper, or else a new one."""
    while True:
        try:
            helper = _idle.pop()
        except IndexError:
            return Process()
        if helper.is_alive:
            return helper
        helper.end()


def _paint(number: int, recipe: Recipe, request: dict[str, Any], tiles: list[Tile]) -> list[tuple[Tile, Rows]]:
    """Paints tiles of the job that has this number. It runs in a helper."""
    if "timer" in _held:
        _held["timer"].cancel()
    try:
        if _held.get("number") != number:
            keep_freed_memory()
            _held.update(painter=Painter(Job(recipe, **request), Stop()), number=number)
        return _held["painter"].paint(tiles)
    finally:
        _held["timer"] = threading.Timer(_IDLE_SECONDS, os._exit, [0])
        _held["timer"].start()


@atexit.register
def end() -> None:
    """Ends the idle helpers."""
    while _idle:
        _idle.pop().end()


if hasattr(os, "register_at_fork"):  # A forked copy of this process must not share its helpers.
    os.register_at_fork(after_in_child=_idle.clear)
