"""Finding a picture by hand, in the viewport."""

import dataclasses
import decimal
from decimal import Decimal
from typing import Any

import bpy
import gpu
import numpy as np
from bpy_extras import view3d_utils
from gpu_extras.presets import draw_circle_2d, draw_texture_2d
from mathutils import Vector
from mathutils.bvhtree import BVHTree
from mathutils.interpolate import poly_3d_calc

from ..baker import bake
from ..baker.texture_set import compiled, placer
from ..errors import FractalError
from ..patterns import Sample
from ..patterns.escape_time import depth_in_digits
from ..variations import parameter_plane
from . import meshes, reading
from .look import Look
from .operator import LookOperator

_ZOOM_PER_NOTCH = 0.125
_LARGEST_STEP = 0.25  # pictures between two mouse events; more means that the cursor crossed a seam
_MAP_SIDE, _MAP_MARGIN = 320, 64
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

    def invoke(self, context: Any, event: Any) -> Any:
        look = self.look(context)
        self.region = next(region for region in context.area.regions if region.type == "WINDOW")
        try:
            self._before = {name: look.pattern.value(name) for name in self.edited}
            self.begin(context, look)
        except FractalError as error:
            return self.fail(error)
        self._identity, self._was_baked, self._area = look.owner.session_uid, look.shows_baked, context.area
        if not reading.outruns_float32(look):
            look.shows_baked = False
        context.area.header_text_set(f"{self.hint}. Esc restores")
        context.window.cursor_modal_set("CROSSHAIR")
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> Any:
        try:
            look = Look.find(self._identity)
            if event.type in _CANCEL and event.value == "PRESS":
                look.pattern.set_values(**self._before)
                look.shows_baked, result = self._was_baked, "CANCELLED"
            else:
                result = (
                    "FINISHED"
                    if event.type in _CONFIRM and event.value == "PRESS"
                    else self.respond(context, event, look)
                )
        except FractalError as error:
            (result,) = self.fail(error)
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


class FRACTAL_OT_explore(Tool):
    """Drag the fractal on its surface to pan, and turn the wheel to zoom about the cursor"""

    bl_idname = "fractal.explore"
    bl_label = "Explore"
    edited = ("center", "zoom")
    hint = "Drag to pan. Wheel to zoom. Enter keeps"

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        if reason := super().obstacle(context):
            return reason
        look = cls.look(context)
        if "zoom" not in look.pattern.kind.inputs():
            return "Only a fractal has a view to explore"
        return None if look.is_mapped("vector") else "It needs the material's own mapping node"

    def begin(self, context: Any, look: Look) -> None:
        assert look.mapping is not None
        obj = context.active_object
        self._held: complex | None = None
        self._is_dragging = False
        self._placer = placer(look.mapping.subject)
        self._values = meshes.graph_values(look.mapping, None if look.is_world else obj)
        pattern = look.pattern.subject
        # In half-pictures of the plane, so that only the depth need be kept in big numbers.
        self._view = compiled({"offset": pattern.place(Sample.inputs()) * pattern.frame}, ())
        self._mesh = None if look.is_world else meshes.triangles(obj, context, look.owner)
        if self._mesh is not None:
            points = self._mesh.points.reshape(-1, 3)
            self._tree = BVHTree.FromPolygons(points.tolist(), np.arange(len(points)).reshape(-1, 3).tolist())

    def respond(self, context: Any, event: Any, look: Look) -> str:
        notches = {"WHEELUPMOUSE": 1, "WHEELDOWNMOUSE": -1}.get(event.type, 0)
        if event.type == "TRACKPADZOOM":
            notches = (event.mouse_x - event.mouse_prev_x) / 10
        if notches:
            if (offset := self._offset(context, event, look)) is not None:
                low, high = look.pattern.kind.inputs()["zoom"].limits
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
        elif event.type in ("MIDDLEMOUSE", "TRACKPADPAN") or event.type.startswith(("NUMPAD", "NDOF")):
            return "PASS_THROUGH"
        return "RUNNING_MODAL"

    def _offset(self, context: Any, event: Any, look: Look) -> complex | None:
        """From the view's centre to the point under the cursor; None if the cursor is off the surface."""
        view, cursor = self.region.data, self.cursor(event)
        origin = view3d_utils.region_2d_to_origin_3d(self.region, view, cursor)
        direction = view3d_utils.region_2d_to_vector_3d(self.region, view, cursor)
        known: dict[str, Any] = {"generated": tuple(direction)}
        if (mesh := self._mesh) is not None:
            inward = context.active_object.matrix_world.inverted_safe()
            point, _, index, _ = self._tree.ray_cast(inward @ origin, inward.to_3x3() @ direction)
            if point is None:
                return None
            if view.view_perspective != "CAMERA":  # screen mapping follows whichever view is looking
                mesh = dataclasses.replace(
                    mesh, to_screen=np.array(view.perspective_matrix @ context.active_object.matrix_world)
                )
            known = mesh.at(
                np.array([index]), np.array([poly_3d_calc([Vector(corner) for corner in mesh.points[index]], point)])
            )
        placed = self._placer.evaluate(self._values | known)
        inputs = {
            name: kind.to_graph(kind.parse(look.pattern.value(name)))
            for name, kind in look.pattern.kind.inputs().items()
            if name in ("pan", "flip", "rotation")
        }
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


