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
_noted = {}  # This holds the Python of the sidebar's buttons, by their height in the window.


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
    x = y = clicks = 0


def event(kind, value, **more):
    window().event_simulate(kind, value, x=Mouse.x, y=Mouse.y, **more)


def move(x, y):
    Mouse.x, Mouse.y = round(x), round(y)
    event("MOUSEMOVE", "NOTHING")
    yield


def press(key, **modifiers):
    Mouse.clicks += key == "LEFTMOUSE"
    event(key, "PRESS", **modifiers)
    yield
    event(key, "RELEASE", **modifiers)
    yield from settle()


def write(text, ending="RET"):
    """Types in place of what the open text field holds."""
    yield from press("A", ctrl=True)
    for letter in text:
        event("A", "PRESS", unicode=letter)
    yield from press(ending)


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
    """Drops a file from outside the window onto the viewport."""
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
    """Returns the Python for the button under the mouse."""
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


def scroll_to_end(up=False, notches=60):
    scroll = bpy.ops.view2d.scroll_up if up else bpy.ops.view2d.scroll_down
    with in_viewport("UI"):
        for _ in range(notches):
            if scroll.poll():
                scroll()
    yield from settle()


class TESTS_OT_note_buttons(bpy.types.Operator):
    """Notes the button under the mouse at each F18, until F19."""

    bl_idname, bl_label = "tests.note_buttons", "Note Buttons"

    def invoke(self, context, event):
        _noted.clear()
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context, event):
        if event.type == "F18":
            _noted[event.mouse_y] = _under_mouse()
        return {"FINISHED"} if event.type == "F19" else {"PASS_THROUGH"}


def _buttons(across):
    """Runs down the sidebar within one tick, as each tick that moves the highlight redraws the whole window."""
    side = region("UI")
    with in_viewport():
        bpy.ops.tests.note_buttons("INVOKE_DEFAULT")
    for y in range(side.y + side.height - 30, side.y + 8, -18):  # A click on its edge would resize the area.
        Mouse.x, Mouse.y = round(side.x + side.width * across), y
        for _ in range(2):  # One move leaves a button, and the next enters another.
            event("MOUSEMOVE", "NOTHING")
        event("F18", "RELEASE")
    event("F19", "RELEASE")
    yield from settle()
    return _noted


def hover(text, across=0.6, pages=5):
    """Moves onto the sidebar's first button whose Python holds `text`. If none shows, it looks from the top down."""
    yield from settle()
    for page in range(pages):
        buttons = yield from _buttons(across)
        for y in [y for y, python in buttons.items() if text in python]:
            yield from move(Mouse.x, y)
            yield from settle()
            if text in _under_mouse():
                return
        yield from scroll_to_end(notches=12) if page else scroll_to_end(up=True)
    raise LookupError(text)


def click(text, across=0.6):
    yield from hover(text, across)
    yield from press("LEFTMOUSE")


def open_sidebar():
    bpy.context.preferences.view.smooth_view = 0
    yield from to_viewport()
    yield from press("ESC")  # This closes the splash screen.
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

    bpy.utils.register_class(TESTS_OT_note_buttons)
    bpy.context.preferences.view.use_save_prompt = False
    bpy.app.timers.register(tick, first_interval=1, persistent=True)
