"""Import with the entry picker, animate, save a preset, copy a shader, bake a texture set, add a world, and undo."""

import sys
from pathlib import Path

import bpy

sys.path.insert(0, str(Path(__file__).parent))
import user
from journey import FILES, RIGHT, add, card, look, module, portrait, shading, start, value


def drop(name):
    yield from user.drop(FILES / name)
    shading("SOLID")


def curves():
    return len(module("blender.compat").curves(look().tree) or ())


def journey():
    yield from start("Animate", "Export", "More Ways to Add")
    yield from card()
    yield from drop("turned.xpf")
    assert value("iterations") == 100
    stops = len(look().node("ramp").color_ramp.elements)
    yield from drop("pair.ugr")
    yield from user.screenshot("entries")
    yield from user.press("DOWN_ARROW")
    yield from user.press("DOWN_ARROW")
    yield from user.press("RET")
    assert look().node("ramp").color_ramp.evaluate(0.75)[:2] == (0, 1)
    yield from user.undo()
    assert len(look().node("ramp").color_ramp.elements) == stops

    yield from user.click("kind='LOOP'", 0.15)
    assert curves() == 1
    yield from user.click("kind='ZOOM'", 0.5)
    assert curves() == 2
    yield from user.screenshot("panels")
    yield from user.click("fractal.remove_animation(", 0.8)
    assert curves() == 0
    yield from user.undo()
    assert curves() == 2

    yield from user.click("fractal.save_preset(", RIGHT)
    yield from user.screenshot("saving")
    yield from user.press("RET")
    assert bpy.context.window_manager.fractal_preset == "own:turned"
    bpy.ops.fractal.delete_preset()

    look().owner.fractal.width = look().owner.fractal.height = 256
    yield from user.scroll_to_end()
    yield from user.click("fractal.copy_shader(", RIGHT)
    assert "vec4 fractal_turned(vec2 uv, float time)" in bpy.context.window_manager.clipboard
    yield from user.click("fractal.bake_texture_set(", RIGHT)
    yield from user.until(lambda: look() is None)
    assert bpy.context.object.active_material.name == "turned Textures"
    yield from user.undo()
    assert look().owner.name == "turned"

    yield from user.scroll_to_end(up=True)
    yield from add("nebula", "add_world")
    assert look().host.name == "world"
    assert bpy.context.object.active_material.name == "turned"  # The click in the gallery is taken back.
    user.region("WINDOW").data.view_perspective = "PERSP"
    user.region("WINDOW").data.view_rotation = 0.7, 0.7, 0.1, 0.1
    yield from portrait("world")
    yield from user.undo()
    assert bpy.context.scene.world.name == "World"


user.run(journey())
