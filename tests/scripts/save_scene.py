"""Saves a scene with a live material and two baked ones: save_scene.py FOLDER"""

import sys
from pathlib import Path

import bpy
import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "in_blender"))
import rendering

folder = Path(sys.argv[-1])
bpy.ops.wm.read_homefile(use_empty=True)
rendering.set_up()
for preset, file_format in (("mandelbrot", "PNG8"), ("starfield", "EXR32")):
    bpy.ops.fractal.add_material(preset=preset)
    bpy.ops.fractal.bake(width=64, height=64, file_format=file_format)
for image in bpy.data.images:
    np.save(folder / f"before {image.name}.npy", rendering.pixels(image))
bpy.ops.fractal.add_material(preset="julia")
bpy.ops.wm.save_as_mainfile(filepath=str(folder / "scene.blend"))
