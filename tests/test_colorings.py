"""Textures, satin, lights and beads agree with plain arithmetic, at any depth."""

import itertools
from decimal import Decimal, localcontext

import numpy as np
import pytest
from baking import GREY, points
from comparing import assert_differs, assert_matches, display
from logos import LOGO

from fractal_addon import bake, load, presets
from fractal_addon.baker.image.job import Job
from fractal_addon.color import oklab
from fractal_addon.color.palette import built_in_palettes
from fractal_addon.patterns.escape.colorings import TEXTURES

WHITE = [[0, "#ffffff"], [1, "#ffffff"]]
LIGHTS = "key_color", "fill_color", "rim_color"
PLAIN = load("mandelbrot", palette=GREY, density=1, offset=0, depth=0, speed=0)
SPIRAL = PLAIN.replace(center=(0, 1), radius=1, iterations=300)  # it has detail at every depth


def grey(recipe, side=64):
    return bake(recipe, (side, side), samples=1)[..., 0].astype(float)


def test_feathers_are_a_running_mean_of_the_last_steps():
    recipe = PLAIN.replace(coloring="feathers", memory=0.8, stripes=3, offset=0.25, iterations=60)
    c = points(recipe, 64)
    z, before, after = np.zeros_like(c), np.zeros(c.shape), np.zeros(c.shape)
    for _ in range(60):
        on = abs(z) <= recipe.parameters["escape_radius"]
        z[on] = z[on] ** 2 + c[on]
        before[on], after[on] = after[on], after[on] * 0.8 + np.sin(3 * np.angle(z[on]))
    outside = abs(z) > recipe.parameters["escape_radius"]
    share = (1 - np.log2(np.log(abs(z[outside])) / np.log(recipe.parameters["escape_radius"]))).clip(0, 1)
    total = before[outside] + (after - before)[outside] * share**2 * (3 - 2 * share)
    np.testing.assert_allclose(grey(recipe)[outside], 0.5 + 0.2 * total * 0.6, atol=1e-4)


@pytest.mark.parametrize("coloring", ["feathers", "sparks", "field_lines", "exponential"])
def test_no_band_of_the_count_shows(coloring):
    recipe = PLAIN.replace(center=(0.62, 0.3), radius=0.12, coloring=coloring, offset=0.25)
    counts = bake(recipe, (256, 256), "iterations")
    assert np.ptp(counts) >= 2
    steps, at_band = abs(np.diff(grey(recipe, 256))), np.diff(counts) != 0
    assert 0 < steps[at_band].max() <= steps[~at_band].max() * 1.5


@pytest.mark.parametrize("texture", TEXTURES)
def test_a_texture_is_as_strong_at_1e32_as_at_1e8(texture):
    zooms = 8, 8 + 32 * np.log10(abs(4 + 4j))  # the spiral repeats itself, by its cycle's multiplier
    shallow, deep = (grey(SPIRAL.replace(zoom=zoom, palette=WHITE, texture=texture)).std() for zoom in zooms)
    assert shallow > 0.05
    assert deep == pytest.approx(shallow, rel=0.1)


def test_satin_tilts_open_ground_at_any_depth():
    for zoom in (1, 30):
        normals = bake(SPIRAL.replace(zoom=zoom, relief=0, satin=1), (48, 48), "normal", samples=1) * 2 - 1
        assert 30 < np.degrees(np.arccos(np.median(normals[..., 2]))) < 45
    assert bake(SPIRAL.replace(zoom=1, relief=0), (48, 48), "normal", samples=1)[..., 2].min() == 1


@pytest.mark.parametrize("light", LIGHTS)
def test_each_light_has_its_own_colour(light):
    dark = load("julia", lighting="studio", satin=1, gloss=1, **dict.fromkeys(LIGHTS, "#000000"))
    lit, unlit = (bake(each, (48, 48), samples=1)[..., :3] for each in (dark.replace(**{light: "#00ff00"}), dark))
    gain = lit - unlit
    assert gain[..., 1].max() > 0.02
    assert not gain[..., ::2].any()


