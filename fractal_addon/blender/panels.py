"""The sidebar. Its rows come from the parameters' declarations, and edit the sockets themselves."""

from typing import Any

import bpy
import numpy as np

from ..backends.nodes.groups import ITERATIONS
from ..errors import InputError
from ..formats import recipes
from ..patterns.palette import Ramp, built_in_palettes
from ..patterns.parameters import Option, Pair, Parameter
from . import compat, objects
from .bake_operators import BakeSettings
from .group_node import KINDS, GroupNode
from .long_operator import Running
from .material import FractalMaterial
from .operator import active_material
from .properties import choice_label, option_property

_OPEN_SECTIONS = ("Shape", "Stars", "View", "Color")
_LAST_SECTIONS = ("Motion", "Mapping", "Surface")


class FRACTAL_MT_presets(bpy.types.Menu):
    """Pick a picture for the selected objects"""

    bl_label = "Add Material"

    def draw(self, context: Any) -> None:
        self.layout.operator_context = "INVOKE_DEFAULT"
        previous = None
        for name, recipe in recipes.presets().items():
            if previous not in (None, recipe.pattern) and not previous.endswith("_classic"):
                self.layout.separator()
            self.layout.operator("fractal.add_material", text=recipe.title).preset = name
            previous = recipe.pattern


class FRACTAL_MT_palettes(bpy.types.Menu):
    """Replace the ramp's colors with a ready-made palette"""

    bl_label = "Load Palette"

    def draw(self, context: Any) -> None:
        for name in built_in_palettes():
            self.layout.operator("fractal.set_palette", text=choice_label(name)).palette = name


class Sidebar(bpy.types.Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Fractal"


class FRACTAL_PT_main(Sidebar):
    bl_label = "Fractal"

    def draw(self, context: Any) -> None:
        row = self.layout.row()
        row.scale_y = 1.3
        row.menu("FRACTAL_MT_presets", icon="ADD")
        material = active_material(context)
        if material is None:
            hint = "Pick a preset above" if objects.targets(context) else "Select a mesh first"
            self.layout.label(text=hint, icon="INFO")
            return
        row = self.layout.row(align=True)
        row.template_ID(context.active_object, "active_material")
        if objects.has_covered_materials(context.active_object):
            row.operator("fractal.restore_materials", text="", icon="LOOP_BACK")
        if material.image:
            self.layout.row().prop(material.material, "fractal_show", expand=True)
            if material.shows_baked:
                self.layout.label(text="Edits show in Live", icon="INFO")


class Section(Sidebar):
    """The parameters that name this panel's label as their section."""

    @classmethod
    def rows(cls, context: Any) -> list[tuple[GroupNode, Parameter[Any]]]:
        material = active_material(context)
        rows = []
        for group in material.groups if material else ():
            options = group.options
            parameters = [each for each in group.kind.parameters().values() if each.section == cls.bl_label]
            rows += [(group, parameter) for parameter in parameters if parameter.matters(options)]
        return sorted(rows, key=lambda row: row[1].rank)

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(cls.rows(context))

    def draw(self, context: Any) -> None:
        material = active_material(context)
        assert material is not None
        self.layout.use_property_split = True
        column = self.layout.column()
        try:
            for group, parameter in self.rows(context):
                _draw_parameter(column, material, group, parameter)
            if self.bl_label == "View" and _outruns_float32(material.pattern):
                _note(column, "Too deep to draw live.", "Bake for a sharp picture.")
        except InputError:
            _note(column, "The node group was edited")


def _draw_parameter(layout: Any, material: FractalMaterial, group: GroupNode, parameter: Parameter[Any]) -> None:
    if isinstance(parameter, Ramp):
        if ramp := material.node("ramp"):
            column = layout.column()
            column.use_property_split = False
            column.menu("FRACTAL_MT_palettes", icon="COLOR")
            column.template_color_ramp(ramp, "color_ramp", expand=True)
            column.separator()
        return
    if isinstance(parameter, Option):
        layout.prop(group.node, option_property(group.kind_name, parameter.name))
        return
    socket = group.socket(parameter.name)
    if socket.is_linked:
        if parameter.name != "position":  # ours, from the object
            layout.label(text=f"{parameter.label} is linked", icon="NODETREE")
    elif isinstance(parameter, Pair):
        column = layout.column(align=True)
        column.prop(socket, "default_value", index=0, text=f"{parameter.label} {parameter.parts[0]}")
        column.prop(socket, "default_value", index=1, text=parameter.parts[1])
    else:
        layout.prop(socket, "default_value", text=parameter.label)
    if parameter.name == ITERATIONS:
        if group.unrolled and not compat.HAS_ZONES:
            layout.prop(group.node, "fractal_unrolled", text="Limit")
        if socket.default_value > (group.most_iterations or 0):
            _note(layout, f"Stops at {group.most_iterations} iterations")


def _outruns_float32(group: GroupNode) -> bool:
    """Whether neighbouring pixels of a 1000-pixel picture would get the same coordinates."""
    pattern: Any = group.kind(group.options)
    if any(group.socket(name).is_linked for name in ("center", "radius", "zoom")):
        return False
    values = {name: group.value(name) for name in ("center", "radius", "zoom")}
    return bool(pattern.spacing_in_ulps(values, 1000, np.finfo(np.float32).eps) < 1)


def _note(layout: Any, *lines: str) -> None:
    column = layout.box().column(align=True)
    for index, line in enumerate(lines):
        column.label(text=line, icon="BLANK1" if index else "INFO")


class FRACTAL_PT_bake(Sidebar):
    bl_label = "Bake"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return Running.steps is not None or active_material(context) is not None

    def draw(self, context: Any) -> None:
        layout, material = self.layout, active_material(context)
        if Running.steps is not None or material is None:
            layout.progress(factor=Running.share, text=f"{Running.share:.0%}  (Esc stops)")
            return
        layout.use_property_split, layout.use_property_decorate = True, False
        settings = material.material.fractal_bake
        size = layout.column(align=True)
        size.prop(settings, "width")
        size.prop(settings, "height")
        layout.prop(settings, "samples")
        layout.prop(settings, "file_format")
        main = layout.row()
        main.scale_y = 1.3
        files = layout.row(align=True)
        for button in (
            main.operator("fractal.bake", icon="RENDER_STILL"),
            files.operator("fractal.bake_to_file", text="To File..."),
        ):
            for name in BakeSettings.__annotations__:
                setattr(button, name, getattr(settings, name))
        files.operator("fractal.save_recipe", text="Recipe...")


def _sections() -> list[type]:
    declared = [parameter.section for kind in KINDS.values() for parameter in kind.parameters().values()]
    middle = [name for name in dict.fromkeys(declared) if name not in _OPEN_SECTIONS + _LAST_SECTIONS]
    return [
        type(
            f"FRACTAL_PT_{name.lower()}",
            (Section,),
            {"bl_label": name, "bl_options": set() if name in _OPEN_SECTIONS else {"DEFAULT_CLOSED"}},
        )
        for name in (*_OPEN_SECTIONS, *middle, *_LAST_SECTIONS)
    ]


CLASSES = [FRACTAL_MT_presets, FRACTAL_MT_palettes, FRACTAL_PT_main, *_sections(), FRACTAL_PT_bake]
