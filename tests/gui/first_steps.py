"""From the default scene: browse, add, drag a slider, key it, randomize, bake, stop a bake, undo."""

import sys
from pathlib import Path

import bpy

sys.path.insert(0, str(Path(__file__).parent))
import user
from journey import LEFT, RIGHT, is_baking, look, module, path_of, portrait, shading, start, value

# isort: split
from comparing import is_blank  # journey.py puts these on the path.
from in_blender.rendering import pixels


def load_a_palette():
    def palette():
        return module("blender.model.palettes").read(look()).name

    before = palette()
    yield from user.hover("fractal_julia_coloring")
    x, y = user.Mouse.x - 85, user.Mouse.y
    yield from user.move(x, y - 23)
    yield from user.press("LEFTMOUSE")
    yield from user.screenshot("palettes")
    for rise in (14, 30, 45):  # This ends on the colours of the gallery's last row.
        yield from user.move(x - 30, y + rise)
    yield from user.press("LEFTMOUSE")
    assert palette() == "ivory"
    yield from user.press("ESC")
    yield from user.undo()
    assert palette() == before


def journey():
    yield from start("Variations", "Color", "Output")
    side = user.region("UI")
    yield from user.move(side.x + side.width / 5, side.y + side.height - 100)
    yield from user.press("LEFTMOUSE")
    yield from user.screenshot("gallery")
    yield from user.move(user.Mouse.x - 200, user.Mouse.y - 250)
    yield from user.move(user.Mouse.x - 3, user.Mouse.y)
    yield from user.press("LEFTMOUSE")
    assert bpy.context.window_manager.fractal_preset != "julia"
    bpy.context.window_manager.fractal_preset = "rings"
    yield from user.click("fractal.add_material(", RIGHT)
    assert look().owner.name == "Rings"
    assert user.viewport().spaces.active.shading.type == "MATERIAL"
    shading("SOLID")
    yield from portrait("added")

    groups, constant = len(bpy.data.node_groups), value("c")
    yield from user.hover(path_of(look().pattern, "c"), 0.45)
    yield from user.drag(-20, 0)
    assert value("c") != constant
    assert len(bpy.data.node_groups) == groups
    yield from user.undo()
    assert value("c") == constant

    yield from user.scroll_to_end(up=True)
    yield from load_a_palette()

    yield from user.click("fractal.randomize(", RIGHT)
    assert value("c") != constant
    yield from user.undo()
    assert value("c") == constant

    look().owner.fractal.width = look().owner.fractal.height = 10_000
    yield from user.click("fractal.bake(", LEFT)
    assert is_baking()
    yield from user.screenshot("baking")
    yield from user.press("ESC")
    assert not is_baking()
    assert look().stack.baked_image() is None

    look().owner.fractal.width = look().owner.fractal.height = 512
    look().owner.fractal.device = "GPU"
    yield from user.click("fractal.bake(", LEFT)
    yield from user.until(lambda: look().stack.shows_baked)
    assert module("blender.tags").NOTES.read(look().stack.baked_image())["device"] == "GPU"
    yield from user.undo()
    assert look().stack.baked_image() is None
    shading("MATERIAL")  # The redone bake must be drawn with no error.
    yield from user.press("Z", ctrl=True, shift=True)
    shading("SOLID")
    assert look().stack.shows_baked
    baked = pixels(look().stack.baked_image())
    assert baked[..., 0].max() > 0.5
    assert not is_blank(baked)
    yield from portrait("baked")
    for _ in range(2):
        yield from user.undo()
    assert bpy.data.objects["Cube"].active_material.name == "Material"


user.run(journey())
