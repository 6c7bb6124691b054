"""Exported shaders are compiled and run, and draw what numpy draws."""

import collections
import dataclasses
import re
import subprocess
import sys

import numpy as np
import op_shader
import opengl
import pytest
import random_formulas
import shaders
from baking import whole
from blenders import ROOT, needs_tools
from comparing import assert_matches, display, linear, matches
from composed import COMPOSED, FEW, slightly_changed
from sample import SAMPLE

from fractal_addon import InputError, bake, export, load, presets
from fractal_addon.backends.arrays import Program
from fractal_addon.backends.source import dialects
from fractal_addon.baker.image.job import Job
from fractal_addon.exporting.targets import FORMATS
from fractal_addon.recipes.picture import Picture

SIZE, TIME = (256, 256), 1.25
pytestmark = needs_tools


def expected(recipe, size=SIZE, **settings):
    return bake(recipe, size, time=TIME, samples=1, **settings)


@pytest.mark.parametrize("preset", presets())
def test_preset(preset, request, tmp_path):
    recipe = load(preset)
    is_slow = recipe.definition.is_marched or recipe.pattern in ("lit_nebula", "planet", "night_sky")
    size = (128, 128) if is_slow and not request.config.getoption("--full") else SIZE
    wanted, source = expected(recipe, size), export(recipe, "glsl")
    for version in opengl.PREAMBLES:
        assert_matches(shaders.glsl(source, size, TIME, version), wanted, f"{preset} in GLSL {version}")
    picture = shaders.hlsl(export(recipe, "hlsl"), size, TIME, tmp_path)
    assert_matches(picture, wanted, f"{preset} in HLSL")
    assert not matches(picture, expected(slightly_changed(recipe), size))
    wide = size[0] * 5 // 4, size[1] * 25 // 32
    shown = shaders.shadertoy(export(recipe, "shadertoy"), wide, TIME)
    assert_matches(linear(shown), expected(recipe, wide), f"{preset} in Shadertoy")


@pytest.mark.parametrize("preset", ["mandelbulb", "citadel", "radiolarian"])
def test_the_distance_function(preset, tmp_path):
    recipe, size = load(preset), (64, 64)
    u, v = np.meshgrid((np.arange(64) + 0.5) / 32 - 1, 1 - (np.arange(64) + 0.5) / 32)
    program = Program.of({"distance": Picture(recipe).distance}, ["place"])
    wanted = program.evaluate(recipe.graph_inputs() | {"place": [u.ravel(), v.ravel(), u.ravel() * 0.4]})["distance"]
    call = "NAME_distance(vec3(UV * 2.0 - 1.0, UV.x * 0.8 - 0.4))"
    glsl, godot = export(recipe, "glsl"), export(recipe, "godot")
    name = re.search(r"float (\w+)_distance\(vec3 place\)", glsl)[1]
    shown = call.replace("NAME", name)
    entry = f"vec4 slice(vec2 uv, float time) {{ return vec4({shown.replace('UV', 'uv')}); }}\n"
    fragment = (
        f"void fragment() {{ ALBEDO = vec3({shown.replace('UV * 2.0 - 1.0', 'UV.x * 2.0 - 1.0, 1.0 - UV.y * 2.0')}); }}"
    )
    for found in (
        shaders.glsl(glsl.replace(f"vec4 {name}(vec2 uv", f"vec4 {name}(in vec2 uv") + entry, size, 0, "300 es"),
        shaders.godot_as_glsl(godot[: godot.index("void fragment")] + fragment, size)(0),
        *(
            shaders.hlsl(export(recipe, each), size, 0, tmp_path, f"pixel = {call.replace('vec3', 'float3')};")
            for each in ("hlsl", "unreal")
        ),
    ):
        assert np.isclose(found[..., 0].ravel(), wanted, 0.01, 1e-5).mean() > 0.99
    assert wanted.std() > 0.01


def test_a_solid_texture_takes_a_place_in_space(tmp_path):
    recipe, size = load("marble"), (96, 96)
    sources = {name: export(recipe, name, projection="solid", block_size=2) for name in ("glsl", "hlsl")}
    entry = "vec4 slice(vec2 uv, float time) { return fractal_marble(vec3(uv * 4.0 - 2.0, 0.0), time); }\n"
    unity = "float4 unused(float2 uv, float time) { return 0; }\n"
    call = "fractal_marble_float(float3(UV.x * 4 - 2, 0, UV.y * 4 - 2), Time, pixel);"  # Unity's Y is up
    assert_matches(shaders.glsl(sources["glsl"] + entry, size, TIME), expected(recipe, size))
    assert_matches(shaders.hlsl(sources["hlsl"] + unity, size, TIME, tmp_path, call), expected(recipe, size))
    with pytest.raises(InputError, match="cannot be drawn as a solid"):
        export(load("julia"), "glsl", projection="solid")


