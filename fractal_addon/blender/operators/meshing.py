"""A live solid as a plain mesh, in the scene or in a file."""

from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, IntProperty

from ...baker import Steps
from ...errors import InputError
from ...formats import meshes
from ...patterns.solid.shape import RESOLUTION
from ..bake import solid_meshes
from ..material.look import Look
from ..scene import solids
from ..tasks import running
from ..uids import with_uid
from .base import FileWriter
from .long_running import LongOperator


class MeshSettings:
    resolution: IntProperty(
        name="Resolution", description=RESOLUTION.help, default=384, soft_min=16, soft_max=1024, options={"SKIP_SAVE"}
    )
    printable: BoolProperty(name="For Printing", description="Drop loose crumbs and cavities", options={"SKIP_SAVE"})


class _Mesher(LongOperator):
    edits = False

    resolution: Any
    printable: Any

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        if running.steps:
            return super().obstacle(context)
        is_ready = context.mode == "OBJECT" and solids.look_of(context.view_layer.objects.active)
        return None if is_ready else "Select a solid, in Object Mode"

    @staticmethod
    def look(context: Any) -> Look:
        look = solids.look_of(context.view_layer.objects.active)
        assert look is not None
        return look

    def meshed(self, context: Any) -> Any:
        context.view_layer.update()
        return solid_meshes.of_look(self.look(context), self.resolution, self.printable)


class FRACTAL_OT_make_mesh(MeshSettings, _Mesher):
    """Make a closed mesh of the solid at this frame, with vertex colors. The solid is kept, and hidden"""

    bl_idname = "fractal.make_mesh"
    bl_label = "Make Mesh"
    bl_options = {"UNDO"}

    def steps(self, context: Any) -> Steps:
        uid = context.view_layer.objects.active.session_uid
        mesh = yield from self.meshed(context)
        obj = with_uid(bpy.context.view_layer.objects, uid)
        if not solids.look_of(obj):
            raise InputError("The solid was removed while it was being meshed.")
        solid_meshes.put_beside(obj, mesh, bpy.context)


class FRACTAL_OT_export_mesh(MeshSettings, FileWriter, _Mesher):
    """Save the solid at this frame as a closed mesh, in the formula's own units"""

    bl_idname = "fractal.export_mesh"
    bl_label = "Export Mesh"
    bl_options = set()

    file_format: EnumProperty(
        name="Format", items=[("PLY", "PLY", "With vertex colors"), ("STL", "STL", "The shape alone, for any printer")]
    )

    @property
    def suffix(self) -> str:
        return f".{self.file_format.lower()}"

    def steps(self, context: Any) -> Steps:
        path = self.path
        with meshes.writing(path) as write:
            write((yield from self.meshed(context)))
        self.report({"INFO"}, f"Saved {path}")
