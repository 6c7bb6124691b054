"""Runs the files of tests/in_blender inside each Blender, on the installed zip."""

import json
import os
import re
import subprocess

import numpy as np
import pytest
import random_formulas
from blenders import COMMANDS, ROOT, needs_tools
from comparing import assert_matches
from composed import FEW
from sample import OSL_TIME

from fractal_addon import bake, export, load

FOLDER = ROOT / "tests/in_blender"
# They depend little on Blender's version, so the fixed sample runs them in the newer one alone,
# except for the tests that have the marker blender_4. --full runs their sample in the older one too.
ALIKE_IN_BOTH = [
    f"test_{name}"
    for name in (
        *("any_surface", "browsing", "card", "combined_animation", "library", "lone_nodes"),
        *("other_scenes", "placements", "skies", "slots", "space", "texture_sets"),
        *("colors", "layers", "sequences", "showing", "surfaces", "deforming", "overlays", "saved_recipes"),
        *("random_walk", "right_frames", "set_value", "users_work", "directing", "sidebar_rows"),
        *("formulas", "gltf", "bake", "music", "shader_exports", "close_ups", "prints", "steps", "released_0_1"),
    )
]
CYCLES_ALONE = ("test_deforming",)  # In software, EEVEE takes seconds to compile each of their many materials.


def report(done):
    assert re.search(r"\d+ passed", done.stdout), done.stdout
    print(*re.findall(r"(?m)^measured .*|^SKIPPED .*|^\d+ passed.*", done.stdout), sep="\n")


@pytest.mark.parametrize("name", sorted({path.stem for path in FOLDER.glob("test_*.py")} - {"test_delivery"}))
def test_file(blender, name, full):
    is_repeat = blender.name == "old" and name in ALIKE_IN_BOTH
    if is_repeat and not full["FRACTAL_FULL"]:
        pytest.skip("only with --full")
    sample = ("-k", "not eevee") if name in CYCLES_ALONE and not full["FRACTAL_FULL"] else ()
    report(blender.pytest(FOLDER / f"{name}.py", *sample, **({} if is_repeat else full)))


@pytest.mark.skipif("old" not in COMMANDS, reason="the user's own Blender runs every file")
def test_the_checks_for_blender_4_in_the_files_that_it_skips(installed, full):
    if full["FRACTAL_FULL"]:
        pytest.skip("--full runs those files whole")
    files = [FOLDER / f"{name}.py" for name in ALIKE_IN_BOTH]
    report(installed("old").pytest(*files, "-m", "blender_4"))


@needs_tools
def test_delivery_passes_the_gltf_validator(blender, tmp_path, full):
    if blender.name == "old" and not full["FRACTAL_FULL"]:
        pytest.skip("only with --full")
    report(blender.pytest(FOLDER / "test_delivery.py", FRACTAL_GLTF_FOLDER=tmp_path))
    command = ["node", ROOT / "tests/scripts/validate_gltf.js", *tmp_path.glob("*.glb")]
    done = subprocess.run(
        command, env=os.environ | {"NODE_PATH": str(ROOT / ".venv/node_modules")}, capture_output=True, check=True
    )
    assert json.loads(done.stdout) == [[]] * 6


@needs_tools
@pytest.mark.skipif("new" not in COMMANDS, reason="only the Blender that tools/blender unpacks is sure to have Vulkan")
def test_the_gpu_bake_on_vulkan(installed, full):
    on_vulkan = {"flags": ("--gpu-backend", "vulkan"), "FRACTAL_GPU_BACKEND": "VULKAN"}
    report(installed("new").pytest(FOLDER / "test_gpu.py", **on_vulkan, **full))


def test_a_studios_colour_config(blender):
    report(blender.pytest(FOLDER / "studio.py", OCIO=ROOT / "tests/scripts/studio.ocio"))


@needs_tools
def test_wheel_with_osl(installed, chosen_presets, full, tmp_path):
    """On Arm the wheel is emulated, so it only renders. It would export, bake and compare many times more slowly."""
    cases = [(name, load(name), 192, OSL_TIME) for name in chosen_presets]
    if full["FRACTAL_FULL"]:
        formulas = {f"formula {at}": recipe for at, recipe in enumerate(random_formulas.for_shaders(12).values())}
        cases += [(f"composed {name}", recipe, 64, 0) for name, recipe in (FEW | formulas).items()]
    for name, recipe, side, time in cases:
        (tmp_path / f"{name}.json").write_text(json.dumps([export(recipe, "osl"), side, time]))
    report(installed(next(iter(COMMANDS))).in_wheel("5.2", FOLDER / "osl.py", FRACTAL_SCRIPTS=tmp_path))
    for name, recipe, side, time in cases:
        expected = bake(recipe, (side, side), time=time, samples=1)
        assert_matches(np.load(tmp_path / f"{name}.npy"), expected, f"{name} in OSL")


@needs_tools
@pytest.mark.parametrize("version", ["4.2", "4.5"])
def test_wheel(installed, version, full):
    if version == "4.5" and not full["FRACTAL_FULL"]:
        pytest.skip("only with --full")
    # On Arm a wheel is emulated, and each shader takes long to compile.
    sample = () if full["FRACTAL_FULL"] else ("-k", "not starfield and not mandelbrot_classic and not a_world")
    report(installed(next(iter(COMMANDS))).in_wheel(version, FOLDER / "test_release.py", *sample, **full))


@needs_tools
def test_usd_in_a_wheel(installed, full):
    """Debian's builds have no USD."""
    if not full["FRACTAL_FULL"]:
        pytest.skip("only with --full")
    report(installed(next(iter(COMMANDS))).in_wheel("5.2", FOLDER / "test_texture_sets.py", "-k", "usdc"))
