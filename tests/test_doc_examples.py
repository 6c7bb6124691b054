"""The commands and the Python in the docs run as written, but for a smaller size and fewer frames."""

import contextlib
import functools
import itertools
import re
import shlex
import shutil
from pathlib import Path

import clusters
import pytest
import tracks
from blenders import ROOT
from logos import logo

import fractal_addon
from fractal_addon.baker.film.sequences import frame_path, is_video
from fractal_addon.cli import main
from fractal_addon.color import png

HEIGHT = 8


def blocks(language):
    for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))):
        yield from re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


COMMANDS = dict.fromkeys(
    shlex.join(shlex.split(re.sub(r"\s+[#>] .*", "", line)))
    for block in blocks("sh")
    for line in block.replace("\\\n", "").splitlines()
    if line.startswith("fractal ")
)
SCRIPTS = [block for block in blocks("python") if "import fractal_addon" in block]
PLACEHOLDERS = {
    "bake": {"FILE": "out.png"},
    "find": {"SOURCE": "mandelbrot"},
    "export": {"FILE": "out.glsl"},
    "palette": {"FILE": str(ROOT / "tests/files/pair.ugr"), "NAME": "second one"},
}


@pytest.fixture(autouse=True)
def _in_a_fresh_checkout(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "samples", tmp_path / "samples")
    (tmp_path / "logo.png").write_bytes(png.encode(logo()))
    monkeypatch.chdir(tmp_path)


def smaller(size):
    width, height = map(int, size)
    return round(width * HEIGHT / height), HEIGHT


def test_the_examples_are_found():
    assert {command.split()[1] for command in COMMANDS} >= {"list", "parameters", "show", "bake", "export", "palette"}
    assert any("--frames" in command for command in COMMANDS)
    assert SCRIPTS


@pytest.mark.parametrize(
    "command",
    [pytest.param(each, marks=[pytest.mark.needs_tools] * (".mp4" in each or ".mov" in each)) for each in COMMANDS],
)
def test_a_command(command, tmp_path_factory, capsys):
    _, name, *words = shlex.split(command.replace("--frames=", "--frames ").replace("--dask=", "--dask "))
    words = [({"SOURCE": "julia"} | PLACEHOLDERS.get(name, {})).get(word, word) for word in words]
    given = dict(itertools.pairwise(words))
    changes, files = {}, [given["-o"]] if "-o" in given else []
    if name == "bake":
        changes["--size"] = "{}x{}".format(*smaller(given.get("--size", "1x1").split("x")))
    if "--sound" in given:  # ffmpeg goes by what the file holds, and not by its suffix.
        tracks.write(Path(given["--sound"]), tracks.track(120, seconds=8)[0])
    if "--frames" in given:
        first = int(given["--frames"].split(":")[0])
        changes["--frames"] = f"{first}:{first + 1}"
        files = files if is_video(given["-o"]) else [frame_path(given["-o"], frame) for frame in (first, first + 1)]
    with contextlib.ExitStack() as stack:
        if "--dask" in given:
            farm = stack.enter_context(clusters.scheduler(tmp_path_factory.mktemp("dask")))
            farm.add_workers(1)
            changes["--dask"] = farm.address
        kept = [word for before, word in itertools.pairwise(["", *words]) if changes.keys().isdisjoint((before, word))]
        status = main([name, *kept, *(f"{option}={value}" for option, value in changes.items())])
    printed = capsys.readouterr()
    assert status == 0, printed.err
    assert all(Path(file).stat().st_size for file in files) if files else printed.out


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda _: "script")
def test_a_script(script, monkeypatch):
    def shrunk(bake, *arguments, size=(1, 1), **settings):
        if "frames" in settings:
            settings["frames"] = settings["frames"][0], settings["frames"][0] + 1
        return bake(*arguments, size=None if "paper" in settings else smaller(size), **settings)

    for name in ("bake", "bake_to_file", "bake_sequence"):
        monkeypatch.setattr(fractal_addon, name, functools.partial(shrunk, getattr(fractal_addon, name)))
    exec(script, {})
    named = re.findall(r'"([\w#/]+\.(?:png|exr|npy|json))"', script)
    assert named
    assert all(list(Path().glob(name.replace("#", "?"))) for name in named)
