"""Goes on in a fresh Blender before Mesa can crash this one. See QUICK_MESA in blenders.py.

Each large EEVEE material leaves the process about 0.1 GB larger, so a long file would pass the limit of 4 GB.
"""

import mmap
import os
import platform
import sys
from pathlib import Path

import bpy
import pytest

_DONE = "FRACTAL_TESTS_DONE"
_MOST_BYTES = 2.6e9  # One test may add a gigabyte.


def _is_too_large():
    if (sys.platform, platform.machine()) != ("linux", "aarch64"):
        return False
    return int(Path("/proc/self/statm").read_text().split()[0]) * mmap.PAGESIZE > _MOST_BYTES


class Restarter:
    """A pytest plugin."""

    def __init__(self):
        self._done, self._stopped_session = int(os.environ.pop(_DONE, 0)), None

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items):
        del items[: self._done]

    def pytest_runtest_teardown(self, item, nextitem):
        self._done += 1
        if nextitem and _is_too_large():
            self._stopped_session, item.session.shouldstop = item.session, "the rest need a fresh Blender"

    def restart_if_stopped(self):
        if self._stopped_session and not self._stopped_session.testsfailed:
            os.execve(bpy.app.binary_path, sys.argv, os.environ | {_DONE: str(self._done)})
