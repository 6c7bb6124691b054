"""What the tests inside Blender share. The scene is a card that fills an orthographic camera."""

import math
import os
import tempfile

import bpy
from addon import Layer
from rendering import ENGINES, SIZE, pixels, render, set_up
from sample import SAMPLE

import fractal_addon

__all__ = ["ENGINES", "pixels", "render", "set_up"]

FULL = os.environ.get("FRACTAL_FULL") == "1"
PRESETS = list(fractal_addon.presets()) if FULL else SAMPLE


def add(preset="julia"):
    assert bpy.ops.fractal.add_material(preset=preset) == {"FINISHED"}
    return Layer.of(bpy.context.object.active_material)


def add_picture(preset):
    """Without its finish, so that it glows as its bake does."""
    with tempfile.TemporaryDirectory() as folder:
        fractal_addon.save(fractal_addon.load(preset).picture, path := os.path.join(folder, "picture.json"))
        return add(path)


def set_values(group, **values):
    for name, value in values.items():
        socket = group.socket(name)
        socket.default_value = (*value, 0) if socket.type == "VECTOR" else value


def set_option(group, name, value):
    """As the panel does."""
    setattr(group.node, f"fractal_{group.kind_name}_{name}", value)


def baked(preset, size=(SIZE, SIZE), time=0, **changes):
    return fractal_addon.bake(fractal_addon.load(preset, **changes), size, time=time, samples=1)


def shorten(pattern):
    """Has Blender 4 unroll no more steps than the pattern takes. Each costs time to compile in EEVEE."""
    if pattern.description.unrolled:
        pattern.set_unrolled(min(each for each in pattern.offered_lengths if each >= pattern.value("iterations")))


def make_the_camera_panoramic():
    """It then sees a world as an equirectangular bake does."""
    camera = bpy.context.scene.camera
    camera.data.type, camera.data.panorama_type = "PANO", "EQUIRECTANGULAR"
    camera.rotation_euler = math.pi / 2, 0, -math.pi / 2


def add_sun(tilt=(0.9, 0, 0)):
    sun = bpy.data.objects.new("sun", bpy.data.lights.new("sun", "SUN"))
    sun.data.energy, sun.data.angle, sun.rotation_euler = 3, 0, tilt
    bpy.context.scene.collection.objects.link(sun)
    bpy.context.scene.eevee.use_shadows = True


def add_world(preset, **values):
    bpy.ops.fractal.add_world(preset=preset)
    look = Layer.of(bpy.context.scene.world)
    look.pattern.set_values(**values)
    return look
