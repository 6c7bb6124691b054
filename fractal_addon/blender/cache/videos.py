"""Bakes a stack's frames to a video file with Blender's own encoder."""

import functools
import json
import shutil
import subprocess
import time
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...baker import Images, Steps, at_progress, worker
from ...baker.film import matrices
from ...baker.film import sequences as films
from ...baker.image.job import Job
from ...baker.image.overlays import Overlays
from ...baker.image.snapshots import Snapshot
from ...color import png
from ...errors import FractalError, InputError
from ...formats import mp4, prores
from ...formats.files import temporary_folder
from ...patterns.base import FLAT
from ...recipes.picture import EQUIRECT
from ...recipes.picture_finish import FINISHED, FINISHED_ON_BLACK
from .. import compat
from ..bpy_types import Object, Scene
from ..data import curves, scratch
from ..model import recipes, sampling
from ..model.stack import Layer, Stack
from ..scene import sounds
from . import color_images, gpu_bake, sequences

# Each kind of file has its container, its video codecs with the best first, and its sound codec.
FORMATS = {
    ".mp4": ("MPEG4", ["H264"], "AAC"),
    ".mov": ("QUICKTIME", ["PRORES", "QTRLE"], "PCM"),
    ".webm": ("WEBM", ["WEBM"], "OPUS"),
}
_POLL_SECONDS = 0.01
_FRAME_DONE = "Fractal: a frame is done"
_SCRIPT = f"""
import bpy, json, pathlib, sys
folder, request = json.loads(pathlib.Path(sys.argv[-1]).read_text())
sys.path.insert(0, folder)
from fractal_addon.blender.cache import videos
bpy.app.handlers.render_post.append(lambda *_: print({_FRAME_DONE!r}, flush=True))
videos.render(*request)
"""


class Encoding(NamedTuple):
    """All that Blender's encoder needs but the frames, as plain data."""

    size: color_images.Size
    fps: int
    fps_base: float
    suffix: str
    has_alpha: bool
    clips: list[sounds.Clip]  # timed as if the video began at frame 1


def bake(layer: Layer, path: str, size: color_images.Size, samples: int | None, device: str, cutout: bool) -> Steps:
    """Bakes the layer's material or world over the scene's frame range to a video at `path`, with the scene's sound.

    With `cutout`, each picture is cut out by its mask even if the material is not.
    """
    if not bpy.app.build_options.codec_ffmpeg:  # type: ignore[attr-defined]
        raise InputError("This Blender was built with no video encoder. Use Bake Sequence.")
    scene, obj, suffix = bpy.context.scene, bpy.context.view_layer.objects.active, Path(path).suffix.lower()
    frames, rate, stacks = curves.scene_frames(scene), (scene.render.fps, scene.render.fps_base), _shown_stacks(layer)
    moving, is_opaque = obj if any(map(recipes.depends_on_object, stacks)) else None, suffix == ".mp4"
    glows = [each.host.is_overlay and each.style == "glow" for each in stacks]

    def read(now: Layer, at: Object | None) -> list[Snapshot]:
        found = [_picture_of(each, at, size) for each in _shown_stacks(now)]
        return [each._replace(recipe=each.recipe.cut_out) if cutout else each for each in found]

    def jobs_at(frame: int) -> list[Job]:
        finishing = FINISHED_ON_BLACK if is_opaque and not glows[1:] else FINISHED
        return [each.file_job(size, samples, finishing=finishing) for each in shots[frame]]

    def images_at(frame: int) -> Images:
        return {"": Overlays(list(zip(jobs_at(frame), glows, strict=True)), is_opaque)}

    def baking(pattern: Path) -> Steps:
        if glows[1:]:
            return films.sequence(images_at, frames, pattern, 8, run_on)
        return sequences.to_files(lambda frame: jobs_at(frame)[0], frames, pattern, 8, run_on)

    with temporary_folder() as folder:
        delay = (scene.frame_start - 1) / curves.frames_per_second(scene)
        clips = [each._replace(start=each.start - delay) for each in sounds.clips_in(scene, Path(folder))]
        shots = yield from at_progress(0.0, sampling.over_frames(layer, frames, read, moving))
        run_on, _ = gpu_bake.choose([*(first := jobs_at(frames[0])), *jobs_at(frames[-1])], device)
        has_alpha = not is_opaque and all("alpha" in job.picture.outputs for job in first)
        encode = functools.partial(_tagged if is_opaque else _encode, Encoding(size, *rate, suffix, has_alpha, clips))
        yield from films.video(images_at(frames[0]), frames, path, baking, encode)


def _picture_of(stack: Stack, obj: Object | None, size: color_images.Size) -> Snapshot:
    """Reads a stack for a video. A ball's picture is a panorama only in a panorama's shape, and is otherwise flat."""
    now = recipes.finished(stack, obj)
    if not (stack.host.has_surface and now.projection == EQUIRECT) or size[0] == 2 * size[1]:
        return now
    is_tiled = all(layer.is_seamless_by_preset and layer.pattern.options["seamless"] for layer in stack.layers)
    return now._replace(recipe=now.recipe.replace(seamless=is_tiled), projection=FLAT, aspect=1)


def _shown_stacks(layer: Layer) -> list[Stack]:
    """Lists the stacks that make up the layer's picture, from the bottom up. A lone node is a picture by itself."""
    if layer.pattern.is_self_contained:
        return [layer.stack]
    stacks = (each for each in Stack.all_in(layer.owner) if not each.layers[0].pattern.is_self_contained)
    return [each for each in stacks if each == layer.stack or not any(node.mute for node in each.nodes("join"))]


