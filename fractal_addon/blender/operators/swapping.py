"""Browsing the gallery on the selected layer."""

from typing import Any

from bpy.props import StringProperty

from ...recipes.recipe import Recipe
from .. import library
from ..bake import counts, showing
from ..material import swapping
from ..material.look import Look
from .base import LookOperator, active_look, show_change


def _swap(look: Look, recipe: Recipe, is_preset: bool, is_interactive: bool) -> None:
    top = swapping.swap(look, recipe)
    if showing.is_fractal(look) and is_preset:
        counts.follow_zoom(look.pattern)
    show_change(top, is_interactive)


def take_back_the_click(context: Any, recipe: Recipe, is_for_world: bool) -> None:
    """A preset that was picked for the world was not meant for the material too, nor the reverse."""
    look = active_look(context)
    if look and look.is_world != is_for_world and (before := swapping.just_displaced(look, recipe.title)):
        _swap(look, before, False, True)
        swapping.forget_displaced(look)


class FRACTAL_OT_swap_preset(LookOperator):
    """Put this preset in place of the selected layer, where that lies"""

    bl_idname = "fractal.swap_preset"
    bl_label = "Swap Preset"

    preset: StringProperty(name="Preset", description="A preset's name or a recipe file", default="julia")

    def run(self, context: Any) -> None:
        look, recipe = self.look(context), library.preset_named(self.preset)
        is_lit = not look.is_world and (look.style != "glow" if look.is_overlay else not recipe.glows)
        is_lit = is_lit if len(look.layers) == 1 else look.style not in ("emissive", "glow")
        _swap(look, library.suited(recipe, is_lit), library.is_ours(recipe), self.is_interactive)


class FRACTAL_OT_swap_back(LookOperator):
    """Bring back the layer as it was before you browsed the gallery"""

    bl_idname = "fractal.swap_back"
    bl_label = "Back to Mine"

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        return super().obstacle(context) or (
            None if swapping.has_displaced(cls.look(context)) else "Nothing was swapped"
        )

    def run(self, context: Any) -> None:
        look = self.look(context)
        recipe = swapping.displaced(look)
        assert recipe is not None
        _swap(look, recipe, False, self.is_interactive)
        swapping.forget_displaced(look)
