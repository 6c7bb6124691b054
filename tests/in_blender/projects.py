"""The projects that releases saved, which tests/released/freeze.py made. Each is a grid of cells over a row of sky."""

import shutil
from pathlib import Path

import bpy
import numpy as np
import pytest
import stage
from comparing import linear, matches

RELEASES = Path(__file__).parents[1] / "released"
SIDE, COLUMNS = 48, 4


class Project:
    def __init__(self, source, folder, cells):
        self.source, self.folder, self.cells = source, folder, cells
        shutil.copytree(source, folder)
        bpy.ops.wm.open_mainfile(filepath=str(folder / "scene.blend"))

    def reopen(self):
        bpy.ops.wm.save_mainfile()
        bpy.ops.wm.revert_mainfile()

    def stored(self, name):
        return linear(stage.pixels(bpy.data.images.load(str(self.source / f"{name}.png"))))

    def then(self, frame):
        """Returns each cell as the release rendered it."""
        return self._parts(self.stored(f"frame {frame}"))

    def now(self, frame):
        bpy.context.scene.frame_set(frame)
        return self._parts(stage.render("cycles", (SIDE * COLUMNS,) * 2))

    def baked(self, recipe, frame, **changes):
        return stage.baked(self.source.parent / f"recipes/{recipe}.json", (SIDE, SIDE), frame / 24, **changes)

    def assert_unchanged(self, frame, names):
        pictures, then = self.now(frame), self.then(frame)
        changed = [name for name in names if not matches(pictures[name], then[name])]
        assert not changed, changed
        return pictures

    def _parts(self, picture):
        rows = np.split(picture, COLUMNS)
        cells = [cell for row in rows[:-1] for cell in np.split(row, COLUMNS, axis=1)]
        return {**dict(zip(self.cells, cells, strict=True)), "Sky": rows[-1]}


def saved_by(release):
    """Returns a test parameter for each of the release's projects."""
    return [_unless_too_new(path) for path in sorted((RELEASES / release).glob("blender-*"))]


def _unless_too_new(path):
    version = path.name.removeprefix("blender-")
    is_too_new = bpy.app.version[:2] < tuple(map(int, version.split(".")))
    skip = pytest.mark.skipif(is_too_new, reason=f"this Blender is too old for a file from {version}")
    return pytest.param(path, marks=skip, id=path.name)


def select(name):
    for obj in bpy.context.scene.objects:
        obj.select_set(obj.name == name)
    bpy.context.view_layer.objects.active = bpy.data.objects[name]
    return bpy.context.object.active_material


def pattern_node(owner):
    return next(node for node in owner.node_tree.nodes if "Time" in node.inputs)
