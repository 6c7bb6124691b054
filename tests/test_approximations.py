"""What a colour bake may take for speed changes less than other sample positions would."""

import numpy as np
import pytest
from deep_views import SEAHORSE_24, errors_of_leeway

from fractal_addon import bake, find, load
from fractal_addon.baker.image.job import Job

SIZE = (160, 120)


def deep(**changes):
    return load("mandelbrot", **{"center": SEAHORSE_24, "zoom": 18, "iterations": 15_000} | changes)


@pytest.mark.parametrize(
    "recipe",
    [
        deep(),
        deep(coloring="stripes", lighting="relief"),
        deep(coloring="trap", texture="feathers"),
        deep(formula="burning_ship", center=(-2, 0), zoom=14, iterations=500),
        load("julia", c=(0, 1), center=(0, 1), zoom=30, iterations=500),
        deep(center=(0, 1), zoom=320, iterations=2000),
    ],
    ids=["smooth", "stripes", "trap", "folded", "julia", "past float64"],
)
def test_deep_colors(recipe):
    error, shifted = errors_of_leeway(recipe, 32)
    assert error <= shifted / 2


@pytest.mark.parametrize("inside", ["flat", "multiplier"])
def test_the_inside_of_a_deep_minibrot(inside):
    minibrot = find(load("mandelbrot", center=(-0.16, 1.04), zoom=2), past=20).replace(inside=inside)
    closer = minibrot.replace(zoom=minibrot.parameters["zoom"] + 0.4)
    assert 0.3 < (bake(closer, (24, 24), "iterations") == 0).mean() < 0.7
    error, shifted = errors_of_leeway(closer, 24)
    assert error <= shifted / 2


@pytest.mark.parametrize(
    "preset", ["julia", "gilded_silk", "copper_relief", "silk_minibrot", "stalks", "phoenix", "nebula", "veil"]
)
def test_default_antialiasing_is_no_less_true(preset, monkeypatch):
    recipe = load(preset)
    quick, truth = bake(recipe, SIZE), bake(recipe, SIZE, samples=4)
    monkeypatch.setattr(Job, "may_approximate", False)
    plain = bake(recipe, SIZE)
    assert not np.array_equal(quick, plain)
    errors = [np.sqrt(np.mean((each - truth) ** 2)) for each in (quick, plain)]
    assert errors[0] < errors[1] * 1.03 + 0.0003


@pytest.mark.filterwarnings("error")
def test_a_slope_near_a_pole_is_not_cut_to_float32(monkeypatch):
    recipe = load("nova_lily")
    quick = bake(recipe, SIZE)
    monkeypatch.setattr(Job, "may_approximate", False)
    assert abs(quick - bake(recipe, SIZE)).mean() < 0.002


@pytest.mark.parametrize("stripes", [1, 2, 5, 8, 9, 10, 11, 32])
def test_stripes_without_angles_are_the_same(stripes, monkeypatch):
    recipe = load("julia", coloring="stripes", stripes=stripes, iterations=30)
    quick = bake(recipe, (32, 32), samples=1)
    monkeypatch.setattr(type(recipe.definition), "shortcuts", lambda *_: {})
    assert abs(quick - bake(recipe, (32, 32), samples=1)).max() < 1e-5
