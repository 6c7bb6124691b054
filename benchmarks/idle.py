"""Runs inside Blender, for renderers.py. It prints what the timer costs for a large material, as JSON."""

import json
import statistics
import time

import bpy
from bl_ext.user_default.fractal_addon.fractal_addon.blender import handlers
from bl_ext.user_default.fractal_addon.fractal_addon.blender.cache import scheduler
from bl_ext.user_default.fractal_addon.fractal_addon.blender.model.stack import Layer


def timed(job):
    began = time.perf_counter()
    job()
    return time.perf_counter() - began


def tick():
    bpy.context.view_layer.update()
    handlers.tick()


def settle():
    tick()
    while scheduler.has_work():
        tick()


def after_an_edit():
    """Times Blender's update with our handler, and the first tick after it."""
    Layer.of(bpy.context.object.active_material).pattern.socket("offset").default_value += 0.01
    seconds = timed(tick)
    settle()
    return seconds


def after_a_move():
    bpy.context.object.location.x += 0.01
    return timed(tick)


bpy.ops.fractal.add_material(preset="julia")
for _ in range(7):
    bpy.ops.fractal.stack_layer(preset="julia")
for kind in ("kaleidoscope", "twist", "mirror", "droste") * 2:
    bpy.ops.fractal.add_transform(kind=kind)
settle()
cases = {"idle": lambda: timed(tick), "after moving the object": after_a_move, "after an edit": after_an_edit}
print(json.dumps({name: statistics.median(case() for _ in range(9)) for name, case in cases.items()}))
