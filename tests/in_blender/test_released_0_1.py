"""The projects that 0.1.0 saved still open, render, take edits and bake.

These tests use only what a user or a script can: operators, sockets, the panels' properties and pixels.
"""

import shutil
from decimal import Decimal

import bpy
import numpy as np
import pytest
import stage
from addon import MODULE, stills
from comparing import assert_differs, assert_matches, linear, matches
from projects import RELEASES, SIDE, Project, pattern_node, saved_by, select

import fractal_addon

CARDS = [
    *("Keys", "Loop", "Morph", "Zoom"),
    *("Baked", "Sequence", "Strip", "Covering"),
    *("Own Nodes", "Newton", "Stars", "Digits"),
]
# The stored picture of Digits has wrong colours, so it is not pinned.
PINNED = [*CARDS[:-1], "Sky"]
BAKE = {"width": SIDE, "height": SIDE, "samples": 1}


@pytest.fixture(params=saved_by("0.1.0"))
def project(request, tmp_path, monkeypatch):
    monkeypatch.setattr(stills, "SIDES", (5 * SIDE,))  # The first render of each test bakes Digits.
    return Project(request.param, tmp_path / "project", CARDS)


def test_it_renders_as_it_did_and_again_after_saving(project):
    early, late = project.then(1), project.then(3)
    assert not any(matches(early[name], late[name]) for name in ("Keys", "Loop", "Morph", "Zoom", "Sequence"))
    assert not any(matches(np.zeros_like(early[name]), early[name]) for name in PINNED)
    project.assert_unchanged(1, PINNED)
    project.reopen()
    project.assert_unchanged(3, PINNED)


def test_values_options_and_palettes_change_and_keys_and_drivers_stay(project):
    pattern = pattern_node(select("Keys"))
    pattern.inputs["Density"].default_value = 3
    pattern.fractal_julia_power = 3
    bpy.ops.fractal.set_palette(palette="ember")
    select("Strip")
    bpy.ops.fractal.set_palette(palette="neon")
    project.reopen()
    pictures = project.now(3)
    changes = {"density": 3, "power": 3, "palette": "ember", "zoom": 0.2, "rotation": 30}
    assert_matches(pictures["Keys"], project.baked("julia", 3, **changes))
    assert_matches(pictures["Strip"], project.baked("julia", 3, palette="neon"))
    project.assert_unchanged(3, set(PINNED) - {"Keys", "Strip"})


def test_an_old_material_takes_a_formula_a_transform_and_a_layer(project):
    select("Keys")
    bpy.ops.fractal.set_formula(formula="z^2 + c + k*z/9")
    bpy.ops.fractal.add_transform(kind="twist")
    bpy.ops.fractal.stack_layer(preset=str(project.source.parent / "recipes/mandelbrot.json"))
    project.reopen()
    old, added = (
        fractal_addon.load(project.source.parent / f"recipes/{name}.json") for name in ("julia", "mandelbrot")
    )
    recipe = old.replace(formula="z^2 + c + k*z/9", zoom=0.2, rotation=30).with_layer(added, blend="screen")
    expected = fractal_addon.bake(recipe.replace(transforms="twist"), (SIDE, SIDE), time=3 / 24, samples=1)
    assert_matches(project.now(3)["Keys"], expected)
    project.assert_unchanged(3, set(PINNED) - {"Keys"})


def test_the_users_nodes_outlast_an_option(project):
    material = select("Own Nodes")
    pattern_node(material).fractal_julia_power = 3
    material.node_tree.nodes["My Radius"].outputs[0].default_value = 1.1
    assert_matches(project.now(3)["Own Nodes"], 1 - project.baked("julia", 3, power=3, radius=1.1))


def test_animating_again_replaces_the_animation(project):
    bpy.context.scene.frame_end = 7
    for name in ("Loop", "Morph", "Zoom"):
        select(name)
        bpy.ops.fractal.animate(kind=name.upper())
    first, middle, after = project.now(1), project.now(5), project.now(8)
    for name in ("Loop", "Morph"):
        assert_matches(first[name], project.then(1)[name])
        assert_matches(after[name], first[name])
        assert_differs(middle[name], first[name])
    assert_matches(project.now(7)["Zoom"], project.baked("mandelbrot", 7))
    assert_differs(middle["Zoom"], project.baked("mandelbrot", 5))


