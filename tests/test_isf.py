"""An outside loader reads our ISF generators, and OpenGL then draws them."""

import json
import os
import subprocess

import numpy as np
import opengl
import pytest
from blenders import ROOT
from comparing import assert_matches, display, linear

from fractal_addon import Recipe, bake, export, load
from fractal_addon.search.endless import endless_values

pytestmark = pytest.mark.needs_tools
SIZE, TIME = (96, 54), 1.5


def loaded(recipe):
    done = subprocess.run(
        ["node", ROOT / "tests/scripts/load_isf.js"],
        input=export(recipe, "isf").encode(),
        env=os.environ | {"NODE_PATH": str(ROOT / ".venv/node_modules")},
        capture_output=True,
        check=True,
    )
    return json.loads(done.stdout)


def drawn(isf, is_old=False, **changes):
    """The loader writes GLSL 1 for WebGL. Macros let that compile as GLSL 3.3, or with `is_old` pass for 1."""
    source = isf["fragment"].replace("varying vec2 isf_FragNormCoord;", "").replace("gl_FragColor", "result")
    source = source.replace("__VERSION__", "100" if is_old else "330").replace("texture2D", "texture")
    start = (
        f"#version 330\n#define varying\n#define isf_FragNormCoord (gl_FragCoord.xy / vec2{SIZE})\nout vec4 result;\n"
    )
    values = {each["NAME"]: each["DEFAULT"] for each in isf["inputs"]} | changes
    return opengl.drawing(start + source, SIZE)(**values, TIME=TIME, RENDERSIZE=SIZE)


def compiles_in_webgl_1(isf):
    command = ["glslangValidator", "--stdin", "-S", "frag"]
    return subprocess.run(command, input=f"#version 100\n{isf['fragment']}", text=True, capture_output=True)


@pytest.mark.parametrize("preset", ["julia", "pearls", "newton", "halo", "galaxy", "marble", "mandelbulb"])
def test_the_loader_takes_a_generator_that_draws_the_bake_and_compiles_as_glsl_1(preset):
    recipe = Recipe.alone(load(preset).layers[-1]) if preset == "galaxy" else load(preset)
    isf = loaded(recipe)
    assert isf["kind"] == "generator"
    assert all(each["MIN"] <= each["DEFAULT"] <= each["MAX"] for each in isf["inputs"] if each["TYPE"] == "float")
    done = compiles_in_webgl_1(isf)
    assert done.returncode == 0, done.stdout
    picture = drawn(isf)
    if preset == "galaxy":  # Its stars are as wide as a pixel, as a bake's are by default.
        assert_matches(linear(picture), bake(recipe, SIZE, time=TIME))
        assert display(linear(drawn(isf, is_old=True))).mean() == pytest.approx(picture[..., :3].mean(), rel=0.2)
    else:
        assert_matches(linear(picture), bake(recipe, SIZE, time=TIME, samples=1))


def test_its_sliders_are_ours_and_a_cut_out_has_alpha():
    recipe = load("neon_dendrite", cutout=True, line_width=20)
    recipe = recipe.replace(**endless_values(recipe, 4))
    isf = loaded(recipe)
    assert [each["NAME"] for each in isf["inputs"]][:3] == ["pulse", "sway", "flow"]
    picture = drawn(isf, pulse=0.5, rotate=20, endless_phase=0.3, move_x=0.1, line_color=(1, 0, 0, 1))
    moved = recipe.replace(pulse=0.5, rotate=20, endless_phase=0.3, move=(0.1, 0), line_color="#ff0000")
    wanted = bake(moved, SIZE, time=TIME, samples=1)
    assert_matches(linear(picture), wanted)
    assert np.mean(abs(picture[..., 3] - wanted[..., 3]) < 0.02) > 0.98 > wanted[..., 3].mean()


def test_a_table_of_stars_says_that_it_needs_a_newer_glsl():
    assert "needs GLSL 3" in compiles_in_webgl_1(loaded(load("night_sky"))).stdout


def test_a_generator_plays_its_keys_in_glsl_1():
    recipe = load("julia").animate(zoom=[(each**1.5 / 9, each % 3 / 9) for each in range(12)])
    isf = loaded(recipe)
    assert compiles_in_webgl_1(isf).returncode == 0
    assert_matches(linear(drawn(isf)), bake(recipe, SIZE, time=TIME, samples=1))
