"""Runs each file of tests/in_blender inside each Blender, on the installed zip."""

import re

import pytest
from blenders import ROOT


@pytest.mark.parametrize("path", sorted(ROOT.glob("tests/in_blender/test_*.py")), ids=lambda path: path.stem)
def test_file(blender, path, request):
    done = blender.pytest(path, FRACTAL_FULL=int(request.config.getoption("--full")))
    assert re.search(r"\d+ passed", done.stdout), done.stdout
    print(*re.findall(r"(?m)^measured .*|^\d+ passed.*", done.stdout), sep="\n")
