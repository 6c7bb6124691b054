"""The operators that import recipes, locations and palettes from files."""

import os
import textwrap
from typing import Any

import bpy
from bpy.props import EnumProperty, StringProperty

from ...errors import FractalError, InputError
from ...formats import locations, palettes, sources
from ...formats.frm.files import MissingFormulaError
from ...search.openings import opened
from ..bpy_types import Context, Event
from ..editing import auto_colors
from ..model import palettes as layer_palettes
from .add import Adder, add_as_saved
from .base import Result
from .context import layer_to_work_on

_SUFFIXES = (".json", *locations.SUFFIXES, *palettes.SUFFIXES)


# Blender keeps no reference to the strings of a dynamic enum, so they must outlive each call.
_entries: list[tuple[str, str, str]] = []


class _Importer(Adder):
    """An import that opens a file browser if a formula is missing. The browser's operator then makes the undo step."""

    def run(self: Any, context: Context) -> None:
        formulas = bpy.path.abspath(self.formulas) or None
        _import(self, context, bpy.path.abspath(self.filepath), self.entry or None, formulas)

    def fail(self: Any, error: Exception) -> Result:
        if not isinstance(error, MissingFormulaError) or self.formulas or not self.is_interactive:
            return super().fail(error)
        path, locate = bpy.path.abspath(self.filepath), bpy.ops.fractal.locate_formula  # type: ignore[attr-defined]
        locate("INVOKE_DEFAULT", source=path, entry=self.entry, wanted=str(error).removeprefix(f"{path}: "))
        return {"CANCELLED"}


class FRACTAL_OT_pick_entry(_Importer):
    """Pick one of the entries in a file"""

    bl_label = "Pick an Entry"
    bl_options = {"UNDO", "INTERNAL"}
    bl_property = "entry"
    is_interactive = True

    filepath: StringProperty(subtype="FILE_PATH")
    entry: EnumProperty(name="Entry", items=lambda _, __: _entries)
    formulas: StringProperty()

    def invoke(self, context: Context, event: Event) -> Result:
        context.window_manager.invoke_search_popup(self)
        return {"RUNNING_MODAL"}


class FRACTAL_OT_import_file(_Importer):
    """Import a recipe, a location, a Fractint formula or a palette. You can drop one on the viewport too"""

    bl_label = "Import"
    bl_options = {"UNDO"}

    filepath: StringProperty(name="File Path", subtype="FILE_PATH", options={"SKIP_SAVE"})
    entry: StringProperty(
        name="Entry", description="Which entry to import, if the file holds several", options={"SKIP_SAVE", "HIDDEN"}
    )
    formulas: StringProperty(
        name="Formulas", description="A file or folder that has a .par entry's formula", options={"SKIP_SAVE", "HIDDEN"}
    )
    filter_glob: StringProperty(default=";".join(f"*{suffix}" for suffix in _SUFFIXES), options={"HIDDEN"})

    def invoke(self, context: Context, event: Event) -> Result:
        if self.filepath:
            return self.execute(context)
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def execute(self, context: Context) -> Result:
        path = bpy.path.abspath(self.filepath)
        try:
            names = sources.entries(path) if self.is_interactive and not self.entry else []
        except FractalError as error:
            return self.fail(error)
        if len(names) < 2:
            return super().execute(context)
        _entries[:] = [(name, name, "") for name in names]
        bpy.ops.fractal.pick_entry("INVOKE_DEFAULT", filepath=path, formulas=self.formulas)  # type: ignore[attr-defined]
        return {"CANCELLED"}  # The picker makes the undo step.


class FRACTAL_OT_locate_formula(Adder):
    """Pick the file that has this entry's formula"""

    bl_label = "Use This Formula File"
    bl_options = {"UNDO", "INTERNAL"}
    is_interactive = True

    filepath: StringProperty(subtype="FILE_PATH", options={"SKIP_SAVE"})
    filter_glob: StringProperty(default="*.frm;*.par", options={"HIDDEN"})
    source: StringProperty(options={"HIDDEN"})
    entry: StringProperty(options={"HIDDEN"})
    wanted: StringProperty(options={"HIDDEN"})

    def invoke(self, context: Context, event: Event) -> Result:
        self.filepath = os.path.join(os.path.dirname(self.source), "")
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def draw(self, context: Context) -> None:
        for line in textwrap.wrap(self.wanted, 32):
            self.layout.label(text=line, translate=False)

    def run(self, context: Context) -> None:
        _import(self, context, self.source, self.entry or None, bpy.path.abspath(self.filepath))


def _import(operator: Adder, context: Context, path: str, entry: str | None, formulas: str | None) -> None:
    """Loads a palette into the selected layer, or adds any other file as a new stack."""
    notes: list[str] = []
    if os.path.splitext(path)[1].lower() in palettes.SUFFIXES:
        palette, layer = palettes.read(path, entry, notes).palette(notes), layer_to_work_on(context)
        if layer is None or not layer.pattern.definition.ramp:
            raise InputError("A palette needs a Fractal material or world that has one. Add a preset first.")
        if layer.stack.lock:
            raise InputError(f"'{layer.owner.name}' cannot take the palette. {layer.stack.lock}.")
        layer_palettes.write(layer, palette)
        operator.sync(layer.owner)
    else:
        recipe = sources.read_with_changes(os.path.abspath(path), entry, {}, notes, formulas)
        if is_a_location := locations.is_one(path):
            recipe = opened(recipe, locations.has_a_view(path))
        stack = add_as_saved(context, recipe)
        if is_a_location:
            auto_colors.request_fit(stack.layers[-1])
        operator.reveal(context, stack, recipe)
    if notes:
        operator.report({"WARNING"}, " ".join(notes))


class FRACTAL_FH_files(bpy.types.FileHandler):
    """Imports a file that is dropped on the viewport."""

    bl_label = "Fractal"
    bl_import_operator = FRACTAL_OT_import_file.bl_idname
    bl_file_extensions = ";".join(_SUFFIXES)

    @classmethod
    def poll_drop(cls, context: Context) -> bool:
        return context.area is not None and context.area.type == "VIEW_3D"
