"""Worlds through the scene's camera, subjects and their lamps, volumes, and cards that fade."""

import math

import bpy
import modelling
import numpy as np
import pytest
import stage
from addon import Layer, loop, selected
from comparing import agreement, assert_matches, display, is_blank
from mathutils import Vector
from stage import add_world

import fractal_addon

PLAIN_STARS = {"sky_color": (0, 0, 0), "glow_color": (0, 0, 0), "twinkle": 0, "drift": (0, 0), "halo": 0, "spikes": 0}
pytestmark = pytest.mark.usefixtures("camera")


def crop_of_1080p(engine, samples=1):
    """Renders the middle 192 columns of a frame that is 1920 wide."""
    scene = bpy.context.scene
    scene.render.use_border = scene.render.use_crop_to_border = True
    scene.render.border_min_x, scene.render.border_max_x = 0.45, 0.55
    scene.render.border_min_y, scene.render.border_max_y = 0.4, 0.6
    scene.cycles.samples = scene.eevee.taa_render_samples = samples
    return stage.render(engine, (1920, 1080))[..., 1]


def lone_stars(light, reach=3):
    """Returns the places of the stars that have no neighbour, and the window round every place."""
    windows = np.lib.stride_tricks.sliding_window_view(light, (2 * reach + 1,) * 2)
    middle, inner = windows[..., reach, reach], windows[..., 1:-1, 1:-1].sum((2, 3))
    return np.argwhere(
        (middle == windows.max((2, 3))) & (middle > 0.03) & (inner > 0.999 * windows.sum((2, 3)))
    ), windows


def test_stars_are_points_at_each_frame_of_a_keyed_lens(camera, engine):
    add_world("starfield", **PLAIN_STARS)
    for frame, lens in enumerate((24, 135, 400)):
        camera.data.lens = lens
        camera.data.keyframe_insert("lens", frame=frame)
    for frame in range(3):
        bpy.context.scene.frame_set(frame)
        places, windows = lone_stars(crop_of_1080p(engine))
        profiles = windows[tuple(places.T)].sum(1)
        profiles /= profiles.sum(1, keepdims=True)
        width = np.sqrt(np.median(profiles @ np.arange(7) ** 2 - (profiles @ np.arange(7)) ** 2))
        print(f"measured stars at {camera.data.lens:.0f} mm in {engine}: {len(places)}, {width:.2f} pixels wide")
        assert 0.3 < width < 0.65
        assert len(places) > 25


@pytest.mark.parametrize("lens", [24, 135, 400] if stage.FULL else [400])
def test_a_star_keeps_its_light_in_a_slow_pan(camera, lens):
    add_world("starfield", **PLAIN_STARS)
    camera.data.lens, bpy.context.scene.cycles.filter_width, frames = lens, 1.5, []
    for _ in range(3):
        frames.append(crop_of_1080p("cycles", samples=16))
        camera.rotation_euler.z += 0.33 * 36 / 1920 / lens
    places, _ = lone_stars(frames[1], reach=4)
    light = np.array([lone_stars(frame, reach=4)[1][tuple(places.T)].sum((1, 2)) for frame in frames])
    ripple = np.ptp(light, axis=0) / light.mean(0)
    print(f"measured ripple at {lens} mm: {np.median(ripple):.1%}")
    assert len(places) > 15
    assert np.median(ripple) < 0.1


def test_the_lens_is_that_of_whichever_camera_there_is(camera):
    look, scene = add_world("nebula"), bpy.context.scene

    def lens():
        scene.frame_set(scene.frame_current + 1)
        return look.pattern.value("lens")

    camera.data.lens, camera.data.sensor_width = 50, 18
    assert lens() == 100
    scene.camera = None
    assert lens() == 24
    scene.camera, camera.data.type = camera, "ORTHO"
    assert lens() == 24
    camera.data.type = "PERSP"
    for preset in ("julia", "pillars"):
        bpy.ops.fractal.swap_preset(preset=preset)
    assert lens() == 100
    assert (look.pattern.value("churn"), look.pattern.value("drift")) == (0, [0, 0])
    assert all(curve.driver.is_simple_expression for curve in look.tree.animation_data.drivers)
    stage.set_option(look.pattern, "any_lens", False)
    assert len(look.tree.animation_data.drivers) == 1


