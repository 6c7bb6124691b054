"""Writes a release's test files with that release installed: blender -b -P freeze.py -- FOLDER

Run it once in Blender 4 and once in 5. A .blend records paths, so put both FOLDER and $HOME under /tmp.
The files of a past release are never written again.
"""

import json
import shutil
import sys
from pathlib import Path

import bpy
import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "in_blender"))
import rendering

ADD_ON = "bl_ext.user_default.fractal_addon"
fractal_addon = sys.modules[f"{ADD_ON}.fractal_addon"]
load, operators = fractal_addon.load, bpy.ops.fractal

FOLDER = Path(sys.argv[-1])
PROJECT = FOLDER / f"blender-{bpy.app.version[0]}.{bpy.app.version[1]}"
SIDE, COLUMNS, FRAMES = 48, 4, (1, 2, 3, 4)

CALM_JULIA = {"c": (-0.4, 0.6), "center": (0.2, 0.1), "iterations": 20, "density": 2}
CALM_MANDELBROT = {"center": (-0.1, 0.95), "zoom": 0.9, "iterations": 20}
CENTER = "0.0000000000000000000000000314159265358979", "1.0000000000000000000000000271828182845904"
RAINBOW = [[at, list(0.5 + 0.45 * np.sin(at * np.array([7, 13, 23])))] for at in np.linspace(0, 1, 40)]
RECIPES = {
    "julia": load("julia", **CALM_JULIA),
    "mandelbrot": load("mandelbrot", **CALM_MANDELBROT),
    "newton": load("newton", center=(0.8, 0.9), radius=0.6, iterations=10),
    "starfield": load("starfield", size=12, star_scale=0.2, seed=5),
    "nebula": load("nebula", seed=7),
    "julia_classic": load("julia_classic", iterations=20),
    "mandelbrot_classic": load("mandelbrot_classic", iterations=20),
    "starfield_classic": load("starfield_classic"),
    "options": load("julia", **CALM_JULIA, formula="burning_ship", power=3, coloring="stripes", inside="trap"),
    "keys": load("julia", **CALM_JULIA).animate(zoom=[(0, 0), (2, 0.5)], c=[(0, (-0.4, 0.6)), (4, (0.3, 0.5))]),
    "stops": load("julia", **CALM_JULIA, palette=[[0, "#100030"], [0.3, "#30c0ff"], [0.77, "#fff0a0"]]),
    "steps": load("julia", **CALM_JULIA, palette={"steps": [[0, "#ff0000"], [0.13, "#0000ff"], [0.4, "#ffffff"]]}),
    "strip": load("julia", **CALM_JULIA, palette=RAINBOW),
    "digits": load("mandelbrot", center=CENTER, zoom=25, iterations=120, iterations_per_zoom=0),
}


def write_recipes():
    (FOLDER / "recipes").mkdir(parents=True, exist_ok=True)
    for name, recipe in RECIPES.items():
        fractal_addon.save(recipe, recipe_path(name))
        if name == "digits":
            np.save(FOLDER / "recipes/digits.npy", fractal_addon.bake(recipe, (SIDE, SIDE), "iterations"))
        else:
            picture = FOLDER / f"recipes/{name}.png"
            fractal_addon.bake_to_file(recipe, picture, size=(SIDE, SIDE), time=1, samples=1)


def recipe_path(name):
    return str(FOLDER / f"recipes/{name}.json")


def write_preset():
    bpy.ops.wm.read_homefile(use_empty=True)
    rendering.set_up()
    operators.add_material(preset=recipe_path("stops"))
    operators.save_preset(name="My Rabbit", replace=True)
    shutil.copytree(bpy.utils.extension_path_user(ADD_ON, path="presets"), FOLDER / "presets", dirs_exist_ok=True)


def card(name, recipe, own_material=None):
    """The next card of the grid. Returns its pattern node."""
    row, column = divmod(len(bpy.data.meshes), COLUMNS)
    bpy.ops.mesh.primitive_plane_add(location=(2 * column - 3, 3 - 2 * row, 0))
    obj = bpy.context.object
    obj.name = name
    if own_material:
        obj.data.materials.append(own_material)
    operators.add_material(preset=recipe_path(recipe))
    obj.active_material.name = name
    groups = (node for node in obj.active_material.node_tree.nodes if node.type == "GROUP")
    return next(node for node in groups if json.loads(node.node_tree["fractal"])["kind"] == RECIPES[recipe].pattern)


