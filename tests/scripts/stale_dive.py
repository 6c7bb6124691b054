"""Saves a dive that has no bake, and one that can have none, with the add-on off: stale_dive.py FOLDER"""

import sys
from pathlib import Path

import bpy

sys.path.insert(0, str(Path(__file__).parents[1] / "in_blender"))
import rendering

folder = Path(sys.argv[-1])
bpy.ops.wm.read_homefile(use_empty=True)
rendering.set_up()
scene = bpy.context.scene
scene.render.engine, scene.render.resolution_x, scene.render.resolution_y = "CYCLES", 32, 32
scene.render.image_settings.file_format, scene.view_settings.view_transform = "PNG", "Standard"
scene.frame_start, scene.frame_end, scene.render.dither_intensity = 1, 3, 0
bpy.ops.fractal.add_material(preset=str(folder / "view.json"))
bpy.context.preferences.use_preferences_save = False
bpy.ops.preferences.addon_disable(module="bl_ext.user_default.fractal_addon")
tree = bpy.context.object.active_material.node_tree
pattern = next(node for node in tree.nodes if "Zoom" in node.inputs)
pattern.inputs["Zoom"].driver_add("default_value").driver.expression = "frame * 4"
bpy.ops.wm.save_as_mainfile(filepath=str(folder / "dive.blend"))
tree.links.new(tree.nodes.new("ShaderNodeTexNoise").outputs[0], pattern.inputs["Density"])
bpy.ops.wm.save_as_mainfile(filepath=str(folder / "unbakeable.blend"))
