"""Renders presets as they are added, in Blender with the add-on installed. tools/gallery.py runs it.

blender -b -P render_presets.py -- FOLDER SIDE SAMPLES OBJECTS PRESET...

OBJECTS are names with commas between, or "all".
"""

import sys
from pathlib import Path

import bpy
import numpy as np
from mathutils import Euler, Vector

sys.path.insert(0, str(Path(__file__).parents[1] / "samples"))
import showroom

FOLDER, SIDE, SAMPLES, NAMES, *PRESETS = sys.argv[sys.argv.index("--") + 1 :]
VIEW = Euler((1.109, 0, 0.815))  # that of Blender's first camera
APART = 3.0


def stage(makers):
    bpy.ops.wm.read_homefile(use_empty=True)
    scene, objects = bpy.context.scene, []
    showroom.light(scene)
    for index, make in enumerate(makers):
        obj = make()
        bpy.context.view_layer.update()
        corners = [obj.matrix_world @ Vector(corner) for corner in obj.bound_box]
        scale = {"cube": 0.86, "sphere": 1.42, "vase": 1.22}.get(make.__name__, 1.05)
        along = VIEW.to_matrix() @ Vector(((index - (len(makers) - 1) / 2) * APART, 0, 0))
        obj.scale, obj.location = (scale,) * 3, along - sum(corners, Vector()) / 8 * scale
        objects.append(obj)
    bpy.ops.object.camera_add(location=VIEW.to_matrix() @ Vector((0, 0, 30)), rotation=VIEW)
    scene.camera = bpy.context.object
    scene.camera.data.type, scene.camera.data.ortho_scale = "ORTHO", APART * len(makers)
    scene.render.film_transparent = True
    scene.render.resolution_x, scene.render.resolution_y = int(SIDE) * len(makers), int(SIDE)
    scene.eevee.taa_render_samples, scene.eevee.use_shadows, scene.eevee.shadow_pool_size = int(SAMPLES), False, "16"
    scene.world.probe_resolution, scene.render.filter_size = "128", 1.2
    return scene, objects


def solid_of(preset):
    """Adds the preset as a solid that fills the frame. Returns None if it has no shape."""
    try:
        bpy.ops.fractal.add_solid(preset=preset)
    except RuntimeError:
        return None
    solid = bpy.context.object
    inputs = solid.modifiers[0].properties.inputs
    getattr(inputs, solid.modifiers[0].node_group.interface.items_tree["Render"].identifier).value = 200
    seen = np.array([vertex.co for vertex in solid.data.vertices]) @ np.array(VIEW.to_matrix())
    scale = APART * 0.94 / np.ptp(seen, axis=0)[:2].max()
    solid.scale, solid.location = (scale,) * 3, VIEW.to_matrix() @ Vector((seen.min(0) + seen.max(0)) / -2) * scale
    return solid


scene, objects = stage([make for make in showroom.OBJECTS if NAMES == "all" or make.__name__ in NAMES.split(",")])
EEVEE = scene.render.engine
scene.cycles.samples, scene.cycles.max_bounces, scene.cycles.use_denoising = int(SAMPLES) * 2, 2, False
for preset in PRESETS:
    solid = solid_of(preset) if NAMES == "sphere" else None
    scene.render.engine = "CYCLES" if solid else EEVEE  # in software, it draws so many faces far sooner
    for obj in objects:
        obj.hide_render = bool(solid)
        showroom.select(obj)
        if not solid:
            bpy.ops.fractal.add_material(preset=preset)
    scene.render.filepath = str(Path(FOLDER, f"{preset}.png"))
    bpy.ops.render.render(write_still=True)
    if solid:
        bpy.data.objects.remove(solid)
