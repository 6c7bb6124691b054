"""Texture sets on a mesh's own UVs, out through glTF and back."""

import os
import shutil
from pathlib import Path

import bpy
import pytest
import stage
from comparing import display


def monkey():
    bpy.data.objects.remove(bpy.context.object)
    bpy.ops.mesh.primitive_monkey_add(size=1.4, rotation=(-1.3, 0.3, 0))
    bpy.ops.object.shade_smooth()


@pytest.mark.parametrize(
    ("preset", "coordinates", "style"),
    [
        ("julia", "UV", "emissive"),
        ("julia", "object", "relief"),
        ("mandelbrot", "screen", "decal"),
        ("mandelbrot", "box", "lit"),
        ("mandelbrot", "UV", "inlay"),
        ("nebula", "sphere", "emissive"),
    ],
)
def test_the_exported_gltf_renders_like_the_live_material(preset, coordinates, style, tmp_path):
    monkey()
    scene = bpy.context.scene
    scene.cycles.samples, scene.cycles.filter_width, scene.render.film_transparent = 32, 1.5, True
    stage.add_sun((0.5, 0.3, 0))
    look = stage.add_picture(preset)
    stage.set_option(look.stack.mapping, "coordinates", coordinates)
    stage.set_option(look.stack.finish, "style", style)
    stage.set_values(look.stack.mapping, tiling=(1.5, 1.5), offset=(-0.2, -0.25))
    if preset != "nebula":
        stage.set_values(look.pattern, iterations=40, offset=0.15)
        stage.shorten(look.pattern)
    live = stage.render("cycles")

    assert bpy.ops.fractal.bake_texture_set(width=1024, height=1024, samples=1) == {"FINISHED"}
    assert look.owner.users
    assert {node.label for node in bpy.context.object.active_material.node_tree.nodes} >= {
        "Color",
        "Emission",
        "Alpha",
        "Height",
        "Normal",
    }
    path = tmp_path / f"{coordinates} {style}.glb"
    bpy.ops.export_scene.gltf(filepath=str(path), use_selection=True, export_tangents=False)
    if kept := os.environ.get("FRACTAL_GLTF_FOLDER"):  # The validator runs outside Blender.
        shutil.copy(path, Path(kept))
    bpy.data.objects.remove(bpy.context.object)
    bpy.ops.import_scene.gltf(filepath=str(path))
    again = stage.render("cycles")
    on_mesh = (live[..., 3] > 0.5) | (again[..., 3] > 0.5)
    error = abs(display(again) - display(live))[on_mesh].mean() * 255
    print(f"measured glTF of {preset}, {coordinates}, {style}: mean error {error:.2f}/255")
    assert display(live)[on_mesh].std(0).max() > 0.05
    assert error < 4
