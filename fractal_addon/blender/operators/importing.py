"""Recipes, locations and palettes from files."""

import os
import textwrap
from typing import Any

import bpy
from bpy.props import EnumProperty, StringProperty

from ...errors import FractalError, InputError
from ...formats import locations, palettes, sources
from ...formats.frm.files import MissingFormulaError
from ...patterns.solid.fractals import SolidFractal
from ...search.openings import opened
from .adding import add_as_saved, add_solid, add_volume
from .base import Operator, look_to_work_on, mode_obstacle, write_palette

_SUFFIXES = (".json", *locations.SUFFIXES, *palettes.SUFFIXES)


# Blender keeps no reference to the strings of a dynamic enum, so they must outlive each call.
_entries: list[tuple[str, str, str]] = []


class _Importer(Operator):
    """Asks for a formula that it cannot find. That question makes the undo step."""

    def run(self: Any, context: Any) -> None:
        formulas = bpy.path.abspath(self.formulas) or None
        _import(self, context, bpy.path.abspath(self.filepath), self.entry or None, self.is_interactive, formulas)

    def fail(self: Any, error: Exception) -> Any:
        if not isinstance(error, MissingFormulaError) or self.formulas or not self.is_interactive:
            return super().fail(error)
        path, locate = bpy.path.abspath(self.filepath), bpy.ops.fractal.locate_formula  # type: ignore[attr-defined]
        locate("INVOKE_DEFAULT", source=path, entry=self.entry, wanted=str(error).removeprefix(f"{path}: "))
        return {"CANCELLED"}


class FRACTAL_OT_pick_entry(_Importer):
    """Pick one of the entries in a file"""

    bl_idname = "fractal.pick_entry"
    bl_label = "Pick an Entry"
    bl_options = {"UNDO", "INTERNAL"}
    bl_property = "entry"
    is_interactive = True

    filepath: StringProperty(subtype="FILE_PATH")
    entry: EnumProperty(name="Entry", items=lambda _, __: _entries)
    formulas: StringProperty()

    def invoke(self, context: Any, event: Any) -> Any:
        context.window_manager.invoke_search_popup(self)
        return {"RUNNING_MODAL"}


class FRACTAL_OT_import_file(_Importer):
    """Import a recipe, a location, a Fractint formula or a palette. You can drop one on the viewport too"""

    bl_idname = "fractal.import_file"
    bl_label = "Import"
    bl_options = {"UNDO"}

    filepath: StringProperty(name="File Path", subtype="FILE_PATH", options={"SKIP_SAVE"})
    entry: StringProperty(
        name="Entry", description="The entry of a file that holds several", options={"SKIP_SAVE", "HIDDEN"}
    )
    formulas: StringProperty(
        name="Formulas", description="A file or folder that has a .par entry's formula", options={"SKIP_SAVE", "HIDDEN"}
    )
    filter_glob: StringProperty(default=";".join(f"*{suffix}" for suffix in _SUFFIXES), options={"HIDDEN"})

    def invoke(self, context: Any, event: Any) -> Any:
        if self.filepath:
            return self.execute(context)
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def execute(self, context: Any) -> Any:
        path = bpy.path.abspath(self.filepath)
        try:
            names = sources.entries(path) if self.is_interactive and not self.entry else []
        except FractalError as error:
            return self.fail(error)
        if len(names) < 2:
            return super().execute(context)
        _entries[:] = [(name, name, "") for name in names]
        bpy.ops.fractal.pick_entry("INVOKE_DEFAULT", filepath=path, formulas=self.formulas)  # type: ignore[attr-defined]
        return {"CANCELLED"}  # the picker makes the undo step


class FRACTAL_OT_locate_formula(Operator):
    """Pick the file that has this entry's formula"""

    bl_idname = "fractal.locate_formula"
    bl_label = "Use This Formula File"
    bl_options = {"UNDO", "INTERNAL"}

    filepath: StringProperty(subtype="FILE_PATH", options={"SKIP_SAVE"})
    filter_glob: StringProperty(default="*.frm;*.par", options={"HIDDEN"})
    source: StringProperty(options={"HIDDEN"})
    entry: StringProperty(options={"HIDDEN"})
    wanted: StringProperty(options={"HIDDEN"})

    def invoke(self, context: Any, event: Any) -> Any:
        self.filepath = os.path.join(os.path.dirname(self.source), "")
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def draw(self, context: Any) -> None:
        for line in textwrap.wrap(self.wanted, 32):
            self.layout.label(text=line, translate=False)

    def run(self, context: Any) -> None:
        _import(self, context, self.source, self.entry or None, True, bpy.path.abspath(self.filepath))


def _import(
    operator: Any, context: Any, path: str, entry: str | None, is_interactive: bool, formulas: str | None
) -> None:
    notes: list[str] = []
    if os.path.splitext(path)[1].lower() in palettes.SUFFIXES:
        palette, look = palettes.read(path, entry, notes).palette(notes), look_to_work_on(context)
        if look is None or not look.pattern.subject.ramp:
            raise InputError("A palette needs a Fractal material or world that has one. Add a preset first.")
        if look.lock:
            raise InputError(f"'{look.owner.name}' cannot take the palette. {look.lock}.")
        write_palette(look, palette, is_interactive)
    else:
        recipe = sources.load_noting(os.path.abspath(path), entry, {}, notes, formulas)
        if is_a_location := locations.is_one(path):
            recipe = opened(recipe, locations.has_a_view(path))
        if recipe.definition.is_marched and (reason := mode_obstacle(context)):
            raise InputError(f"{reason}.")
        if isinstance(recipe.definition, SolidFractal) and recipe.definition.is_marched:
            add_solid(context, recipe, is_interactive)
        elif recipe.definition.is_marched:
            add_volume(context, recipe, is_interactive)
        else:
            add_as_saved(context, recipe, is_interactive, needs_colors=is_a_location)
    if notes:
        operator.report({"WARNING"}, " ".join(notes))


class FRACTAL_FH_files(bpy.types.FileHandler):
    bl_label = "Fractal"
    bl_import_operator = FRACTAL_OT_import_file.bl_idname
    bl_file_extensions = ";".join(_SUFFIXES)

    @classmethod
    def poll_drop(cls, context: Any) -> bool:
        return context.area is not None and context.area.type == "VIEW_3D"
