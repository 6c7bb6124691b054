"""Deep colours are steady, and a dive keeps its contrast and never runs back through the palette."""

from decimal import Decimal, localcontext
from pathlib import Path

import numpy as np
import pytest
from baking import GREY
from comparing import display

from fractal_addon import bake, load
from fractal_addon.backends.arrays import Stop
from fractal_addon.baker.image.job import Job
from fractal_addon.baker.image.lattices import lattices
from fractal_addon.baker.image.orbits import perturbation
from fractal_addon.baker.image.sampler import Sampler
from fractal_addon.search.dives import dive_keys

SEAHORSE = load("mandelbrot", center="-0.743643887037158,0.131825904205312", iterations=5000)
MINIBROT = load(Path(__file__).parents[1] / "samples/recipes/minibrot.kfr", palette="lagoon", iterations=3500)
SPIRAL = load("mandelbrot", center=(0, 1), iterations=200, iterations_per_zoom=4)
PLACES = (np.random.default_rng(1).random((1000, 2)) - 0.5) @ [1.4, 0.9j]


def mean_color(recipe, places):
    sample = Sampler(Job(recipe, (64, 64), samples=1), Stop())
    return display(next(sample([(places.real + 0.5, places.imag + 0.5)])).T).mean(0)


@pytest.mark.parametrize(
    ("recipe", "zoom", "coloring"),
    [
        (SEAHORSE, 13.8, "smooth"),
        (SEAHORSE, 13.81, "smooth"),
        (SEAHORSE, 7.2, "smooth"),
        (MINIBROT, 5.9, "smooth"),
        (MINIBROT, 12.3, "distance"),
        (MINIBROT, 9.1, "trap"),
        (MINIBROT, 9.1, "stripes"),
        (SPIRAL, 50, "triangle"),
        (SPIRAL, 320, "smooth"),
        (load("newton", iterations=200), 7, "smooth"),
    ],
    ids=lambda value: getattr(value, "pattern", value),
)
def test_what_stays_in_the_frame_keeps_its_colour(recipe, zoom, coloring):
    recipe = recipe.replace(zoom=zoom, coloring=coloring)
    before = mean_color(recipe, PLACES)
    assert before.max() > 0.1
    for changes, places in [
        ({"zoom": zoom + 0.005}, PLACES * 10**0.005),
        ({"pan": (0.006, -0.004)}, PLACES - (0.006 - 0.004j)),
        ({"rotation": 2}, PLACES * np.exp(1j * np.radians(2))),
    ]:
        assert abs(mean_color(recipe.replace(**changes), places) - before).max() < 3 / 255, changes


@pytest.mark.parametrize(
    ("recipe", "mask", "height"),
    [(SEAHORSE.replace(zoom=10, iterations=8000), 0.98, 0.82), (MINIBROT.replace(zoom=13, radius=1.4), 0.98, 0.79)],
)
def test_the_mask_and_the_height_count_whole_steps(recipe, mask, height):
    """The figures are what 0.1.0 drew, so a saved decal or relief keeps its shape."""
    assert bake(recipe, (48, 48), "mask", samples=1).mean() == pytest.approx(mask, abs=0.2)
    assert np.median(bake(recipe, (48, 48), "height", samples=1)) == pytest.approx(height, abs=0.05)
    lit, step = recipe.replace(lighting="relief"), 0.005
    closer = lit.replace(zoom=lit.parameters["zoom"] + step)
    assert abs(mean_color(closer, PLACES * 10**step) - mean_color(lit, PLACES)).max() < 3 / 255


def test_a_pan_is_coloured_as_a_moved_centre_is():
    panned = SPIRAL.replace(zoom=9, radius=0.5, pan=(0.7, -0.2), flip=True)
    moved = panned.replace(pan=(0, 0), center=(Decimal("0.7e-9"), 1 + Decimal("0.2e-9")))
    assert np.median(abs(bake(panned, (32, 32), samples=1) - bake(moved, (32, 32), samples=1))) < 1e-4


