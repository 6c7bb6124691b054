"""The sound strips of a scene, and the samples in them."""

import contextlib
import importlib
import importlib.util
import itertools
import math
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...baker import at_progress
from ...formats import sounds
from ...formats.files import temporary_folder
from ...music import spectrum
from .. import compat, tags
from ..bpy_types import Scene, Struct
from ..data import curves, scratch

_HAS_SOUND = bpy.app.build_options.audaspace  # type: ignore[attr-defined]
_VOLUMES_A_SECOND = 10


class Clip(NamedTuple):
    """A piece of a sound file in a scene, as plain data. Times are in seconds."""

    path: str
    start: float  # the scene's time at which it is first heard
    skipped: float  # how much of the file comes before that
    seconds: float
    volumes: list[float]  # at evenly spaced times from its start to its end


def clips_in(scene: Scene, folder: Path | None) -> list[Clip]:
    """Lists what the scene's sound strips play.

    With a `folder`, each clip's file must exist, and a sound that is packed in the .blend is written there.
    """
    rate, found = curves.frames_per_second(scene), []
    for strip, first, after in _audible(scene.sequence_editor, -math.inf, math.inf):
        path = Path(bpy.path.abspath(strip.sound.filepath, library=strip.sound.library))
        if folder and (packed := strip.sound.packed_file):
            (path := folder / f"{strip.sound.session_uid}{path.suffix}").write_bytes(packed.data)
        if folder:
            sounds.check_is_a_file(path)
        fade = next(iter(curves.curves_of(strip, "volume")), None)
        frames = np.linspace(first, after, math.ceil((after - first) / rate * _VOLUMES_A_SECOND) + 1)
        volumes = [fade.evaluate(frame) for frame in frames] if fade else [strip.volume]
        skipped = (first - compat.strip_frames(strip)[0] + compat.held_frames(strip)) / rate
        skipped -= getattr(strip, "sound_offset", 0)
        found.append(Clip(str(path), first / rate, max(skipped, 0), (after - first) / rate, volumes))
    return found


def _audible(holder: Struct, low: float, high: float) -> Iterator[tuple[Struct, float, float]]:
    """Yields each sound strip of an editor or a meta strip that is not muted, with its first frame and its end."""
    for strip in compat.strips(holder) if holder else ():
        _, first, after = compat.strip_frames(strip)
        first, after = max(first, low), min(after, high)
        if strip.mute or holder.channels[strip.channel].mute or first >= after:
            continue
        if strip.type == "META":
            yield from _audible(strip, first, after)
        elif strip.type == "SOUND" and strip.sound:
            yield strip, first, after


def has_sound(scene: Scene) -> bool:
    return any(_audible(scene.sequence_editor, -math.inf, math.inf))


def add_strip(scene: Scene, clip: Clip) -> Struct:
    """Adds a strip that plays a clip, above the scene's others."""
    rate, strips = curves.frames_per_second(scene), compat.strips(scene.sequence_editor_create())
    channel, first = max((each.channel for each in strips), default=0) + 1, round(clip.start * rate)
    strip = strips.new_sound(Path(clip.path).stem, clip.path, channel, first - round(clip.skipped * rate))
    if math.isfinite(clip.seconds):
        compat.trim_strip(strip, first, first + round(clip.seconds * rate))
    strip.volume, strip.show_waveform = clip.volumes[0], True
    if clip.volumes[1:]:
        frames = np.linspace(first, first + clip.seconds * rate, len(clip.volumes))
        curves.write_rows(strip, "volume", frames, np.array(clip.volumes)[:, None])
    return strip


def copy_strips(source: Scene, target: Scene) -> None:
    """Has a new scene play the sounds that another does."""
    strips = _audible(source.sequence_editor, -math.inf, math.inf)
    for clip, (theirs, *_) in zip(clips_in(source, None), strips, strict=True):
        strip = add_strip(target, clip)
        loaded, strip.sound = strip.sound.session_uid, theirs.sound
        _remove_if_unused(loaded)


def _remove_if_unused(uid: int) -> None:
    bpy.data.batch_remove([each for each in bpy.data.sounds if each.session_uid == uid and not each.users])


