"""Runs long work in a second Python process, as Blender allows no Python thread to outlive the call that started it.

The worker runs a generator, and is asked for one item at a time. Its own threads keep working between requests.
"""

import contextlib
import contextvars
import itertools
import os
import pickle
import subprocess
import sys
import traceback
from collections.abc import Callable, Generator, Iterator
from pathlib import Path
from typing import Any, TypeVar

from ..backends.arrays import Stop
from ..digests import digest
from ..errors import FractalError
from ..recipes.recipe import Recipe
from . import at_progress
from .image import tiles
from .image.job import Job
from .pool import awaited

Item = TypeVar("Item")
Result = TypeVar("Result")

# Pickles name their modules, so the worker loads this package under the name that it has here.
_BOOT = """
import importlib, pickle, sys, types
sys.path[:], package, folder = pickle.load(sys.stdin.buffer)
name = ""
for part in package.split("."):
    name = f"{name}.{part}".lstrip(".")
    sys.modules[name] = types.ModuleType(name)
    sys.modules[name].__path__ = [folder] if name == package else []
importlib.import_module(package + ".baker.worker").serve()
"""
_MOST_CACHED_RESULTS = 256
_cached_results: dict[str, Any] = {}
_is_delegating = contextvars.ContextVar("is_delegating", default=False)
_tickets = itertools.count()
_process: list[subprocess.Popen[bytes]] = []


@contextlib.contextmanager
def delegating() -> Iterator[None]:
    """Sends work that starts inside this block to the worker. Any other work runs in this process."""
    token = _is_delegating.set(True)
    try:
        yield
    finally:
        _is_delegating.reset(token)


def run(function: Callable[..., Generator[Item, None, Result]], *arguments: Any) -> Generator[Item, None, Result]:
    """Acts as the generator `function(*arguments)`, but runs it in the worker when delegating.

    The function, its arguments, and all that it yields or returns must be picklable.
    """
    if not _is_delegating.get():
        return (yield from function(*arguments))
    process, ticket = _running_worker(), next(_tickets)
    try:
        is_done, value = _ask(process, ticket, "start", (function, arguments))
        while not is_done:
            yield value
            is_done, value = _ask(process, ticket, "next")
        return value
    finally:
        if process.poll() is None:
            _ask(process, ticket, "close")


def call(function: Callable[..., Result], *arguments: Any) -> Generator[float, None, Result]:
    """Calls a slow plain function on a thread, in the worker when delegating. Yields 0 until it returns the result."""
    return run(_call_on_thread, function, arguments)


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
    """Kills the worker process, if there is one."""
    while _process:
        with contextlib.suppress(OSError), _process.pop() as process:
            process.kill()


def _rebuilt_job_bands(recipe: Recipe, request: dict[str, Any], threads: int) -> tiles.Bands:
    """Rebuilds a job in the worker from its picklable parts, and yields its bands."""
    return tiles.bands(Job(recipe, threads=threads, **request))


def _call_on_thread(function: Callable[..., Result], arguments: tuple[Any, ...]) -> Generator[float, None, Result]:
    """Calls `function` on a thread, yields a progress of 0 while it runs, and returns its result."""
    return at_progress(0.0, awaited(lambda: function(*arguments), Stop()))


def _running_worker() -> subprocess.Popen[bytes]:
    """Returns the worker process, starting it if it is not running."""
    if _process and _process[0].poll() is None:
        return _process[0]
    end()
    try:
        process = subprocess.Popen(
            [sys.executable, "-I", "-c", _BOOT],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    except OSError as error:
        raise FractalError(f"Cannot start '{sys.executable}' to bake in: {error.strerror}.") from None
    _process.append(process)
    assert process.stdin is not None
    pickle.dump((sys.path, str(__package__).rpartition(".")[0], str(Path(__file__).parents[1])), process.stdin)
    return process


def _ask(process: Any, ticket: int, request: str, work: Any = None) -> tuple[bool, Any]:
    """Sends a request about the generator `ticket`, and returns whether it ended and what it yielded or returned."""
    message = pickle.dumps((ticket, request, work))
    try:
        process.stdin.write(message)
        process.stdin.flush()
        answer = pickle.load(process.stdout)
    except (OSError, EOFError, pickle.UnpicklingError):
        end()
        raise FractalError("The process that was baking has ended. It may have run out of memory.") from None
    if isinstance(answer, Exception):
        raise answer
    return answer


def serve() -> None:
    """Answers requests, in the worker process. It exits when its input closes, so it never outlives Blender."""
    answers, sys.stdout = sys.stdout.buffer, sys.stderr
    generators: dict[int, Generator[Any, None, Any]] = {}
    with contextlib.suppress(EOFError, OSError, KeyboardInterrupt):
        while True:
            pickle.dump(_answer(generators, *pickle.load(sys.stdin.buffer)), answers)
            answers.flush()
    os._exit(0)  # This does not wait for the threads.


def _answer(generators: dict[int, Generator[Any, None, Any]], ticket: int, request: str, work: Any) -> Any:
    """Carries out a "start", "next" or "close" request.

    Returns (is_done, value), or an error for the client to raise.
    """
    try:
        if request == "start":
            generators[ticket] = work[0](*work[1])
        if request != "close":
            return False, next(generators[ticket])
        if ticket in generators:
            generators.pop(ticket).close()
        return True, None
    except StopIteration as ending:
        return True, ending.value
    except FractalError as error:
        return error
    except Exception as error:
        traceback.print_exc()
        return FractalError(f"The bake failed: {error!r}")
