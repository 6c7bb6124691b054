"""Real Blenders, each with the built zip installed in a scratch folder."""

import importlib.util
import os
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[1]
COMMANDS = (
    {"own": [os.environ["BLENDER"]]}
    if os.environ.get("BLENDER")
    else {name: [str(ROOT / "tools/blender"), name] for name in ("new", "old")}
)
_PYTEST_MODULES = ("pytest", "_pytest", "pluggy", "iniconfig", "packaging", "pygments", "py")


class Blender:
    def __init__(self, name, folder):
        self.command, self.folder = COMMANDS[name], folder
        self.zip = folder / "fractal.zip"
        self.run("--command", "extension", "build", "--source-dir", ROOT, "--output-filepath", self.zip)
        self.run("--command", "extension", "install-file", "--repo", "user_default", "--enable", self.zip)
        (folder / "pytest").mkdir()
        for module in _PYTEST_MODULES:  # all pure Python, so Blender's own interpreter can run them
            source = Path(importlib.util.find_spec(module).origin)
            if source.name == "__init__.py":
                shutil.copytree(source.parent, folder / "pytest" / module)
            else:
                shutil.copy(source, folder / "pytest")

    def run(self, *arguments, check=True, prefix=(), **variables):
        environment = {"BLENDER_USER_RESOURCES": self.folder / "user", "PYTHONDONTWRITEBYTECODE": 1, **variables}
        done = subprocess.run(
            [*prefix, *self.command, *map(str, arguments)],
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

    def pytest(self, *arguments, **options):
        return self.script(ROOT / "tests/in_blender/run.py", self.folder / "pytest", *arguments, **options)
