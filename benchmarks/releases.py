"""Checks out the earlier versions that benchmarks are timed against."""

import contextlib
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from blenders import COMMANDS, ROOT, Blender

FIRST, SECOND = "5d8774f", "745607a"  # 0.1.0 and 0.2.0


@contextlib.contextmanager
def checked_out(commit: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.run(["git", "archive", commit], cwd=ROOT, capture_output=True, check=True)
        subprocess.run(["tar", "-xC", folder], input=archive.stdout, check=True)
        yield Path(folder)


@contextlib.contextmanager
def installed(commit: str | None = None) -> Iterator[Blender]:
    """Gives a Blender with a new install of that commit, or of the working tree."""
    with (
        checked_out(commit) if commit else contextlib.nullcontext(ROOT) as source,
        tempfile.TemporaryDirectory() as folder,
    ):
        yield Blender(next(iter(COMMANDS)), Path(folder), source)