@pytest.mark.parametrize("method", ["forward_plus", "gl_compatibility"])
def test_godot(method, chosen_presets, tmp_path):
    chosen_presets = SAMPLE if method == "forward_plus" else chosen_presets  # It compiles four times as slowly.
    rows = len(op_shader.ROWS)
    main = f"void fragment() {{ ALBEDO = vec3(verdict(int(UV.x * {rows}.0), sign(UV.y))); }}"
    jobs = {
        "ops": (f"shader_type spatial;\nrender_mode unshaded;\n{op_shader.source(dialects.GODOT)}{main}", (rows, 4))
    }
    jobs |= {name: (export(load(name), "godot"), SIZE) for name in chosen_presets}
    jobs |= {name: (export(recipe, "godot"), SIZE) for name, recipe in FEW.items()}
    jobs["last moment"] = re.sub(r"\bTIME\b", "3599.999", export(load("nebula"), "godot")), (64, 64)
    jobs["normals"] = export(load("julia"), "godot", "normal"), (64, 64)
    jobs["stone"] = export(load("stone"), "godot", projection="solid", block_size=0.5), (96, 96)
    sky = load("cloud", brightness=0)
    jobs["sky"] = export(sky, "godot_sky"), (96, 96)
    pictures = shaders.godot(jobs, TIME, method, tmp_path)
    ahead = expected(sky, (96, 96), projection="cube")[5, :, ::-1]  # OpenGL's faces are mirrored, seen from within
    assert_matches(linear(pictures.pop("sky")), ahead, f"a sky in Godot, {method}")
    assert_matches(linear(pictures.pop("last moment")), bake(load("nebula"), (64, 64), samples=1))
    assert_matches(linear(pictures.pop("normals")), expected(load("julia"), (64, 64), map="normal"))
    u, v = np.meshgrid((np.arange(96) + 0.5) / 48 - 1, 1 - (np.arange(96) + 0.5) / 48)
    upright = {"direction": [u.ravel(), u.ravel() * 0, v.ravel()], "time": TIME}  # as the card stands
    stone = Program.of(Picture(load("stone"), projection="solid").outputs, ["direction"])
    assert_matches(
        linear(pictures.pop("stone")),
        stone.evaluate(load("stone").graph_inputs() | upright)["color"].T.reshape(96, 96, 3),
    )
    assert op_shader.wrong_rows(pictures.pop("ops")[2, :, 0]) == []
    for name, picture in pictures.items():
        assert_matches(linear(picture), expected(FEW.get(name) or load(name)), f"{name} in Godot, {method}")


@pytest.mark.parametrize("language", [*opengl.PREAMBLES, "HLSL"])
def test_op_cases(language, tmp_path):
    size, dialect = (len(op_shader.ROWS), 1), dialects.HLSL if language == "HLSL" else dialects.GLSL
    verdict = f"verdict(int(uv.x * {size[0]}.0), sign(uv.y))"
    entry = f"vec4 ops(vec2 uv, float time) {{ return vec4({verdict}, 0.0, 0.0, 1.0); }}\n"
    source = op_shader.source(dialect) + dialect.spell(entry)
    if language == "HLSL":
        picture = shaders.hlsl(
            source + "void ops_float(float2 a, float b, out float4 c) { c = ops(a, b); }\n", size, 0.0, tmp_path
        )
    else:
        picture = shaders.glsl(source, size, 0.0, language)
    assert op_shader.wrong_rows(picture[0, :, 0]) == []


@pytest.mark.parametrize(
    ("preset", "changes", "settings"),
    [
        (
            "julia",
            {"power": 2.5, "inside": "magnitude", "iterations": 40, "flip": True, "pan": (0.1, 0.2), "rotation": 20},
            {},
        ),
        ("julia", {"palette": {"steps": [[0, "#ff0000"], [0.13, "#0000ff"], [0.4, "#ffffff"]]}}, {}),
        ("julia", {"palette": [[0, "#100030"], [0.13, "#30c0ff"], [0.77, "#fff0a0"]], "cutout": True}, {}),
        ("neon_dendrite", {}, {"map": "normal"}),
        ("julia", {}, {"map": "height"}),
        ("julia", {}, {"projection": "equirect"}),
        ("nebula", {}, {"projection": "equirect"}),
        ("nebula", {}, {"projection": "tile"}),
    ],
)
def test_options_maps_and_projections(preset, changes, settings):
    recipe = load(preset, **changes)
    picture, wanted = shaders.glsl(export(recipe, "glsl", **settings), SIZE, TIME), expected(recipe, **settings)
    assert_matches(picture, wanted if wanted.ndim == 3 else np.dstack([wanted] * 3))
    if "cutout" in changes:
        assert (abs(picture[..., 3] - wanted[..., 3]) < 0.01).mean() > 0.99


