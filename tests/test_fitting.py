"""Tests colours that fit a view, and the variations that Randomize makes."""

import numpy as np
import pytest
from baking import GREY
from blenders import ROOT

from fractal_addon import bake, fit_colors, load
from fractal_addon.cli import main
from fractal_addon.formats.recipes import parse
from fractal_addon.search.colors import FITTED, USUAL
from fractal_addon.search.variations import vary

SEAHORSE = load("mandelbrot", center="-0.743643887037158,0.131825904205312", iterations=6000, speed=0)


def places(recipe):
    """Returns the unwrapped places in the palette of the points outside the set."""
    faint = recipe.replace(palette=GREY, density=0.01, offset=0.5, texture="none")
    shown = bake(faint.replace(lighting="flat", inside_color="#000000"), (66, 44), samples=1)[..., 0]
    return (shown[shown > 0] - 0.5) * 100 * recipe.parameters["density"] + recipe.parameters["offset"]


def apart(a, b):
    return abs((a - b + 0.5) % 1 - 0.5)


@pytest.mark.parametrize(
    "recipe",
    [*(SEAHORSE.replace(zoom=zoom) for zoom in (0, 3, 5.7, 9)), SEAHORSE.replace(center=(0, 1), zoom=30)],
    ids=lambda recipe: str(recipe.parameters["zoom"]),
)
def test_the_palette_spreads_over_any_view(recipe):
    low, high = np.quantile(places(fit_colors(recipe)), (0.03, 0.9))
    assert apart(low, USUAL.low) < 0.05
    assert high - low == pytest.approx(USUAL.span, abs=0.1)


def test_another_view_lies_in_the_palette_as_its_preset_does():
    moved = load("crown", center=SEAHORSE.parameters["center"], zoom=2, iterations=3000)
    fitted = fit_colors(moved, like="crown")
    assert apart(*(np.quantile(places(each), 0.03) for each in (fitted, load("crown")))) < 0.05
    assert {name for name, value in fitted.parameters.items() if moved.parameters[name] != value} <= set(FITTED)


def test_what_is_kept_or_keyed_stays():
    recipe = SEAHORSE.replace(zoom=3, density=3).animate(offset=[(0, 0.1), (1, 0.2)])
    fitted = fit_colors(recipe, keep=["Density"])
    assert (fitted.parameters["density"], fitted.animation) == (3, recipe.animation)
    assert fitted.parameters["color_start"] > 10


@pytest.mark.parametrize("recipe", [load("mandelbrot", center=(0, 0), zoom=2), load("nebula"), load("julia_classic")])
def test_nothing_to_fit_changes_nothing(recipe):
    assert fit_colors(recipe) == recipe


@pytest.mark.filterwarnings("ignore:Ignored")
def test_a_location_comes_fitted_but_for_what_is_given():
    path = ROOT / "tests/files/deep.kfr"
    assert np.ptp(np.quantile(places(load(path)), (0.03, 0.9))) == pytest.approx(USUAL.span, abs=0.1)
    assert load(path, density=1.5).parameters["density"] == 1.5


def test_the_command_line_fits_when_asked(capsys):
    def shown(*options):
        assert main(["show", "crown", "--set", "zoom=0.7", "--set", "offset=0.3", *options]) == 0
        return parse(capsys.readouterr().out.encode()).parameters

    plain, fitted = shown(), shown("--fit-colors")
    assert plain["density"] == load("crown").parameters["density"] != fitted["density"]
    assert fitted["offset"] == 0.3


def test_variations_draw_on_every_kind_of_choice():
    variations = [vary(load("julia"), seed) for seed in range(12)]
    for name, least in (("texture", 3), ("palette", 6), ("formula", 2), ("transforms", 2)):
        assert len({each[name] for each in variations}) >= least, name


def test_variations_leave_alone_what_is_kept():
    kept = {"texture", "density", "formula", "c"}
    assert kept.isdisjoint(vary(load("julia"), 1, kept))
    assert {"formula", "lighting"}.isdisjoint(vary(load("porcelain"), 1, is_picture=False))
