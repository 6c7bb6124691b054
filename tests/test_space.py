"""Tests skies through any lens, their subjects, volumes, and the files that carry them."""

import functools

import numpy as np
import pytest
from comparing import assert_differs, assert_matches, display
from stars import STARS, patch, peaks

from fractal_addon import InputError, bake, bake_sequence, bake_to_file, load
from fractal_addon.backends.arrays import Program
from fractal_addon.formats.hdr import HdrWriter
from fractal_addon.patterns import Sample
from fractal_addon.patterns.sky.subjects import place_of
from fractal_addon.recipes.recipe import Recipe

AHEAD = (0.3, 1, 0.2)
WIDTH = 1920  # pixels across a frame of 36 mm


def field(recipe, directions, space="sphere"):
    pattern = recipe.definition.of({**recipe.parameters, "space": space})
    flat = directions.reshape(3, -1)
    inputs = {
        "direction": flat / np.linalg.norm(flat, axis=0) if space == "sphere" else flat,
        "time": 0,
        "footprint": 0,
    }
    found = Program.of(pattern.field(Sample.inputs())._asdict(), ["direction"]).evaluate(recipe.graph_inputs() | inputs)
    return {
        name: each.reshape(*each.shape[:-1], *directions.shape[1:]) for name, each in found.items() if each.size > 3
    }


def through(lens, recipe=STARS, side=500, fineness=1, output="color", view=None):
    """Returns the middle of a frame, with so many samples to a pixel's side. `view` is the lens whose frame it is."""
    found = field(
        recipe.replace(any_lens=True, lens=lens), patch(AHEAD, side * 18 / WIDTH / (view or lens), side * fineness)
    )
    return found[output][1] if output == "color" else found[output]


def test_at_the_usual_lens_it_is_the_sky_that_was_saved():
    for recipe in (STARS, load("nebula")):
        plain = field(recipe, patch(AHEAD, 200 * 18 / WIDTH / 24, 200))
        np.testing.assert_allclose(through(24, recipe, 200), plain["color"][1], atol=2e-3, rtol=0.03)


@functools.cache
def bare_stars_through(lens):
    return through(lens, STARS.replace(halo=0, spikes=0), 300, fineness=2)


@pytest.mark.parametrize("lens", [14, 24, 50, 135, 400])
def test_stars_stay_points_and_the_frame_stays_about_as_full(lens):
    light = bare_stars_through(lens)
    rows, columns = peaks(light).T
    bends = -np.diff(np.log([light[rows, columns + step] for step in (-1, 0, 1)]), 2, axis=0)
    assert 0.35 < np.median(bends**-0.5) / 2 < 0.55  # the standard deviation, in pixels
    usual = len(peaks(bare_stars_through(24)))
    assert 0.6 * usual < len(rows) < 1.7 * usual


def test_no_star_pops_or_goes_out_as_the_lens_grows():
    recipe = STARS.replace(halo=0, spikes=0, any_lens=True, lens=400)
    directions = patch(AHEAD, 150 * 18 / WIDTH / 400, 600)
    stars = directions[:, *peaks(field(recipe, directions)["color"][1]).T]
    pattern = recipe.definition.of({**recipe.parameters, "space": "sphere"})
    program = Program.of({"color": pattern.field(Sample.inputs()).color}, ["direction"])
    inputs = recipe.graph_inputs() | {"direction": stars / np.linalg.norm(stars, axis=0), "time": 0, "footprint": 0}
    light = np.array([program.evaluate(inputs | {"lens": each})["color"][1] for each in np.geomspace(24, 600, 140)])
    is_new = light[0] < 0.1 * light[-1]  # the others start out under a neighbour's light
    light = light[:, is_new]
    assert is_new.mean() > 0.9
    assert (abs(np.diff(light, axis=0)) < 0.15 * light[-1]).all()
    assert np.median(light[-1] / light.max(0)) == 1


def test_gas_gains_detail():
    def detail(lens):
        gas = through(lens, load("nebula", gas=1, band=0, dust=0), 200, output="weight", view=400)
        return abs(np.diff(gas, 2)).mean() / gas.mean()

    assert detail(400) > 10 * detail(24)


def test_stars_and_gas_have_separate_seeds():
    def parts(**changes):
        found = field(load("nebula", band_color=(0, 0, 0), dust=0, band=0, **changes), patch(AHEAD, 0.1, 200))
        return found["color"], found["weight"]

    for changes, expected in (({"star_seed": 1}, [False, True]), ({"gas_seed": 1}, [True, False])):
        assert [*map(np.array_equal, parts(), parts(**changes))] == expected


def test_lit_dust_brightens_edges_and_follows_its_light():
    dark, lit, turned = (
        bake(load("cloud", **each), (64, 64), samples=1) for each in ({"lit_dust": False}, {}, {"light_angle": 280})
    )
    assert 0.03 < (display(lit).mean(-1) > display(dark).mean(-1) + 0.05).mean() < 0.4
    assert_differs(lit, turned)


@pytest.mark.parametrize("pattern", ["galaxy", "cluster", "sun"])
@pytest.mark.parametrize("direction", [(1, -2, 0.5), (0, 0.05, 1)], ids=str)
def test_a_subject_is_at_its_place_and_as_large_as_on_a_card(pattern, direction):
    recipe = Recipe.of(pattern).replace(radius=0.1, place=place_of(*direction))
    light = field(recipe, patch(direction, 0.18, 201))["color"][1]
    middle = [np.average(np.arange(201), weights=light.sum(axis)) for axis in (0, 1)]
    np.testing.assert_allclose(middle, 100, atol=4)
    flat = bake(recipe.replace(place=(0, 0), radius=1 / 6), (201, 201), samples=1)[..., 1]
    assert light.sum() == pytest.approx(flat.sum(), rel=0.2)
    assert field(recipe, -patch(direction, 1, 50))["color"].max() < 1e-4


