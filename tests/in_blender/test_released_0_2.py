"""The projects that 0.2.0 saved still open, render, take edits and bake.

These tests use only what a user or a script can: operators, sockets, the panels' properties and pixels.
"""

import shutil

import bpy
import pytest
import stage
from addon import MODULE
from comparing import assert_differs, assert_matches, display, is_blank, linear, matches
from projects import RELEASES, SIDE, Project, pattern_node, saved_by, select

import fractal_addon

CELLS = [
    *("Stack", "Overlays", "Lone Node", "Deep Sequence"),
    *("Animated", "Browsed", "Baked", "Projector"),
    *("Textures", "Box", "Solid", "Strip"),
]
operators = bpy.ops.fractal


@pytest.fixture(params=saved_by("0.2.0"))
def project(request, tmp_path):
    return Project(request.param, tmp_path / "project", CELLS)


def pinned(project):
    """A solid's mesh comes from numpy in a Blender with no OpenVDB, so its facets differ between builds."""
    is_same_build = project.source.name == "blender-{}.{}".format(*bpy.app.version)
    return {*CELLS, "Sky"} - (set() if is_same_build else {"Solid"})


def test_it_renders_as_it_did_and_again_after_saving(project):
    early, late = project.then(1), project.then(3)
    assert not any(matches(early[name], late[name]) for name in ("Deep Sequence", "Animated"))
    assert not any(map(is_blank, late.values()))
    project.assert_unchanged(1, pinned(project))
    project.reopen()
    pictures = project.assert_unchanged(3, pinned(project))
    assert abs(display(pictures["Solid"]) - display(late["Solid"])).mean() < 0.02


def test_the_volume_renders_as_it_did(project):
    if not stage.FULL and bpy.app.version >= (5, 0):
        pytest.skip("only with --full, as Cycles 5 is slow to start on a volume")
    bpy.context.window.scene = bpy.data.scenes["Volume"]
    bpy.context.scene.render.image_settings.file_format = "OPEN_EXR"
    now, then = (
        display(each[..., :3].reshape(6, 8, 6, 8, 3).mean((1, 3)))
        for each in (stage.render("cycles", (SIDE, SIDE)), project.stored("volume"))
    )
    assert then.max() > 0.25
    assert abs(now - then).mean() < 0.02


def test_upgrading_its_nodes_changes_no_picture(project):
    names = set(CELLS) - {"Textures", "Solid"}
    for name in names:
        select(name)
        operators.upgrade()
    project.reopen()
    project.assert_unchanged(3, names)


def test_every_kind_of_layer_takes_an_edit(project):
    for name in ("Stack", "Overlays", "Lone Node"):
        material = select(name)
        operators.select_layer(layer=1)
        if name == "Lone Node":
            pattern_node(material).fractal_julia_power = 3
        else:
            operators.remove_layer()
    select("Browsed")
    operators.swap_back()
    project.reopen()
    pictures = project.now(1)
    assert_matches(pictures["Stack"], project.baked("mandelbrot", 1, opacity=0.6))
    assert_matches(pictures["Lone Node"], project.baked("stops", 1, power=3))
    assert_matches(pictures["Browsed"], project.baked("stops", 1))
    assert (pictures["Overlays"][..., 1] > 0.49).all(), "The black paint should be gone, and the glow should stay."
    assert not is_blank(pictures["Overlays"])


def test_removing_the_animation_brings_back_the_recipe(project):
    for name in ("Animated", "Deep Sequence"):
        select(name)
        operators.remove_animation()
    assert_matches(project.now(3)["Animated"], project.baked("julia", 3))
    operators.save_recipe(filepath=str(project.folder / "deep.json"))
    saved, original = map(
        fractal_addon.load, (project.folder / "deep.json", project.source.parent / "recipes/digits.json")
    )
    assert [saved.parameters[name] for name in ("center", "zoom")] == [original.parameters["center"], 25]


def test_the_solid_follows_its_slider(project):
    select("Solid")
    shape = next(node for node in bpy.context.object.modifiers[0].node_group.nodes if node.label == "Shape")
    shape.inputs["Power"].default_value = 6
    operators.refresh()
    assert_differs(project.now(1)["Solid"], project.then(1)["Solid"])


def test_apply_scale_keeps_its_box_mapping(project):
    select("Box")
    bpy.ops.object.transform_apply(location=False, rotation=False)
    project.assert_unchanged(1, ["Box"])


def test_the_worlds_subjects_are_in_its_panorama(project):
    bpy.context.scene.fractal_target = "WORLD"
    path = project.folder / "sky.exr"
    operators.bake_to_file(filepath=str(path), width=128, height=64, samples=1, file_format="EXR32")
    for obj in bpy.context.scene.objects:
        obj.hide_render = obj.type != "CAMERA"
    stage.make_the_camera_panoramic()
    live, baked = stage.render("cycles", (128, 64)), stage.pixels(bpy.data.images.load(str(path)))
    assert live[..., :3].max() > 1
    assert_matches(live, baked)


def test_a_users_preset_is_still_in_the_gallery():
    folder = bpy.utils.user_resource("SCRIPTS", path="presets/fractal", create=True)
    shutil.copytree(RELEASES / "0.2.0/presets", folder, dirs_exist_ok=True)
    bpy.ops.preferences.addon_disable(module=MODULE)
    bpy.ops.preferences.addon_enable(module=MODULE)
    bpy.context.window_manager.fractal_preset = "own:My Rabbit"
    try:
        operators.add_material(preset="own:My Rabbit")
    finally:
        operators.delete_preset()
    bpy.context.scene.frame_set(24)
    then = linear(stage.pixels(bpy.data.images.load(str(RELEASES / "0.2.0/recipes/stops.png"))))
    assert_matches(stage.render("cycles", (SIDE, SIDE)), then)
