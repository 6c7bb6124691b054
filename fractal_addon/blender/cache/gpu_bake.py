"""Bakes on the GPU, with the same GLSL that is exported."""

import functools
import glob
import sys
from collections.abc import Generator, Sequence
from typing import Any

import bpy
import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader

from ...backends.arrays import Array
from ...baker import worker
from ...baker.image import gpu_source, tiles
from ...baker.image.job import Job, Rows
from ...baker.image.painter import store
from ...errors import FractalError, InputError
from ...formats.recipes import presets
from ...graph.tables import TABLE_SIZE
from .. import compat

# A driver's watchdog resets a card that is busy for two seconds. So we wait for the GPU after each batch.
# An operation is two or three FLOPs, so a batch should take about 30 ms on a card of 100 GFLOPS.
_OPERATIONS_PER_BATCH = 1_000_000_000
_LARGEST_TILE = 2048, 256


class _CompileError(FractalError):
    """The driver could not compile a picture's shader."""


def choose(jobs: list[Job], wanted: str) -> tuple[tiles.Device, str]:
    """Returns the device to use for AUTO, GPU or CPU, and a short label that names it and says why."""
    obstacle = "" if wanted == "CPU" else next(filter(None, (_obstacle(job, wanted == "AUTO") for job in jobs)), None)
    if obstacle is None:
        return _bands_with_cpu_fallback if wanted == "AUTO" else bands, "GPU"
    if wanted == "GPU":
        raise InputError(f"The GPU cannot bake this: {obstacle}. Use Auto or CPU.")
    return worker.bands, f"CPU: {obstacle}" if obstacle else "CPU"


def _obstacle(job: Job, is_auto: bool) -> str | None:
    """Returns why the GPU cannot bake the job, or None if it can. `is_auto` also rules out a slow or risky bake."""
    if reason := gpu_source.obstacle(job, is_auto):
        return reason
    if is_auto and not has_card():
        return "no graphics card"
    try:
        if not compat.start_gpu():
            return "Blender 4 has no GPU in the background"
        if is_auto and is_software():
            return "no graphics card"
        if not passes_self_check():
            return "the GPU failed its self-check"
    except (SystemError, RuntimeError, FractalError):
        return "the GPU did not start"
    try:
        _GpuPainter(job)  # The driver keeps what it has compiled, so the bake does not wait for it again.
    except _CompileError:
        return "its shader did not compile"
    return None


def has_card() -> bool:
    """Tells whether there may be a GPU, without starting it. Starting it on a server with no driver aborts Blender."""
    is_headless = bpy.app.background and sys.platform == "linux"
    return not is_headless or bool(glob.glob("/dev/dri/renderD*") + glob.glob("/dev/nvidia[0-9]*"))


def is_software() -> bool:
    renderer = gpu.platform.renderer_get().lower()
    names = ("llvmpipe", "softpipe", "swiftshader", "basic render", "software")
    return gpu.platform.device_type_get() == "SOFTWARE" or any(name in renderer for name in names)


@functools.cache
def passes_self_check() -> bool:
    """Tells whether the GPU matches the CPU on two small pictures that test loops, palettes, hashes and blending."""
    for preset in ("mandelbrot", "nebula"):
        job = Job(presets()[preset], (40, 24), time=1.5, samples=2)
        on_cpu, on_gpu = (
            np.concatenate([rows for rows in device(job) if rows is not None]) for device in (tiles.bands, bands)
        )
        if not np.isclose(on_gpu, on_cpu, rtol=0.02, atol=0.004).all(-1).mean() >= 0.97:
            return False
    return True


def _bands_with_cpu_fallback(job: Job) -> tiles.Bands:
    """Bakes on the GPU, or on the CPU if the shader does not compile.

    Each frame of a sequence has its own shader, so one may fail even though the first and the last compiled.
    """
    try:
        yield from bands(job)
    except _CompileError:  # This is raised before any band is yielded.
        yield from worker.bands(job)


