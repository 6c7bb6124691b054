"""Computes tiles on a Dask cluster. Each worker needs the same version of this package, but the scheduler does not."""

import contextlib
import functools
import importlib
import json
import time
import warnings
from collections.abc import Callable, Generator, Iterator
from typing import Any

from ..backends.arrays import Stop
from ..errors import FractalError, InputError
from ..formats import recipes
from .image.job import Job, Rows
from .image.painter import Painter, Tile
from .image.tiles import Bands, Device, Painted, TileGrid, assembled
from .pool import results_in_order

_CONNECT_SECONDS = 10
_WORKER_SECONDS = 20  # how long to wait for a worker to join or restart
_ANSWER_SECONDS = 60  # A busy scheduler may be slow, but one whose machine is gone never answers.
_CHECK_SECONDS = 0.5
_TILING = TileGrid(per_task=2)  # Tasks are small, so that little work is lost with a worker.

# A program that hosts this package, as Blender does, adds a function here that raises if it forbids the network.
network_checks: list[Callable[[], None]] = []


class NoWorkersWarning(UserWarning):
    """A warning that the scheduler has no workers yet, so the bake is waiting for one."""


@contextlib.contextmanager
def connected(address: str) -> Iterator[Device]:
    """Connects to a Dask scheduler, and gives a device that computes jobs on its workers."""
    for check in network_checks:
        check()
    try:
        from distributed import Client  # Dask is an optional extra.
    except ImportError:
        raise InputError("A cluster needs Dask. Install Fractal with its 'dask' extra.") from None
    try:
        client: Any = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at '{address}': {error}") from None
    try:
        yield _Cluster(client, address).bands
    finally:
        with contextlib.suppress(OSError):  # Closing fails if the scheduler is gone.
            client.close(timeout=_CONNECT_SECONDS)


class _Cluster:
    """A connection to a Dask scheduler. Its `bands` method is a device."""

    def __init__(self, client: Any, address: str) -> None:
        self._client, self._address = client, address

    def bands(self, job: Job) -> Bands:
        """Computes the job's tiles on the workers, and yields its bands of rows, or None while it waits."""
        job_arguments = recipes.dumps(job.picture.recipe), json.dumps(job.request), job.fingerprint
        executor, task = self._client.get_executor(pure=False), _task()

        def run(tile_groups: list[list[Tile]]) -> Generator[Painted | None, None, None]:
            plain = ([tuple(tile) for tile in tiles] for tiles in tile_groups)
            waiting, checked = iter(tile_groups), time.monotonic()
            for pixels in results_in_order(functools.partial(executor.submit, task, *job_arguments), plain, threads):
                if pixels is None and time.monotonic() > checked + _CHECK_SECONDS:
                    yield from self._wait_for_workers()
                    checked = time.monotonic()
                yield None if pixels is None else list(zip(next(waiting), pixels, strict=True))

        try:
            threads = yield from self._wait_for_workers()
            yield from assembled(job, run, threads, _TILING)
        except FractalError:
            raise
        except Exception as error:  # A worker or the network may raise anything.
            # A lost scheduler shows as many kinds of error, so this checks for it and raises a clear one.
            self._thread_count()
            if isinstance(error, ModuleNotFoundError):
                raise FractalError(f"A Dask worker needs Fractal installed: {error}.") from None
            raise FractalError(f"The Dask cluster failed: {error!r}") from None
        finally:
            with contextlib.suppress(Exception):  # Cancelling needs the scheduler too.
                executor.shutdown(wait=False)

    def _wait_for_workers(self) -> Generator[None, None, int]:
        """Waits for workers and returns their total number of threads, or raises FractalError if none come in time."""
        if not (threads := self._thread_count()):
            time.sleep(_CHECK_SECONDS)  # A scheduler that is closing dismisses its workers first, and needs no warning.
        if not (threads := threads or self._thread_count()):
            absent = f"The Dask scheduler at '{self._address}' has no workers"
            warnings.warn(f"{absent}. Waiting {_WORKER_SECONDS} s for one.", NoWorkersWarning, stacklevel=1)
            deadline = time.monotonic() + _WORKER_SECONDS
            while not (threads := self._thread_count()):
                if time.monotonic() > deadline:
                    raise FractalError(f"{absent}. Start one with 'dask worker {self._address}'.")
                time.sleep(_CHECK_SECONDS)
                yield None
        return threads

    def _thread_count(self) -> int:
        """Returns the workers' total number of threads. Raises FractalError if the scheduler is lost."""
        client = self._client
        if client.status == "running":
            with contextlib.suppress(Exception):  # The connection may end at any point, with many kinds of error.
                return sum(client.sync(client.scheduler.ncores, callback_timeout=_ANSWER_SECONDS).values())
        raise FractalError(f"Lost the Dask scheduler at '{self._address}'.")


def _task() -> Callable[..., list[Rows]]:
    """Returns the function that is submitted to Dask.

    The scheduler unpickles every task. A nested function is pickled by value, so the scheduler need not import this
    package.
    """

    def paint(*arguments: Any) -> list[Rows]:
        return importlib.import_module("fractal_addon.baker.cluster").paint_on_worker(*arguments)

    return paint


def paint_on_worker(recipe: str, request: str, fingerprint: str, tiles: list[tuple[range, range]]) -> list[Rows]:
    """Returns the pixels of each tile, on a Dask worker. `recipe` and `request` are JSON."""
    return [pixels for _, pixels in _painter(recipe, request, fingerprint).paint([Tile(*tile) for tile in tiles])]


@functools.lru_cache(4)
def _painter(recipe: str, request: str, fingerprint: str) -> Painter:
    """Rebuilds the job on a worker, checks that it matches the client's, and returns its painter."""
    job = Job(recipes.parse(recipe.encode()), **json.loads(request))
    if job.fingerprint != fingerprint:
        raise FractalError("A Dask worker has another version of Fractal, and would draw another picture.")
    return Painter(job, Stop())
