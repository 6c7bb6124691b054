"""This dives for thirty seconds down to a minibrot that Find comes upon past 1e30.

It is baked, from an exponential map.
"""

import sys
from pathlib import Path

import bpy

sys.path.insert(0, str(Path(__file__).parent))
import studio

scene = studio.begin(frames=720, location=(0, -2, 0), size=(512, 288))
scene.camera.data.type, scene.camera.data.ortho_scale = "ORTHO", 32 / 9
scene.eevee.taa_render_samples, scene.render.filter_size = 1, 0  # the bake is antialiased already

bpy.ops.mesh.primitive_plane_add(rotation=(1.5708, 0, 0))
bpy.context.object.scale.x = 16 / 9
bpy.ops.fractal.add_material(preset="seahorse_valley")
bpy.ops.fractal.find_deeper(target="MINIBROT", past=30)
studio.adjust(studio.group(bpy.context.object.active_material, "mandelbrot"), speed=0)
if studio.OPTIONS.film:  # The still shows where the dive ends, which needs none of the frames before it.
    bpy.ops.fractal.animate(kind="ZOOM", size=scene.render.resolution_y)

studio.finish()
