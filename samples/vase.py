"""A glazed vase with a gold inlay turns on a tiled floor, under Blender's own view transform."""

import math
import sys
from pathlib import Path

import bpy
from mathutils import Vector

sys.path.insert(0, str(Path(__file__).parent))
import showroom
import studio

scene = studio.begin(frames=24, location=(0, -9.6, 3.5), lens=62, size=(960, 540), view_transform="AgX")
scene.camera.rotation_euler.x, scene.view_settings.look = 1.315, "AgX - Medium High Contrast"
lens = scene.camera.data.dof
lens.use_dof, lens.focus_distance, lens.aperture_fstop = True, 9.3, 0.9
scene.eevee.taa_render_samples = 16
showroom.light(scene, brightness=0.07)
# The lamps make pools of light, so that the floor falls away into the dark.
for place, power, color in (((-3.6, -4.2, 6), 4200, (1, 0.9, 0.78)), ((4.5, -5.5, 2.6), 1100, (0.85, 0.92, 1))):
    bpy.ops.object.light_add(type="SPOT", location=place)
    lamp = bpy.context.object
    lamp.rotation_euler = (lamp.location - Vector((0, 0, 0.8))).to_track_quat("Z", "Y").to_euler()
    lamp.data.energy, lamp.data.color, lamp.data.shadow_soft_size = power, color, 0.7
    lamp.data.spot_size, lamp.data.spot_blend = 0.95, 1
bpy.ops.object.light_add(type="AREA", location=(0, -2.6, 0.01), rotation=(math.pi, 0, 0))
bounce = bpy.context.object.data  # the lit floor, for the metals to reflect
bounce.size, bounce.energy, bounce.color, bounce.use_shadow = 7, 40, (1, 0.92, 0.82), False

bpy.ops.mesh.primitive_plane_add(size=32, location=(0, 10, 0), rotation=(0, 0, math.pi / 4))
bpy.ops.fractal.add_material(preset="azulejo")
mapping, _, _ = studio.groups(bpy.context.object.active_material)
studio.adjust(mapping, tiling=(13, 13, 0))

vase = showroom.vase()
vase.data.materials.append(showroom.glaze())
bpy.ops.fractal.add_layer(preset="lacquer", style="INLAY")
studio.adjust(studio.groups(vase.active_material)[-1], metal_roughness=0.42)
# Its pattern repeats three times round, so a third of a turn loops.
vase.driver_add("rotation_euler", 2).driver.expression = f"frame * {math.tau / 3 / scene.frame_end}"

for preset, radius, place in (("damascus", 0.42, (-1.35, -0.5)), ("jade", 0.5, (1.45, -0.2))):
    ball = showroom.sphere()
    ball.scale, ball.location = (radius,) * 3, (*place, radius)
    ball.rotation_euler.z = -0.8
    bpy.ops.fractal.add_material(preset=preset)

studio.finish()
