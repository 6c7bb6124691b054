"""A click in the gallery changes the selected layer where it lies."""

import bpy
import modelling
import numpy as np
import pytest
import stage
from addon import Layer, selected
from comparing import assert_differs, assert_matches

import fractal_addon

SIZE = (64, 64)
operators = bpy.ops.fractal


def click(preset):
    bpy.context.window_manager.fractal_preset = preset


def shown():
    return stage.render("cycles", SIZE)


def test_it_swaps_in_place_and_leaves_no_trail():
    material = stage.add("julia").owner
    stage.set_values(selected().stack.mapping, offset=(0.25, 0))
    nodes = len(material.node_tree.nodes)
    for preset in ("starfield", "porcelain", "mandelbrot_classic", "nebula", "brocade", "mandelbrot"):
        click(preset)
        assert material.name == fractal_addon.load(preset).title
        assert selected().stack.style == fractal_addon.load(preset).finish.get("style", "emissive")
        if fractal_addon.load(preset).glows:
            assert_matches(shown(), np.roll(stage.baked(preset, SIZE), -16, 1), preset)
    assert list(bpy.data.materials) == [material]
    assert len(material.node_tree.nodes) == nodes


def test_edits_come_back_after_browsing():
    stage.add("julia").pattern.set_values(c=(-0.4, 0.6), zoom=0.2)
    operators.set_palette(palette="forest")
    operators.add_transform(kind="twist")
    mine = shown()
    for preset in ("lava", "nebula"):
        click(preset)
    assert_differs(shown(), mine)
    operators.swap_back()
    assert_matches(shown(), mine)
    assert not operators.swap_back.poll()


def test_a_layer_keeps_its_style_and_its_repeat():
    bpy.data.objects.remove(bpy.context.object)
    bpy.ops.mesh.primitive_torus_add()
    bpy.context.object.data.materials.append(modelling.paint("red", modelling.RED))
    operators.add_layer(preset="lacquer")
    click("tricorn")
    assert (selected().stack.style, selected().name, selected().owner.name) == ("inlay", "Tricorn", "red")
    assert selected().pattern.options["seamless"]
    assert selected().pattern.value("speed") == 0


def test_it_can_be_turned_off_and_saving_a_preset_swaps_nothing():
    stage.add("julia").pattern.socket("zoom").keyframe_insert("default_value")
    before = shown()
    operators.save_preset(name="Kept")
    operators.delete_preset()
    bpy.context.window_manager.fractal_swaps = False
    click("nebula")
    bpy.context.window_manager.fractal_swaps = True
    assert_matches(shown(), before)


@pytest.mark.parametrize("preset", ["copper_relief", "porcelain", "lacquer"])
def test_a_lamp_lights_a_finished_preset(preset):
    stage.add(preset)
    assert shown()[..., :3].max() == 0
    stage.add_sun((0.3, 0, 0))
    assert shown()[..., :3].std() > 0.03


def test_a_recipe_holds_its_mapping_and_finish(tmp_path):
    stage.add("porcelain")
    stage.add_sun((0.3, 0, 0))
    operators.save_recipe(filepath=str(tmp_path / "fitted.json"))
    assert not fractal_addon.load(tmp_path / "fitted.json").mapping
    stage.set_option(selected().stack.mapping, "coordinates", "box")
    stage.set_values(selected().stack.mapping, tiling=(3, 2))
    stage.set_values(selected().stack.finish, metallic=0.7, sheen=0.5)
    mine = shown()
    operators.save_recipe(filepath=str(tmp_path / "mine.json"))
    stage.add(str(tmp_path / "mine.json"))
    assert_matches(shown(), mine)


def test_displacement_moves_the_surface():
    stage.add("mandelbrot").pattern.set_values(iterations=20)
    camera = bpy.context.scene.camera
    camera.location, camera.rotation_euler = (0, -5, 0), (np.pi / 2, 0, 0)
    bpy.context.scene.render.film_transparent = True
    stage.set_option(selected().stack.finish, "displace", True)
    stage.set_values(selected().stack.finish, displacement=0.5)
    operators.subdivide()
    bpy.context.object.modifiers[0].render_levels = 6
    assert np.flatnonzero(shown()[..., 3].any(1))[0] == 16
    stage.set_option(selected().stack.finish, "displace", False)
    assert not shown()[:31, :, 3].any()


def test_animation_comes_back_too():
    stage.add("julia").pattern.set_values(iterations=40, zoom=0.5)
    bpy.context.scene.frame_end = 12
    for kind in ("LOOP", "ZOOM"):
        operators.animate(kind=kind)
    bpy.context.scene.frame_set(9)
    mine = shown()
    bpy.context.scene.frame_set(2)
    for preset in ("nebula", "lava"):
        click(preset)
        assert not operators.remove_animation.poll()
    operators.swap_back()
    bpy.context.scene.frame_set(9)
    assert_matches(shown(), mine)
    operators.remove_animation()
    assert selected().pattern.value("zoom") == 0.5


def test_a_layer_that_the_users_node_feeds_comes_back():
    pattern = stage.add("julia").pattern
    pattern.set_values(c=(-0.4, 0.6), iterations=40)
    radius = selected().tree.nodes.new("ShaderNodeValue").outputs[0]
    radius.default_value = 0.8
    selected().tree.links.new(radius, pattern.socket("radius"))
    click("mandelbrot")
    assert_matches(shown(), stage.baked("mandelbrot", SIZE, radius=0.8))
    operators.swap_back()
    assert_matches(shown(), stage.baked("julia", SIZE, c=(-0.4, 0.6), iterations=40, radius=0.8))


@pytest.mark.parametrize("add", [operators.add_layer, operators.stack_layer], ids=["add", "stack"])
def test_picking_a_preset_and_adding_it_leaves_the_selected_layer(add):
    stage.add("mandelbrot")
    click("phoenix")
    add(preset="phoenix")
    assert [each.pattern.kind_name for each in Layer.all_in(selected().owner)] == ["mandelbrot", "julia"]


def test_a_ball_stays_round_and_a_stack_does_not_pile_up(saved):
    bpy.data.objects.remove(bpy.context.object)
    bpy.ops.mesh.primitive_uv_sphere_add()
    stage.add("mandelbrot")
    mine = shown()
    two = saved(fractal_addon.load("nebula").with_layer(fractal_addon.load("phoenix")))
    for preset, count in (("starfield_classic", 1), (two, 2), (two, 2)):
        operators.swap_preset(preset=preset)
        assert len(selected().stack.layers) == count
    operators.swap_back()
    assert_matches(shown(), mine)
    assert len(selected().stack.layers) == 1


def test_subdividing_keeps_a_cylinders_shape():
    bpy.data.objects.remove(bpy.context.object)
    bpy.ops.mesh.primitive_cylinder_add(radius=0.05, depth=0.1)
    bpy.ops.object.shade_smooth()
    stage.set_option(stage.add("jade").stack.finish, "displace", True)
    operators.subdivide()
    assert bpy.context.object.modifiers[0].subdivision_type == "SIMPLE"
    assert selected().stack.finish.value("displacement") == 0.0025


def test_turning_to_another_kind_swaps_nothing():
    manager, look = bpy.context.window_manager, stage.add("julia")
    manager.fractal_kind = "Skies"
    assert manager.fractal_preset == manager.fractal_thumbnail == "nebula"
    assert look.pattern.kind_name == "julia"
    manager.fractal_thumbnail = "veil"
    assert selected().pattern.kind_name == "nebula"
