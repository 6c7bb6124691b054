"""Runs inside Blender, for solids.py. It prints the seconds that Geometry Nodes take to mesh the bulb, as JSON."""

import json
import sys
import time

import bpy

bpy.ops.fractal.add_solid(preset="mandelbulb")
modifier, times = bpy.context.object.modifiers[0], []
cells = getattr(modifier.properties.inputs, modifier.node_group.interface.items_tree["Viewport"].identifier)
cells.value = int(sys.argv[-1])
for _ in range(3):
    bpy.context.object.update_tag()
    began = time.perf_counter()
    bpy.context.view_layer.update()
    times.append(time.perf_counter() - began)
assert len(bpy.context.object.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.vertices) > 300_000
print(json.dumps({"seconds": min(times)}))
