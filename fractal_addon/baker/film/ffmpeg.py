"""Encoding of frames to a video with the ffmpeg that the user has installed."""

import errno
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Generator
from pathlib import Path
from typing import IO, NamedTuple

from ...errors import FractalError, InputError, known_name
from ...formats.files import PathName, resolved
from .. import Steps

_QUALITY = "-crf 16 -b:v 0"  # Fine detail in motion needs more than the default quality.
# If a file does not say how its colours are encoded, players guess, and some guess wrong.
_SCALING = "scale=out_color_matrix=bt709:flags=accurate_rnd+full_chroma_int"
_TAGS = "-colorspace bt709 -color_primaries bt709 -color_trc iec61966-2-1 -color_range tv"

Encoder = Callable[[list[Path], Path], Steps]  # a function that encodes PNG files to a video


class Codec(NamedTuple):
    """A way to compress a video. Each pair holds a value for an opaque video, and then one for a video with alpha."""

    suffixes: tuple[str, ...]
    options: tuple[str, str | None]  # ffmpeg's options, or None if the codec cannot hold alpha
    pixels: tuple[str, str]  # ffmpeg's pixel formats
    block: int = 2  # the number of pixels of which the width and the height must be multiples


CODECS = {
    "h264": Codec((".mp4", ".mov", ".mkv"), (_QUALITY, None), ("yuv420p", "")),
    "prores": Codec(
        (".mov",), ("-c:v prores_ks -profile:v hq", "-c:v prores_ks -profile:v 4444"), ("yuv422p10le", "yuva444p10le")
    ),
    "hap": Codec((".mov",), ("-c:v hap -format hap_q", "-c:v hap -format hap_alpha"), ("rgba", "rgba"), 4),
    "vp9": Codec((".webm", ".mkv"), (f"-c:v libvpx-vp9 {_QUALITY}",) * 2, ("yuv420p", "yuva420p")),
}
_SOUND = {
    ".mov": "-c:a pcm_s16le",
    ".webm": "-c:a libopus -b:a 192k",
    ".mp4": "-c:a aac -b:a 256k",
    ".mkv": "-c:a flac",
}


def codec_for(suffix: str, name: str | None, is_cut_out: bool) -> Codec:
    """Returns the named codec, or else the usual one for this kind of file, which keeps alpha if it can."""
    suited = {name: each for name, each in CODECS.items() if suffix in each.suffixes}
    if name is None:
        return max(suited.values(), key=lambda each: is_cut_out and each.options[1] is not None)
    if (name := known_name("codec", name, CODECS)) not in suited:
        raise InputError(f"A {name} video goes in a {' or '.join(CODECS[name].suffixes)} file, and not in a {suffix}.")
    return CODECS[name]


def encoder(
    fps: float, codec: Codec = CODECS["h264"], has_alpha: bool = False, sound: PathName | None = None
) -> Encoder:
    """Returns a function that encodes PNG files to a video. Raises InputError if ffmpeg is not on the PATH."""
    if not (program := shutil.which("ffmpeg")):
        raise InputError("A video needs ffmpeg, which is not on the PATH. Install it, or bake to frames/####.png.")
    pixels, options = codec.pixels[has_alpha], str(codec.options[has_alpha]).split()
    options += ["-vf", f"{_SCALING},format={pixels}", *_TAGS.split()] if pixels != "rgba" else []

    def encode(frames: list[Path], video: Path) -> Steps:
        command = [program, "-y", "-v", "error", "-f", "image2pipe", "-c:v", "png", "-framerate", repr(fps), "-i", "-"]
        if sound is not None:
            command += ["-i", f"file:{resolved(sound)}", "-map", "0:v", "-map", "1:a:0", *_SOUND[video.suffix].split()]
            command += ["-af", f"apad,atrim=duration={len(frames) / fps:f}"]
        return _encoding([*command, *options, f"file:{video}"], frames, video)

    return encode


def _encoding(command: list[str], frames: list[Path], video: Path) -> Steps:
    """Pipes the frames through ffmpeg, and yields the progress."""
    with tempfile.TemporaryFile() as complaints:
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=complaints, stderr=complaints)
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
