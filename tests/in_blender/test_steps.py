"""A hybrid's list of steps."""

import bpy
import numpy as np
import pytest
import stage
from addon import Layer, add_node, compat, curves, recipes, solids
from comparing import assert_differs, assert_matches

from fractal_addon import load
from fractal_addon.search.hybrids import fitted_reach

operators = bpy.ops.fractal


@pytest.fixture
def layer(monkeypatch):
    monkeypatch.setitem(solids.RESOLUTIONS, "Viewport", 24)
    monkeypatch.setitem(solids.RESOLUTIONS, "Render", 32)
    bpy.data.objects.remove(bpy.data.objects["Plane"])
    stage.add_sun()
    operators.add_solid(preset="sea_star")
    return Layer.of(bpy.context.object.active_material)


def steps_of(layer):
    """Returns each step's values, by their names without its number."""
    values = recipes.layer_recipe(layer).parameters
    found = [{name[6:]: value for name, value in values.items() if name.startswith(f"step{n}")} for n in range(1, 5)]
    return [each for each in found if each[""] != "none"]


def picture():
    return stage.render("cycles", (48, 48))


def test_steps_move_with_their_values_and_come_back(layer):
    operators.set_value(name="reach", value="0.7")
    (first, second), before = steps_of(layer), picture()
    operators.move_step(number=2, direction="UP")
    assert steps_of(layer) == [second, first]
    assert_differs(picture(), before)
    operators.add_step(kind="sponge")
    operators.move_step(number=3, direction="UP")
    assert steps_of(layer) == [second, {"": "sponge", "times": 1, "scale": 3, "swivel": 0, "lean": 0}, first]
    operators.remove_step(number=2)
    operators.move_step(number=1, direction="DOWN")
    assert steps_of(layer) == [first, second]
    assert_matches(picture(), before)


def test_keys_and_links_move_with_their_step_and_go_with_it(layer):
    pattern, scene = layer.pattern, bpy.context.scene
    operators.add_step(kind=pattern.options["step1"])
    tree = pattern.shape_node.node.id_data
    curves.write_keys(pattern.socket("step1_swivel"), "default_value", {1: 0, 11: 0.5})
    tree.links.new(add_node(tree, "ShaderNodeMath", 0.1, 0.15), pattern.socket("step1_lean"))
    operators.move_step(number=1, direction="DOWN")
    operators.move_step(number=2, direction="DOWN")
    scene.frame_set(11)
    assert pattern.taken_inputs == {"step3_swivel", "step3_lean"}
    in_the_material = [pattern.own_socket(f"step3_{name}").default_value for name in ("swivel", "lean")]
    assert in_the_material == pytest.approx([0.5, 0.25])
    operators.remove_step(number=3)
    operators.add_step(kind=pattern.options["step2"])
    assert not pattern.taken_inputs
    assert not compat.curves(tree)


def test_the_add_on_still_knows_its_own_values_after_a_move(layer):
    """Randomize keeps a chain in which the user has set a value."""
    before = steps_of(layer)
    operators.move_step(number=1, direction="DOWN")
    operators.randomize(seed=1)
    assert [each[""] for each in steps_of(layer)] != [each[""] for each in before[::-1]]


@pytest.mark.parametrize("preset", ["toadstool", "reef"])
def test_a_hybrid_is_read_with_all_its_values(preset):
    operators.add_solid(preset=preset)
    read, expected = recipes.layer_recipe(Layer.of(bpy.context.object.active_material)), load(preset).layers[0]
    names = [name for name in expected.parameters if name.startswith("step")]
    assert [read.parameters[name] for name in names] == [expected.parameters[name] for name in names]


def test_reach_follows_the_steps_until_the_user_sets_it(layer):
    operators.set_value(name="step1", value="box")
    reach = layer.pattern.value("reach")
    assert reach == fitted_reach(load("sea_star", step1="box")) > 1.2 * load("sea_star").parameters["reach"]
    operators.set_value(name="reach", value="1.5")
    operators.move_step(number=1, direction="DOWN")
    assert layer.pattern.value("reach") == 1.5


def test_a_chain_keeps_two_to_four_steps(layer):
    with pytest.raises(RuntimeError, match="from 2 to 4 steps"):
        operators.remove_step(number=1)
    with pytest.raises(RuntimeError, match="no step 3"):
        operators.move_step(number=3)
    operators.set_value(name="step4", value="bulb")
    operators.add_step(kind="star")
    assert [each[""] for each in steps_of(layer)[2:]] == ["bulb", "star"]
    with pytest.raises(RuntimeError, match="from 2 to 4 steps"):
        operators.add_step(kind="box")


def test_a_kind_of_step_gets_its_values_and_keys_back(layer):
    pattern, (star, _) = layer.pattern, steps_of(layer)
    operators.set_value(name="step1", value="bulb")
    curves.write_keys(pattern.socket("step1_power"), "default_value", {1: 3, 11: 6})
    operators.set_value(name="step1", value="box")
    curves.write_keys(pattern.socket("step1_scale"), "default_value", {1: -2, 11: -1.5})
    operators.move_step(number=1, direction="DOWN")
    operators.set_value(name="step2", value="star")
    assert (steps_of(layer)[1], pattern.taken_inputs) == (star, set())
    operators.set_value(name="step2", value="bulb")
    bpy.context.scene.frame_set(11)
    assert pattern.own_socket("step2_power").default_value == 6


def test_a_solid_with_keys_and_a_child_keeps_its_size(layer):
    solid, camera = bpy.context.object, bpy.context.scene.camera
    camera.parent = solid
    solid.keyframe_insert("scale")
    bpy.context.view_layer.update()
    size, pose = max(solid.dimensions), camera.matrix_world.copy()
    operators.set_value(name="step1", value="box")
    bpy.context.scene.frame_set(2)
    picture()
    assert max(solid.dimensions) == pytest.approx(size, 0.25)
    assert np.allclose(camera.matrix_world, pose, atol=1e-4)
