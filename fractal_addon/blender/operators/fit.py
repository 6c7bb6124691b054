"""The operators that fit a mapping to its objects, and subdivide a mesh for displacement."""

import math

import bpy

from ..bpy_types import Context, Mesh
from ..editing import guests
from ..model.stack import Layer
from ..scene import meshes
from .base import LayerOperator

_FACES_TO_DISPLACE = 250_000
_MIN_COSINE = 0.94  # the cosine of 20 degrees
_MODIFIER = "Fractal Subdivision"


def _is_gently_curved(mesh: Mesh) -> bool:
    """Tells whether the mesh has no sharp corner, which smooth subdivision would round away."""
    corners = meshes.column(mesh.corner_normals, "vector", 3)[meshes.column(mesh.loop_triangles, "loops", 3, int)[:, 0]]
    return bool((corners * meshes.column(mesh.loop_triangles, "normal", 3)).sum(1).min() > _MIN_COSINE)


class FRACTAL_OT_fit_mapping(LayerOperator):
    """Fit the picture again to the selected objects as they are now. Others that have the material do not change"""

    operation = "mapping"

    @classmethod
    def layer_obstacle(cls, layer: Layer) -> str | None:
        return None if layer.stack.mapping else "It needs a material's own mapping node"

    def edit(self, layer: Layer) -> None:
        guests.refit(layer, [bpy.context.view_layer.objects.active, *bpy.context.selected_objects])


class FRACTAL_OT_subdivide(LayerOperator):
    """Add a modifier that makes the mesh fine enough to be displaced"""

    bl_label = "Subdivide Mesh"

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        obj = context.view_layer.objects.active
        if not (obj and obj.type == "MESH" and obj.is_editable and obj.data.polygons):
            return "Select a mesh first"
        return "The mesh is already subdivided" if _MODIFIER in obj.modifiers else super().obstacle(context)

    def run(self, context: Context) -> None:
        obj = context.view_layer.objects.active
        with meshes.evaluated(obj, context) as mesh:
            levels = max(round(math.log(_FACES_TO_DISPLACE / max(len(mesh.polygons), 1), 4)), 1)
            is_smooth = mesh.normals_domain == "POINT" and _is_gently_curved(mesh)
        modifier = obj.modifiers.new(_MODIFIER, "SUBSURF")
        modifier.subdivision_type = "CATMULL_CLARK" if is_smooth else "SIMPLE"
        modifier.render_levels, modifier.levels = levels, max(levels - 1, 1)
