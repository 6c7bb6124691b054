"""Renders the scene to an array. It needs no add-on."""

import contextlib
import os
import tempfile

import bpy
import numpy as np

ENGINES = ("eevee", "cycles")
EEVEE = "BLENDER_EEVEE" if bpy.app.version >= (5, 0) else "BLENDER_EEVEE_NEXT"
SIZE = 128


def set_up():
    scene = bpy.context.scene
    bpy.ops.object.camera_add(location=(0, 0, 5))
    scene.camera = bpy.context.object
    scene.camera.data.type, scene.camera.data.ortho_scale = "ORTHO", 2
    scene.render.filter_size, scene.render.dither_intensity, scene.eevee.taa_render_samples = 0, 0, 1
    scene.cycles.samples, scene.cycles.filter_width, scene.cycles.use_denoising = 1, 0.01, False
    scene.render.image_settings.file_format, scene.render.image_settings.color_depth = "OPEN_EXR", "32"
    scene.eevee.shadow_pool_size = "16"  # See QUICK_MESA in blenders.py.
    scene.eevee.use_shadows = False  # They take a second a render, even with no lamp.
    scene.frame_set(0)
    bpy.ops.mesh.primitive_plane_add(size=2)


def pixels(image):
    """Returns the stored values, with the top row first."""
    flat = np.empty(len(image.pixels), np.float32)
    image.pixels.foreach_get(flat)
    return flat.reshape(image.size[1], image.size[0], -1)[::-1]


@contextlib.contextmanager
def small_light_probe(scene):
    """In software, EEVEE takes four seconds a render to blur the world's light probe. Only a world can shrink it."""
    stand_in = None if scene.world else bpy.data.worlds.new("no world")
    if stand_in:
        scene.world, stand_in.color = stand_in, (0, 0, 0)
        if stand_in.node_tree:
            next(node for node in stand_in.node_tree.nodes if node.type == "BACKGROUND").inputs[1].default_value = 0
    scene.world.probe_resolution = "128"
    yield
    if stand_in:
        bpy.data.worlds.remove(stand_in)


def render(engine, size=(SIZE, SIZE)):
    scene = bpy.context.scene
    scene.render.engine = EEVEE if engine == "eevee" else "CYCLES"
    scene.render.resolution_x, scene.render.resolution_y = size
    scene.frame_set(scene.frame_current)
    with tempfile.TemporaryDirectory() as folder:
        scene.render.filepath = os.path.join(folder, "render.exr")
        with small_light_probe(scene) if engine == "eevee" else contextlib.nullcontext():
            bpy.ops.render.render(write_still=True)
        image = bpy.data.images.load(scene.render.filepath)
        result = pixels(image)
        bpy.data.images.remove(image)
    is_pink = (abs(result[..., :3] - (1, 0, 1)) < 1e-3).all(-1)
    assert is_pink.mean() < 0.25, "The render is pink: a shader has failed, or an image is missing."
    return result
