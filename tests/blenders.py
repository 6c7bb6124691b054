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
QUICK_MESA = {
    "GALLIVM_PERF": "nopt",  # Software OpenGL spends most of a small render optimising its shaders.
    # On Arm, unoptimised shaders crash once a process spans 4 GB of addresses. So glibc and jemalloc must reserve few.
    "MALLOC_ARENA_MAX": "1",
    "MALLOC_CONF": "narenas:1,retain:false",
}
_LENT_MODULES = ("pytest", "_pytest", "pluggy", "iniconfig", "packaging", "pygments", "py", "Xlib", "six")


needs_tools = pytest.mark.needs_tools  # conftest.py skips these until tools/test has installed the programs.


class Blender:
    def __init__(self, name, folder, source=ROOT):
        self.name, self.folder = name, folder
        self.command = [*COMMANDS[name], "--python-use-system-env"]  # That lets PYTHONPYCACHEPREFIX through.
        self.zip = folder / "fractal.zip"
        self.run("--command", "extension", "build", "--source-dir", source, "--output-filepath", self.zip)
        self.run("--command", "extension", "install-file", "--repo", "user_default", "--enable", self.zip)
        self.lent = folder / "lent"
        self.lent.mkdir()
        for module in _LENT_MODULES:  # All are pure Python, so Blender's own interpreter can run them.
            source = Path(importlib.util.find_spec(module).origin)
            if source.name == "__init__.py":
                shutil.copytree(source.parent, self.lent / module)
            else:
                shutil.copy(source, self.lent)

    def run(self, *arguments, check=True, prefix=(), command=None, **variables):
        environment = {
            "BLENDER_USER_RESOURCES": self.folder / "user",
            # Debian's unpacked Blenders are read-only and hold no bytecode, so each start would compile all its Python.
            "PYTHONPYCACHEPREFIX": self.folder / "bytecode",
            "PYTHONNOUSERSITE": 1,
            **QUICK_MESA,
            **variables,
        }
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
        done = subprocess.run(
            [*prefix, *(command or self.command), *map(str, arguments)],
            env=inherited | {name: str(value) for name, value in environment.items()},
            cwd=ROOT,
            capture_output=True,
            text=True,
            timeout=3000,
            check=False,
        )
        failures = done.stdout.partition("= FAILURES =")[2][:10_000]  # Renders print so much that these scroll away.
        assert not check or done.returncode == 0, failures + done.stdout[-10_000:] + done.stderr[-4000:]
        return done

    def script(self, path, *arguments, flags=(), **options):
        return self.run(*flags, "--background", "--python-exit-code", 1, "--python", path, "--", *arguments, **options)

    def in_wheel(self, version, *arguments, **variables):
        """Runs tests on the same installed zip, in Blender's own `bpy` wheel."""
        script = ROOT / "tests/in_blender/run.py", "--", self.lent
        user = self.folder / f"user {version}"
        shutil.copytree(
            self.folder / "user/extensions/user_default", user / "extensions/user_default", dirs_exist_ok=True
        )
        variables |= {"BLENDER_USER_RESOURCES": user, "PYTHONPYCACHEPREFIX": ""}  # A wheel keeps its own bytecode.
        return self.run(*script, *arguments, command=[ROOT / "tools/bpy", version], **variables)

    def pytest(self, *arguments, **options):
        return self.script(ROOT / "tests/in_blender/run.py", self.lent, *arguments, **options)
