"""Runs inside Blender, for waits.py. It prints the seconds for a Texture Set of one layer on a material, as JSON."""

import json
import time

import bpy


def timed(preset, style, side):
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.mesh.primitive_monkey_add()
    bpy.context.object.active_material = bpy.data.materials.new("plain")
    bpy.ops.fractal.add_layer(preset=preset, style=style)
    began = time.perf_counter()
    assert bpy.ops.fractal.bake_texture_set(width=side, height=side) == {"FINISHED"}
    return time.perf_counter() - began


CASES = [("filigree", "INLAY", 256), ("fernery", "ENGRAVE", 1024)]
print(json.dumps({f"{preset} at {side}²": timed(preset, style, side) for preset, style, side in CASES}))
