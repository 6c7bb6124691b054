"""Runs inside Blender, for renderers.py, and prints its times as JSON."""

import json
import sys
import time
from pathlib import Path

import bpy
from bl_ext.user_default.fractal_addon import fractal_addon

sys.path.insert(0, str(Path(__file__).parents[1] / "tests/in_blender"))
import rendering


def timed(job):
    began = time.perf_counter()
    job()
    return time.perf_counter() - began


def plain_emission(extra_nodes):
    """Times a plain material. Each must differ, or Blender would reuse the one before."""
    tree = (material := bpy.data.materials.new("plain")).node_tree
    source = tree.nodes.new("ShaderNodeTexCoord").outputs["UV"]
    for kind in ["ShaderNodeGamma"] * extra_nodes + ["ShaderNodeEmission"]:
        node = tree.nodes.new(kind)
        tree.links.new(source, node.inputs[0])
        source = node.outputs[0]
    tree.links.new(source, tree.get_output_node("ALL").inputs[0])
    bpy.context.object.active_material = material
    return timed(bpy.ops.render.render)


def first_render(preset):
    bpy.ops.fractal.add_material(preset=preset)
    return timed(bpy.ops.render.render)


def preview(material):
    material.asset_mark()
    return timed(material.asset_generate_preview)


def cycles_start(preset, **values):
    """Returns the time for a frame of a few pixels, after the first one."""
    bpy.ops.fractal.add_material(preset=preset)
    for name, value in values.items():
        bpy.ops.fractal.set_value(name=name, value=str(value))
    bpy.ops.render.render()
    return timed(bpy.ops.render.render)


def bakes(preset):
    """Times our bake and Cycles', both with one sample to a pixel."""
    bpy.ops.fractal.add_material(preset=preset)
    nodes = bpy.context.object.active_material.node_tree.nodes
    nodes.active = target = nodes.new("ShaderNodeTexImage")
    target.image = bpy.data.images.new("target", 2048, 2048, float_buffer=True)
    bpy.context.scene.render.engine = "CYCLES"
    ours = timed(lambda: fractal_addon.bake(fractal_addon.load(preset), (2048, 2048), samples=1))
    return ours, timed(lambda: bpy.ops.object.bake(type="EMIT", margin=0))


bpy.ops.wm.read_homefile(use_empty=True)
rendering.set_up()
scene = bpy.context.scene
scene.render.engine, scene.render.resolution_x, scene.render.resolution_y = rendering.EEVEE, 64, 64
scene.eevee.use_shadows = True  # as users have them. The tests turn them off
plain_emission(0)  # EEVEE's own shaders
names = sys.argv[sys.argv.index("--") + 1 :]
compiles = {"plain": min(plain_emission(1), plain_emission(2))} | {
    name: first_render(name) for name in names or fractal_addon.presets()
}
previews = {"plain": min(preview(bpy.data.materials.new("plain")) for _ in range(2))}
bpy.ops.fractal.add_material(preset="azulejo")
previews["azulejo"] = preview(bpy.context.object.active_material)
scene.render.engine, scene.render.resolution_x, scene.render.resolution_y = "CYCLES", 8, 8
starts = {name: cycles_start(name) for name in ("koi", "glass_beads", "globular")}
starts |= {f"mandelbrot, {count} iterations": cycles_start("mandelbrot", iterations=count) for count in (1750, 5000)}
baked = {name: bakes(name) for name in ("starfield", "nebula") if not names}
print(json.dumps({"compile": compiles, "preview": previews, "start": starts, "bake": baked}))
