"""Suiting a material and its objects to each other."""

import math
from typing import Any

from ..material import options
from ..scene import fitting, meshes
from .base import LookOperator, show_change

_FACES_TO_DISPLACE = 250_000
_GENTLE = 0.94  # the cosine of 20 degrees
_MODIFIER = "Fractal Subdivision"


def _is_gently_curved(mesh: Any) -> bool:
    """Or else smoothing would round its shape away."""
    corners = meshes.column(mesh.corner_normals, "vector", 3)[meshes.column(mesh.loop_triangles, "loops", 3, int)[:, 0]]
    return bool((corners * meshes.column(mesh.loop_triangles, "normal", 3)).sum(1).min() > _GENTLE)


class FRACTAL_OT_fit_mapping(LookOperator):
    """Choose the mapping again, for all the objects that have this material, as they are now"""

    bl_idname = "fractal.fit_mapping"
    bl_label = "Fit Mapping"

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        if reason := super().obstacle(context):
            return reason
        look = cls.look(context)
        if look.pattern.twin:
            return "A solid's colors lie on its own shape"
        return None if look.mapping and not look.is_world else "It needs a material's own mapping node"

    def run(self, context: Any) -> None:
        look = self.look(context)
        options.fit_anew(look, fitting.users_of(look.owner, context))
        show_change(look, self.is_interactive)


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
