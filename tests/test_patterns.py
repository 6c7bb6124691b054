"""The patterns agree with oracles that share no code with them."""

import numpy as np
import pytest
from baking import GREY
from comparing import display
from oracles import classic

from fractal_addon import bake, load
from fractal_addon.backends.arrays.lookup3 import white_noise
from fractal_addon.color.palette import built_in_palettes

SIDE = 160
U, V = classic.pixel_centres(SIDE, SIDE)
PLANE = classic.offsets(SIDE, SIDE)


def shown(recipe, size=(SIDE, SIDE), **settings):
    return display(bake(recipe, size, samples=1, **settings))


def share_equal(a, b):
    return (abs(a - b) < 1e-4).all(-1).mean()


@pytest.mark.parametrize("power", range(2, 17))
def test_counts_equal_the_plain_loop(power):
    view = {"power": power, "center": (0.1, -0.2), "radius": 1.3, "iterations": 75, "escape_radius": 50}
    point = 0.1 - 0.2j + 1.3 * PLANE
    mandelbrot = bake(load("mandelbrot", **view), (SIDE, SIDE), map="iterations")
    julia = bake(load("julia", c=(-0.4, 0.6), **view), (SIDE, SIDE), map="iterations")
    assert mandelbrot.dtype == np.int32
    assert (mandelbrot == classic.escape(0j, point, 75, 50, power)[0]).mean() > 0.9995
    assert (julia == classic.escape(point, -0.4 + 0.6j, 75, 50, power)[0]).mean() > 0.9995


@pytest.mark.parametrize(("c", "iterations"), [(-5 + 0j, 40), (3j, 1), (-0.8 + 0.156j, 2)])
def test_counts_where_escape_may_not_last(c, iterations):
    recipe = load("julia", c=c, radius=3, escape_radius=2, iterations=iterations)
    assert (bake(recipe, (SIDE, SIDE), map="iterations") == classic.escape(3 * PLANE, c, iterations, 2)[0]).all()


def test_framing():
    def counts(size, **view):
        return bake(load("mandelbrot", **{"center": (-0.5, 0.25), "iterations": 30, **view}), size, map="iterations")

    square = counts((60, 60))
    assert (counts((120, 60))[:, 30:90] == square).all()
    assert (counts((60, 100))[20:80] == square).all()
    assert (counts((60, 60), rotation=90) == np.rot90(square)).all()
    assert (counts((60, 60), zoom=2, radius=100) == counts((60, 60), radius=1)).all()


@pytest.mark.parametrize("power", [2, 3, 8, 16])
def test_smooth_colouring_has_no_bands(power):
    recipe = load("julia", c=(0, 0), power=power, center=(1.55, 0), radius=0.5 / 2000, palette=GREY, offset=0.3)
    assert len(np.unique(bake(recipe, (2000, 1), map="iterations"))) > 1
    row = bake(recipe, (2000, 1), samples=1)[0, :, 0].astype(float)
    assert (np.diff(row) < 0).all()
    assert abs(np.diff(row, 2)).max() < 0.05 * abs(np.diff(row)).max()


