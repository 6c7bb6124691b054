"""Saves a solid that is keyed to become another, or renders the two where the add-on is absent: save|render FOLDER"""

import sys
from pathlib import Path

import bpy
import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "in_blender"))
import rendering

job, folder = sys.argv[-2], Path(sys.argv[-1])
if job == "save":
    bpy.ops.wm.read_homefile(use_empty=True)
    rendering.set_up()
    bpy.data.objects.remove(bpy.context.object)
    bpy.ops.object.light_add(type="SUN")
    bpy.context.scene.render.resolution_x = bpy.context.scene.render.resolution_y = 64  # This needs no close-up.
    solids = next(module for name, module in sys.modules.items() if name.endswith("scene.solids"))
    solids.RESOLUTIONS.update(Viewport=16, Render=40)
    for name, powers in (("keyed", {0: 8, 10: 4}), ("still", {0: 4})):
        bpy.ops.fractal.add_solid(preset="mandelbulb")
        bpy.context.object.name, bpy.context.object.scale = name, (0.7,) * 3
        power = bpy.context.object.modifiers[0].node_group.nodes.active.inputs["Power"]
        for frame, power.default_value in powers.items():
            power.keyframe_insert("default_value", frame=frame)
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "solid.blend"))
else:
    assert not [name for name in sys.modules if "fractal" in name]
    for name, other in (("keyed", "still"), ("still", "keyed")):
        bpy.data.objects[name].hide_render, bpy.data.objects[other].hide_render = False, True
        frames = []
        for frame in (0, 10):
            bpy.context.scene.frame_set(frame)
            frames.append(rendering.render("cycles", (64, 64)))
        np.save(folder / f"{name}.npy", frames)
