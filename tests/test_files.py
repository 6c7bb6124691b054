"""No file is lost: not an input, not another run's work, and not a finished bake."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from blenders import ROOT

from fractal_addon import FractalError, bake, bake_sequence, bake_to_file, load, save
from fractal_addon.cli import main
from fractal_addon.formats import claims, files

SMALL = {"size": (40, 40), "samples": 1}
RECIPE = load("julia", speed=0.3)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


@pytest.mark.parametrize(
    "arguments",
    [
        "export r.json --format glsl -o r.json",
        "export ./r.json --format glsl -o missing/../r.json",
        "export r.json --format glsl -o ~/r.json",
        "export r.json --format glsl -o hard.glsl",
        "export link.png --format glsl -o r.json",
        "export julia --palette three.map --format glsl -o three.map",
        "export julia --set Palette=three.map --format glsl -o three.map",
        "export a.par --format glsl -o three.map",
        "bake r.json -o link.png",
        "bake r.json -o sky.png --projection cube --size 8",
        "bake r.json -o f#.png --frames 1:3 --size 8",
    ],
)
def test_an_output_that_is_an_input_is_refused(arguments, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    save(load("julia"), "r.json")
    shutil.copy(ROOT / "tests/files/three.map", tmp_path)
    Path("a.par").write_text("a { type=mandel corners=-2/1/-1/1 colors=@three.map }")
    os.link("r.json", "hard.glsl")
    for link in ("link.png", "sky_ny.png", "f2.png"):
        os.symlink("r.json", link)
    before = contents(tmp_path)
    assert main(arguments.split()) == 2
    assert "is read from that file" in capsys.readouterr().err
    assert contents(tmp_path) == before


def test_an_output_may_have_a_presets_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert [main(["export", "julia", "--format", "glsl", "-o", "julia"]) for _ in range(2)] == [0, 0]


DAMAGE = {
    "empty": lambda data: b"",
    "cut in half": lambda data: data[: len(data) // 2],
    "less one byte": lambda data: data[:-1],
    "with a hole": lambda data: data[:900] + bytes(100) + data[1000:],
    "less its middle": lambda data: data[:900] + data[1000:],
}


@pytest.mark.parametrize("suffix", ["png", "exr", "npy"])
def test_a_damaged_frame_is_baked_again(suffix, tmp_path):
    def run():
        bake_sequence(RECIPE, tmp_path / f"#.{suffix}", (0, len(DAMAGE)), **SMALL)
        return [path.read_bytes() for path in paths], paths[-1].stat().st_ino

    paths = [tmp_path / f"{frame}.{suffix}" for frame in range(len(DAMAGE) + 1)]
    whole = run()
    for path, damage in zip(paths, DAMAGE.values(), strict=False):
        path.write_bytes(damage(path.read_bytes()))
    assert run() == whole


def test_an_npy_is_its_header_and_its_array_alone(tmp_path):
    bake_to_file(RECIPE, tmp_path / "ours.npy", **SMALL)
    assert list(contents(tmp_path)) == ["ours.npy"]
    bake_sequence(RECIPE, tmp_path / "#.npy", (0, 0), **SMALL)
    np.save(tmp_path / "numpys.npy", bake(RECIPE, **SMALL))
    found = contents(tmp_path)
    assert found["ours.npy"] == found["0.npy"] == found["numpys.npy"]


def test_npy_frames_resume_in_a_moved_folder_but_never_from_another_recipe(tmp_path):
    bake_sequence(RECIPE, tmp_path / "old/#.npy", (0, 1), **SMALL)
    folder = shutil.copytree(tmp_path / "old", tmp_path / "new")
    kept = (folder / "1.npy").stat().st_ino
    bake_to_file(load("mandelbrot"), folder / "0.npy", **SMALL)
    bake_sequence(RECIPE, folder / "#.npy", (0, 1), **SMALL)
    assert np.array_equal(np.load(folder / "0.npy"), bake(RECIPE, **SMALL))
    assert (folder / "1.npy").stat().st_ino == kept


@contextlib.contextmanager
def paused_run(call):
    """Starts another process, which stops in the middle of a file until it is sent a line."""
    script = f"""
from fractal_addon import *
waits = iter([True])
def progress(share):
    if next(waits, False):
        print(flush=True)
        input()
