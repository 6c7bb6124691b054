"""Adding materials and changing their palettes."""

from typing import Any

from bpy.props import StringProperty

from ..errors import InputError, known_name
from ..formats import recipes
from ..patterns.palette import built_in_palettes
from . import objects, ramps
from .material import FractalMaterial
from .operator import MaterialOperator, Operator


class FRACTAL_OT_add_material(Operator):
    """Show a new Fractal material on the selected objects. Their own materials are kept"""

    bl_idname = "fractal.add_material"
    bl_label = "Add Fractal Material"

    preset: StringProperty(name="Preset", description="A preset's name or a recipe file", default="julia")

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        recipe = recipes.presets().get(properties.preset)
        return recipe.description if recipe else ""

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        return None if objects.targets(context) else "Select a mesh to put the material on"

    def invoke(self, context: Any, event: Any) -> Any:
        result = self.execute(context)
        view = context.space_data
        if "FINISHED" in result and view and view.type == "VIEW_3D" and view.shading.type in ("SOLID", "WIREFRAME"):
            view.shading.type = "MATERIAL"  # or nothing would seem to happen
        return result

    def run(self, context: Any) -> None:
        recipe = recipes.load(self.preset)
        targets = objects.targets(context)
        for obj in targets:
            if not obj.material_slots and not obj.data.is_editable:
                raise InputError(f"'{obj.name}' has a linked mesh with no material slot. Make the mesh local first.")
        context.view_layer.update()
        material = FractalMaterial.create(recipe, **objects.fitted_mapping(targets))
        for obj in targets:
            objects.show(material.material, obj)


class FRACTAL_OT_restore_materials(Operator):
    """Show the mesh's own materials again, in place of the one laid over them"""

    bl_idname = "fractal.restore_materials"
    bl_label = "Restore Own Materials"

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        obj = context.active_object
        return None if obj and objects.has_covered_materials(obj) else "The mesh has no other material"

    def run(self, context: Any) -> None:
        objects.uncover(context.active_object)


class FRACTAL_OT_set_palette(MaterialOperator):
    """Replace the colors of the ramp with this palette"""

    bl_idname = "fractal.set_palette"
    bl_label = "Set Palette"

    palette: StringProperty(name="Palette", description="The name of a palette")

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        return super().obstacle(context) or (None if cls.material(context).node("ramp") else "It has no palette")

    def run(self, context: Any) -> None:
        palette = built_in_palettes()[known_name("palette", self.palette, built_in_palettes())]
        ramps.write(self.material(context).node("ramp").color_ramp, palette)
