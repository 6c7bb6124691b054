"""Starts pytest inside Blender. Its arguments: the folder that holds pytest, then pytest's own."""

import sys
from pathlib import Path

INSTALLED = "bl_ext.user_default.fractal_addon.fractal_addon"
HERE = Path(__file__).parent

library, *arguments = sys.argv[sys.argv.index("--") + 1 :]
sys.path[:0] = [library, str(HERE), str(HERE.parent)]

# Tests import `fractal_addon`, and must get the installed copy.
assert INSTALLED in sys.modules, "The extension is not enabled."
for name, module in list(sys.modules.items()):
    if name.startswith(INSTALLED):
        sys.modules[name.replace(INSTALLED, "fractal_addon")] = module

import pytest  # noqa: E402

options = ["-q", "-rP", "--tb=short", "-c", "/dev/null", "-p", "no:cacheprovider", "--show-capture=stdout"]
if pytest.main([*options, f"--confcutdir={HERE}", f"--rootdir={HERE}", *arguments]):
    raise SystemExit(1)
