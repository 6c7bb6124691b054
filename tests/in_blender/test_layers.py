"""Stacks of layers, made as the sidebar makes them."""

import bpy
import modelling
import numpy as np
import pytest
import stage
from addon import Layer, compat, recipes, selected, stills
from comparing import assert_differs, assert_matches, display

import fractal_addon
from fractal_addon import load
from fractal_addon.surface.blend_modes import MODES

SIZE = (96, 96)
RABBIT = load("julia", c=(-0.12, 0.75), iterations=20, mask_level=8, density=2, inside_color="#3060a0")
BULB = load("mandelbrot", iterations=20, center=(-0.3, 0.2), mask_level=6, density=2)
operators = bpy.ops.fractal


def baked(recipe, time=0, size=SIZE):
    return fractal_addon.bake(recipe, size, time=time, samples=1)


def shown(engine="cycles"):
    return stage.render(engine, SIZE)


def two_layers(saved):
    stage.add(saved(BULB))
    operators.stack_layer(preset=saved(RABBIT))
    return BULB.with_layer(RABBIT, blend="screen")


def test_a_julia_set_over_a_nebula(saved, engine):
    stage.add("nebula")
    operators.stack_layer(preset=saved(RABBIT))
    stage.set_option(selected().blend, "blend", "normal")
    stage.set_option(selected().blend, "layer_mask", "own")
    stage.set_values(selected().blend, opacity=0.8)
    bpy.context.scene.frame_set(30)
    recipe = load("nebula").with_layer(RABBIT, layer_mask="own", opacity=0.8)
    assert recipes.snapshot(selected().stack).recipe == recipe
    assert not any(each.pattern.description.is_baked for each in selected().stack.layers)
    assert_matches(shown(engine), baked(recipe, 30 / 24), f"a Julia set over a nebula in {engine}")


def test_every_mode_and_mask(saved):
    recipe = two_layers(saved)
    changes = [{"blend": mode} for mode in MODES]
    changes += [{"layer_mask": "below"}, {"layer_mask_by": "brightness"}, {"layer_mask": "above"}, {"visible": False}]
    for change in changes:
        stage.set_option(selected().blend, *next(iter(change.items())))
        recipe = recipe.replace(**{f"2.{name}": value for name, value in change.items()})
        assert_matches(shown(), baked(recipe), str(change))


def test_moving_and_removing_keep_the_users_nodes_and_leave_nothing_behind(saved):
    tree = stage.add(saved(BULB)).tree
    invert, color = tree.nodes.new("ShaderNodeInvert"), selected().stack.finish.socket("color")
    tree.links.new(color.links[0].from_socket, invert.inputs["Color"])
    tree.links.new(invert.outputs[0], color)
    counts = len(tree.nodes), len(tree.links), len(tree.animation_data.drivers)
    operators.stack_layer(preset=saved(RABBIT))
    stage.set_option(selected().blend, "blend", "multiply")
    operators.move_layer(direction="DOWN")
    assert_matches(shown(), 1 - baked(RABBIT.with_layer(BULB, blend="multiply")))
    operators.move_layer(direction="UP")
    assert_matches(shown(), 1 - baked(BULB.with_layer(RABBIT, blend="multiply")))
    operators.select_layer(layer=1)
    operators.remove_layer()
    assert_matches(shown(), 1 - baked(RABBIT))
    assert (len(tree.nodes), len(tree.links), len(tree.animation_data.drivers)) == counts


def test_a_stack_bakes_exports_and_comes_back(saved, tmp_path):
    recipe = two_layers(saved).replace(kaleidoscope=5, kaleidoscope_angle=20)
    operators.add_transform(kind="kaleidoscope")
    selected().pattern.set_values(kaleidoscope=5, kaleidoscope_angle=20)
    for frame, opacity in ((0, 1), (24, 0.25)):
        selected().blend.socket("opacity").default_value = opacity
        selected().blend.socket("opacity").keyframe_insert("default_value", frame=frame)
    bpy.context.scene.frame_set(24)
    modelling.reopen(tmp_path)
    expected = baked(recipe.replace(**{"2.opacity": 0.25}), 1)
    assert_matches(shown(), expected)

    operators.save_recipe(filepath=str(tmp_path / "stack.json"))
    assert_matches(baked(load(tmp_path / "stack.json"), 1), expected)
    assert_matches(baked(load(tmp_path / "stack.json"), 1 / 24), baked(recipe, 1 / 24))
    operators.export_shader(language="glsl", filepath=str(tmp_path / "a.glsl"))
    assert "layer2_opacity_is_keyed = true;" in (tmp_path / "a.glsl").read_text()
    operators.bake(width=SIZE[0], height=SIZE[1], samples=1)
    assert_matches(stage.pixels(selected().stack.baked_image()), expected)
    stage.add(str(tmp_path / "stack.json"))
    assert all(each.pattern.node.fractal_shares_transforms for each in selected().stack.layers)
    assert_matches(shown(), expected)
    operators.bake_texture_set(width=SIZE[0], height=SIZE[1], samples=1)
    assert selected() is None
    assert_matches(shown(), expected)


