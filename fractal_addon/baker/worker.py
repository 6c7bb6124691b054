"""Long work in a second Python process. Blender allows no Python thread to outlive the call that started it.

The worker runs a generator, and is asked for one item at a time. Its own threads work on between the questions.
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
from . import at_share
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
_MOST_ANSWERS = 256
_answers: dict[str, Any] = {}
_is_delegating = contextvars.ContextVar("is_delegating", default=False)
_tickets = itertools.count()
_process: list[subprocess.Popen[bytes]] = []


@contextlib.contextmanager
def delegating() -> Iterator[None]:
    """Work that starts in this block goes to the worker. Any other runs in this process."""
    token = _is_delegating.set(True)
    try:
        yield
    finally:
        _is_delegating.reset(token)


def run(function: Callable[..., Generator[Item, None, Result]], *arguments: Any) -> Generator[Item, None, Result]:
    """Stands for `function(*arguments)`. All of that must pickle."""
    if not _is_delegating.get():
        return (yield from function(*arguments))
    process, ticket = _started(), next(_tickets)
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
    """The same for a plain function that takes some seconds."""
    return run(_awaited, function, arguments)


def remembered(
    probe: Callable[..., Generator[Item, None, Result]], recipe: Recipe, *arguments: Any
) -> Generator[Item, None, Result]:
    """The same for a question that is often asked again, and has a short answer."""
    question = digest(probe.__qualname__, recipe.layers, arguments)
    if question not in _answers:
        answer = yield from run(probe, recipe, *arguments)
        if len(_answers) >= _MOST_ANSWERS:
            _answers.clear()
        _answers[question] = answer
    return _answers[question]


def bands(job: Job) -> tiles.Bands:
    """The processor, as a device."""
    return run(_bands, job.picture.recipe, job.request, job.threads) if _is_delegating.get() else tiles.bands(job)


def end() -> None:
    while _process:
        with contextlib.suppress(OSError), _process.pop() as process:
            process.kill()


def _bands(recipe: Recipe, request: dict[str, Any], threads: int) -> tiles.Bands:
    return tiles.bands(Job(recipe, threads=threads, **request))


def _awaited(function: Callable[..., Result], arguments: tuple[Any, ...]) -> Generator[float, None, Result]:
    return at_share(0.0, awaited(lambda: function(*arguments), Stop()))


def _started() -> subprocess.Popen[bytes]:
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
    """Whether the generator has ended, and what it yielded or returned."""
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
    """The worker's side. It ends when its input closes, and so never outlives Blender."""
    answers, sys.stdout = sys.stdout.buffer, sys.stderr
    generators: dict[int, Generator[Any, None, Any]] = {}
    with contextlib.suppress(EOFError, OSError, KeyboardInterrupt):
        while True:
            pickle.dump(_answer(generators, *pickle.load(sys.stdin.buffer)), answers)
            answers.flush()
    os._exit(0)  # without waiting for the threads


def _answer(generators: dict[int, Generator[Any, None, Any]], ticket: int, request: str, work: Any) -> Any:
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
