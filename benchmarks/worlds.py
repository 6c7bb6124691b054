"""Runs inside Blender, for renderers.py. It prints the seconds that each world adds to a 1080p frame, as JSON."""

import json
import sys
import time
from pathlib import Path

import bpy

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT / "tests/in_blender"))
import rendering  # noqa: E402

SAMPLES, TRIES = 2, 2


def frame():
    """The first render compiles the shader."""
    bpy.context.scene.world.probe_resolution = "128"
    times = []
    for share in (5, *[100] * TRIES):
        bpy.context.scene.render.resolution_percentage = share
        began = time.perf_counter()
        bpy.ops.render.render()
        times.append(time.perf_counter() - began)
    return min(times[1:])


bpy.ops.wm.read_homefile(use_empty=True)
rendering.set_up()
bpy.data.objects.remove(bpy.context.object)
scene = bpy.context.scene
scene.camera.data.type, scene.camera.data.lens, scene.camera.rotation_euler = "PERSP", 135, (1.7, 0, 0.4)
scene.render.engine, scene.render.resolution_x, scene.render.resolution_y = rendering.EEVEE, 1920, 1080
scene.eevee.taa_render_samples, scene.world = SAMPLES, bpy.data.worlds.new("empty")
empty, found = frame(), {}
for preset in sys.argv[sys.argv.index("--") + 1 :]:
    bpy.ops.fractal.add_world(preset=preset)
    found[preset] = frame() - empty
print(json.dumps(found))