recipe, settings = load("julia", speed=0.3), {json.dumps(SMALL)} | {{"progress": progress}}
{call}
"""
    with subprocess.Popen([sys.executable, "-c", script], cwd=ROOT, stdin=-1, stdout=-1) as process:
        try:
            assert process.stdout.readline()
            yield process
        finally:
            process.kill()


def test_two_runs_on_the_same_frames_both_succeed(tmp_path):
    with paused_run(f"bake_sequence(recipe, '{tmp_path}/#.png', (1, 2), **settings)") as other:
        live = set(contents(tmp_path))
        bake_sequence(RECIPE, tmp_path / "#.png", (1, 2), **SMALL)
        ours = contents(tmp_path)
        assert set(ours) - {"1.png", "2.png"} == live != set()
        other.communicate(b"\n")
        assert other.returncode == 0
    assert contents(tmp_path) == {name: ours[name] for name in ("1.png", "2.png")}


@pytest.mark.parametrize(
    "next_run", ["bake julia --size 8 -o 1.png", "bake julia --size 8 -o #.png --frames 1:1", "export julia -o 1.png"]
)
def test_the_next_run_removes_what_a_killed_one_left(next_run, tmp_path, monkeypatch):
    with paused_run(f"bake_to_file(recipe, '{tmp_path}/a.exr', **settings)"):
        pass
    assert contents(tmp_path)
    (tmp_path / ".mine.fractal-notes").write_text("mine")
    monkeypatch.chdir(tmp_path)
    assert main(next_run.split() + ["--format", "glsl"] * ("export" in next_run)) == 0
    assert sorted(contents(tmp_path)) == [".mine.fractal-notes", "1.png"]


@pytest.fixture
def windows(monkeypatch):
    """As on Windows, no file that is open can be deleted, renamed or replaced, and there is no flock."""

    def refusing(operation):
        def refuse(*paths):
            opened = {os.path.realpath(link) for link in Path("/proc/self/fd").iterdir()}
            if opened.intersection(map(str, paths)):
                raise PermissionError(13, "Access is denied")
            return operation(*paths)

        return refuse

    with monkeypatch.context() as patch:
        for name in ("unlink", "rename", "replace"):
            patch.setattr(os, name, refusing(getattr(os, name)))
        patch.setattr(claims, "sys", type("sys", (), {"platform": "win32"}))
        patch.delattr(claims, "fcntl")
        patch.setattr(files, "_RETRY_SECONDS", (0.001,) * 3)
        yield


def test_windows_tells_a_live_partial_file_from_a_dead_one(windows, tmp_path):
    for suffix in ("partial", "lock"):
        (tmp_path / f".dead.png.0123456789ab.fractal-{suffix}").touch()
    with files.replacing([tmp_path / "live.txt"]) as (stream,):
        stream.write(b"live")
        stream.close()  # as it is just before it is renamed
        files.write_text(tmp_path / "other.txt", "other")
    assert contents(tmp_path) == {"live.txt": b"live", "other.txt": b"other"}


def test_a_target_that_is_let_go_is_replaced(windows, tmp_path, monkeypatch):
    with (tmp_path / "a.txt").open("w") as held:
        monkeypatch.setattr(files.time, "sleep", lambda seconds: seconds and held.close())
        files.write_text(tmp_path / "a.txt", "new")
    assert contents(tmp_path) == {"a.txt": b"new"}


@pytest.mark.parametrize(
    ("name", "run"),
    [
        ("a", lambda folder: bake_to_file(RECIPE, folder / "a.png", **SMALL)),
        ("a_ny", lambda folder: bake_to_file(RECIPE, folder / "a.png", projection="cube", **SMALL)),
        ("2", lambda folder: bake_sequence(RECIPE, folder / "#.png", (1, 3), **SMALL)),
    ],
)
def test_a_target_held_open_costs_no_finished_file(name, run, windows, tmp_path):
    free, busy = tmp_path / "free", tmp_path / "busy"
    free.mkdir()
    busy.mkdir()
    run(free)
    wanted = contents(free)
    (busy / f"{name} (new).png").write_text("mine")
    with (busy / f"{name}.png").open("w"), pytest.raises(FractalError, match=rf"new file is .*{name} \(new 2\).png"):
        run(busy)
    kept = {f"{name}.png": b"", f"{name} (new).png": b"mine", f"{name} (new 2).png": wanted[f"{name}.png"]}
    assert contents(busy) == wanted | kept


def test_a_sequence_makes_its_folder(tmp_path):
    assert main(["bake", "julia", "--size", "8", "--frames", "1:2", "-o", str(tmp_path / "a/b/####.png")]) == 0
    assert sorted(contents(tmp_path / "a/b")) == ["0001.png", "0002.png"]


def test_a_long_name_in_wide_characters(tmp_path):
    files.write_text(tmp_path / ("分" * 80), "text")
    assert list(contents(tmp_path).values()) == [b"text"]
