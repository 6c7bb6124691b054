"""Meshes for printing, against an outside library and a slicer."""

import math
import os
import re
import subprocess
import zipfile
from xml.etree import ElementTree

import numpy as np
import pytest
import trimesh
from blenders import needs_tools
from watertight import checked

from fractal_addon import bake, load, mesh, mesh_to_file
from fractal_addon.baker import finish
from fractal_addon.baker.solid import walls
from fractal_addon.cli import main
from fractal_addon.color import srgb

PRINTS = {
    "pendant.stl": ["radiolarian", "--size", "60", "--wall", "0.9"],
    "lampshade.3mf": ["mandelbulb", "--size", "120", "--wall", "1.6", "--drain", "42"],
    "plaque.3mf": ["julia", "--size", "80"],
}


@needs_tools
@pytest.mark.parametrize("name", PRINTS)
def test_a_slicer_takes_it_with_no_repair(name, tmp_path, request):
    def slicer(*arguments):
        command = ["prusa-slicer", *arguments, tmp_path / name]
        return subprocess.run(
            command, env=os.environ | {"HOME": str(tmp_path)}, capture_output=True, text=True, check=True
        ).stdout

    if name == "lampshade.3mf" and not request.config.getoption("--full"):
        pytest.skip("only with --full")
    budget = [] if request.config.getoption("--full") else ["--triangles", "30000"]
    assert main(["mesh", *PRINTS[name], *budget, "-o", str(tmp_path / name)]) == 0
    found = dict(re.findall(r"(\w+) = +(\S+)", slicer("--info")))
    assert (found["manifold"], found["number_of_parts"]) == ("yes", "1")
    assert not found.keys() & {
        "degenerate_facets",
        "edges_fixed",
        "facets_removed",
        "facets_reversed",
        "backwards_edges",
    }
    assert max(float(found[f"size_{axis}"]) for axis in "xyz") == pytest.approx(float(PRINTS[name][2]), 1e-4)
    slicer("--export-gcode", "-o", tmp_path / "a.gcode")
    layers = (tmp_path / "a.gcode").read_text().count(";LAYER_CHANGE")
    assert layers == pytest.approx(float(found["size_z"]) / 0.3, abs=3)


@pytest.mark.parametrize(
    ("preset", "budget"), [("menger", 60_000), ("quaternion", 20_000), ("reef", 1000), ("julia", 5000)]
)
def test_a_mesh_has_its_size_and_nearly_fills_its_budget(preset, budget):
    shares = []
    found = mesh(load(preset), size=60, triangles=budget, progress=shares.append)
    assert budget / 2 < len(found.triangles) <= budget
    assert checked(found).extents.max() == pytest.approx(60)
    assert found.points[:, 2].min() == 0
    assert shares == sorted(shares)


def test_only_thin_parts_are_thickened():
    x, y, z = np.indices((60, 60, 60)) - 29.5
    ball, fin = np.sqrt(x * x + y * y + z * z) - 12, np.maximum(abs(x - 0.5) - 0.5, np.maximum(abs(y) - 24, abs(z) - 4))
    gaps = finish(walls.thickened(np.minimum(ball, fin).astype(np.float32), 6))
    assert 6 <= (gaps[:, 50, 30] <= 0).sum() <= 8
    assert np.array_equal(gaps[:, 30, 30] <= 0, ball[:, 30, 30] <= 0)


def test_a_thickened_sponge_has_no_part_under_the_wall():
    def thin_share(wall):
        outside = checked(mesh(load("menger", iterations=3), 72, size=40, wall=wall))
        places, faces = trimesh.sample.sample_surface(outside, 40, seed=1)
        inward = -outside.face_normals[faces]
        corners, shares = outside.triangles, []
        for place, heading in zip(places + inward * 0.01, inward, strict=True):
            near = corners[np.linalg.norm(corners[:, 0] - place, axis=1) < 3.5]
            across, up, offset = near[:, 1] - near[:, 0], near[:, 2] - near[:, 0], place - near[:, 0]
            frames = np.stack([across, up, np.broadcast_to(-heading, up.shape)], -1)
            u, v, depth = (np.linalg.pinv(frames) @ offset[..., None])[..., 0].T
            shares.append(((u >= 0) & (v >= 0) & (u + v <= 1) & (depth > 0.05) & (depth < 2.4)).any())
        return np.mean(shares)

    assert thin_share(0) > 0.2
    assert thin_share(3) < 0.03


