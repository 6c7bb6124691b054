"""What a material shows where a shader cannot draw it: a still with a live palette, or a sequence."""

import functools
import types
from decimal import Decimal
from pathlib import Path

import bpy
import deep_views
import modelling
import numpy as np
import pytest
import stage
from addon import Layer, baked_side, compat, handlers, keys, recipes, scheduler, settle, stills, tick, timers
from comparing import ALL_SHARE, assert_matches, display, matches
from stage import set_range

import fractal_addon
from fractal_addon.baker.image.job import Job
from fractal_addon.baker.image.tiles import bands

SIDE = 64
SEAHORSE = (-0.743643887037158, 0.131825904205312)
DEEP = fractal_addon.load(
    "mandelbrot",
    center=deep_views.preperiodic(-0.1011 + 0.9563j, 4, 1, digits=60),
    zoom=20,
    iterations=100,
    iterations_per_zoom=12,
)


@pytest.fixture(autouse=True)
def small_stills(monkeypatch):
    monkeypatch.setattr(stills, "SIDES", (32, 320))
    bpy.context.scene.render.resolution_x = bpy.context.scene.render.resolution_y = SIDE


@pytest.fixture
def add(saved):
    return lambda recipe: stage.add(saved(recipe))


at = functools.partial(stage.at, size=(SIDE, SIDE))


def worst(differences):
    """Returns the largest, but for the few that two matching pictures may have."""
    return np.quantile(abs(differences), ALL_SHARE)


def error(picture, recipe, time=0, measure=worst):
    """Returns how far the picture is from the recipe's bake, in 255ths."""
    expected = display(fractal_addon.bake(recipe, (SIDE, SIDE), time=time, samples=1))
    assert expected.std((0, 1)).max() > 0.05
    return measure(abs(display(picture) - expected).max(-1)) * 255


def test_a_deep_view_keeps_its_palette_live(add, engine):
    look = add(DEEP)
    assert error(at(0, engine), DEEP) < 2
    assert error(at(100, engine), DEEP, 100 / 24) < 2
    assert error(at(100), DEEP, measure=np.median) > 20
    bpy.ops.fractal.set_palette(palette="neon")
    stage.set_values(look.pattern, offset=0.3)
    assert error(at(0), DEEP.replace(palette="neon", offset=0.3)) < 2


def test_a_deep_view_reaches_the_users_nodes_and_its_relief(add):
    look = add(DEEP)
    stage.set_option(look.stack.finish, "style", "relief")
    output = look.tree.get_output_node("ALL").inputs[0]
    look.tree.links.new(look.pattern.output("height"), output)
    height = fractal_addon.bake(DEEP, (SIDE, SIDE), "height", samples=1)
    assert worst(at(0)[..., 0] - height) < 0.002 < height.std() / 10
    look.tree.links.new(look.pattern.output("surface"), output)
    across = fractal_addon.bake(DEEP, (SIDE, SIDE), "normal", samples=1)[..., 0] * 2 - 1
    assert worst((at(0)[..., 0] - across)[across > 0.1]) < 0.02


def test_a_texture_set_of_a_deep_view_among_the_users_nodes():
    look = stage.add("mandelbrot")
    stage.set_values(look.pattern, center=(0, 1), zoom=9)
    gamma, color = look.tree.nodes.new("ShaderNodeGamma"), look.stack.finish.socket("color")
    gamma.inputs[1].default_value = 1
    look.tree.links.new(color.links[0].from_socket, gamma.inputs[0])
    look.tree.links.new(gamma.outputs[0], color)
    bpy.ops.fractal.bake_texture_set(width=SIDE, height=SIDE, samples=1)
    assert error(at(0), fractal_addon.load("mandelbrot", center=(0, 1), zoom=9)) < 2


