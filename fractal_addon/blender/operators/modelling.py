"""Giving an object what its material needs of it."""

import math
from typing import Any

from ..scene import meshes
from .base import LookOperator

_FACES_TO_DISPLACE = 250_000
_GENTLE = 0.94  # the cosine of 20 degrees
_MODIFIER = "Fractal Subdivision"


def _is_gently_curved(mesh: Any) -> bool:
    """Or else smoothing would round its shape away."""
    corners = meshes.column(mesh.corner_normals, "vector", 3)[meshes.column(mesh.loop_triangles, "loops", 3, int)[:, 0]]
    return bool((corners * meshes.column(mesh.loop_triangles, "normal", 3)).sum(1).min() > _GENTLE)


class FRACTAL_OT_subdivide(LookOperator):
    """Add a modifier that makes the mesh fine enough to be displaced"""

    bl_idname = "fractal.subdivide"
    bl_label = "Subdivide Mesh"

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        obj = context.view_layer.objects.active
        if not (obj and obj.type == "MESH" and obj.is_editable and obj.data.polygons):
            return "Select a mesh first"
        return "It has been subdivided" if _MODIFIER in obj.modifiers else super().obstacle(context)

    def run(self, context: Any) -> None:
        obj = context.view_layer.objects.active
        with meshes.evaluated(obj, context) as mesh:
            levels = max(round(math.log(_FACES_TO_DISPLACE / max(len(mesh.polygons), 1), 4)), 1)
            is_smooth = mesh.normals_domain == "POINT" and _is_gently_curved(mesh)
        modifier = obj.modifiers.new(_MODIFIER, "SUBSURF")
        modifier.subdivision_type = "CATMULL_CLARK" if is_smooth else "SIMPLE"
        modifier.render_levels, modifier.levels = levels, max(levels - 1, 1)
