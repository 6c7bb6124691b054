"""A camera that sweeps along a nebula, past a moon that the sky lights."""

import sys
from pathlib import Path

import bpy

sys.path.insert(0, str(Path(__file__).parent))
import studio

scene = studio.begin(frames=72, location=(0, 0, 0), lens=30)
studio.key(scene.camera, "rotation_euler", {1: (1.45, 0.12, 0.35), 72: (1.65, -0.05, -0.25)})
studio.key(scene.camera, "location", {1: (-1.5, 0, 0), 72: (0.5, 2, 0.3)})

studio.sun((-1.1, -0.9, 0), 5, (1, 0.8, 0.7))
moon = studio.ball(2.4, (1.6, 9, -2.2))
bpy.ops.fractal.add_material(preset="amber_clouds")
studio.sidebar(
    moon.active_material,
    coordinates="sphere",
    style="lit",
    brightness=0,
    gas=1,
    scale=2,
    warp=2.5,
    dust=0.3,
    roughness=0.6,
)

bpy.ops.fractal.add_world(preset="nebula")
studio.sidebar(scene.world, light=2, size=1.4, scale=1.4, brightness=0.7)

studio.finish()
