"""What the sample scenes share. Each is run as: blender -b -P SCENE.py -- FOLDER [STEP]

It saves FOLDER/scene.blend, and renders every STEPth frame beside it in EEVEE.
"""

import json
import sys
from pathlib import Path

import bpy

FOLDER, STEP, *_ = [*sys.argv[sys.argv.index("--") + 1 :], 1]


def begin(frames, location, rotation=(1.5708, 0, 0), lens=50):
    bpy.ops.wm.read_homefile(use_empty=True)
    scene = bpy.context.scene
    scene.frame_end = frames
    scene.render.resolution_x, scene.render.resolution_y = 640, 360
    scene.view_settings.view_transform = "Standard"  # AgX would fade the palettes
    scene.eevee.taa_render_samples = 8
    bpy.ops.object.camera_add(location=location, rotation=rotation)
    scene.camera = bpy.context.object
    scene.camera.data.lens = lens
    Path(FOLDER).mkdir(parents=True, exist_ok=True)
    bpy.ops.wm.save_as_mainfile(filepath=str(Path(FOLDER).resolve() / "scene.blend"))
    return scene


def sidebar(owner, **settings):
    """Sets options and sliders of a material or world, as its panels do."""
    groups = [node for node in owner.node_tree.nodes if node.type == "GROUP"]
    for name, value in settings.items():
        label = name.replace("_", " ").title()
        if sockets := [node.inputs[label] for node in groups if label in node.inputs]:
            sockets[-1].default_value = value
            continue
        for node in groups:
            if hasattr(node, option := f"fractal_{kind_of(node)}_{name}"):
                setattr(node, option, value)


def kind_of(node):
    return json.loads(node.node_tree["fractal"])["kind"]


def key(obj, path, values):
    """In straight lines."""
    bpy.context.preferences.edit.keyframe_new_interpolation_type = "LINEAR"
    for frame, value in values.items():
        setattr(obj, path, value)
        obj.keyframe_insert(path, frame=frame)


def sun(rotation, strength, color=(1, 1, 1)):
    bpy.ops.object.light_add(type="SUN", rotation=rotation)
    light = bpy.context.object.data
    light.energy, light.color, light.use_shadow = strength, color, False


def ball(radius, location=(0, 0, 0)):
    bpy.ops.mesh.primitive_uv_sphere_add(segments=96, ring_count=48, radius=radius, location=location)
    bpy.ops.object.shade_smooth()
    return bpy.context.object


def finish():
    scene = bpy.context.scene
    scene.render.filepath = "//frames/"
    bpy.ops.wm.save_mainfile()
    scene.frame_step = int(STEP)
    bpy.ops.render.render(animation=True)