def test_colour_controls():
    recipe = load("julia", c=(-1, 0), speed=0.25, inside_color="#ff8000")
    assert np.allclose(shown(recipe)[SIDE // 2, SIDE // 2], (1, 128 / 255, 0), atol=1e-4)
    assert share_equal(shown(recipe, time=4), shown(recipe)) == 1
    assert share_equal(shown(recipe, time=1), shown(recipe.replace(offset=-0.25))) == 1
    assert share_equal(shown(recipe, time=1), shown(recipe)) < 0.3
    assert len(np.unique(shown(recipe.replace(density=0)).reshape(-1, 3), axis=0)) == 2


def test_palettes_are_distinct_and_cycle():
    tables = [palette.table for palette in built_in_palettes().values()]
    assert len({table.tobytes() for table in tables}) >= 12
    assert all((table[:, 0] == table[:, -1]).all() for table in tables)


@pytest.mark.parametrize("time", [0, 0.3, 7.9])
def test_julia_classic(time):
    expected = classic.julia(U, V, time)
    lit = expected.max(-1) > 0
    assert share_equal(shown(load("julia_classic"), time=time)[lit], expected[lit]) > 0.995
    assert share_equal(shown(load("julia_classic"), time=time), expected) > 0.9999


@pytest.mark.parametrize("palette", "ABC")
@pytest.mark.parametrize("by", ["real", "steps"])
@pytest.mark.parametrize("power", [2, 5, 10, 13, 16])
@pytest.mark.parametrize("c", [None, -0.4 + 0.6j])
def test_mandelbrot_classic(palette, by, power, c):
    recipe = load("mandelbrot_classic", palette=palette, color_by=by, power=power)
    recipe = recipe.replace(variant="julia", c=c) if c else recipe
    assert share_equal(shown(recipe), classic.multibrot(U, V, power, palette, by, c=c)) > 0.9999


def test_mandelbrot_classic_zooms_and_moves():
    recipe = load("mandelbrot_classic", center=(-0.7, 0.3), zoom=1, iterations=23)
    assert share_equal(shown(recipe), classic.multibrot(U, V, centre=-0.7 + 0.3j, radius=0.2)) > 0.9999


@pytest.mark.parametrize(("time", "position", "seed"), [(0, (0, 0), 0), (2.5, (310, -77), 9)])
def test_starfield_classic(time, position, seed):
    def cell_random(i, j):
        return white_noise(np.stack([i, j, np.full_like(i, seed)]) + 0.5)[:2]

    layers = {}
    for name, cells, power, colour, brightness, radius in (
        ("far", 24, 2, "#99aaee", 15, 0.3),
        ("near", 9, 3, "#eebb77", 15, 0.9),
    ):
        values = {"cells": cells, "power": power, "color": colour, "brightness": brightness, "radius": radius}
        layers |= {f"{name}_{key}": value for key, value in values.items()}
    glow = {"glow_center": (0.4, 0.7), "glow_power": 1.5, "glow_radius": 0.45, "glow_color": "#3366cc"}
    recipe = load("starfield_classic", seed=seed, position=position, parallax=1, **layers, **glow)
    expected = classic.starfield(
        U, V, cell_random, time, position,
        far=(24, 2, (9, 10, 14), 0.3), near=(9, 3, (14, 11, 7), 0.9), glow=((0.4, 0.7), 1.5, 0.45, (0.2, 0.4, 0.8)),
    )  # fmt: skip
    assert share_equal(shown(recipe, time=time), expected) == 1


def test_classic_parallax_scales_the_slide_and_not_the_trade():
    def picture(x, parallax):
        return shown(load("starfield_classic", position=(x, 0), parallax=parallax))

    assert share_equal(picture(2, 100), picture(2, 0)) < 0.95
    assert share_equal(picture(2, 100), picture(2 + 4 * np.pi, 200 / (2 + 4 * np.pi))) == 1


def test_no_star_is_sliced_even_at_the_edge_of_the_picture():
    """A slice is a jump, which does not shrink with the pixels as a slope does."""
    recipe = load("starfield", star_scale=0.1, size=20, halo=10, density=1, glow_radius=0)

    def steepest(side):
        light = np.pad(bake(recipe, (side, side), samples=1)[..., 1], 1, "wrap")
        return max(abs(np.diff(light, 2, axis)).max() for axis in (0, 1))

    assert steepest(800) < 0.55 * steepest(400)


def test_stars_follow_seed_time_and_position():
    recipe = load("starfield", drift=(0, 0), glow_radius=0, size=2)
    still = shown(recipe)
    assert share_equal(shown(recipe.replace(seed=1)), still) < 0.95
    assert share_equal(shown(recipe, time=0.5), still) < 0.95
    assert share_equal(shown(recipe.replace(twinkle=0), time=0.5), shown(recipe.replace(twinkle=0))) == 1
    moved = shown(recipe.replace(position=(2, 0)))
    assert max(share_equal(np.roll(moved, shift, 1), still) for shift in range(20)) < 0.95, "The layers slid as one."