def test_a_galaxy_flattens_smoothly_from_face_to_edge():
    galaxy = Recipe.of("galaxy").replace(rotation=0, radius=0.5, brightness=0)
    frames = [display(bake(galaxy.replace(inclination=each), (48, 48), samples=1)) for each in range(0, 91, 3)]
    heights = [(frame.max((1, 2)) > 0.15).sum() for frame in frames]
    assert heights[0] > 2.2 * heights[-1] > 0
    assert abs(np.diff(frames, axis=0)).mean((1, 2, 3)).max() < 0.02


def test_a_sun_hides_the_stars_behind_it():
    picture = bake(load("eclipse", **{"1.density": 1, "1.brightness": 5}), (200, 200))
    assert picture[85:115, 85:115, :3].max() < 1e-4 < 0.5 < picture[:30, :30, :3].max()


def test_a_warp_jump_draws_points_out_and_comes_round():
    points, streaks = (bake(load("warp", streak=each, tail_color=(0, 0, 0)), (200, 200))[..., 1] for each in (0, 0.8))
    assert 0 < (points > 0.05).mean() * 4 < (streaks > 0.05).mean()
    frames = [bake(load("warp", speed=0.25), (96, 96), time=time) for time in (0.3, 2.3, 4.3)]
    assert_differs(frames[0], frames[1])
    assert_matches(frames[0], frames[2])


def test_a_faded_card_is_black_at_its_edges_and_whole_in_the_middle():
    faded, plain = (bake(load("pillars", fade_edges=each), (120, 80), samples=1)[..., :3] for each in (True, False))
    assert max(faded[[0, -1]].max(), faded[:, [0, -1]].max()) < 1e-3
    assert np.array_equal(faded[25:55, 25:95], plain[25:55, 25:95])


@pytest.mark.parametrize("preset", ["cloud", "galaxy"])
def test_a_panorama_from_inside_is_the_sum_along_each_ray(preset):
    eye, layer = np.array([0.3, -0.4, 0.1]), load(preset).layers[-1]
    recipe = Recipe.alone(layer).replace(volume=True, eye=eye[:2], eye_height=eye[2], brightness=0, ray_steps=400)
    recipe = recipe.replace(roughness=0.3) if preset == "cloud" else recipe  # so that both sums converge
    around, up = np.meshgrid((0.5 - (np.arange(12) + 0.5) / 12) * 2 * np.pi, (0.5 - (np.arange(6) + 0.5) / 6) * np.pi)
    headings = np.array([np.cos(around) * np.cos(up), np.sin(around) * np.cos(up), np.sin(up)])
    stride = 1.6 / 1000
    medium = field(recipe, eye[:, None, None, None] + headings[..., None] * (np.arange(1000) + 0.5) * stride, "volume")
    emitted = medium.get("color")
    if layer.palette:
        emitted = layer.palette.look_up(medium["position"].ravel()).reshape(3, 6, 12, -1) * medium["weight"]
    light = (emitted * np.exp((medium["mask"] / 2 - medium["mask"].cumsum(-1)) * stride)).sum(-1) * stride
    assert_matches(bake(recipe, (12, 6), projection="equirect", samples=1), np.moveaxis(light, 0, -1))


def test_hdr_keeps_bright_light_and_resumes(tmp_path):
    recipe = load("sunspots", disc_light=300)
    bake_to_file(recipe, tmp_path / "a.HDR", size=(40, 20), samples=1)
    head, _, body = (tmp_path / "a.HDR").read_bytes().partition(b"\n\n-Y 20 +X 40\n")
    assert head.startswith(b"#?RADIANCE\n")
    rgbe, expected = np.frombuffer(body, np.uint8).reshape(20, 40, 4), bake(recipe, (40, 20), samples=1)[..., :3]
    light = np.ldexp(rgbe[..., :3].astype(float), rgbe[..., 3:].astype(int) - 136)
    assert light.max() > 100
    assert (abs(light - expected) <= expected.max(-1, keepdims=True) / 250).all()

    bake_sequence(recipe, tmp_path / "#.hdr", frames=(0, 1), size=(8, 8), samples=1)
    whole = (tmp_path / "1.hdr").read_bytes()
    stamp = whole.split(b"\n")[1].removeprefix(b"# Fractal ").decode()
    assert HdrWriter.is_finished(tmp_path / "1.hdr", stamp)
    assert not HdrWriter.is_finished(tmp_path / "0.hdr", stamp)
    (tmp_path / "1.hdr").write_bytes(whole[:-1])
    assert not HdrWriter.is_finished(tmp_path / "1.hdr", stamp)
    with pytest.raises(InputError, match="only color"):
        bake_to_file(load("julia"), tmp_path / "b.hdr", map="height")


def test_a_volumes_finish_sets_its_brightness_and_its_density():
    def light(**finish):
        values = {f"volume.{name}": value for name, value in finish.items()}
        return bake(load("cloud", volume=True, ray_steps=12, **{"world.spin": 0} | values), (16, 8))[..., :3].mean()

    assert light(strength=0.5) == pytest.approx(light(strength=1) / 2, rel=1e-4)
    assert light(opacity=0) > light(opacity=1) > light(opacity=5)
