"""Tests stars and nebulae in every projection."""

import moderngl
import numpy as np
import opengl
import pytest
from blenders import needs_tools
from oracles.classic import pixel_centres
from stars import STARS, patch, peaks

from fractal_addon import InputError, bake, bake_to_file, load
from fractal_addon.backends.arrays import Program, Stop
from fractal_addon.baker.image.job import Job
from fractal_addon.baker.image.painter import Painter, Tile
from fractal_addon.graph import Function
from fractal_addon.patterns import Sample
from fractal_addon.patterns.sky.starfield import Starfield
from fractal_addon.recipes.recipe import Recipe


def towards(recipe, directions):
    """Returns the green light from each direction, with no projection in between."""
    at = Sample.inputs()
    function = Function.of("", {"color": Starfield({**recipe.parameters, "space": "sphere"}).field(at).color.node})
    unit = (directions / np.linalg.norm(directions, axis=0)).reshape(3, -1)
    inputs = recipe.graph_inputs() | {"direction": unit, "time": 0, "footprint": 0}
    return Program(function, [at.direction.node]).evaluate(inputs)["color"][1].reshape(directions.shape[1:])


def solid_angles(height):
    return np.cos((np.arange(height) + 0.5 - height / 2) * np.pi / height)[:, None]


def test_a_panned_star_keeps_its_light():
    sparse = STARS.replace(density=0.03, halo=0, spikes=0)
    frames = [
        bake(sparse.replace(pan=(step / 10 / 1000 / 0.35, step / 17 / 1000 / 0.35)), (1000, 1000))[..., 1]
        for step in range(11)
    ]
    checked = 0
    for row, column in peaks(frames[0]):
        if (
            min(row, column) > 12
            and max(row, column) < 988
            and len(peaks(frames[0][row - 12 : row + 12, column - 12 : column + 12])) == 1
        ):
            light = [frame[row - 6 : row + 7, column - 6 : column + 7].sum() for frame in frames]
            assert np.ptp(light) < 0.1 * np.mean(light)
            checked += 1
    assert checked > 20


