"""Checks formulas, colourings and maps, against oracles and known cases."""

import numpy as np
import pytest
from baking import GREY
from oracles import classic, formulas
from PIL import Image
from sample import BAKED_IN_BLENDER_4

from fractal_addon import Recipe, bake, bake_to_file, load, presets
from fractal_addon.backends.nodes.groups import iteration_limit
from fractal_addon.baker.image.job import Job
from fractal_addon.patterns.escape.colorings import COLORINGS
from fractal_addon.search.morphs import oval_for
from fractal_addon.search.variations import interest, vary
from fractal_addon.surface.finishes import Shading

SHAPES = [{}, {"power": 5}, *(changes for changes, _ in formulas.FORMULAS.values())]


def plane(side, center=0j, radius=1.5):
    return center + radius * classic.offsets(side, side)


@pytest.mark.parametrize("name", formulas.FORMULAS)
@pytest.mark.parametrize("c", [None, -0.4 + 0.3j, -0.6 + 0j])
def test_formula(name, c):
    changes, step = formulas.FORMULAS[name]
    recipe = load("mandelbrot", center=(0, 0), radius=1.5) if c is None else load("julia", c=c)
    counts = bake(recipe.replace(iterations=30, **changes), (60, 60), "iterations")
    expected = [
        formulas.count(step, *((0j, point) if c is None else (point, c)), 30, 100)
        for point in plane(60).ravel().tolist()
    ]
    assert len(set(expected)) > 4
    assert (counts.ravel() == expected).mean() > 0.999


@pytest.mark.parametrize("roots", [3, 7])
def test_newton(roots):
    recipe = Recipe.of("newton").replace(power=roots, palette=GREY, density=0, offset=0.01)
    counts, which = np.array([formulas.newton(point, roots, 40) for point in plane(50).ravel().tolist()], float).T
    assert (bake(recipe, (50, 50), "iterations").ravel() == counts).mean() > 0.995
    shades = bake(recipe, (50, 50), samples=1)[..., 0].ravel()
    assert np.isclose(shades, which / roots + 0.01)[counts > 0].mean() > 0.995


@pytest.mark.parametrize("radius", [2, 10, 100, 1e6, 1e15])
@pytest.mark.parametrize("power", [2, 3, 16])
@pytest.mark.parametrize("view", [3, 400])
def test_counts_at_any_escape_radius(radius, power, view):
    recipe = load(
        "julia", c=(-0.7, 0.35), center=(0.01, 0), radius=view / 2, power=power, escape_radius=radius, iterations=70
    )
    with np.errstate(all="ignore"):
        expected = classic.escape(plane(150, 0.01, view / 2), -0.7 + 0.35j, 70, radius, power)[0]
    assert (bake(recipe, (150, 150), "iterations") == expected).mean() > 0.9995


@pytest.mark.parametrize("preset", [name for name, recipe in presets().items() if "zoom" in recipe.parameters])
@pytest.mark.parametrize("size", [(64, 64), (50, 33)])
def test_symmetry_changes_nothing(preset, size):
    recipe = load(preset)
    nudged = recipe.replace(pan=recipe.graph_inputs()["pan"] + (1e-300 + 1e-300j))
    assert Job(nudged, size).symmetry is None
    assert np.isclose(bake(recipe, size, samples=2), bake(nudged, size, samples=2), atol=1e-3).all(-1).mean() > 0.99


def test_distance_to_the_unit_circle():
    recipe = load("julia", c=(0, 0), coloring="distance", palette=GREY, line_width=0, center=(1.2, 0), radius=0.2)
    r = abs(plane(200, 1.2, 0.2))
    distance = np.exp(bake(recipe, (200, 200), samples=1)[..., 0] / -0.06) * 0.4
    outside = (r > 1.002) & (r < 1.3)
    np.testing.assert_allclose(distance[outside], (r * np.log(r))[outside], rtol=2e-3)
    near = outside & (r < 1.02)
    np.testing.assert_allclose(distance[near], r[near] - 1, rtol=0.015)


@pytest.mark.parametrize("width", [10, 40])
def test_a_filament_has_the_width_asked_for(width):
    segment = load("julia", c=(-2, 0), coloring="distance", line_width=width, center=(0.3, 0), radius=0.2)
    assert bake(segment, (1000, 1000), "alpha", samples=1)[:, 500].sum() == pytest.approx(width, rel=0.05)


@pytest.mark.parametrize("shape", [*SHAPES, None], ids=str)
@pytest.mark.parametrize("flip", [False, True])
def test_normals_follow_the_slope_of_the_height(shape, flip):
    recipe = Recipe.of("newton") if shape is None else load("julia", c=(-0.4, 0.65), iterations=60, **shape)
    recipe = recipe.replace(center=(0.5, 0.6), radius=0.6, rotation=35, relief=0.5, flip=flip)
    if "perpendicular_" in str(shape):  # nearer in, their ground is all creases, across which a difference is no slope
        recipe = recipe.replace(center=(1.3, 1.3))
    height = bake(recipe, (500, 500), "height", samples=1).astype(float)
    normal = bake(recipe, (500, 500), "normal", samples=1) * 2.0 - 1
    expected = classic.normals_of(height * 0.5)
    resolved = (height < 0.4) & (expected[..., 2] < 0.999)
    assert resolved.mean() > 0.05
    assert ((normal * expected).sum(-1)[resolved] > np.cos(np.radians(2))).mean() > 0.93
    np.testing.assert_allclose(
        bake(recipe, (500, 500), "normal_directx", samples=1)[..., 1], 0.5 - normal[..., 1] / 2, atol=1e-6
    )


