"""What a .blend holds still renders in a new process with no add-on and no auto-run."""

import numpy as np
import pytest
from blenders import COMMANDS, ROOT
from comparing import assert_differs, assert_matches, display, matches
from PIL import Image

from fractal_addon import bake, load, save

UPGRADES = [("old", "new")] if "old" in COMMANDS else []


def on_a_farm(blender, file, script, *arguments):
    """Opens the file with no add-on and no auto-run, and runs the script."""
    flags = "--background", "--factory-startup", "--disable-autoexec", file
    running = "--python-exit-code", 1, "--python", script, "--", *arguments
    blender.run(*flags, *running, BLENDER_USER_RESOURCES=file.parent)


@pytest.mark.parametrize(("saver", "opener"), [(name, name) for name in COMMANDS] + UPGRADES)
def test_a_farm_renders_the_same_frames(installed, saver, opener, tmp_path):
    installed(saver).script(ROOT / "tests/scripts/save_scene.py", tmp_path)
    on_a_farm(installed(opener), tmp_path / "scene.blend", ROOT / "tests/scripts/render_on_farm.py", tmp_path)

    for engine in ("eevee", "cycles"):
        early, late = (np.load(tmp_path / f"{engine} {frame}.npy") for frame in (12, 120))
        assert_matches(early, bake(load("julia"), (128, 128), time=0.5, samples=1))
        assert_matches(late, bake(load("julia"), (128, 128), time=5, samples=1))
        assert not matches(early, late)
    bakes = sorted(tmp_path.glob("before *"))
    assert len(bakes) == 2
    for path in bakes:
        assert np.ptp(np.load(path)[..., :3], axis=(0, 1)).max() > 0.05
        assert np.array_equal(np.load(path.with_name(path.name.replace("before", "after"))), np.load(path))


@pytest.mark.parametrize("saver", COMMANDS)
def test_a_solid_moves_without_the_add_on(installed, saver, tmp_path):
    """It moves even if it was saved where there is no OpenVDB."""
    script = ROOT / "tests/scripts/keyed_solid.py"
    installed(saver).script(script, "save", tmp_path)
    on_a_farm(installed(next(iter(COMMANDS))), tmp_path / "solid.blend", script, "render", tmp_path)
    keyed, still = (np.load(tmp_path / f"{name}.npy") for name in ("keyed", "still"))
    assert_matches(keyed[1], still[1])
    assert_differs(keyed[0], still[0])


def test_the_command_line_renders_the_right_frames_or_exits_with_the_reason(blender, tmp_path):
    view = load("mandelbrot", center=(0, 1), iterations=100, speed=0)
    save(view, tmp_path / "view.json")
    blender.script(ROOT / "tests/scripts/stale_dive.py", tmp_path)
    blender.run("-b", tmp_path / "dive.blend", "-o", tmp_path / "dive_#", "-a")
    for frame in (1, 2, 3):
        picture = np.asarray(Image.open(tmp_path / f"dive_{frame}.png"))[..., :3] / 255
        expected = display(bake(view.replace(zoom=frame * 4), (32, 32)))
        assert abs(picture - expected).max() < 3 / 255 < expected.std() / 10
    for frames in (["-a"], ["-f", 3]):
        done = blender.run("-b", tmp_path / "unbakeable.blend", "-o", tmp_path / "wrong_#", *frames, check=False)
        assert done.returncode == 1
        assert "'Density' is linked to 'Noise Texture'" in done.stderr
    assert not list(tmp_path.glob("wrong*"))
