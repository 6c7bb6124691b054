"""A zoom to a minibrot at 1e14, from a location in Kalles Fraktaler's format. It is baked, as it outruns float32."""

import sys
from pathlib import Path

import bpy

sys.path.insert(0, str(Path(__file__).parent))
import studio

scene = studio.begin(frames=120, location=(0, -2, 0), size=(512, 288))
scene.camera.data.type, scene.camera.data.ortho_scale = "ORTHO", 32 / 9
scene.eevee.taa_render_samples, scene.render.filter_size = 1, 0  # the bake is antialiased already

bpy.ops.mesh.primitive_plane_add(rotation=(1.5708, 0, 0))
bpy.context.object.scale.x = 16 / 9
bpy.ops.fractal.import_file(filepath=str(Path(__file__).parent / "recipes/minibrot.kfr"))
bpy.ops.fractal.set_palette(palette="lagoon")
_, pattern, _ = studio.groups(bpy.context.object.active_material)
studio.adjust(pattern, iterations=3500, speed=0)
bpy.ops.fractal.animate(kind="ZOOM", size=scene.render.resolution_y)

studio.finish()
