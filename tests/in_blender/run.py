"""Starts pytest inside Blender. Its arguments: the folder that holds pytest, then pytest's own."""

import os
import sys
from pathlib import Path

import bpy

INSTALLED = "bl_ext.user_default.fractal_addon.fractal_addon"
HERE = Path(__file__).parent

library, *arguments = sys.argv[sys.argv.index("--") + 1 :]
sys.path[:0] = [library, str(HERE), str(HERE.parent), str(HERE.parents[1] / "samples")]

if INSTALLED not in sys.modules:  # A wheel starts with factory preferences.
    bpy.ops.preferences.addon_enable(module=INSTALLED.rpartition(".")[0])

# Tests import `fractal_addon`, and must get the installed copy.
for name, module in list(sys.modules.items()):
    if name.startswith(INSTALLED):
        sys.modules[name.replace(INSTALLED, "fractal_addon")] = module

import pytest  # noqa: E402
from restarting import Restarter  # noqa: E402

options = ["-q", "-rPs", "--tb=short", "-c", "/dev/null", "-p", "no:cacheprovider", "--show-capture=stdout"]
restarter = Restarter()
status = pytest.main([*options, f"--confcutdir={HERE}", f"--rootdir={HERE}", *arguments], [restarter])
sys.stdout.flush()
restarter.restart_if_stopped()
os._exit(status)  # A wheel hangs or crashes in its own shutdown.
