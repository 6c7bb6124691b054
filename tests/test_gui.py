"""Journeys through Blender's real window. Their screenshots stay in the test's folder, as .xwd files."""

import os
import shutil

import pytest
from blenders import ROOT

JOURNEYS = sorted(path for path in ROOT.glob("tests/gui/*.py") if path.stem not in ("user", "journey"))
# tests/in_blender has the operators of these.
FULL_ONLY = (
    *("flight", "importing", "deliver", "layers", "materials"),
    *("skies", "music", "directing", "surfaces", "hybrids"),
)
# In the fixed sample the first of these runs in Blender 4 alone, and the other journeys in Blender 5 alone.
IN_BLENDER_4 = ("solids", "surfaces", "first_steps", "explore", "renders", "layers", "materials")


@pytest.mark.skipif(not shutil.which("xvfb-run") and not os.environ.get("CI"), reason="needs Xvfb")
@pytest.mark.parametrize("journey", JOURNEYS, ids=lambda path: path.stem)
def test_journey(blender, journey, tmp_path, full):
    if blender.name == "old" and journey.stem not in IN_BLENDER_4:
        pytest.skip("only in the newer Blender")
    is_in_the_sample = journey.stem not in FULL_ONLY and (blender.name == "old") == (journey.stem == IN_BLENDER_4[0])
    if not (full["FRACTAL_FULL"] or is_in_the_sample):
        pytest.skip("only with --full")
    width, height = (1920, 1080) if journey.stem in ("directing", "skies", "music") else (1280, 1000)
    screen = ["xvfb-run", "--auto-servernum", "--server-args", f"-screen 0 {width}x{height}x24 -fbdir {tmp_path}"]
    window = [*["--enable-event-simulate"] * (journey.stem != "renders"), "--window-geometry", 0, 0, width, height]
    done = blender.run(*window, "--python", journey, "--", blender.lent, tmp_path, prefix=screen, **full)
    assert (tmp_path / "passed").exists(), done.stdout + done.stderr
    assert "Traceback" not in done.stdout + done.stderr
    assert "GPU_material_compile" not in done.stdout + done.stderr, "A material was pink for a moment."
