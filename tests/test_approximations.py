"""What a colour bake may take for speed changes less than other sample positions would."""

import numpy as np
import pytest
from comparing import rms_error
from deep_views import SEAHORSE_24, errors_of_leeway

from fractal_addon import bake, find, load
from fractal_addon.backends.arrays import Stop
from fractal_addon.baker.image.job import Job
from fractal_addon.baker.image.painter import Painter, Tile
from fractal_addon.baker.image.sampler import Sampler
from fractal_addon.patterns.escape.pattern import Painted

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
    assert rms_error(quick, truth) < rms_error(plain, truth) * 1.03 + 0.0003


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


def patch_of(recipe, side, tile, samples=None):
    """Bakes a part of a large picture."""
    return Painter(Job(recipe, (side, side), samples=samples), Stop()).paint([tile])[0][1]


PATCH = Tile(range(160, 460), range(300, 364))


@pytest.mark.parametrize("preset", ["julia", "porcelain", "gilded_silk", "newton", "marble"])
def test_smooth_regions_are_interpolated_and_no_less_true(preset, monkeypatch):
    recipe, sampled, sample = load(preset).picture, [], Sampler.__call__

    def counted(sampler, tiles):
        sampled.extend(np.broadcast(*tile).size for tile in tiles)
        return sample(sampler, tiles)

    truth = patch_of(recipe, 1024, PATCH, 4)
    monkeypatch.setattr(Sampler, "__call__", counted)
    quick, fewer = patch_of(recipe, 1024, PATCH), sum(sampled)
    monkeypatch.setattr(Job, "may_interpolate", False)
    sampled.clear()
    plain = patch_of(recipe, 1024, PATCH)
    assert fewer < sum(sampled)
    assert rms_error(quick, truth) < rms_error(plain, truth) * 1.03 + 0.0001


@pytest.mark.parametrize("preset", ["lacquer", "porcelain", "blueprint"])
def test_interpolation_keeps_the_light_of_specks_in_the_smallest_image_that_has_it(preset, monkeypatch):
    recipe = load(preset).picture
    assert Job(recipe, (700, 700)).may_interpolate
    quick = bake(recipe, (700, 700))[..., :3]
    monkeypatch.setattr(Job, "may_interpolate", False)
    plain = bake(recipe, (700, 700))[..., :3]
    ground = np.median(plain, (0, 1))
    assert abs(quick - ground).mean() == pytest.approx(abs(plain - ground).mean(), rel=0.01)


def zoomed(pattern="mandelbrot", **changes):
    view = {"center": ("-0.743643887", "0.131825904"), "radius": 1e-4, "iterations": 1500}
    return load(pattern, **view | changes)


ZOOMED = {
    "smooth": zoomed(),
    "stripes": zoomed(coloring="stripes", lighting="relief", rotation=40, flip=True),
    "trap": zoomed(coloring="trap", texture="feathers", picture_size=1.5, rotate=20),
    "lines": zoomed(coloring="distance", texture="sparks"),
    "statistics that fade in": zoomed(center=SEAHORSE_24, radius=1e-8, iterations=4000, coloring="stripes"),
    "minibrot": zoomed(center=("-1.7864402555", "0"), radius=6e-4, iterations=900),
    "edge of the cardioid": zoomed(center=("0.2549", "0.00057"), radius=1e-4, iterations=3000),
    "julia": zoomed("julia", c=(0, 1), center=(0, 1), radius=1e-5),
    "another formula": zoomed("julia", formula="0.5z^2 + c", c=(0, 2), center=(0, 2), radius=1e-5),
}


@pytest.mark.parametrize("name", ZOOMED)
def test_shared_steps_are_no_less_true(name, monkeypatch):
    recipe, middle = ZOOMED[name], Tile(range(480, 544), range(470, 534))
    job = Job(recipe, (1024, 1024))
    assert job.shares_steps(job.picture.layers[0])
    quick, truth = patch_of(recipe, 1024, middle), patch_of(recipe, 1024, middle, 4)
    monkeypatch.setattr(Job, "shares_steps", lambda *_: False)
    plain = patch_of(recipe, 1024, middle)
    assert truth[..., :3].std((0, 1)).max() > 0.01
    assert rms_error(quick, truth) < rms_error(plain, truth) * 1.06 + 0.0005
    assert np.median(abs(quick - plain)[..., :3]) < 0.002


@pytest.mark.parametrize("name", ["stripes", "minibrot", "statistics that fade in"])
def test_a_pixel_is_the_same_in_any_tile(name):
    whole = patch_of(ZOOMED[name], 1024, Tile(range(500, 540), range(500, 540)))
    for rows, columns in ((range(1), range(1)), (range(7, 30), range(13, 38))):
        part = patch_of(
            ZOOMED[name], 1024, Tile(*(range(each.start + 500, each.stop + 500) for each in (rows, columns)))
        )
        assert np.array_equal(part, whole[rows.start : rows.stop, columns.start : columns.stop])


def test_beads_keep_their_domes_when_slow_orbits_skip_ahead(monkeypatch):
    recipe = load("glass_beads", center=("-0.7449", "-0.0949"), radius=0.0012, zoom=0, iterations=8000)
    quick = bake(recipe, (48, 48))
    monkeypatch.setattr(Painted, "approximations", lambda *_: {})
    plain, inside = bake(recipe, (48, 48)), bake(recipe, (48, 48), "iterations") == 0
    assert 0.1 < inside.mean() < 0.9
    assert 0 < abs(quick - plain)[inside].mean() < 0.01
