"""Deep views agree with direct iteration, and are coloured and tiled as shallow ones are."""

import json

import numpy as np
import pytest
from baking import whole
from comparing import assert_matches, display
from deep_views import SIZE, STORED_COUNTS, direct_counts, sampled_pixels, views

from fractal_addon import InputError, Recipe, bake, load
from fractal_addon.baker.image import job as jobs
from fractal_addon.baker.image.job import Job
from fractal_addon.baker.image.tiles import TileGrid

STORED = json.loads(STORED_COUNTS.read_text())


@pytest.mark.parametrize("name", STORED)
def test_counts_equal_direct_iteration(name, request):
    recipe, expected = views()[name], STORED[name]
    counts, (rows, columns) = bake(recipe, SIZE, "iterations"), sampled_pixels(recipe)
    if request.config.getoption("--full"):
        assert direct_counts(recipe) == expected
    assert len(set(expected)) > 5
    print(f"measured {name}: {(counts[rows, columns] == expected).mean():.1%} of {len(expected)}")
    assert (counts[rows, columns] == expected).mean() >= 0.98


@pytest.mark.parametrize(
    ("preset", "changes"),
    [
        ("julia", {"iterations": 60, "inside": "magnitude", "rotation": 20, "pan": (0.1, 0), "flip": True}),
        ("snowflake", {"lighting": "relief"}),
        ("stalks", {}),
        ("silk_minibrot", {"lighting": "relief"}),
        ("blueprint", {}),
        ("burning_ship", {"coloring": "distance", "lighting": "relief"}),
        ("lace", {"lighting": "relief", "power": 3, "c": (0.5, -0.9)}),
        ("mandelbrot_classic", {}),
    ],
)
@pytest.mark.parametrize("wide", [False, True])
def test_perturbation_draws_a_shallow_view_as_the_plain_loop_does(preset, changes, wide, monkeypatch):
    recipe = load(preset, **changes)
    expected = bake(recipe, (64, 64), samples=1)
    monkeypatch.setattr(jobs, "_ULPS_WORTH_KEEPING", 1e300)
    monkeypatch.setattr("fractal_addon.baker.deep.orbits._MOST_FLOAT64_DIGITS", -99 if wide else 280)
    assert Job(recipe).is_deep
    assert_matches(bake(recipe, (64, 64), samples=1), expected)


@pytest.mark.parametrize("coloring", ["smooth", "distance", "trap", "stripes"])
def test_colours_find_their_range(coloring):
    recipe = views()["mandelbrot 1e1000"].replace(coloring=coloring, palette="aurora")
    assert display(bake(recipe, SIZE, samples=1)).std((0, 1)).max() > 0.05


def test_maps_work_at_depth():
    recipe = views()["cubic 1e1000"]
    height, normal = (bake(recipe, (200, 200), name, samples=1).astype(float) for name in ("height", "normal"))
    assert np.ptp(height) > 0.1
    is_low = height < np.median(height)
    assert np.corrcoef(np.gradient(height)[1][is_low], 0.5 - normal[..., 0][is_low])[0, 1] > 0.99


@pytest.mark.parametrize("coloring", ["smooth", "stripes"])
@pytest.mark.parametrize("zoom", [5.146, 5.646, 9.5, 11.646, 300])
def test_colours_are_steady_from_frame_to_frame(zoom, coloring):
    """At the depths where the method changes, a hair more zoom must change the picture by a hair."""
    recipe = views()["mandelbrot 1e1000"].replace(coloring=coloring)
    before, after = (display(bake(recipe.replace(zoom=zoom + step), SIZE, samples=1)) for step in (-2e-4, 2e-4))
    assert np.median(abs(after - before)) < 0.002


def test_tiling_does_not_change_a_deep_picture():
    job = Job(views()["julia 1e40"], SIZE)
    assert np.array_equal(whole(job), whole(job, TileGrid(20, 11, 2)))


def test_iterations_follow_the_zoom():
    recipe = views()["mandelbrot 1e1000"]
    assert np.array_equal(
        bake(recipe.replace(iterations=1000, iterations_per_zoom=9), SIZE, "iterations"),
        bake(recipe, SIZE, "iterations"),
    )
    assert not bake(recipe.replace(iterations=1000), SIZE, "iterations").any()


@pytest.mark.parametrize(
    ("recipe", "cause"),
    [
        (load("phoenix"), "phoenix formula"),
        (load("julia", formula="z^3 + c/z^2"), r"the formula 'z\^3 \+ c/z\^2' cannot go deeper"),
        (load("julia", power=2.5), "fractional power"),
        (Recipe.of("newton"), "Newton"),
    ],
)
def test_a_formula_that_cannot_go_deep_says_so(recipe, cause):
    with pytest.raises(InputError, match=cause):
        bake(recipe.replace(zoom=15))
