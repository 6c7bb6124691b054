"""Exported shaders play a recipe's keys from their time."""

import math

import opengl
import pytest
import shaders
from blenders import needs_tools
from comparing import assert_differs, assert_matches

from fractal_addon import InputError, bake, export, load, save
from fractal_addon.recipes.keys import RepeatedKeys
from fractal_addon.search.endless import endless_values

SIZE, TIMES = (96, 96), (-0.5, 0.7, 2.9, 11.3)


def circle(times):
    return [(time, (-0.78 + 0.03 * math.cos(time * 2), 0.15 + 0.03 * math.sin(time * 2))) for time in times]


ANIMATIONS = {
    "a few keys": {"zoom": [(0, 0), (2, 0.5), (4, 0.2)], "rotation": [(0, 0), (3, 80)]},
    "evenly spaced keys": {"c": circle(each / 4 for each in range(17))},
    "unevenly spaced keys": {"c": circle(each**1.5 / 16 for each in range(17))},
    "a loop that gains": {"rotation": RepeatedKeys([(0.5, 0), (2, 50)])},
    "a whole number": {"iterations": [(0, 8), (4, 90)]},
    "grow": {"grow": [(0, 0.3), (4, 1)]},
    "a power": {"power": [(0, 2), (20, 2.2)]},
    "a clock": {"clock": [(0, 3), (1, 12), (3, 16)]},
    "a palette": {"palette": [(0, load("julia").palette), (4, load("mandelbrot").palette)]},
    "a palette that repeats": {
        "palette": RepeatedKeys(
            [(0, load("julia").palette), (1, load("mandelbrot").palette), (2, load("julia").palette)]
        )
    },
}


@needs_tools
@pytest.mark.parametrize("name", ANIMATIONS)
def test_glsl_matches_the_bake_at_any_moment(name):
    recipe = load("julia", speed=0.05).animate(**ANIMATIONS[name])
    draw = opengl.drawing(opengl.whole_glsl(export(recipe, "glsl"), SIZE), SIZE)
    for time in TIMES:
        assert_matches(draw(seconds=time), bake(recipe, SIZE, time=time, samples=1))
    assert_differs(draw(seconds=2.9), bake(load("julia", speed=0.05), SIZE, time=2.9, samples=1))


@needs_tools
def test_the_other_languages_play_keys_too(tmp_path):
    recipe = load("julia").animate(**ANIMATIONS["unevenly spaced keys"], **ANIMATIONS["a loop that gains"])
    wanted = bake(recipe, SIZE, time=2.9, samples=1)
    assert_matches(shaders.hlsl(export(recipe, "hlsl"), SIZE, 2.9, tmp_path), wanted)
    assert_matches(shaders.godot_as_glsl(export(recipe, "godot"), SIZE)(2.9), wanted)


@needs_tools
def test_an_endless_zoom_goes_on_for_ever():
    recipe = load("julia")
    recipe = recipe.replace(**endless_values(recipe, 2)).animate(endless_phase=RepeatedKeys([(0, 0), (2, 1)]))
    still = export(recipe.replace(endless_phase=0.625), "glsl")
    assert_matches(*(shaders.glsl(each, SIZE, 101.25) for each in (export(recipe, "glsl"), still)))


@needs_tools
def test_the_engine_can_take_over_a_keyed_setting():
    recipe = load("julia").animate(zoom=[(0, 0), (2, 0.6)])
    draw = shaders.godot_as_glsl(export(recipe, "godot"), SIZE)
    assert_matches(draw(1, zoom=-0.2), bake(load("julia", zoom=-0.2), SIZE, time=1, samples=1))
    assert_matches(draw(1, zoom=0, zoom_is_keyed=False), bake(load("julia", zoom=0), SIZE, time=1, samples=1))


def test_a_zoom_that_goes_too_deep_later_is_refused():
    with pytest.raises(InputError, match="too deep for a shader at 9 seconds"):
        export(load("mandelbrot").animate(zoom=[(0, 0), (9, 30)]), "glsl")


def test_too_many_keys_are_refused():
    with pytest.raises(InputError, match="Export fewer frames"):
        export(load("julia").animate(c=circle(range(5000))), "glsl")


def test_only_a_sky_that_moves_reads_godots_time():
    still = load("starfield", pace=0)
    assert "TIME" not in export(still, "godot_sky")
    assert "TIME" in export(load("starfield"), "godot_sky")
    assert "TIME" in export(still.animate(**{"world.spin": [(0, 0), (9, 90)]}), "godot_sky")


def test_a_loop_is_saved_as_one(tmp_path):
    recipe = load("julia").animate(**ANIMATIONS["a loop that gains"])
    save(recipe, tmp_path / "loop.json")
    assert "repeats" in (tmp_path / "loop.json").read_text()
    assert load(tmp_path / "loop.json").at(5).parameters["rotation"] == pytest.approx(150)
