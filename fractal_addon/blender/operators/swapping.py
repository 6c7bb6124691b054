"""Browsing the gallery on the selected layer."""

import contextlib
from typing import Any

import bpy
from bpy.props import StringProperty

from ...errors import InputError
from ...recipes.recipe import Recipe
from .. import library
from ..bake import counts, showing
from ..material import browsing, swapping
from .base import LookOperator, active_look, show_change


def take_back_the_click(context: Any, recipe: Recipe, is_for_world: bool | None = None) -> None:
    """Picking a preset and then adding it should not change the layer that happened to be selected.

    After several clicks the user was browsing that layer, unless they now add to the world and it is a material's, or
    the reverse.
    """
    look = active_look(context)
    look = swapping.browsed(look) if look and not look.lock else None
    run = look and browsing.run_of(look)
    if not (look and run and run.title == recipe.title and browsing.is_untouched(look)):
        return
    if run.previous == run.origin if is_for_world is None else look.is_world != is_for_world:
        show_change(swapping.swap_back(look, one_click=True), not bpy.app.background)


class FRACTAL_OT_swap_preset(LookOperator):
    """Put this preset in place of the selected layer, where that lies"""

    bl_idname = "fractal.swap_preset"
    bl_label = "Swap Preset"

    preset: StringProperty(name="Preset", description="A preset's name or a recipe file", default="julia")

    def run(self, context: Any) -> None:
        look, recipe = swapping.browsed(self.look(context)), library.preset_named(self.preset)
        takes_its_finish = not look.is_overlay and len(look.layers) == 1
        glows = look.is_world or (recipe.glows if takes_its_finish else look.style in ("emissive", "glow"))
        top = swapping.swap(look, library.suited(recipe, not glows, look.is_overlay))
        if showing.is_fractal(look) and library.is_ours(recipe):
            with contextlib.suppress(InputError):  # the user's nodes feed its view
                counts.follow_zoom(look.pattern)
        show_change(top, self.is_interactive)


class FRACTAL_OT_swap_back(LookOperator):
    """Bring back the layer as it was before you browsed the gallery"""

    bl_idname = "fractal.swap_back"
    bl_label = "Back to Mine"

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        if reason := super().obstacle(context):
            return reason
        return None if browsing.run_of(swapping.browsed(cls.look(context))) else "Nothing was swapped"

    def run(self, context: Any) -> None:
        show_change(swapping.swap_back(self.look(context)), self.is_interactive)
