"""Tests views that lose their pixels to rounding or overflow long before their zoom alone would say so."""

import cmath
import itertools

import deep_views
import numpy as np
import pytest
import shaders
from baking import GREY, points
from blenders import needs_tools
from comparing import assert_matches
from oracles import formulas

from fractal_addon import InputError, Recipe, bake, export, load, presets
from fractal_addon.baker.image.job import Job

SIZE = (16, 12)
PIXELS = list(itertools.product(range(SIZE[1]), range(SIZE[0])))
ROOT_HALF = "0.70710678118654752440084436210484903928"
CUBIC = deep_views.preperiodic(0.34 + 1.27j, 2, 1, 3, digits=60)
PINCHED = {
    "critical point": {"c": (0, 1)},
    "its preimage": {"c": (0, 1), "center": (ROOT_HALF, "-" + ROOT_HALF)},
    "cubic": {"c": CUBIC, "power": 3},
    "ship": {"c": (-2, 0), "formula": "burning_ship"},
}


def is_live(recipe):
    return not recipe.definition.outruns_float32(recipe.parameters)


@pytest.mark.parametrize("view", PINCHED)
@pytest.mark.parametrize("zoom", range(4, 14))
def test_counts_near_a_critical_point_equal_direct_iteration(view, zoom):
    recipe = load("julia", zoom=zoom, iterations=300, **PINCHED[view])
    expected = [deep_views.direct_count(recipe, SIZE, *pixel) for pixel in PIXELS]
    assert len(set(expected)) > 2
    assert (bake(recipe, SIZE, "iterations").ravel() == expected).mean() > 0.99


@pytest.mark.parametrize("view", ["critical point", "its preimage", "cubic"])
def test_a_view_is_live_for_as_long_as_float32_draws_it(view):
    shares = {True: [], False: []}
    for zoom in np.arange(0, 4.5, 0.25):
        recipe = load("julia", zoom=zoom, iterations=100, **PINCHED[view])
        z, c = points(recipe, 40).astype(np.complex64), np.complex64(recipe.graph_inputs()["c"])
        counts = np.zeros(z.shape)
        with np.errstate(all="ignore"):
            for step in range(1, 101):
                z = z ** recipe.parameters["power"] + c
                counts[(counts == 0) & (abs(z) > 100)] = step
        shares[is_live(recipe)].append((counts == bake(recipe, (40, 40), "iterations")).mean())
    assert min(shares[True]) > 0.97
    assert max(shares[False]) < 0.995


def test_a_pan_can_bring_the_critical_point_into_view():
    recipe = load("julia", c=(0, 1), zoom=4, center=(0, -0.03), rotation=90, iterations=200)
    assert not is_live(recipe.replace(pan=(-100, 0)))
    assert not is_live(recipe.replace(pan=(100, 0), flip=True))


@pytest.mark.parametrize(
    "changes", [{"formula": "z^2 + c if re(z) < 9 else z^3"}, {"formula": "phoenix", "feedback": (0, 0)}]
)
def test_a_pinched_view_that_cannot_go_deep_is_refused(changes):
    with pytest.raises(InputError, match="too deep"):
        bake(load("julia", c=(-2, 0), zoom=9, iterations=200, **changes), SIZE)


def test_a_pinched_view_is_not_exported():
    with pytest.raises(InputError, match="too deep"):
        export(load("julia", c=(0, 1), zoom=4), "glsl")


@pytest.mark.parametrize("changes", [{"c": (0, 0)}, {"c": (-1, 0)}, {"c": (-0.12, 0.75)}, {"c": (1, 1)}])
def test_a_view_with_nothing_to_lose_is_not_deep(changes):
    recipe = load("julia", zoom=4, iterations=5000, **changes)
    assert is_live(recipe)
    assert not Job(recipe.replace(zoom=9)).is_deep


