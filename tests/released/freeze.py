"""Writes a release's test files with that release installed: blender -b -P freeze.py -- FOLDER

Run it once in Blender 4 and once in 5. A .blend records paths, so put both FOLDER and $HOME under /tmp.
The files of a past release are never written again.
"""

import json
import math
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

CELLS = [
    *("Stack", "Overlays", "Lone Node", "Deep Sequence"),
    *("Animated", "Browsed", "Baked", "Projector"),
    *("Textures", "Box", "Solid", "Strip"),
]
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
    "stack": load("julia", **CALM_JULIA, twist=0.5).with_layer(
        load("mandelbrot", **CALM_MANDELBROT), blend="screen", opacity=0.6
    ),
    "filled": load("julia", **CALM_JULIA, inside_color="#3060a0"),
    "typed": load("julia", **CALM_JULIA, formula="z^2 + c + k*z/9"),
    "finish": load("julia", **CALM_JULIA, **{"finish.style": "inlay", "finish.glow": 1, "mapping.tiling": (2, 2)}),
    "subjects": load("galaxy"),
    "solid": load("mandelbulb", iterations=2, power=3, **{"finish.style": "emissive"}),
    "volume": load("cloud"),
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
    presets = bpy.utils.user_resource("SCRIPTS", path="presets/fractal")
    shutil.copytree(presets, FOLDER / "presets", dirs_exist_ok=True)


def place(name, scale=1):
    """Moves the active object to its cell of the grid."""
    row, column = divmod(CELLS.index(name), COLUMNS)
    obj = bpy.context.object
    obj.name, obj.location, obj.scale = name, (2 * column - 3, 3 - 2 * row, 0), obj.scale * scale
    bpy.context.view_layer.update()
    return obj


def card(name, recipe=None):
    """Adds a card with the recipe as its material, or else with a plain green material of the user's."""
    bpy.ops.mesh.primitive_plane_add()
    obj = place(name)
    if recipe:
        operators.add_material(preset=recipe_path(recipe))
    else:
        obj.data.materials.append(green_material())
    obj.active_material.name = name
    return obj.active_material.node_tree


def group(tree, kind):
    groups = (node for node in tree.nodes if node.type == "GROUP")
    return next(node for node in groups if json.loads(node.node_tree["fractal"])["kind"] == kind)


def green_material():
    material = bpy.data.materials.new("Mine")
    material.use_nodes = True
    tree = material.node_tree
    emission = tree.nodes.new("ShaderNodeEmission")
    emission.inputs[0].default_value = 0, 0.5, 0, 1
    tree.links.new(emission.outputs[0], tree.get_output_node("ALL").inputs[0])
    return material


def add_cards():
    card("Stack", "stack")
    card("Overlays")
    operators.add_layer(preset=recipe_path("mandelbrot"), style="PAINT")
    operators.add_layer(preset=recipe_path("filled"), style="GLOW")
    tree = card("Lone Node")
    operators.add_node(preset=recipe_path("stops"))
    emission = next(node for node in tree.nodes if node.type == "EMISSION")
    tree.links.new(group(tree, "julia").outputs["Color"], emission.inputs[0])
    card("Deep Sequence", "digits")
    operators.animate(kind="ZOOM", size=SIDE)
    card("Animated", "julia")
    for kind in ("ZOOM", "MORPH", "LOOP"):
        operators.animate(kind=kind)
    card("Browsed", "stops")
    operators.swap_preset(preset=recipe_path("typed"))
    card("Baked", "finish")
    operators.bake(width=SIDE, height=SIDE, samples=1, device="CPU")
    group(card("Projector", "julia"), "mapping").fractal_mapping_coordinates = "projector"
    card("Strip", "strip")
    card("Textures", "mandelbrot")
    operators.bake_texture_set(width=SIDE, height=SIDE, samples=1)


def add_objects():
    bpy.ops.mesh.primitive_monkey_add(rotation=(-math.pi / 2, 0, 0))
    place("Box", 0.6)
    operators.add_material(preset=recipe_path("julia"))
    group(bpy.context.object.active_material.node_tree, "mapping").inputs["Blend"].default_value = 0
    operators.add_solid(preset=recipe_path("solid"))
    solids = sys.modules[f"{ADD_ON}.fractal_addon.blender.scene.solids"]
    for holder, path in solids.resolution_inputs(place("Solid", 0.5)).values():
        if path == "value":
            holder.value = SIDE
        else:
            holder[path[2:-2]] = SIDE
    operators.refresh()


def add_sky():
    """A preset's subject lands where the camera looks, so the camera turns to the row of sky for each."""
    scene = bpy.context.scene
    scene.fractal_target = "WORLD"
    for add, preset, across in ((operators.add_world, "galaxy", 0.35), (operators.stack_layer, "sun", -0.35)):
        scene.camera.rotation_euler = -0.55, across, 0
        add(preset=preset)
    scene.camera.rotation_euler, scene.fractal_target = (0, 0, 0), "MATERIAL"


def add_volume():
    """It has a scene of its own, since Cycles is slow to start on a volume, and its stars would cover the cards."""
    bpy.ops.scene.new(type="EMPTY")
    scene = bpy.context.scene
    scene.name, scene.world, scene.cycles.samples = "Volume", None, 8
    bpy.ops.object.camera_add(location=(0, 0, 12))
    scene.camera = bpy.context.object
    operators.add_volume(preset=recipe_path("volume"))
    bpy.context.window.scene = bpy.data.scenes["Scene"]


def write_project():
    """Three rows of cards and objects, and under them a row of sky."""
    bpy.ops.wm.read_homefile(use_empty=True)
    rendering.set_up()
    bpy.data.meshes.remove(bpy.context.object.data)
    scene = bpy.context.scene
    scene.frame_start, scene.frame_end = FRAMES[0], FRAMES[-1]
    scene.camera.data.type, scene.camera.data.lens = "PERSP", 36 * 5 / 8
    PROJECT.mkdir()
    bpy.ops.wm.save_as_mainfile(filepath=str(PROJECT / "scene.blend"))

    add_cards()
    add_objects()
    add_sky()
    add_volume()
    scene.render.filepath = "//render/"
    scene.frame_set(FRAMES[0])
    bpy.context.preferences.filepaths.save_version = 0
    bpy.ops.wm.save_mainfile(compress=True)
    write_renders()


def write_renders():
    bpy.ops.wm.open_mainfile(filepath=str(PROJECT / "scene.blend"))
    for frame in FRAMES[::2]:
        write_render(bpy.data.scenes["Scene"], frame, SIDE * COLUMNS, f"frame {frame}")
    write_render(bpy.data.scenes["Volume"], FRAMES[0], SIDE, "volume")


def write_render(scene, frame, side, name):
    scene.render.engine, scene.view_settings.view_transform = "CYCLES", "Standard"
    scene.render.resolution_x = scene.render.resolution_y = side
    settings = scene.render.image_settings
    settings.file_format, settings.color_mode, settings.color_depth, settings.compression = "PNG", "RGB", "8", 100
    for setting in dir(scene.render):
        if setting.startswith("use_stamp"):
            setattr(scene.render, setting, False)
    scene.frame_set(frame)
    scene.render.filepath = f"//{name}.png"
    bpy.ops.render.render(write_still=True, scene=scene.name)


write_recipes()
write_preset()
write_project()
