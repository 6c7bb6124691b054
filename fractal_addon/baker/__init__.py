"""Baking a recipe to an array or a file."""

import contextlib
import os
from collections.abc import Callable, Generator
from typing import Any

from ..errors import InputError
from ..formats.files import replacing
from ..formats.images import writer_for
from ..recipe import Recipe
from .job import COLOR, DEFAULT_SIZE, Job, Rows, Settings

MAX_PIXELS_IN_MEMORY = 16_384**2

Progress = Callable[[float], object]
Steps = Generator[float, None, None]  # yields the share that is done, often; close it to cancel


def bake(
    recipe: Recipe,
    size: tuple[int, int] = DEFAULT_SIZE,
    map: str = COLOR,
    time: float = Settings.time.default,
    samples: int | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Rows:
    """The picture, top row first: linear float32 RGBA for "color", int32 for "iterations".

    `size` is (width, height). `samples=N` takes N by N per pixel; by default the picture is
    antialiased. `progress` is called with the share that is done, and may raise to cancel.
    """
    job = Job(recipe, size, map, time, samples, threads)
    width, height = job.size
    if width * height > MAX_PIXELS_IN_MEMORY:
        raise InputError(f"An array may have {MAX_PIXELS_IN_MEMORY:,} pixels at most. Use bake_to_file for more.")
    picture = job.empty(height)
    filled = 0

    def keep(rows: Rows) -> None:
        nonlocal filled
        picture[filled : filled + len(rows)] = rows
        filled += len(rows)

    finish(streaming(job, keep), progress)
    return picture


def bake_to_file(
    recipe: Recipe,
    path: str | os.PathLike[str],
    *,
    depth: int | None = None,
    progress: Progress | None = None,
    **settings: Any,
) -> None:
    """Streams the picture to a .png, .exr or .npy file, which appears only when whole. `settings` are as for `bake`."""
    finish(writing(Job(recipe, **settings), path, depth), progress)


def streaming(job: Job, receive: Callable[[Rows], object]) -> Steps:
    done = 0
    with contextlib.closing(job.bands()) as bands:
        for rows in bands:
            if rows is not None:
                receive(rows)
                done += len(rows)
            yield done / job.size[1]


def writing(job: Job, path: str | os.PathLike[str], depth: int | None) -> Steps:
    kind = writer_for(path)
    with replacing(path) as stream:
        writer = kind(stream, job.size, job.is_color, depth)
        yield from streaming(job, writer.write)
        writer.finish()


def finish(steps: Steps, progress: Progress | None = None) -> None:
    with contextlib.closing(steps):
        for share in steps:
            if progress:
                progress(share)
