"""Tiles on a Dask cluster. Each worker needs this package, in the same version."""

import contextlib
import functools
import json
from collections.abc import Iterator
from typing import Any

from ..backends.arrays import Stop
from ..errors import FractalError, InputError
from ..formats import recipes
from .job import Job
from .painter import Painter, Tile
from .pool import results_in_order
from .tiles import Bands, Device, Painted, Tiling, assembled

_CONNECT_SECONDS = 10
_TILING = Tiling(per_task=2)  # small tasks, so that a lost worker loses little


@contextlib.contextmanager
def connected(address: str) -> Iterator[Device]:
    try:
        from distributed import Client  # an optional extra
    except ImportError:
        raise InputError("A cluster needs Dask. Install Fractal with its 'dask' extra.") from None
    try:
        client: Any = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at '{address}': {error}") from None
    with client:
        yield functools.partial(_bands, client)


def _bands(client: Any, job: Job) -> Bands:
    workers = max(sum(client.nthreads().values()), 1)
    order = recipes.dumps(job.picture.recipe), json.dumps(job.request), job.fingerprint
    executor = client.get_executor(pure=False)
    try:
        submit = functools.partial(executor.submit, _paint, *order)
        yield from assembled(job, lambda tasks: results_in_order(submit, tasks, workers), workers, _TILING)
    except FractalError:
        raise
    except Exception as error:  # whatever a worker or the network raised
        raise FractalError(f"The Dask cluster failed: {error!r}") from None
    finally:
        executor.shutdown(wait=False)


def _paint(recipe: str, request: str, fingerprint: str, tiles: list[Tile]) -> Painted:
    return _painter(recipe, request, fingerprint).paint(tiles)


@functools.lru_cache(4)
def _painter(recipe: str, request: str, fingerprint: str) -> Painter:
    job = Job(recipes.parse(recipe.encode()), **json.loads(request))
    if job.fingerprint != fingerprint:
        raise FractalError("A Dask worker has another version of Fractal, and would draw another picture.")
    return Painter(job, Stop())
