"""A bake is the same in any tiles and threads, is antialiased, can be cancelled, and refuses bad settings."""

import threading

import numpy as np
import pytest
from baking import whole
from comparing import rms_error
from hypothesis import given
from hypothesis import strategies as st

from fractal_addon import InputError, bake, bake_to_file, load, presets
from fractal_addon.baker.image.job import Job
from fractal_addon.baker.image.tiles import TileGrid

SLOW = load("mandelbrot", center=(-1.25, 0), zoom=6, iterations=10_000_000)


@given(
    preset=st.sampled_from(list(presets())),
    size=st.tuples(st.integers(1, 40), st.integers(1, 24)),
    tiling=st.tuples(st.integers(5, 50), st.integers(3, 30), st.integers(1, 4)),
    threads=st.integers(1, 5),
)
def test_tiles_and_threads_do_not_change_a_bit(preset, size, tiling, threads):
    recipe = load(preset)
    samples = 2 if "seed" in recipe.parameters else None  # stars would take 16 by 16 at this size
    expected = whole(Job(recipe, size, time=1.5, samples=samples, threads=1))
    assert np.array_equal(
        whole(Job(recipe, size, time=1.5, samples=samples, threads=threads), TileGrid(*tiling)), expected
    )


def test_one_pixel_tiles_do_not_change_a_chaotic_picture():
    recipe = load("julia", radius=0.002, iterations=1500, center=(0.1, 0.1), power=2)
    for name in ("color", "iterations"):
        job = Job(recipe, (1, 150), name, samples=1)
        assert np.array_equal(whole(job, TileGrid(1, 1, 1)), whole(job))


@pytest.mark.parametrize("preset", presets())
def test_every_preset_is_a_finite_opaque_picture(preset):
    picture = bake(load(preset), (96, 64))
    assert (picture.shape, picture.dtype) == ((64, 96, 4), np.float32)
    assert np.isfinite(picture).all()
    assert (picture >= 0).all()
    assert (picture[..., 3] == 1).all()
    assert np.ptp(picture[..., :3], axis=(0, 1)).max() > 0.05


@pytest.mark.parametrize("preset", ["julia", "starfield"])
def test_the_default_is_antialiased(preset):
    recipe = load(preset)
    truth = bake(recipe, (128, 128), samples=12)

    def error(**settings):
        return rms_error(bake(recipe, (128, 128), **settings), truth)

    assert error() < 0.4 * error(samples=1)


def test_samples_average_a_finer_picture():
    fine = bake(load("julia"), (64, 64), samples=1).reshape(32, 2, 32, 2, 4).mean((1, 3))
    np.testing.assert_allclose(bake(load("julia"), (32, 32), samples=2), fine, atol=1e-5)


def test_progress_climbs_to_one():
    shares = []
    bake(load("julia"), (1200, 1200), samples=1, progress=shares.append)
    assert shares == sorted(shares)
    assert shares[-1] == 1
    assert len(set(shares)) > 3


def test_cancelling_joins_the_threads_and_keeps_the_file(tmp_path):
    def cancel(_):
        raise KeyboardInterrupt

    target = tmp_path / "kept.png"
    target.write_bytes(b"mine")
    with pytest.raises(KeyboardInterrupt):
        bake_to_file(SLOW, target, progress=cancel)
    assert [thread for thread in threading.enumerate() if thread.name.startswith("fractal")] == []
    assert list(tmp_path.iterdir()) == [target]
    assert target.read_bytes() == b"mine"


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"size": (0, 10)}, "width"),
        ({"size": (10, 40_000)}, "32,768"),
        ({"size": (30_000, 30_000)}, "bake_to_file"),
        ({"size": (1.5, 2)}, "whole"),
        ({"size": 7}, "size"),
        ({"time": float("nan")}, "time"),
        ({"samples": 0}, "samples"),
        ({"threads": -1}, "threads"),
        ({"map": "colour"}, "Did you mean 'color'"),
    ],
)
def test_bad_settings(settings, cause):
    with pytest.raises(InputError, match=cause):
        bake(load("julia"), **settings)


SPARKS = [[0, "#000000"], [0.5, "#000000"], [0.8, "#ffffff"], [1, "#000000"]]


@pytest.mark.parametrize(
    "recipe",
    [
        load("julia_classic"),
        load("burning_ship", center=(-0.8, -0.95), radius=0.2),
        load("mandelbrot", formula="burning_ship", center=(-1.76, -0.03), radius=0.05, palette=SPARKS),
        load("mandelbrot", formula="burning_ship", center=(0.8, -1.4), radius=0.3, palette=SPARKS),
    ],
    ids=["dusty julia", "ship", "sparse dust", "streaks"],
)
def test_antialiasing_keeps_the_light_of_dust(recipe):
    default, truth = (bake(recipe, (240, 240), samples=samples)[..., :3] for samples in (None, 4))
    assert default.mean() == pytest.approx(truth.mean(), 0.04)