@pytest.mark.parametrize("button", ["stack_layer", "add_layer"] if stage.FULL else ["stack_layer"])
def test_a_subject_arrives_in_view_and_the_panorama_matches_the_shot(camera, button, tmp_path):
    look, scene = add_world("cloud", brightness=0, star_scale=0.05, glow=0.3), bpy.context.scene
    if button == "stack_layer":
        look.stack.mapping.set_values(spin=40, tilt=25)
    getattr(bpy.ops.fractal, button)(preset="galaxy")
    assert [each.pattern.kind_name for each in Layer.all_in(scene.world)] == ["nebula", "galaxy"]
    Layer.of(scene.world).pattern.set_values(brightness=0)
    shot = stage.render("cycles", (48, 48))
    assert np.unravel_index(shot[..., 1].argmax(), (48, 48)) == pytest.approx((23.5, 23.5), abs=1)

    bpy.ops.fractal.bake_sky(filepath=str(tmp_path / "sky.hdr"), size=192)
    modelling.plain_world((0, 0, 0))
    modelling.show_panorama(tmp_path / "sky.hdr")
    assert abs(display(stage.render("cycles", (48, 48))) - display(shot)).mean() < 0.02


@pytest.mark.parametrize("preset", ["globular", "deep_field"])
def test_a_world_equals_its_panorama(preset):
    stage.make_the_camera_panoramic()
    look = add_world(preset, place=(0, 0), radius=3)
    look.stack.layers[0].pattern.set_values(brightness=0)  # Cycles' narrowest filter is still wider than a star here.
    recipe = fractal_addon.load(preset, radius=3, brightness=0)
    assert_matches(
        stage.render("cycles", (256, 128)), fractal_addon.bake(recipe, (256, 128), samples=1, projection="equirect")
    )


def test_a_cube_is_six_files(tmp_path):
    add_world("warp")
    bpy.ops.fractal.bake_sky(filepath=str(tmp_path / "sky.hdr"), projection="CUBE", size=8)
    assert len(list(tmp_path.glob("sky_??.hdr"))) == 6


def test_a_lamp_follows_its_sun(camera):
    look = add_world("sun")
    bpy.ops.fractal.aim_lamp()
    look.stack.mapping.set_values(spin=70, tilt=-20)
    look.pattern.set_values(place=(-1.3, 0.8), radius=0.02)
    bpy.context.scene.frame_set(1)
    lamp = next(obj for obj in bpy.context.scene.objects if obj.type == "LIGHT")
    camera.rotation_euler = (lamp.matrix_world.to_3x3() @ Vector((0, 0, 1))).to_track_quat("-Z", "Y").to_euler()
    assert stage.render("cycles", (64, 64))[31:33, 31:33, 0].min() > 1


def test_a_warp_jump_loops():
    look, scene = add_world("warp"), bpy.context.scene
    scene.frame_start, scene.frame_end = 1, 50
    bpy.ops.fractal.animate(kind="LOOP")
    frames = []
    for frame in (1, 26, 51):
        scene.frame_set(frame)
        frames.append(stage.render("cycles"))
    assert_matches(frames[2], frames[0])
    assert agreement(frames[1], frames[0])[0] < 0.95
    assert loop.repeats(look.stack, scene)


