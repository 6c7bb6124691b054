"""The flight sample's sky and nebula, with the sidebar alone."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent))
import bpy
import user
from bpy_extras import view3d_utils
from journey import LEFT, RIGHT, add, look, module, pick, portrait, shading, start, value


def journey():
    yield from start("Shape", "More Ways to Add")
    yield from add("galaxy", "add_world")
    before = value("place"), value("radius")

    yield from user.click("fractal.place(", LEFT)
    yield from user.to_viewport()
    yield from user.drag(200, 500, steps=3)
    main = user.region("WINDOW")
    pointed = view3d_utils.region_2d_to_vector_3d(main, main.data, (user.Mouse.x - main.x, user.Mouse.y - main.y))
    assert abs(look().pattern.graph_value("place") - module("patterns.sky.subjects").place_of(*pointed)) < 1e-3
    yield from user.press("WHEELDOWNMOUSE")
    assert value("radius") < before[1]
    yield from user.press("RET")
    yield from portrait("placed")
    yield from user.undo()
    assert (value("place"), value("radius")) == before
    yield from user.press("Z", ctrl=True, shift=True)

    yield from pick("cloud")
    yield from user.click("fractal.add_volume(", RIGHT)
    shading("SOLID")
    assert look().host.name == "volume"
    world = module("blender.model.stack").Layer.all_in(bpy.context.scene.world)
    assert [each.pattern.kind_name for each in world] == ["starfield", "galaxy"]
    yield from portrait("volume")
    yield from user.undo()
    assert sorted(bpy.data.objects.keys()) == ["Camera", "Cube", "Light"]


user.run(journey())