def test_a_hollow_shape_is_a_shell_that_is_open_below():
    recipe, settings = load("mandelbulb", iterations=1), {"size": 60, "wall": 3}
    full, hollow = (checked(mesh(recipe, 64, **settings, drain=drain)) for drain in (0, 10))
    assert hollow.volume == pytest.approx(full.area * 3, 0.25)
    on_the_axis = hollow.vertices[np.hypot(*hollow.vertices[:, :2].T) < 3, 2]
    assert on_the_axis.min() > 40


def test_a_shell_that_is_thinner_than_a_cell_has_no_holes():
    shell = checked(mesh(load("mandelbulb", iterations=2), size=150, wall=1, drain=42, triangles=20_000))
    assert shell.euler_number == 2


def test_loose_pieces_are_reported(tmp_path, capsys):
    crumbs = [
        "menger",
        "--set",
        "crop=box",
        "--set",
        "box_size=2,2,0.2",
        "--set",
        "iterations=1",
        "--size",
        "40",
        "--resolution",
        "32",
    ]
    assert main(["mesh", *crumbs, "-o", str(tmp_path / "a.stl")]) == 0
    assert "4 separate pieces" in capsys.readouterr().err


@pytest.mark.parametrize(("preset", "slope"), [("julia", 60), ("mandelbrot", 30), ("nebula", 45)])
def test_a_plaque_is_closed_and_no_steeper_than_asked(preset, slope):
    outside = checked(mesh(load(preset), 96, size=50, wall=2, relief=20, slope=slope))
    assert outside.bounds[:, 2] == pytest.approx((0, 22))
    top = outside.face_normals[outside.face_normals[:, 2] > 1e-6, 2]
    assert slope - 3 < math.degrees(math.acos(np.quantile(top, 0.03))) < slope + 5


def test_a_terrain_is_no_heap_of_cones():
    """Under a plain limit on the slope, each star of a nebula would bury the clouds round it."""
    outside = checked(mesh(load("nebula"), 128, size=100, relief=20, slope=45))
    top = outside.face_normals[outside.face_normals[:, 2] > 1e-6, 2]
    assert outside.bounds[1, 2] == pytest.approx(22)
    assert (top < math.cos(math.radians(43))).mean() < 0.3


def test_a_plaque_is_the_picture_the_right_way_round():
    found = mesh(load("burning_ship"), 63)
    shown = found.colors[: 64 * 64].reshape(64, 64, 3)[::-1]
    assert np.array_equal(shown, bake(load("burning_ship"), (64, 64))[..., :3])
    assert np.array_equal(np.sign(found.points[[0, 63, 64 * 64 - 1], :2]), [(-1, -1), (1, -1), (1, 1)])


def test_a_3mf_has_units_and_each_corners_colour(tmp_path):
    mesh_to_file(load("mandelbulb"), tmp_path / "a.3MF", 24, size=30)
    expected = mesh(load("mandelbulb"), 24, size=30)
    model = ElementTree.fromstring(zipfile.ZipFile(tmp_path / "a.3MF").read("3D/3dmodel.model"))
    colors = np.array([list(bytes.fromhex(each.get("color")[1:])) for each in model.iterfind(".//{*}color")])
    faces = np.array(
        [[int(each.get(kind + n)) for kind in "vp" for n in "123"] for each in model.iterfind(".//{*}triangle")]
    )
    assert model.get("unit") == "millimeter"
    assert np.array_equal(faces[:, :3], expected.triangles)
    assert (
        abs(colors[faces[:, 3:]] - srgb.encode(expected.colors.clip(0, 1), np.where)[faces[:, :3]] * 255).max() < 0.51
    )
