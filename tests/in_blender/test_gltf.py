"""The glTF exporter on live and baked materials. Without our guards it never ends, and so these tests would not."""

import faulthandler
import json
import shutil
from pathlib import Path

import bpy
import modelling
import pytest
import stage

from fractal_addon.baker import finish
from fractal_addon.blender.bake import stills
from fractal_addon.blender.material import reading


def export(folder, **options):
    for material in bpy.data.materials:
        material.fractal.width = material.fractal.height = 16
    faulthandler.dump_traceback_later(300, exit=True)
    try:
        assert bpy.ops.export_scene.gltf(filepath=str(folder / "a"), export_format="GLTF_SEPARATE", **options) == {
            "FINISHED"
        }
    finally:
        faulthandler.cancel_dump_traceback_later()
    return json.loads((folder / "a.gltf").read_text())


def wiring():
    return {
        tree.name: (
            [(node.name, tuple(node.location), getattr(node, "is_active_output", None)) for node in tree.nodes],
            sorted((link.from_node.name, link.to_node.name, link.to_socket.identifier) for link in tree.links),
        )
        for tree in bpy.data.node_groups
    }


@pytest.mark.parametrize(("preset", "style"), [("julia", "emissive"), ("newton", "inlay"), ("nebula", "decal")])
def test_a_live_material_exports_without_the_add_on(preset, style, tmp_path, monkeypatch):
    for name in ("glTF2_pre_export_callback", "glTF2_post_export_callback"):
        monkeypatch.delattr(f"bl_ext.user_default.fractal_addon.{name}")
    look = stage.add(preset)
    stage.set_option(look.shading, "style", style)
    bpy.ops.fractal.add_world()
    assert [material["name"] for material in export(tmp_path)["materials"]] == [look.owner.name]


def test_a_deep_view_exports(tmp_path):
    look = stage.add("mandelbrot")
    look.pattern.set_values(center=(0, 1), zoom=8, iterations=100)
    finish(stills.bake(look, reading.shape(look), [32]))
    assert look.pattern.still
    assert export(tmp_path)["materials"]


def test_a_baked_material_exports_its_image(tmp_path):
    stage.add_picture("julia")
    bpy.ops.fractal.bake(width=32, height=32, samples=1, file_format="PNG8")
    assert "emissiveTexture" in export(tmp_path)["materials"][0]


def test_a_released_file_exports_and_stays_as_it_was(tmp_path):
    shutil.copytree(Path(__file__).parents[1] / "released/0.1.0/blender-4.3", tmp_path / "project")
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "project/scene.blend"))
    before = wiring()
    materials = export(tmp_path)["materials"]
    assert len(materials) == 12
    assert all("Texture" in json.dumps(material) for material in materials)
    assert wiring() == before


@pytest.mark.parametrize("is_shared", [False, True])
def test_apply_modifiers_keeps_the_textures(is_shared, tmp_path):
    bpy.data.objects.remove(bpy.context.object)
    bpy.ops.mesh.primitive_cube_add()
    cube = bpy.context.object
    mesh = cube.data
    mesh.materials.append(modelling.paint("red", modelling.RED))
    if is_shared:
        modelling.twin_of(cube)
    cube.modifiers.new("Bevel", "BEVEL")
    stage.add_picture("julia")
    bpy.ops.fractal.bake_texture_set(width=32, height=32, samples=1)
    meshes = set(bpy.data.meshes)
    gltf = export(tmp_path, export_apply=True)
    shown = {
        node["name"]: gltf["materials"][gltf["meshes"][node["mesh"]]["primitives"][0]["material"]]
        for node in gltf["nodes"]
    }
    assert "emissiveTexture" in shown.pop(cube.name)
    assert [material["name"] for material in shown.values()] == ["red"] * is_shared
    assert (cube.data, set(bpy.data.meshes)) == (mesh, meshes)
