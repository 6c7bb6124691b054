"""The base class of the viewport's modal tools."""

import contextlib

from ...errors import FractalError
from ..bpy_types import Context, Event
from ..model.stack import Layer
from .base import LayerOperator, Result

WHEEL_NOTCHES = {"WHEELUPMOUSE": 1, "WHEELDOWNMOUSE": -1}
_CANCEL, _CONFIRM = ("ESC", "RIGHTMOUSE"), ("RET", "NUMPAD_ENTER", "SPACE")


class Tool(LayerOperator):
    """A modal operator that edits some of a pattern's parameters. Esc restores their values."""

    bl_options = {"UNDO"}
    edited: tuple[str, ...]
    hint: str

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        if context.area is None or context.area.type != "VIEW_3D":
            return "It works in the 3D viewport"
        return super().obstacle(context)

    def begin(self, context: Context, layer: Layer) -> None:
        """Sets the tool up, before its first event."""
        raise NotImplementedError

    def respond(self, context: Context, event: Event, layer: Layer) -> str:
        """Handles one event, and returns the modal status, such as "RUNNING_MODAL" or "FINISHED"."""
        raise NotImplementedError

    def on_confirm(self, layer: Layer) -> None:
        """Finishes the edit, when the user confirms it."""

    def restore(self, layer: Layer) -> None:
        """Gives the edited parameters their values from before the tool began."""
        layer.pattern.set_values(**self._before)

    def invoke(self, context: Context, event: Event) -> Result:
        layer = self.selected(context)
        self.region = next(region for region in context.area.regions if region.type == "WINDOW")
        try:
            self._before = {name: layer.pattern.value(name) for name in self.edited}
            self.begin(context, layer)
        except FractalError as error:
            return self.fail(error)
        was_baked = layer.stack.shows_users_bake
        self._identity, self._was_baked, self._area = layer.identity, was_baked, context.area
        if was_baked:
            layer.stack.shows_baked = False
        context.area.header_text_set(f"{self.hint}. Esc restores")
        context.window.cursor_modal_set("CROSSHAIR")
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> Result:
        try:
            layer = Layer.find(self._identity)
            if event.type in _CANCEL and event.value == "PRESS":
                self._revert()
                result = "CANCELLED"
            elif event.type in _CONFIRM and event.value == "PRESS":
                result = "FINISHED"
            else:
                result = self.respond(context, event, layer)
        except FractalError as error:
            (result,) = self.fail(error)
            with contextlib.suppress(FractalError):  # The layer has been removed.
                self._revert()
        if result == "FINISHED":
            self.on_confirm(layer)
        if result in ("FINISHED", "CANCELLED"):
            self.cancel(context)
        return {result}

    def _revert(self) -> None:
        layer = Layer.find(self._identity)
        self.restore(layer)
        layer.stack.shows_baked |= self._was_baked

    def cancel(self, context: Context) -> None:
        """Clears the header and the cursor, however the tool has ended."""
        self._area.header_text_set(None)
        self._area.tag_redraw()
        if context.window:
            context.window.cursor_modal_restore()

    def cursor(self, event: Event) -> tuple[int, int]:
        """Returns the cursor's position in the viewport's pixels."""
        return event.mouse_x - self.region.x, event.mouse_y - self.region.y


def wheel_notches(event: Event) -> float:
    """Returns how far an event turns the wheel upward, or pinches the trackpad."""
    return (
        (event.mouse_x - event.mouse_prev_x) / 10 if event.type == "TRACKPADZOOM" else WHEEL_NOTCHES.get(event.type, 0)
    )


def is_navigation(event: Event) -> bool:
    """Tells whether the event navigates the viewport, which a tool lets through."""
    return bool(event.type in ("MIDDLEMOUSE", "TRACKPADPAN") or event.type.startswith(("NUMPAD", "NDOF")))
