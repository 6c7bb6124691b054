"""The camera flies through the halls of a Mandelbox, in haze, between warm and cold lamps."""

import sys
from pathlib import Path

import bpy

sys.path.insert(0, str(Path(__file__).parent))
import studio

scene = studio.begin(frames=48, location=(0, 0, 0), lens=17, size=(640, 360), view_transform="AgX")
scene.view_settings.look = "AgX - High Contrast"
scene.eevee.taa_render_samples, scene.eevee.volumetric_end = 4, 40

# The solid's detail follows the camera. The rest of the script is in the formula's units, times five.
bpy.ops.fractal.add_solid(preset="citadel")
bpy.context.object.location, bpy.context.object.scale = (0, 0, 0), (5, 5, 5)

path = {1: (7.3, -9.6, 0.3), 15: (8.6, -6.2, 0.1), 25: (8.5, -3.6, -0.1), 37: (7, -1.3, 0), 48: (6.9, 1.2, 0.1)}
studio.key(scene.camera, "location", path)
studio.key(scene.camera, "rotation_euler", {1: (1.55, 0.1, -0.2), 22: (1.6, -0.15, 0.22), 48: (1.57, 0.25, -0.38)})
for place, color, watts in (
    ((6.6, -9.4, -1.2), (0.2, 0.55, 1), 700),
    ((9.3, -6.6, 0.6), (1, 0.36, 0.08), 440),
    ((8.9, -3.0, -0.6), (1, 0.5, 0.16), 220),
    ((6.8, -0.4, 1.0), (0.12, 0.7, 1), 500),
    ((9.2, 3.4, -0.4), (1, 0.3, 0.06), 650),
    ((7.2, 9.2, 0), (1, 0.75, 0.45), 1900),
):
    bpy.ops.object.light_add(type="POINT", location=place, radius=0.3)
    lamp = bpy.context.object.data
    lamp.color, lamp.energy, lamp.use_shadow, lamp.volume_factor = color, watts, False, 0
    lamp.use_custom_distance, lamp.cutoff_distance = True, 5.5  # in place of shadows, which are slow without a GPU

scene.world = studio.hazy_world(color=(0.03, 0.06, 0.1), density=0.085)
studio.finish()