def play(scene: Scene, clip: Clip) -> None:
    """Has the scene play a whole file, in place of one that it was given in this way before."""
    if not _HAS_SOUND:
        return
    strips = compat.strips(scene.sequence_editor_create())
    for strip in [each for each in strips if each.type == "SOUND" and each.sound and tags.NOTES.read(each.sound)]:
        uid = strip.sound.session_uid
        strips.remove(strip)
        _remove_if_unused(uid)
    first = round(clip.start * curves.frames_per_second(scene))
    for strip, *_ in _audible(scene.sequence_editor, -math.inf, math.inf):
        if Path(bpy.path.abspath(strip.sound.filepath)) == Path(clip.path) and compat.strip_frames(strip)[0] == first:
            return
    sound = add_strip(scene, clip).sound
    tags.NOTES.update(sound, is_ours=True)
    if bpy.data.is_saved and bpy.context.preferences.filepaths.use_relative_paths:
        with contextlib.suppress(ValueError):  # It is on another drive.
            sound.filepath = bpy.path.relpath(clip.path)


def spectrum_of(clips: list[Clip]) -> Generator[float, None, tuple[float, spectrum.Floats]]:
    """Returns the scene's time at which the first of these clips starts, and their spectrum from then on."""
    start, total = min(clip.start for clip in clips), spectrum.silence(0)
    for index, clip in enumerate(clips):
        with contextlib.closing(_blocks(clip.path, clip.skipped)) as blocks:
            power = yield from at_progress(index / len(clips), spectrum.spectrum(blocks, clip.seconds))
        shares = np.arange(len(power)) / (clip.seconds * spectrum.RATE)
        power *= np.interp(shares, np.linspace(0, 1, len(clip.volumes)), clip.volumes)[:, None] ** 2
        first = round((clip.start - start) * spectrum.RATE)
        if first + len(power) > len(total):
            earlier, total = total, spectrum.silence(first + len(power))
            total[: len(earlier)] = earlier
        total[first : first + len(power)] += power
    return start, total


def _blocks(path: str, start: float) -> sounds.Blocks:
    """Yields a file's sound from `start` seconds on, by whichever decoder this build of Blender has."""
    sounds.check_is_a_file(path)
    if importlib.util.find_spec("aud"):
        return _decoded(path, start)
    return _mixed_down(path, start) if _HAS_SOUND else sounds.blocks(path, start)


def _decoded(path: str, start: float) -> sounds.Blocks:
    aud: Any = importlib.import_module("aud")
    try:
        sound = aud.Sound(path)
        rate, length = sound.specs[0], sound.length
        for begin in np.arange(start, length / rate, sounds.BLOCK_SECONDS):
            samples = sound.limit(begin, begin + sounds.BLOCK_SECONDS).data()
            yield sounds.Block(samples.reshape(len(samples), -1).mean(1, np.float32), rate)
    except aud.error:
        raise sounds.not_a_sound(path) from None


def _mixed_down(path: str, start: float) -> sounds.Blocks:
    """Decodes through a scene's mixdown, for Debian's Blender 4. In Blender 5 a mixdown cannot be waited for."""
    with temporary_folder() as folder:
        mixed = str(Path(folder, "block.wav"))
        for skipped in itertools.count(start, sounds.BLOCK_SECONDS):
            with scratch.data():
                scene = bpy.data.scenes.new(scratch.NAME)
                scene.render.fps, scene.frame_start = spectrum.RATE, 0
                strip = add_strip(scene, Clip(path, 0, skipped, math.inf, [1]))
                if not strip.sound.samplerate:
                    raise sounds.not_a_sound(path)
                if (left := compat.strip_frames(strip)[2]) <= 1:
                    return
                scene.frame_end = int(min(left, sounds.BLOCK_SECONDS * spectrum.RATE)) - 1
                with bpy.context.temp_override(scene=scene):
                    bpy.ops.sound.mixdown(filepath=mixed, container="WAV", codec="PCM", format="S16")
            yield from list(sounds.from_wave(mixed, 0))[:1]  # A mixdown runs a little past its end.
