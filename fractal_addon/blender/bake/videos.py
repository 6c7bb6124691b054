"""A look's frames as a video file, by Blender's own encoder."""

import functools
import shutil
import tempfile
from pathlib import Path
from typing import Any

import bpy

from ...baker import Steps
from ...baker.film import sequences as films
from ...baker.image.job import Job
from ...errors import FractalError, InputError
from ...recipes.finishing import FINISHED_ON_BLACK
from .. import compat
from ..animation import curves
from ..material import reading
from ..material.look import Look
from ..scene import scratch
from . import color_images, gpu_bake, sequences


def bake(look: Look, path: str, size: color_images.Size, samples: int | None, device: str) -> Steps:
    if not bpy.app.build_options.codec_ffmpeg:  # type: ignore[attr-defined]
        raise InputError("This Blender was built with no video encoder. Use Sequence.")
    scene, obj = bpy.context.scene, bpy.context.view_layer.objects.active
    shots = curves.over_frames(scene, lambda: reading.finished(look, obj))
    frames = curves.scene_frames(scene)

    def job_at(frame: int) -> Job:
        return color_images.file_job(shots[frame], size, samples, finishing=FINISHED_ON_BLACK)

    run_on, _ = gpu_bake.choose([job_at(frames[0]), job_at(frames[-1])], device)
    encode = functools.partial(_encoding, size, scene.render.fps, scene.render.fps_base)
    yield from films.video(
        {"": job_at(frames[0])}, frames, path, lambda each: sequences.to_files(job_at, frames, each, 8, run_on), encode
    )


def _encoding(size: color_images.Size, fps: int, fps_base: float, frames: list[Path], video: Path) -> Steps:
    """In a scene of its own, so that none of the user's settings or strips come into it."""
    yield 0.0
    with scratch.data():
        scene: Any = bpy.data.scenes.new(scratch.NAME)
        strip = compat.strips(scene.sequence_editor_create()).new_image("Frames", str(frames[0]), 1, 1)
        for frame in frames[1:]:
            strip.elements.append(frame.name)
        strip.blend_type, strip.alpha_mode = "REPLACE", "STRAIGHT"
        render, scene.frame_end = scene.render, len(frames)
        render.resolution_x, render.resolution_y = size
        render.fps, render.fps_base, render.dither_intensity = fps, fps_base, 0
        compat.write_video(render.image_settings)
        render.ffmpeg.format, render.ffmpeg.codec, render.ffmpeg.constant_rate_factor = "MPEG4", "H264", "PERC_LOSSLESS"
        with tempfile.TemporaryDirectory() as folder:  # Blender would read a # or a { in the user's path as a pattern
            render.filepath = str(Path(folder, "video.mp4"))
            try:
                scene.view_settings.view_transform = "Standard"  # which a studio's colour config may lack
                bpy.ops.render.render(animation=True, scene=scene.name)
                shutil.move(render.filepath, video)
            except (RuntimeError, OSError, TypeError) as error:
                raise FractalError(f"Blender could not encode the frames in '{video.parent}': {error}") from None
