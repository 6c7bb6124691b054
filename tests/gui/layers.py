"""With the sidebar alone: a 16:9 loop of two blended layers under a kaleidoscope, one with a typed formula."""

import sys
from pathlib import Path

import bpy

sys.path.insert(0, str(Path(__file__).parent))
import user
from journey import LEFT, add, card, look, module, path_of, pick, portrait, start, type_into, value

# isort: split
from comparing import assert_differs, assert_matches  # journey.py puts this on the path.

ADD_TRANSFORM_BELOW = 88  # This counts pixels from the last row of Shape.


def picture(frame):
    bpy.context.scene.frame_set(frame)
    shown = module("blender.model.recipes").snapshot(look().stack)
    assert abs(shown.aspect - 16 / 9) < 0.01
    return module("baker").bake(shown.recipe, (96, 54), time=shown.time, samples=1)


def journey():
    yield from start("More Ways to Add", "Layers", "Transforms", "Animate")
    yield from card(16 / 9)
    yield from add("nebula", across=LEFT)
    gas = picture(1)
    yield from pick("neon_dendrite")
    yield from user.click("fractal.stack_layer(", 0.4)
    assert [each.pattern.kind_name for each in look().stack.layers] == ["nebula", "julia"]
    assert look().blend.options["blend"] == "screen"
    assert_differs(picture(1), gas)

    yield from type_into("fractal_julia_formula", "z^2 + c/", 0.4)
    assert look().pattern.options["formula"] == "standard"
    assert module("blender.ui.properties").formula_error(look().pattern.node)
    yield from user.screenshot("mistake")
    yield from type_into("fractal_julia_formula", "z^2 + c + k/99", 0.4)
    assert value("k") == [1, 0]

    yield from user.scroll_to_end()
    yield from user.hover(path_of(look().pattern, "escape_radius"))
    yield from user.move(user.Mouse.x, user.Mouse.y - ADD_TRANSFORM_BELOW)
    yield from user.press("LEFTMOUSE")
    yield from user.press("K")
    assert value("kaleidoscope") == 6
    assert_matches(picture(1)[:, ::-1], picture(1))
    yield from user.undo()
    assert not look().transforms
    yield from user.press("Z", ctrl=True, shift=True)
    yield from portrait("layers")

    yield from user.click("kind='LOOP'", 0.15)
    last = bpy.context.scene.frame_end
    assert_matches(picture(last + 1), picture(1))
    assert_differs(picture(last // 2), picture(1))
    bpy.ops.wm.save_as_mainfile(filepath=str(user.FOLDER / "loop.blend"))


user.run(journey())