def test_no_preset_is_deep():
    assert all(is_live(recipe) and not Job(recipe, (8192, 8192)).is_deep for recipe in presets().values())


@pytest.mark.parametrize(
    ("roots", "zoom", "iterations"),
    [(2, 7, 200), (2, 11, 200), (3, 3.5, 200), (3, 7, 200), (3, 11, 200), (4, 5, 200), (6, 3.5, 400), (8, 1.5, 400)],
)
def test_newton_near_its_pole_equals_a_plain_loop(roots, zoom, iterations):
    recipe = Recipe.of("newton").replace(
        power=roots, zoom=zoom, iterations=iterations, palette=GREY, density=0, offset=0.01
    )
    counts, which = np.array(
        [formulas.newton(point, roots, iterations) for point in points(recipe, 20).ravel().tolist()], float
    ).T
    steady = abs(np.sin(np.angle(points(recipe, 20)).ravel() * 4)) > 1e-6  # a diagonal may be a basin's very edge
    assert (counts > 0)[steady].mean() > 0.9
    assert (bake(recipe, (20, 20), "iterations").ravel() == counts)[steady].mean() > 0.99
    shades = bake(recipe, (20, 20), samples=1)[..., 0].ravel()
    assert np.isclose(shades, np.nan_to_num(which / roots + 0.01))[steady].mean() > 0.99


@pytest.mark.parametrize(("roots", "zoom"), [(3, 10), (6, 4)])
def test_newton_keeps_its_distances_near_the_pole(roots, zoom):
    """Zooming in by a factor that costs one whole step gives the same lines again."""
    recipe = Recipe.of("newton").replace(power=roots, iterations=600, coloring="distance", line_width=20, rotation=10)
    period = np.log10(roots / (roots - 1)) / (roots - 1)
    near, far = (
        bake(recipe.replace(zoom=each), (60, 60), "alpha", samples=1)
        for each in (zoom, zoom - period * (zoom // period - 2 // period))
    )
    assert 0.05 < far.mean() < 0.95
    assert abs(near - far).mean() < 0.01


@pytest.mark.parametrize("roots", [2, 3, 4, 6, 8, 16])
@pytest.mark.parametrize("iterations", [30, 200, 1000])
def test_newton_is_live_only_where_float32s_bounds_do_not_show(roots, iterations, monkeypatch):
    views = [
        Recipe.of("newton").replace(power=roots, iterations=iterations, zoom=zoom, center=center, rotation=10)
        for zoom in (0, 1, 2.5, 4)
        for center in (0j, cmath.rect((roots - 1) ** (-1 / roots), cmath.pi / roots))
    ]
    expected = [bake(recipe, (24, 24), "iterations") for recipe in views]
    monkeypatch.setattr(Job, "picture_to_compute", lambda job: job.picture)
    shares = {True: [], False: []}
    for recipe, counts in zip(views, expected, strict=True):
        shares[is_live(recipe)].append((bake(recipe, (24, 24), "iterations") == counts).mean())
    assert min(shares[True]) > 0.99
    # The rule may be careful, but it must not give up many views that float32 draws, nor any where it draws them all.
    assert sum(share == 1 for share in shares[False]) <= 2
    assert min(shares[False], default=0) < 0.99


@needs_tools
@pytest.mark.parametrize(("roots", "zoom", "iterations"), [(2, 4, 60), (3, 3.5, 200), (4, 2, 200), (6, 0.7, 60)])
@pytest.mark.parametrize("look", [{"lighting": "relief"}, {"coloring": "distance", "lighting": "flat"}], ids=str)
def test_a_shader_draws_newton_near_its_pole(roots, zoom, iterations, look):
    recipe = load("newton", power=roots, zoom=zoom, iterations=iterations, rotation=10, **look)
    picture = shaders.glsl(export(recipe, "glsl"), (128, 128), 0)
    assert_matches(picture, bake(recipe, (128, 128), samples=1))
