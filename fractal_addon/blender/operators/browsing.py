"""The gallery: swapping presets and palettes in, random variations, and the user's own presets."""

import contextlib
import dataclasses
import random
import re
from typing import Any

import bpy
from bpy.props import BoolProperty, IntProperty, StringProperty

from ...backends.nodes.groups import iteration_limit
from ...baker import bake_to_file
from ...color.palette import built_in_palettes
from ...errors import InputError, known_name
from ...formats import recipes
from ...formats.files import make_folder
from ...patterns.base import FLAT
from ...recipes.picture_finish import FINISHED_ON_BLACK
from ...recipes.recipe import Recipe
from ...search.colors import FITTED
from ...search.variations import ALWAYS_VARIED, vary
from ...surface.finishes import GLOWING
from .. import compat, library, user_files
from ..animation import keys, tracks
from ..bake import colors, counts, showing
from ..material import browsing, layers, ramps, reading, swapping, transforms
from ..material.building import BROUGHT_TRANSFORMS
from ..material.look import Look
from ..scene import solids
from .base import LookOperator, Operator, active_look, preset_property, settle_preset, show_change, write_palette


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

    preset: preset_property()

    def run(self, context: Any) -> None:
        look, recipe = swapping.browsed(self.look(context)), library.preset_named(self.preset)
        takes_its_finish = not look.is_overlay and len(look.layers) == 1
        glows = look.is_world or (recipe.glows if takes_its_finish else look.style in GLOWING)

        def prepare(layer: Look) -> None:
            colors.forget(layer.pattern)
            if library.is_ours(recipe):
                with contextlib.suppress(InputError):  # the user's nodes feed its view
                    settle_preset(layer)

        top = swapping.swap(look, library.suited(recipe, not glows, look.is_overlay), prepare)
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


class FRACTAL_OT_fit_colors(LookOperator):
    """Spread the palette over what the view shows. It sets Start, Density and Offset, unless they are animated"""

    bl_idname = "fractal.fit_colors"
    bl_label = "Fit Colors"

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        if reason := super().obstacle(context):
            return reason
        return None if colors.can_fit(cls.look(context).pattern) else "Only a fractal's palette can be fitted"

    def run(self, context: Any) -> None:
        look = self.look(context)
        reading.shape(look)  # it says why, if the view cannot be read
        look.pattern.upgrade()
        colors.note_given(look.pattern, FITTED)
        colors.mark_stale(look.pattern)
        show_change(look, self.is_interactive)


class FRACTAL_OT_randomize(LookOperator):
    """Try another shape, view, palette and style. What you have animated, and a style that you have set, stay"""

    bl_idname = "fractal.randomize"
    bl_label = "Randomize"

    seed: IntProperty(name="Seed", description="Picks the variation", min=0, options={"SKIP_SAVE"})

    def run(self, context: Any) -> None:
        if not self.properties.is_property_set("seed"):
            self.seed = random.randrange(100_000)
        look, recipe = self.look(context), self.active_layer(context)
        pattern = look.pattern
        was_following = showing.is_fractal(look) and counts.follows_zoom(pattern)
        if was_following:
            counts.give(pattern)
            recipe = recipe.replace(iterations=pattern.value("iterations"))
        kept = keys.taken_inputs(pattern) | (colors.set_by_user(pattern) - ALWAYS_VARIED)
        kept = kept - {"iterations"} if was_following else kept | {"iterations"}
        kept |= {"transforms"} if look.layers[1:] else set()  # they may be shared
        is_picture = not look.is_overlay and (look.is_world or look.style in GLOWING)
        changes = vary(recipe, self.seed, kept, is_picture, lambda each: iteration_limit(each, compat.HAS_ZONES))
        if recipe.palette and "palette" in changes:
            ramps.write(look, built_in_palettes()[changes.pop("palette")])
        options = {name: value for name, value in changes.items() if name in pattern.options}
        if options.pop("transforms", transforms.order_of(look)) != transforms.order_of(look):
            transforms.set_order(look, changes["transforms"])
            pattern.node[BROUGHT_TRANSFORMS] = " ".join(changes["transforms"])
        layers.set_options(look, pattern, **options)
        with solids.keeping_its_room(look):
            pattern.set_values(**{name: value for name, value in changes.items() if name in pattern.subject.inputs})
        if was_following:
            pattern.set_iterations(pattern.value("iterations"))
            counts.follow_zoom(pattern)
        colors.note_given(pattern, [*changes, *pattern.subject.transforms.inputs.keys() - kept])
        if showing.is_fractal(look):
            colors.take_as_model(pattern)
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
        look = self.look(context)
        recipe = dataclasses.replace(tracks.animated_recipe(context, look), title=self.name.strip())
        now = reading.snapshot(look, context.active_object)
        shown = reading.with_parts(look, None, now.recipe)
        make_folder(path.parent)
        framing: dict[str, Any] = {
            "size": (recipes.THUMBNAIL_SIDE,) * 2,
            "projection": FLAT,
            "finishing": FINISHED_ON_BLACK,
        }
        bake_to_file(shown, path.with_suffix(".png"), time=now.time, **framing)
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
