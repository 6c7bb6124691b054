"""Bakes a recipe to an array or a file."""

import contextlib
from collections.abc import Callable, Generator, Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from ..errors import InputError, known_name
from ..formats.claims import remove_abandoned
from ..formats.files import PathName, replacing, resolved, with_ending
from ..formats.images import writer_for
from ..formats.paper import DPI, millimetres, pixels
from ..patterns.base import FLAT, TILE
from ..patterns.solid.fractals import DEPTH
from ..recipes.picture import COLOR, EQUIRECT
from ..recipes.recipe import Recipe
from ..surface.projections import CUBE_FACES
from . import cluster
from .image import tiles
from .image.cubes import Cross
from .image.job import Job, JobSettings, Rows
from .image.overlays import Overlays
from .image.tiles import Device

MAX_PIXELS_IN_MEMORY = 16_384**2
PROJECTIONS = (FLAT, TILE, EQUIRECT, "cube", "cross")
_CUBE_ENDINGS = {f"_{face}": face for face in CUBE_FACES}

Result = TypeVar("Result")
Progress = Callable[[float], object]
Steps = Generator[float, None, None]  # work that often yields the fraction done. Closing it cancels the work.
Image = Job | Cross | Overlays
Images = dict[str, Image]  # keyed by the suffix that each image adds to the file name


def bake(
    recipe: Recipe,
    size: tuple[int, int] | None = None,
    map: str = COLOR,
    time: float = JobSettings.time.default,
    samples: int | None = None,
    threads: int | None = None,
    projection: str | None = None,
    progress: Progress | None = None,
) -> Rows:
    """Returns the picture, top row first: linear float32 RGBA for "color", int32 for "iterations".

    `size` is (width, height). `samples=N` takes N by N samples per pixel; by default the picture is antialiased. A cube
    is six pictures: +X, -X, +Y, -Y, +Z, -Z. `progress` is called with the fraction that is done, and may raise to
    cancel. The projection is flat by default, and equirect for a world.
    """
    images = list(plan(recipe, projection, size=size, map=map, time=time, samples=samples, threads=threads).values())
    width, height = images[0].size
    if width * height * len(images) > MAX_PIXELS_IN_MEMORY:
        raise InputError(f"An array may have {MAX_PIXELS_IN_MEMORY:,} pixels at most. Use bake_to_file for more.")
    picture = images[0].empty(height * len(images))
    filled = 0

    def append_rows(rows: Rows) -> None:
        nonlocal filled
        picture[filled : filled + len(rows)] = rows
        filled += len(rows)

    finish(in_turn([streaming(image, append_rows) for image in images]), progress)
    return picture if len(images) == 1 else np.reshape(picture, (len(images), height, *picture.shape[1:]))


def bake_to_file(
    recipe: Recipe,
    path: PathName,
    *,
    depth: int | None = None,
    progress: Progress | None = None,
    dask: str | None = None,
    paper: str | None = None,
    dpi: float | None = None,
    **settings: Any,
) -> None:
    """Streams the picture to a .png, .exr, .hdr or .npy file, which appears only once it is complete.

    `settings` are as for `bake`. `dask` is the address of a scheduler to compute on. `paper`, such as "A4" or
    "53x53cm", takes the place of `size`. `dpi` is written in the file, and is 300 by default if `paper` is given.
    """
    if paper is not None or dpi is not None:
        dpi = DPI.parse(DPI.default if dpi is None else dpi)
    if paper is not None and dpi:
        if settings.get("size") is not None:
            raise InputError("Give a size in pixels or a size on paper, but not both.")
        settings["size"] = pixels(millimetres(paper), dpi)
    images = plan(recipe, **settings)
    with device_at(dask) as device:
        finish(writing(images, path, depth, device, dpi=dpi), progress)


def device_at(dask: str | None) -> contextlib.AbstractContextManager[Device]:
    """Opens the device that computes a bake: the Dask cluster at this address, or else local threads."""
    return contextlib.nullcontext(tiles.bands) if dask is None else cluster.connected(dask)


