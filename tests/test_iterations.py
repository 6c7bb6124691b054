"""A zoomed preset gains the iterations that it needs, and a count that somebody chose is kept."""

import json
import pickle

import numpy as np
import pytest

from fractal_addon import bake, load, presets, save
from fractal_addon.baker import finish
from fractal_addon.cli import main
from fractal_addon.search.iterations import is_zoomed_past, limit_changes_picture, needed_iterations

SEAHORSE = "-0.743643887037158,0.131825904205312"


def result_of(search):
    shares = []
    found = finish(search, shares.append)
    assert shares == sorted(shares)
    assert all(0 <= share <= 1 for share in shares)
    return found


@pytest.mark.parametrize(
    ("preset", "changes"),
    [
        ("mandelbrot", {"center": SEAHORSE, "zoom": 2}),
        ("mandelbrot", {"center": SEAHORSE, "zoom": 6}),
        ("Mandelbrot", {"center": SEAHORSE, "Radius": 1e-9}),
        ("mandelbrot", {"center": SEAHORSE, "zoom": 13}),
        ("mandelbrot", {"center": (0, 1), "zoom": 400}),
        ("mandelbrot_classic", {"center": SEAHORSE, "zoom": 4}),
        ("julia", {"zoom": 2}),
        ("newton", {"zoom": 7}),
    ],
)
def test_a_zoomed_preset_is_not_falsely_black(preset, changes):
    recipe = load(preset, **changes)
    counts = bake(recipe.replace(iterations=recipe.most_steps * 10), (50, 40), "iterations")
    assert (counts > recipe.most_steps).mean() < 0.01
    assert (counts > recipe.most_steps / 3).any()
    assert (counts > load(preset).most_steps).mean() > 0.01


@pytest.mark.parametrize(
    ("preset", "changes"),
    [
        ("mandelbrot", {"center": SEAHORSE, "zoom": 0.5}),
        ("mandelbrot", {"center": SEAHORSE, "zoom": 6, "Iterations": 200}),
        ("mandelbrot", {"center": SEAHORSE, "zoom": 6, "iterations_per_zoom": 0}),
        ("mandelbrot", {"center": (0, 1), "zoom": 6}),
        ("mandelbrot", {"center": (-0.12, 0.75), "zoom": 6}),
        ("mandelbrot", {"center": (-0.12, 0.75), "zoom": 60}),
        ("julia_classic", {"zoom": 2}),
        ("tricorn", {"zoom": 20}),
    ],
)
def test_the_count_stays_where_it_was_chosen_or_more_would_not_help(preset, changes):
    assert load(preset, **changes).most_steps == load(preset).most_steps


def test_a_file_and_a_recipe_keep_their_count(tmp_path):
    save(load("mandelbrot"), tmp_path / "mandelbrot.json")
    for source in (tmp_path / "mandelbrot.json", str(tmp_path / "mandelbrot.json"), load("mandelbrot")):
        assert load(source, center=SEAHORSE, zoom=6).most_steps == 200


def test_show_prints_the_count(capsys):
    assert main(["show", "mandelbrot", "--set", f"center={SEAHORSE}", "--set", "zoom=6"]) == 0
    shown = json.loads(capsys.readouterr().out)["parameters"]["iterations"]
    assert shown == load("mandelbrot", center=SEAHORSE, zoom=6).most_steps > 1000


def test_iterations_per_zoom_count_toward_the_need():
    search, recipe = pickle.loads(
        pickle.dumps((needed_iterations, load("mandelbrot").replace(center=(0, 1), zoom=400)))
    )
    assert result_of(search(recipe)) > 1000
    assert result_of(search(recipe.replace(iterations_per_zoom=4))) == 200


def test_no_preset_is_zoomed_past_itself():
    assert not any(is_zoomed_past(recipe, recipe) for recipe in presets().values())
    assert result_of(needed_iterations(load("nebula"))) == 0


@pytest.mark.parametrize(
    ("changes", "most", "expected"),
    [
        ({}, 400, False),
        ({"center": SEAHORSE, "zoom": 4}, 400, True),
        ({"center": SEAHORSE, "zoom": 4}, 20_000, False),
        ({"center": (0, 1), "zoom": 4}, 400, False),
    ],
)
def test_whether_a_limit_changes_the_picture(changes, most, expected):
    recipe = load("mandelbrot", iterations=20_000, **changes)
    assert result_of(limit_changes_picture(recipe, most)) is expected
    counts = bake(recipe, (80, 60), "iterations")
    assert (np.mean(counts > most) > 0.01) == expected
