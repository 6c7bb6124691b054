"""Tests zooms from an exponential map, and videos."""

import shutil
import subprocess
import tracemalloc

import numpy as np
import pytest
from comparing import rms_error
from deep_views import zoom
from PIL import Image
from videos import streams

from fractal_addon import FractalError, InputError, bake, bake_sequence, load
from fractal_addon.baker import finish, plan
from fractal_addon.baker.film import shots
from fractal_addon.baker.time_estimate import TimeEstimate
from fractal_addon.cli import main
from fractal_addon.formats import mp4
from fractal_addon.recipes.picture_finish import FINISHED

SIZE, FPS = (64, 40), 30


def first_shot(recipe, frames=31, size=SIZE, **settings):
    return finish(shots.first_shot(lambda frame: plan(recipe, time=frame / FPS, size=size, **settings), range(frames)))


@pytest.fixture
def always_mapped(monkeypatch):
    monkeypatch.setattr(shots, "_SAMPLES_PER_PIXEL", 1e6)


@pytest.mark.parametrize(
    ("recipe", "map", "mean_error"),
    [
        (zoom(speed=0.7), "color", 0.005),  # its counts are chaotic, so the mean depends on where samples lie
        (zoom(5.6, lighting="relief", satin=0.5, flip=True, iterations=100, iterations_per_zoom=40), "color", 0.004),
        (zoom(4.9, texture="feathers", cutout=True, iterations=600), "color", 0.004),
        (zoom(1.5, coloring="triangle", inside="magnitude", iterations=100), "color", 0.004),
        (
            zoom(1.2, formula="burning_ship", center=(-1.762, -0.028), coloring="distance", iterations=80),
            "color",
            0.004,
        ),
        (zoom(0.5, pattern="julia", center=(0.2, 0.1), iterations=100), "normal", 0.004),
    ],
    ids=["deep", "relief", "past the start of ranges", "triangle", "folded", "normal"],
)
def test_a_mapped_frame_is_as_true_as_a_still(recipe, map, mean_error, tmp_path, always_mapped):
    bake_sequence(recipe, tmp_path / "#.npy", (0, 4), 4, size=SIZE, map=map)
    for frame in (1, 4):
        mapped = np.load(tmp_path / f"{frame}.npy")
        still, truth = (bake(recipe, SIZE, map, frame / 4, samples) for samples in (None, 5))
        assert not np.array_equal(mapped, still)
        assert rms_error(mapped, truth) < rms_error(still, truth) * 1.25
        assert abs(mapped.mean((0, 1)) - truth.mean((0, 1))).max() < mean_error


def test_a_mapped_zoom_follows_a_keyed_finish(tmp_path, always_mapped):
    inlay = zoom(1.5, iterations=100).replace(**{"finish.style": "inlay"})
    recipe = inlay.animate(**{"finish.metal_color": [(0, "#ff0000"), (1, "#0000ff")], "finish.glow": [(0, 0), (1, 1)]})
    assert len(first_shot(recipe, finishing=FINISHED).frames) == 31
    for folder, samples in (("mapped", None), ("true", 4)):
        bake_sequence(recipe, tmp_path / folder / "#.npy", (0, 2), 2, size=SIZE, samples=samples, finishing=FINISHED)
    for frame in range(3):
        mapped, truth = (np.load(tmp_path / folder / f"{frame}.npy") for folder in ("mapped", "true"))
        unfinished = bake(recipe, SIZE, time=frame / 2, samples=4)
        assert abs(mapped.mean((0, 1)) - truth.mean((0, 1))).max() < 0.01 < abs(truth - unfinished).mean()


def test_the_map_is_chosen_only_where_it_is_cheaper():
    assert first_shot(zoom(), size=(640, 360)).zoom
    assert not first_shot(zoom(), frames=2, size=(640, 360)).zoom
    assert not first_shot(zoom(0, iterations=20, center=(0, 0)), size=(640, 360)).zoom


@pytest.mark.parametrize(
    ("recipe", "settings"),
    [
        (zoom(), {"samples": 1}),
        (zoom(), {"map": "iterations"}),
        (zoom(), {"projection": "cube", "size": (8, 8)}),
        (zoom(pan=(0.1, 0)), {}),
        (zoom(kaleidoscope=5), {}),
        (zoom(coloring="stripes"), {}),
        (zoom(inside="multiplier"), {}),
        (zoom().with_layer(load("julia")), {}),
        (zoom(2, iterations=100).animate(center=[(0, (-0.7, 0.2)), (1, (-0.6, 0.4))]), {}),
        (zoom(2, pattern="julia", iterations=100).animate(c=[(0, (-0.7, 0.2)), (1, (-0.6, 0.4))]), {}),
        (zoom(12.6, formula="phoenix", iterations=50), {}),
        (load("mandelbrot", speed=1), {}),
    ],
)
def test_frames_that_cannot_share_their_orbits(recipe, settings, always_mapped):
    assert not first_shot(recipe, 3, **settings).zoom


def test_a_stopped_zoom_resumes_to_the_same_files_on_any_threads(tmp_path, always_mapped):
    def stop_midway(share):
        if share > 0.5:
            raise KeyboardInterrupt

    recipe = zoom(7, iterations=100, iterations_per_zoom=100)
    with pytest.raises(KeyboardInterrupt):
        bake_sequence(recipe, tmp_path / "a/##.exr", (0, 10), 10, size=SIZE, progress=stop_midway)
    kept = {path: path.stat().st_ino for path in tmp_path.glob("a/*")}
    assert 4 < len(kept) < 8
    for folder, threads in (("a", 1), ("b", 3)):
        bake_sequence(recipe, tmp_path / folder / "##.exr", (0, 10), 10, size=SIZE, threads=threads)
    assert all(path.stat().st_ino == inode for path, inode in kept.items())
    resumed, whole = ([path.read_bytes() for path in sorted(tmp_path.glob(f"{each}/*"))] for each in "ab")
    assert resumed == whole


