"""Tests listening to sounds, moving to them, endless zooms, and the videos and generators that VJs use."""

import itertools
import math
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import tracks
from comparing import display
from videos import frames_of, streams

from fractal_addon import InputError, bake, load, presets, react
from fractal_addon.baker import finish
from fractal_addon.cli import main
from fractal_addon.formats import sounds
from fractal_addon.music import beats, spectrum
from fractal_addon.music.signals import Heard
from fractal_addon.search import transitions
from fractal_addon.search.endless import endless_values
from fractal_addon.search.morphs import Character

FPS = 24


def heard(samples, rate=22_050, bpm=None):
    blocks = (sounds.Block(each, rate) for each in np.array_split(samples, 7))
    return Heard.of(finish(spectrum.spectrum(blocks)), bpm)


@pytest.fixture(scope="module")
def song(tmp_path_factory):
    samples, _, kicks = tracks.track(128, 4, lead=0.3)
    return tracks.write(tmp_path_factory.mktemp("sound") / "song.wav", samples), kicks


@pytest.mark.parametrize("bpm", [70, 83, 96.5, 110, 128, 140, 161, 175])
def test_beats_tempo_and_kicks_are_found(bpm):
    seed = round(bpm)
    samples, truth, kicks = tracks.track(
        bpm, seed=seed, lead=seed % 3 * 0.13, kicks_on=(0, 2) if seed % 2 else range(4)
    )
    found = heard(samples)
    assert tracks.f_measure(truth, found.beats) > 0.95
    assert min(abs(found.bpm * factor - bpm) for factor in (0.5, 1, 2)) < 0.2
    assert found.hits == pytest.approx(kicks, abs=0.015)


def test_the_beats_follow_a_mix_whose_tempo_changes():
    parts = [tracks.track(bpm, 60 / bpm * 64, seed=bpm) for bpm in (120, 126, 132)]
    starts = np.cumsum([0, *(len(samples) / 22_050 for samples, *_ in parts[:-1])])
    truth = np.concatenate([times + start for (_, times, _), start in zip(parts, starts, strict=True)])
    assert tracks.f_measure(truth, heard(np.concatenate([samples for samples, *_ in parts])).beats) > 0.95


def test_a_typed_tempo_sets_the_beats():
    assert np.diff(heard(tracks.track(70)[0], bpm=70).beats) == pytest.approx(60 / 70, abs=0.02)


def test_a_quiet_copy_gives_the_same_signals():
    samples, times = tracks.track(120, 6)[0], np.arange(140) / FPS
    for name in ("level", "bass", "middle", "treble", "hits", "beat"):
        loud, quiet = (heard(samples * gain).signal(name, times) for gain in (1, 0.02))
        assert loud == pytest.approx(quiet, abs=0.01)
        assert 0 <= loud.min() < 0.6 < 0.9 < loud.max() <= 1 + 1e-6


@pytest.mark.parametrize(("name", "pitch"), [("bass", 60), ("middle", 700), ("treble", 6000)])
def test_each_band_follows_its_own_pitches(name, pitch):
    time = np.arange(3 * 22_050) / 22_050
    found = heard(np.sin(time * math.tau * np.choose(time.astype(int), (60, 700, 6000))).astype(np.float32))
    levels = found.signal(name, np.arange(72) / FPS)[[20, 44, 68]]
    assert levels == pytest.approx([float(each == pitch) for each in (60, 700, 6000)], abs=0.06)
    assert (found.bpm, len(found.beats)) == (0, 0)


def test_nothing_flashes_more_than_three_times_a_second():
    found = heard(tracks.track(215, 10)[0], bpm=215)
    for name in ("hits", "beat"):
        jumps = np.flatnonzero(np.diff(found.signal(name, np.arange(1000) / 100)) > 0)
        assert len(jumps) > 12
        assert np.diff(jumps).min() >= beats.LEAST_GAP > 100 / 3


@pytest.mark.parametrize("has_ffmpeg", [False, pytest.param(True, marks=pytest.mark.needs_tools)])
@pytest.mark.parametrize(("rate", "channels", "width"), [(8000, 1, 1), (37_801, 1, 2), (96_000, 2, 3), (44_100, 6, 4)])
def test_any_wave_file_gives_the_same_kicks(has_ffmpeg, rate, channels, width, tmp_path, monkeypatch):
    samples, _, kicks = tracks.track(100, 5, rate, lead=0.2)
    path = tracks.write(tmp_path / "-a b.WAV", samples, rate, channels, width)
    if not has_ffmpeg:
        monkeypatch.setenv("PATH", "")
    assert Heard.of(finish(spectrum.spectrum(sounds.blocks(path)))).hits == pytest.approx(kicks, abs=0.015)


