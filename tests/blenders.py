"""Real Blenders, each with the built zip installed in a scratch folder."""

import importlib.util
import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
COMMANDS = (
    {"own": [os.environ["BLENDER"]]}
    if os.environ.get("BLENDER")
    else {name: [str(ROOT / "tools/blender"), name] for name in ("new", "old")}
)
QUICK_MESA = {"GALLIVM_PERF": "nopt"}  # software OpenGL spends most of a small render optimising its shaders
# On Arm, unoptimised shaders crash once a process spans 4 GB of addresses. Each arena takes 64 MB.
_COMPACT = {"MALLOC_ARENA_MAX": 1}
_LENT_MODULES = ("pytest", "_pytest", "pluggy", "iniconfig", "packaging", "pygments", "py", "Xlib", "six")


# tools/test installs the other programs that tests run, and then none may be missing.
needs_tools = pytest.mark.skipif(
    not (os.environ.get("FRACTAL_TOOLS") or os.environ.get("CI")), reason="run tools/test to set it up"
)


class Blender:
    def __init__(self, name, folder):
        self.name, self.command, self.folder = name, COMMANDS[name], folder
        self.zip = folder / "fractal.zip"
        self.run("--command", "extension", "build", "--source-dir", ROOT, "--output-filepath", self.zip)
        self.run("--command", "extension", "install-file", "--repo", "user_default", "--enable", self.zip)
        self.lent = folder / "lent"
        self.lent.mkdir()
        for module in _LENT_MODULES:  # all pure Python, so Blender's own interpreter can run them
            source = Path(importlib.util.find_spec(module).origin)
            if source.name == "__init__.py":
                shutil.copytree(source.parent, self.lent / module)
            else:
                shutil.copy(source, self.lent)

    def run(self, *arguments, check=True, prefix=(), command=None, **variables):
        environment = {
            "BLENDER_USER_RESOURCES": self.folder / "user",
            "PYTHONDONTWRITEBYTECODE": 1,
            **_COMPACT,
            **variables,
        }
        done = subprocess.run(
            [*prefix, *(command or self.command), *map(str, arguments)],
            env=os.environ | {name: str(value) for name, value in environment.items()},
            cwd=ROOT,
            capture_output=True,
            text=True,
            timeout=3000,
            check=False,
        )
        assert not check or done.returncode == 0, done.stdout[-20_000:] + done.stderr[-4000:]
        return done

    def script(self, path, *arguments, **options):
        return self.run("--background", "--python-exit-code", 1, "--python", path, "--", *arguments, **options)

    def in_wheel(self, version, *arguments, **variables):
        """Runs tests on the same installed zip, in Blender's own `bpy` wheel."""
        script = ROOT / "tests/in_blender/run.py", "--", self.lent
        user = self.folder / f"user {version}"
        shutil.copytree(
            self.folder / "user/extensions/user_default", user / "extensions/user_default", dirs_exist_ok=True
        )
        return self.run(
            *script, *arguments, command=[ROOT / "tools/bpy", version], BLENDER_USER_RESOURCES=user, **variables
        )

    def pytest(self, *arguments, **options):
        return self.script(ROOT / "tests/in_blender/run.py", self.lent, *arguments, **options)
