"""Compares our beats with librosa's, in how well they agree and how long they take."""

import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import librosa
import mido
import numpy as np
import tracks
from timing import Row, best

from fractal_addon.baker import finish
from fractal_addon.formats import sounds
from fractal_addon.music.signals import Heard
from fractal_addon.music.spectrum import spectrum

# The beat tracker was tuned on the first 100 seconds of the first two of Debian's packages, and not on the third.
_WITH_SCORES, _WITHOUT_SCORES = ("fretsonfire-songs-muldjord", "fretsonfire-songs-sectoid"), ("hyperrogue-music",)


def _ours(samples: np.ndarray, rate: int) -> np.ndarray:
    return Heard.of(finish(spectrum([sounds.Block(samples, rate)]))).beats


def _librosas(samples: np.ndarray, rate: int) -> np.ndarray:
    return librosa.beat.beat_track(y=samples, sr=rate, units="time")[1]


def _songs(packages: tuple[str, ...], pattern: str) -> Iterator[tuple[Path, np.ndarray, int]]:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["apt-get", "download", "-qq", *packages], cwd=folder, check=True, capture_output=True)
        for package in Path(folder).glob("*.deb"):
            subprocess.run(["dpkg", "-x", package, folder], check=True)
        for path in sorted(Path(folder).rglob(pattern)):
            blocks = list(sounds.blocks(path))
            yield path, np.concatenate([each.samples for each in blocks]), blocks[0].rate


def _scored_beats(score: Path, seconds: float) -> np.ndarray:
    beat = next(message.tempo for message in mido.MidiFile(score) if message.type == "set_tempo") / 1e6
    return np.arange(0, seconds, beat)


def _row(what: str, measures: list[float], goal: str = "") -> Row:
    return Row(
        f"Mean F-measure, {what}", f"{len(measures)} tracks; the least is {min(measures):.2f}", np.mean(measures), goal
    )


def music() -> Iterator[Row]:
    made = [tracks.track(bpm, 30, seed=bpm + 1000, lead=bpm % 7 / 10) for bpm in range(70, 176, 5)]
    yield _row("made-up tracks", [tracks.f_measure(truth, _ours(each, 22_050)) for each, truth, _ in made], ">= 0.9")

    by_score, librosas, by_either, seconds = [], [], [], np.zeros(2)
    for path, samples, rate in _songs(_WITH_SCORES, "song.ogg"):
        (own_time, own), (other_time, other) = (best(partial(each, samples, rate), 3) for each in (_ours, _librosas))
        truth = _scored_beats(path.with_name("notes.mid"), len(samples) / rate)
        by_score.append(tracks.f_measure(truth, own))
        librosas.append(tracks.f_measure(truth, other))
        by_either.append(max(by_score[-1], tracks.f_measure(other, own)))
        seconds += own_time, other_time
    yield _row("songs against their scores", by_score)
    yield _row("librosa's beats against the same scores", librosas)
    yield _row("songs against their scores or librosa", by_either, ">= 0.9")
    yield Row(
        "Speed over librosa's beat_track",
        f"{seconds[0]:.2f} s against {seconds[1]:.2f} s",
        seconds[1] / seconds[0],
        ">= 2",
    )
    others = (tracks.f_measure(_librosas(*each), _ours(*each)) for _, *each in _songs(_WITHOUT_SCORES, "hr3-*.ogg"))
    yield _row("other music against librosa", list(others), ">= 0.9?")
