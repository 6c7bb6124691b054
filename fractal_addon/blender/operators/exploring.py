"""Panning and zooming a fractal by hand, on its surface."""

import dataclasses
import decimal
from decimal import Decimal
from typing import Any

import numpy as np
from bpy_extras import view3d_utils
from mathutils.bvhtree import BVHTree
from mathutils.interpolate import poly_3d_calc

from ...backends.arrays import Program
from ...baker.mesh.triangles import placer
from ...patterns import Sample
from ...patterns.escape.view import depth_in_digits
from ..animation import animator
from ..bake import colors
from ..material import projectors
from ..material.look import Look
from ..scene import meshes
from .modal_tool import Tool

_ZOOM_PER_NOTCH = 0.125
_LARGEST_STEP = 0.25  # pictures between two mouse events; more means that the cursor crossed a seam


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
        if "zoom" not in look.pattern.inputs:
            return "Only a fractal has a view to explore"
        return None if look.is_mapped("vector") else "It needs the material's own mapping node"

    def begin(self, context: Any, look: Look) -> None:
        assert look.mapping is not None
        obj = context.active_object
        self._held: complex | None = None
        self._is_dragging, self._colors = False, colors.saved(look.pattern) if colors.can_fit(look.pattern) else {}
        self._placer = placer(look.mapping.subject)
        self._values = meshes.graph_values(look.mapping, None if look.is_world else obj)
        pattern = look.pattern.subject
        # In half-pictures of the plane, so that only the depth need be kept in big numbers.
        self._view = Program.of({"offset": pattern.offset(Sample.inputs()) * pattern.view.frame})
        self._mesh = None if look.is_world else meshes.triangles(obj, context, look.owner, projectors.empty_of(look))
        if self._mesh is not None:
            points = self._mesh.points.reshape(-1, 3)
            self._tree: Any = BVHTree.FromPolygons(points.tolist(), np.arange(len(points)).reshape(-1, 3).tolist())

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
        elif event.type in ("MIDDLEMOUSE", "TRACKPADPAN") or event.type.startswith(("NUMPAD", "NDOF")):
            return "PASS_THROUGH"
        return "RUNNING_MODAL"

    def take_back(self, look: Look) -> None:
        super().take_back(look)
        colors.restore(look.pattern, self._colors)

    def keep(self, look: Look) -> None:
        if look.pattern.value("zoom") != self._before["zoom"]:
            animator.note_explored(look)

    def _offset(self, context: Any, event: Any, look: Look) -> complex | None:
        """From the view's centre to the point under the cursor; None if the cursor is off the surface."""
        view, cursor = self.region.data, self.cursor(event)
        origin = view3d_utils.region_2d_to_origin_3d(self.region, view, cursor)
        direction: Any = view3d_utils.region_2d_to_vector_3d(self.region, view, cursor)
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
            known = mesh.at(np.array([index]), np.array([poly_3d_calc(mesh.points[index].tolist(), point)]))
        placed = self._placer.evaluate(self._values | known)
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
