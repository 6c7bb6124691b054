"""Planets and their sun, the sun's lamp, and the real sky, as worlds and on objects."""

import math

import bpy
import modelling
import numpy as np
import pytest
import stage
from addon import Layer, loop
from comparing import assert_matches, display
from mathutils import Vector
from stage import add_world

import fractal_addon
from fractal_addon.backends.arrays import Program

SIZE = 48, 48
pytestmark = pytest.mark.usefixtures("camera")


def layers():
    return {each.pattern.kind_name: each for each in Layer.all_in(bpy.context.scene.world)}


def set_value(**values):
    stage.type_values(values)


def plain_world(color):
    bpy.context.scene.fractal_target, sampling = "WORLD", modelling.plain_world(color).cycles
    sampling.sampling_method, sampling.sample_map_resolution = "MANUAL", 128


@pytest.mark.parametrize("preset", ["alien_sky", pytest.param("night_sky", marks=pytest.mark.blender_4)])
def test_a_world_equals_its_saved_recipe(camera, preset, engine, tmp_path):
    look = add_world(preset)
    if preset == "night_sky":  # The stars are wider than either engine's narrowest filter.
        look.pattern.set_values(size=12)
    bpy.ops.fractal.save_recipe(filepath=str(tmp_path / "sky.json"))
    recipe = fractal_addon.load(tmp_path / "sky.json")
    assert not any(layer.animation for layer in recipe.layers)
    camera.rotation_euler, camera.data.lens, recipe = (math.pi / 2, 0, 0), 18, recipe.replace(lens=18)
    if preset == "alien_sky":
        look.stack.layers[0].pattern.set_values(brightness=0)
        recipe = recipe.replace(**{"1.brightness": 0})
    ahead = fractal_addon.bake(recipe, (96, 96), samples=1, projection="cube")[5, :, ::-1]  # It shows +Y, mirrored.
    assert_matches(stage.render(engine, (96, 96)), ahead)


@pytest.mark.blender_4
def test_a_sun_goes_behind_a_planet_and_lights_it_from_where_it_is_put(tmp_path):
    planet = add_world("ringed_planet").pattern
    planet.set_options(rings=False)
    bpy.context.scene.fractal_target = "WORLD"
    bpy.ops.fractal.add_layer(preset="sun")
    assert list(layers()) == ["starfield", "sun", "planet"]
    picture = stage.render("cycles", SIZE)[..., 0]
    assert picture[:20, :14].max() > 100, "The sun arrives beside the planet."
    assert picture[17:24, 14:20].mean() > 0.05, "The planet is not black."
    planet.set_values(fullness=0)
    layers()["sun"].pattern.set_values(place=planet.value("place"))
    assert stage.render("cycles", SIZE)[20:28, 20:28].max((0, 1))[:3].max() < 0.05, "It eclipses the sun."
    modelling.reopen(tmp_path)
    for side in (-1, 1):
        layers()["sun"].pattern.set_values(move=(side * 2.6, 0))
        picture = stage.render("cycles", SIZE)[20:28, :, 0]
        assert picture[:, 24 + side * 5].mean() > 0.1 > 0.02 > picture[:, 24 - side * 7].mean()


def test_a_planet_follows_a_keyed_sun_in_any_order_and_outlives_it(tmp_path, capfd):
    planet, scene = add_world("alien_sky"), bpy.context.scene
    scene.frame_end, sun = 11, layers()["sun"]
    for frame, x in ((1, 1), (11, 2)):
        sun.pattern.set_values(place=(x, 0))
        sun.pattern.socket("place").keyframe_insert("default_value", frame=frame)
    bpy.ops.fractal.move_layer(direction="DOWN")
    assert list(layers())[2:] == ["planet", "sun"]
    assert all(link.is_valid for link in planet.tree.links)
    bpy.ops.fractal.save_recipe(filepath=str(tmp_path / "sky.json"))
    assert fractal_addon.load(tmp_path / "sky.json").at(11 / 24).layers[2].parameters["sun_place"][0] == 2
    sun.select()
    bpy.ops.fractal.remove_layer()
    assert not planet.pattern.taken_inputs - {"lens"}
    assert "cycle" not in "".join(capfd.readouterr())


def test_a_planet_hides_the_users_own_sky_and_its_air_glows_over_it(engine):
    plain_world((0.3, 0, 0))
    bpy.ops.fractal.add_layer(preset="planet")
    assert list(layers()) == ["planet"]
    layers()["planet"].pattern.set_values(phase_angle=175, city_lights=0, radius=0.4, air=4)
    picture = stage.render(engine, SIZE)
    assert picture[20:28, 20:28, :3].max() < 0.02
    assert picture[0, 0, :3] == pytest.approx((0.3, 0, 0), abs=0.005)
    assert picture[..., 1].max() > 0.1


