"""The gallery: swapping presets and palettes in, random variations, and the user's own presets."""

import contextlib
import dataclasses
import random
import re
from typing import Any

import bpy
from bpy.props import BoolProperty, IntProperty, StringProperty

from ...baker import bake_to_file
from ...color.palette import built_in_palettes
from ...errors import InputError, known_name
from ...formats import recipes
from ...formats.files import make_folder
from ...recipes.recipe import Recipe
from ...search.variations import vary
from .. import library, user_files
from ..animation import keys
from ..bake import counts, showing
from ..material import browsing, layers, ramps, reading, swapping
from .base import LookOperator, Operator, active_look, show_change, write_palette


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


class FRACTAL_OT_set_palette(LookOperator):
    """Replace the colors of the ramp with this palette"""

    bl_idname = "fractal.set_palette"
    bl_label = "Set Palette"

    palette: StringProperty(name="Palette", description="The name of a palette")

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        return super().obstacle(context) or (None if cls.look(context).pattern.subject.ramp else "It has no palette")

    def run(self, context: Any) -> None:
        palette = built_in_palettes()[known_name("palette", self.palette, built_in_palettes())]
        write_palette(self.look(context), palette, self.is_interactive)


class FRACTAL_OT_randomize(LookOperator):
    """Try another shape, view and palette. Animated values, and a palette of your own, stay as they are"""

    bl_idname = "fractal.randomize"
    bl_label = "Randomize"

    seed: IntProperty(name="Seed", description="Picks the variation", min=0, options={"SKIP_SAVE"})

    def run(self, context: Any) -> None:
        if not self.properties.is_property_set("seed"):
            self.seed = random.randrange(100_000)
        look, recipe = self.look(context), self.active_layer(context)
        pattern, most = look.pattern, look.pattern.most_iterations
        was_following = showing.is_fractal(look) and counts.follows_zoom(pattern)
        if was_following:
            counts.give(pattern)
            recipe = recipe.replace(iterations=pattern.value("iterations"))
        if most and recipe.most_steps > most:  # the variation is judged as a shader draws it, which is quick
            recipe = recipe.replace(iterations=most, iterations_per_zoom=0)
        changes = vary(recipe, self.seed, kept=keys.animated_inputs(pattern))
        if recipe.palette and "palette" in changes:
            ramps.write(look, built_in_palettes()[changes.pop("palette")])
        layers.set_options(look, pattern, **{name: value for name, value in changes.items() if name in pattern.options})
        pattern.set_values(**{name: value for name, value in changes.items() if name in pattern.inputs})
        if was_following:
            counts.follow_zoom(pattern)
        show_change(look, self.is_interactive)


class FRACTAL_OT_save_preset(LookOperator):
    """Add the pattern to the gallery, for every file. It is kept even if the add-on is removed"""

    bl_idname = "fractal.save_preset"
    bl_label = "Save Preset"
    bl_options = set()
    edits = False

    name: StringProperty(name="Name", options={"SKIP_SAVE"})
    replace: BoolProperty(
        name="Replace", description="Replace a preset of yours that has this name", options={"SKIP_SAVE"}
    )

    def invoke(self, context: Any, event: Any) -> Any:
        self.name = self.look(context).title
        return context.window_manager.invoke_props_dialog(self)

    def run(self, context: Any) -> None:
        stem = re.sub(r"[^\w -]", "_", self.name.strip())[:60]
        if not stem:
            raise InputError("A preset needs a name.")
        path = user_files.presets() / f"{stem}.json"
        if path.exists() and not self.replace:
            raise InputError(f"You have a preset named '{stem}'. Choose another name, or tick Replace.")
        recipe = dataclasses.replace(self.snapshot(context).recipe, title=self.name.strip())
        recipe = recipe.replace(**reading.material_parts(self.look(context)))
        make_folder(path.parent)
        bake_to_file(recipe, path.with_suffix(".png"), size=(recipes.THUMBNAIL_SIDE,) * 2)
        recipes.save(recipe, path)
        library.forget()
        library.choose(context, f"own:{stem}")


class FRACTAL_OT_delete_preset(Operator):
    """Delete this preset of yours from the gallery. It cannot be undone"""

    bl_idname = "fractal.delete_preset"
    bl_label = "Delete Preset"
    bl_options = set()

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        return (
            None
            if context.window_manager.fractal_preset in library.own_presets()
            else "Only your own presets can be deleted"
        )

    def invoke(self, context: Any, event: Any) -> Any:
        return context.window_manager.invoke_confirm(self, event)

    def run(self, context: Any) -> None:
        path = library.own_presets()[context.window_manager.fractal_preset]
        library.choose(context, "julia")
        for file in (path, path.with_suffix(".png")):
            file.unlink(missing_ok=True)
        library.forget()