def _tagged(encoding: Encoding, frames: list[Path], video: Path) -> Steps:
    """Encodes the frames as an MP4 with correct colour tags.

    Older encoders write untagged BT.601, which players read as BT.709. A one-frame test detects such an encoder, and it
    is then given frames adjusted to come out as BT.709. If the colours are too vivid for that, the video stays BT.601
    and is tagged so.
    """
    yield 0.0
    encode = functools.partial(_encode, encoding, video=video)
    yield from at_progress(0.0, encode(frames[:1]))
    if mp4.has_color_tags(video):
        yield from encode(frames)
        return
    with temporary_folder(video.parent) as folder:
        copies = [Path(folder, frame.name) for frame in frames]
        for done, (frame, copy) in enumerate(zip(frames, copies, strict=True)):
            if not _write_compensated(frame, copy):
                break
            yield done / len(frames) / 2
        is_compensated = copies[-1].exists()
        yield from (0.5 + share / 2 for share in encode(copies if is_compensated else frames))
    mp4.add_color_tags(video, mp4.BT_709 if is_compensated else mp4.BT_601)


def _write_compensated(frame: Path, copy: Path) -> bool:
    """Writes a copy of the frame adjusted for a BT.601 encoder. Returns False if its colours are too vivid for that."""
    with scratch.data():
        image: Any = bpy.data.images.load(str(frame))
        pixels = np.empty((image.size[1], image.size[0], 4), np.float32)
        image.pixels.foreach_get(pixels.ravel())
    if (levels := matrices.compensated(pixels[::-1, :, :3] * 255)) is not None:
        height, width, _ = levels.shape
        rows = zlib.compress(png.lines(levels.reshape(height, -1), 3).data, 1)  # fastest level: it is read once
        copy.write_bytes(png.header(width, height, 8, 3) + png.chunk(b"IDAT", rows) + png.chunk(b"IEND", b""))
    return levels is not None


def _encode(encoding: Encoding, frames: list[Path], video: Path) -> Steps:
    """Encodes the frames. In the interface a second Blender does that, as a render would hold the window to its end."""
    with temporary_folder() as folder:  # Blender would read a # or a { in the user's path as a pattern
        encoded = Path(folder, f"video{encoding.suffix}")
        request: Any = encoding, str(encoded), [*map(str, frames)]
        try:
            if worker.is_delegating() and bpy.app.binary_path and frames[1:]:
                yield from _rendering_apart(request, len(frames), Path(folder))
            else:
                render(*request)
            if encoding.suffix == ".mov":
                prores.add_color_tags(encoded, encoding.size)
            shutil.move(encoded, video)
        except (RuntimeError, OSError, TypeError) as error:
            raise FractalError(f"Blender could not encode the frames in '{video.parent}': {error}") from None


def render(given: Sequence[Any], video: str, frames: list[str]) -> None:
    """Renders the frames to a video in a temporary scene, so that the user's settings and strips have no effect."""
    size, fps, fps_base, suffix, has_alpha, clips = given
    with scratch.data():
        scene: Scene = bpy.data.scenes.new(scratch.NAME)
        strip = compat.strips(scene.sequence_editor_create()).new_image("Frames", frames[0], 1, 1)
        for frame in frames[1:]:
            strip.elements.append(Path(frame).name)
        strip.blend_type, strip.alpha_mode = "REPLACE", "STRAIGHT"
        output, scene.frame_end = scene.render, len(frames)
        output.resolution_x, output.resolution_y = size
        output.fps, output.fps_base, output.dither_intensity, output.filepath = fps, fps_base, 0, video
        compat.write_video(output.image_settings)
        encoder, (container, codecs, sound) = output.ffmpeg, FORMATS[suffix]
        known = encoder.bl_rna.properties["codec"].enum_items
        encoder.format = container
        encoder.codec, encoder.constant_rate_factor = next(each for each in codecs if each in known), "PERC_LOSSLESS"
        if encoder.codec == "PRORES":
            encoder.ffmpeg_prores_profile = "4444" if has_alpha else "422_HQ"
        output.image_settings.color_mode = "RGBA" if has_alpha else "RGB"
        encoder.audio_codec, encoder.audio_bitrate = sound if clips else "NONE", 256
        for clip in clips:
            sounds.add_strip(scene, sounds.Clip(*clip))
        scene.view_settings.view_transform = "Standard"  # A studio's colour config may lack this.
        bpy.ops.render.render(animation=True, scene=scene.name)


def _rendering_apart(request: Any, count: int, folder: Path) -> Steps:
    """Calls `render` in a second Blender, and yields the share of the `count` frames that is done."""
    log, arguments = folder / "log.txt", folder / "request.json"
    arguments.write_text(json.dumps([str(Path(__file__).parents[3]), request]))
    command = [bpy.app.binary_path, "--background", "--factory-startup", "--python-exit-code", "1"]
    command += ["--python-expr", _SCRIPT, "--", str(arguments)]
    with (
        log.open("wb") as output,
        subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output) as blender,
    ):
        try:
            while blender.poll() is None:
                yield min(log.read_bytes().count(_FRAME_DONE.encode()) / count, 1)
                time.sleep(_POLL_SECONDS)
        finally:
            blender.kill()
    if blender.returncode:
        raise RuntimeError(log.read_text(errors="replace")[-300:].strip())
