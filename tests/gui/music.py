"""From the default scene to a 16:9 loop of two layers that reacts to a track, as a video with alpha."""

import sys
from pathlib import Path

import bpy

sys.path.insert(0, str(Path(__file__).parent))
import user
from journey import LEFT, RIGHT, is_baking, look, module, search_and_add, shading, start

# isort: split
import tracks  # journey.py puts these on the path.
from in_blender.rendering import pixels

MOST_CLICKS = 12


def browser():
    windows = bpy.context.window_manager.windows
    return next(((each, area) for each in windows for area in each.screen.areas if area.type == "FILE_BROWSER"), None)


def answer(name, clicks, **settings):
    """Fills in the file browser, whose own window takes no simulated events, and counts the clicks for that."""
    yield from user.until(browser)
    yield from user.settle(10)
    window, area = browser()
    space = area.spaces.active
    for setting, value in settings.items():
        setattr(space.active_operator, setting, value)
    space.params.directory, space.params.filename = bytes(user.FOLDER), name
    yield from user.screenshot(Path(name).stem)
    with bpy.context.temp_override(window=window, area=area):
        bpy.ops.file.execute()
    user.Mouse.clicks += clicks
    yield from user.until(lambda: not browser())
    yield from user.settle()
    yield from user.until(lambda: not is_baking())


def journey():
    module("blender.cache.tasks").TICK_SECONDS = 1  # In software, the redraw after each slice of a bake is slow.
    yield from start()
    scene = bpy.context.scene
    scene.render.resolution_percentage, scene.render.fps = 10, 8  # It then bakes quickly.
    tracks.write(user.FOLDER / "song.wav", tracks.track(128, 9)[0])
    user.Mouse.clicks = 0
    yield from user.click("fractal.add_material(", RIGHT)
    shading("SOLID")
    yield from search_and_add("neon", "add_layer")
    yield from user.hover("fractal.animate(", LEFT)
    yield from user.move(user.Mouse.x, user.Mouse.y - 60)  # No Python names the header of Music.
    yield from user.press("LEFTMOUSE")
    yield from user.click("fractal.react(", LEFT)
    yield from answer("song.wav", 2)
    assert (scene.fractal_bpm, list(look().follows)) == (128, ["pulse", "flow"])
    yield from user.click("bars=4", LEFT)
    yield from user.until(lambda: scene.frame_end == 60)
    yield from user.screenshot("music")
    yield from user.click("fractal.bake_video(", LEFT)
    yield from answer("loop.mov", 2, cutout=True)
    print(f"measured: {user.Mouse.clicks} clicks")
    assert user.Mouse.clicks <= MOST_CLICKS
    video = bpy.data.images.load(str(user.FOLDER / "loop.mov"))
    assert (video.frame_duration, *video.size) == (60, 192, 108)
    assert 0.05 < pixels(video)[..., 3].mean() < 0.8

    yield from user.click('follow_sound(name="pulse"', LEFT)
    yield from user.screenshot("following")
    yield from user.press("ESC")
    yield from user.click("kind='ENDLESS'", RIGHT)
    yield from user.until(lambda: look().pattern.definition.is_endless and not is_baking())
    yield from user.undo()
    assert not look().pattern.definition.is_endless


user.run(journey())
