"""Runs in Blender, for gallery.py: renders some solids from close by. render_close_ups.py -- FOLDER."""

import sys
from pathlib import Path

import bpy
from mathutils import Vector

SHOTS = (  # a preset, an eye, a target and a lens, in the formula's units
    ("mandelbulb", (0.635, -1.132, 0.566), (0.46, -0.82, 0.41), 144),
    ("mandelbulb", (0.635, -1.132, 0.566), (0.4616, -0.8257, 0.3968), 1440),
    ("menger", (0.42, -1.1, 0.4), (0.3, -0.95, 0.3), 35),
    ("citadel", (1.46, -1.92, 0.06), (1.7, -0.9, 0.04), 17),
)

scene, lamp = bpy.context.scene, bpy.data.objects["Light"]
bpy.data.objects.remove(bpy.data.objects["Cube"])
scene.render.engine, scene.view_settings.view_transform = "CYCLES", "Standard"
scene.cycles.samples, scene.cycles.max_bounces, scene.cycles.use_denoising, scene.cycles.filter_width = 8, 0, False, 1.2
scene.render.resolution_x, scene.render.resolution_y, scene.camera.data.clip_start = 640, 360, 1e-3
lamp.data.shadow_soft_size = 0
fill = bpy.data.objects.new("Fill", lamp.data.copy())
scene.collection.objects.link(fill)
for number, (preset, eye, target, lens) in enumerate(SHOTS):
    bpy.ops.fractal.add_solid(preset=preset)
    solid, ahead = bpy.context.object, Vector(target) - Vector(eye)
    solid.location, solid.scale, turn = (0, 0, 0), (1, 1, 1), ahead.to_track_quat("-Z", "Y")
    scene.camera.location, scene.camera.rotation_euler, scene.camera.data.lens = eye, turn.to_euler(), lens
    aside = Vector((-0.45, 0.4, 0) if lens > 20 else (0.1, 0.1, -0.4)) * ahead.length
    lamp.location, fill.location = Vector(eye) + turn @ aside, eye
    lamp.data.energy, fill.data.energy = (watts * ahead.length_squared * min(lens / 60, 1) for watts in (42, 12))
    scene.render.filepath = str(Path(sys.argv[-1], f"{number}.png"))
    bpy.ops.render.render(write_still=True)
    bpy.data.objects.remove(solid)
