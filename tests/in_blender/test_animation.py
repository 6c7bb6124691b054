"""Loops, zooms, deep views and sequences."""

from decimal import Decimal

import bpy
import deep_views
import numpy as np
import pytest
import stage
from comparing import assert_matches, matches

import fractal_addon
from fractal_addon.blender import baking, compat, reading, watcher
from fractal_addon.blender.look import Look


def at(frame, size=(96, 96)):
    bpy.context.scene.frame_set(frame)
    return stage.render("cycles", size)


def set_range(first, last):
    bpy.context.scene.frame_start, bpy.context.scene.frame_end = first, last


@pytest.mark.parametrize(
    ("preset", "kind"),
    [
        (name, "LOOP")
        for name in ("newton", "star_cluster", "nebula", "julia_classic", "mandelbrot_classic", "starfield_classic")
    ]
    + [("neon_dendrite", "MORPH")],
)
def test_a_loop_closes_and_can_be_removed(preset, kind):
    look = stage.add(preset)
    set_range(5, 41)
    before = at(17)
    assert bpy.ops.fractal.animate(kind=kind) == {"FINISHED"}
    assert bpy.ops.fractal.animate(kind=kind) == {"FINISHED"}
    assert all(curve.driver.is_simple_expression for curve in look.tree.animation_data.drivers)
    first = at(5)
    assert_matches(at(42), first)
    assert not matches(at(17), first)
    assert not np.array_equal(at(41), first), "The loop would hold for a frame."
    bpy.ops.fractal.remove_animation()
    assert not compat.curves(look.tree)
    assert_matches(at(17), before)


def test_a_second_morph_starts_from_the_same_constant():
    look = stage.add("neon_dendrite")
    stage.set_values(look.pattern, zoom=3)
    set_range(1, 24)

    def morph():
        bpy.ops.fractal.animate(kind="MORPH")
        assert all(curve.driver.is_simple_expression for curve in look.tree.animation_data.drivers)
        bpy.context.scene.frame_set(9)
        return look.pattern.value("c")

    start = look.pattern.value("c")
    assert morph() == morph() != start


def test_a_morph_works_among_the_users_nodes_and_not_past_float32():
    look = stage.add("neon_dendrite")
    set_range(1, 24)
    stage.set_values(look.pattern, zoom=9)
    with pytest.raises(RuntimeError, match="too deep to morph"):
        bpy.ops.fractal.animate(kind="MORPH")
    stage.set_values(look.pattern, zoom=0)
    look.tree.links.new(look.tree.nodes.new("ShaderNodeValue").outputs[0], look.pattern.socket("offset"))
    bpy.ops.fractal.animate(kind="MORPH")
    assert not matches(at(1), at(13))


def test_the_users_keys_are_left_alone():
    look = stage.add("julia")
    set_range(1, 24)

    def key(name, frame, value):
        look.pattern.socket(name).default_value = value
        look.pattern.socket(name).keyframe_insert("default_value", frame=frame)

    def keys():
        return {
            curve.data_path: [tuple(point.co) for point in curve.keyframe_points] for curve in compat.curves(look.tree)
        }

    key("offset", 1, 0.25)
    key("zoom", 3, 0.5)
    theirs = keys()
    bpy.ops.fractal.animate(kind="LOOP")
    assert_matches(at(25), at(1))
    with pytest.raises(RuntimeError, match="'Zoom' has your own keys"):
        bpy.ops.fractal.animate(kind="ZOOM")
    bpy.ops.fractal.remove_animation()
    assert keys() == theirs


def test_animating_a_copy_leaves_the_original():
    original = stage.add("julia")
    original.pattern.socket("density").keyframe_insert("default_value", frame=1)
    bpy.context.object.active_material = original.owner.copy()
    bpy.ops.fractal.animate(kind="LOOP")
    assert len(compat.curves(original.tree)) == 1


def test_a_zoom_has_constant_speed_and_saves_as_a_recipe(tmp_path):
    stage.set_values(stage.add("mandelbrot").pattern, center=(-0.1, 0.95), zoom=1.2, iterations=60)
    set_range(0, 12)
    bpy.ops.fractal.animate(kind="ZOOM")
    for frame in (0, 3, 12):
        assert_matches(
            at(frame),
            stage.baked("mandelbrot", (96, 96), frame / 24, center=(-0.1, 0.95), zoom=frame / 10, iterations=60),
        )
    bpy.ops.fractal.save_recipe(filepath=str(tmp_path / "zoom.json"))
    assert fractal_addon.load(tmp_path / "zoom.json").animation == {"zoom": ((0, 0), (0.5, 1.2))}
    stage.add(str(tmp_path / "zoom.json"))
    assert_matches(at(3), stage.baked(str(tmp_path / "zoom.json"), (96, 96), 3 / 24))