@pytest.mark.parametrize("has_ffmpeg", [False, pytest.param(True, marks=pytest.mark.needs_tools)])
def test_what_is_no_music_gets_a_clear_error(has_ffmpeg, tmp_path, monkeypatch):
    if not has_ffmpeg:
        monkeypatch.setenv("PATH", "")
    (tmp_path / "text.wav").write_text("no sound")
    (tmp_path / "empty.mp3").touch()
    tracks.write(tmp_path / "silence.wav", np.zeros(40_000))
    tracks.write(tmp_path / "nothing.wav", np.zeros(0))
    unread = "not a sound file" if has_ffmpeg else "no PCM .wav file"
    messages = {
        "text.wav": unread,
        "empty.mp3": unread,
        "silence.wav": "silent",
        "nothing.wav": "silent",
        "": "no sound",
    }
    for name, message in messages.items():
        with pytest.raises(InputError, match=message):
            react(load("julia"), tmp_path / name)


def test_an_hour_takes_bounded_memory_and_a_longer_sound_than_the_limit_is_refused(monkeypatch):
    block = sounds.Block(tracks.track(120, 20, 8000)[0], 8000)
    tracemalloc.start()
    found = Heard.of(finish(spectrum.spectrum(itertools.repeat(block, 180))))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (found.bpm, len(found.hits)) == (120, 7200)
    assert peak < 120e6
    monkeypatch.setattr(spectrum, "LONGEST", 50)
    with pytest.raises(InputError, match="hours long at most"):
        finish(spectrum.spectrum(itertools.repeat(block)))


@pytest.mark.parametrize("preset", ["julia", "lacquer", "nebula", "galaxy", "marble", "mandelbulb"])
def test_the_largest_changes_fall_on_the_kicks(preset, song):
    recipe, kicks = react(load(preset), song[0]), song[1][:4]
    frames = [display(bake(recipe, (32, 18), time=frame / FPS, samples=1)) for frame in range(1, 47)]
    changes = abs(np.diff(frames, axis=0)).mean((1, 2, 3))
    assert np.sort(np.argsort(changes)[-4:]) + 1 == pytest.approx(kicks * FPS, abs=1)


def test_the_picture_flows_faster_when_the_music_is_louder(tmp_path):
    samples = tracks.track(120, 8)[0] * np.repeat((0.2, 1), 4 * 22_050)
    recipe = react(load("julia"), tracks.write(tmp_path / "a.wav", samples))
    for name in ("flow", "sway"):
        quiet, loud = np.diff([recipe.at(time).parameters[name] for time in (0, 4, 8)])
        assert loud > quiet * 4 > 0


def test_every_preset_moves_and_stays_a_good_picture(chosen_presets):
    for name in chosen_presets:
        recipe = presets()[name].opaque
        rest, *others = (
            Character(recipe.replace(**moved)) for moved in ({}, {"pulse": 1}, {"sway": 0.14}, {"sway": 0.87})
        )
        assert all(rest.lost_in(each) > 0 and each.detail > rest.detail * 0.6 for each in others), name


@pytest.mark.parametrize(
    ("preset", "changes"),
    [
        *((name, {}) for name in ("julia", "peacock", "neon_dendrite", "pearls", "scarab", "copper_relief")),
        ("julia", {"coloring": "stripes", "power": 3, "c": (0.45, 0.3)}),
        ("julia", {"coloring": "trap", "flip": True, "rotation": 30}),
        ("julia", {"formula": "c*sin(z)", "c": (1, 0.3), "coloring": "exponential"}),
    ],
)
def test_an_endless_zoom_has_no_jump_in_it_and_its_end_leads_into_its_start(preset, changes):
    recipe = load(preset, **changes)
    recipe = recipe.replace(**endless_values(recipe, 4))
    step = 1 / recipe.parameters["endless_steps"]

    def change(before, after):
        first, second = (bake(recipe.replace(endless_phase=each), (48, 48), samples=2) for each in (before, after))
        return abs(first - second).mean()

    # The finest dust changes at any nudge, so a nudge across each joint is set beside one in the middle of a step.
    in_a_frame, within, *across = (
        change(middle - reach, middle + reach)
        for middle, reach in ((0.3, 1 / 192), *((each, step * 1e-6) for each in (step * 1.5, step, 1)))
    )
    assert in_a_frame > 0.003
    assert max(across) < within * 2 + in_a_frame * 0.03
    assert not recipe.layers[0].outruns_float32


