"""Holds what the sample scenes share. Each is run as: blender -b -P SCENE.py -- FOLDER [--film [STEP]]

It saves FOLDER/scene.blend, and renders FOLDER/still.png in EEVEE. With --film it renders every STEPth frame into
FOLDER/frames instead.
"""

import argparse
import json
import sys
from pathlib import Path

import bpy
from bl_ext.user_default.fractal_addon.fractal_addon.baker.time_estimate import TimeEstimate


def _options():
    parser = argparse.ArgumentParser(prog="tools/demo")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--film", metavar="STEP", type=int, nargs="?", const=1)
    return parser.parse_args(sys.argv[sys.argv.index("--") + 1 :])


OPTIONS = _options()


def begin(frames, location, lens=50, size=(640, 360), view_transform="Standard"):
    """AgX would fade the palettes of a glowing picture."""
    bpy.ops.wm.read_homefile(use_empty=True)
    scene = bpy.context.scene
    scene.frame_end = frames
    scene.render.resolution_x, scene.render.resolution_y = size
    scene.view_settings.view_transform = view_transform
    scene.eevee.taa_render_samples = 8
    bpy.ops.object.camera_add(location=location, rotation=(1.5708, 0, 0))
    scene.camera = bpy.context.object
    scene.camera.data.lens = lens
    OPTIONS.folder.mkdir(parents=True, exist_ok=True)
    bpy.ops.wm.save_as_mainfile(filepath=str(OPTIONS.folder.resolve() / "scene.blend"))
    return scene


def groups(owner):
    """Returns the mapping, pattern and shading nodes of a material or world."""
    found = (node for node in owner.node_tree.nodes if node.type == "GROUP" and kind_of(node) != "transforms")
    return sorted(found, key=lambda node: node.location.x)


def group(owner, kind):
    return next(node for node in groups(owner) if kind_of(node) == kind)


def kind_of(node):
    return json.loads(node.node_tree["fractal"])["kind"]


def adjust(node, **settings):
    """Sets a node's options and sliders, as the sidebar does."""
    for name, value in settings.items():
        option = f"fractal_{kind_of(node)}_{name}"
        if hasattr(node, option):
            setattr(node, option, value)
        else:
            node.inputs[name.replace("_", " ").title()].default_value = value


def key(owner, path, values):
    for frame, value in values.items():
        setattr(owner, path, value)
        owner.keyframe_insert(path, frame=frame)


def sun(rotation, strength, color=(1, 1, 1)):
    bpy.ops.object.light_add(type="SUN", rotation=rotation)
    light = bpy.context.object.data
    light.energy, light.color, light.use_shadow = strength, color, False


def ball(radius, location=(0, 0, 0)):
    bpy.ops.mesh.primitive_uv_sphere_add(segments=96, ring_count=48, radius=radius, location=location)
    bpy.ops.object.shade_smooth()
    return bpy.context.object


def black_world():
    world = bpy.data.worlds.new("Black")
    world.color = 0, 0, 0
    for node in world.node_tree.nodes if world.node_tree else ():
        if node.type == "BACKGROUND":
            node.inputs[0].default_value = 0, 0, 0, 1
    return world


def hazy_world(color, density):
    """The haze glows and absorbs. Scattering would need many samples to lose its grain."""
    world = bpy.data.worlds.new("Haze")
    if not world.node_tree:
        world.use_nodes = True
    tree = world.node_tree
    haze, output = tree.nodes.new("ShaderNodeVolumePrincipled"), tree.get_output_node("ALL")
    haze.location = output.location.x - 300, output.location.y - 200
    for name, value in {
        "Color": (0, 0, 0, 1),
        "Density": density,
        "Emission Strength": density,
        "Emission Color": (*color, 1),
    }.items():
        haze.inputs[name].default_value = value
    tree.links.new(haze.outputs[0], output.inputs[1])
    return world


def finish(still_frame=1):
    scene = bpy.context.scene
    scene.render.filepath = "//frames/"
    scene.world = scene.world or black_world()
    scene.world.probe_resolution = "128"  # nothing here is a mirror, and without a GPU it saves seconds a frame
    bpy.ops.wm.save_mainfile()
    if OPTIONS.film:
        _render_film(scene)
    else:
        scene.frame_set(still_frame)
        scene.render.filepath = "//still"
        bpy.ops.render.render(write_still=True)
    print(f"The {'frames are' if OPTIONS.film else 'picture is'} in {OPTIONS.folder}, beside scene.blend.")


def _render_film(scene):
    scene.frame_step, estimate = OPTIONS.film, TimeEstimate()
    frames = range(scene.frame_start, scene.frame_end + 1, scene.frame_step)

    def report(*_):
        done = frames.index(scene.frame_current) + 1
        left = estimate.left(done / len(frames)) if done < len(frames) else ""
        print(", ".join(filter(None, (f"Rendered {done} of {len(frames)} frames", left))), flush=True)

    bpy.app.handlers.render_write.append(report)
    bpy.ops.render.render(animation=True)
