"""On Blender 5, a material whose loops would be too slow is baked, and shows the same picture."""

import bpy
import pytest
import stage
from addon import compat, selected
from comparing import display

import fractal_addon
from fractal_addon.backends.nodes.groups import iteration_cost
from fractal_addon.backends.nodes.limits import MATERIAL_EVALUATIONS

with_zones = pytest.mark.skipif(not compat.HAS_ZONES, reason="Blender 4 has limits of its own")
SIZE = (96, 96)


def baked_layers():
    stack = selected().stack
    return [layer.pattern.description.is_baked for layer in stack.layers]


@with_zones
def test_a_slow_loop_is_baked_and_is_live_again_with_fewer_iterations():
    stage.set_values(stage.add_picture("mandelbrot").pattern, iterations=3000)
    picture = stage.render("cycles", SIZE)
    assert baked_layers() == [True]
    expected = stage.baked("mandelbrot", SIZE, iterations=3000)
    assert abs(display(picture) - display(expected))[..., :3].mean() < 0.01

    stack = selected().stack
    stage.set_values(stack.layers[0].pattern, iterations=1000)
    stage.render("cycles", SIZE)
    assert baked_layers() == [False]


@with_zones
def test_layers_share_the_budget_and_the_largest_is_baked():
    stage.add_picture("mandelbrot")
    bpy.ops.fractal.stack_layer(preset="mandelbrot")
    stack = selected().stack
    for layer, iterations in zip(stack.layers, (1200, 800), strict=True):
        stage.set_values(layer.pattern, iterations=iterations)
    assert stage.render("cycles", SIZE)[..., :3].std() > 0.05
    assert baked_layers() == [True, False]


@with_zones
def test_a_slow_loop_that_no_bake_can_follow_stays_live():
    pattern = stage.add_picture("mandelbrot").pattern
    stage.set_values(pattern, iterations=1800)
    tree = pattern.node.id_data
    tree.links.new(tree.nodes.new("ShaderNodeTexNoise").outputs[0], pattern.socket("rotation"))
    assert stage.render("cycles", SIZE)[..., :3].std() > 0.05
    assert baked_layers() == [False]


def test_the_loops_of_each_preset_fit_unless_it_needs_a_bake_anyway():
    for name, recipe in fractal_addon.presets().items():
        layers = [each for each in recipe.layers if not (each.outruns_float32 or each.definition.is_marched)]
        cost = sum(each.parameters.get("iterations", 0) * iteration_cost(each.definition) for each in layers)
        assert cost <= MATERIAL_EVALUATIONS, name


@with_zones
@pytest.mark.parametrize(("add", "preset"), [(stage.add_picture, "julia"), (stage.add, "koi")])
def test_randomize_stays_live(add, preset):
    add(preset)
    for seed in range(4):
        bpy.ops.fractal.randomize(seed=seed)
        assert baked_layers() == [False]