def test_an_endless_zoom_enlarges_the_picture():
    recipe = load("neon_dendrite")
    recipe = recipe.replace(**endless_values(recipe, 4), line_width=20)
    later = bake(recipe.replace(endless_phase=0.25), (48, 48), "alpha")
    views = itertools.product(np.geomspace(0.6, 2, 8), range(-45, 46, 9))
    errors = {
        view: abs(bake(recipe.replace(picture_size=view[0], rotate=view[1]), (48, 48), "alpha") - later).mean()
        for view in views
    }
    assert 1.2 < min(errors, key=errors.get)[0] < 1.8


def test_a_formula_that_does_not_repeat_is_refused():
    with pytest.raises(InputError, match="smooth formula in z alone, which the phoenix formula is not"):
        endless_values(load("phoenix"), 4)


@pytest.mark.parametrize("names", [("julia", "peacock"), ("julia", "neon_dendrite"), ("mandelbrot", "seahorse_valley")])
def test_a_transitions_path_joins_two_presets_through_pictures_with_detail(names):
    start, end = (load(name).layers[0] for name in names)
    path = transitions.path(start, end)
    for values, name in zip((path[0], path[-1]), names, strict=True):
        reached = bake(load(name).replace(**values, radius=1), (32, 32), samples=1)
        assert np.median(abs(reached - bake(load(name), (32, 32), samples=1))) < 1e-4
    details = [Character(load(names[0]).replace(**values, radius=1)).detail for values in path[::6]]
    assert min(details) > details[0] * 0.3
    assert not transitions.moved_inputs(start, load("burning_ship").layers[0])


@pytest.mark.needs_tools
@pytest.mark.parametrize(
    ("name", "options", "codec"),
    [("a.mov", [], "prores"), ("a.MOV", ["--codec", "HAP"], "hap"), ("a.webm", [], "vp9"), ("a.mp4", [], "h264")],
)
def test_a_video_carries_the_sound_and_keeps_alpha(name, options, codec, song, tmp_path):
    path, picture = (
        str(tmp_path / name),
        ["julia", "--set", "cutout=true", "--set", "radius=0.9", "--set", "detail=0.2"],
    )
    assert (
        main(["bake", *picture, "--sound", song[0], "--frames", "1:12", "--size", "128x72", "-o", path, *options]) == 0
    )
    assert [each["codec_type"] for each in streams(path)] == ["video", "audio"]
    assert streams(path)[0]["codec_name"] == codec
    found = frames_of(path, (128, 72))
    linear = bake(react(load("julia", cutout=True, radius=0.9, detail=0.2), song[0]), (128, 72), time=9 / FPS)
    wanted, alpha = display(linear), linear[..., 3]
    assert len(found) == 12
    assert abs(found[8, ..., 3] - (1 if codec == "h264" else alpha)).mean() < 0.02
    assert abs(found[8, ..., :3] - wanted)[alpha > 0.99].mean() < 0.05
    assert codec != "h264" or found[8, ..., :3][alpha == 0].mean() < 0.02
    sound = np.concatenate([block.samples for block in sounds.blocks(path)])
    assert len(sound) / 22_050 == pytest.approx(0.5, abs=0.03)
    assert np.argmax(abs(sound) > 0.1) / 22_050 == pytest.approx(0.3, abs=0.5 / FPS)


@pytest.mark.needs_tools
def test_a_wrong_codec_or_sound_is_refused_before_any_frame(song, tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("b.mov").write_bytes(Path(song[0]).read_bytes())
    for options, message in (
        (["-o", "a.mp4", "--codec", "hap"], "goes in a .mov file"),
        (["-o", "a.mov", "--codec", "hap", "--size", "30"], "multiples of 4"),
        (["-o", "#.png", "--codec", "hap"], "Only a video"),
        (["-o", "a.mov", "--sound", "none.wav"], "no sound file"),
        (["-o", "b.mov", "--sound", "b.mov"], "b.mov"),
    ):
        assert main(["bake", "julia", "--frames", "1:2", *options]) == 2
        assert message in capsys.readouterr().err
    assert [each.name for each in tmp_path.iterdir()] == ["b.mov"]
