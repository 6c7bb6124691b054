"""What our operators share: a reason when they cannot run, and one message when they fail."""

from typing import Any

import bpy

from ..errors import FractalError
from .material import FractalMaterial


def active_material(context: Any) -> FractalMaterial | None:
    obj = context.active_object
    return FractalMaterial.of(obj.active_material) if obj else None


class Operator(bpy.types.Operator):
    bl_options = {"REGISTER", "UNDO"}

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        """Why it cannot run, for the tooltip."""
        return None

    def run(self, context: Any) -> None:
        raise NotImplementedError

    @classmethod
    def poll(cls, context: Any) -> bool:
        if reason := cls.obstacle(context):
            cls.poll_message_set(reason)
        return not reason

    def execute(self, context: Any) -> Any:
        try:
            self.run(context)
        except FractalError as error:
            return self.fail(error)
        return {"FINISHED"}

    def fail(self, error: Exception) -> Any:
        self.report({"ERROR"}, str(error))
        return {"CANCELLED"}


class MaterialOperator(Operator):
    """Works on the active object's Fractal material."""

    edits = True

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        material = active_material(context)
        if material is None:
            return "Select an object that has a Fractal material"
        if cls.edits and not material.material.is_editable:
            return "The material is linked from another file. Make it local first"
        return None

    @staticmethod
    def material(context: Any) -> FractalMaterial:
        material = active_material(context)
        assert material is not None
        return material
