"""What the modal tools of the viewport share."""

from typing import Any

from ...errors import FractalError
from ..material.look import Look
from .base import LookOperator

_CANCEL, _CONFIRM = ("ESC", "RIGHTMOUSE"), ("RET", "NUMPAD_ENTER", "SPACE")


class Tool(LookOperator):
    """A modal edit of some parameters, which Esc takes back."""

    bl_options = {"UNDO"}
    edited: tuple[str, ...]
    hint: str

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        if context.area is None or context.area.type != "VIEW_3D":
            return "It works in the 3D viewport"
        return super().obstacle(context)

    def begin(self, context: Any, look: Look) -> None:
        raise NotImplementedError

    def respond(self, context: Any, event: Any, look: Look) -> str:
        raise NotImplementedError

    def keep(self, look: Look) -> None:
        """Called when the user confirms."""

    def take_back(self, look: Look) -> None:
        look.pattern.set_values(**self._before)

    def invoke(self, context: Any, event: Any) -> Any:
        look = self.look(context)
        self.region = next(region for region in context.area.regions if region.type == "WINDOW")
        try:
            self._before = {name: look.pattern.value(name) for name in self.edited}
            self.begin(context, look)
        except FractalError as error:
            return self.fail(error)
        self._identity, self._was_baked, self._area = look.identity, look.shows_baked, context.area
        look.shows_baked = False
        context.area.header_text_set(f"{self.hint}. Esc restores")
        context.window.cursor_modal_set("CROSSHAIR")
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> Any:
        try:
            look = Look.find(self._identity)
            if event.type in _CANCEL and event.value == "PRESS":
                self.take_back(look)
                look.shows_baked, result = self._was_baked, "CANCELLED"
            else:
                result = (
                    "FINISHED"
                    if event.type in _CONFIRM and event.value == "PRESS"
                    else self.respond(context, event, look)
                )
        except FractalError as error:
            (result,) = self.fail(error)
        if result == "FINISHED":
            self.keep(look)
        if result in ("FINISHED", "CANCELLED"):
            self.cancel(context)
        return {result}

    def cancel(self, context: Any) -> None:
        self._area.header_text_set(None)
        self._area.tag_redraw()
        if context.window:
            context.window.cursor_modal_restore()

    def cursor(self, event: Any) -> tuple[int, int]:
        return event.mouse_x - self.region.x, event.mouse_y - self.region.y


def moves_the_view(event: Any) -> bool:
    return bool(event.type in ("MIDDLEMOUSE", "TRACKPADPAN") or event.type.startswith(("NUMPAD", "NDOF")))
