"""The wheel and the zip hold what they should and work once installed, and the samples render."""

import os
import re
import shutil
import socket
import subprocess
import sys
import tomllib
import zipfile

import numpy as np
import pytest
from blenders import COMMANDS, ROOT
from PIL import Image

from fractal_addon import bake, load


def run(*command, folder):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


def test_imports_point_one_way():
    run(sys.executable, "-c", "from importlinter.cli import *; exit(lint_imports(no_cache=True))", folder=ROOT)


def test_the_tests_import_the_blender_layer_through_one_facade():
    imports = re.compile(r"(from|import) fractal_addon(\.| import )blender")
    importers = [path.name for path in ROOT.glob("tests/**/*.py") if imports.search(path.read_text())]
    assert importers == ["addon.py"]


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_pip_install_bakes_outside_the_checkout(source, tmp_path):
    if source == "wheel":
        run(sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, ROOT, folder=tmp_path)
        (requirement,) = tmp_path.glob("*.whl")
    else:
        requirement = f"git+{ROOT.as_uri()}"
    run(sys.executable, "-m", "venv", "--without-pip", "env", folder=tmp_path)
    pip = sys.executable, "-m", "pip", "--python", "env/bin/python"
    run(*pip, "install", "--quiet", "--no-compile", requirement, folder=tmp_path)
    run("env/bin/fractal", "bake", "starfield", "-o", "a.npy", "--size", "32x32", folder=tmp_path)
    np.testing.assert_allclose(np.load(tmp_path / "a.npy"), bake(load("starfield"), (32, 32)), atol=1e-6)


def test_a_debian_root_is_unpacked_again_when_it_lacks_a_package(tmp_path):
    """Small scripts stand in for the download and for the sandbox."""
    program = shutil.copy(ROOT / "tools/debian-program", tmp_path)
    unpack = 'echo $3 >> log; for package in ${3//,/ }; do mkdir -p "$1/usr/share/doc/$package"; done'
    for name, script in (("unpack", unpack), ("bwrap", "true")):
        (tmp_path / name).write_text(f"#!/bin/bash\n{script}\n")
        (tmp_path / name).chmod(0o755)
    environment = {"HOME": str(tmp_path), "PATH": f"{tmp_path}:{os.environ['PATH']}"}
    for packages in ("a", "a", "a,b", "a,b"):
        subprocess.run([program, "root", "sid", packages, "true"], cwd=tmp_path, env=environment, check=True)
    assert [line.partition(",libgl1")[0] for line in (tmp_path / "log").read_text().split()] == ["a", "a,b"]


def test_the_zip_validates_and_holds_only_the_add_on(blender):
    blender.run("--command", "extension", "validate", blender.zip)
    names = zipfile.ZipFile(blender.zip).namelist()
    assert {name.split("/")[0] for name in names} == {
        "__init__.py",
        "LICENSE",
        "LICENSE-ASSETS",
        "blender_manifest.toml",
        "fractal_addon",
    }
    assert "fractal_addon/recipes/presets/julia.json" in names
    assert not [name for name in names if "__pycache__" in name]


def test_the_manifest_declares_what_the_extensions_platform_asks_for():
    manifest = tomllib.loads((ROOT / "blender_manifest.toml").read_text())
    assert manifest["license"] == ["SPDX:GPL-3.0-or-later", "SPDX:CC0-1.0"]
    assert [line.partition(" ")[2] for line in manifest["copyright"]] == [manifest["maintainer"]]
    assert set(manifest["permissions"]) == {"files", "network", "clipboard"}


def test_every_picture_and_preset_that_ships_is_cc0():
    patterns = [line.split()[-1] for line in (ROOT / "LICENSE-ASSETS").read_text().splitlines() if line[:2] == "- "]
    dedicated = {path for pattern in patterns for path in ROOT.glob(pattern)}
    shipped = {path for path in ROOT.glob("fractal_addon/**/*.*") if path.suffix not in (".py", ".pyc")}
    assert {path.name for path in shipped - dedicated} == {
        "gallery.json",
        "version_1.json",
        "bright_stars.csv",
    }  # tables of the code, and the catalogue


