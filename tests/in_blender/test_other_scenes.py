"""Scenes that are not the default one: a wide working space, library overrides, and a turned world."""

import bpy
import numpy as np
import pytest
import stage
from addon import Layer, working_space
from comparing import assert_matches, matches

import fractal_addon

needs_working_spaces = pytest.mark.skipif(not hasattr(bpy.data, "colorspace"), reason="only Blender 5 has them")


def rendered_png(tmp_path):
    scene = bpy.context.scene
    stage.render("cycles", (32, 32))
    scene.view_settings.view_transform, scene.render.image_settings.file_format = "Standard", "PNG"
    scene.render.image_settings.color_depth = "8"
    bpy.data.images["Render Result"].save_render(str(tmp_path / "render.png"))
    scene.render.image_settings.file_format, scene.render.image_settings.color_depth = "OPEN_EXR", "32"
    return np.rint(stage.pixels(bpy.data.images.load(str(tmp_path / "render.png")))[..., :3] * 255)


@needs_working_spaces
def test_a_colour_is_the_same_in_acescg(saved, tmp_path):
    bpy.ops.wm.set_working_color_space(working_space="ACEScg")
    recipe = fractal_addon.load("mandelbrot", palette=[[0, "#d07030"]], inside_color="#d07030")
    stage.add(saved(recipe))
    assert (rendered_png(tmp_path) == (208, 112, 48)).all()
    for file_format in ("EXR32", "PNG8"):
        bpy.ops.fractal.bake(width=32, height=32, file_format=file_format)
        assert (rendered_png(tmp_path) == (208, 112, 48)).all()


@needs_working_spaces
@pytest.mark.parametrize("preset", ["julia", "nebula", "mandelbrot_classic", "starfield_classic"])
@pytest.mark.parametrize("converted_later", [False, True])
def test_presets_are_the_same_in_acescg(preset, converted_later, tmp_path):
    if converted_later:
        stage.add(preset)
    bpy.ops.wm.set_working_color_space(working_space="ACEScg", convert_colors=True)
    bpy.ops.fractal.refresh() if converted_later else stage.add(preset)
    expected = stage.baked(preset)
    assert_matches(working_space.to_rec709(stage.render("cycles")[..., :3]), expected)
    bpy.ops.fractal.bake_to_file(filepath=str(tmp_path / "a.npy"), width=128, height=128, samples=1)
    assert_matches(np.load(tmp_path / "a.npy"), expected)


def test_an_override_refuses_edits_that_would_be_lost(tmp_path):
    name = stage.add("julia").owner.name
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "library.blend"))
    bpy.ops.wm.read_homefile(use_empty=True)
    stage.set_up()
    with bpy.data.libraries.load(str(tmp_path / "library.blend"), link=True) as (_, linked):
        linked.materials = [name]
    bpy.context.object.data.materials.append(linked.materials[0].override_create())
    (tmp_path / "a.map").write_text("1 2 3\n")
    operators = bpy.ops.fractal
    for edit in (
        operators.randomize,
        operators.bake,
        operators.bake_sequence,
        operators.animate,
        lambda: operators.set_palette(palette="neon"),
        lambda: operators.import_file(filepath=str(tmp_path / "a.map")),
    ):
        with pytest.raises(RuntimeError, match="library override"):
            edit()
    operators.bake_to_file(filepath=str(tmp_path / "a.npy"), width=128, height=128, samples=1)
    assert_matches(stage.render("cycles"), np.load(tmp_path / "a.npy"))


def test_a_worlds_file_is_the_sky_in_the_shot(tmp_path):
    bpy.data.objects.remove(bpy.context.object)
    stage.make_the_camera_panoramic()
    bpy.ops.fractal.add_world(preset="nebula")
    look = Layer.of(bpy.context.scene.world)
    look.owner.cycles.sampling_method = "NONE"
    stage.set_values(look.pattern, brightness=0)
    stage.set_values(look.stack.mapping, spin=1.1, tilt=0.5)
    stage.set_values(look.stack.finish, strength=1.7, light=5)
    bpy.ops.fractal.bake_to_file(filepath=str(tmp_path / "sky.npy"), height=64, samples=1)
    sky = np.load(tmp_path / "sky.npy")
    assert sky.shape == (64, 128, 4)
    assert_matches(sky, stage.render("cycles", (128, 64)))
    assert not matches(
        sky, fractal_addon.bake(fractal_addon.load("nebula", brightness=0), (128, 64), samples=1, projection="equirect")
    )
