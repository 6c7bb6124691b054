"""The shapes against plain loops, and their meshes against an outside library."""

import numpy as np
import pytest
import trimesh
from blenders import needs_tools
from hypothesis import given
from hypothesis import strategies as st
from oracles import solids as oracle
from watertight import checked

from fractal_addon import InputError, Recipe, bake, load, mesh, mesh_to_file, presets
from fractal_addon.backends.arrays import Program
from fractal_addon.baker import finish, memory
from fractal_addon.baker.solid import pieces, triangulation
from fractal_addon.baker.solid.lattice import VoxelLattice
from fractal_addon.baker.solid.surface import Isosurface
from fractal_addon.cli import main
from fractal_addon.color import srgb
from fractal_addon.graph import Vector
from fractal_addon.patterns.solid.shape import Shape
from fractal_addon.recipes.picture import Picture
from fractal_addon.search.variations import vary

SHAPES = [name for name, recipe in presets().items() if recipe.definition.parts_of(Shape)]
PLACES = np.random.default_rng(1).uniform(-0.9, 0.9, (3, 300))


def shell_of(field):
    """Of an array of distances in cells."""
    padded = np.pad(field, 1, constant_values=1.0)
    surface = Isosurface(
        VoxelLattice((0, 0, 0), 1, padded.shape),
        lambda at: padded[tuple(at.clip(0, np.array(padded.shape)[:, None] - 1))],
        1,
    )
    finish(surface.find())
    return finish(triangulation.vertices(surface)), finish(triangulation.triangles(surface)), surface


@pytest.mark.parametrize(
    ("pattern", "changes"),
    [
        *((name, {}) for name in oracle.DISTANCES),
        ("mandelbulb", {"power": 3.7}),
        ("mandelbulb", {"power": 2, "iterations": 12}),
        ("mandelbox", {"scale": 2.4, "core": 0.3}),
        ("quaternion_julia", {"cut": 0.2}),
        ("pseudo_kleinian", {"constant": (0.05, 0, -0.1), "floor_height": 0.2, "packing": 1.1}),
    ],
    ids=str,
)
@pytest.mark.parametrize("has_shortcuts", [False, True])
def test_distance_equals_a_plain_loop(pattern, changes, has_shortcuts):
    recipe = Recipe.of(pattern).replace(crop="box", box_size=(90, 90, 90), **changes)
    shortcuts = recipe.definition.shortcuts(recipe.parameters) if has_shortcuts else {}
    shape = recipe.definition.of({**recipe.parameters, **shortcuts}).part(Shape)
    program = Program.of({"distance": shape.distance(Vector.input("place"))}, ["place"])
    ours = program.evaluate(recipe.graph_inputs() | {"place": PLACES})["distance"]
    expected = [oracle.DISTANCES[pattern](place.copy(), **recipe.parameters) for place in PLACES.T]
    assert np.isclose(ours, np.maximum(expected, -44.1 - (0.9 - abs(PLACES).max(0))), 1e-4, 1e-9).mean() > 0.99


@pytest.mark.parametrize("mirrors", ["tetrahedral", "octahedral", "icosahedral"])
def test_mirrors_give_their_symmetry(mirrors):
    golden = (1 + 5**0.5) / 2
    axis, order = {"tetrahedral": ((1, 0, 0), 2), "octahedral": ((1, 0, 0), 4), "icosahedral": ((golden, 1, 0), 5)}[
        mirrors
    ]
    recipe = Recipe.of("kaleidoscopic").replace(
        mirrors=mirrors, corner=(0.7, 0.7, 0.7), iterations=4, crop="ball", box_size=(9, 9, 9)
    )
    program = Program.of({"d": recipe.definition.shape.distance(Vector.input("place"))}, ["place"])

    def turned_by(angle):
        places = trimesh.transformations.rotation_matrix(angle, axis)[:3, :3] @ PLACES
        return program.evaluate(recipe.graph_inputs() | {"place": places})["d"]

    assert np.allclose(turned_by(2 * np.pi / order), turned_by(0))
    assert not np.allclose(turned_by(np.pi / order), turned_by(0))


