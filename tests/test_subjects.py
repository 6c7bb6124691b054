"""Tests planets, lit nebulae, the sun's light, and the region of an all-over nebula."""

import math

import numpy as np
import pytest

from fractal_addon import bake, load
from fractal_addon.recipes.recipe import Recipe

SIDE = 64
Y, X = (np.indices((SIDE, SIDE)) + 0.5 - SIDE / 2) / SIDE * np.array([-1, 1])[:, None, None]
DISTANCE = np.hypot(X, Y)
BARE = Recipe.of("planet").replace(terrain="giant", air=0, radius=0.3, rotation=0)


def shown(recipe, **options):
    return bake(recipe, (SIDE, SIDE), **options)[..., :3]


def lit_share(recipe):
    return (shown(recipe)[DISTANCE < 0.3].max(-1) > 0.004).mean()


@pytest.mark.parametrize("phase", [0, 60, 90, 130])
def test_a_planet_shows_its_phase(phase):
    assert lit_share(BARE.replace(phase_angle=phase)) == pytest.approx(
        (1 + math.cos(math.radians(phase))) / 2, abs=0.04
    )


@pytest.mark.parametrize("preset", ["planet", "moon", "red_planet", "ice_moon", "lava_planet"])
def test_a_planet_hides_the_stars_on_its_dark_side_too_and_turns(preset):
    recipe = load(preset, spin_speed=20)
    dim, bright = (shown(recipe.replace(sky_color=color)) for color in ("#000000", "#ffffff"))
    assert abs(bright - dim)[DISTANCE < 0.29].max() < 1e-4 < 0.9 < (bright - dim)[DISTANCE > 0.35].min()
    assert abs(shown(recipe, time=2) - shown(recipe))[DISTANCE < 0.29].mean() > 0.01


def test_a_planet_is_lit_from_its_sun():
    def sky(place):
        sun = Recipe.of("sun").replace(place=place, glow=0)
        return sun.with_layer(BARE, follows_sun=True, blend="in_front")

    quarter = math.pi / 2 / 0.6
    assert [round(lit_share(sky((x, 0))), 1) for x in (0.01, quarter, 2 * quarter)] == [0, 0.5, 1]
    for place, side in (((quarter, 0), X > 0), ((-quarter, 0), X < 0), ((0, quarter * 0.99), Y > 0)):
        picture = shown(sky(place))
        assert picture[side].sum() > 20 * picture[~side].sum()


def test_rings_and_their_planet_shade_each_other():
    ringed = BARE.replace(rings=True, radius=0.2, inclination=60, phase_angle=90, light_angle=15)
    picture = shown(ringed).max(-1)
    on_rings = (abs(DISTANCE - 0.36) < 0.02) & (abs(Y + X * -0.25) < 0.04)
    assert picture[on_rings & (X > 0)].mean() > 10 * picture[on_rings & (X < 0)].mean()
    edge_on = ringed.replace(inclination=0.01, phase_angle=25, light_angle=90, radius=0.45)
    kept = shown(edge_on).sum(-1) / (shown(edge_on.replace(rings=False)).sum(-1) + 1e-6)
    assert kept[(abs(X) < 0.1) & (abs(Y + 0.25) < 0.1)].min() < 0.4
    assert kept[(abs(X) < 0.1) & (abs(Y - 0.25) < 0.1)].min() > 0.99


def test_cities_shine_only_at_night():
    recipe = Recipe.of("planet").replace(phase_angle=90, light_angle=0, rotation=0, cover=0.4, radius=0.45)
    lights = (shown(recipe) - shown(recipe.replace(city_lights=0))).sum(-1)
    assert lights[X < -0.05].max() > 0.05
    assert lights[X > 0.05].max() < 1e-4


def test_a_globe_is_a_map_with_no_seam():
    picture = bake(Recipe.of("planet").replace(globe=True, clouds=0), (512, 64))[..., :3]
    assert abs(picture[:, 0] - picture[:, -1]).mean() < 0.3 * abs(picture[:, 0] - picture[:, 256]).mean()


@pytest.mark.parametrize(("radius", "width"), [(0.028, 512), (0.008, 512), (0.008, 128), (0.16, 256)])
def test_a_panorama_holds_the_suns_power_and_color(radius, width):
    sun = Recipe.alone(load("sun", radius=radius, disc_light=0, corona=0, prominences=0, place=(1.3, 0.5)).layers[-1])
    picture = bake(sun, (width, width // 2), projection="equirect")[..., :3]
    latitude = ((np.arange(width // 2) + 0.5) / width - 0.25) * math.tau
    light = (picture * np.cos(latitude)[:, None, None]).sum((0, 1)) * (math.tau / width) ** 2
    assert light == pytest.approx(np.array(sun.parameters["disc_color"]) * 3, rel=0.04)


@pytest.mark.parametrize("preset", ["star_nursery", "dust_towers", "ring_nebula", "supernova"])
def test_a_nebula_keeps_to_its_place_and_is_the_same_as_a_volume(preset):
    recipe = Recipe.alone(load(preset, brightness=0).layers[-1])
    small = shown(recipe.replace(radius=0.2, place=(0.25, -0.2))).max(-1)
    assert small.max() > 0.1
    assert small[np.hypot(X - 0.25, Y + 0.2) > 0.21].max() == 0
    flat = shown(recipe.replace(radius=1.4 / 2.9))
    deep = shown(recipe.replace(volume=True, eye=(0, -2.9), eye_height=0, ray_steps=48))
    flat, deep = (np.sqrt(each.clip(0, 1).reshape(16, 4, 16, 4, 3).mean((1, 3))).ravel() for each in (flat, deep))
    print(f"measured {preset}: its volume correlates by {np.corrcoef(flat, deep)[0, 1]:.2f}")
    assert np.corrcoef(flat, deep)[0, 1] > 0.85
    assert deep.mean() == pytest.approx(flat.mean(), rel=0.3)


def test_dust_reddens_a_nebula():
    clear, dusty = (shown(Recipe.of("lit_nebula").replace(dust=each)).sum((0, 1)) for each in (0, 0.8))
    assert dusty.sum() < clear.sum()
    assert dusty[0] / dusty[2] > 1.15 * clear[0] / clear[2]


def test_a_region_clears_or_brightens_only_its_own_part_of_a_nebula():
    recipe = load("nebula", place=(0.2, 0), radius=0.15, brightness=0, band_color="#000000")
    usual, cleared, bright = (shown(recipe.replace(region=each)).sum(-1) for each in (0, -1, 1))
    near, far = np.hypot(X - 0.2, Y) < 0.06, np.hypot(X - 0.2, Y) > 0.35
    assert bright[near].mean() > 1.5 * usual[near].mean() > 15 * cleared[near].mean()
    assert max(abs(each - usual)[far].max() for each in (cleared, bright)) < 1e-3


@pytest.mark.parametrize("preset", ["alien_sky", "dust_towers", "ring_nebula", "supernova", "lava_planet"])
def test_a_tiny_subject_leaves_the_rest_of_the_sky_alone(preset):
    recipe = load(preset, radius=0.001, **{"1.brightness": 0})
    picture = bake(recipe, (64, 32), projection="equirect")
    assert np.isfinite(picture).all()
    if preset == "alien_sky":
        picture = bake(recipe.replace(power=0), (64, 32), projection="equirect")
    assert np.ptp(picture[:, :32], axis=(0, 1)).max() < 1e-3
