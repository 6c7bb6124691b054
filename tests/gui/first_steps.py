"""From the default scene: pick a preset, drag a slider, bake, stop a bake, undo."""

import sys
import threading
from pathlib import Path

import bpy

sys.path.insert(0, str(Path(__file__).parent))
import user


def material():
    return bpy.data.objects["Cube"].active_material


def pattern_socket(name):
    return next(node.inputs[name] for node in material().node_tree.nodes if name in node.inputs)


def baking():
    return any(thread.name.startswith("fractal") for thread in threading.enumerate())


def journey():
    yield from user.open_sidebar()
    yield from user.screenshot("empty")
    side = user.region("UI")
    yield from user.move(side.x + side.width / 2, side.y + side.height - 45)
    yield from user.press("LEFTMOUSE")
    yield from user.screenshot("presets")
    yield from user.press("J")
    yield from user.until(lambda: material().name == "Julia Set")
    assert user.viewport().spaces.active.shading.type == "MATERIAL"
    yield from user.settle(100)
    yield from user.screenshot("julia")
    user.viewport().spaces.active.shading.type = "SOLID"  # each redraw takes seconds in software

    groups = len(bpy.data.node_groups)
    radius = pattern_socket("Radius")
    yield from user.hover(radius.path_from_id("default_value"))
    yield from user.drag(-60, 0)
    assert radius.default_value < 1.5
    yield from user.press("I")
    assert material().node_tree.animation_data.action is not None
    assert len(bpy.data.node_groups) == groups

    material().fractal_bake.width = material().fractal_bake.height = 8192
    yield from user.click("fractal.bake(")
    assert baking()
    yield from user.screenshot("baking")
    yield from user.press("ESC")
    assert not baking()
    assert not [image for image in bpy.data.images if image.packed_file]

    material().fractal_bake.width = material().fractal_bake.height = 512
    yield from user.click("fractal.bake(")
    yield from user.until(lambda: material().fractal_show == "BAKED")
    yield from user.undo()
    assert material().fractal_show == "LIVE"
    assert not [image for image in bpy.data.images if image.packed_file]
    yield from user.press("Z", ctrl=True, shift=True)
    assert material().fractal_show == "BAKED"
    assert max(bpy.data.images["Julia Set Bake"].pixels[::4]) > 0.5
    user.viewport().spaces.active.shading.type = "MATERIAL"
    yield from user.settle(50)
    yield from user.screenshot("baked")
    user.viewport().spaces.active.shading.type = "SOLID"
    for _ in range(4):
        yield from user.undo()
    assert material().name == "Material"


user.run(journey())