@needs_tools
def test_the_bulbs_voxels_agree_with_mandelbulber(request, tmp_path):
    if not request.config.getoption("--full"):
        pytest.skip("only with --full")
    theirs, recipe = (
        oracle.mandelbulber_voxels(tmp_path, 1.2, 96, 30),
        load("mandelbulb", iterations=30, crop="box", box_size=(2.4,) * 3),
    )
    agreeing = (oracle.voxels_in(mesh(recipe, 96).points, 1.2, 96) == theirs).mean()
    print(f"measured {agreeing:.4%} of voxels")
    assert agreeing > 0.999
    assert (oracle.voxels_in(mesh(recipe.replace(power=9), 96).points, 1.2, 96) == theirs).mean() < 0.99


@pytest.mark.parametrize("preset", SHAPES)
def test_every_presets_file_is_closed(preset, request, tmp_path):
    side = 160 if request.config.getoption("--full") else 40
    assert main(["mesh", preset, "-o", str(tmp_path / "a.ply"), "--resolution", str(side)]) == 0
    assert main(["mesh", preset, "-o", str(tmp_path / "a.STL"), "--resolution", str(side)]) == 0
    colored, plain = (checked(trimesh.load(tmp_path / name)) for name in ("a.ply", "a.STL"))
    assert plain.volume == pytest.approx(colored.volume)
    ours = mesh(load(preset), side)
    assert len(colored.vertices) == len(plain.vertices) == len(ours.points)
    shown = trimesh.load(tmp_path / "a.ply", process=False).visual.vertex_colors[:, :3]
    assert abs(shown - srgb.encode(ours.colors, np.where) * 255).max() < 0.51
    assert shown.std(0).max() > 20


@given(st.integers(0, 10_000), st.floats(0.2, 0.8))
def test_any_field_gives_a_manifold(seed, share):
    """Noise holds every case of a cube, beside every other."""
    points, triangles, _ = shell_of(np.random.default_rng(seed).random((7, 6, 8)) - share)
    outside = checked((points, triangles))
    assert len(outside.vertices) == len(points)
    # The triangles round each vertex make one fan, and not two that touch at a point.
    following = {(a, b): c for row in triangles.tolist() for a, b, c in (row, row[1:] + row[:1], row[2:] + row[:2])}
    for hub, start in dict(following.keys()).items():
        rim, count = following[hub, start], 1
        while rim != start:
            rim, count = following[hub, rim], count + 1
        assert count == (triangles == hub).sum()


def test_a_ball_is_true_and_costs_its_area():
    def ball(side):
        return shell_of(np.linalg.norm(np.indices((side,) * 3) - side / 2 + 0.3, axis=0) - side * 0.45)

    small, large = ball(48), ball(96)
    assert checked(large).volume == pytest.approx(4 / 3 * np.pi * (96 * 0.45) ** 3, 2e-3)
    assert large[2].sample_count < min(5 * small[2].sample_count, 0.2 * 96**3)


def test_the_sponge_has_its_volume_and_its_holes():
    side, outside = 162, checked(mesh(load("menger", iterations=2), 162))
    skin = outside.area / side  # half a cell thick
    assert outside.volume - skin == pytest.approx(8 * (20 / 27) ** 2, 0.01)
    assert outside.euler_number == 2 - 2 * 81
    assert np.allclose(outside.extents, 2 + 2 / side, 1e-4)


@pytest.mark.parametrize(
    ("pattern", "changes"),
    [
        ("mandelbulb", {"power": 2}),
        ("mandelbulb", {"power": 13, "thickness": 0.6}),
        ("mandelbox", {"scale": 2}),
        ("menger", {"swivel": 40, "lean": 30}),
        ("quaternion_julia", {"constant": (-1.1, 0.2, 0)}),
        ("juliabulb", {"power": 2, "constant": (-1, 0, 0.2)}),
    ],
)
def test_the_bounds_follow_the_shape(pattern, changes):
    recipe = Recipe.of(pattern).replace(**changes)
    own = mesh(recipe, 64).points
    roomy = mesh(recipe.replace(crop="box", box_size=(abs(own).max() * 3,) * 3), 96).points
    assert abs(roomy).max() < abs(own).max() * 1.04