def test_a_deep_world(saved, tmp_path):
    bpy.data.objects.remove(bpy.context.object)
    stage.make_the_camera_panoramic()
    bpy.ops.fractal.add_world(preset=saved(DEEP))
    bpy.ops.fractal.bake_to_file(filepath=str(tmp_path / "sky.npy"), height=SIDE, samples=1)
    shown = display(stage.render("cycles", (2 * SIDE, SIDE)))
    differences = abs(shown - display(np.load(tmp_path / "sky.npy"))).max(-1)
    assert worst(differences[SIDE // 4 :]) < 2 / 255 < shown.std() / 10
    assert np.quantile(differences[: SIDE // 4], 0.6) < 2 / 255  # Near the pole, neighbouring texels differ widely.


def test_a_deep_view_is_saved_whole(add, tmp_path):
    add(DEEP)
    modelling.reopen(tmp_path)
    assert error(at(0), DEEP) < 2
    look = Layer.of(bpy.context.object.active_material.copy())
    assert recipes.snapshot(look.stack).recipe == DEEP
    look.pattern.socket("center").default_value[0] = 0.25
    assert recipes.snapshot(look.stack).recipe.parameters["center"] == (Decimal("0.25"), DEEP.parameters["center"][1])


def test_the_timer_bakes_a_deep_view_and_lets_go_of_a_shallow_one():
    look = stage.add("mandelbrot")
    stage.set_values(look.pattern, center=(0, 1), zoom=9)
    settle()
    assert error(at(0), fractal_addon.load("mandelbrot", center=(0, 1), zoom=9)) < 2
    assert len([image for image in bpy.data.images if image.packed_file]) == 3
    stage.set_values(look.pattern, zoom=0.5)
    settle()
    assert_matches(at(0), stage.baked("mandelbrot", (SIDE, SIDE), center=(0, 1), zoom=0.5))
    assert not [image for image in bpy.data.images if image.packed_file]


def test_the_timer_finishes_a_still_after_the_user_turns_away():
    look = stage.add("mandelbrot")
    stage.set_values(look.pattern, center=(0, 1), zoom=9)
    tick()
    bpy.context.view_layer.objects.active = bpy.context.scene.camera
    settle()
    assert baked_side(look) == stills.SIDES[-1]


@pytest.fixture
def clock(monkeypatch):
    """The time by which failures are tried again. It moves only when a test moves it."""
    clock = types.SimpleNamespace(now=0, monotonic=lambda: clock.now)
    monkeypatch.setattr(timers, "time", clock)
    return clock


def test_a_still_that_fails_is_reported_and_tried_again_ever_less_often(clock, monkeypatch):
    look, tries, writing = stage.add("mandelbrot"), [], stills.writing

    def held_for_a_while(job, paths):
        tries.append(clock.now)
        if clock.now < 10:
            raise PermissionError("The file is in use")
        return writing(job, paths)

    monkeypatch.setattr(stills, "writing", held_for_a_while)
    stage.set_values(look.pattern, center=(0, 1), zoom=9)
    for clock.now in range(15):
        settle()
        assert "The file is in use" in scheduler.failure_of(look.owner)
        bpy.context.view_layer.objects.active = bpy.context.scene.camera
    assert tries == [0, 1, 3, 7]
    clock.now = 15
    settle()
    assert not scheduler.failure_of(look.owner)
    assert error(at(0), fractal_addon.load("mandelbrot", center=(0, 1), zoom=9)) < 2


@pytest.mark.parametrize("timer", handlers.CHORES, ids=lambda timer: timer.function.__name__)
def test_a_timer_outlives_a_failure(timer, clock, monkeypatch):
    tries = []

    def fail():
        tries.append(clock.now)
        raise KeyError("a surprise")

    with monkeypatch.context() as patch:
        patch.setattr(timer, "function", fail)
        for clock.now in range(10):
            assert handlers.tick() > 0.1
    assert tries == [0, 1, 3, 7]
    assert ["a surprise" in problem for problem in timers.problems.values()] == [True]
    bpy.context.view_layer.objects.active = bpy.context.scene.camera
    timer()
    assert not timers.problems


def test_a_loop_on_a_deep_view_stays_sharp(add):
    add(DEEP)
    set_range(0, 3)
    bpy.ops.fractal.animate(kind="LOOP")
    assert error(at(1), DEEP.replace(offset=-0.25)) < 2
    assert_matches(at(4), at(0))
    bpy.ops.fractal.remove_animation()
    assert error(at(0), DEEP) < 2


def test_the_timer_leaves_a_sequence_playing(add):
    look = add(DEEP)
    set_range(0, 3)
    bpy.ops.fractal.animate(kind="LOOP")
    bpy.ops.fractal.bake_sequence(width=SIDE, height=SIDE, samples=1)
    settle()
    assert look.stack.baked_image().source == "SEQUENCE"
    assert_matches(at(2), stage.baked(DEEP, (SIDE, SIDE), offset=-0.5))


def test_an_imported_dive_plays():
    path = Path(__file__).parents[2] / "samples/recipes/dive.json"
    set_range(200, 202)
    bpy.ops.fractal.import_file(filepath=str(path))
    for frame in (200, 202):
        assert_matches(at(frame), fractal_addon.bake(fractal_addon.load(path), (SIDE, SIDE), time=frame / 24))


def test_an_edit_shows_on_a_dive(add):
    dive = DEEP.animate(zoom=[(0, 19), (1, 20)])
    set_range(0, 1)
    look = add(dive)
    bpy.ops.fractal.set_palette(palette="neon")
    assert_matches(at(1), fractal_addon.bake(dive.replace(palette="neon"), (SIDE, SIDE), time=1 / 24))
    settle()
    assert look.stack.shows_baked
    stage.set_values(look.pattern, rotation=np.pi)
    settle()
    assert_matches(at(1), fractal_addon.bake(dive.replace(palette="neon", rotation=180), (SIDE, SIDE), time=1 / 24))


def test_a_zoom_keyed_by_hand_is_baked_at_every_frame():
    look = stage.add("mandelbrot")
    stage.set_values(look.pattern, center=(0, 1))
    for frame, zoom in ((1, 0), (3, 9)):
        stage.set_values(look.pattern, zoom=zoom)
        look.pattern.socket("zoom").keyframe_insert("default_value", frame=frame)
    set_range(1, 3)
    bpy.context.scene.frame_set(3)
    settle()
    deep = fractal_addon.load("mandelbrot", center=(0, 1), zoom=9)
    assert look.stack.shows_baked
    deep = deep.replace(iterations=look.pattern.value("iterations"))
    for frame, zoom in ((3, 9), (1, 0)):
        assert_matches(at(frame), fractal_addon.bake(deep.replace(zoom=zoom), (SIDE, SIDE), time=frame / 24))


def test_a_dive_reaches_the_users_nodes(add, tmp_path):
    look = add(DEEP)
    look.tree.links.new(look.pattern.output("height"), look.tree.get_output_node("ALL").inputs[0])
    set_range(1, 3)
    bpy.ops.fractal.animate(kind="ZOOM", size=128)
    settle()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    assert len(list(tmp_path.glob("fractal/*/*.exr"))) == 9
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    for frame, zoom in ((2, 10), (3, 20)):
        height = fractal_addon.bake(DEEP.replace(zoom=zoom), (SIDE, SIDE), "height", samples=1)
        assert worst(at(frame)[..., 0] - height) < height.std() / 20


@pytest.mark.blender_4  # Its strips keep their curves elsewhere.
@pytest.mark.parametrize("played_by", ["driver", "strip"])
def test_a_dive_that_is_driven_or_in_a_strip_is_baked(played_by):
    look = stage.add("mandelbrot")
    stage.set_values(look.pattern, center=(0, 1))
    set_range(0, 2)
    socket = look.pattern.socket("zoom")
    if played_by == "driver":
        socket.driver_add("default_value").driver.expression = "frame * 4.5"
    else:
        keys.write_line(look.pattern, "zoom", {0: 0, 2: 9})
        animation = look.tree.animation_data
        animation.nla_tracks.new().strips.new("dive", 0, animation.action)
        animation.action = None
    bpy.context.scene.frame_set(0)
    bpy.ops.fractal.refresh()
    deep = fractal_addon.load("mandelbrot", center=(0, 1), zoom=9)
    assert_matches(at(2), fractal_addon.bake(deep, (SIDE, SIDE), time=2 / 24))


def lengthen(look):
    bpy.context.scene.frame_end += 1


def ease(look):
    compat.curves(look.tree)[0].keyframe_points[0].interpolation = "BEZIER"


@pytest.mark.parametrize("edit", [lengthen, ease, lambda look: stage.set_values(look.stack.mapping, aspect=2)])
def test_only_an_edit_bakes_a_dives_sequence_again(add, edit):
    set_range(0, 1)
    look = add(DEEP.animate(zoom=[(0, 19), (1, 20)]))
    stop = look.node("ramp").color_ramp.elements[1]
    for frame in (0, 1):
        stop.color = frame, 0, 0, 1
        stop.keyframe_insert("color", frame=frame)
    bpy.ops.fractal.refresh()
    first = look.stack.baked_image().filepath
    for frame in (0, 1):
        bpy.context.scene.frame_set(frame)
        settle()
    assert look.stack.shows_baked
    assert look.stack.baked_image().filepath == first
    edit(look)
    settle()
    assert look.stack.shows_baked
    assert look.stack.baked_image().filepath != first


def test_a_deep_view_that_does_not_repeat_carries_on(add):
    look = add(DEEP)
    stage.set_values(look.stack.mapping, repeat=False, tiling=(3, 1), offset=(0, 0.25))
    bpy.ops.fractal.refresh()
    job = Job(DEEP, (3 * SIDE, SIDE), samples=1, aspect=1, window=(1.5, 0.75, 1))
    expected = display(np.concatenate([rows for rows in bands(job) if rows is not None]))
    assert worst(expected[SIDE // 4 :, :SIDE] - display(stage.baked(DEEP, (SIDE, SIDE)))[: -SIDE // 4]) < 1e-3
    assert worst(abs(display(at(0)) - expected[:, 1::3]).max(-1)) < 2 / 255


def test_a_still_follows_edits_after_the_user_turns_away(add):
    look = add(DEEP)
    settle()
    bpy.context.view_layer.objects.active = bpy.context.scene.camera
    copy = look.tree.nodes.new("ShaderNodeGroup")
    copy.node_tree = look.pattern.node.node_tree
    settle()
    assert copy.node_tree != look.pattern.node.node_tree
    stage.set_values(look.pattern, zoom=0.5)
    settle()
    assert_matches(at(0), stage.baked(DEEP, (SIDE, SIDE), zoom=0.5))


def test_keys_on_a_deep_centre_keep_every_digit(add, tmp_path):
    start = Decimal("1e-13"), Decimal("1.0000000000002")
    end = Decimal("0"), Decimal("0.9999999999997")
    recipe = fractal_addon.load("mandelbrot", zoom=12, center=start).animate(center=[(0, start), (0.125, end)])
    set_range(0, 3)
    add(recipe)
    assert_matches(at(2), fractal_addon.bake(recipe, (SIDE, SIDE), time=2 / 24))
    assert not matches(at(2), at(0))
    bpy.ops.fractal.save_recipe(filepath=str(tmp_path / "again.json"))
    assert fractal_addon.load(tmp_path / "again.json").animation == recipe.animation


def test_centres_keyed_by_hand_keep_every_digit():
    look = stage.add("mandelbrot")
    centers = {0: ("-0.1000000000001", "0.9"), 10: ("-0.1000000000003", "0.9")}
    for frame, center in centers.items():
        bpy.context.scene.frame_set(frame)
        look.pattern.set_values(center=center)  # Explore does this.
        look.pattern.socket("center").keyframe_insert("default_value")
        settle()
    bpy.context.scene.frame_set(5)
    assert look.pattern.value("center")[0] == Decimal("-0.1000000000002")


def test_a_count_past_the_live_limit_is_kept_and_shown(add, tmp_path, monkeypatch):
    """Its inside swings between two points, so an odd count colours it differently from any limit."""
    recipe = fractal_addon.load("julia", c=(-1, 0), center=(0.3, 0.1), radius=0.4, iterations=6001, inside="magnitude")
    monkeypatch.setattr(stills, "SIDES", (3 * SIDE,))  # An odd multiple has a texel at the middle of each pixel.
    look = add(recipe)
    assert not recipes.outruns_float32(look)
    assert error(at(0), recipe) < 2
    assert error(at(0), recipe.replace(iterations=look.pattern.most_iterations), measure=np.median) > 20
    bpy.ops.fractal.save_recipe(filepath=str(tmp_path / "again.json"))
    assert fractal_addon.load(tmp_path / "again.json") == recipe
    bpy.ops.fractal.bake_to_file(filepath=str(tmp_path / "a.npy"), width=SIDE, height=SIDE, samples=1)
    assert_matches(np.load(tmp_path / "a.npy"), stage.baked(recipe, (SIDE, SIDE)))


def test_a_limit_that_changes_nothing_keeps_the_count(add, tmp_path):
    recipe = fractal_addon.load("neon_dendrite", iterations=20_000)
    assert add(recipe).pattern.description.is_baked == compat.HAS_ZONES  # Blender 5's limit is past its budget.
    bpy.ops.fractal.save_recipe(filepath=str(tmp_path / "again.json"))
    assert fractal_addon.load(tmp_path / "again.json").parameters["iterations"] == 20_000
    bpy.ops.fractal.export_shader(language="glsl", filepath=str(tmp_path / "a.glsl"))
    assert "iterations = 20000;" in (tmp_path / "a.glsl").read_text()


def test_a_zoomed_preset_gains_iterations_until_the_user_sets_them():
    look = stage.add("mandelbrot")
    look.pattern.set_values(center=SEAHORSE, zoom=6)
    settle()
    wanted = fractal_addon.load("mandelbrot", center=SEAHORSE, zoom=6)
    assert look.pattern.value("iterations") == wanted.parameters["iterations"] > 1000
    assert at(0)[..., :3].any(-1).mean() > 0.4  # The rest lies in a bulb.
    look.pattern.set_values(zoom=0)
    settle()
    assert look.pattern.value("iterations") == 200
    stage.set_values(look.pattern, iterations=150, zoom=3)
    settle()
    assert look.pattern.value("iterations") == 150
    assert compat.HAS_ZONES or look.pattern.description.unrolled == 200


def test_a_files_count_is_kept(add):
    look = add(fractal_addon.load("mandelbrot"))
    look.pattern.set_values(center=SEAHORSE, zoom=6)
    settle()
    assert look.pattern.value("iterations") == 200