def test_a_layer_can_have_its_own_transforms(saved):
    recipe = two_layers(saved).replace(twist=120)
    operators.add_transform(kind="twist")
    assert_matches(shown(), baked(recipe))
    selected().pattern.node.fractal_shares_transforms = False
    assert_matches(shown(), baked(recipe))
    selected().pattern.set_values(twist=-200)
    assert_matches(shown(), baked(recipe.replace(**{"2.twist": -200})))
    selected().pattern.node.fractal_shares_transforms = True
    operators.select_layer(layer=1)
    operators.remove_layer()
    assert_matches(shown(), baked(RABBIT.replace(twist=120)))


def test_a_loop_closes_in_every_layer(saved):
    scene = bpy.context.scene
    scene.frame_start, scene.frame_end = 1, 12
    stage.add("julia_classic")
    operators.stack_layer(preset="starfield")
    operators.stack_layer(preset=saved(RABBIT))
    operators.add_transform(kind="droste")
    operators.animate(kind="LOOP")
    pictures = {}
    for frame in (1, 5, 13):
        scene.frame_set(frame)
        pictures[frame] = shown()
    assert_matches(pictures[13], pictures[1])
    assert_differs(pictures[5], pictures[1])
    scene.frame_set(5)
    operators.bake(width=SIZE[0], height=SIZE[1], samples=1)
    assert_matches(stage.pixels(selected().stack.baked_image()), pictures[5])
    operators.remove_animation()
    assert not compat.curves(selected().tree)


def test_relief_follows_the_stack(saved):
    recipe = two_layers(saved)
    stage.set_option(selected().stack.finish, "style", "relief")
    selected().tree.links.new(selected().stack.result("surface"), selected().tree.get_output_node("ALL").inputs[0])
    surface = fractal_addon.bake(recipe, SIZE, "surface", samples=1)
    assert (abs(shown()[..., :3] - surface)[surface > 0] < 0.01).mean() > 0.98 > surface[..., :2].std() > 0.05


def test_a_deep_layer_is_baked_and_the_other_stays_live(saved, monkeypatch):
    monkeypatch.setattr(stills, "SIDES", (320,))
    deep = load("mandelbrot", center=(0, 1), zoom=9, iterations=100)
    stage.add(saved(deep))
    operators.stack_layer(preset=saved(RABBIT))
    assert [bool(each.pattern.description.is_baked) for each in selected().stack.layers] == [True, False]
    expected = baked(deep.with_layer(RABBIT, blend="screen"))
    assert np.median(abs(display(shown()) - display(expected)).max(-1)) < 2 / 255


def test_eight_heavy_layers_draw(saved, engine, monkeypatch):
    """Blender 4 must bake some of them."""
    monkeypatch.setattr(stills, "SIDES", (320,))
    bpy.context.scene.frame_start = bpy.context.scene.frame_end = 0
    bpy.context.scene.render.resolution_x = bpy.context.scene.render.resolution_y = 256
    recipe = load("nebula")
    for index in range(7):
        layer = (
            load("starfield") if index == 3 else RABBIT.replace(iterations=150, rotation=index * 40, lighting="relief")
        )
        recipe = recipe.with_layer(layer, blend="screen", opacity=0.3)
    stage.add(saved(recipe))
    if not compat.HAS_ZONES:
        assert 0 < sum(bool(each.pattern.description.is_baked) for each in selected().stack.layers) < 8
    assert np.median(abs(display(shown(engine)) - display(baked(recipe))).max(-1)) < 2 / 255
    with pytest.raises(RuntimeError, match="8 layers at most"):
        operators.stack_layer(preset="julia")


