"""Each transform moves a picture as its plain formula does."""

import numpy as np
import pytest
from comparing import assert_differs, assert_matches
from oracles import classic

from fractal_addon import InputError, bake, load
from fractal_addon.backends.arrays import Program
from fractal_addon.formats.recipes import dumps, parse
from fractal_addon.graph import Complex
from fractal_addon.surface.transforms import TRANSFORMS

SIDE = 120
PLACES = classic.offsets(SIDE, SIDE) / 2
BASE = load("julia", c=(-0.4, 0.62), center=(0.11, 0.07), iterations=25, density=2)


def picture(recipe, size=(SIDE, SIDE), **settings):
    return bake(recipe, size, samples=1, **settings)


def zigzag(x):
    return np.arcsin(np.sin(x * np.pi)) / np.pi


def half_drop(p):
    grid = p * 3.1
    columns = sum(1 / np.tanh(np.pi * (grid - column * (1 + 0.5j))) for column in range(-6, 7))
    offset = 1 / (np.pi * (columns - 2 * grid.real))
    joined = offset / (1 + 3.5 * abs(offset) ** 2) ** 0.42
    middles = np.array([column + 1j * (row + column % 2 / 2) for column in range(-3, 4) for row in range(-3, 4)])
    offsets = grid[..., None] - middles
    plain = np.take_along_axis(offsets, abs(offsets).argmin(-1)[..., None], -1)
    neighbours = np.array([1j, 1 + 0.5j, 1 - 0.5j])
    inside = (abs(neighbours) * (0.5 - abs((plain / neighbours).real)) / 0.14).clip(0, 1)
    return joined + (plain[..., 0] - joined) * (inside**2 * (3 - 2 * inside)).prod(-1)


def mobius(p):
    ratio = (p + 0.3) / (p - 0.3) * np.exp(-0.7 - 1j * np.radians(40))
    return 0.3 * (ratio + 1) / (ratio - 1)


def droste(p):
    logarithm = np.log(p / 0.45) * (1 - 1j * np.log(3) / (2 * np.pi))
    return 0.45 * np.exp(logarithm - np.ceil(logarithm.real / np.log(3)) * np.log(3))


ORACLES = [
    ({"kaleidoscope": 5}, lambda p: abs(p) * np.exp(1j * abs(np.angle((p / 1j) ** 5)) / 5)),
    ({"mirror": 3}, lambda p: zigzag(p.real * 3) + 1j * zigzag(p.imag * 3)),
    ({"half_drop": 3.1}, half_drop),
    ({"inversion": 0.2, "inversion_center": (0.1, 0)}, lambda p: 0.1 + 0.04 / np.conj(p - 0.1)),
    ({"mobius": 0.7, "mobius_swirl": 40}, mobius),
    ({"twist": 90}, lambda p: p * np.exp(-0.5j * np.pi * np.exp(-((abs(p) / 0.35) ** 2)))),
    ({"droste": 3, "droste_radius": 0.45}, droste),
    ({"inversion": 0.2, "mirror": 2}, lambda p: 0.04 / np.conj(zigzag(p.real * 2) + 1j * zigzag(p.imag * 2))),
]


@pytest.mark.parametrize(
    ("changes", "moved"), ORACLES, ids=lambda value: "+".join(value) if isinstance(value, dict) else ""
)
def test_counts_equal_a_plain_loop_at_the_moved_places(changes, moved):
    expected = classic.escape(0.11 + 0.07j + 3 * moved(PLACES), -0.4 + 0.62j, 25, 100)[0]
    assert (picture(BASE.replace(**changes), map="iterations") == expected).mean() > 0.995


@pytest.mark.parametrize("name", TRANSFORMS)
def test_zero_is_off(name):
    assert_matches(picture(BASE.replace(**{name: 0})), picture(BASE))
    assert_differs(picture(BASE.replace(transforms=name)), picture(BASE))


@pytest.mark.parametrize("preset", ["julia", "nebula", "starfield_classic"])
def test_a_kaleidoscope_turns_about_the_pictures_centre(preset):
    recipe = load(preset, kaleidoscope=4, **({} if "classic" in preset else {"pan": (0.1, 0.05)}))
    middle = picture(recipe, (160, 90))[:, 35:125]
    assert_matches(np.rot90(middle), middle)
    assert_matches(middle[:, ::-1], middle)