def test_removing_an_animation_brings_back_the_recipe(project):
    recipes = {"Loop": "julia", "Morph": "julia", "Zoom": "mandelbrot", "Sequence": "mandelbrot"}
    for name in recipes:
        select(name)
        bpy.ops.fractal.remove_animation()
    pictures = project.now(3)
    for name, recipe in recipes.items():
        assert_matches(pictures[name], project.baked(recipe, 3))


def test_bakes_show_the_same_pictures(project):
    names = ["Keys", "Loop", "Morph", "Zoom", "Baked", "Strip", "Covering", "Newton", "Stars"]
    bpy.context.scene.frame_set(1)
    for name in names:
        material = select(name)
        bpy.ops.fractal.bake(**BAKE)
        assert pattern_node(material).fractal_show == "BAKED"
    for name in ("Keys", "Sequence"):
        select(name)
        bpy.ops.fractal.bake_sequence(**BAKE)
    project.reopen()
    project.assert_unchanged(1, PINNED)
    project.assert_unchanged(3, ["Keys", "Sequence"])


def test_a_stored_bake_and_sequence_switch_to_live_and_back(project):
    materials = [select(name) for name in ("Baked", "Sequence")]
    assert [pattern_node(material).fractal_show for material in materials] == ["BAKED"] * 2
    for show in ("LIVE", "BAKED"):
        for material in materials:
            pattern_node(material).fractal_show = show
        project.assert_unchanged(1, ["Baked"])
        project.assert_unchanged(3, ["Sequence"])


def test_the_covered_material_comes_back(project):
    select("Covering")
    project.reopen()
    bpy.ops.fractal.restore_materials()
    np.testing.assert_allclose(project.now(1)["Covering"][SIDE // 2, SIDE // 2, :3], (0, 0.5, 0), atol=1e-3)


def test_the_world_takes_an_edit_and_bakes(project):
    bpy.context.scene.fractal_target = "WORLD"
    world = bpy.context.scene.world
    pattern_node(world).inputs["Seed"].default_value = 8
    assert_differs(project.now(1)["Sky"], project.then(1)["Sky"])
    bpy.ops.fractal.bake(width=64, height=32, samples=1)
    (image,) = (node.image for node in world.node_tree.nodes if node.type == "TEX_ENVIRONMENT")
    recipe = fractal_addon.load(project.source.parent / "recipes/nebula.json", seed=8)
    expected = fractal_addon.bake(recipe, (64, 32), time=1 / 24, samples=1, projection="equirect")
    assert_matches(stage.pixels(image), expected)


def test_a_deep_view_keeps_every_digit(project):
    select("Digits")
    bpy.ops.fractal.save_recipe(filepath=str(project.folder / "deep.json"))
    recipe = fractal_addon.load(project.folder / "deep.json")
    assert recipe.parameters["center"][1] == Decimal("1.0000000000000000000000000271828182845904")
    counts = np.load(project.source.parent / "recipes/digits.npy")
    assert np.array_equal(fractal_addon.bake(recipe, (SIDE, SIDE), "iterations"), counts)
    bpy.ops.fractal.bake(**BAKE)
    assert_matches(project.now(1)["Digits"], project.baked("digits", 1))


def test_a_users_preset_is_still_in_the_gallery():
    release = RELEASES / "0.1.0"
    old_folder = bpy.utils.extension_path_user(MODULE, path="presets")
    shutil.copytree(release / "presets", old_folder, dirs_exist_ok=True)
    bpy.ops.preferences.addon_disable(module=MODULE)
    bpy.ops.preferences.addon_enable(module=MODULE)
    bpy.context.window_manager.fractal_preset = "own:My Rabbit"
    try:
        bpy.ops.fractal.add_material(preset="own:My Rabbit")
    finally:
        bpy.ops.fractal.delete_preset()
        shutil.rmtree(old_folder, ignore_errors=True)  # Other files' tests share this Blender's folders.
    bpy.context.scene.frame_set(24)
    then = linear(stage.pixels(bpy.data.images.load(str(release / "recipes/stops.png"))))
    assert_matches(stage.render("cycles", (SIDE, SIDE)), then)
