"""Reads a sound file a block at a time, so that a long one never has to be in memory."""

import contextlib
import shutil
import subprocess
import wave
from collections.abc import Generator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from .files import PathName, resolved

BLOCK_SECONDS = 20
_DECODED_RATE = 22_050


class Block(NamedTuple):
    """A run of mono samples, from -1 to 1."""

    samples: NDArray[np.float32]
    rate: float  # in samples per second


Blocks = Generator[Block, None, None]


def not_a_sound(path: PathName) -> InputError:
    return InputError(f"'{path}' is not a sound file that can be read.")


def check_is_a_file(path: PathName) -> None:
    if not resolved(path).is_file():
        raise InputError(f"There is no sound file '{path}'.")


def check(path: PathName) -> None:
    """Raises InputError unless the file starts with a sound."""
    with contextlib.closing(blocks(path)) as read:
        next(read, None)


def blocks(path: PathName, start: float = 0) -> Blocks:
    """Yields a file's sound from `start` seconds on. With ffmpeg it may be in any format, and otherwise a PCM WAV."""
    check_is_a_file(path)
    program = shutil.which("ffmpeg")
    return _from_ffmpeg(program, path, start) if program else from_wave(path, start)


def _from_ffmpeg(program: str, path: PathName, start: float) -> Blocks:
    command = [program, "-v", "error", "-ss", f"{start:f}", "-i", f"file:{resolved(path)}", "-map", "0:a:0"]
    command += ["-ac", "1", "-ar", str(_DECODED_RATE), "-f", "f32le", "-"]
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, stdin=quiet, stdout=subprocess.PIPE, stderr=quiet) as process:
        assert process.stdout is not None
        try:
            while data := process.stdout.read(BLOCK_SECONDS * _DECODED_RATE * 4):
                yield Block(np.frombuffer(data, "<f4"), _DECODED_RATE)
            if process.wait():
                raise not_a_sound(path)
        finally:
            process.kill()


def from_wave(path: PathName, start: float) -> Blocks:
    try:
        with wave.open(str(resolved(path))) as file:
            channels, width, rate, count, *_ = file.getparams()
            file.setpos(min(round(start * rate), count))
            while data := file.readframes(BLOCK_SECONDS * rate):
                whole = np.frombuffer(data, np.uint8, len(data) - len(data) % (width * channels)).reshape(-1, width)
                # Samples of one byte are unsigned. Of longer ones, the two highest bytes are enough.
                levels = whole / 128 - 1 if width == 1 else whole[:, -2:].copy().view("<i2") / 2**15
                yield Block(levels.reshape(-1, channels).mean(1, np.float32), rate)
    except (wave.Error, EOFError):
        raise InputError(f"'{path}' is no PCM .wav file. Other sounds need ffmpeg, which is not on the PATH.") from None
