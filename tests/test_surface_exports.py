"""Tests whole materials as text: the functions for other engines, Godot's resource, and users' text."""

import dataclasses

import numpy as np
import pytest
import shaders
from blenders import needs_tools
from comparing import assert_matches
from opengl import PREAMBLES

from fractal_addon import InputError, export, load
from fractal_addon.backends.arrays import Program
from fractal_addon.exporting import godot
from fractal_addon.exporting.materials import Material, MaterialShader
from fractal_addon.exporting.targets import FORMATS
from fractal_addon.graph import Vector
from fractal_addon.parameters.kinds import Angle

SIDE = 96
WHOLE = [name for name, each in FORMATS.items() if each.write_material]
# Each call stands a card upright, facing Blender's -Y, as the engine would have imported it.
CALLS = {
    "unity_surface": (
        "NAME_float(float3(-P.x, P.y, 0), float3(0, 0, 1), UV, UV, float4x4(1,0,0,0, 0,1,0,0, 0,0,1,0, 0,0,0,1), Time",
        "float3(-normal.x, -normal.z, normal.y)",
    ),
    "unreal_surface": (
        "NAME(float3(P.x, 0, P.y) * 100, float3(0, 1, 0), float2(UV.x, 1 - UV.y), UV, float3(1, 0, 0), "
        "float3(0, 1, 0), float3(0, 0, 1), float3(0, 0, 0), Time",
        "normal * float3(1, -1, 1)",
    ),
}


def as_in_the_graph(setting):
    return np.radians(setting.value) if isinstance(setting.parameter, Angle) else setting.value


def on_the_card(shader):
    u, v = (each.ravel() for each in np.meshgrid((np.arange(SIDE) + 0.5) / SIDE, 1 - (np.arange(SIDE) + 0.5) / SIDE))
    values = {each.node.attr: as_in_the_graph(each) for each in shader.settings} | {"time": 1.0}
    values |= {
        "local": [u * 2 - 1, u * 0, v * 2 - 1],
        "uv": u + 1j * v,
        "world_normal": (0, -1, 0),
        "origin": (0, 0, 0),
    }
    values |= {"axis_x": (1, 0, 0), "axis_y": (0, 1, 0), "axis_z": (0, 0, 1), "window": 0j}
    values |= {"local_dx": (2, 0, 0), "local_dy": (0, 0, 2), "uv_dx": 1 + 0j, "uv_dy": 1j}
    outputs = dict(zip(shader.graph.output_names, shader.graph.outputs, strict=True))
    found = Program.of({name: Vector(outputs[name]) for name in ("base_color", "normal")}, ["local", "uv"]).evaluate(
        values
    )
    return {name: np.broadcast_to(each.T, (SIDE * SIDE, 3)).reshape(SIDE, SIDE, 3) for name, each in found.items()}


@needs_tools
@pytest.mark.parametrize("format", CALLS)
@pytest.mark.parametrize(
    ("preset", "coordinates"), [("copper_relief", "UV"), ("copper_relief", "box"), ("marble", "solid")]
)
def test_the_function_gives_the_surface_on_the_engines_axes(format, preset, coordinates, tmp_path):
    recipe = load(preset).replace(**{"mapping.coordinates": coordinates})
    shader, (call, normal) = MaterialShader(Material.of(recipe)), CALLS[format]
    source = export(recipe, format) + "float4 unused(float2 uv, float time) { return 0; }\n"
    start = "float2 P = UV * 2 - 1; float3 color, normal, light; float metal, rough, alpha; "
    start += call.replace("NAME", f"{shader.slug}_surface") + ", color, metal, rough, normal, light, alpha); "
    wanted = on_the_card(shader)
    found = shaders.hlsl(source, (SIDE, SIDE), 1.0, tmp_path, f"{start} pixel = float4(color, 1);")
    assert_matches(found, wanted["base_color"])
    if preset == "copper_relief":
        found = shaders.hlsl(source, (SIDE, SIDE), 1.0, tmp_path, f"{start} pixel = float4({normal} * 0.5 + 0.5, 1);")
        assert_matches(found, wanted["normal"] * 0.5 + 0.5)


@pytest.mark.parametrize("format", WHOLE)
def test_a_title_and_a_formula_stay_text(format):
    hostile = '</script>`${evil()}`*/"]\n[evil'
    source = export(dataclasses.replace(load("julia", formula="z^2 + c"), title=hostile), format)
    assert "script evil evil" in source
    assert not any(part in source for part in ("evil()", "[evil", "`${evil"))


def test_a_files_name_stays_text_in_the_resource():
    resource = godot.material_resource(MaterialShader(Material.of(load("julia"))), 'a "b".gdshader')
    assert r'path="a \"b\".gdshader"' in resource


def test_a_sky_is_sent_to_its_own_format():
    with pytest.raises(InputError, match="export godot_sky"):
        export(load("starfield"), "godot_material", projection="equirect")


@needs_tools
def test_every_pattern_compiles_as_a_material(chosen_presets):
    varyings = "in vec3 fractal_place; in vec2 fractal_uv; in mat4 fractal_model; in vec4 fractal_clip; out vec4 pixel;"
    main = "void main() { pixel.rgb = fractal_surface(fractal_place).normal; }"
    for preset in chosen_presets:
        source = export(load(preset), "three", projection="flat").split("`")[1]
        shaders.validate(f"{PREAMBLES['300 es']}{varyings}\n{source}{main}")


def test_a_subjects_place_is_not_taken_for_the_coordinate_in_osl():
    body = export(load("warp"), "osl").partition("{ {")[2]
    assert "- Place)" in body
