"""Baking of numbered frames and videos. A bake that was stopped resumes where it left off."""

import itertools
import re
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ...errors import InputError
from ...formats import sounds
from ...formats.claims import remove_abandoned
from ...formats.files import KeptAsideError, PathName, make_folder, replacing, resolved, with_ending
from ...formats.images import writer_for
from ...parameters.kinds import Number, Whole
from ...recipes.picture_finish import FINISHED_ON_BLACK
from ...recipes.recipe import Recipe
from .. import Images, Progress, Steps, at_progress, device_at, finish, in_turn, plan, stamp, writing
from ..image import tiles
from ..image.job import Job
from ..image.tiles import Device
from ..pool import BackgroundThread
from . import ffmpeg
from .ffmpeg import Encoder
from .shots import Shot, first_shot

_MOST_FRAMES = 100_000
_ENCODING_SHARE = 0.05


class Timing:
    """The parameters that check a sequence's frame numbers and frame rate."""

    frame = Whole(1, "A frame's number", section="Bake", limits=(-1_048_574, 1_048_574))
    fps = Number(24, "Frames per second", section="Bake", limits=(0.001, 10_000))


def frame_range(first: object, last: object) -> range:
    """Checks the first and the last frame number, and returns the range that includes both."""
    frames = range(Timing.frame.parse(first), Timing.frame.parse(last) + 1)
    if not 1 <= len(frames) <= _MOST_FRAMES:
        raise InputError(f"A sequence runs forward, for {_MOST_FRAMES:,} frames at most. {first}:{last} does not.")
    return frames


def frame_path(pattern: PathName, frame: int) -> Path:
    """Returns the path with the last run of # in its name replaced by the zero-padded frame number."""
    parts = re.fullmatch(r"(.*?)(#+)([^#]*)", Path(pattern).name)
    if not parts:
        raise InputError(f"The name of a sequence needs #### for the frame's number, and '{pattern}' has none.")
    return Path(pattern).with_name(f"{parts[1]}{frame:0{len(parts[2])}d}{parts[3]}")


def bake_sequence(
    recipe: Recipe,
    path: PathName,
    frames: tuple[int, int],
    fps: float = Timing.fps.default,
    *,
    depth: int | None = None,
    progress: Progress | None = None,
    dask: str | None = None,
    sound: PathName | None = None,
    codec: str | None = None,
    **settings: Any,
) -> None:
    """Bakes a range of frames to a video, or to numbered files if the path has #### in its name.

    `frames` holds the first and the last frame number. Each frame is drawn at the time frame / fps. A video
    carries the file `sound` from its first frame on. Its `codec` is h264, prores, hap or vp9.
    """
    rate, numbers = Timing.fps.parse(fps), frame_range(*frames)
    if sound is not None and is_video(path):
        sounds.check(sound)

    def images_at(frame: int) -> Images:
        return plan(recipe, time=frame / rate, **settings)

    with device_at(dask) as device:
        if is_video(path):
            first = next(iter(images_at(numbers[0]).values()))
            is_cut_out = "alpha" in first.picture.outputs
            chosen = ffmpeg.codec_for(Path(path).suffix.lower(), codec, is_cut_out)
            if is_cut_out and not chosen.options[1]:
                is_cut_out, settings["finishing"] = False, FINISHED_ON_BLACK
                recipe = recipe if recipe.world else recipe.picture  # A flat bake leaves a material's finish out.
            encode = ffmpeg.encoder(rate, chosen, is_cut_out, sound)
            steps = video(
                images_at(numbers[0]),
                numbers,
                path,
                lambda each: sequence(images_at, numbers, each, depth, device),
                encode,
                chosen.block,
            )
        else:
            steps = sequence(images_at, numbers, path, depth, device)
        finish(steps, progress)