@pytest.mark.parametrize(
    "look",
    [{"coloring": name} for name in COLORINGS if name != "decomposition"]  # whose tiles are those bands
    + [{"coloring": "trap", "trap": trap} for trap in ("cross", "circle")],
    ids=str,
)
def test_no_colouring_has_bands(look):
    """Along a line that crosses bands of the count, no step is much larger than the steps beside it."""
    recipe = load(
        "julia",
        c=(-0.1, 0.2),
        center=(1.45, 0.4),
        radius=0.3 / 4000,
        palette=GREY,
        density=0.3,
        offset=0.4,
        line_width=0,
        **look,
    )
    edges = np.flatnonzero(np.diff(bake(recipe, (4000, 1), "iterations")[0]))
    steps = abs(np.diff(bake(recipe, (4000, 1), samples=1)[0, :, 0].astype(float)))
    assert len(edges) >= 1
    assert steps.max() > 0
    assert (steps[edges] < 1.5 * np.maximum(steps[edges - 1], steps[edges + 1]) + 2e-5).all()


def test_traps_and_inside_colourings():
    """With c = 0 and one step, z is the point squared."""
    recipe = load(
        "julia",
        c=(0, 0),
        iterations=1,
        radius=0.7,
        palette=GREY,
        inside_offset=0.1,
        trap_center=(0.1, 0),
        trap_size=0.3,
    )
    z = plane(40, radius=0.7) ** 2
    np.testing.assert_allclose(
        bake(recipe.replace(inside="magnitude"), (40, 40), samples=1)[..., 0], abs(z) / 2 + 0.1, atol=1e-6
    )
    offset = z - 0.1
    cross = np.minimum(abs(offset.real), abs(offset.imag)) + abs(offset) ** 2 / 100
    for trap, distance in {"point": abs(offset), "circle": abs(abs(offset) - 0.3), "cross": cross}.items():
        picture = bake(recipe.replace(inside="trap", trap=trap), (40, 40), samples=1)[..., 0]
        np.testing.assert_allclose(picture, 0.1 - 0.15 * np.log(distance + 0.005), atol=1e-6)


def test_a_cutout_has_straight_alpha_and_no_dark_fringe(tmp_path):
    recipe = load("julia", cutout=True, palette=[[0, "#ffffff"]], inside_color="#ffffff")
    bake_to_file(recipe, tmp_path / "a.png", size=(200, 200), samples=3)
    pixels = np.asarray(Image.open(tmp_path / "a.png"))
    assert {0, 255} < set(pixels[..., 3].ravel().tolist())
    assert (pixels[..., :3] == 255).all()
    np.testing.assert_allclose(pixels[..., 3] / 255, bake(recipe, (200, 200), "alpha", samples=3), atol=0.003)


def test_data_maps_are_written_untransformed(tmp_path):
    bake_to_file(load("julia"), tmp_path / "a.png", size=(64, 64), map="normal", depth=8)
    assert abs(np.asarray(Image.open(tmp_path / "a.png")) - bake(load("julia"), (64, 64), "normal") * 255).max() <= 0.5


def test_the_riemann_sphere_has_no_seam():
    picture = bake(Recipe.of("newton").replace(lighting="flat", rotation=10), (400, 200), projection="equirect")
    assert abs(picture[:, 0] - picture[:, -1]).mean() < 2 * abs(picture[:, 1] - picture[:, 0]).mean()


@pytest.mark.parametrize("preset", presets())
def test_presets_fit_a_shader(preset):
    for layer in load(preset).layers:
        pattern = layer.definition.of({**layer.parameters, "slope": Shading.of(load(preset).finish).wants_slope})
        if pattern.is_marched:  # a solid's material colours a surface, and marches no ray
            pattern = pattern.of(pattern.options | {"space": "solid"})
        assert layer.most_steps <= (iteration_limit(pattern, zones=preset in BAKED_IN_BLENDER_4) or 0)


@pytest.mark.parametrize(
    "preset", ["julia", "lace", "phoenix", "mandelbrot", "tricorn", "newton", "mandelbrot_classic", "julia_classic"]
)
def test_variations_differ_and_are_never_empty(preset):
    recipes = [load(preset).replace(**vary(load(preset), seed)) for seed in range(4)]
    assert len({bake(recipe, (16, 16)).tobytes() for recipe in recipes}) > 2
    assert min(map(interest, recipes)) > 0.005


def test_an_empty_view_has_no_interest():
    assert interest(load("julia", center=(5, 5))) == 0


@pytest.mark.parametrize(
    ("preset", "changes"),
    [("julia", {}), ("julia_classic", {}), ("julia", {"zoom": 2, "center": (0.5275, 0.076)}), ("snowflake", {})],
)
def test_a_morph_moves_and_no_frame_of_it_is_dull(preset, changes):
    recipe = load(preset, **changes)
    oval, c = oval_for(recipe), recipe.graph_inputs()["c"]
    frames = [recipe.replace(c=c + oval.at(turn)) for turn in np.linspace(0, 1, 26)]
    assert min(map(interest, frames)) > 0.5 * interest(recipe)
    first, middle = (bake(frames[index], (64, 64)) for index in (0, 13))
    assert abs(first - middle).max(-1).mean() > 0.01
