"""Numbered frames. A run that was stopped picks up where it was."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ...errors import InputError
from ...formats.claims import remove_abandoned
from ...formats.files import KeptAsideError, make_folder, resolved, with_ending
from ...formats.images import writer_for
from ...parameters.kinds import Number, Whole
from ...recipes.recipe import Recipe
from .. import Images, Progress, Steps, device_at, finish, in_turn, plan, stamp, writing
from ..image import tiles
from ..image.tiles import Device

_MOST_FRAMES = 100_000


class Timing:
    frame = Whole(1, "A frame's number", section="Bake", limits=(-1_048_574, 1_048_574))
    fps = Number(24, "Frames per second", section="Bake", limits=(0.001, 10_000))


def frame_range(first: object, last: object) -> range:
    frames = range(Timing.frame.parse(first), Timing.frame.parse(last) + 1)
    if not 1 <= len(frames) <= _MOST_FRAMES:
        raise InputError(f"A sequence runs forward, for {_MOST_FRAMES:,} frames at most. {first}:{last} does not.")
    return frames


def frame_path(pattern: str | os.PathLike[str], frame: int) -> Path:
    parts = re.fullmatch(r"(.*?)(#+)([^#]*)", Path(pattern).name)
    if not parts:
        raise InputError(f"The name of a sequence needs #### for the frame's number, and '{pattern}' has none.")
    return Path(pattern).with_name(f"{parts[1]}{frame:0{len(parts[2])}d}{parts[3]}")


def bake_sequence(
    recipe: Recipe,
    path: str | os.PathLike[str],
    frames: tuple[int, int],
    fps: float = Timing.fps.default,
    *,
    depth: int | None = None,
    progress: Progress | None = None,
    dask: str | None = None,
    **settings: Any,
) -> None:
    """Frames from the first to the last, each at the time frame / fps, to a path with #### in its name."""
    rate, numbers = Timing.fps.parse(fps), frame_range(*frames)
    with device_at(dask) as device:
        finish(
            sequence(lambda frame: plan(recipe, time=frame / rate, **settings), numbers, path, depth, device), progress
        )


def sequence(
    images_at: Callable[[int], Images],
    frames: range,
    pattern: str | os.PathLike[str],
    depth: int | None,
    device: Device = tiles.bands,
) -> Steps:
    """A file is kept only if it is whole, and carries the stamp of the very picture that it should hold."""
    paths = {frame: frame_path(pattern, frame) for frame in frames}
    for end in (frames[-1], frames[0]):  # so that a zoom that ends too deep is refused now, and not hours from now
        images_at(end)
    kind, folder = writer_for(pattern), Path(pattern).parent
    make_folder(folder)
    remove_abandoned(resolved(folder))
    kept_aside: list[str] = []

    def one(frame: int) -> Steps:
        images = images_at(frame)
        if not all(
            kind.is_finished(resolved(with_ending(paths[frame], ending)), stamp(image, depth))
            for ending, image in images.items()
        ):
            try:
                yield from writing(images, paths[frame], depth, device, is_frame=True)
            except KeptAsideError as error:  # one frame open in a viewer must not end the night's work
                kept_aside.append(str(error))
        yield 1.0

    yield from in_turn([one(frame) for frame in frames])
    if kept_aside:
        others = f" In all, {len(kept_aside)} frames were kept under such names." if len(kept_aside) > 1 else ""
        raise KeptAsideError(kept_aside[0] + others)
