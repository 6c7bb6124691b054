"""A ship before a ringed planet and a nebula, and Orion rising over hills, with the sidebar alone."""

import math
import os
import random
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent))
import bpy
import user
from bpy_extras import view3d_utils
from journey import FIELD, LEFT, RIGHT, look, module, path_of, search_and_add, start, type_into
from mathutils import Vector, noise

# isort: split
from comparing import display  # journey.py puts these on the path.
from in_blender.rendering import EEVEE, render


def material(color, metallic=0, glow=0):
    made = bpy.data.materials.new("Plain")
    shader = module("blender.compat").node_tree(made).get_output_node("ALL").inputs[0].links[0].from_node
    for name, value in (("Base Color", color), ("Emission Color", color), ("Emission Strength", glow)):
        shader.inputs[name].default_value = (*value, 1) if "Color" in name else value
    shader.inputs["Metallic"].default_value, shader.inputs["Roughness"].default_value = metallic, 0.9 - metallic * 0.7
    return made


def ship():
    """It flies along its own +Z."""
    hull, fire, chance = material((0.6, 0.62, 0.66), 0.6), material((0.3, 0.65, 1), glow=2.5), random.Random(3)
    bpy.ops.object.empty_add(location=(-1.25, 9, -0.8), rotation=(-1.32, 0.3, -0.95))
    whole = bpy.context.object

    def part(sides, radii, length, place, scale=(1, 1, 1), paint=hull):
        bpy.ops.mesh.primitive_cone_add(
            vertices=sides, radius1=radii[0], radius2=radii[1], depth=length, location=place
        )
        bpy.context.object.parent, bpy.context.object.scale, bpy.context.object.active_material = whole, scale, paint

    part(8, (0.2, 0.035), 1.5, (0, 0, 0.55), (1.3, 0.55, 1))
    part(8, (0.17, 0.2), 0.6, (0, 0, -0.5), (1.3, 0.55, 1))
    part(4, (0.75, 0.1), 0.8, (0, 0, -0.25), (1, 0.04, 1))
    part(4, (0.25, 0.05), 0.45, (0, -0.13, -0.5), (0.08, 1, 1))
    for x, size in ((-0.55, 0.06), (-0.1, 0.07), (0.1, 0.07), (0.55, 0.06)):
        part(16, (size, size * 0.7), 0.62, (x, 0, -0.55))
        part(16, (0, size * 0.8), 0.3, (x, 0, -1.02), paint=fire)
    for _ in range(40):
        along = chance.uniform(-0.7, 0.8)
        girth = 0.2 - max(along + 0.2, 0) * 0.11
        part(4, (0.03, 0.03), chance.uniform(0.05, 0.25), (chance.uniform(-1, 1) * girth, -girth * 0.45, along))


def hills():
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=200, y_subdivisions=30, size=2, location=(0, 80, -3))
    bpy.context.object.active_material = material((0.05, 0.06, 0.05))
    for vertex in bpy.context.object.data.vertices:
        x, y = vertex.co.x * 70, vertex.co.y * 40
        vertex.co = x, y, noise.fractal(Vector((x, y, 0)) * 0.035, 1, 2, 6) * 5 + y * 0.08 + 3.5


def begin(build, pitch, lens):
    scene = bpy.context.scene
    with user.in_viewport():
        bpy.data.batch_remove([obj for obj in bpy.data.objects if obj.type != "CAMERA"])
        bpy.context.view_layer.update()
        build()
    scene.camera.location, scene.camera.rotation_euler = (0, 0, 0), (math.radians(90 + pitch), 0, 0)
    scene.camera.data.lens, scene.camera.data.clip_end = lens, 200
    user.region("WINDOW").data.view_perspective = "CAMERA"


def place(direction):
    yield from user.click("fractal.place(", LEFT)
    main = user.region("WINDOW")
    x, y = view3d_utils.location_3d_to_region_2d(main, main.data, Vector(direction) * 50)
    yield from user.move(main.x + x - 6, main.y + y)
    yield from user.drag(6, 0, steps=2)
    yield from user.press("RET")


def shot(name):
    """With FRACTAL_PORTRAITS=1 it also saves a large picture, as for the README."""
    scene = bpy.context.scene
    scene.cycles.samples, scene.cycles.use_denoising, scene.render.image_settings.file_format = 4, False, "OPEN_EXR"
    picture = display(render("cycles", (160, 90)))
    if os.environ.get("FRACTAL_PORTRAITS") == "1":
        scene.render.resolution_x, scene.render.resolution_y = 1600, 900
        scene.render.engine, scene.eevee.taa_render_samples, scene.world.probe_resolution = EEVEE, 6, "128"
        scene.view_settings.view_transform, scene.render.image_settings.file_format = "Standard", "JPEG"
        scene.render.filepath = str(user.FOLDER / f"{name}.jpg")
        bpy.ops.render.render(write_still=True)
    return picture


def journey():
    yield from start("Shape", "Sunlight")
    begin(ship, 0, 42)
    yield from search_and_add("nursery", "add_world")
    yield from search_and_add("glare", "add_layer")
    yield from type_into(path_of(look().pattern, "place"), "-1.6", 0.46)
    yield from type_into(path_of(look().pattern, "place"), "0.9", 0.68)
    yield from user.click("fractal.aim_lamp(", RIGHT)
    yield from search_and_add("ringed planet banded", "add_layer")
    yield from place((0.12, 1, -0.03))
    yield from user.screenshot("planet")
    assert [each.pattern.kind_name for each in look().stack.layers] == ["starfield", "lit_nebula", "sun", "planet"]
    picture = shot("voyage")
    assert picture[45, 120].min() > 0.3 > 0.1 > picture[58, 85].max(), "The planet is lit from the sun's side."

    begin(hills, 13, 35)
    yield from search_and_add("real stars", "add_world")
    yield from type_into("fractal_night_sky_date", "2027-11-28 21:00+01:00")
    yield from user.click("fractal_night_sky_face", FIELD)
    yield from user.move(user.Mouse.x - 30, user.Mouse.y - 116)  # This is its fifth item.
    yield from user.press("LEFTMOUSE")
    assert look().pattern.options["face"] == "alnilam"
    yield from user.screenshot("night")
    picture = shot("orion")
    assert picture[60:66].mean() > 2 * picture[86:].mean(), "The hills stand against the glow."
    look().pattern.set_values(size=20)  # So small a picture would miss the stars.
    assert display(render("cycles", (160, 90)))[38:52, 78:82].max() > 0.9


user.run(journey())
