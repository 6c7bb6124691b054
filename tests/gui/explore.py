"""Pan, zoom about the cursor, go past float32, pick a Julia constant; Esc and undo each restore."""

import sys
import threading
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent))
import bpy
import user
from bpy_extras import view3d_utils
from journey import LEFT, RIGHT, add, baked_side, card, look, module, portrait, start, value


def over(x, y):
    """Moves to a point of the card, which runs from -1 to 1."""
    main = user.region("WINDOW")
    place = view3d_utils.location_3d_to_region_2d(main, main.data, (x, y, 0))
    yield from user.move(main.x + place.x, main.y + place.y)


def under_cursor():
    """Returns the point of the complex plane that lies there."""
    main = user.region("WINDOW")
    x, y, _ = view3d_utils.region_2d_to_location_3d(
        main, main.data, (user.Mouse.x - main.x, user.Mouse.y - main.y), (0, 0, 0)
    )
    return complex(*map(float, value("center"))) + complex(x, y) * value("radius") * 10 ** -value("zoom")


def wheel(notches):
    for _ in range(notches):
        user.event("WHEELUPMOUSE", "PRESS")
        yield
    yield from user.settle()


def journey():
    module("blender.cache.stills").SIDES = 96, 320
    yield from start("Shape")
    yield from card()
    yield from add("neon_dendrite")
    look().pattern.set_values(rotation=0)
    before = value("center"), value("zoom"), value("density"), value("offset")

    yield from user.click("fractal.explore(", LEFT)
    yield from over(-0.3, 0.2)
    held = under_cursor()
    yield from user.drag(60, -40)
    assert abs(under_cursor() - held) < 1e-4
    yield from wheel(4)
    assert value("zoom") == 0.5
    assert abs(under_cursor() - held) < 1e-4
    yield from user.until(lambda: value("density") != before[2])  # The colours follow the view.
    yield from user.press("ESC")
    assert (value("center"), value("zoom"), value("density"), value("offset")) == before

    yield from user.click("fractal.pick_constant(", RIGHT)
    constant, main, scale = value("c"), user.region("WINDOW"), bpy.context.preferences.system.ui_scale
    yield from user.move(main.x + (64 + 160) * scale, main.y + (64 + 195) * scale)
    yield from user.settle()
    assert abs(complex(*map(float, value("c"))) - (-0.7 + 0.306j)) < 0.01
    yield from portrait("picking")
    yield from user.press("LEFTMOUSE")
    yield from user.undo()
    assert value("c") == constant

    look().pattern.set_values(c=(0, 1), center=(0, 1), rotation=0)  # This point is on the set, at every depth.
    look().pattern.set_values(density=0.75)
    yield from user.click("fractal.explore(", LEFT)
    yield from over(0, 0)
    yield from wheel(8)
    look().pattern.set_values(center=(0, 1), zoom=19, iterations=150)
    yield from wheel(8)
    finest = module("blender.cache.stills").SIDES[-1]
    yield from user.until(lambda: baked_side(look()) == finest)
    assert value("zoom") == 20
    assert value("density") == 0.75
    assert value("offset") != before[3]
    assert 0 < abs(value("center")[1] - 1) + abs(value("center")[0]) < 1e-20
    assert threading.active_count() == 1
    yield from portrait("deep")
    yield from user.press("RET")
    yield from user.undo()
    assert value("zoom") == 0
    assert not look().pattern.description.is_baked

    yield from add("mandelbrot")
    yield from user.click("fractal.explore(", LEFT)
    look().pattern.set_values(center=(-1.7, 0), zoom=1)
    yield from over(-0.4, 0.03)
    yield from user.press("F")
    yield from user.until(lambda: abs(float(value("center")[0]) + 1.754877666) < 1e-8)
    yield from portrait("found")


user.run(journey())
