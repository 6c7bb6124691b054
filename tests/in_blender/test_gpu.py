"""A bake on Blender's GPU matches numpy's, and the CPU takes over where it cannot."""

import os
import types

import bpy
import gpu
import numpy as np
import pytest
import stage
from addon import device_of, gpu_bake
from comparing import assert_matches
from composed import FEW

import fractal_addon
from fractal_addon.baker.image import gpu_source
from fractal_addon.baker.image.job import Job

BACKEND = os.environ.get("FRACTAL_GPU_BACKEND")  # It is set when these tests run again on a second back end.
HAS_GPU = bpy.app.version >= (5, 0)
needs_gpu = pytest.mark.skipif(not HAS_GPU, reason="Blender 4 has no GPU in the background")


def baked_on(device, job):
    return np.concatenate([rows for rows in device(job) if rows is not None])


def on_gpu(job):
    device, note = gpu_bake.choose([job], "GPU")
    assert note == "GPU"
    assert not BACKEND or gpu.platform.backend_type_get() == BACKEND
    return baked_on(device, job)


@needs_gpu
@pytest.mark.parametrize("preset", stage.PRESETS if BACKEND else fractal_addon.presets())
def test_preset(preset):
    job = Job(fractal_addon.load(preset), (256, 200), time=1.25, samples=1)
    assert_matches(on_gpu(job), stage.baked(preset, (256, 200), 1.25), f"{preset} on the GPU")


@needs_gpu
@pytest.mark.parametrize(
    ("preset", "changes", "settings"),
    [
        ("julia", {"cutout": True, "iterations": 40}, {"samples": 3}),
        ("neon_dendrite", {}, {"map": "normal", "samples": 1}),
        ("julia", {"iterations": 40}, {"map": "height", "samples": 2}),
        ("nebula", {}, {"projection": "equirect", "samples": 2}),
    ],
)
def test_maps_and_samples_in_many_tiles(preset, changes, settings, monkeypatch):
    monkeypatch.setattr(gpu_bake, "_LARGEST_TILE", (50, 30))
    recipe = fractal_addon.load(preset, **changes)
    close = abs(on_gpu(Job(recipe, (128, 64), **settings)) - fractal_addon.bake(recipe, (128, 64), **settings)) < 0.01
    assert close.mean() > 0.99


@needs_gpu
def test_many_samples_are_not_queued_at_once(monkeypatch):
    queued, new_batch = [0], gpu_bake.batch_for_shader

    def counting_batch(*arguments):
        batch = new_batch(*arguments)

        def draw(shader):
            queued[-1] += np.prod(gpu.state.viewport_get()[2:])
            batch.draw(shader)

        return types.SimpleNamespace(draw=draw)

    gpu_bake.compat.start_gpu()
    monkeypatch.setattr(gpu_bake, "batch_for_shader", counting_batch)
    recipe = fractal_addon.load("julia", c=(0.5, 0.5), iterations=20_000)  # Its points escape early, so this is quick.
    bands = []
    for rows in gpu_bake.bands(Job(recipe, (32, 32), samples=16)):
        queued.append(0)
        bands += [] if rows is None else [rows]
    assert sum(queued) == 32 * 32 * 16 * 16
    assert max(queued) * 20_000 <= 200_000_000
    assert_matches(np.concatenate(bands), fractal_addon.bake(recipe, (32, 32), samples=16))


@needs_gpu
def test_auto_falls_back_to_the_cpu_if_a_shader_does_not_compile(monkeypatch):
    look, job = stage.add("mandelbrot"), Job(fractal_addon.load("mandelbrot"), (64, 64), samples=1)
    monkeypatch.setattr(gpu_bake, "has_card", lambda: True)
    monkeypatch.setattr(gpu_bake, "is_software", lambda: False)
    chosen_earlier, note = gpu_bake.choose([job], "AUTO")
    assert note == "GPU"
    monkeypatch.setattr(gpu_source, "_MAIN", gpu_source._MAIN.replace("draw.z", "undeclared"))
    bpy.ops.fractal.bake(width=64, height=64, samples=1)
    assert device_of(look.stack.baked_image()) == "CPU: its shader did not compile"
    assert_matches(stage.render("cycles", (64, 64)), stage.baked("mandelbrot", (64, 64)))
    assert_matches(baked_on(chosen_earlier, job), stage.baked("mandelbrot", (64, 64)))
    with pytest.raises(RuntimeError, match="did not compile"):
        bpy.ops.fractal.bake(width=64, height=64, device="GPU")


@needs_gpu
def test_a_stack_has_a_palette_for_each_layer():
    assert_matches(on_gpu(Job(FEW["stack"], (96, 96), samples=1)), stage.baked(FEW["stack"], (96, 96)))


@needs_gpu
def test_auto_takes_real_hardware_only_where_float32_will_do(monkeypatch):
    look = stage.add("mandelbrot")
    monkeypatch.setattr(gpu_bake, "has_card", lambda: True)

    def device():
        bpy.ops.fractal.bake(width=64, height=64)
        return device_of(look.stack.baked_image())

    gpu_bake.compat.start_gpu()
    assert device() == ("CPU: no graphics card" if gpu_bake.is_software() else "GPU")
    monkeypatch.setattr(gpu_bake, "is_software", lambda: False)
    assert device() == "GPU"
    stage.set_values(look.pattern, zoom=4.5)
    assert device() == "CPU: too deep for float32"
    stage.set_values(look.pattern, zoom=0)
    monkeypatch.setattr(gpu_bake, "passes_self_check", lambda: False)
    assert device() == "CPU: the GPU failed its self-check"


@needs_gpu
def test_the_self_check_notices_a_wrong_picture(monkeypatch):
    gpu_bake.compat.start_gpu()
    assert gpu_bake.passes_self_check.__wrapped__()
    monkeypatch.setattr(gpu_source, "_MAIN", gpu_source._MAIN.replace("draw.z", "0.0"))
    assert not gpu_bake.passes_self_check.__wrapped__()


@pytest.mark.skipif(HAS_GPU, reason="only Blender 4")
def test_blender_4_never_uses_the_gpu_in_the_background():
    stage.add("julia")
    with pytest.raises(RuntimeError, match="no GPU in the background"):
        bpy.ops.fractal.bake(width=16, height=16, device="GPU")
