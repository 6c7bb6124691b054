"""Solids from close by: their meshes, their ray-marched pictures, and flights toward them."""

import numpy as np
import pytest
import shaders
from blenders import needs_tools
from comparing import assert_differs, assert_matches, linear
from hypothesis import given
from hypothesis import strategies as st

from fractal_addon import InputError, bake, bake_to_file, export, load
from fractal_addon.baker import finish
from fractal_addon.baker.solid.close_ups import close_up
from fractal_addon.baker.solid.estimates import Estimate
from fractal_addon.baker.solid.octree import Octree
from fractal_addon.baker.solid.views import View
from fractal_addon.search.flights import Pilot

EYE, TARGET, LENS, SIZE = (0.635, -1.132, 0.566), (0.46, -0.82, 0.41), 144, (96, 54)
CAMERA = {"eye": "camera", "eye_place": EYE, "eye_target": TARGET, "eye_lens": LENS}


def view_toward(eye, target, lens, size):
    """Returns an upright camera, whose lens is in millimetres."""
    ahead = np.subtract(target, eye) / np.linalg.norm(np.subtract(target, eye))
    right = np.cross(ahead, (0, 1e-9, 1))
    right *= 36 / lens / max(size) / np.linalg.norm(right)
    return View(eye, tuple(ahead), tuple(right), tuple(np.cross(right, ahead)), size)


def assert_closed(triangles):
    """Each edge is run along as often one way as the other."""
    starts, ends = triangles.astype(np.int64).ravel(), np.roll(triangles, 1, 1).astype(np.int64).ravel()
    assert len(starts)
    assert np.array_equal(np.sort(starts << 32 | ends), np.sort(ends << 32 | starts))


@given(st.integers(0, 10_000), st.floats(0.1, 0.6))
def test_any_octree_gives_a_closed_mesh(seed, share):
    chance = np.random.default_rng(seed)

    def sample(places, side):
        return chance.normal(size=places.shape[1]), (chance.random(places.shape[1]) < share) & (side > 0.2)

    tree = Octree(np.zeros(3), 1, np.array([6, 4, 6]))
    assert finish(tree.grow(sample, 1, 1e6))
    points, triangles = finish(tree.surface(lambda places, _: places[0] * 0, 1))
    assert_closed(triangles)
    assert np.linalg.det(points[triangles].astype(float)).sum() > 0


def test_a_close_up_is_closed_and_keeps_to_its_budget():
    layer, view = load("mandelbulb").layers[0], view_toward(EYE, TARGET, LENS, (320, 180))
    free, held = (finish(close_up(layer, [view], 32, most)) for most in (10**8, 200_000))
    assert_closed(free.triangles)
    assert len(held.points) < min(len(free.points) / 2, 200_000 / 3)
    assert np.ptp(free.points, axis=0).min() > 2, "What the camera does not see must still cast its shadow."


def test_a_budget_is_nearly_filled_at_the_first_attempt(monkeypatch):
    """The bulb needs twice the usual number of cells for each that faces the camera."""
    sizes, grow = [], Octree.grow

    def counted(tree, *arguments):
        fitted = yield from grow(tree, *arguments)
        sizes.append(tree.size if fitted else None)
        return fitted

    monkeypatch.setattr(Octree, "grow", counted)
    finish(close_up(load("mandelbulb").layers[0], [view_toward(EYE, TARGET, LENS, (320, 180))], 32, 800_000))
    assert None not in sizes
    assert 500_000 < sizes[-1] < 920_000


def test_a_flat_sheet_has_no_seam_where_its_cells_change_size():
    """After one step, the Kleinian is a floor at Z = 0, which lies between two layers of cells."""
    view = view_toward((0.02, -0.05, 0.025), (0, 0, 0), 60, (64, 64))
    mesh = finish(close_up(load("kleinian", iterations=1, deepen=0).layers[0], [view], 40))
    a, b, c = mesh.points[mesh.triangles.T].astype(float)
    x, y, depth = np.linalg.inv(view.axes) @ (a - view.eye).T
    is_seen = (np.maximum(abs(x), abs(y)) < 30 * depth) & (a[:, 2] > 0) & (a[:, 2] < 0.01)
    normals = np.cross(b - a, c - a)[is_seen]
    assert len(normals) > 10_000
    assert (normals[:, 2] > 0.99 * np.linalg.norm(normals, axis=1)).all()


