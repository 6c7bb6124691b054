"""Runs in Blender, and times the geometry of a close-up of the bulb: close_up.py -- WIDTH VIEW."""

import json
import resource
import sys
import time

import bpy
from mathutils import Vector

width, (eye, target, lens) = int(sys.argv[-2]), json.loads(sys.argv[-1])
bpy.ops.fractal.add_solid(preset="mandelbulb")
scene, solid = bpy.context.scene, bpy.context.object
solid.location, solid.scale = (0, 0, 0), (1, 1, 1)
scene.camera.location, scene.camera.data.lens, scene.camera.data.clip_start = eye, lens, 0.001
scene.camera.rotation_euler = (Vector(target) - Vector(eye)).to_track_quat("-Z", "Y").to_euler()
scene.render.resolution_x, scene.render.resolution_y = width, width * 9 // 16
began = time.perf_counter()
bpy.ops.fractal.store_detail()
bpy.context.view_layer.update()
found = {"seconds": time.perf_counter() - began, "triangles": len(solid.data.polygons)}
print(json.dumps(found | {"gigabytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9}))
