"""Panning and zooming a fractal by hand, on its surface."""

import decimal
from decimal import Decimal
from typing import Any

import bpy

from ...backends.arrays import Program
from ...patterns import Sample
from ...patterns.escape.view import depth_in_digits
from ...search import minibrots
from ..animation import animator
from ..bake import colors, showing
from ..material.look import Look
from ..scene.pointing import Pointer
from .modal_tool import Tool, moves_the_view

_ZOOM_PER_NOTCH = 0.125
_FOUND_BY = {"F": "MINIBROT", "J": "JULIA"}
_LARGEST_STEP = 0.25  # pictures between two mouse events; more means that the cursor crossed a seam


class FRACTAL_OT_explore(Tool):
    """Drag the fractal on its surface to pan, and turn the wheel to zoom about the cursor"""

    bl_idname = "fractal.explore"
    bl_label = "Explore"
    edited = ("center", "zoom", "pan")
    hint = "Drag to pan. Wheel to zoom. F finds a minibrot, and J its Julia set. Enter keeps"

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        if reason := super().obstacle(context):
            return reason
        look = cls.look(context)
        if not showing.is_fractal(look):
            return "Only a fractal has a view to explore"
        return None if look.is_mapped("vector") else "It needs the material's own mapping node"

    def begin(self, context: Any, look: Look) -> None:
        self._held: complex | None = None
        self._is_dragging, self._colors = False, colors.saved(look.pattern) if colors.can_fit(look.pattern) else {}
        self._pointer = Pointer(context, look)
        pattern = look.pattern.subject
        # In half-pictures of the plane, so that only the depth need be kept in big numbers.
        self._view = Program.of({"offset": pattern.offset(Sample.inputs()) * pattern.view.frame})

    def respond(self, context: Any, event: Any, look: Look) -> str:
        notches = {"WHEELUPMOUSE": 1, "WHEELDOWNMOUSE": -1}.get(event.type, 0)
        if event.type == "TRACKPADZOOM":
            notches = (event.mouse_x - event.mouse_prev_x) / 10
        if notches:
            if (offset := self._offset(context, event, look)) is not None:
                low, high = look.pattern.inputs["zoom"].limits
                zoom = look.pattern.value("zoom")
                gain = min(max(zoom + notches * _ZOOM_PER_NOTCH, low), high) - zoom
                _move(look, offset * (1 - 10**-gain))
                look.pattern.set_values(zoom=zoom + gain)
        elif event.type == "LEFTMOUSE":
            self._is_dragging = event.value == "PRESS"
            self._held = self._offset(context, event, look)
        elif event.type == "MOUSEMOVE" and self._is_dragging:
            held, self._held = self._held, self._offset(context, event, look)
            if held is not None and self._held is not None and abs(held - self._held) < 2 * _LARGEST_STEP:
                _move(look, held - self._held)
        elif event.type in _FOUND_BY and event.value == "PRESS":
            return self._find(context, event, look)
        elif moves_the_view(event):
            return "PASS_THROUGH"
        return "RUNNING_MODAL"

    def _find(self, context: Any, event: Any, look: Look) -> str:
        find = bpy.ops.fractal.find  # type: ignore[attr-defined]
        if reason := minibrots.obstacle(look.pattern.subject):
            self.report({"WARNING"}, reason)
        if (offset := self._offset(context, event, look)) is None or not find.poll():
            return "RUNNING_MODAL"
        _move(look, offset)
        look.pattern.set_values(pan=(0, 0))
        find("INVOKE_DEFAULT", True, target=_FOUND_BY[event.type])
        return "FINISHED"

    def take_back(self, look: Look) -> None:
        super().take_back(look)
        colors.restore(look.pattern, self._colors)

    def keep(self, look: Look) -> None:
        if look.pattern.value("zoom") != self._before["zoom"]:
            animator.note_explored(look)

    def _offset(self, context: Any, event: Any, look: Look) -> complex | None:
        """From the view's centre to the point under the cursor; None if the cursor is off the surface."""
        placed = self._pointer.at(context, self.region, self.cursor(event))
        if placed is None:
            return None
        names = "pan", "flip", "rotation", "tile_spread", *look.pattern.subject.transforms.inputs
        inputs = {name: look.pattern.graph_value(name) for name in names if name in look.pattern.inputs}
        inputs |= {
            "uv": placed["vector"],
            "direction": placed["vector"],
            "aspect": placed["aspect"],
            "radius": 1,
            "zoom": 0,
        }
        return complex(self._view.evaluate(inputs)["offset"][0])


def _move(look: Look, by: complex) -> None:
    """Moves the centre by so many half-pictures, keeping the digits that the depth calls for."""
    pattern = look.pattern
    digits = depth_in_digits({name: pattern.value(name) for name in ("zoom", "radius")})
    kept = max(int(digits), 0) + 9
    with decimal.localcontext(prec=kept + 20):
        scale = Decimal(10 ** -(digits % 1)).scaleb(-int(digits // 1))
        moved = (
            Decimal(str(part)) + Decimal(step) * scale
            for part, step in zip(pattern.value("center"), (by.real, by.imag), strict=True)
        )
        pattern.set_values(center=[round(part, kept) for part in moved])
    colors.mark_stale(pattern)
