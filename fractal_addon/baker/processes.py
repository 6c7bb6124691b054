"""A second Python process that has this package, and runs generators one item at a time as it is asked."""

import contextlib
import itertools
import os
import pickle
import subprocess
import sys
import traceback
from collections.abc import Callable, Generator
from pathlib import Path
from typing import Any, TypeVar

from ..errors import FractalError

Item = TypeVar("Item")
Result = TypeVar("Result")

# Pickles name their modules, so the process loads this package under the name that it has here.
_BOOT = """
import importlib, pickle, sys, types
sys.path[:], package, folder = pickle.load(sys.stdin.buffer)
name = ""
for part in package.split("."):
    name = f"{name}.{part}".lstrip(".")
    sys.modules[name] = types.ModuleType(name)
    sys.modules[name].__path__ = [folder] if name == package else []
importlib.import_module(package + ".baker.processes").serve()
"""
_PIPE_BYTES = 2**20


class ProcessError(FractalError):
    """The process could not start, or has ended."""


class Process:
    """A child process. It exits when its input closes, so it never outlives this one."""

    def __init__(self) -> None:
        self._tickets = itertools.count()
        try:
            child: Any = subprocess.Popen(
                [sys.executable, "-I", "-c", _BOOT],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},  # Otherwise numpy starts a thread for each processor.
                start_new_session=True,  # Ctrl+C is for the parent.
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
                pipesize=_PIPE_BYTES,
            )
        except OSError as error:
            raise ProcessError(f"Cannot start '{sys.executable}' to bake in: {error.strerror}.") from None
        self._child = child
        pickle.dump((sys.path, str(__package__).rpartition(".")[0], str(Path(__file__).parents[1])), child.stdin)

    @property
    def is_alive(self) -> bool:
        return self._child.poll() is None

    def run(
        self, function: Callable[..., Generator[Item, None, Result]], *arguments: Any
    ) -> Generator[Item, None, Result]:
        """Acts as the generator `function(*arguments)`. All that passes in and out must be picklable."""
        ticket = next(self._tickets)
        try:
            is_done, value = self._ask(ticket, "start", (function, arguments))
            while not is_done:
                yield value
                is_done, value = self._ask(ticket, "next")
            return value
        finally:
            if self.is_alive:
                self._ask(ticket, "close")

    def call(self, function: Callable[..., Result], *arguments: Any) -> Result:
        """Returns `function(*arguments)`, and blocks until the process has computed it."""
        return self._ask(0, "call", (function, arguments))[1]

    def kill(self) -> None:
        """Stops the process. A thread that is waiting for it gets a ProcessError."""
        self._child.kill()

    def end(self) -> None:
        """Stops the process, and frees its pipes."""
        with contextlib.suppress(OSError), self._child:
            self.kill()

    def _ask(self, ticket: int, request: str, work: Any = None) -> tuple[bool, Any]:
        """Sends a request about the generator `ticket`. Returns whether it ended, and what it yielded or returned."""
        message = pickle.dumps((ticket, request, work))
        try:
            self._child.stdin.write(message)
            self._child.stdin.flush()
            answer = pickle.load(self._child.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            self.end()
            raise ProcessError("The process that was baking has ended. It may have run out of memory.") from None
        if isinstance(answer, Exception):
            raise answer
        return answer


def serve() -> None:
    """Answers requests, in the child process."""
    answers, sys.stdout = sys.stdout.buffer, sys.stderr
    generators: dict[int, Generator[Any, None, Any]] = {}
    with contextlib.suppress(EOFError, OSError):
        while True:
            pickle.dump(_answer(generators, *pickle.load(sys.stdin.buffer)), answers, pickle.HIGHEST_PROTOCOL)
            answers.flush()
    os._exit(0)  # This does not wait for the threads.


def _answer(generators: dict[int, Generator[Any, None, Any]], ticket: int, request: str, work: Any) -> Any:
    """Carries out a "call", "start", "next" or "close" request.

    Returns (is_done, value), or an error for the client to raise.
    """
    try:
        if request == "call":
            return True, work[0](*work[1])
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