def test_the_lamp_the_sky_and_its_panorama_light_a_card_alike(camera, tmp_path):
    scene, sun = bpy.context.scene, add_world("sun").pattern
    sun.set_values(place=(0.5, 1.7), power=2.5, disc_color="#ffc080")
    bpy.ops.mesh.primitive_plane_add(size=9, location=(0, 0, -1))
    scene.fractal_target, camera.rotation_euler, scene.cycles.samples = "WORLD", (0, 0, 0), 16

    def light():
        return stage.render("cycles", (16, 16))[..., :3].mean((0, 1))

    by_sky = light()
    assert by_sky == pytest.approx(np.array(sun.value("disc_color")) * 2.5 * math.sin(1.02) * 0.8 / math.pi, rel=0.1)
    bpy.ops.fractal.aim_lamp()
    assert light() == pytest.approx(by_sky, rel=0.05), "It is not lit twice."
    sun.set_values(power=5)
    assert light() == pytest.approx(by_sky * 2, rel=0.05)

    bpy.ops.fractal.bake_sky(filepath=str(tmp_path / "sky.hdr"), size=96)
    bpy.data.objects.remove(next(obj for obj in scene.objects if obj.type == "LIGHT"))
    assert light() == pytest.approx(by_sky * 2, rel=0.05), "The sky takes over from a deleted lamp."
    plain_world((0, 0, 0))
    modelling.show_panorama(tmp_path / "sky.hdr")
    assert light() == pytest.approx(by_sky * 2, rel=0.06)


def test_on_a_ball_a_planet_is_its_surface_under_the_scenes_lamp(camera):
    bpy.ops.mesh.primitive_uv_sphere_add()
    bpy.ops.object.shade_smooth()
    camera.location, camera.rotation_euler, camera.data.type = (0, -5, 0), (math.pi / 2, 0, 0), "ORTHO"
    bpy.ops.fractal.add_material(preset="planet")
    bpy.ops.fractal.swap_preset(preset="moon")
    assert stage.render("cycles", SIZE)[..., :3].max() == 0
    stage.add_sun((math.pi / 2, 0, 0))
    in_the_sky = fractal_addon.bake(fractal_addon.load("moon", radius=0.5, phase_angle=0), SIZE)
    on_the_ball = stage.render("cycles", SIZE)
    assert np.corrcoef(*(each[10:38, 10:38, 1].ravel() for each in (in_the_sky, on_the_ball)))[0, 1] > 0.85


@pytest.mark.parametrize("side", [0, 90])
def test_a_balls_craters_are_lit_on_the_same_side_as_in_the_sky(camera, side):
    bpy.ops.mesh.primitive_uv_sphere_add(segments=64, ring_count=32)
    bpy.ops.object.shade_smooth()
    camera.location, camera.rotation_euler, camera.data.type = (0, -5, 0), (math.pi / 2, 0, 0), "ORTHO"
    stage.add_sun((math.pi / 2, 0, 1) if side == 0 else (math.pi / 2 - 1, 0, 0))
    ball, moon = stage.add("moon").pattern, fractal_addon.load("moon", radius=0.5, phase_angle=57, light_angle=side)
    shading = []
    for relief in (0, 1):
        ball.set_values(relief=relief)
        pictures = stage.render("cycles", SIZE), fractal_addon.bake(moon.replace(relief=relief), SIZE, samples=1)
        shading.append(np.array(pictures)[:, 14:34, 14:34, 1].reshape(2, -1))
    assert np.corrcoef(shading[1] - shading[0])[0, 1] > 0.7


def test_the_sky_faces_a_star_whatever_the_camera_and_the_hour(camera):
    look = add_world("night_sky")
    look.stack.mapping.set_values(spin=50)
    set_value(date="1950-06-01T10:00-03:00", latitude=-33, longitude=-60, size=20, moonlight=0, face="antares")
    camera.rotation_euler.x = math.asin(sin_of_height(look)) + math.pi / 2
    camera.data.lens = 300
    picture = stage.render("cycles", SIZE)
    assert 0.1 < camera.rotation_euler.x - math.pi / 2 < 0.6
    assert np.unravel_index(picture[..., 0].argmax(), SIZE) == pytest.approx((23.5, 23.5), abs=1.5)
    with pytest.raises(RuntimeError, match="Polaris never rises at a latitude of -33"):
        set_value(face="polaris")
    look.pattern.node.fractal_night_sky_date = "June"
    assert (look.pattern.options["face"], look.pattern.options["date"]) == ("antares", "1950-06-01T10:00-03:00")


def sin_of_height(look):
    return Program.of({"z": look.pattern.definition.faced.z}, []).evaluate(look.pattern.graph_values())["z"].item()


def test_loop_turns_a_planet_once_round():
    look, scene = add_world("alien_sky"), bpy.context.scene
    scene.frame_start, scene.frame_end = 1, 50
    bpy.ops.fractal.animate(kind="LOOP")
    assert [look.pattern.value("spin", frame) for frame in (1, 26, 51)] == pytest.approx([0, 180, 360])
    assert loop.repeats(look.stack, scene)