@pytest.mark.parametrize("flip", [False, True])
def test_probes_stand_still_in_the_plane(flip):
    view = SEAHORSE.replace(zoom=3.2, radius=0.5, rotation=33, pan=(0.3, 0.1), flip=flip)
    for level in lattices(view.parameters, 1, 1):
        offsets = (level.places + (0.3 + 0.1j)) * np.exp(-1j * np.radians(33)) * 10**-3.2
        points = view.graph_inputs()["center"] + (offsets.conjugate() if flip else offsets)
        parts = points.view(float) * 2**30
        assert abs(parts - parts.round()).max() < 1e-4


def positions(recipe, zoom, keys):
    """Returns the unwrapped places in the palette of the points outside the set."""
    values = {name: recipe.parameters[name] for name in ("density", "offset")}
    values |= {name: np.interp(zoom, *np.transpose(track)) for name, track in keys.items()}
    faint = recipe.replace(zoom=zoom, palette=GREY, density=0.01, offset=0.5)
    shown = bake(faint, (48, 32), samples=1)[..., 0]
    return (shown[shown > 0] - 0.5) * 100 * values["density"] + values["offset"]


@pytest.mark.parametrize("recipe", [MINIBROT, SPIRAL], ids=["minibrot", "spiral"])
def test_a_dive_keeps_its_contrast_and_only_advances(recipe):
    keys, origin = dive_keys(recipe, 0, 14), np.log10(recipe.parameters["radius"])
    frames = [positions(recipe, origin + digits, keys) for digits in np.arange(2, 9, 0.2)]
    spreads = [abs(frame - frame.mean()).mean() / recipe.parameters["density"] for frame in frames]
    assert 0.07 < min(spreads) < max(spreads) < 0.18
    assert np.diff([frame.mean() for frame in frames]).min() > 0
    for name, track in keys.items():
        assert track[-1] == (14, recipe.parameters[name])
        assert track[0][0] == 0
    assert keys["density"][0][1] == recipe.parameters["density"]
    assert (keys["offset"][0][1] - recipe.parameters["offset"]) % 1 == 0


def test_deep_colours_only_advance_with_no_keys():
    means = [positions(MINIBROT, zoom, {}).mean() for zoom in np.arange(4.5, 9, 0.25)]
    assert np.diff(means).min() > 0


@pytest.mark.parametrize(
    ("recipe", "last_zoom"),
    [(MINIBROT, 2), (load("mandelbrot_classic"), 9), (load("mandelbrot", center=(0, 0)), 9), (load("nebula"), 9)],
)
def test_a_dive_that_needs_no_keys_gets_none(recipe, last_zoom):
    assert dive_keys(recipe, 0, last_zoom) == {}


def triangle_sum(x, y, steps):
    """Returns the sum of the textbook ratio, from -1 to 1, over the orbit of x + yi in 80 digits."""
    total, u, v, c = 0, 0, 0, (x * x + y * y).sqrt()
    for step in range(steps):
        raised = u * u + v * v
        u, v = u * u - v * v + x, 2 * u * v + y
        least, greatest = abs(raised - c), raised + c
        total += step and 2 * ((u * u + v * v).sqrt() - least) / (greatest - least) - 1
    return float(total)


def test_the_triangle_inequality_average_at_1e50():
    recipe = SPIRAL.replace(zoom=50, radius=1, coloring="triangle")
    (drawn,) = Job(recipe).picture.layers
    orbits = perturbation(drawn.layer, drawn.pattern.iteration, 2, Stop()).over([PLACES[:40]])[0]
    with localcontext(prec=80):
        points = [(Decimal(p.real).scaleb(-50) * 2, 1 + Decimal(p.imag).scaleb(-50) * 2) for p in PLACES[:40]]
        expected = [triangle_sum(*point, int(steps)) for point, steps in zip(points, orbits["steps"], strict=True)]
    assert np.ptp(expected) > 1
    np.testing.assert_allclose(orbits["triangle_sum"], expected, atol=1e-6)
    assert display(bake(recipe, (48, 48))).std((0, 1)).max() > 0.1
