"""A simulated user in Blender's real window. A journey is a generator that yields whenever Blender should catch up."""

import os
import shutil
import sys
import threading
import traceback
from pathlib import Path

import bpy

LENT_MODULES, FOLDER = sys.argv[-2], Path(sys.argv[-1])
_PATIENCE = 3000


def window():
    return bpy.context.window_manager.windows[0]


def viewport():
    return next(area for area in window().screen.areas if area.type == "VIEW_3D")


def region(kind):
    return next(region for region in viewport().regions if region.type == kind)


def in_viewport(kind="WINDOW"):
    return bpy.context.temp_override(window=window(), area=viewport(), region=region(kind))


def settle(ticks=3):
    for _ in range(ticks):
        yield


def until(condition):
    for _ in range(_PATIENCE):
        if condition():
            return
        yield
    raise TimeoutError


class Mouse:
    x = y = 0


def event(kind, value, **more):
    window().event_simulate(kind, value, x=Mouse.x, y=Mouse.y, **more)


def move(x, y):
    Mouse.x, Mouse.y = round(x), round(y)
    event("MOUSEMOVE", "NOTHING")
    yield


def press(key, **modifiers):
    event(key, "PRESS", **modifiers)
    yield
    event(key, "RELEASE", **modifiers)
    yield from settle()


def drag(dx, dy, steps=6):
    x, y = Mouse.x, Mouse.y
    event("LEFTMOUSE", "PRESS")
    yield
    for step in range(1, steps + 1):
        yield from move(x + dx * step / steps, y + dy * step / steps)
    event("LEFTMOUSE", "RELEASE")
    yield from settle()


def to_viewport():
    main = region("WINDOW")
    yield from move(main.x + 150, main.y + 80)


def drop(path):
    """From outside the window, onto the viewport."""
    sys.path += [LENT_MODULES, str(Path(__file__).parents[1] / "scripts")]
    import file_manager

    yield from to_viewport()
    dragging = threading.Thread(target=file_manager.drop, args=(path, Mouse.x, window().height - Mouse.y), daemon=True)
    dragging.start()
    yield from until(lambda: not dragging.is_alive())
    yield from settle()


def undo():
    yield from to_viewport()
    yield from press("Z", ctrl=True)


def _under_mouse():
    """The Python for the button under the mouse."""
    bpy.context.window_manager.clipboard = ""
    with in_viewport("UI"):
        for copy, options in (
            (bpy.ops.ui.copy_python_command_button, {}),
            (bpy.ops.ui.copy_data_path_button, {"full_path": True}),
        ):
            if copy.poll():
                copy(**options)
                break
    return bpy.context.window_manager.clipboard


def scroll_to_end(up=False):
    scroll = bpy.ops.view2d.scroll_up if up else bpy.ops.view2d.scroll_down
    with in_viewport("UI"):
        for _ in range(60):
            if scroll.poll():
                scroll()
    yield from settle()


def hover(text, across=0.6):
    """Runs down the sidebar to the button whose Python holds `text`."""
    side = region("UI")
    for y in range(side.y + side.height - 30, side.y, -18):
        yield from move(side.x + side.width * across, y)
        for _ in range(3):  # the highlight can lag a move behind
            if text in _under_mouse():
                yield from settle()
                if text in _under_mouse():
                    return
                yield from move(Mouse.x, Mouse.y + 18)
                yield from settle()
    raise LookupError(text)


def click(text, across=0.6):
    yield from hover(text, across)
    yield from press("LEFTMOUSE")


def open_sidebar():
    bpy.context.preferences.view.smooth_view = 0
    yield from to_viewport()
    yield from press("ESC")  # the splash screen
    yield from press("N")
    yield from until(lambda: region("UI").width > 100)
    yield from settle(10)
    region("UI").active_panel_category = "Fractal"
    region("UI").tag_redraw()
    yield from settle()


def screenshot(name):
    """Blender's own screenshots are black under Xvfb, so this copies the X server's screen."""
    yield from settle(10)
    shutil.copy(FOLDER / "Xvfb_screen0", FOLDER / f"{name}.xwd")


def run(journey):
    def tick():
        try:
            next(journey)
        except StopIteration:
            (FOLDER / "passed").touch()
            bpy.ops.wm.quit_blender()
            return None
        except BaseException:
            traceback.print_exc()
            shutil.copy(FOLDER / "Xvfb_screen0", FOLDER / "failure.xwd")
            sys.stdout.flush()
            os._exit(1)
        return 0.02

    bpy.context.preferences.view.use_save_prompt = False
    bpy.app.timers.register(tick, first_interval=1, persistent=True)