@pytest.mark.parametrize("mode", ["offline", "online"])
def test_blender_uses_a_cluster_only_with_online_access(installed, mode, tmp_path):
    with socket.socket() as scheduler:
        scheduler.bind(("127.0.0.1", 0))  # The test holds the port, and nothing listens on it.
        address = f"tcp://127.0.0.1:{scheduler.getsockname()[1]}"
        command = "-c", "fractal", "bake", "julia", "-o", tmp_path / "a.npy", "--dask", address
        done = installed(next(iter(COMMANDS))).run(f"--{mode}-mode", *command, check=False)
    assert done.returncode == 2
    assert ("Allow Online Access" if mode == "offline" else "Dask") in done.stderr


def test_blender_runs_the_command_line(blender, tmp_path):
    blender.run("-c", "fractal", "bake", "julia", "-o", tmp_path / "a.npy", "--size", "32x32", "--map", "iterations")
    assert np.array_equal(np.load(tmp_path / "a.npy"), bake(load("julia"), (32, 32), map="iterations"))
    refused = blender.run("-c", "fractal", "show", "julai", check=False)
    assert refused.returncode == 2
    assert "Did you mean 'julia'" in refused.stderr


def test_a_volumes_grid_follows_a_size_that_is_set_on_the_command_line(installed, tmp_path):
    """Blender evaluates nothing between such a script and its render."""
    set_up = (
        "import bpy; bpy.ops.fractal.add_volume(); bpy.context.object.hide_render = True; s = bpy.context.scene; "
        "bpy.context.view_layer.update(); print('tile', s.eevee.volumetric_tile_size); r = s.render; "
        "r.engine, s.cycles.use_denoising, s.cycles.samples = 'CYCLES', False, 1; "
        "r.use_border = r.use_crop_to_border = True; r.border_max_x = r.border_max_y = 0.01; "
        "r.resolution_percentage = 200"
    )
    report = "import bpy; print('tile', bpy.context.scene.eevee.volumetric_tile_size)"
    arguments = "-b", "--python-expr", set_up, "-o", tmp_path / "frame", "-f", 1, "--python-expr", report
    assert re.findall(r"(?m)^tile (\d+)", installed(next(iter(COMMANDS))).run(*arguments).stdout) == ["4", "8"]


# A sample saves its scene once it has set the size, and again before it renders.
SHRINK = """
import bpy
@bpy.app.handlers.save_pre.append
@bpy.app.handlers.persistent
def shrink(*_):
    scene = bpy.context.scene
    scene.render.resolution_x, scene.render.resolution_y, scene.eevee.taa_render_samples = 128, 72, 1
"""
SMALL = "--python-expr", SHRINK


@pytest.mark.parametrize("scene", ["vase", "orb", "flight", "halls", "dive"])
def test_a_sample_builds_and_renders(installed, scene, request, tmp_path):
    if scene != "orb" and not request.config.getoption("--full"):
        pytest.skip("only with --full")
    step = 12 if scene == "vase" else 40
    done = installed(next(iter(COMMANDS))).script(ROOT / f"samples/{scene}.py", tmp_path, "--film", step, flags=SMALL)
    assert "Rendered 2 of " in done.stdout
    first, later, *_ = (np.asarray(Image.open(path), float) for path in sorted(tmp_path.glob("frames/*")))
    assert first[..., :3].std((0, 1)).max() > 10
    assert (abs(first[..., :3] - (255, 0, 255)) < 3).all(-1).mean() < 0.01, "A material renders in error pink."
    assert abs(first - later).mean() > 0.2


def test_a_sample_makes_one_still_by_default(installed, tmp_path):
    installed(next(iter(COMMANDS))).script(ROOT / "samples/orb.py", tmp_path, flags=SMALL)
    assert [path.name for path in tmp_path.rglob("*.png")] == ["still.png"]
    assert np.asarray(Image.open(tmp_path / "still.png"))[..., :3].std() > 10