def green_material():
    material = bpy.data.materials.new("Mine")
    material.use_nodes = True
    tree = material.node_tree
    emission = tree.nodes.new("ShaderNodeEmission")
    emission.inputs[0].default_value = 0, 0.5, 0, 1
    tree.links.new(emission.outputs[0], tree.get_output_node("ALL").inputs[0])
    return material


def add_own_nodes(pattern):
    """A Value node sets the radius, and an Invert node follows the Live / Baked switch."""
    tree = pattern.id_data
    value, invert = tree.nodes.new("ShaderNodeValue"), tree.nodes.new("ShaderNodeInvert")
    value.name, value.outputs[0].default_value = "My Radius", 0.8
    tree.links.new(value.outputs[0], pattern.inputs["Radius"])
    (link,) = (link for link in tree.links if link.from_node.label == "Live / Baked")
    source, reader = link.from_socket, link.to_socket
    tree.links.new(source, invert.inputs["Color"])
    tree.links.new(invert.outputs[0], reader)


def write_project():
    """Three rows of cards, and under them a row of sky."""
    bpy.ops.wm.read_homefile(use_empty=True)
    rendering.set_up()
    bpy.data.meshes.remove(bpy.context.object.data)
    scene = bpy.context.scene
    scene.frame_start, scene.frame_end = FRAMES[0], FRAMES[-1]
    scene.camera.data.type, scene.camera.data.lens = "PERSP", 36 * 5 / 8
    PROJECT.mkdir()
    bpy.ops.wm.save_as_mainfile(filepath=str(PROJECT / "scene.blend"))

    pattern = card("Keys", "julia")
    for frame, zoom in ((1, 0), (5, 0.4)):
        pattern.inputs["Zoom"].default_value = zoom
        pattern.inputs["Zoom"].keyframe_insert("default_value", frame=frame)
    pattern.inputs["Rotation"].driver_add("default_value").driver.expression = "radians(frame * 10)"
    for name, recipe in (("Loop", "julia"), ("Morph", "julia"), ("Zoom", "mandelbrot")):
        card(name, recipe)
        operators.animate(kind=name.upper())
    card("Baked", "nebula")
    operators.bake(width=SIDE, height=SIDE, samples=1, device="CPU")
    card("Sequence", "mandelbrot")
    operators.animate(kind="LOOP")
    operators.bake_sequence(width=SIDE, height=SIDE, samples=1, file_format="PNG8", device="CPU")
    card("Strip", "strip")
    card("Covering", "mandelbrot_classic", green_material())
    add_own_nodes(card("Own Nodes", "julia"))
    card("Newton", "newton")
    card("Stars", "starfield")
    card("Digits", "digits")
    operators.add_world(preset=recipe_path("nebula"))

    scene.render.filepath = "//render/"
    scene.frame_set(FRAMES[0])
    bpy.context.preferences.filepaths.save_version = 0
    bpy.ops.wm.save_mainfile(compress=True)
    write_renders()


def write_renders():
    bpy.ops.wm.open_mainfile(filepath=str(PROJECT / "scene.blend"))
    scene = bpy.context.scene
    scene.render.engine, scene.view_settings.view_transform = "CYCLES", "Standard"
    scene.render.resolution_x = scene.render.resolution_y = SIDE * COLUMNS
    settings = scene.render.image_settings
    settings.file_format, settings.color_mode, settings.color_depth, settings.compression = "PNG", "RGB", "8", 100
    for name in dir(scene.render):
        if name.startswith("use_stamp"):
            setattr(scene.render, name, False)
    for frame in FRAMES[::2]:
        scene.frame_set(frame)
        scene.render.filepath = f"//frame {frame}.png"
        bpy.ops.render.render(write_still=True)


write_recipes()
write_preset()
write_project()
