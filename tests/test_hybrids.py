"""Hybrids against the plain shapes whose steps they take, and the search for good ones."""

import numpy as np
import pytest

from fractal_addon import InputError, Recipe, load, presets, save
from fractal_addon.backends.arrays import Program
from fractal_addon.backends.nodes.limits import UNIFORM_BYTES
from fractal_addon.backends.nodes.parts import iteration_limit, shader_load
from fractal_addon.baker import finish
from fractal_addon.graph import Vector
from fractal_addon.patterns.solid.fractals import Hybrid
from fractal_addon.patterns.solid.shape import Shape
from fractal_addon.search.hybrids import form_of
from fractal_addon.search.neighbours import neighbours
from fractal_addon.search.variations import vary

HYBRIDS = [name for name, recipe in presets().items() if recipe.pattern == "hybrid"]
PLACES = np.random.default_rng(1).uniform(-0.5, 0.5, (3, 200))


def last_z(recipe, places=PLACES):
    z = recipe.definition.part(Shape).orbit(Vector.input("place")).last["z"]
    return Program.of({"z": z}, ["place"]).evaluate(recipe.graph_inputs() | {"place": places})["z"]


@pytest.mark.parametrize(
    ("step", "pattern", "values"),
    [("box", "mandelbox", {"scale": -1.5}), ("bulb", "mandelbulb", {"power": 3.5}), ("sponge", "menger", {"lean": 9})],
)
def test_a_chain_of_one_kind_of_step_is_that_shape(step, pattern, values):
    chain = Recipe.of("hybrid").replace(step1=step, step2=step, step2_times=2, iterations=1)
    chain = chain.replace(**{f"step{number}_{name}": value for number in (1, 2) for name, value in values.items()})
    assert last_z(chain) == pytest.approx(last_z(Recipe.of(pattern).replace(iterations=3, **values)))


def test_steps_come_in_turn_with_a_rotation_between():
    chain = Recipe.of("hybrid").replace(step1="box", step2="sponge", step2_scale=2.5, iterations=1)
    folded = last_z(Recipe.of("mandelbox").replace(iterations=1))
    assert last_z(chain) == pytest.approx(last_z(Recipe.of("menger").replace(iterations=1, scale=2.5), folded))
    assert last_z(chain.replace(step1_swivel=20)) != pytest.approx(last_z(chain))


def test_a_steps_sliders_come_and_go_with_it(tmp_path):
    recipe = load("reef", step3="box", step3_core=0.3)
    assert recipe.parameters["step3_core"] == 0.3
    save(recipe, tmp_path / "a.json")
    assert load(tmp_path / "a.json") == recipe
    with pytest.raises(InputError, match="step3_core"):
        load("reef", step3_core=0.3)


@pytest.mark.parametrize("preset", HYBRIDS)
def test_steps_and_their_sliders_can_be_set_at_once(preset):
    """That is how Blender's layer reads a node, for a close-up, a print or a bake."""
    values = load(preset).parameters
    assert Recipe.of("hybrid").replace(**values).parameters == values


def test_the_score_refuses_a_ball_a_cube_and_dust():
    for dull in (
        load("mandelbulb", iterations=1, power=16),
        load("menger", crop="box", box_size=(2.4,) * 3),
        load("sierpinski", scale=3),
    ):
        assert form_of(dull).score == 0


def test_the_presets_are_neither():
    assert len(HYBRIDS) == 6
    assert [name for name in HYBRIDS if not form_of(load(name)).score] == []


def test_randomize_and_variations_find_good_ones():
    recipe = load("sea_star")
    found = [recipe.replace(**vary(recipe, seed)) for seed in range(3)]
    assert len({(each.parameters["step1"], each.parameters["step2"]) for each in found}) > 1
    assert min(form_of(each).score for each in found) > 0.2
    assert not {"step1", "step2", "step1_scale"} & vary(recipe, 1, ["step1_scale"]).keys()
    near = finish(neighbours(recipe.replace(ray_steps=8), 1, 0.45))
    assert sum(form_of(recipe.replace(**each.changes)).score > 0 for each in near) >= 8


@pytest.mark.parametrize(
    ("steps", "times"), [("box ball bulb none", 1), ("bulb ball none none", 2), ("bulb ball box sponge", 2)]
)
def test_a_long_chain_fits_a_shader_of_blender_4(steps, times):
    chain = {f"step{number}": name for number, name in enumerate(steps.split(), 1)}
    pattern = Hybrid.of({**chain, **{f"{name}_times": times for name in chain}, "space": "solid", "slope": True})
    most = iteration_limit(pattern, False)
    assert most >= 2
    assert shader_load(pattern, most).bytes <= UNIFORM_BYTES
