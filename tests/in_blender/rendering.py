"""Renders as arrays. It needs no add-on."""

import os
import tempfile

import bpy
import numpy as np

ENGINES = ("eevee", "cycles")
SIZE = 128


def set_up():
    scene = bpy.context.scene
    bpy.ops.object.camera_add(location=(0, 0, 5))
    scene.camera = bpy.context.object
    scene.camera.data.type, scene.camera.data.ortho_scale = "ORTHO", 2
    scene.render.filter_size, scene.render.dither_intensity, scene.eevee.taa_render_samples = 0, 0, 1
    scene.cycles.samples, scene.cycles.filter_width, scene.cycles.use_denoising = 1, 0.01, False
    scene.render.image_settings.file_format, scene.render.image_settings.color_depth = "OPEN_EXR", "32"
    scene.eevee.shadow_pool_size = "32"  # see _COMPACT in blenders.py
    scene.frame_set(0)
    bpy.ops.mesh.primitive_plane_add(size=2)


def pixels(image):
    """Top row first, as stored."""
    flat = np.empty(len(image.pixels), np.float32)
    image.pixels.foreach_get(flat)
    return flat.reshape(image.size[1], image.size[0], -1)[::-1]


def render(engine, size=(SIZE, SIZE)):
    scene = bpy.context.scene
    eevee = "BLENDER_EEVEE" if bpy.app.version >= (5, 0) else "BLENDER_EEVEE_NEXT"
    scene.render.engine = eevee if engine == "eevee" else "CYCLES"
    scene.render.resolution_x, scene.render.resolution_y = size
    scene.frame_set(scene.frame_current)
    with tempfile.TemporaryDirectory() as folder:
        scene.render.filepath = os.path.join(folder, "render.exr")
        bpy.ops.render.render(write_still=True)
        image = bpy.data.images.load(scene.render.filepath)
        result = pixels(image)
        bpy.data.images.remove(image)
    return result
