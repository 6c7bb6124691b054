"""A camera that sweeps along a nebula, toward a planet whose clouds are a nebula too."""

import sys
from pathlib import Path

import bpy

sys.path.insert(0, str(Path(__file__).parent))
import studio

scene = studio.begin(frames=60, location=(0, 0, 0), lens=30, size=(512, 288))
studio.key(scene.camera, "rotation_euler", {1: (1.45, 0.015, 0.47), 60: (1.606, 0.002, -0.297)})
studio.key(scene.camera, "location", {1: (-1.5, 0, 0), 60: (0.5, 2, 0.3)})

studio.sun((0, -1.134, -0.349), 4)
planet = studio.ball(2.4, (1.6, 9, -2.2))
bpy.ops.fractal.add_material(preset="veil")
mapping, pattern, shading = studio.groups(planet.active_material)
studio.adjust(mapping, coordinates="sphere")
studio.adjust(pattern, scale=1.5, gas=0.9, glow=1, brightness=0)
studio.adjust(shading, style="lit", roughness=0.6)

bpy.ops.fractal.add_world(preset="nebula")
_, sky, _ = studio.groups(scene.world)
studio.adjust(sky, scale=1.4, gas=0.58, size=1.5)

studio.finish()