def test_a_half_drop_joins_its_copies_and_keeps_their_middles():
    transform = TRANSFORMS["half_drop"].of({})
    program = Program.of({"moved": transform.moved(Complex.input("place"))}, ["place"])

    def moved(places):
        return program.evaluate({"place": places, "repeats": 1, "size": 1})["moved"]

    for start, end in np.random.default_rng(0).uniform(-2, 2, (20, 2, 2)) @ (1, 1j):
        for _ in range(2):  # along a line, and then across its greatest step. A cut would not shrink with the step
            path = np.linspace(start, end, 2000)
            steps = abs(np.diff(moved(path)))
            start, end = path[steps.argmax() :][:2]
        assert steps.max() < 0.002
    near = PLACES.ravel()[abs(PLACES.ravel()) < 0.36]
    for middle in (0, 1j, 1 + 0.5j, -1 + 0.5j, 2):
        assert abs(moved(near + middle) - near).max() < 1e-6


@pytest.mark.parametrize("mirrored", [False, True])
def test_a_droste_spiral_loops(mirrored):
    recipe = BASE.replace(droste=2, droste_mirrored=mirrored, speed=0).animate(droste_phase=[(0, 0), (2, 1)])
    assert_matches(picture(recipe, time=2), picture(recipe))
    assert_differs(picture(recipe, time=1), picture(recipe))


@pytest.mark.parametrize("name", [*TRANSFORMS, "twist, kaleidoscope"])
@pytest.mark.parametrize("formula", ["standard", "burning_ship"])
def test_normals_follow_the_slope_of_the_height(name, formula):
    recipe = BASE.replace(transforms=name, formula=formula, relief=0.3, rotation=20, flip=True, radius=2)
    height = picture(recipe, (400, 400), map="height").astype(float)
    normal = picture(recipe, (400, 400), map="normal") * 2.0 - 1
    expected = classic.normals_of(height * 0.3)
    resolved = (height < 0.25) & (expected[..., 2] < 0.999)
    assert resolved.mean() > 0.03
    assert ((normal * expected).sum(-1)[resolved] > np.cos(np.radians(2))).mean() > 0.9


@pytest.mark.parametrize(
    "changes", [{"mirror": 3}, {"half_drop": 3}, {"inversion": 0.45, "inversion_center": (0, 0.6)}]
)
def test_a_filament_keeps_its_width(changes):
    segment = load("julia", c=(-2, 0), coloring="distance", line_width=10, center=(0.3, 0), radius=0.2, **changes)
    column = bake(segment, (1001, 1001), "alpha", samples=1)[:, 500]
    lines = np.count_nonzero(np.diff(column > 0.5)) / 2
    assert lines >= 1
    assert column.sum() / lines == pytest.approx(10, rel=0.1)


def test_a_deep_view_is_transformed():
    recipe = load("mandelbrot", center=(0, 1), zoom=30, iterations=300, kaleidoscope=4, lighting="relief")
    counts = picture(recipe, (40, 40), map="iterations")
    assert len(np.unique(counts)) > 3
    assert (counts == np.rot90(counts)).mean() > 0.98
    assert np.ptp(picture(recipe.replace(inversion=0.2), (40, 40))[..., :3]) > 0.2


def test_they_are_part_of_the_recipe():
    recipe = load("nebula", transforms="Twist, half-drop, twist", twist_2=-30).animate(kaleidoscope=[(0, 3), (1, 9)])
    assert recipe.parameters["transforms"] == ("twist", "half_drop", "twist_2", "kaleidoscope")
    assert parse(dumps(recipe).encode()) == recipe
    assert recipe.replace(transforms="") == load("nebula")


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"transforms": "twirl"}, "Did you mean 'twist'"),
        ({"transforms": ["twist"] * 9}, "8 at most"),
        ({"kaleidoscope": 65}, "0 to 64"),
        ({"kaleidoscop": 6}, "Did you mean 'kaleidoscope'"),
    ],
)
def test_refusals(changes, cause):
    with pytest.raises(InputError, match=cause):
        load("julia", **changes)
