"""The gallery: swapping presets and palettes in, random variations, and the user's own presets."""

import contextlib
import dataclasses
import random
import re

import bpy
from bpy.props import BoolProperty, IntProperty, StringProperty

from ...backends.nodes.parts import live_iterations
from ...baker import Steps, bake_to_file
from ...color.palette import built_in_palettes
from ...errors import InputError, known_name
from ...formats import recipes as recipe_files
from ...formats.files import make_folder
from ...patterns.base import FLAT, SPHERE
from ...patterns.controls import FRAMING
from ...recipes.picture_finish import FINISHED_ON_BLACK
from ...recipes.recipe import Recipe
from ...search.colors import FITTED
from ...search.variations import ALWAYS_VARIED, vary
from ...surface.finishes import IN_FRONT
from ...surface.transforms import owner_of
from .. import compat, library, user_files
from ..animation import reactions, tracks, transitions
from ..bpy_types import Context, Event
from ..editing import auto_colors, auto_iterations, gallery, layers, presets, transforms
from ..model import palettes, recipes
from ..model.stack import Layer
from ..nodes.descriptions import drafting
from ..scene import solids
from .base import LayerOperator, Operator, Result, preset_property
from .context import active_layer
from .long_operator import LongOperator


def undo_gallery_click(operator: Operator, context: Context, recipe: Recipe, target: str | None = None) -> None:
    """Undoes a click in the gallery that only picked the preset that is now being added.

    With no `target`, only a single click is undone, as several mean that the user was browsing. With a `target`
    ("MATERIAL" or "WORLD"), the last click is undone only if it changed a layer on the other one.
    """
    layer = active_layer(context)
    layer = gallery.layer_to_swap(layer) if layer and not layer.stack.lock else None
    run = gallery.history_of(layer) if layer else None
    if not (layer and run and run.title == recipe.title and gallery.is_untouched(layer)):
        return
    if run.previous == run.origin if target is None else layer.host.target != target:
        operator.show_change(gallery.swap_back(layer, one_click=True).stack)


class FRACTAL_OT_swap_preset(LayerOperator):
    """Put this preset in place of the selected layer, where that lies"""

    preset: preset_property()

    def run(self, context: Context) -> None:
        layer, recipe = gallery.layer_to_swap(self.selected(context)), library.preset_named(self.preset)
        shown, staging = layer.host.suited(recipe), {}
        if presets.is_ours(recipe):
            lies_over_a_sky = layer.stack.style == IN_FRONT or (layer.blend and layer != layer.stack.layers[0])
            shown = presets.without_backdrop(shown) if lies_over_a_sky else shown
            is_alone = sum(each.definition.is_placeable for each in shown.layers) < 2
            staging = presets.staging_of(self.selected(context)) if is_alone and layer.space == SPHERE else {}

        def prepare(swapped: Layer) -> None:
            auto_colors.forget(swapped)
            if presets.is_ours(recipe):
                with contextlib.suppress(InputError):  # The user's nodes feed its view.
                    presets.settle(swapped, staging)

        # A built-in preset takes the place, the size and the growth that the user has given the layer.
        kept = (*FRAMING, "vary", "grow", "grow_from") if presets.is_ours(recipe) else ()
        with reactions.set_aside(layer):
            top = gallery.swap(layer, shown, prepare, kept)
        transitions.cancel_approach(layer)
        for each in (each for each in layer.stack.layers if layer.follows and each.company == top.company != ""):
            reactions.start(each)
        self.show_change(layer.stack)


class FRACTAL_OT_swap_back(LayerOperator):
    """Bring back the layer as it was before you browsed the gallery"""

    bl_label = "Back to Mine"

    @classmethod
    def layer_obstacle(cls, layer: Layer) -> str | None:
        return None if gallery.history_of(gallery.layer_to_swap(layer)) else "Nothing was swapped"

    def edit(self, layer: Layer) -> None:
        with reactions.set_aside(gallery.layer_to_swap(layer)):
            gallery.swap_back(layer)


class FRACTAL_OT_set_palette(LayerOperator):
    """Replace the colors of the ramp with this palette"""

    palette: StringProperty(name="Palette", description="The name of a palette")
    needs = "ramp", "It has no palette"

    def run(self, context: Context) -> None:
        layer = self.selected(context)
        palettes.write(layer, built_in_palettes()[known_name("palette", self.palette, built_in_palettes())])
        self.sync(layer.owner)


