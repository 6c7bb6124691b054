"""Typed formulas and transforms, live."""

from pathlib import Path

import bpy
import numpy as np
import pytest
import random_formulas
import stage
from addon import compat, formula_error, recipes, selected, stills
from comparing import assert_matches, display

import fractal_addon
from fractal_addon import load
from fractal_addon.formulas import BUILT_IN
from fractal_addon.surface.transforms import TRANSFORMS

SIDE = 64
CALM = {"c": (-0.4, 0.3), "iterations": 20, "density": 2}


def baked(recipe, time=0):
    return fractal_addon.bake(recipe, (SIDE, SIDE), time=time, samples=1)


def shown():
    return stage.render("cycles", (SIDE, SIDE))


def assert_cards_match(recipes, engine, saved):
    """Draws them all in one render, as starting a render takes most of the time."""
    bpy.data.objects.remove(bpy.context.object)
    bpy.context.scene.camera.data.ortho_scale = 2 * len(recipes)
    for index, recipe in enumerate(recipes.values()):
        bpy.ops.mesh.primitive_plane_add(location=(2 * index + 1 - len(recipes), 0, 0))
        assert not stage.add(saved(recipe)).pattern.description.is_baked
    cards = np.split(stage.render(engine, (SIDE * len(recipes), SIDE)), len(recipes), 1)
    for (name, recipe), card in zip(recipes.items(), cards, strict=True):
        assert_matches(card, baked(recipe), f"{name} in {engine}")


def test_random_formulas(engine, saved):
    assert_cards_match(random_formulas.for_shaders(24 if stage.FULL else 6), engine, saved)


def test_built_in_formulas(engine, saved):
    names = BUILT_IN if stage.FULL else ("magnet", "nova", "sine", "exponential", "barnsley")
    recipes = {name: load("julia", formula=name, iterations=10, density=3, **BUILT_IN[name].julia) for name in names}
    recipes["newton"] = load("newton", formula="z^3 - 2z + 2", iterations=10).picture
    assert_cards_match(recipes, engine, saved)


def test_transforms_with_relief(engine, saved):
    base = load("julia", **CALM | {"iterations": 10}, lighting="relief", pan=(0.013, 0.021))
    recipes = {name: base.replace(transforms=name) for name in TRANSFORMS}
    recipes["stacked"] = load("starfield", size=8, star_scale=0.3, parallax=0, transforms="twist, kaleidoscope")
    assert_cards_match(recipes, engine, saved)


def test_a_slider_keeps_its_keys_drivers_and_links_by_name():
    look = stage.add("julia")
    node, tree = look.pattern.node, look.tree
    stage.set_values(look.pattern, **CALM)
    node.fractal_julia_formula = "z^2 + a*z + b*conj(z) + c*d"
    for frame, value in ((0, 0), (10, 0.3)):
        node.inputs["B"].default_value = value, 0, 0
        node.inputs["B"].keyframe_insert("default_value", frame=frame)
    node.inputs["A"].driver_add("default_value", 0).driver.expression = "frame / 50"
    own = tree.nodes.new("ShaderNodeCombineXYZ")
    own.inputs[0].default_value = 0.9
    tree.links.new(own.outputs[0], node.inputs["D"])
    variable = (driver := bpy.context.object.driver_add("pass_index").driver).variables.new()
    variable.targets[0].id_type, variable.targets[0].id = "MATERIAL", look.owner
    variable.targets[0].data_path = f"node_tree.{node.inputs['B'].path_from_id('default_value')}[0]"
    driver.expression = f"{variable.name} * 100 + 0.5"
    copy = look.owner.copy()
    copy.node_tree.animation_data.action = tree.animation_data.action
    bpy.context.scene.frame_set(10)
    values = {"a": 0.2, "b": 0.3, "d": 0.9, **CALM}
    before = baked(load("julia", formula=node.fractal_julia_formula, **values), 10 / 24)

    node.fractal_julia_formula = "z^2 + c*d"  # Two sliders go, and then come back in another order.
    node.fractal_julia_formula = formula = "c*d*k + z^3 + b*conj(z) + a*z"
    bpy.context.scene.frame_set(0)
    bpy.context.scene.frame_set(10)
    assert_matches(shown(), baked(load("julia", formula=formula, **values), 10 / 24))
    assert bpy.context.object.pass_index == 30
    bpy.context.object.active_material = copy
    assert_matches(shown(), before)


