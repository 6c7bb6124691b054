"""The tool that picks a Julia set's constant from a map of the Mandelbrot set."""

from typing import Any

import bpy
import gpu
import numpy as np
from gpu_extras.presets import draw_circle_2d, draw_texture_2d
from mathutils import Vector

from ...baker import bake
from ...color import srgb
from ...search.views import parameter_plane
from ..bpy_types import Context, Event
from ..model.stack import Layer
from .modal_tool import WHEEL_NOTCHES, Tool

_MAP_SIDE, _MAP_MARGIN = 320, 64


class FRACTAL_OT_pick_constant(Tool):
    """Pick the Julia set's constant on a map of the Mandelbrot set. Points near its edge give the most detail"""

    edited = ("c",)
    hint = "Move over the map. Wheel to magnify it. Click to confirm"
    needs = "has_constant", "Only a Julia set has a constant"

    def begin(self, context: Context, layer: Layer) -> None:
        self._plane = parameter_plane(self.selected_alone(context))
        self._side = round(_MAP_SIDE * context.preferences.system.ui_scale)
        self._corner: Any = Vector((_MAP_MARGIN, _MAP_MARGIN)) * context.preferences.system.ui_scale
        self._constant = layer.pattern.graph_value("c")
        self._bake_map(self._plane.graph_inputs()["center"], self._plane.parameters["radius"])
        self._handler = bpy.types.SpaceView3D.draw_handler_add(self._draw, (), "WINDOW", "POST_PIXEL")
        self.region.tag_redraw()

    def respond(self, context: Context, event: Event, layer: Layer) -> str:
        x, y = (Vector(self.cursor(event)) - self._corner) / self._side
        if not (0 <= x <= 1 and 0 <= y <= 1):
            return "RUNNING_MODAL"
        under = self._center + complex(2 * x - 1, 2 * y - 1) * self._radius
        if notches := WHEEL_NOTCHES.get(event.type):
            scale = min(max(self._radius * 0.6**notches, 1e-4), 3) / self._radius
            self._bake_map(under + (self._center - under) * scale, self._radius * scale)
        elif event.type in ("MOUSEMOVE", "LEFTMOUSE"):
            self._constant = complex(round(under.real, 7), round(under.imag, 7))
            layer.pattern.set_values(c=self._constant)
        self.region.tag_redraw()
        return "FINISHED" if event.type == "LEFTMOUSE" and event.value == "PRESS" else "RUNNING_MODAL"

    def cancel(self, context: Context) -> None:
        bpy.types.SpaceView3D.draw_handler_remove(self._handler, "WINDOW")
        super().cancel(context)

    def _bake_map(self, center: complex, radius: float) -> None:
        self._center, self._radius = center, radius
        linear = bake(self._plane.replace(center=center, radius=radius), (self._side, self._side))[::-1].ravel()
        pixels: Any = srgb.encode(linear, np.where)
        self._texture = gpu.types.GPUTexture(
            (self._side,) * 2, format="RGBA16F", data=gpu.types.Buffer("FLOAT", pixels.size, pixels)
        )

    def _draw(self) -> None:
        if bpy.context.region != self.region:
            return
        draw_texture_2d(self._texture, self._corner, self._side, self._side)
        place = (self._constant - self._center) / self._radius
        if max(abs(place.real), abs(place.imag)) <= 1:
            marker = self._corner + Vector((place.real + 1, place.imag + 1)) * self._side / 2
            draw_circle_2d(marker, (1, 0.8, 0.2, 1), 5)
