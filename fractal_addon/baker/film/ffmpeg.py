"""Encoding of frames to a video with the ffmpeg that the user has installed."""

import errno
import functools
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Generator
from pathlib import Path
from typing import IO

from ...errors import FractalError, InputError
from .. import Steps

_QUALITY = ("-crf", "16", "-b:v", "0")  # Fine detail in motion needs more than the default quality.
# If a file does not say how its colours are encoded, players guess, and some guess wrong.
_COLOR = (
    *("-vf", "scale=out_color_matrix=bt709:flags=accurate_rnd+full_chroma_int,format=yuv420p"),
    *("-colorspace", "bt709", "-color_primaries", "bt709", "-color_trc", "iec61966-2-1", "-color_range", "tv"),
)


def encoder(fps: float) -> Callable[[list[Path], Path], Steps]:
    """Returns a function that encodes PNG files to a video. Raises InputError if ffmpeg is not on the PATH."""
    if not (program := shutil.which("ffmpeg")):
        raise InputError("A video needs ffmpeg, which is not on the PATH. Install it, or bake to frames/####.png.")
    return functools.partial(_encoding, program, fps)


def _encoding(program: str, fps: float, frames: list[Path], video: Path) -> Steps:
    """Pipes the frames through ffmpeg, and yields the progress."""
    command = [program, "-y", "-v", "error", "-f", "image2pipe", "-c:v", "png", "-framerate", repr(fps), "-i", "-"]
    with tempfile.TemporaryFile() as complaints:
        process = subprocess.Popen(
            [*command, *_COLOR, *_QUALITY, f"file:{video}"], stdin=subprocess.PIPE, stdout=complaints, stderr=complaints
        )
        assert process.stdin is not None
        try:
            took_all = yield from _feed(process.stdin, frames)
            status = process.wait()
        finally:
            process.kill()
            process.wait()
        if status or not took_all:
            complaints.seek(0)
            said = " ".join(complaints.read(400).decode(errors="replace").split())
            raise FractalError(f"ffmpeg failed, and the frames are kept in '{video.parent}'. It said: {said}")


def _feed(pipe: IO[bytes], frames: list[Path]) -> Generator[float, None, bool]:
    """Writes the frames and closes the pipe. Returns False if ffmpeg ended early, as its own message then says why."""
    try:
        with pipe:
            for done, frame in enumerate(frames, 1):
                pipe.write(frame.read_bytes())
                yield done / len(frames)
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.EINVAL):  # Windows reports a broken pipe as EINVAL.
            raise
        return False
    return True
