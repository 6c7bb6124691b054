"""What the tests inside Blender share. The scene is a card that fills an orthographic camera."""

import math
import os
import tempfile

import bpy
from addon import Layer, add_node, selected, solids
from rendering import ENGINES, SIZE, pixels, render, set_up
from sample import SAMPLE

import fractal_addon

__all__ = ["ENGINES", "pixels", "render", "set_up"]

FULL = os.environ.get("FRACTAL_FULL") == "1"
PRESETS = list(fractal_addon.presets()) if FULL else SAMPLE


def add(preset="julia"):
    assert bpy.ops.fractal.add_material(preset=preset) == {"FINISHED"}
    return selected()


def add_picture(preset):
    """Adds a preset without its finish, so that it glows as its bake does."""
    with tempfile.TemporaryDirectory() as folder:
        fractal_addon.save(fractal_addon.load(preset).picture, path := os.path.join(folder, "picture.json"))
        return add(path)


def set_values(group, **values):
    for name, value in values.items():
        socket = group.socket(name)
        socket.default_value = (*value, 0) if socket.type == "VECTOR" else value


def set_option(group, name, value):
    """Sets it as the panel does."""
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


def recipe_on_show():
    """Returns what Save Recipe writes."""
    with tempfile.TemporaryDirectory() as folder:
        bpy.ops.fractal.save_recipe(filepath=(path := os.path.join(folder, "recipe.json")))
        return fractal_addon.load(path)


def at(frame, engine="cycles", size=(48, 48)):
    bpy.context.scene.frame_set(frame)
    return render(engine, size)


def set_range(first, last):
    bpy.context.scene.frame_start, bpy.context.scene.frame_end = first, last


def type_values(values):
    """Presses Set Value for each, as text."""
    for name, value in values.items():
        assert bpy.ops.fractal.set_value(name=name, value=str(value)) == {"FINISHED"}


def set_resolution(cells):
    """Sets both resolutions of the active solid."""
    for holder, path in solids.resolution_inputs(bpy.context.object).values():
        if path.startswith("["):
            holder[path[2:-2]] = cells
        else:
            setattr(holder, path, cells)


def show_places(obj, stripes=20):
    """Has the object give off its own coordinates in place of its colours: as stripes, or else plus 8."""
    tree = obj.active_material.node_tree
    place = add_node(tree, "ShaderNodeTexCoord").node.outputs["Object"]
    shown = add_node(tree, "ShaderNodeVectorMath", place, (stripes or 1,) * 3, (8, 8, 8), operation="MULTIPLY_ADD")
    shown = add_node(tree, "ShaderNodeVectorMath", shown, operation="FRACTION") if stripes else shown
    tree.links.new(add_node(tree, "ShaderNodeEmission", shown), tree.get_output_node("ALL").inputs[0])