def test_a_nebulas_volume_faces_the_camera(camera):
    camera.location = Vector((0, 0, 11.6))
    camera.location.rotate(camera.rotation_euler)
    bpy.ops.fractal.add_volume(preset="ring_nebula")
    bpy.context.object.modifiers["Stars"].show_render, bpy.context.scene.eevee.taa_render_samples = False, 4
    recipe = fractal_addon.load("ring_nebula", radius=0.48, brightness=0)
    flat, deep = (display(each).ravel() for each in (fractal_addon.bake(recipe, SIZE), stage.render("eevee", SIZE)))
    assert np.corrcoef(flat, deep)[0, 1] > 0.9


def test_a_click_in_the_gallery_swaps_one_subject_where_it_is():
    add_world("star_nursery")
    bpy.context.scene.fractal_target = "WORLD"
    for preset in ("ringed_planet", "sun"):
        bpy.ops.fractal.add_layer(preset=preset)
    bpy.ops.fractal.aim_lamp()
    assert not bpy.ops.fractal.aim_lamp.poll()
    layers()["planet"].select()
    set_value(radius=0.05)
    places, before = (
        {name: layers()[name].pattern.value("place") for name in ("sun", "planet")},
        stage.render("cycles", SIZE),
    )
    for name, presets in (("planet", ("moon", "ice_moon")), ("sun", ("eclipse", "sun"))):
        layers()[name].select()
        for preset in presets:
            bpy.ops.fractal.swap_preset(preset=preset)
        assert layers()[name].pattern.value("place") == places[name]
    assert [each.pattern.kind_name for each in Layer.all_in(bpy.context.scene.world)] == list(layers())
    assert (layers()["planet"].pattern.value("radius"), layers()["sun"].pattern.value("has_lamp")) == (0.05, True)
    assert stage.render("cycles", SIZE)[:, 34:] == pytest.approx(before[:, 34:], abs=1e-3)


def test_a_night_keeps_its_place_and_date_through_a_click():
    look = add_world("desert_night")
    bpy.context.scene.fractal_target = "WORLD"
    set_value(date="1999-01-01T22:00Z", latitude=12)
    bpy.ops.fractal.swap_preset(preset="star_trails")
    assert (look.pattern.options["date"], look.pattern.value("latitude")) == ("1999-01-01T22:00Z", 12)
    assert look.pattern.options["trails"]


def test_subjects_arrive_apart_and_in_order_in_a_long_shifted_lens(camera):
    camera.data.lens, camera.data.shift_x = 200, 0.3
    add_world("starfield")
    bpy.context.scene.fractal_target = "WORLD"
    for preset in ("planet", "sun", "star_nursery"):
        bpy.ops.fractal.add_layer(preset=preset)
    assert list(layers()) == ["starfield", "lit_nebula", "sun", "planet"]
    layers()["lit_nebula"].pattern.set_values(glow=0)
    layers()["sun"].pattern.set_values(power=0, disc_light=0)
    rows, columns = np.nonzero(stage.render("cycles", SIZE)[..., 2] > 0.08)
    assert len(rows) > 40
    assert max(abs(np.percentile([rows, columns], [3, 97], axis=1).ravel() - 23.5)) < 15


def test_a_subject_over_the_users_world_can_be_saved_baked_and_added_again(tmp_path):
    plain_world((0.3, 0, 0))
    sampling = bpy.context.scene.world.cycles
    sampling.sampling_method = "AUTOMATIC"
    bpy.ops.fractal.add_layer(preset="moon")
    assert sampling.sampling_method == "MANUAL"
    before = stage.render("cycles", SIZE)
    bpy.ops.fractal.save_recipe(filepath=str(tmp_path / "moon.json"))
    bpy.ops.fractal.export_shader(filepath=str(tmp_path / "moon.glsl"))
    bpy.ops.fractal.bake_sky(filepath=str(tmp_path / "moon.npy"), size=24)
    assert np.load(tmp_path / "moon.npy")[..., 1].max() > 0.2
    bpy.ops.fractal.remove_layer()
    assert sampling.sampling_method == "AUTOMATIC"
    bpy.ops.fractal.add_layer(preset=str(tmp_path / "moon.json"))
    assert_matches(stage.render("cycles", SIZE), before)


def test_face_finds_a_star_during_a_time_lapse_and_leaves_the_hour_for_the_pole_star(camera):
    look = add_world("night_sky", time_lapse=1, size=20, moonlight=0)
    bpy.context.scene.frame_set(100)
    bpy.context.scene.fractal_target, camera.rotation_euler.x, camera.data.lens = "WORLD", math.pi / 2 + 0.35, 200
    set_value(face="polaris")
    assert look.pattern.value("hours") == 0
    set_value(face="sirius")
    picture = stage.render("cycles", SIZE)[..., 2]
    assert np.unravel_index(picture.argmax(), SIZE) == pytest.approx((23.5, 23.5), abs=3)
    assert picture.max() > 2
