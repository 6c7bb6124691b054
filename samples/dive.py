"""A zoom to 1e16, into a location from Kalles Fraktaler's format. It is baked, as it outruns float32."""

import sys
from pathlib import Path

import bpy

sys.path.insert(0, str(Path(__file__).parent))
import studio

scene = studio.begin(frames=96, location=(0, -2, 0))
scene.camera.data.type, scene.camera.data.ortho_scale = "ORTHO", 32 / 9
scene.eevee.taa_render_samples, scene.render.filter_size = 1, 0  # the bake is antialiased already

bpy.ops.mesh.primitive_plane_add(rotation=(1.5708, 0, 0))
bpy.context.object.scale.x = 16 / 9
bpy.ops.fractal.import_file(filepath=str(Path(__file__).parent / "recipes/spiral.kfr"))
bpy.ops.fractal.set_palette(palette="sunset")
studio.sidebar(
    bpy.context.object.active_material, lighting="relief", density=1, speed=0, iterations=150, iterations_per_zoom=20
)
bpy.ops.fractal.animate(kind="ZOOM", size=scene.render.resolution_y)

studio.finish()
