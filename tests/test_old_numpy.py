"""Blender 4.2 to 5.0 ship numpy 1, whose default integer has 32 bits on Windows."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from blenders import ROOT, needs_tools

# numpy 1.24 is the oldest that we support, and has no wheels for later Pythons.
VERSION = {(3, 11): "1.24.4", (3, 12): "1.26.4"}.get(sys.version_info[:2])
# These reach every part that uses numpy. The slow tests of skies and deep views add big integers and statistics.
FILES = ["baker", "fractals", "graph", "images", "long_orbits", "loops"]
ONLY_IN_FULL = "every_preset or normals_follow or a_morph or is_antialiased or symmetry or gigabyte"


@pytest.fixture(scope="module")
def old_numpy():
    folder = ROOT / f".venv/numpy-{VERSION}"
    if not folder.exists():
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            options = "--quiet", "--only-binary", ":all:", "--target", f"{scratch}/new"
            subprocess.run([sys.executable, "-m", "pip", "install", *options, f"numpy=={VERSION}"], check=True)
            if not folder.exists():  # another test process may have been quicker
                Path(scratch, "new").rename(folder)
    return folder


@needs_tools
@pytest.mark.skipif(not VERSION, reason="numpy 1 has no wheel for this Python")
def test_the_numpy_tests_pass_as_on_windows(old_numpy, request):
    files = [f"tests/test_{name}.py" for name in FILES] + ["tests/test_deep.py::test_maps_work_at_depth"]
    chosen = [] if request.config.getoption("--full") else ["-k", f"not ({ONLY_IN_FULL})"]
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-p", "windows_numpy", "-p", "no:cacheprovider", *files, *chosen],
        env=os.environ | {"PYTHONPATH": os.pathsep.join([str(old_numpy), str(ROOT / "tests")])},
        cwd=ROOT,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stdout[-10_000:] + done.stderr[-2000:]