@pytest.mark.parametrize(("scale", "fold"), [(1.3, 1), (1.2, 1), (1.05, 1), (1.15, 3), (1.25, 0.3), (-1.2, 2)])
def test_the_mesh_holds_the_whole_mandelbox(scale, fold):
    half = abs(mesh(load("mandelbox", scale=scale, fold_limit=fold), 24).points).max()
    z = c = np.random.default_rng(0).uniform(-1.5 * half, 1.5 * half, (20_000, 3))
    for _ in range(150):
        z = z.clip(-fold, fold) * 2 - z
        z = z / (z * z).sum(1, keepdims=True).clip(0.25, 1) * scale + c
        z, c = (each[abs(z).max(1) < half * 4] for each in (z, c))
    assert 0.7 * half < abs(c).max() < half


def patch_color(found, center, half):
    """The mean colour of a cube of a mesh, seen from the front. A finer mesh has more surface that is out of sight."""
    is_within = abs(found.points - center).max(1) < half
    points, colors = found.points[is_within], found.colors[is_within]
    nearest_first = points[:, 1].argsort()
    _, seen = np.unique((points[nearest_first][:, ::2] - center[::2]) // (half / 8), axis=0, return_index=True)
    return srgb.encode(colors[nearest_first[seen]].mean(0), np.where) * 255


@pytest.mark.parametrize(
    ("preset", "center", "half"),
    [
        ("mandelbulb", (0.46, -0.82, 0.41), 0.12),
        ("quaternion", (0, -0.45, 0.2), 0.25),
        ("radiolarian", (0, -0.9, 0.3), 0.15),
        ("citadel", (3.7, -4.2, 3.7), 0.5),
    ],
)
def test_a_patch_has_one_colour_at_any_resolution_and_in_a_crop(preset, center, half):
    """Each crop's cells are as fine as those of a whole mesh at 200 cells or more."""
    crop = load(preset, crop="box", box_center=center, box_size=(half * 2.4,) * 3)
    colors = [patch_color(each, center, half) for each in (mesh(load(preset), 96), mesh(crop, 40), mesh(crop, 90))]
    print("measured", np.round(colors))
    assert np.ptp(colors, axis=0).max() < 16


def test_a_box_gets_all_of_the_resolution():
    found = checked(mesh(load("citadel", crop="box", box_center=(1, 0, 3.6), box_size=(2, 1, 0.5)), 64))
    assert np.allclose(found.bounds, [(0, -0.5, 3.35), (2, 0.5, 3.85)], atol=2 / 64)
    assert np.median(found.edges_unique_length) == pytest.approx(2 / 64, 0.3)


def test_printing_drops_crumbs_and_cavities_and_what_floats_in_them():
    def ball(x, radius):
        return (
            np.linalg.norm(np.indices((60, 28, 28)) - np.array([x, 13.3, 13.6])[:, None, None, None], axis=0) - radius
        )

    hollow = np.minimum(np.maximum(ball(14, 12.5), -ball(14, 9)), ball(14, 6.5))
    points, triangles, _ = shell_of(np.minimum.reduce([hollow, ball(39, 9), ball(54, 2.5)]))
    assert len(points) - len(triangles) / 2 == 5 * 2  # Euler's number, for five shells
    kept = checked(finish(pieces.printable(points, triangles)))
    assert kept.euler_number == 2 * 2
    assert kept.volume == pytest.approx(4 / 3 * np.pi * (12.5**3 + 9**3), 0.01)


def test_a_printable_shape_is_closed():
    whole, printable = (checked(mesh(load("mandelbox"), 64, printable=each)) for each in (False, True))
    assert len(printable.faces) < len(whole.faces)
    assert printable.volume == pytest.approx(whole.volume, 0.03)


def test_keys_and_threads():
    keyed = load("juliabulb").animate(constant=[(0, (0.9, 0, 0.3)), (2, (0.7, 0.4, 0.3))])
    halfway, expected = (
        mesh(keyed, 72, time=1, threads=2),
        mesh(load("juliabulb", constant=(0.8, 0.2, 0.3)), 72, threads=1),
    )
    assert all(map(np.array_equal, halfway, expected))


def test_a_size_that_cannot_fit_is_refused_before_it_starts(monkeypatch, tmp_path, capsys):
    assert memory.installed_bytes() > 2**30
    monkeypatch.setattr(memory, "installed_bytes", lambda: 4 * 2**30)
    shares = []
    with pytest.raises(InputError, match=r"about \d+\.\d GB of memory.* Try \d+"):
        mesh(load("mandelbulb"), 4000, progress=shares.append)
    assert max(shares) == 0
    for arguments, cause in (
        (["mandelbulb", "--resolution", "100000"], "from 4 to 4,096"),
        (["julia", "--drain", "5"], "Only a solid can be hollowed"),
        (["menger", "--wall", "1"], "needs a size"),
        (["menger", "--size", "20", "--wall", "6"], "too large for a size of 20 mm"),
        (
            [
                "menger",
                "--size",
                "20",
                "--wall",
                "2",
                "--drain",
                "3",
                "--triangles",
                "9000",
                "--set",
                "iterations=1",
                "--set",
                "crop=box",
                "--set",
                "box_size=2,2,0.1",
            ],
            "too thin to hollow",
        ),
        (["menger", "--size", "-1"], "'size' must be"),
        (["menger", "--triangles", "5"], "from 1,000 to"),
        (["mandelbulb", "--set", "crop=box", "--set", "box_center=9,9,9"], "Nothing of the shape"),
        (["mandelbulb", "--set", "crop=box", "--set", "box_center=1,2"], "three numbers"),
        (
            ["mandelbox", "--set", "crop=box", "--set", "box_center=2,2,2", "--set", "box_size=.001,.001,.001"],
            "too small",
        ),
        (["menger", "-o", str(tmp_path / "a.obj")], ".ply or .stl"),
    ):
        assert main(["mesh", "-o", str(tmp_path / "a.ply"), *arguments]) == 2
        assert cause in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_progress_rises_and_a_stopped_mesh_leaves_no_file(tmp_path):
    shares = []
    mesh(load("mandelbulb"), 96, progress=shares.append)
    assert shares == sorted(shares)
    assert len(set(shares)) > 8
    assert shares[-1] == 1

    def stop(share):
        if share > 0.2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        mesh_to_file(load("mandelbulb"), tmp_path / "a.stl", 96, progress=stop)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("preset", ["stone", "marble", "filigree"])
def test_a_texture_has_no_seam_anywhere(preset):
    """A jump does not shrink with the step, as a slope does."""
    picture = Picture(load(preset), projection="solid")
    program, ends = Program.of(picture.outputs, ["direction"]), np.array([(-3.1, -2.3, -2.7), (3.2, 2.6, 2.5)])
    jumps = []
    for _ in range(2):  # along a line, and then across its greatest step
        path = np.linspace(*ends, 20_000)
        colors = program.evaluate(picture.graph_inputs() | {"direction": path.T, "time": 0})["color"]
        steps = abs(np.diff(colors)).max(0)
        jumps, ends = [*jumps, steps.max()], path[steps.argmax() :][:2]
    assert jumps[1] < 0.01 < jumps[0]


def test_the_lit_picture_shows_the_mesh():
    recipe = load("mandelbulb", eye_turn=0, eye_rise=0, eye_distance=6)
    mask, points = bake(recipe, (64, 64), "mask", samples=1) > 0.5, mesh(recipe, 128).points
    x, y, z = points.T
    spread = 1.4 * 64 / (y + 6 * 1.06 * 2 ** (1 / 7))
    covered = np.zeros((64, 64), bool)
    covered[(32 - z * spread).astype(int), (32 + x * spread).astype(int)] = True
    assert not (mask & ~covered).any()
    assert mask.sum() > 0.8 * covered.sum()


@pytest.mark.parametrize("preset", ["juliabulb", "radiolarian", "marble"])
def test_randomize(preset):
    recipe = load(preset)
    first, second = (vary(recipe, seed, {"power", "density"}) for seed in (1, 2))
    assert first != second
    assert not {"power", "density"} & first.keys()
    assert preset == "marble" or checked(mesh(recipe.replace(**first), 32)).volume > 0.2
