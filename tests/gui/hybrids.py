"""A hybrid's steps: moved, removed and undone in the list."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent))
import bpy
import user
from journey import add, look, module, start


def kinds():
    return [look().pattern.options[f"step{number}"] for number in (1, 2, 3)]


def journey():
    module("blender.scene.solids").RESOLUTIONS.update(Viewport=48, Render=48)
    bpy.data.objects["Cube"].hide_set(True)
    yield from start("Steps")
    yield from add("toadstool", "add_solid")
    yield from user.screenshot("steps")
    assert kinds() == ["bulb", "star", "ball"]
    yield from user.click("fractal.remove_step(number=1", 0.83)
    assert kinds() == ["star", "ball", "none"]
    yield from user.undo()
    assert kinds() == ["bulb", "star", "ball"]
    yield from user.click("fractal.move_step(number=2, direction='UP'", 0.68)
    assert kinds() == ["star", "bulb", "ball"]


user.run(journey())
