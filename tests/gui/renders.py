"""A dive keyed by hand is baked in the background. F12 waits for its frames, and Esc or a fault stops it."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent))
import bpy
import numpy as np
import user
from journey import PACKAGE, draw_cheaply, look, module

sys.path += [user.LENT_MODULES, *(str(Path(__file__).parents[1] / name) for name in ("scripts", "in_blender"))]
import keyboard

SIDE = 48
FILM = user.FOLDER / "film"


def is_rendering():
    return bpy.app.is_job_running("RENDER")


def begin_film():
    for path in FILM.glob("*"):
        path.unlink()
    yield from user.settle(10)
    started = []
    bpy.app.handlers.render_init.insert(0, lambda *_: started.append(True))
    keyboard.press("Control_L", "F12")
    yield from user.until(lambda: started)


def assert_film_is_right(density):
    fractal, scene = sys.modules[PACKAGE], bpy.context.scene
    recipe = fractal.load("mandelbrot", center=(0, 1), density=density, iterations=100, speed=0)
    for frame in range(1, scene.frame_end + 1):
        image = bpy.data.images.load(str(FILM / f"{frame:04}.exr"))
        picture = np.reshape(image.pixels[:], (SIDE, SIDE, 4))[::-1, :, :3]
        expected = fractal.bake(recipe.replace(zoom=frame * 4), (SIDE, SIDE))[..., :3].clip(0, 1)
        assert np.quantile(abs(picture - expected), 0.99) < 0.01 < expected.std() / 5, frame


def journey():
    scheduler, renders = module("blender.cache.scheduler"), module("blender.cache.renders")
    module("blender.cache.stills").SIDES = (96,)
    draw_cheaply()
    user.viewport().spaces.active.show_region_ui = True
    keyboard.press("Escape")  # This closes the splash screen.
    yield from user.settle(10)
    user.region("UI").active_panel_category = "Fractal"
    import rendering

    with user.in_viewport():
        bpy.data.batch_remove(bpy.data.objects)
        rendering.set_up()
    scene, manager = bpy.context.scene, bpy.context.window_manager
    scene.camera.rotation_euler = 0, 0, 0  # A camera that is added in a viewport faces as that does.
    scene.render.resolution_x = scene.render.resolution_y = SIDE
    scene.frame_start, scene.frame_end, scene.render.engine, scene.render.filepath = 1, 3, "CYCLES", f"{FILM}/"
    bpy.context.preferences.view.render_display_type = "NONE"
    bpy.ops.fractal.add_material(preset="mandelbrot")
    look().pattern.set_values(center=(0, 1), iterations=100, speed=0, density=1)

    manager.fractal_pauses_bakes = True
    for frame in (1, 2, 3):
        scene.frame_set(frame)
        look().pattern.set_values(zoom=frame * 4)
        look().pattern.socket("zoom").keyframe_insert("default_value")
    yield from user.until(lambda: look().pattern.description.is_baked)
    yield from user.settle()
    assert scheduler.is_baking()
    assert [curve.group.name for curve in module("blender.compat").curves(look().tree)] == ["Mandelbrot Set"]
    yield from user.screenshot("paused")
    manager.fractal_pauses_bakes = False
    yield from user.until(lambda: not scheduler.has_work())
    assert look().stack.shows_baked

    manager.fractal_pauses_bakes = True
    look().pattern.set_values(density=1.5)
    yield from begin_film()
    yield from user.until(lambda: not is_rendering())
    assert_film_is_right(1.5)

    look().owner.fractal.sequence_size = 4096
    yield from begin_film()
    yield from user.until(lambda: renders.task.steps)
    yield from user.screenshot("waiting")
    keyboard.press("Escape")
    yield from user.until(lambda: not is_rendering() and scene.camera)
    assert not list(FILM.glob("*"))

    # A report of Blender's that the camera is missing would take the next key, so no render would begin.
    tree = look().tree
    tree.links.new(tree.nodes.new("ShaderNodeTexNoise").outputs[0], look().pattern.socket("density"))
    yield from begin_film()
    yield from user.until(lambda: not is_rendering() and scene.camera)
    yield from user.screenshot("stopped")
    assert not list(FILM.glob("*"))


user.run(journey())