def test_a_mistake_keeps_the_last_good_formula():
    pattern = stage.add("julia").pattern
    stage.set_values(pattern, **CALM)
    bpy.ops.fractal.set_formula(formula="z^3 + c")
    for typed, cause in (("z^2 + sinn(z)", "column 7"), ("z^2 + zoom", "another parameter")):
        pattern.node.fractal_julia_formula = typed
        assert pattern.node.fractal_julia_formula == typed
        assert cause in formula_error(pattern.node)[1]
        with pytest.raises(RuntimeError, match=cause):
            bpy.ops.fractal.set_formula(formula=typed)
    assert_matches(shown(), baked(load("julia", power=3, **CALM)))
    bpy.ops.fractal.set_formula(formula="magnet")
    assert formula_error(pattern.node) is None
    assert_matches(shown(), baked(load("julia", formula="magnet", **CALM | BUILT_IN["magnet"].julia)))


@pytest.mark.parametrize("terms", [3, 6, 28])
def test_a_large_formula_is_drawn_live_or_baked(terms, engine, monkeypatch):
    monkeypatch.setattr(stills, "SIDES", (320,))
    formula = "z^2 + c + " + " + ".join(f"sin(z/{k + 2} + {k})/{20 + k}" for k in range(terms))
    pattern = stage.add("julia").pattern
    stage.set_values(pattern, **CALM | {"iterations": 10})
    stage.set_option(pattern, "lighting", "relief")
    bpy.ops.fractal.set_formula(formula=formula)
    assert terms < 28 or pattern.description.is_baked
    expected = baked(load("julia", formula=formula, lighting="relief", **CALM | {"iterations": 10}))
    assert (
        np.median(abs(display(stage.render(engine, (SIDE, SIDE))) - display(expected)).max(-1))
        < 2 / 255
        < expected.std() / 10
    )


def test_transforms_keep_their_keys_when_reordered_and_lose_them_when_removed():
    look = stage.add("julia")
    stage.set_values(look.pattern, **CALM)
    counts = len(look.tree.nodes), len(look.tree.links)
    for kind in ("twist", "mirror", "twist"):
        bpy.ops.fractal.add_transform(kind=kind)
    for frame, repeats in ((0, 1), (10, 2)):
        look.pattern.socket("mirror").default_value = repeats
        look.pattern.socket("mirror").keyframe_insert("default_value", frame=frame)
    look.pattern.set_values(twist_2=-90)
    bpy.ops.fractal.move_transform(name="mirror", direction="UP")
    bpy.ops.fractal.remove_transform(name="twist")
    bpy.context.scene.frame_set(10)
    assert_matches(shown(), baked(load("julia", mirror=2, twist=-90, **CALM), 10 / 24))
    for name in ("mirror", "twist_2"):
        bpy.ops.fractal.remove_transform(name=name)
    assert not compat.curves(look.tree)
    assert (len(look.tree.nodes), len(look.tree.links)) == counts
    assert_matches(shown(), baked(load("julia", **CALM), 10 / 24))


def test_a_formula_that_cannot_go_as_deep_as_the_view_is_not_set():
    pattern = stage.add("mandelbrot").pattern
    pattern.set_values(zoom=20, center=(0, 1))
    with pytest.raises(RuntimeError, match="too deep"):
        bpy.ops.fractal.set_formula(formula="sin(z) + c")
    pattern.node.fractal_mandelbrot_formula = "sin(z) + c"
    assert pattern.options["formula"] == "standard"


def test_a_slider_follows_a_new_default_and_may_share_a_skys_name():
    pattern = stage.add("julia").pattern
    for default in (0.1, 0.4):
        bpy.ops.fractal.set_formula(formula=f"slider drift = {default}; z^2 + drift*z + c")
        assert pattern.value("drift") == default
    assert bpy.ops.fractal.animate(kind="LOOP") == {"FINISHED"}


@pytest.mark.parametrize("entry", ["Folded", "Needs_One"])
def test_a_fractint_formula_is_live_with_its_sliders(entry, engine):
    path = Path(__file__).parents[1] / "files/shapes.frm"
    assert bpy.ops.fractal.import_file(filepath=str(path), entry=entry) == {"FINISHED"}
    pattern = selected().pattern
    pattern.set_values(iterations=10, p1=(0.9, 0.1), speed=0)
    stage.shorten(pattern)
    recipe = recipes.pattern_recipe(selected())
    expected = fractal_addon.bake(recipe, (64, 64), samples=1)
    assert expected[..., :3].std() > 0.03
    assert_matches(stage.render(engine, (64, 64)), expected)