def plan(recipe: Recipe, projection: str | None = None, **settings: Any) -> Images:
    """Returns the job for each image of a bake: six for a cube, and otherwise one."""
    usual = EQUIRECT if recipe.world else FLAT
    projection = known_name("projection", usual if projection is None else projection, PROJECTIONS)
    if projection == "cube":
        return {ending: Job(recipe, projection=face, **settings) for ending, face in _CUBE_ENDINGS.items()}
    return {"": Cross(recipe, **settings) if projection == "cross" else Job(recipe, projection=projection, **settings)}


def endings(projection: str | None) -> list[str]:
    """Returns the suffix that each file of a bake adds to its name."""
    return list(_CUBE_ENDINGS) if projection and known_name("projection", projection, PROJECTIONS) == "cube" else [""]


def streaming(image: Image, receive: Callable[[Rows], object], device: Device = tiles.bands) -> Steps:
    """Computes an image, passing each band of rows to `receive`, and yields the fraction done."""
    done = 0
    with contextlib.closing(device(image) if isinstance(image, Job) else image.bands(device)) as bands:
        for rows in bands:
            if rows is not None:
                receive(rows)
                done += len(rows)
            yield done / image.size[1]


def writing(
    images: Images,
    path: PathName,
    depth: int | None,
    device: Device = tiles.bands,
    is_frame: bool = False,
    dpi: float | None = None,
) -> Steps:
    """Writes each image to its file, and yields the fraction done. The files appear together, once all are complete."""
    kind, paths = writer_for(path), [with_ending(path, ending) for ending in images]
    if Path(path).suffix.lower() == ".png" and any(image.picture.map == DEPTH for image in images.values()):
        raise InputError("A PNG cannot hold distances. Bake depth to .exr or .npy, or bake the map 'height'.")
    if not is_frame:  # A sequence does this only once, as its folder may hold many files.
        remove_abandoned(resolved(path).parent)
    with replacing(paths) as streams:
        writers = [
            kind(stream, image.size, image.picture.kind, image.picture.channels, depth, stamp(image, depth), dpi)
            for stream, image in zip(streams, images.values(), strict=True)
        ]
        yield from in_turn(
            [streaming(image, writer.write, device) for image, writer in zip(images.values(), writers, strict=True)]
        )
        for writer, each in zip(writers, paths, strict=True):
            writer.finish()
            if is_frame:
                writer.note_frame(resolved(each))


def stamp(image: Image, depth: int | None) -> str:
    """Returns the text stored in an image file to identify the job and the bit depth that made it."""
    return f"{image.fingerprint}/{depth or 'default'}."


def in_turn(parts: list[Steps], weights: Sequence[float] = ()) -> Steps:
    """Runs the parts one after another, and yields the fraction done of their weighted total."""
    weights = weights or [1] * len(parts)
    done, total = 0.0, sum(weights)
    for part, weight in zip(parts, weights, strict=True):
        with contextlib.closing(part):
            for share in part:
                yield (done + share * weight) / total
        done += weight


def at_progress(
    share: float | Callable[[], float], work: Generator[Any, None, Result]
) -> Generator[float, None, Result]:
    """Runs work that cannot report its progress, and returns its result. Meanwhile it yields `share` or `share()`."""
    return _reporting(work, lambda _: share() if callable(share) else share)


def between(first: float, last: float, work: Generator[float, None, Result]) -> Generator[float, None, Result]:
    """Runs work whose progress is to count from `first` to `last`, and returns its result."""
    return _reporting(work, lambda share: first + (last - first) * share)


def _reporting(work: Generator[Any, None, Result], progress: Callable[[Any], float]) -> Generator[float, None, Result]:
    with contextlib.closing(work):
        while True:
            try:
                reported = next(work)
            except StopIteration as end:
                return end.value
            yield progress(reported)


def finish(steps: Generator[Any, None, Result], progress: Progress | None = None) -> Result:
    """Runs a generator to its end, passing what it yields to `progress`, and returns its result."""
    with contextlib.closing(steps):
        while True:
            try:
                share = next(steps)
            except StopIteration as end:
                return end.value
            if progress:
                progress(share)