def test_memory_does_not_grow_with_depth(tmp_path, always_mapped):
    def held(doublings):
        recipe, sizes = zoom(0, doublings, center=(0, 1), iterations=60), []
        tracemalloc.start()
        note = lambda _: sizes.append(tracemalloc.get_traced_memory()[0])  # noqa: E731
        bake_sequence(recipe, tmp_path / f"{doublings}_##.npy", (0, doublings), 1, size=(160, 90), progress=note)
        tracemalloc.stop()
        return np.median(sizes[len(sizes) // 2 :])

    assert held(14) < held(4) * 1.5


@pytest.mark.needs_tools
@pytest.mark.parametrize("name", ["a 100%d#.MP4", "a.webm"])
def test_a_video_holds_the_frames(name, tmp_path):
    options = ["--frames=-2:5", "--fps", "12.5", "--size", "96x64", "--set", "speed=1", "--set", "iterations=12"]
    video = tmp_path / name
    assert main(["bake", "julia", "-o", str(video), *options]) == 0
    assert list(tmp_path.iterdir()) == [video]
    (stream,) = streams(video)
    assert (stream["r_frame_rate"], stream["pix_fmt"], stream["color_space"]) == ("25/2", "yuv420p", "bt709")
    decode = ["ffmpeg", "-v", "error", "-i", video, "-f", "rawvideo", "-pix_fmt", "rgb24", "-"]
    frames = np.frombuffer(subprocess.run(decode, capture_output=True, check=True).stdout, np.uint8)
    assert main(["bake", "julia", "-o", str(tmp_path / "#.png"), *options]) == 0
    wanted = [np.asarray(Image.open(tmp_path / f"{frame}.png"))[..., :3] for frame in range(-2, 6)]
    assert abs(frames.reshape(8, 64, 96, 3) - np.array(wanted, float)).mean((1, 2, 3)).max() < 6


def played_color(video):
    decode = ["ffmpeg", "-v", "error", "-i", video, "-sws_flags", "accurate_rnd+full_chroma_int", "-f", "rawvideo"]
    done = subprocess.run([*decode, "-pix_fmt", "rgb24", "-"], capture_output=True, check=True)
    assert not done.stderr
    return np.median(np.frombuffer(done.stdout, np.uint8).reshape(-1, 3), 0)


@pytest.mark.needs_tools
@pytest.mark.parametrize("suffix", ["mp4", "webm"])
def test_a_videos_colours_decode_as_they_were_meant(suffix, tmp_path):
    flat = load("julia", palette=[[0, "#20c040"]], c=(2, 2), radius=0.01, center=(1, 1))
    bake_sequence(flat, tmp_path / f"a.{suffix}", (1, 2), size=(64, 64), samples=1)
    assert abs(played_color(tmp_path / f"a.{suffix}") - (32, 192, 64)).max() <= 2


@pytest.mark.needs_tools
@pytest.mark.parametrize(
    "options", ["-s 100x60", "-s 64x64 -profile:v baseline", "-s 64x64 -aspect 7:3 -color_range tv", "-s 64x64 -bf 0"]
)
def test_an_untagged_video_can_be_tagged(options, tmp_path):
    video, source = tmp_path / "a.mp4", "color=0x20c040:d=0.2,format=rgb24,scale=out_color_matrix=bt709,format=yuv420p"
    source += ",setparams=colorspace=unknown"
    subprocess.run(["ffmpeg", "-v", "error", "-f", "lavfi", "-i", source, *options.split(), video], check=True)
    assert not mp4.has_color_tags(video)
    assert abs(played_color(video) - (32, 192, 64)).max() > 10
    mp4.add_color_tags(video, mp4.BT_709)
    assert mp4.has_color_tags(video)
    assert abs(played_color(video) - (32, 192, 64)).max() <= 2


def test_without_ffmpeg_nothing_is_baked(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert main(["bake", "julia", "-o", str(tmp_path / "a.mp4"), "--frames", "1:9"]) == 2
    assert "needs ffmpeg" in capsys.readouterr().err
    assert main(["bake", "julia", "-o", str(tmp_path / "a.mp4")]) == 2
    assert "needs --frames" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_an_encoder_that_fails_leaves_the_old_video_and_the_frames(tmp_path, monkeypatch):
    (tmp_path / "ffmpeg").symlink_to(shutil.which("false"))
    monkeypatch.setenv("PATH", str(tmp_path))
    (video := tmp_path / "a.mp4").write_text("mine")
    with pytest.raises(FractalError, match="ffmpeg failed"):
        bake_sequence(load("julia"), video, (1, 3), size=(8, 8))
    assert video.read_text() == "mine"
    assert len(list(tmp_path.glob(".a.mp4*/*.png"))) == 3
    for settings, cause in (({"size": (9, 8)}, "must be even"), ({"size": (8, 8), "projection": "cube"}, "has six")):
        with pytest.raises(InputError, match=cause):
            bake_sequence(load("starfield"), video, (1, 3), **settings)


def test_the_time_left_forgets_the_frames_that_were_kept():
    now = 0
    pace, said = TimeEstimate(lambda: now), []
    for now in range(1, 101):
        said.append(pace.left(0.5 + now / 1000))
    assert said[:2] == ["", ""]
    assert said[-1] == "7 min left"
