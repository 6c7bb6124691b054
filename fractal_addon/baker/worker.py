"""Runs long work in a second Python process, as Blender allows no Python thread to outlive the call that started it.

The worker runs a generator, and is asked for one item at a time. Its own threads keep working between requests.
"""

import contextlib
import contextvars
from collections.abc import Callable, Generator, Iterator
from typing import Any, TypeVar

from ..backends.arrays import Stop
from ..digests import digest
from ..recipes.recipe import Recipe
from . import at_progress, finish
from .image import helpers, tiles
from .image.job import Job
from .pool import awaited
from .processes import Process

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_CACHED_RESULTS = 256
_cached_results: dict[str, Any] = {}
_is_delegating = contextvars.ContextVar("is_delegating", default=False)
_process: list[Process] = []


@contextlib.contextmanager
def delegating() -> Iterator[None]:
    """Sends work that starts inside this block to the worker. Any other work runs in this process."""
    token = _is_delegating.set(True)
    try:
        yield
    finally:
        _is_delegating.reset(token)


def is_delegating() -> bool:
    """Tells whether the present work is for the interface, which must not be held up."""
    return _is_delegating.get()


def run(function: Callable[..., Generator[Item, None, Result]], *arguments: Any) -> Generator[Item, None, Result]:
    """Acts as the generator `function(*arguments)`, but runs it in the worker when delegating.

    The function, its arguments, and all that it yields or returns must be picklable.
    """
    if not _is_delegating.get():
        return (yield from function(*arguments))
    return (yield from _running_worker().run(function, *arguments))


def call(function: Callable[..., Result], *arguments: Any) -> Generator[float, None, Result]:
    """Calls a slow plain function on a thread, in the worker when delegating. Yields 0 until it returns the result."""
    return run(_call_on_thread, function, arguments)


def run_on_thread(
    function: Callable[..., Generator[float, None, Result]], *arguments: Any
) -> Generator[float, None, Result]:
    """Acts as `run` does, for a generator whose steps may be long. It yields the latest progress meanwhile."""
    return run(_finish_on_thread, function, arguments)


def remembered(
    probe: Callable[..., Generator[Item, None, Result]], recipe: Recipe, *arguments: Any
) -> Generator[Item, None, Result]:
    """Runs a generator as `run` does, and caches its result. It suits frequent queries with small answers."""
    key = digest(probe.__qualname__, recipe.layers, arguments)
    if key not in _cached_results:
        answer = yield from run(probe, recipe, *arguments)
        if len(_cached_results) >= _MOST_CACHED_RESULTS:
            _cached_results.clear()
        _cached_results[key] = answer
    return _cached_results[key]


def bands(job: Job) -> tiles.Bands:
    """Computes a job on the CPU, in the worker when delegating. This function is a `Device`.

    Yields the image as bands of full-width rows from the top down, and None while the next band is not ready.
    """
    return (
        run(_rebuilt_job_bands, job.picture.recipe, job.request, job.threads)
        if _is_delegating.get()
        else tiles.bands(job)
    )


def end() -> None:
    """Kills the worker process and the helpers, if there are any."""
    while _process:
        _process.pop().end()
    helpers.end()


def _rebuilt_job_bands(recipe: Recipe, request: dict[str, Any], threads: int) -> tiles.Bands:
    """Rebuilds a job in the worker from its picklable parts, and yields its bands."""
    return tiles.bands(Job(recipe, threads=threads, **request))


def _call_on_thread(function: Callable[..., Result], arguments: tuple[Any, ...]) -> Generator[float, None, Result]:
    """Calls `function` on a thread, yields a progress of 0 while it runs, and returns its result."""
    return at_progress(0.0, awaited(lambda: function(*arguments), Stop()))


def _finish_on_thread(
    function: Callable[..., Generator[float, None, Result]], arguments: tuple[Any, ...]
) -> Generator[float, None, Result]:
    """Runs a generator to its end on a thread. Yields the progress that it last gave, and returns its result."""
    latest, stop = [0.0], Stop()

    def note(share: float) -> None:
        stop.check()
        latest[0] = share

    return at_progress(lambda: latest[0], awaited(lambda: finish(function(*arguments), note), stop))


def _running_worker() -> Process:
    """Returns the worker process, starting it if it is not running."""
    if not (_process and _process[0].is_alive):
        end()
        _process.append(Process())
    return _process[0]
