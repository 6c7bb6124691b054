"""The camera flies through a nebula toward a galaxy, and ends on a long lens."""

import sys
from pathlib import Path

import bpy

sys.path.insert(0, str(Path(__file__).parent))
import studio

scene = studio.begin(frames=60, location=(0, 0, 0), lens=20, size=(512, 288))
scene.eevee.taa_render_samples = 3
camera = scene.camera
studio.key(camera, "location", {1: (-1.4, -5.5, 1.45), 56: (1.5, 4.5, 0.83)})
studio.key(camera, "rotation_euler", {1: (1.3, 0.16, -0.26), 44: (1.55, 0, -0.284)})
studio.key(camera.data, "lens", {1: 20, 34: 24, 46: 70, 58: 230})

scene.frame_set(scene.frame_end)  # a subject arrives in the middle of the frame
bpy.ops.fractal.add_world(preset="galaxy")
studio.adjust(studio.group(scene.world, "galaxy"), radius=0.105)
studio.adjust(studio.group(scene.world, "starfield"), size=1.6)
bpy.ops.fractal.add_volume(preset="cloud")

studio.finish(still_frame=12)