def video(
    first: Images, frames: range, path: PathName, baking: Callable[[Path], Steps], encode: Encoder, block: int = 2
) -> Steps:
    """Bakes frames and encodes them to a video. `first` is the first frame, and `baking` bakes to a path pattern.

    The frames stay in a hidden folder until the video is complete, so a stopped video resumes too.
    """
    if list(first) != [""]:
        raise InputError("A video holds one picture, and a cube has six. Use the cross, or numbered frames.")
    (width, height), target = first[""].size, resolved(path)
    if width % block or height % block:
        wanted = "even" if block == 2 else f"multiples of {block}"
        raise InputError(f"A video's width and height must be {wanted}, and {width}x{height} is not.")
    folder = target.with_name(f".{target.name}.fractal-frames")
    pattern, encoded = folder / "######.png", folder / f"video{target.suffix.lower()}"
    remove_abandoned(target.parent)
    with replacing([path]) as (stream,):
        parts = [baking(pattern), encode([frame_path(pattern, frame) for frame in frames], encoded)]
        yield from in_turn(parts, weights=(1 - _ENCODING_SHARE, _ENCODING_SHARE))
        with encoded.open("rb") as finished:
            shutil.copyfileobj(finished, stream)
    shutil.rmtree(folder, ignore_errors=True)


def is_video(path: PathName) -> bool:
    return any(Path(path).suffix.lower() in codec.suffixes for codec in ffmpeg.CODECS.values())


def sequence_of(
    requests: dict[int, tuple[Recipe, dict[str, Any]]], frames: range, pattern: Path, depth: int | None
) -> Steps:
    """Bakes a sequence from each frame's recipe and Job arguments, which can be sent to another process."""
    return sequence(lambda frame: {"": Job(requests[frame][0], **requests[frame][1])}, frames, pattern, depth)


def sequence(
    images_at: Callable[[int], Images],
    frames: range,
    pattern: PathName,
    depth: int | None,
    device: Device = tiles.bands,
    may_map: bool = True,
) -> Steps:
    """Bakes numbered frames, and yields the progress.

    An existing file is kept only if it is complete and carries the stamp of exactly the picture that it should hold. If
    `may_map` is false, no zoom is drawn from an exponential map. That suits a GPU, which is faster frame by frame.
    """
    paths = {frame: frame_path(pattern, frame) for frame in frames}
    for end in (frames[-1], frames[0]):  # A zoom that ends too deep is refused now, and not hours from now.
        images_at(end)
    kind, folder = writer_for(pattern), Path(pattern).parent
    make_folder(folder)
    remove_abandoned(resolved(folder))
    kept_aside: list[str] = []
    shot = Shot(range(0), None)

    def write_frame(frame: int, images: Images, by: Device) -> Steps:
        try:
            yield from writing(images, paths[frame], depth, by, is_frame=True)
        except KeptAsideError as error:  # One frame that is open in a viewer must not stop a long bake.
            kept_aside.append(str(error))

    def bake_frame(frame: int) -> Steps:
        nonlocal shot
        if frame not in shot.frames and may_map:
            shot = yield from at_progress(0.0, first_shot(images_at, range(frame, frames.stop)))
        images = images_at(frame)
        stamps = {resolved(with_ending(paths[frame], ending)): stamp(image, depth) for ending, image in images.items()}
        if all(itertools.starmap(kind.is_finished, stamps.items())):
            pass
        elif shot.zoom and isinstance(job := images[""], Job):
            picture = yield from at_progress(0.0, shot.zoom.picture(job, device))
            steps = write_frame(frame, images, lambda _: (each for each in [picture]))
            yield from at_progress(1.0, writer.after_the_last(lambda: finish(steps)))
        else:
            yield from at_progress(0.0, writer.after_the_last())
            yield from write_frame(frame, images, device)
        yield 1.0

    with BackgroundThread() as writer:
        yield from in_turn([bake_frame(frame) for frame in frames])
        yield from at_progress(1.0, writer.after_the_last())
    if kept_aside:
        others = f" In all, {len(kept_aside)} frames were kept under such names." if len(kept_aside) > 1 else ""
        raise KeptAsideError(kept_aside[0] + others)
