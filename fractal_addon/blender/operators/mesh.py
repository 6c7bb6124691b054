"""The operators that turn a live solid into a plain mesh, in the scene or in a file."""

from collections.abc import Generator
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, IntProperty

from ...baker import Steps
from ...errors import InputError
from ...formats import meshes
from ...patterns.solid.shape import RESOLUTION
from ..bpy_types import Context
from ..cache import solid_meshes
from ..cache.tasks import running
from ..data.blocks import with_uid
from ..model import recipes
from ..model.stack import Layer
from ..scene import solids
from .base import FileWriter
from .long_operator import LongOperator


class MeshSettings:
    """The properties that the mesh operators share with the Mesh panel."""

    resolution: IntProperty(
        name="Resolution", description=RESOLUTION.help, default=384, soft_min=16, soft_max=1024, options={"SKIP_SAVE"}
    )
    printable: BoolProperty(
        name="For Printing", description="Remove loose fragments and enclosed cavities", options={"SKIP_SAVE"}
    )


class _Mesher(LongOperator):
    """An operator that meshes the active solid, whichever layer the sidebar shows."""

    edits = False

    resolution: Any
    printable: Any

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        if running.steps:
            return super().obstacle(context)
        is_ready = context.mode == "OBJECT" and solids.layer_of(context.view_layer.objects.active)
        return None if is_ready else "Select a solid, in Object Mode"

    @staticmethod
    def selected(context: Context) -> Layer:
        context.view_layer.update()
        layer = solids.layer_of(context.view_layer.objects.active)
        assert layer is not None
        return layer

    def meshed(self, context: Context) -> Generator[float, None, meshes.ColoredMesh]:
        """Meshes the solid as it is at this frame. Yields progress, and returns the mesh."""
        now = recipes.snapshot(self.selected(context).stack)
        return solid_meshes.meshed(now.recipe, self.resolution, now.time, self.printable)


class FRACTAL_OT_make_mesh(MeshSettings, _Mesher):
    """Make a closed mesh of the solid at this frame, with vertex colors. The solid is kept, and hidden"""

    bl_options = {"UNDO"}

    def steps(self, context: Context) -> Steps:
        uid = context.view_layer.objects.active.session_uid
        mesh = yield from self.meshed(context)
        obj = with_uid(bpy.context.view_layer.objects, uid)
        if not solids.layer_of(obj):
            raise InputError("The solid was removed while it was being meshed.")
        solids.put_mesh_beside(obj, mesh, bpy.context)


class FRACTAL_OT_export_mesh(MeshSettings, FileWriter, _Mesher):
    """Save the solid at this frame as a closed mesh, in the formula's own units"""

    file_format: EnumProperty(
        name="Format", items=[("PLY", "PLY", "With vertex colors"), ("STL", "STL", "The shape alone, for any printer")]
    )

    @property
    def suffix(self) -> str:
        return f".{self.file_format.lower()}"

    def steps(self, context: Context) -> Steps:
        path = self.path
        with meshes.writing(path) as write:
            write((yield from self.meshed(context)))
        self.report({"INFO"}, f"Saved {path}")
