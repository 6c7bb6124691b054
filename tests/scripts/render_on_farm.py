"""Renders what save_scene.py saved, where the add-on is absent: render_on_farm.py FOLDER"""

import sys
from pathlib import Path

import bpy
import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "in_blender"))
import rendering

folder = Path(sys.argv[-1])
assert not [name for name in sys.modules if "fractal" in name]
assert not bpy.context.preferences.filepaths.use_scripts_auto_execute
for image in bpy.data.images:
    if image.packed_file:
        np.save(folder / f"after {image.name}.npy", rendering.pixels(image))
bpy.context.scene.render.use_persistent_data = True
for engine in rendering.ENGINES:
    for frame in (12, 120):
        bpy.context.scene.frame_set(frame)
        np.save(folder / f"{engine} {frame}.npy", rendering.render(engine))
