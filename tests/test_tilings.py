"""Any picture repeats with no seam, no mirror line and no smear."""

import numpy as np
import pytest
from baking import whole
from comparing import assert_differs, assert_matches, display

from fractal_addon import bake, load
from fractal_addon.backends.arrays import Program
from fractal_addon.baker.image.job import Job
from fractal_addon.graph import Complex
from fractal_addon.surface.projections import EQUATOR
from fractal_addon.surface.tilings import Tiling

PLACE = Complex.input("place")
POINTS = (np.random.default_rng(2).random((400, 2)) - 0.5) @ [1, 1j]
CALM = load("mandelbrot", iterations=14, density=2)


def mapped(repeat, places):
    return Program.of({"shown": repeat}, ["place"]).evaluate({"place": places, "tile_spread": 1})["shown"]


def wallpaper(places):
    return mapped(Tiling().wallpaper(PLACE, Complex.of(1 + 1j)), places)


def ball(places):
    return mapped(Tiling().ball(PLACE), places)


def seam(picture, axis):
    """Returns the step across the join, over the mean of the steps beside it."""
    rows = np.moveaxis(display(picture), axis, 0)
    return abs(rows[0] - rows[-1]).mean() / np.mean([abs(rows[1] - rows[0]).mean(), abs(rows[-1] - rows[-2]).mean()])


def test_the_cell_closes_where_its_series_is_cut():
    along = np.linspace(-0.49, 0.49, 50)
    for edge, step in ((0.25 + 1j * along, 1e-12), (along + 0.25j, 1e-12j)):
        np.testing.assert_allclose(wallpaper(edge - step), wallpaper(edge + step), rtol=2e-6, atol=1e-7)


@pytest.mark.parametrize("repeat", [wallpaper, ball])
def test_angles_are_kept(repeat):
    across, up = ((repeat(POINTS + step) - repeat(POINTS - step)) / 2e-6 for step in (1e-6, 1e-6j))
    np.testing.assert_allclose(up, across * 1j, rtol=1e-3)


@pytest.mark.parametrize("size", [(96, 96), (150, 70)])
@pytest.mark.parametrize(
    "recipe",
    [load(name) for name in ("julia", "mandelbrot", "newton", "julia_classic", "nebula", "starfield_classic")],
    ids=lambda recipe: recipe.pattern,
)
@pytest.mark.parametrize("changes", [{}, {"kaleidoscope": 5, "twist": 40}], ids=["plain", "transformed"])
def test_a_tile_has_no_seam(recipe, changes, size):
    """What lies past its edges is what lies inside the opposite ones."""
    jobs = (Job(recipe.replace(**changes), size, samples=1, projection="tile", window=(at, at, 1)) for at in (0.5, 1))
    tile, across_the_corner = map(whole, jobs)
    assert_matches(np.roll(tile, (size[1] // 2, size[0] // 2), (0, 1)), across_the_corner)


def test_the_measure_finds_a_seam():
    assert seam(bake(load("seahorse_valley"), (96, 96)), 1) > 3


def test_the_seamless_option_is_the_tile():
    assert_matches(bake(CALM.replace(seamless=True), (64, 64)), bake(CALM, (64, 64), projection="tile"))


def test_a_set_that_is_its_own_mirror_image_shows_no_mirror_line():
    picture = bake(CALM, (64, 64), projection="tile", samples=1)
    for mirrored in (picture[::-1], picture[:, ::-1], picture.swapaxes(0, 1), picture[::-1, ::-1].swapaxes(0, 1)):
        for shift in np.ndindex(4, 4):
            assert_differs(np.roll(mirrored, np.multiply(shift, 16), (0, 1)), picture)


def test_four_corners_of_a_cube_show_a_copy():
    corners = np.array([(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)]) / np.sqrt(3) + 1e-9
    shown = abs(ball((corners[:, 0] + 1j * corners[:, 2]) / (1 - corners[:, 1]) * EQUATOR))
    is_a_copy = corners.prod(1) < 0
    assert shown[is_a_copy].max() < 1e-6 < 100 < shown[~is_a_copy].min()


def test_a_deep_view_tiles():
    picture = bake(load("mandelbrot", center=(0, 1), zoom=30, iterations=300), (48, 48), projection="tile", samples=2)
    assert max(seam(picture, 0), seam(picture, 1)) < 1.5
