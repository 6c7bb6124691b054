"""A Julia set loops around a ball, in front of a starfield card."""

import sys
from pathlib import Path

import bpy

sys.path.insert(0, str(Path(__file__).parent))
import studio

studio.begin(frames=48, location=(0, -6, 0))
studio.sun((0.9, -0.6, -0.5), 2.2, (1, 0.95, 0.88))
studio.sun((-1.2, 0.9, 0), 1.2, (0.4, 0.6, 1))

bpy.ops.mesh.primitive_plane_add(location=(0, 4, 0), rotation=(1.5708, 0, 0))
bpy.context.object.scale = 3.7, 2.1, 1
bpy.ops.fractal.add_material(preset="star_cluster")
_, stars, _ = studio.groups(bpy.context.object.active_material)
studio.adjust(stars, star_scale=0.8, size=1.7, brightness=0.6, glow_color=(0.004, 0.012, 0.05, 1))
bpy.ops.fractal.animate(kind="LOOP")

orb = studio.ball(1.05)
bpy.ops.fractal.add_material(preset="julia")
_, pattern, shading = studio.groups(orb.active_material)
studio.adjust(pattern, seamless=False, radius=1.167, rotation=0.4, relief=0.08, iterations=150)
studio.adjust(shading, style="relief", glow=0.45)
bpy.ops.fractal.animate(kind="MORPH")

studio.finish()