def bands(job: Job) -> tiles.Bands:
    """Bakes on the GPU. Yields full-width bands of rows from the top down, and None after each batch of draws."""
    width, height = job.size
    painter = _GpuPainter(job)
    area = painter.samples_per_batch
    across = min(width, _LARGEST_TILE[0], area)
    down = max(min(area // across, _LARGEST_TILE[1]), 1)
    for top in range(0, height, down):
        band = job.empty(min(down, height - top))
        for left in range(0, width, across):
            part = band[:, left : left + across]
            pixels = yield from painter.tile(left, top, part.shape[1], len(part))
            part[...] = pixels.reshape(part.shape)
        yield band


class _GpuPainter:
    """Compiles a job's shader, and draws tiles of the image with it."""

    def __init__(self, job: Job) -> None:
        self._job, self._table = job, None
        self.samples_per_batch = max(int(_OPERATIONS_PER_BATCH / gpu_source.operations_per_sample(job)), 1)
        source, palettes = gpu_source.fragment_shader(job)
        info = gpu.types.GPUShaderCreateInfo()
        info.vertex_in(0, "VEC2", "corner")
        info.fragment_out(0, "VEC4", "result")
        info.push_constant("VEC4", "draw")  # All in one, since setting an optimized-out uniform is an error.
        if palettes.size:
            info.sampler(0, "FLOAT_2D", "palette_table")
            data = gpu.types.Buffer("FLOAT", palettes.size, palettes.ravel().tolist())
            self._table = gpu.types.GPUTexture((TABLE_SIZE, len(palettes)), format="RGBA32F", data=data)
        info.vertex_source("void main() { gl_Position = vec4(corner, 0.0, 1.0); }")
        info.fragment_source(source)
        try:
            self._shader = gpu.shader.create_from_info(info)
        except Exception as error:  # Blender raises a plain Exception.
            raise _CompileError("The GPU could not compile this picture. Bake it on the CPU.") from error
        self._triangle = batch_for_shader(self._shader, "TRIS", {"corner": [(-1, -1), (3, -1), (-1, 3)]})

    def tile(self, left: int, top: int, width: int, height: int) -> Generator[None, None, Rows]:
        """Draws a rectangle of the image, pausing after each batch, and returns its pixels."""
        job = self._job
        mean = yield from self._mean(left, top, width, height, premultiplied=False)
        if "alpha" in job.picture.outputs:
            mean = np.vstack([mean[:3], (yield from self._mean(left, top, width, height, premultiplied=True))])
        pixels = np.empty((width * height, job.picture.channels), np.float32)
        store(pixels, mean if len(mean) == 7 else mean[: min(job.picture.channels, 3)], job.picture.kind)
        return pixels

    def _mean(self, left: int, top: int, width: int, height: int, premultiplied: bool) -> Generator[None, None, Array]:
        """Returns a tile's mean colour, top row first. Each sample is one draw, and blending sums the draws."""
        job = self._job
        draws = [
            (job.u(left + across), job.v(top + down), job.inputs["time"], premultiplied)
            for across, down in job.whole.offsets
        ]
        target = gpu.types.GPUTexture((width, height), format="RGBA32F")
        per_batch = self.samples_per_batch // (width * height)
        for first in range(0, len(draws), per_batch):
            is_last = first + per_batch >= len(draws)
            # Reading back is Blender's only way to wait for the GPU, and one pixel is enough for that.
            data = self._draw(
                target, draws[first : first + per_batch], not first, (width, height) if is_last else (1, 1)
            )
            yield None
        data.dimensions = width * height * 4  # Blender 4 reverses the strides of any other shape
        return np.array(data, np.float32).reshape(-1, 4).T / job.whole.side**2

    def _draw(
        self, target: gpu.types.GPUTexture, draws: Sequence[Sequence[float]], clears: bool, read_size: tuple[int, int]
    ) -> Any:
        """Adds one batch of draws to the target and reads it back. Restores the GPU state for Blender's own drawing."""
        shader = self._shader
        # The framebuffer is new each time, because the next timer tick may run in another window's GPU context.
        buffer: Any = gpu.types.GPUFrameBuffer(color_slots=target)
        blending: Any = gpu.state.blend_get()
        with buffer.bind():
            if clears:
                buffer.clear(color=(0, 0, 0, 0))
            gpu.state.viewport_set(0, 0, target.width, target.height)
            gpu.state.blend_set("ADDITIVE_PREMULT")
            shader.bind()
            if self._table:
                shader.uniform_sampler("palette_table", self._table)
            for draw in draws:
                shader.uniform_float("draw", draw)
                self._triangle.draw(shader)
            gpu.state.blend_set(blending)
            return buffer.read_color(0, 0, *read_size, 4, 0, "FLOAT")
