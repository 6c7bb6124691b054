"""The command line does what it says, and bad input or a signal loses nothing."""

import os
import pty
import signal
import subprocess
import time

import numpy as np
import pytest
from baking import COMMAND
from blenders import ROOT

from fractal_addon import bake, load, presets
from fractal_addon.cli import main


def test_list(capsys):
    assert main(["list"]) == 0
    assert [line.split()[0] for line in capsys.readouterr().out.splitlines()] == list(presets())


def test_parameters(capsys):
    assert main(["parameters", "julia"]) == 0
    assert "a number from 2 to 16" in capsys.readouterr().out


def test_what_show_prints_can_be_baked(tmp_path, capsys):
    assert main(["show", "julia", "--set", "c=-0.4,0.6", "--set", "iterations=50", "--palette", "Ember"]) == 0
    (tmp_path / "mine.json").write_text(capsys.readouterr().out)
    target = tmp_path / "a.npy"
    assert main(["bake", str(tmp_path / "mine.json"), "-o", str(target), "--size", "40x30", "--time", "-2.5"]) == 0
    expected = bake(load("julia", c=(-0.4, 0.6), iterations=50, palette="ember"), (40, 30), time=-2.5)
    assert np.array_equal(np.load(target), expected)
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("bake julai -o a.png", "Did you mean 'julia'"),
        ("bkae julia -o a.png", "Did you mean 'bake'"),
        ("bake julia", "--output"),
        ("bake missing.json -o a.png", "Cannot read 'missing.json'"),
        ("bake a.png -o a.png", "Not valid JSON"),
        ("bake julia -o a.png --set iteratons=5", "Did you mean 'iterations'"),
        ("bake julia -o a.png --set zoom=nan", "'zoom' must be a number"),
        ("bake julia -o a.png --set zoom", "NAME=VALUE"),
        ("bake julia -o a.png --palette embr", "Did you mean 'ember'"),
        ("bake julia -o a.png --size 0x5", "'width'"),
        ("bake julia -o a.png --size 5x99999", "32,768"),
        ("bake julia -o a.png --size big", "WIDTHxHEIGHT"),
        ("bake julia -o a.png --depth 32", "8 or 16"),
        ("bake starfield -o a.png --map iterations", "map for starfield"),
        ("bake julia -o a.jpg", ".png, .exr, .hdr, .npy"),
        ("bake julia -o missing/a.png", "folder does not exist"),
        ("bake julia -o a.png/b.png", "Not a directory"),
    ],
)
def test_bad_input_gets_one_message_and_loses_nothing(arguments, cause, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.png").write_text("mine")
    assert main(arguments.split()) == 2
    (message,) = capsys.readouterr().err.splitlines()
    assert cause in message
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a.png", "mine")]


def test_a_terminal_gets_a_progress_bar(tmp_path):
    ours, theirs = pty.openpty()
    subprocess.run(
        [*COMMAND, "bake", "julia", "-o", tmp_path / "a.png", "--size", "64x64"], stderr=theirs, check=True, cwd=ROOT
    )
    assert "#] 100%" in os.read(ours, 10_000).decode()


@pytest.mark.parametrize("cause", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_nothing_behind(cause, tmp_path):
    slow = ["--set", "center=-1.25,0", "--set", "zoom=6", "--set", "iterations=10000000"]
    process = subprocess.Popen(
        [*COMMAND, "bake", "mandelbrot", "-o", tmp_path / "a.png", *slow],
        stderr=subprocess.PIPE,
        cwd=ROOT,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background shell ignores it
    )
    while process.poll() is None and not list(tmp_path.iterdir()):
        time.sleep(0.01)
    time.sleep(0.2)
    process.send_signal(cause)
    assert process.communicate(timeout=60)[1] == b"fractal: Cancelled.\n"
    assert (process.returncode, list(tmp_path.iterdir())) == (1, [])


def test_an_entry_picks_a_palette_for_a_stack_of_layers_too(tmp_path, capsys):
    gradients = (
        f"{name} {{\ngradient:\nindex=0 color={color}\nindex=200 color=0\n}}\n"
        for name, color in (("a", 255), ("b", 65280))
    )
    (tmp_path / "two.ugr").write_text("".join(gradients))
    assert main(["show", "julia", "--layer", "mandelbrot", "--palette", str(tmp_path / "two.ugr"), "--entry", "b"]) == 0
    assert "#00ff00" in capsys.readouterr().out