@pytest.mark.parametrize(
    ("center", "radius", "multiplier"),
    [((-0.2, 0.1), 0.25, lambda c: 1 - np.sqrt(1 - 4 * c)), ((-1, 0.01), 0.14, lambda c: 4 * (c + 1))],
    ids=["cardioid", "disc"],
)
def test_beads_follow_the_multiplier(center, radius, multiplier):
    recipe = PLAIN.replace(center=center, radius=radius, inside="multiplier", inside_offset=0, iterations=400)
    squared = abs(multiplier(points(recipe, 64))) ** 2
    np.testing.assert_allclose(grey(recipe), 0.6 * squared * (1 - squared**5), atol=0.01)


def test_a_deep_minibrot_is_a_bead_like_the_whole_set():
    with localcontext(prec=80):  # the last minibrot of period 20 on the needle
        c = Decimal(-2) + Decimal(15) / 4**20
        for _ in range(20):
            z = slope = Decimal(0)
            for _ in range(20):
                z, slope = z * z + c, 2 * z * slope + 1
            c -= z / slope
        z, rate, total = c, Decimal(1), Decimal(1)
        for _ in range(19):
            rate *= 2 * z
            z, total = z * z + c, total + 1 / rate
        size = 1 / (total * rate * rate)
    beads = PLAIN.replace(inside="multiplier", inside_offset=0, center=(0, 0), radius=0.16, iterations=200)
    deep = beads.replace(center=(c, 0), zoom=-float(size.log10()), iterations=4000)
    assert Job(deep).is_deep
    assert np.ptp(grey(beads, 24)) > 0.1
    np.testing.assert_allclose(grey(deep, 24), grey(beads, 24), atol=0.01)


@pytest.mark.parametrize(
    "changes",
    [
        *({"texture": name} for name in TEXTURES),
        {"lighting": "studio", "satin": 1, "relief": 0},
        {"trap_image": LOGO},
    ],
    ids=lambda changes: next(iter(changes.values()))[:14],
)
def test_perturbation_draws_what_float64_does(changes, monkeypatch):
    recipe = SPIRAL.replace(zoom=4, palette=[[0, "#806040"], [1, "#806040"]], **changes)
    plain = bake(recipe, (48, 48), samples=1)
    monkeypatch.setattr(Job, "_is_too_deep", lambda *_: True)
    assert Job(recipe).is_deep
    assert_matches(bake(recipe, (48, 48), samples=1), plain)


def test_the_textures_differ():
    pictures = [bake(SPIRAL.replace(palette="koi", texture=name), (48, 48)) for name in ("none", *TEXTURES)]
    for pair in itertools.combinations(pictures, 2):
        assert_differs(*pair)


def test_twenty_palettes_have_contrast_of_light_and_of_hue():
    def has_contrast(palette):
        colors = palette.look_up(np.linspace(0, 1, 64))
        _, *chroma = oklab.from_linear(colors.T).T
        hues = chroma[0] + 1j * chroma[1]
        hues = hues[abs(hues) > 0.03]
        return np.ptp(display(colors.T).mean(-1)) > 0.55 and abs(np.angle(hues / hues[:, None])).max() > 2

    assert all(map(has_contrast, list(built_in_palettes().values())[-20:]))


def test_the_background_holds_while_the_rest_cycles():
    recipe = load("julia", iterations=60, speed=0.25, hold_background=True)
    height = bake(recipe, (64, 64), "height", samples=1)
    first, later, again = (bake(recipe, (64, 64), time=time, samples=1) for time in (0, 1.3, 4))
    change = abs(first - later).max(-1)
    assert change[height < 0.3].max() < 1e-5 < 0.1 < change[(height > 0.6) & (height < 1)].mean()
    assert_matches(again, first)


def test_only_glowing_presets_cycle_their_colours():
    assert [name for name, each in presets().items() if each.parameters.get("speed") and not each.glows] == []
