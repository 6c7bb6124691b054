"""Reads videos back with ffmpeg."""

import json
import subprocess

import numpy as np


def streams(path):
    command = ["ffprobe", "-v", "error", "-show_streams", "-of", "json", path]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["streams"]


def frames_of(video, size):
    """Returns a video's frames as RGBA from 0 to 1. ffmpeg's own VP9 decoder drops alpha."""
    decoder = ["-c:v", "libvpx-vp9"] * str(video).endswith(".webm")
    command = ["ffmpeg", "-v", "error", *decoder, "-i", str(video), "-pix_fmt", "rgba", "-f", "rawvideo", "-"]
    data = subprocess.run(command, capture_output=True, check=True).stdout
    return np.frombuffer(data, np.uint8).reshape(-1, size[1], size[0], 4) / 255
