"""Journeys through Blender's real window. Their screenshots stay in the test's folder, as .xwd files."""

import os
import shutil

import pytest
from blenders import ROOT

JOURNEYS = sorted(path for path in ROOT.glob("tests/gui/*.py") if path.stem not in ("user", "journey"))
# tests/in_blender has the operators of these.
FULL_ONLY = ("flight", "importing", "deliver", "layers", "materials", "skies", "music", "directing", "surfaces")
# Blender 4 takes the first in the fixed sample, and all of these with --full.
IN_BLENDER_4 = ("solids", "surfaces", "first_steps", "explore", "renders", "layers", "materials")


@pytest.mark.skipif(not shutil.which("xvfb-run") and not os.environ.get("CI"), reason="needs Xvfb")
@pytest.mark.parametrize("journey", JOURNEYS, ids=lambda path: path.stem)
def test_journey(blender, journey, tmp_path, full):
    if blender.name == "old" and journey.stem not in IN_BLENDER_4:
        pytest.skip("only in the newer Blender")
    if not full["FRACTAL_FULL"] and (
        journey.stem in FULL_ONLY or (blender.name == "old" and journey.stem in IN_BLENDER_4[1:])
    ):
        pytest.skip("only with --full")
    width, height = (1920, 1080) if journey.stem in ("directing", "skies", "music") else (1280, 1000)
    screen = ["xvfb-run", "--auto-servernum", "--server-args", f"-screen 0 {width}x{height}x24 -fbdir {tmp_path}"]
    window = [*["--enable-event-simulate"] * (journey.stem != "renders"), "--window-geometry", 0, 0, width, height]
    done = blender.run(*window, "--python", journey, "--", blender.lent, tmp_path, prefix=screen, **full)
    assert (tmp_path / "passed").exists(), done.stdout + done.stderr
    assert "Traceback" not in done.stdout + done.stderr
    assert "GPU_material_compile" not in done.stdout + done.stderr, "A material was pink for a moment."
