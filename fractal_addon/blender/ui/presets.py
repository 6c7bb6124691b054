"""The Presets panel, and the gallery in the viewport's Add menu."""

import bpy

from ...surface.finishes import OVERLAY_STYLES, WorldOverlay
from .. import library
from ..bpy_types import Context, Layout
from ..model import effects
from ..operators.context import shows_world
from .rows import enabled_if
from .sections import Sidebar

_ICONS = {
    "material": "MATERIAL",
    "world": "WORLD",
    "solid": "MESH_ICOSPHERE",
    "volume": "VOLUME_DATA",
    "layer": "RENDERLAYERS",
}


def _add_button(layout: Layout, host: str, preset: str) -> None:
    layout.operator(f"fractal.add_{host}", text=f"Add {host.title()}", icon=_ICONS[host]).preset = preset  # type: ignore[arg-type]


class FRACTAL_PT_presets(Sidebar):
    bl_label = "Presets"

    @classmethod
    def poll(cls, context: Context) -> bool:
        effects.forget()  # Blender asks this panel first each time that it draws the sidebar.
        return True

    def draw(self, context: Context) -> None:
        manager, column = context.window_manager, self.layout.column(align=True)
        row, preset = column.row(align=True), manager.fractal_preset
        row.prop(manager, "fractal_search", text="", icon="VIEWZOOM", placeholder="Search")
        if not manager.fractal_search:
            row.prop(manager, "fractal_kind", text="")
        elif not library.items_matching(manager.fractal_search):
            column.label(text="No preset matches", icon="INFO")
            return
        split = column.split(factor=0.42, align=True)
        split.template_icon_view(manager, "fractal_thumbnail", show_labels=True, scale=3.6, scale_popup=5.5)
        buttons = split.column(align=True)
        buttons.prop(manager, "fractal_preset", text="", icon="NONE")
        adders = buttons.column(align=True)
        adders.scale_y = 1.3
        _add_button(
            adders,
            "world" if shows_world(context) and library.usual_host(preset) != "solid" else library.usual_host(preset),
            preset,
        )
        _add_button(adders, "layer", preset)


class FRACTAL_PT_more_ways(Sidebar):
    bl_label = "More Ways to Add"
    bl_parent_id, bl_options = FRACTAL_PT_presets.__name__, {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        manager, layout = context.window_manager, self.layout
        preset, grid = (
            manager.fractal_preset,
            layout.grid_flow(row_major=True, columns=2, even_columns=True, align=True),
        )
        may_add = {
            "material": True,
            "world": True,
            "solid": library.may_have_a_shape(preset),
            "volume": library.may_have_depth(preset),
        }
        for host, is_possible in may_add.items():
            _add_button(enabled_if(grid, is_possible), host, preset)
        column = layout.column(align=True)
        column.label(text="Add Layer as")
        row = column.row(align=True)
        for style in OVERLAY_STYLES:
            cell = enabled_if(row, style in WorldOverlay.style.among or not shows_world(context))
            button = cell.operator("fractal.add_layer", text=style.title())
            button.preset, button.style = preset, style.upper()
        column = layout.column(align=True)
        row = column.row(align=True)
        row.operator("fractal.import_file", text="Import...", icon="IMPORT")
        row.operator("fractal.save_preset", text="Save...", icon="ADD")
        if preset in library.own_presets():
            row.operator("fractal.delete_preset", text="", icon="TRASH")
        column.operator("fractal.add_assets", icon="ASSET_MANAGER")
        layout.prop(manager, "fractal_swaps")


def draw_gallery_menu(layout: Layout, operator: str) -> None:
    """Draws a column of presets for each kind. A click runs the operator with that preset."""
    layout.operator_context, row = "INVOKE_REGION_WIN", layout.row()
    for kind, items in library.items_by_kind().items():
        column = row.column()
        column.label(text=kind)
        for name, title, _, icon, _ in items:
            column.operator(operator, text=title, icon_value=icon, translate=False).preset = name


class FRACTAL_MT_add(bpy.types.Menu):
    """Add a preset: as a solid, as the world, or on the selected objects or a new plane"""

    bl_label = "Fractal"

    def draw(self, context: Context) -> None:
        draw_gallery_menu(self.layout, "fractal.add_preset")


def draw_in_add_menu(menu: bpy.types.Menu, context: Context) -> None:
    menu.layout.menu(FRACTAL_MT_add.__name__, icon="TEXTURE")


PANELS = [FRACTAL_PT_presets, FRACTAL_PT_more_ways]