@pytest.mark.parametrize("projection", ["flat", "equirect"])
def test_1k_and_4k_hold_the_same_light(projection):
    def total(width):
        light = bake(STARS, (width, width // 2), projection=projection)[..., 1]
        return (light * (solid_angles(width // 2) if projection == "equirect" else 1)).mean()

    assert total(1024) == pytest.approx(total(4096), rel=0.05)


def test_a_cube_holds_the_same_light_as_a_panorama():
    u, v = pixel_centres(256, 256)
    weights = ((2 * u - 1) ** 2 + (2 * v - 1) ** 2 + 1) ** -1.5
    cube = np.average(bake(STARS, (256, 256), projection="cube")[..., 1].mean(0), weights=weights)
    panorama = np.average(
        bake(STARS, (1024, 512), projection="equirect")[..., 1].mean(1), weights=solid_angles(512)[:, 0]
    )
    assert cube == pytest.approx(panorama, rel=0.05)


@pytest.mark.parametrize("direction", [(0, 0, 1), (0, 0, -1), (1, 0, 0), (-1, 0, 0), (1, 1, 0), (1, 1, 1)], ids=str)
def test_the_largest_stars_are_whole_at_poles_seams_edges_and_corners(direction):
    """A slice is a jump, which does not shrink with the pixels as a slope does."""
    huge = STARS.replace(star_scale=0.2, size=20, halo=100, density=1)
    coarse, fine = (abs(np.diff(towards(huge, patch(direction, 0.3, side)), 2)).max() for side in (300, 900))
    assert fine < 0.45 * coarse


def test_stars_are_round_and_even_everywhere():
    counts = []
    for direction in [(0, 0, 1), (0, 0, -1), (1, 0, 0), (0.3, 0.2, 1), (-1, 1, 1)]:
        light = towards(STARS.replace(halo=0, spikes=0, density=1), patch(direction, 0.12, 1000))
        found = peaks(light)
        counts.append(len(found))
        shapes = []
        for row, column in found[(found.min(1) > 5) & (found.max(1) < 995)]:
            across, down = (
                np.diff(np.log(line + 1e-30), 2)[0]
                for line in (light[row, column - 1 : column + 2], light[row - 1 : row + 2, column])
            )
            shapes.append(across / down)
        assert np.percentile(abs(np.log(np.abs(shapes))), 85) < 0.06
    assert max(counts) < 1.12 * min(counts)


def test_faint_stars_far_outnumber_bright_ones_and_colour_follows_temperature():
    light = bake(STARS.replace(spikes=0), (1500, 1500))[..., 1]
    brightness = light[tuple(peaks(light).T)]
    tallies = [(brightness > level).sum() for level in (0.03, 0.3, 3)]
    assert tallies[0] > 4 * tallies[1] > 16 * tallies[2] > 0
    cool, hot = (bake(STARS.replace(temperature=kelvins), (300, 300)).mean((0, 1)) for kelvins in (3000, 15_000))
    assert cool[0] > cool[1] > cool[2]
    assert hot[2] > hot[1] > hot[0]


def test_dust_dims_the_stars():
    def starlight(dust):
        return bake(load("nebula", dust=dust, glow=0, band_color=(0, 0, 0)), (300, 300), samples=2)[..., 1].sum()

    assert starlight(1) < 0.6 * starlight(0)


@pytest.mark.parametrize("preset", ["starfield", "nebula"])
def test_a_tile_has_no_seam(preset):
    picture = bake(load(preset, size=3, pan=(0.3, 0.2)), (450, 300), projection="tile", samples=1, time=3)
    for axis in (0, 1):
        steps = abs(np.diff(np.roll(np.minimum(picture, 1), 1, axis), axis=axis)).mean((1 - axis, 2))
        assert steps[0] < np.percentile(steps, 99)


@needs_tools
def test_opengl_reads_the_cube_as_the_same_sky():
    """A nebula with no stars labels every direction. Y is up in OpenGL, and -Z is Blender's +Y."""
    recipe = load("nebula", brightness=0, band=0, gas=0.8, roughness=0.3, dust=0)
    cube = opengl.context().texture_cube(
        (96, 96), 4, bake(recipe, (96, 96), projection="cube", samples=1).tobytes(), dtype="f4"
    )
    cube.filter = moderngl.LINEAR, moderngl.LINEAR
    cube.use()
    fragment = """#version 330
        uniform samplerCube sky;
        out vec4 pixel;
        void main() {
            float around = (0.5 - gl_FragCoord.x / 128.0) * 6.2831853, up = (gl_FragCoord.y / 64.0 - 0.5) * 3.1415927;
            pixel = texture(sky, vec3(cos(around) * cos(up), sin(up), -sin(around) * cos(up)));
        }"""
    panorama = bake(recipe, (128, 64), projection="equirect", samples=1)
    assert abs(opengl.drawing(fragment, (128, 64))() - panorama).mean() < 0.02 * panorama[..., :3].std()


def test_cube_files_and_the_cross(tmp_path):
    recipe, settings = load("nebula", brightness=0, band=0, gas=0.8), {"samples": 1}
    bake_to_file(recipe, tmp_path / "sky.npy", size=(48, 48), projection="cube", **settings)
    faces = {path.stem[-2:]: np.load(path) for path in tmp_path.iterdir()}
    assert np.array_equal(
        [faces[name] for name in ("px", "nx", "py", "ny", "pz", "nz")],
        bake(recipe, (48, 48), projection="cube", **settings),
    )
    cross = bake(recipe, (192, 144), projection="cross", **settings)
    assert np.array_equal(cross[48:96], np.hstack([faces[name] for name in ("nx", "pz", "px", "nz")]))
    assert np.array_equal(cross[:, 48:96], np.vstack([faces[name] for name in ("py", "pz", "ny")]))
    for strip in (cross[48:96].swapaxes(0, 1), cross[:, 48:96]):  # the faces meet where the cross joins them
        steps = abs(np.diff(strip, axis=0)).mean((1, 2))
        assert steps[47::48].max() < steps.max()


@pytest.mark.parametrize(
    ("preset", "settings", "cause"),
    [
        ("starfield_classic", {"projection": "equirect"}, "a sphere"),
        ("nebula", {"projection": "cube", "size": (64, 32)}, "square"),
        ("nebula", {"projection": "cross", "size": (64, 64)}, "four faces by three"),
    ],
)
def test_refusals(preset, settings, cause):
    with pytest.raises(InputError, match=cause):
        bake(load(preset), **settings)


@pytest.mark.parametrize("seed", [400_001, 600_001, 999_999])
@pytest.mark.parametrize("pattern", ["starfield", "galaxies", "galaxy", "cluster", "warp"])
def test_float32_draws_the_same_sky_at_any_seed(pattern, seed, monkeypatch):
    recipe = Recipe.of(pattern).replace(seed=seed)
    recipe = recipe.replace(**{"starfield": {"star_seed": seed}, "galaxy": {"inclination": 88}}.get(pattern, {}))
    default = bake(recipe, (96, 96))[..., :3]
    # A default bake samples a starfield's grids apart, so only its precision is changed.
    monkeypatch.setattr(Job, "is_single" if pattern == "starfield" else "may_approximate", False)
    exact = bake(recipe, (96, 96))[..., :3]
    assert abs(default - exact).sum() < 0.002 * exact.sum()


@pytest.mark.parametrize(
    "recipe",
    [load("warp"), load("warp", streak=0), Recipe.of("cluster"), Recipe.of("galaxy")],
    ids=["streaks", "points", "cluster", "galaxy"],
)
def test_a_subject_keeps_its_light_in_a_small_picture(recipe):
    truth = bake(recipe, (1024, 512), samples=1).mean((0, 1))
    for size in ((128, 64), (400, 200)):
        np.testing.assert_allclose(bake(recipe, size).mean((0, 1)), truth, 0.04)


@pytest.mark.parametrize("preset", ["starfield", "nebula", "galaxy"])
def test_stars_that_are_sampled_apart_keep_their_light(preset):
    recipe, tile = load(preset), Tile(range(100, 164), range(200, 328))
    apart, together = (
        Painter(Job(recipe, (1024, 512), projection="equirect", samples=samples), Stop()).paint([tile])[0][1][..., :3]
        for samples in (None, 4)
    )
    assert apart.mean() == pytest.approx(together.mean(), rel=0.02)
    assert np.corrcoef(apart.ravel(), together.ravel())[0, 1] > 0.95
