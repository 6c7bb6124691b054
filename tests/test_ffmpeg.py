"""Tests what the user is told when ffmpeg ends before it has read every frame."""

import errno
import io
import os
import subprocess

import pytest

from fractal_addon.baker import finish
from fractal_addon.baker.film import ffmpeg
from fractal_addon.errors import FractalError


class WindowsPipe(io.FileIO):
    def write(self, data):
        try:
            return super().write(data)
        except BrokenPipeError:
            raise OSError(errno.EINVAL, "Invalid argument") from None


class WindowsProcess(subprocess.Popen):
    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        with self.stdin as pipe:
            self.stdin = io.BufferedWriter(WindowsPipe(os.dup(pipe.fileno()), "w"))


@pytest.mark.parametrize("process", [subprocess.Popen, WindowsProcess], ids=["posix", "windows"])
@pytest.mark.parametrize("status", [0, 1])
def test_the_message_of_an_ffmpeg_that_ends_early_is_passed_on(process, status, tmp_path, monkeypatch):
    (program := tmp_path / "ffmpeg").write_text(f"#!/bin/sh\necho Unknown encoder >&2\nexit {status}\n")
    program.chmod(0o755)
    (frame := tmp_path / "1.png").write_bytes(bytes(2**21))  # more than a pipe holds
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(subprocess, "Popen", process)
    with pytest.raises(FractalError, match="It said: Unknown encoder"):
        finish(ffmpeg.encoder(24)([frame], tmp_path / "a.mp4"))