@pytest.fixture
def deep_recipe(tmp_path):
    center = deep_views.preperiodic(-0.1011 + 0.9563j, 4, 1, digits=60)
    fractal_addon.save(
        fractal_addon.load("mandelbrot", center=center, zoom=40, iterations=100, iterations_per_zoom=12, speed=0),
        tmp_path / "deep.json",
    )
    return str(tmp_path / "deep.json")


def test_a_deep_view_shows_a_bake_and_keeps_its_digits(deep_recipe, tmp_path):
    bpy.ops.fractal.import_file(filepath=deep_recipe)
    side = baking.PREVIEW_SIDES[-1]
    assert_matches(at(0, (side, side)), fractal_addon.bake(fractal_addon.load(deep_recipe), (side, side)))
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    look = Look.of(bpy.context.object.active_material.copy())
    assert reading.snapshot(look).recipe == fractal_addon.load(deep_recipe)
    look.pattern.socket("center").default_value[0] = 0.25
    assert reading.snapshot(look).recipe.parameters["center"] == (
        Decimal("0.25"),
        fractal_addon.load(deep_recipe).parameters["center"][1],
    )


def test_the_watcher_bakes_a_deep_view_and_lets_go_of_a_shallow_one():
    def settle():
        while watcher.tick() < 0.1:
            pass

    look = stage.add("mandelbrot")
    bpy.ops.fractal.bake(width=8, height=8)
    theirs = look.baked_image()
    settle()
    assert look.baked_image() == theirs
    stage.set_values(look.pattern, center=(0, 1), zoom=9)
    settle()
    assert look.shows_baked
    assert_matches(
        stage.pixels(look.baked_image()),
        fractal_addon.bake(fractal_addon.load("mandelbrot", center=(0, 1), zoom=9), (640, 640)),
    )
    assert {image for image in bpy.data.images if image.packed_file} == {theirs, look.baked_image()}
    stage.set_values(look.pattern, zoom=1)
    settle()
    assert not look.shows_baked
    for frame, zoom in ((0, 1), (9, 9)):
        stage.set_values(look.pattern, zoom=zoom)
        look.pattern.socket("zoom").keyframe_insert("default_value", frame=frame)
    bpy.context.scene.frame_set(0)
    assert watcher.dives_too_deep(look), "The panel would not offer a sequence."


def test_a_deep_zoom_plays_as_a_sequence(deep_recipe, engine, tmp_path):
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    look = stage.add(deep_recipe)
    set_range(3, 7)
    bpy.ops.fractal.animate(kind="ZOOM", size=96)
    assert look.baked_image().filepath.startswith("//fractal")
    files = {path: path.stat().st_ino for path in tmp_path.glob("fractal/*/*")}
    assert len(files) == 5
    look.node("color image").interpolation = "Closest"  # EEVEE's filter blurs a texture even at one texel a pixel
    for frame in (4, 7):
        bpy.context.scene.frame_set(frame)
        expected = fractal_addon.bake(fractal_addon.load(deep_recipe, zoom=(frame - 3) * 10), (96, 96))
        assert_matches(stage.render(engine, (96, 96)), expected)
    bpy.ops.fractal.bake_sequence(width=96, height=96, file_format="PNG8")
    assert {path: path.stat().st_ino for path in tmp_path.glob("fractal/*/*")} == files


def test_a_sequence_follows_drivers_and_the_object():
    look = stage.add("starfield")
    set_range(1, 3)
    look.pattern.socket("size").driver_add("default_value").driver.expression = "frame * 2"
    bpy.context.object.driver_add("location", 2).driver.expression = "frame"
    bpy.ops.fractal.bake_sequence(width=96, height=96, samples=1)
    assert bpy.context.scene.frame_current == 0
    assert_matches(at(2), stage.baked(fractal_addon.load("starfield", size=4, position=(0, 2)), (96, 96), 2 / 24))