def test_a_pattern_node_of_the_users_does_not_take_over(saved):
    ours = stage.add(saved(RABBIT)).pattern.node
    other = stage.add("nebula").pattern.node.node_tree
    bpy.context.object.active_material = next(each for each in bpy.data.materials if each.node_tree == ours.id_data)
    own = bpy.data.materials.new("mine")
    for tree in (ours.id_data, compat.node_tree(own)):
        added = tree.nodes.new("ShaderNodeGroup")
        added.node_tree = other
        tree.links.new(added.outputs["Mask"], tree.get_output_node("ALL").inputs[0])
    assert selected().pattern.node == ours
    assert Layer.of(own) is None


def test_a_world_of_two_layers(saved, tmp_path):
    bpy.data.objects.remove(bpy.context.object)
    stage.make_the_camera_panoramic()
    operators.add_world(preset="nebula")
    operators.stack_layer(preset=saved(RABBIT))
    operators.add_transform(kind="kaleidoscope")
    operators.bake_to_file(filepath=str(tmp_path / "sky.npy"), height=64, samples=1)
    assert_matches(stage.render("cycles", (128, 64)), np.load(tmp_path / "sky.npy"))


def test_the_users_nodes_between_layers_stay(saved):
    two_layers(saved)
    tree, socket = selected().tree, selected().blend.socket("color")
    invert = tree.nodes.new("ShaderNodeInvert")
    tree.links.new(selected().color, invert.inputs["Color"])
    tree.links.new(invert.outputs[0], socket)
    stage.set_option(selected().blend, "blend", "multiply")
    expected = baked(BULB) * (1 - baked(RABBIT))
    assert_matches(shown(), expected)
    operators.move_layer(direction="DOWN")
    assert_matches(shown(), expected)


@pytest.mark.parametrize("role", ["blend", "pattern"])
def test_moving_a_layer_mends_a_deleted_node(saved, role):
    recipe = two_layers(saved)
    operators.stack_layer(preset="starfield")
    selected().tree.nodes.remove(getattr(selected(), role).node)
    operators.move_layer(direction="UP")
    if role == "blend":
        operators.remove_layer()
    assert recipes.snapshot(selected().stack).recipe == recipe
    assert_matches(shown(), baked(recipe))


def test_transforms_keep_their_keys_when_a_layer_leaves_and_joins(saved):
    recipe = two_layers(saved)
    operators.add_transform(kind="twist")
    for frame, angle in ((0, 0), (24, np.pi)):
        selected().pattern.socket("twist").default_value = angle
        selected().pattern.socket("twist").keyframe_insert("default_value", frame=frame)
    selected().pattern.node.fractal_shares_transforms = False
    operators.add_transform(kind="mirror")
    for is_shared in (True, False):
        selected().pattern.node.fractal_shares_transforms = is_shared
    bpy.context.scene.frame_set(12)
    assert_matches(shown(), baked(recipe.replace(twist=90, **{"2.mirror": 3}), 0.5))


def test_a_spiral_loops_after_the_layer_that_looped_it_has_gone(saved):
    two_layers(saved)
    operators.add_transform(kind="droste")
    operators.animate(kind="LOOP")
    operators.remove_layer()
    bpy.context.scene.frame_end = 12
    operators.animate(kind="LOOP")
    bpy.context.scene.frame_set(1)
    first = shown()
    bpy.context.scene.frame_set(13)
    assert_matches(shown(), first)
    operators.remove_animation()
    assert not compat.curves(selected().tree)


def test_a_refused_loop_names_its_layer_and_changes_nothing(saved):
    two_layers(saved)
    selected().stack.layers[0].pattern.socket("speed").keyframe_insert("default_value")
    with pytest.raises(RuntimeError, match=r"'Speed' of 'Mandelbrot Set'"):
        operators.animate(kind="LOOP")
    assert len(compat.curves(selected().tree)) == 1


@pytest.mark.blender_4  # Its Cycles renders black once its stack is full.
def test_a_stack_of_many_skies_fits_in_cycles():
    stage.add("nebula")
    for preset in ("galaxy", "globular", "sun"):
        operators.stack_layer(preset=preset)
    operators.move_layer(direction="DOWN")
    assert_matches(shown(), baked(recipes.snapshot(selected().stack).recipe), "four skies")


def test_the_user_may_feed_a_sky_from_the_one_above_it():
    stars, galaxy = stage.add("galaxy").stack.layers
    before = shown()
    stars.tree.links.new(galaxy.pattern.output("mask"), stars.pattern.socket("brightness"))
    bpy.context.view_layer.update()
    assert all(link.is_valid for link in stars.tree.links)
    assert 0.5 < shown()[..., :3].mean() / before[..., :3].mean() < 1