@pytest.mark.parametrize("preset", presets())
def test_source_has_no_dead_code(preset):
    code = re.sub(r"//.*", "", export(load(preset), "shadertoy"))
    declared = re.findall(r"\b(?:void|float|u?int|bool|[ui]?vec\d) (\w+)", code)
    uses = collections.Counter(re.findall(r"\w+", code))
    assert [name for name in declared if uses[name] < 2] == ["mainImage"]
    assert max(map(len, code.splitlines())) <= 120


@pytest.mark.parametrize(
    "title", ["*/ }\n#error x\\", "gl_Position", "3 __ wishes", "分形", "float", "a" * 5000, 'x" ]] $palette {0}']
)
def test_a_title_stays_text(title, tmp_path):
    recipe = dataclasses.replace(load("julia"), title=title)
    wanted = expected(recipe, (64, 64))
    assert_matches(shaders.glsl(export(recipe, "glsl"), (64, 64), TIME, "300 es"), wanted)
    assert_matches(shaders.hlsl(export(recipe, "hlsl"), (64, 64), TIME, tmp_path), wanted)
    assert re.search(r'(?m)^  "DESCRIPTION": "[A-Za-z0-9 ]{1,60}",$', export(recipe, "isf"))
    assert re.search(r"(?m)^<title>[A-Za-z0-9 ]{1,60}</title>$", export(recipe, "three_page"))
    for name in FORMATS.keys() - {"isf", "three_page"}:
        assert re.fullmatch(r"// [A-Za-z0-9 ]{1,60}, exported from Fractal\.", export(recipe, name).partition("\n")[0])


def test_two_pictures_share_one_shader():
    source = export(load("nebula"), "glsl") + export(load("starfield"), "glsl")
    assert_matches(shaders.glsl(source, SIZE, TIME), expected(load("nebula")))


def test_a_deep_view_is_refused():
    with pytest.raises(InputError, match="too deep for a shader"):
        export(load("mandelbrot", zoom=8), "glsl")


@pytest.mark.parametrize(
    ("preset", "changes"),
    [("starfield", {}), ("nebula", {}), ("julia", {"speed": 0.0377}), ("julia_classic", {}), ("starfield_classic", {})],
)
def test_godot_does_not_jump_when_its_time_starts_again(preset, changes):
    recipe, size = load(preset, **changes), (96, 96)
    draw = shaders.godot_as_glsl(export(recipe, "godot"), size)

    def change(before, after, **uniforms):
        return abs(display(draw(after, **uniforms)) - display(draw(before, **uniforms))).mean()

    for time in (TIME, 100):
        assert_matches(draw(time), bake(recipe, size, time=time, samples=1))
    frame, jump = 1 / 64, change(3600, 0, time_rollover=10_000)
    allowed = max(change(time, time + frame, time_rollover=3600) for time in (0, 0.4, 0.9, 1.6)) * 1.5 + jump / 100
    assert jump > allowed * 3
    for time in (3580 - frame / 2, 3590, 3600 - frame):
        assert change(time, (time + frame) % 3600) < allowed
    assert change(100 - frame, 0, time_rollover=100) < allowed


def test_two_pictures_with_one_name_are_an_error_in_hlsl(tmp_path):
    flat, sphere = (export(load("julia"), "hlsl", projection=name) for name in ("flat", "equirect"))
    assert "fractal_julia_set(" in sphere
    assert_matches(shaders.hlsl(flat + flat, (64, 64), TIME, tmp_path), expected(load("julia"), (64, 64)))
    with pytest.raises(AssertionError, match="redefinition"):
        shaders.hlsl(flat + sphere, (64, 64), TIME, tmp_path)


def test_a_turned_and_brightened_sky():
    sky = load("julia", **{"world.spin": 63, "world.tilt": 29, "world.strength": 1.7})
    source = export(sky, "glsl")
    job = Job(sky, (128, 64), time=TIME, samples=1, projection="equirect")
    assert_matches(shaders.glsl(source, job.size, TIME), whole(job))


def test_every_map_and_title_has_its_own_names(tmp_path):
    julia = load("julia")
    titles = ["分形", "星空", "Café", "Cafè", "Cafe", "Julia 一", "Julia 二"]
    pictures = [(julia, {"map": name}) for name in ("color", "height", "normal", "normal_directx")]
    pictures += [(julia, {"projection": "equirect", "map": "height"})]
    pictures += [(dataclasses.replace(julia, title=title), {}) for title in titles]
    for language in ("glsl", "hlsl"):
        sources = [export(recipe, language, **settings) for recipe, settings in pictures]
        names = [re.search(r"4 (\w+)\(\w+2 uv, float time", source)[1] for source in sources]
        assert len(set(names)) == len(names)
        assert {"fractal_julia_set", "fractal_cafe"} < set(names)
        if language == "glsl":
            picture = shaders.glsl("".join(sources[2:] + sources[:2]), (64, 64), TIME)
        else:
            call = "".join(f"{name}_float(UV, Time, pixel);" for name in [*names, names[2]])
            picture = shaders.hlsl("".join(sources), (64, 64), TIME, tmp_path, call)
        assert_matches(picture, expected(julia, (64, 64), map="normal"))


