"""Four briefs, each in at most twelve clicks of the sidebar as it first opens, on a 1080p screen."""

import itertools
import math
import sys
from pathlib import Path

import bpy
import numpy as np

sys.path.insert(0, str(Path(__file__).parent))
sys.path.insert(0, str(Path(__file__).parents[2] / "samples"))
import showroom
import user
from journey import FIELD, RIGHT, look, module, path_of, portrait, search_and_add, start, type_into, value

# isort: split
from comparing import display  # journey.py puts these on the path.
from in_blender.rendering import render

MOST_CLICKS = 12
HEADER, FIRST_HEADER = 26, 33  # These are pixels, from header to header and from a row.


def brief(name, build, direct):
    """Builds a scene before the camera, and counts the clicks that direct it."""
    with user.in_viewport():
        bpy.data.batch_remove([obj for obj in bpy.data.objects if obj.type not in ("CAMERA", "LIGHT")])
        bpy.context.view_layer.update()
        build()
        bpy.context.scene.frame_set(1)
    user.Mouse.clicks = 0
    yield from direct()
    print(f"measured {name}: {user.Mouse.clicks} clicks")
    assert user.Mouse.clicks <= MOST_CLICKS
    yield from portrait(name)


def picture(size=64):
    engine = bpy.context.scene.render.engine
    shown = display(render("cycles", (size, size)))
    bpy.context.scene.render.engine = engine
    return shown


def open_panel(place):
    """Clicks the header of one of Look's subpanels. No Python names it, so it is found from the last slider."""
    yield from user.hover(path_of(look().pattern, look().sliders[-1]), FIELD)
    yield from user.move(user.Mouse.x, user.Mouse.y - FIRST_HEADER - HEADER * place)
    yield from user.press("LEFTMOUSE")


def vase():
    made = showroom.vase()
    made.location.z -= made.dimensions.z / 2
    showroom.select(made)


def gold_band():
    yield from search_and_add("porcelain", "add_material")
    yield from user.hover("fractal.bake_texture_set(", RIGHT, pages=1)  # The last of the five panels is in sight.
    yield from type_into("fractal_colors", "#0b3d2e,#c8102e")
    glazed = picture()
    yield from search_and_add("lacquer", "add_layer")
    yield from open_panel(1)
    yield from user.click("kind='BAND'", 0.45)
    for name, text in (("where_start", "0.45"), ("where_end", "0.7"), ("where_wear", "0.3")):
        yield from type_into(path_of(look().blend, name), text)
    assert look().stack.style == "inlay"
    assert (glazed[..., 0] > 2 * glazed[..., 2]).mean() > 0.05
    banded = picture()
    look().blend.set_values(where_wear=1)  # Blender 4 now shows a bake of the glaze, which differs a little.
    rows = np.flatnonzero(abs(banded - picture()).max((1, 2)) > 0.1)
    look().blend.set_values(where_wear=0.3)
    assert 3 < np.ptp(rows) < 22
    yield from user.screenshot("where")
    yield from open_panel(1)
    user.Mouse.clicks -= 1  # That only tidied up for the next brief.


def character():
    bpy.ops.object.armature_add()
    rig, body = bpy.context.object, showroom.suzanne()
    body.vertex_groups.new(name="Bone").add(range(len(body.data.vertices)), 1, "REPLACE")
    body.modifiers.new("Rig", "ARMATURE").object, body.parent = rig, rig
    body.data.materials.append(bpy.data.materials.new("Skin"))
    module("blender.compat").node_tree(body.active_material)  # Without nodes, Cycles 4 gives it no highlights.
    showroom.select(body)


def tattoo():
    bare = picture()
    yield from search_and_add("porcelain", "add_layer")
    yield from user.click("kind='GROW'", 0.72)
    inked = []
    for frame in (1, 25, 49, 100):
        bpy.context.scene.frame_set(frame)
        inked.append((abs(picture() - bare).max(-1) > 0.1).mean())
    assert inked[0] == 0
    assert 0 < inked[1] < 0.9 * inked[2]
    assert math.isclose(inked[2], inked[3], rel_tol=0.1)


def props():
    for index in range(20):
        bpy.ops.mesh.primitive_cube_add(size=0.5, location=(index % 5 * 0.75 - 1.5, 0, index // 5 * 0.75 - 1.125))
    bpy.ops.object.select_by_type(type="MESH")


def all_different():
    yield from search_and_add("neon", "add_material")
    yield from type_into(path_of(look().pattern, "vary"), "1")
    yield from user.until(lambda: any(value("vary_path")))
    shown = picture(120)
    faces = [
        shown[row - 8 : row + 8, column - 8 : column + 8]
        for row in (26, 49, 71, 94)
        for column in (15, 37, 60, 82, 105)
    ]
    assert min(abs(a - b).mean() for a, b in itertools.combinations(faces, 2)) > 0.03


def walls():
    for x, scale in ((-1.3, (0.7, 0.1, 2)), (0.7, (1.3, 0.3, 3))):
        bpy.ops.mesh.primitive_cube_add(location=(x, 0, 0))
        bpy.context.object.scale = scale
    bpy.ops.object.select_by_type(type="MESH")


def wallpaper():
    yield from search_and_add("neon", "add_material")
    yield from open_panel(3)
    yield from user.move(user.Mouse.x, user.Mouse.y - 2 * HEADER - 10)
    yield from user.press("LEFTMOUSE")
    yield from user.click("fractal_mapping_coordinates", FIELD)
    yield from user.press("W")
    user.Mouse.clicks += 1  # That key stands for a click in the menu.
    yield from type_into(path_of(look().stack.mapping, "size"), "53cm")
    shown = picture(400)[..., 0]  # A pixel is a centimetre.
    assert abs(shown[:, 53:] - shown[:, :-53]).mean() < 0.1 * abs(shown[:, 40:] - shown[:, :-40]).mean()


def journey():
    yield from start()
    scene = bpy.context.scene
    scene.camera.location, scene.camera.rotation_euler = (0, -8, 0), (math.pi / 2, 0, 0)
    scene.camera.data.type, scene.camera.data.ortho_scale = "ORTHO", 4
    scene.cycles.samples, scene.cycles.filter_width, scene.cycles.use_denoising = 1, 0.01, False
    scene.cycles.max_bounces, scene.render.image_settings.file_format = 0, "OPEN_EXR"
    bpy.data.objects["Light"].location = 1, -6, 3
    yield from brief("vase", vase, gold_band)
    yield from brief("tattoo", character, tattoo)
    yield from brief("props", props, all_different)
    yield from brief("wallpaper", walls, wallpaper)


user.run(journey())