def test_the_surface_barely_moves_in_a_slow_flight():
    """Nearly every vertex has a twin in the next frame's mesh, as the cells do not move with the eye."""
    layer, meshes = load("mandelbulb").layers[0], []
    for step in (0, 0.004):
        view = view_toward(tuple(np.add(EYE, np.subtract(TARGET, EYE) * step)), TARGET, LENS, SIZE)
        meshes.append(finish(close_up(layer, [view], 32)).points)
    first, second = (each[np.linalg.norm(each - TARGET, axis=1) < 0.15] for each in meshes)
    gaps = [np.linalg.norm(second - each, axis=1).min() for each in first[:: len(first) // 300]]
    assert np.quantile(gaps, 0.95) < 0.1 * view.pixel_at(np.array(TARGET)[:, None])[0]


def test_iterations_rise_smoothly_and_only_as_the_camera_nears():
    frames = np.geomspace(8, 0.05, 400)
    places = np.array([[1 - 1 / 243], [1 - 1 / 243], [1 - 1e-4]]) + frames * 0  # in a hole of the fifth size
    places[:2] -= 2 / 243
    deepened, kept = (Estimate(load("menger", deepen=each).layers[0])(places, frames) for each in (1, 0))
    assert np.ptp(kept) == np.ptp(deepened[frames > 2]) == 0
    assert deepened[0] < 0 < deepened[-1]
    assert abs(np.diff(deepened)).max() < np.ptp(deepened) / 50


@pytest.mark.parametrize(("preset", "most"), [("sierpinski", 0.08), ("toadstool", 0.03)])
def test_a_part_keeps_its_hue_as_the_iterations_rise(preset, most):
    """New holes show other parts, so this compares only the pixels that stay at about the same depth."""
    half = Estimate(load(preset).layers[0]).half.max()
    camera = {"eye_place": (1.5 * half, -3 * half, 1.2 * half), "eye_target": (0.25 * half, 0, 0.3 * half)}
    recipes = [load(preset, **CAMERA | camera | {"eye_lens": 250}, deepen=each) for each in (0, 1)]
    plain, deepened = (bake(each, (64, 64), "depth") for each in recipes)
    stays = (plain > 0) & (abs(deepened - plain) < 0.04 * half)
    plain, deepened = (bake(each, (64, 64), samples=1)[stays][:, :3].mean(0) for each in recipes)
    assert stays.mean() > 0.3
    assert abs(plain / plain.sum() - deepened / deepened.sum()).max() < most


@pytest.mark.parametrize("preset", ["toadstool", "chandelier", "sea_star"])
def test_a_hybrid_has_relief_however_close_the_camera_is(preset):
    """Most pixels of a smooth surface lie midway between their neighbours, to a hundredth of their width."""
    eye, lens = np.array((1.5, -3, 1.2)) * Estimate(load(preset).layers[0]).half.max(), 50_000

    def roughness(deepen):
        recipe = load(
            preset, eye="camera", eye_place=tuple(eye), eye_target=(0.1, 0, 0.1), eye_lens=lens, deepen=deepen
        )
        view, steps = view_toward(eye, (0.1, 0, 0.1), lens, (24, 24)), np.arange(-12, 12)
        depth = np.median(bake(recipe, (4, 4), "depth"))
        places = eye + (view.ahead + np.outer(steps, view.right)) * depth
        pixel = depth * np.linalg.norm(view.right)
        gaps = Estimate(recipe.layers[0])(places.T, np.full(24, pixel * 24))
        return np.median(abs(np.diff(gaps, 2))) / pixel

    assert roughness(0) < 0.01 < roughness(1)


def test_a_picture_from_a_camera_has_the_depth_that_plain_rays_find(tmp_path):
    recipe, view = load("mandelbulb", **CAMERA), view_toward(EYE, TARGET, LENS, (240, 136))
    x, y = np.meshgrid(np.arange(240) - 119.5, 67.5 - np.arange(136))
    expected = Estimate(recipe.layers[0]).depths(view, view.headings(x[::4, ::4].ravel(), y[::4, ::4].ravel()))
    errors = abs(bake(recipe, view.size, "depth")[::4, ::4].ravel() - expected) / (expected * 36 / LENS / 240)
    assert np.median(errors) < 1
    assert bake(load("mandelbulb"), (8, 8), "depth")[0, 0] == 0
    with pytest.raises(InputError, match="cannot hold distances"):
        bake_to_file(recipe, tmp_path / "a.png", size=(8, 8), map="depth")


@needs_tools
@pytest.mark.parametrize("preset", ["menger", "heartstone"])
def test_a_shadertoy_looks_from_the_camera(preset):
    recipe = load(preset, eye="camera", eye_place=(0.9, -1.6, 0.8), eye_target=(0.4, -0.7, 0.4), eye_lens=90)
    expected = bake(recipe, (64, 64), samples=1)
    assert_matches(linear(shaders.shadertoy(export(recipe, "shadertoy"), (64, 64), 0)), expected)
    assert_differs(expected, bake(load(preset), (64, 64), samples=1))


@pytest.mark.parametrize("preset", ["mandelbulb", "menger", "citadel", "apollonian"])
def test_exploring_slows_and_never_enters_and_a_flight_follows(preset):
    estimate = Estimate(load(preset).layers[0])
    eye = np.array([1.5, -3, 1.3]) * estimate.half.max()

    def pilot():
        return Pilot(estimate, view_toward(tuple(eye), tuple(spot), 50, (640, 360)))

    spot = (0.1, 0, 0.2)
    with pytest.raises(InputError, match="whole solid already"):
        Pilot(estimate, view_toward(tuple(eye * 9), spot, 50, SIZE)).flight_here()
    spot, steps = pilot().spot_along(spot - eye), []
    for _ in range(20):
        moved = pilot().moved(spot, spot + (eye - spot) * 0.8)
        steps.append(np.linalg.norm(moved - eye))
        eye = moved
        assert not pilot().is_inside
    assert steps[-1] < steps[0] / 30
    assert pilot().moved(spot, spot - (eye - spot)) is None
    flight = pilot().flight_here()
    offsets = flight.offsets(np.linspace(1, 0, 3000))
    distances = np.linalg.norm(offsets, axis=0)
    assert estimate(flight.spot[:, None] + offsets, distances * 0.4).min() > 0
    assert flight.spot + offsets[:, -1] == pytest.approx(eye)
    assert distances[0] > 5 * distances[-1]