class FRACTAL_OT_fit_colors(LayerOperator):
    """Spread the palette over what the view shows. It sets Start, Density and Offset, unless they are animated"""

    needs = "fits_colors", "Only a fractal's palette can be fitted"

    def edit(self, layer: Layer) -> None:
        recipes.shape(layer)  # This raises if the view cannot be read.
        layer.pattern.upgrade()
        auto_colors.set_as_ours(layer.pattern, {}, also=FITTED)
        auto_colors.request_fit(layer)


class FRACTAL_OT_randomize(LayerOperator):
    """Try another shape, view, palette and style. What you have animated, and a style that you have set, stay"""

    seed: IntProperty(name="Seed", description="Picks the variation", min=0, options={"SKIP_SAVE"})

    def run(self, context: Context) -> None:
        if not self.properties.is_property_set("seed"):
            self.seed = random.randrange(100_000)
        layer, recipe = self.selected(context), self.selected_alone(context)
        pattern, stack = layer.pattern, layer.stack
        if was_following := auto_iterations.is_following(pattern):
            auto_iterations.set_as_ours(pattern)
            recipe = recipe.replace(iterations=pattern.value("iterations"))
        kept = pattern.taken_inputs | (auto_colors.set_by_user(pattern) - ALWAYS_VARIED)
        kept = kept - {"iterations"} if was_following else kept | {"iterations"}
        kept |= {"transforms"} if stack.layers[1:] or any(map(owner_of, pattern.taken_inputs)) else set()
        kept |= {"palette"} if palettes.has_users_keys(layer) else set()
        is_picture = stack.host.is_unlit_picture
        changes = vary(recipe, self.seed, kept, is_picture, lambda each: live_iterations(each, compat.HAS_ZONES))

        if recipe.palette and "palette" in changes:
            palettes.write(layer, built_in_palettes()[changes.pop("palette")])
        options = {name: value for name, value in changes.items() if name in pattern.options}
        with drafting():
            if options.pop("transforms", transforms.order_of(layer)) != transforms.order_of(layer):
                transforms.set_order(layer, changes["transforms"])
                layer.preset_transforms = list(changes["transforms"])
            layers.set_options(layer, pattern, **options)
        with solids.keeping_bounds(layer):
            pattern.set_values(**{name: value for name, value in changes.items() if name in pattern.definition.inputs})
        if was_following:
            pattern.set_iterations(pattern.value("iterations"))
            auto_iterations.start(pattern)
        auto_colors.set_as_ours(pattern, {}, also=[*changes, *pattern.definition.transforms.inputs.keys() - kept])
        if pattern.definition.has_view:
            auto_colors.take_as_model(layer)
        self.show_change(stack)


class FRACTAL_OT_save_preset(LongOperator):
    """Add the pattern to the gallery, for every file. It is kept even if the add-on is removed"""

    bl_options = set()
    edits = False

    name: StringProperty(name="Name", options={"SKIP_SAVE"})
    replace: BoolProperty(
        name="Replace", description="Replace a preset of yours that has this name", options={"SKIP_SAVE"}
    )

    def invoke(self, context: Context, event: Event) -> Result:
        self.name = self.selected(context).host.title
        return context.window_manager.invoke_props_dialog(self)

    def steps(self, context: Context) -> Steps:
        stem = re.sub(r"[^\w -]", "_", self.name.strip())[:60]
        if not stem:
            raise InputError("A preset needs a name.")
        path = user_files.presets() / f"{stem}.json"
        if path.exists() and not self.replace:
            raise InputError(f"You have a preset named '{stem}'. Choose another name, or tick Replace.")
        stack, obj = self.selected(context).stack, context.active_object
        shown, time = tracks.whole_recipe(stack, obj), recipes.snapshot(stack).time
        recipe = dataclasses.replace((yield from tracks.animated_recipe(stack, obj)), title=self.name.strip())
        make_folder(path.parent)
        thumbnail, size = path.with_suffix(".png"), (recipe_files.THUMBNAIL_SIDE,) * 2
        bake_to_file(shown, thumbnail, size=size, time=time, projection=FLAT, finishing=FINISHED_ON_BLACK)
        recipe_files.save(recipe, path)
        library.forget()
        library.choose(bpy.context, f"own:{stem}")


class FRACTAL_OT_delete_preset(Operator):
    """Delete this preset of yours from the gallery. It cannot be undone"""

    bl_options = set()

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        is_own = context.window_manager.fractal_preset in library.own_presets()
        return None if is_own else "Only your own presets can be deleted"

    def invoke(self, context: Context, event: Event) -> Result:
        return context.window_manager.invoke_confirm(self, event)

    def run(self, context: Context) -> None:
        path = library.own_presets()[context.window_manager.fractal_preset]
        library.choose(context, "julia")
        for file in (path, path.with_suffix(".png")):
            file.unlink(missing_ok=True)
        library.forget()
