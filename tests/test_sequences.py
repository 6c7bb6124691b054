"""Tests sequences, large files and full disks."""

import resource
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from baking import COMMAND, MOVING
from blenders import ROOT

from fractal_addon import InputError, bake, bake_sequence, load, save
from fractal_addon.cli import main


def test_frames_follow_the_recipes_keys(tmp_path):
    save(MOVING, tmp_path / "a.json")
    assert load(tmp_path / "a.json") == MOVING
    options = ["--frames", "0:5", "--fps", "4", "--size", "32x32"]
    assert main(["bake", str(tmp_path / "a.json"), "-o", str(tmp_path / "f_####.npy"), *options]) == 0
    assert sorted(path.name for path in tmp_path.glob("f*")) == [f"f_000{frame}.npy" for frame in range(6)]
    for frame, still in {
        2: {"zoom": 0.5, "c": (-0.75, 0.228), "iterations": 70},
        5: {"zoom": 1, "c": (-0.7, 0.3), "iterations": 90},
    }.items():
        assert np.array_equal(
            np.load(tmp_path / f"f_000{frame}.npy"), bake(load("julia", **still), (32, 32), time=frame / 4)
        )


@pytest.mark.parametrize("suffix", ["png", "exr", "npy"])
def test_a_second_run_keeps_only_frames_of_the_same_recipe(suffix, tmp_path):
    def run(recipe, last, **settings):
        bake_sequence(recipe, tmp_path / f"##.{suffix}", (1, last), size=(24, 24), **settings)
        return {path.name: (path.stat().st_ino, path.read_bytes()) for path in tmp_path.glob(f"*.{suffix}")}

    first = run(MOVING, 2)
    assert first.items() < run(MOVING, 4).items()
    for other in (run(MOVING.replace(density=2), 2), run(MOVING, 2, fps=12), run(MOVING, 2, samples=1)):
        assert all(other[name][1] != first[name][1] for name in first)


def test_a_killed_run_resumes(tmp_path):
    folders = tmp_path / "killed", tmp_path / "whole"
    commands = [
        [*COMMAND, "bake", "julia", "-o", folder / "####.png", "--frames", "1:12", "--size", "500x500"]
        for folder in folders
    ]
    process = subprocess.Popen(commands[0], cwd=ROOT)
    while process.poll() is None and not list(folders[0].glob(".0004*")):
        time.sleep(0.002)
    process.kill()
    process.wait()
    kept = {path.name: path.stat().st_ino for path in folders[0].glob("0*")}
    assert 3 <= len(kept) < 12
    for command in commands:
        subprocess.run(command, cwd=ROOT, check=True)
    assert kept.items() < {path.name: path.stat().st_ino for path in folders[0].iterdir()}.items()
    killed, whole = ({path.name: path.read_bytes() for path in folder.iterdir()} for folder in folders)
    assert killed == whole


@pytest.mark.parametrize(
    ("name", "frames", "cause"),
    [("a.png", (1, 2), "####"), ("#.png", (2, 1), "runs forward"), ("#.png", (0, 10**6), "at most")],
)
def test_bad_sequences(name, frames, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        bake_sequence(MOVING, tmp_path / name, frames)
    assert not list(tmp_path.iterdir())


def test_a_disk_that_fills_gets_a_clear_error(tmp_path):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    (tmp_path / "a.exr").write_text("mine")
    done = subprocess.run(
        [*COMMAND, "bake", "julia", "-o", tmp_path / "a.exr"],
        cwd=ROOT,
        capture_output=True,
        text=True,
        preexec_fn=limit_files,
        check=False,
    )
    assert (done.returncode, done.stderr) == (1, f"fractal: Cannot write '{tmp_path}/a.exr': File too large.\n")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize("suffix", ["png", "exr"])
def test_a_16k_picture_streams_in_under_a_gigabyte(suffix, tmp_path, request):
    height = 16384 if request.config.getoption("--full") else 6144  # which would take 1.6 GB, were it held whole
    options = f"--size 16384x{height} --samples 1 --threads 8 --set iterations=4 --depth {8 if suffix == 'png' else 16}"
    bake = f"main('bake julia {options} -o {tmp_path}/a.{suffix}'.split())"
    peak = "open('/proc/self/status').read().split('VmHWM:')[1].split()[0]"
    done = subprocess.run(
        [sys.executable, "-c", f"from fractal_addon.cli import main; assert {bake} == 0; print({peak})"],
        cwd=ROOT,
        capture_output=True,
        text=True,
        check=True,
    )
    assert int(done.stdout) < 1_000_000
