"""The operators that make a mesh: of a live solid in the scene, or of anything printable in a file."""

from collections.abc import Generator
from typing import Any

import bpy
import numpy as np
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty

from ...baker import Steps, worker
from ...baker.solid.prints import (
    PLAQUE_BASE,
    PrintSettings,
    has_shape,
    longest_side,
    loose_pieces,
    printing,
    resized,
    stretched,
)
from ...errors import InputError
from ...formats import meshes
from ...parameters.kinds import Whole
from ...patterns.solid.shape import RESOLUTION
from ..bpy_types import Context, Object, Scene
from ..cache import close_ups, solid_meshes
from ..cache.tasks import running
from ..data.blocks import with_uid
from ..delivery import displacements
from ..model import recipes
from ..model.stack import Layer
from ..scene import solids
from .base import FileWriter, mode_obstacle
from .context import shows_world
from .long_operator import LongOperator


def _print_property(name: str) -> Any:
    """Declares one of the `PrintSettings`. It has no hard limits, so that a wrong value is refused and not changed."""
    setting: Any = PrintSettings.declared()[name]
    low, high = setting.slider or setting.limits
    tip = setting.help + ". At 0 the file keeps the object's size" * (name == "size")
    shared: Any = {"name": setting.label, "description": tip, "default": setting.default, "options": {"SKIP_SAVE"}}
    shared |= {"soft_min": low, "soft_max": high}
    return IntProperty(**shared) if isinstance(setting, Whole) else FloatProperty(precision=1, step=10, **shared)


class MeshSettings:
    """The properties that the mesh operators share with the Mesh panel."""

    resolution: IntProperty(
        name="Resolution", description=RESOLUTION.help, default=384, soft_min=16, soft_max=1024, options={"SKIP_SAVE"}
    )
    printable: BoolProperty(
        name="For Printing", description="Remove loose fragments and enclosed cavities", options={"SKIP_SAVE"}
    )


class PrintProperties:
    """The properties that Print shares with the Print panel."""

    size: _print_property("size")
    triangles: _print_property("triangles")
    wall: _print_property("wall")
    drain: _print_property("drain")
    relief: _print_property("relief")
    slope: _print_property("slope")


def millimetres(obj: Object, scene: Scene) -> float:
    """Returns the object's longest side in millimetres."""
    return float(max(obj.dimensions[:]) * scene.unit_settings.scale_length * 1000)


class _SolidOperator(LongOperator):
    """An operator that works on the active solid."""

    bl_options = {"UNDO"}

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        if running.steps:
            return super().obstacle(context)
        is_ready = context.mode == "OBJECT" and solids.layer_of(context.view_layer.objects.active)
        return None if is_ready else "Select a solid, in Object Mode"

    @staticmethod
    def selected(context: Context) -> Layer:
        """Returns the active solid's layer, whichever layer the sidebar shows. Without a solid, it returns that."""
        context.view_layer.update()
        return solids.layer_of(context.view_layer.objects.active) or LongOperator.selected(context)


class FRACTAL_OT_make_mesh(MeshSettings, _SolidOperator):
    """Make a closed mesh of the solid at this frame, with vertex colors. The solid is kept, and hidden"""

    edits = False

    def steps(self, context: Context) -> Steps:
        uid, now = context.view_layer.objects.active.session_uid, recipes.snapshot(self.selected(context).stack)
        mesh = yield from solid_meshes.meshed(now.recipe, self.resolution, now.time, self.printable)
        obj = with_uid(bpy.context.view_layer.objects, uid)
        if not solids.layer_of(obj):
            raise InputError("The solid was removed while it was being meshed.")
        solids.put_mesh_beside(obj, mesh, bpy.context)


class FRACTAL_OT_store_detail(_SolidOperator):
    """Keep the camera's close-ups in the file, so that they also render where Fractal is not installed"""

    def steps(self, context: Context) -> Steps:
        yield from close_ups.for_the_shot(self.selected(context))


class FRACTAL_OT_export_mesh(MeshSettings, PrintProperties, FileWriter, LongOperator):
    """Save a mesh to print, in millimetres: a solid, a displaced surface, or else the pattern as a plaque"""

    file_format: EnumProperty(
        name="Format",
        items=[
            ("3MF", "3MF", "With colors and units, for slicers"),
            ("PLY", "PLY", "With vertex colors"),
            ("STL", "STL", "The shape alone, for any printer"),
        ],
    )
    selected = staticmethod(_SolidOperator.selected)

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        if solids.layer_of(context.view_layer.objects.active) and not shows_world(context):
            return _SolidOperator.obstacle(context)
        return (
            "Select an object to print" if shows_world(context) else super().obstacle(context) or mode_obstacle(context)
        )

    @property
    def suffix(self) -> str:
        return f".{self.file_format.lower()}"

    def draw(self, context: Context) -> None:
        self.layout.prop(self, "file_format", expand=True)

    def steps(self, context: Context) -> Steps:
        path = self.path
        with meshes.writing(path) as write:
            write(mesh := (yield from self._meshed(context)))
        sides = " × ".join(f"{side:,.1f}" for side in np.ptp(mesh.points, axis=0))
        self.report({"INFO"}, f"Saved {path}: {sides} mm, {len(mesh.triangles):,} triangles")
        if note := loose_pieces(mesh):
            self.report({"WARNING"}, note)

    def _meshed(self, context: Context) -> Generator[float, None, meshes.ColoredMesh]:
        layer, obj = self.selected(context), context.view_layer.objects.active
        settings = {name: each.parse(getattr(self, name)) for name, each in PrintSettings.declared().items()}
        size, longest = settings["size"], longest_side(np.array(obj.bound_box))
        to_millimetres = np.array(obj.matrix_world)[:3, :3] * (context.scene.unit_settings.scale_length * 1000)
        if displacements.is_displaced(obj) and not layer.pattern.shape_node:
            wall = longest * (settings["wall"] / (size or millimetres(obj, context.scene)) or PLAQUE_BASE)
            mesh = yield from displacements.displaced(obj, context, wall, settings["triangles"])
            mesh = stretched(mesh, to_millimetres)
            return resized(mesh, size or longest_side(mesh.points))
        now, is_given = recipes.snapshot(layer.stack, obj), self.properties.is_property_set
        settings |= {
            "size": size or millimetres(obj, context.scene),
            "time": now.time,
            "aspect": now.aspect,
        }
        settings |= {"printable": self.printable} if is_given("printable") else {}
        mesh = yield from worker.run(
            printing, now.recipe, self.resolution if is_given("resolution") else None, settings
        )
        if not has_shape(now.recipe):
            return stretched(mesh, np.diag([np.sign(np.linalg.det(to_millimetres)) or 1, 1, 1]))
        mesh = stretched(mesh, to_millimetres * (longest / settings["size"]))
        return resized(mesh, size or longest_side(mesh.points))
