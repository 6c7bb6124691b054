"""Presses keys through the X server. Blender's simulated Esc does not cancel a render, as a real one does."""

from Xlib import XK, X, display
from Xlib.ext import xtest

_server = display.Display()


def press(*names):
    """Holds the keys down together, with the pointer over the viewport, and lets them go."""
    codes = [_server.keysym_to_keycode(XK.string_to_keysym(name)) for name in names]
    xtest.fake_input(_server, X.MotionNotify, x=300, y=400)
    for kind, order in ((X.KeyPress, codes), (X.KeyRelease, reversed(codes))):
        for code in order:
            xtest.fake_input(_server, kind, code)
    _server.sync()
