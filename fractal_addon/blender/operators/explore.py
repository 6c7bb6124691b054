"""The Explore tool, which pans and zooms a fractal on its surface."""

import decimal
from decimal import Decimal

import bpy

from ...backends.arrays import Program
from ...patterns import Sample
from ...patterns.escape.view import depth_in_digits
from ...search import minibrots
from ..bpy_types import Context, Event
from ..editing import auto_colors
from ..model import recipes
from ..model.stack import Layer
from ..scene.pointer import Pointer
from .modal_tool import Tool, is_navigation, wheel_notches

_ZOOM_PER_NOTCH = 0.125
_FIND_KEYS = {"F": "MINIBROT", "J": "JULIA"}
_LARGEST_STEP = 0.25  # in picture sizes, between two mouse events. More means that the cursor crossed a seam


class FRACTAL_OT_explore(Tool):
    """Drag the fractal on its surface to pan, and turn the wheel to zoom about the cursor"""

    edited = ("center", "zoom", "pan")
    hint = "Drag to pan. Wheel to zoom. F finds a minibrot, and J its Julia set. Enter keeps"

    @classmethod
    def layer_obstacle(cls, layer: Layer) -> str | None:
        if not layer.pattern.definition.has_view:
            return "Only a fractal has a view to explore"
        return None if layer.is_mapped("vector") else "It needs the material's own mapping node"

    def begin(self, context: Context, layer: Layer) -> None:
        self._grabbed: complex | None = None
        self._is_dragging, self._colors = False, auto_colors.fitted_values(layer.pattern)
        self._pointer = Pointer(context, layer)
        pattern = layer.pattern.definition
        # Offsets are in half picture sizes, whatever the zoom, so that only their scale needs big numbers.
        self._view = Program.of({"offset": pattern.offset(Sample.inputs()) * pattern.view.frame})

    def respond(self, context: Context, event: Event, layer: Layer) -> str:
        if notches := wheel_notches(event):
            if (offset := self._offset(context, event, layer)) is not None:
                low, high = layer.pattern.inputs["zoom"].limits
                zoom = layer.pattern.value("zoom")
                gain = min(max(zoom + notches * _ZOOM_PER_NOTCH, low), high) - zoom
                _move_center(layer, offset * (1 - 10**-gain))
                layer.pattern.set_values(zoom=zoom + gain)
        elif event.type == "LEFTMOUSE":
            self._is_dragging = event.value == "PRESS"
            self._grabbed = self._offset(context, event, layer)
        elif event.type == "MOUSEMOVE" and self._is_dragging:
            grabbed, self._grabbed = self._grabbed, self._offset(context, event, layer)
            if grabbed is not None and self._grabbed is not None and abs(grabbed - self._grabbed) < 2 * _LARGEST_STEP:
                _move_center(layer, grabbed - self._grabbed)
        elif event.type in _FIND_KEYS and event.value == "PRESS":
            return self._find_under_cursor(context, event, layer)
        elif is_navigation(event):
            return "PASS_THROUGH"
        return "RUNNING_MODAL"

    def _find_under_cursor(self, context: Context, event: Event, layer: Layer) -> str:
        find = bpy.ops.fractal.find  # type: ignore[attr-defined]
        if reason := minibrots.obstacle(layer.pattern.definition):
            self.report({"WARNING"}, reason)
        if (offset := self._offset(context, event, layer)) is None or not find.poll():
            return "RUNNING_MODAL"
        _move_center(layer, offset)
        layer.pattern.set_values(pan=(0, 0))
        find("INVOKE_DEFAULT", True, target=_FIND_KEYS[event.type])
        return "FINISHED"

    def restore(self, layer: Layer) -> None:
        super().restore(layer)
        auto_colors.set_as_ours(layer.pattern, self._colors)
        layer.needs_color_fit = False

    def on_confirm(self, layer: Layer) -> None:
        if layer.pattern.value("zoom") != self._before["zoom"]:
            layer.explored_zoom = layer.pattern.value("zoom")

    def _offset(self, context: Context, event: Event, layer: Layer) -> complex | None:
        """Returns the offset from the view's centre to the point under the cursor; None if that is off the surface."""
        placed = self._pointer.at(context, self.region, self.cursor(event))
        if placed is None:
            return None
        inputs = recipes.placing_inputs(layer, context.active_object)
        vector = placed["vector"]
        inputs |= {"uv": vector, "direction": vector, "aspect": placed["aspect"], "radius": 1, "zoom": 0}
        return complex(self._view.evaluate(inputs)["offset"][0])


def _move_center(layer: Layer, by: complex) -> None:
    """Moves the view's centre by an offset in half picture sizes, with as many digits as the zoom needs."""
    pattern = layer.pattern
    digits = depth_in_digits({name: pattern.value(name) for name in ("zoom", "radius")})
    kept = max(int(digits), 0) + 9
    with decimal.localcontext(prec=kept + 20):
        scale = Decimal(10 ** -(digits % 1)).scaleb(-int(digits // 1))
        moved = (
            Decimal(str(part)) + Decimal(step) * scale
            for part, step in zip(pattern.value("center"), (by.real, by.imag), strict=True)
        )
        pattern.set_values(center=[round(part, kept) for part in moved])
    auto_colors.request_fit(layer)