@pytest.mark.parametrize("preset", ["cloud", "galaxy"])
def test_a_volume_matches_its_bake(camera, preset, engine, tmp_path):
    if engine == "cycles" and preset == "galaxy" and not stage.FULL:
        pytest.skip("only with --full")
    scene = bpy.context.scene
    assert bpy.ops.fractal.add_volume(preset=preset) == {"FINISHED"}
    volume = bpy.context.object
    volume.modifiers["Stars"].show_render, volume.scale, volume.location = False, (3, 3, 3), (1, 2, 0)
    camera.location, camera.data.lens = volume.location + Vector((1.5, -4, 2.5)), 36 * 1.4
    camera.rotation_euler = (volume.location - camera.location).to_track_quat("-Z", "Y").to_euler()
    scene.cycles.samples, scene.eevee.taa_render_samples = 24, 8
    if hasattr(scene.cycles, "volume_biased"):  # The other way takes half a minute to prepare.
        scene.cycles.volume_biased = True
    bpy.ops.fractal.save_recipe(filepath=str(tmp_path / "volume.json"))
    size = (96, 96) if engine == "eevee" else (32, 32)
    baked = stage.baked(str(tmp_path / "volume.json"), (96, 96), brightness=0)
    ours, theirs = (
        display(each.reshape(16, len(each) // 16, 16, -1, 4).mean((1, 3)))
        for each in (baked, stage.render(engine, size))
    )
    print(f"measured {preset} as a volume in {engine}: {abs(ours - theirs).mean() * 255:.1f}/255")
    assert not is_blank(baked)
    assert abs(ours - theirs).mean() < 5 / 255 < abs(ours[::-1] - theirs).mean() / 3


def test_a_volumes_panorama_is_turned_as_the_object_is(camera, tmp_path):
    bpy.ops.fractal.add_volume(preset="galaxy")
    volume = bpy.context.object
    volume.rotation_euler, volume.location = (0.5, -0.8, 2), (8, 0, 0)
    bpy.ops.fractal.bake_sky(filepath=str(tmp_path / "a.npy"), size=12)
    light = np.load(tmp_path / "a.npy")[..., 1]
    assert light[11:13, 23:25].sum() > 0.2 * light.sum() > 0


def remove_the_gas():
    """Cycles takes long to prepare it. The bounds become clear."""
    tree = bpy.context.object.active_material.node_tree
    tree.nodes.clear()
    clear, output = (tree.nodes.new(f"ShaderNode{kind}") for kind in ("BsdfTransparent", "OutputMaterial"))
    tree.links.new(clear.outputs[0], output.inputs[0])


def star_balls():
    """Returns each star's matrix in the world."""
    instances = bpy.context.evaluated_depsgraph_get().object_instances
    return [each.matrix_world.copy() for each in instances if each.is_instance]


@pytest.mark.blender_4  # Geometry Nodes differ between versions.
def test_an_appended_volume_has_its_stars_and_a_deleted_one_leaves_none(tmp_path):
    bpy.ops.fractal.add_volume(preset="cloud")
    remove_the_gas()
    name, before = bpy.context.object.name, stage.render("cycles", (480, 270))
    bpy.data.libraries.write(str(tmp_path / "a.blend"), {bpy.context.object})
    bpy.ops.object.delete()
    assert not stage.render("cycles", (480, 270))[..., :3].any()
    bpy.ops.outliner.orphans_purge(do_recursive=True)
    bpy.ops.wm.append(directory=f"{tmp_path}/a.blend/Object/", filename=name)
    assert_matches(stage.render("cycles", (480, 270)), before)


@pytest.mark.parametrize("scale", [(4, 4, 4), (2, 7, -0.5)])
def test_applying_a_volumes_transform_changes_no_star(scale):
    bpy.ops.fractal.add_volume(preset="galaxy")
    volume = bpy.context.object
    volume.scale, volume.rotation_euler, volume.location = scale, (0.5, -0.8, 2), (8, 1, 0)
    before = np.array(star_balls())
    assert len(before) > 1000
    for everything in (False, True):
        bpy.ops.object.transform_apply(location=everything, rotation=everything, scale=True)
        after = np.array(star_balls())
        np.testing.assert_allclose(after[:, :3, 3], before[:, :3, 3], atol=1e-3)
        np.testing.assert_allclose(after[:, :3, :3] / before[:, :1, :1], [np.eye(3)] * len(before), atol=1e-3)


def test_a_volumes_stars_have_parallax_and_stay_small(camera):
    bpy.ops.fractal.add_volume(preset="cloud")
    remove_the_gas()
    camera.data.lens = 24
    before = stage.render("cycles", (480, 270))[..., 1] > 0
    assert before.sum() > 5
    camera.location.x += 0.5
    assert (before & (stage.render("cycles", (480, 270))[..., 1] > 0)).sum() < before.sum() / 4
    for lens in (24, 200):
        camera.data.lens = lens
        bpy.context.scene.frame_set(1)
        balls = star_balls()
        radii = [each.to_scale().x / (each.translation - camera.location).length * lens * 1920 / 36 for each in balls]
        assert 0.3 < np.median(radii) < max(radii) < 4


def grid_at(width, height, percentage=100):
    """Returns EEVEE's tile size and steps once the render has this size, and the megabytes that they take."""
    render, eevee = bpy.context.scene.render, bpy.context.scene.eevee
    render.resolution_x, render.resolution_y, render.resolution_percentage = width, height, percentage
    bpy.context.view_layer.update()
    tile, steps = int(eevee.volumetric_tile_size), eevee.volumetric_samples
    across, down = (math.ceil(side * percentage // 100 / tile) for side in (width, height))
    return tile, steps, across * down * steps * 40 / 1e6


def test_a_volume_is_as_sharp_as_500_mb_allow_at_any_size(tmp_path):
    bpy.ops.fractal.add_volume(preset="cloud")
    assert grid_at(1920, 1080)[:2] == grid_at(3840, 2160, 50)[:2] == (4, 96)
    modelling.reopen(tmp_path)
    for size in [(3840, 2160), (16384, 16384), (640, 360), (1080, 1920), (2048, 1080), (2560, 1440), (1920, 1080, 400)]:
        tile, steps, megabytes = grid_at(*size)
        assert megabytes <= 500
        assert tile == 2 or megabytes * 4 * 80 / steps > 500, "A finer tile would fit."
        assert steps >= 80 or tile == 16


def test_the_users_own_volume_settings_are_kept():
    eevee = bpy.context.scene.eevee
    eevee.volumetric_samples = 200
    bpy.ops.fractal.add_volume(preset="cloud")
    assert [grid_at(*size)[:2] for size in ((1920, 1080), (480, 270))] == [(8, 200), (2, 200)]
    eevee.volumetric_tile_size = "8"
    assert grid_at(3840, 2160)[:2] == (8, 200)
    bpy.ops.fractal.add_volume(preset="cloud")
    assert grid_at(480, 270)[:2] == (8, 200)


def test_what_a_volume_cannot_do_is_refused():
    with pytest.raises(RuntimeError, match="has no depth"):
        bpy.ops.fractal.add_volume(preset="julia")
    assert not bpy.data.materials
    bpy.ops.fractal.add_volume(preset="cloud")
    for button, cause in (
        ("bake", "Use Panorama"),
        ("stack_layer", "one layer"),
        ("add_layer", "no surface"),
        ("add_transform", "flat picture"),
        ("swap_preset", "no nebula"),
    ):
        with pytest.raises(RuntimeError, match=cause):
            getattr(bpy.ops.fractal, button)()
    bpy.ops.fractal.swap_preset(preset="pillars")
    bpy.ops.fractal.randomize(seed=1)
    assert selected().host.name == "volume"


def test_a_faded_card_shows_what_is_behind_it(camera, engine):
    camera.data.type, camera.location, camera.rotation_euler = "ORTHO", (0, 0, 5), (0, 0, math.tau)
    bpy.ops.mesh.primitive_plane_add(size=2)
    stage.set_option(stage.add("pillars").pattern, "fade_edges", True)
    bpy.context.scene.render.film_transparent, bpy.context.scene.cycles.samples = True, 1
    picture = stage.render(engine)
    assert picture[[0, -1], :, 3].max() < 0.01 < 0.3 < picture[..., 3].max()
    assert_matches(picture, stage.baked("pillars", fade_edges=True))