@pytest.mark.parametrize("precision", ["float", "half"])
def test_shader_graph_can_wire_every_setting(precision, tmp_path):
    changes = {"zoom": 0.25, "iterations": 40, "rotation": 30, "c": (-0.4, 0.6), "flip": True}
    source, wanted = export(load("julia"), "hlsl"), expected(load("julia", **changes), (64, 64))
    defaults = dict(re.findall(r"^static \w+ julia_set_(\w+) = (.*?);", source, re.MULTILINE))
    wired = defaults | {
        "zoom": "0.25",
        "iterations": "39.9",
        "rotation": "30",
        "c": "float2(-0.4, 0.6)",
        "flip": "true",
    }
    chain = "".join(f"NAME_with_{name}_{precision}(UV, {value}, UV);" for name, value in wired.items())
    for call in (
        f"{chain}NAME_{precision}(UV, Time, pixel);",
        f"NAME_with_all_{precision}(UV, Time, {', '.join(wired.values())}, pixel);",
    ):
        assert_matches(shaders.hlsl(source, (64, 64), TIME, tmp_path, call), wanted)


def test_unreal_gets_a_ush_whose_header_gives_its_virtual_path_and_call(tmp_path):
    source = export(load("julia", pan=(0, 0.2)), "unreal")
    assert FORMATS["unreal"].suffix == ".ush"
    assert "Engine/Shaders/Private/fractal_julia_set.ush" in source
    assert " /Engine/Private/fractal_julia_set.ush\n" in source
    call = "pixel = " + re.search(r"//     return (.*)", source)[1]
    picture = shaders.hlsl(source, (64, 64), TIME, tmp_path, call)[::-1]  # Unreal's V runs down
    assert_matches(picture, expected(load("julia", pan=(0, 0.2)), (64, 64)))


def assert_every_language_matches(recipe, label, folder, size=(96, 96)):
    wanted = expected(recipe, size)
    assert_matches(shaders.glsl(export(recipe, "glsl"), size, TIME, "300 es"), wanted, f"{label} in GLSL")
    assert_matches(shaders.hlsl(export(recipe, "hlsl"), size, TIME, folder), wanted, f"{label} in HLSL")


def test_random_formulas(request, tmp_path):
    for text, recipe in random_formulas.for_shaders(60 if request.config.getoption("--full") else 15).items():
        assert_every_language_matches(recipe, text, tmp_path)


@pytest.mark.parametrize("name", COMPOSED)
def test_formulas_transforms_and_layers(name, tmp_path):
    assert_every_language_matches(COMPOSED[name], name, tmp_path)


@pytest.mark.parametrize("formula", ["exp(z)^3*sinh(z^2) + c/z^4", "escape re(z) > 9; z^3 - c"])
def test_a_formula_that_passes_the_range_of_float32_is_clamped_there(formula):
    recipe = load("julia", formula=formula, c=(0.01, 0.3), density=2, iterations=6, rotation=10)
    job = Job(recipe, (96, 96), time=TIME, samples=1, as_shader=True)
    picture = shaders.glsl(export(recipe, "glsl"), job.size, TIME)
    assert np.isfinite(picture).all()
    assert_matches(picture, whole(job))


def test_a_pole_is_no_black_hole():
    recipe = load("julia", formula="z^16 + c/z^16", c=(0.01, 0), radius=0.2)
    assert shaders.glsl(export(recipe, "glsl", "height"), (32, 32), TIME)[..., 0].max() < 0.5


def test_the_gpu_check_needs_only_numpy_and_moderngl():
    script = ROOT / "tools/check_gpu.py"
    blocked = "import runpy, sys; sys.modules.update(dict.fromkeys(['PIL', 'pytest', 'bpy']))"
    command = [sys.executable, "-c", f"{blocked}; runpy.run_path({str(script)!r}, run_name='__main__')", "julia"]
    row = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()[-1]
    assert re.fullmatch(r"\| julia \| (99|100)\.\d+% \| [\d.]+% \| yes \| [\d.]+ \|", row)


@pytest.mark.parametrize("format", ["glsl", "godot_material"])
def test_a_projection_is_checked(format):
    with pytest.raises(InputError, match="Unknown projection"):
        export(load("julia"), format, projection="log_polar")
    assert export(load("nebula"), "glsl", projection="Equirect") == export(
        load("nebula"), "glsl", projection="equirect"
    )