class FRACTAL_OT_pick_constant(Tool):
    """Move over a map of the Mandelbrot set, and the Julia set follows. The richest lie along its edge"""

    bl_idname = "fractal.pick_constant"
    bl_label = "Pick Constant"
    edited = ("c",)
    hint = "Move over the map. Wheel to magnify it. Click keeps"

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        return super().obstacle(context) or (
            None if "c" in cls.look(context).pattern.kind.inputs() else "Only a Julia set has a constant"
        )

    def begin(self, context: Any, look: Look) -> None:
        self._plane = parameter_plane(self.snapshot(context).recipe)
        self._side = round(_MAP_SIDE * context.preferences.system.ui_scale)
        self._corner = Vector((_MAP_MARGIN, _MAP_MARGIN)) * context.preferences.system.ui_scale
        self._constant = complex(*map(float, look.pattern.value("c")))
        self._paint(complex(*map(float, self._plane.parameters["center"])), self._plane.parameters["radius"])
        self._handler = bpy.types.SpaceView3D.draw_handler_add(self._draw, (), "WINDOW", "POST_PIXEL")
        self.region.tag_redraw()

    def respond(self, context: Any, event: Any, look: Look) -> str:
        x, y = (Vector(self.cursor(event)) - self._corner) / self._side
        if not (0 <= x <= 1 and 0 <= y <= 1):
            return "RUNNING_MODAL"
        under = self._center + complex(2 * x - 1, 2 * y - 1) * self._radius
        if event.type in ("WHEELUPMOUSE", "WHEELDOWNMOUSE"):
            scale = min(max(self._radius * (0.6 if event.type == "WHEELUPMOUSE" else 1 / 0.6), 1e-4), 3) / self._radius
            self._paint(under + (self._center - under) * scale, self._radius * scale)
        elif event.type in ("MOUSEMOVE", "LEFTMOUSE"):
            self._constant = complex(round(under.real, 7), round(under.imag, 7))
            look.pattern.set_values(c=self._constant)
        self.region.tag_redraw()
        return "FINISHED" if event.type == "LEFTMOUSE" and event.value == "PRESS" else "RUNNING_MODAL"

    def cancel(self, context: Any) -> None:
        bpy.types.SpaceView3D.draw_handler_remove(self._handler, "WINDOW")
        super().cancel(context)

    def _paint(self, center: complex, radius: float) -> None:
        self._center, self._radius = center, radius
        pixels = bake(self._plane.replace(center=center, radius=radius), (self._side, self._side))[::-1].ravel()
        self._texture = gpu.types.GPUTexture(
            (self._side,) * 2, format="RGBA16F", data=gpu.types.Buffer("FLOAT", pixels.size, pixels)
        )

    def _draw(self) -> None:
        if bpy.context.region != self.region:
            return
        draw_texture_2d(self._texture, self._corner, self._side, self._side)
        place = (self._constant - self._center) / self._radius
        if max(abs(place.real), abs(place.imag)) <= 1:
            draw_circle_2d(
                self._corner + Vector((place.real + 1, place.imag + 1)) * self._side / 2, (1, 0.8, 0.2, 1), 5
            )
