"""The Explore tool for solids, which flies the scene's camera."""

import math
from typing import Any

import numpy as np
from bpy_extras import view3d_utils
from mathutils import Matrix, Vector

from ...search.flights import CLIP_SHARE, Pilot
from ..animation import flights
from ..bpy_types import Context, Event
from ..data import cameras
from ..model.stack import Layer
from ..scene import solids
from .modal_tool import Tool, is_navigation, wheel_notches

_SHARE_PER_NOTCH = 0.8  # what is left of the way to the surface after one notch of the wheel
_TURN_PER_PIXEL = math.radians(0.25)


class FRACTAL_OT_fly(Tool):
    """Fly the scene's camera. The wheel moves toward the spot under the cursor, and a drag circles it"""

    bl_label = "Explore"
    edits = False
    edited = ()
    region: Any
    _camera: Any
    hint = "Wheel flies toward the cursor. Drag to circle. Enter keeps"

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        return super().obstacle(context) or flights.obstacle(context.scene.camera)

    @classmethod
    def layer_obstacle(cls, layer: Layer) -> str | None:
        return None if solids.objects_of(layer) else "Only a live solid can be flown into"

    def begin(self, context: Context, layer: Layer) -> None:
        self._camera, self._solid, view = context.scene.camera, context.active_object, self.region.data
        self._earlier = self._camera.matrix_basis.copy(), view.view_perspective
        self._clip_start, self._clip_end = self._camera.data.clip_start, self._camera.data.clip_end
        self._estimate = flights.estimate_of(layer)
        self._pivot: Any = None  # what a drag circles
        self._aimed_at: Any = None  # the cursor at the last turn of the wheel, and the spot under it
        view.view_perspective = "CAMERA"
        (seen,) = cameras.views_of(self._solid, self._camera)
        if self._pilot.is_inside or math.isinf(seen.pixel_near(self._estimate.middle, self._estimate.half)):
            away = np.divide(seen.ahead, -math.hypot(*seen.ahead)) * self._pilot.whole_distance
            self._put(
                context,
                Matrix.Translation(self._in_world(self._estimate.middle + away))
                @ self._camera.matrix_world.to_3x3().to_4x4(),
            )

    def respond(self, context: Context, event: Event, layer: Layer) -> str:
        if notches := wheel_notches(event):
            if self._aimed_at is None or self._aimed_at[0] != self.cursor(event):
                self._aimed_at = self.cursor(event), self._spot_at(event)
            self._fly(context, self._aimed_at[1], Matrix.Scale(_SHARE_PER_NOTCH**notches, 4))
        elif event.type == "LEFTMOUSE":
            self._pivot, self._aimed_at = self._spot_at(event) if event.value == "PRESS" else None, None
        elif event.type == "MOUSEMOVE" and self._pivot is not None:
            right, across, up = (
                self._camera.matrix_world.col[0].xyz,
                event.mouse_x - event.mouse_prev_x,
                event.mouse_y - event.mouse_prev_y,
            )
            turn = Matrix.Rotation(-across * _TURN_PER_PIXEL, 4, "Z") @ Matrix.Rotation(up * _TURN_PER_PIXEL, 4, right)
            self._fly(context, self._pivot, turn)
        elif is_navigation(event):
            return "PASS_THROUGH"
        return "RUNNING_MODAL"

    def restore(self, layer: Layer) -> None:
        self._camera.matrix_basis, self.region.data.view_perspective = self._earlier
        self._camera.data.clip_start, self._camera.data.clip_end = self._clip_start, self._clip_end

    @property
    def _pilot(self) -> Pilot:
        return Pilot(self._estimate, cameras.views_of(self._solid, self._camera)[0])

    def _in_world(self, place: Any) -> Any:
        return self._solid.matrix_world @ Vector(place.tolist())

    def _spot_at(self, event: Event) -> Any:
        """Returns the point of the surface under the cursor, in the solid's space. Off the solid, it is the middle."""
        heading = view3d_utils.region_2d_to_vector_3d(self.region, self.region.data, self.cursor(event))
        spot = self._pilot.spot_along(np.array(self._solid.matrix_world.inverted_safe().to_3x3() @ heading))
        return self._estimate.middle if spot is None else spot

    def _fly(self, context: Context, spot: Any, change: Matrix) -> None:
        """Scales or turns the camera's place about a spot, as far as the walls allow."""
        pose, pivot = self._camera.matrix_world, self._in_world(spot)
        wanted = pivot + change @ (pose.translation - pivot)
        if (eye := self._pilot.moved(spot, np.array(self._solid.matrix_world.inverted_safe() @ wanted))) is not None:
            turned = Matrix.LocRotScale(wanted, change.to_quaternion() @ pose.to_quaternion(), pose.to_scale())
            self._put(context, flights.moved_about(turned, pivot, self._in_world(eye)))
            self._camera.data.clip_start = min((self._in_world(eye) - pivot).length * CLIP_SHARE, self._clip_start)

    def _put(self, context: Context, pose: Matrix) -> None:
        self._camera.matrix_world = pose
        flights.keep_in_range(self._camera, self._solid)
        context.view_layer.update()
