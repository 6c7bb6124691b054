"""Loops, morphs and zooms are made of keys and drivers."""

import functools

import bpy
import numpy as np
import pytest
import stage
from addon import compat, curves
from comparing import assert_matches, matches
from stage import set_range

import fractal_addon

at = functools.partial(stage.at, size=(96, 96))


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
    stage.set_option(look.stack.finish, "style", "emissive")  # The stage has no lamp.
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


def zoom_keys(look):
    (curve,) = curves.curves_of(look.pattern.socket("zoom"))
    return curve.keyframe_points


def test_zoom_again_keeps_edited_keys():
    look = stage.add("mandelbrot")
    stage.set_values(look.pattern, center=(-0.1, 0.95), zoom=1, iterations=60)
    set_range(1, 11)
    bpy.ops.fractal.animate(kind="ZOOM")
    zoom_keys(look)[-1].co = 21, 1.5
    zoom_keys(look).insert(6, 0.75)
    set_range(1, 41)
    bpy.ops.fractal.animate(kind="ZOOM")
    assert [tuple(point.co) for point in zoom_keys(look)] == [(1, 0), (11, 0.75), (41, 1.5)]
    zoom_keys(look).remove(zoom_keys(look)[1])
    bpy.ops.fractal.remove_animation()
    assert not compat.curves(look.tree)
    assert look.pattern.value("zoom") == 1.5


def test_loop_again_keeps_edits():
    look = stage.add("julia")
    set_range(0, 9)
    bpy.ops.fractal.animate(kind="LOOP")
    compat.curves(look.tree)[0].keyframe_points[1].co.y = 3
    set_range(0, 19)
    bpy.ops.fractal.animate(kind="LOOP")
    assert [tuple(point.co) for point in compat.curves(look.tree)[0].keyframe_points] == [(0, 0), (20, 3)]
    sky = stage.add("starfield")
    bpy.ops.fractal.animate(kind="LOOP")
    stage.set_values(sky.pattern, twinkle_speed=3)
    bpy.ops.fractal.remove_animation()
    assert sky.pattern.value("twinkle_speed") == 3


@pytest.mark.parametrize("preset", ["star_cluster", "julia"])
def test_a_loop_closes_at_another_frame_rate(preset):
    look = stage.add(preset)
    if preset == "julia":  # With keys on Offset, the palette is cycled by its speed.
        look.pattern.socket("offset").keyframe_insert("default_value", frame=1)
    else:
        stage.set_values(look.pattern, twinkle=1, size=6)
    set_range(1, 40)
    bpy.ops.fractal.animate(kind="LOOP")
    bpy.context.scene.render.fps = 30
    first = at(1)
    assert_matches(at(41), first)
    assert not matches(at(14), first)


def test_a_loop_closes_under_time_stretching():
    stage.add("julia")
    bpy.context.scene.render.frame_map_new = 200
    set_range(1, 40)
    bpy.ops.fractal.animate(kind="LOOP")
    first = at(1)
    assert_matches(at(41), first)
    assert not matches(at(21), first)


def test_a_recipes_keys_come_back_as_they_were(saved):
    """Some lie outside the scene's frames, and one is on a colour."""
    tracks = {"zoom": [(0, 0), (20, 1)], "c": [(0.5, (-0.8, 0.156)), (1, (-0.7, 0.3))]}
    recipe = fractal_addon.load("julia").animate(**tracks, inside_color=[(0, (0, 0, 0)), (2, (1, 0.5, 0))])
    set_range(1, 5)
    stage.add(saved(recipe))
    assert stage.recipe_on_show().animation == recipe.animation
