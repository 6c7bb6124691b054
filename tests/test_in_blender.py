"""Runs each file of tests/in_blender inside each Blender, on the installed zip."""

import re

import pytest
from blenders import COMMANDS, ROOT, needs_tools


@pytest.mark.parametrize("path", sorted(ROOT.glob("tests/in_blender/test_*.py")), ids=lambda path: path.stem)
def test_file(blender, path, request):
    done = blender.pytest(path, FRACTAL_FULL=int(request.config.getoption("--full")))
    report(done)


@needs_tools
@pytest.mark.parametrize(("version", "name"), [("4.2", "test_release"), ("4.5", "test_release"), ("5.2", "osl")])
def test_wheel(installed, version, name, request):
    path, full = ROOT / f"tests/in_blender/{name}.py", int(request.config.getoption("--full"))
    report(installed(next(iter(COMMANDS))).in_wheel(version, path, FRACTAL_FULL=full))


def report(done):
    assert re.search(r"\d+ passed", done.stdout), done.stdout
    print(*re.findall(r"(?m)^measured .*|^\d+ passed.*", done.stdout), sep="\n")
