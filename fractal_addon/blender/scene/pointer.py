"""Finds the place in a picture that lies under the cursor."""

import dataclasses
from typing import Any

import bpy
import numpy as np
from bpy_extras import view3d_utils
from mathutils.bvhtree import BVHTree
from mathutils.interpolate import poly_3d_calc

from ...backends.arrays import Program
from ...surface.shading_point import ShadingPoint
from ..bpy_types import Context
from ..model.stack import Layer
from . import meshes


class Pointer:
    def __init__(self, context: Context, layer: Layer) -> None:
        mapping, obj = layer.stack.mapping, context.active_object if layer.host.has_surface else None
        assert mapping is not None
        self._placer = Program.of(mapping.definition.place(ShadingPoint.inputs())._asdict())
        self._values = meshes.graph_values(mapping, obj)
        self._mesh = meshes.triangles(obj, context, layer.owner, layer.stack.projector) if obj else None
        if self._mesh is not None:
            points = self._mesh.points.reshape(-1, 3)
            self._tree: Any = BVHTree.FromPolygons(points.tolist(), np.arange(len(points)).reshape(-1, 3).tolist())

    def at(self, context: Context, region: bpy.types.Region, cursor: tuple[int, int]) -> dict[str, Any] | None:
        """Returns the mapping's outputs under the cursor; None if the cursor is off the surface."""
        view: Any = region.data
        origin = view3d_utils.region_2d_to_origin_3d(region, view, cursor)
        direction: Any = view3d_utils.region_2d_to_vector_3d(region, view, cursor)
        known: dict[str, Any] = {"generated": tuple(direction)}
        if (mesh := self._mesh) is not None:
            to_local = context.active_object.matrix_world.inverted_safe()
            point, _, index, _ = self._tree.ray_cast(to_local @ origin, to_local.to_3x3() @ direction)
            if point is None:
                return None
            if view.view_perspective != "CAMERA":  # Screen mapping then follows the viewport, not the camera.
                to_screen = np.array(view.perspective_matrix @ context.active_object.matrix_world)
                mesh = dataclasses.replace(mesh, to_screen=to_screen)
            weights = np.array([poly_3d_calc(mesh.points[index].tolist(), point)])
            known = mesh.shading_point(mesh.interpolated(np.array([index]), weights), ShadingPoint._fields)
        return self._placer.evaluate(self._values | known)
