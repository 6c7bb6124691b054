"""The Add Card operator, which makes a scene that renders the flat picture."""

import dataclasses

from bpy.props import StringProperty

from ...errors import InputError
from ...recipes.recipe import Recipe
from .. import library
from ..animation import copies
from ..bpy_types import Context
from ..editing import presets
from ..hosts.surface import SurfaceHost
from ..model import recipes
from ..model.stack import Stack
from ..scene import cards, sounds
from .base import Operator, mode_obstacle
from .context import layer_to_work_on, show_in_viewport


class FRACTAL_OT_add_card(Operator):
    """Open a new scene in which a copy of the pattern fills the camera, so that it renders just as it bakes"""

    bl_label = "Add Fractal Card"
    bl_options = {"UNDO"}

    preset: StringProperty(
        name="Preset",
        description="A preset's name or a recipe file, to use instead of the sidebar's pattern",
        options={"SKIP_SAVE"},
    )

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        return mode_obstacle(context)  # In another mode it could not be undone.

    def run(self, context: Context) -> None:
        window = context.window or next(iter(context.window_manager.windows), None)
        if window is None:
            raise InputError("There is no window to show a new scene in.")
        source = None if self.preset else layer_to_work_on(context)
        if source:
            recipe = _recipe_of(source.stack, context)
        else:
            recipe = library.preset_named(self.preset or context.window_manager.fractal_preset)
        name = f"{recipe.title} Card"
        stack = SurfaceHost.build_card(dataclasses.replace(recipe, title=name))
        if source:
            copies.copy_animation(source.stack, stack)
        for layer in stack.layers if presets.is_ours(recipe) else ():
            presets.settle(layer)

        model = context.scene
        scene = window.scene = cards.plain_scene(name, model)
        for setting in ("fractal_bpm", "fractal_bars", "fractal_is_bpm_typed"):
            setattr(scene, setting, getattr(model, setting))
        if source:
            sounds.copy_strips(model, scene)
        stack.owner.fractal.sequence_size = min(scene.render.resolution_x, scene.render.resolution_y)
        card = cards.add_card(scene, stack.owner)
        cards.add_camera(scene)
        window.view_layer.objects.active = card
        card.select_set(True, view_layer=window.view_layer)
        # The area is left out, as a Shader Editor still shows the earlier material.
        with context.temp_override(window=window, area=None, region=None, scene=scene, view_layer=window.view_layer):
            context.evaluated_depsgraph_get()  # Without this, Blender 4 would not write the drivers' values.
            scene.frame_set(scene.frame_current)
            self.show_change(stack)
        if self.is_interactive and getattr(context.space_data, "type", "") == "VIEW_3D":
            context.space_data.region_3d.view_perspective = "CAMERA"
            show_in_viewport(context)


def _recipe_of(stack: Stack, context: Context) -> Recipe:
    context.view_layer.update()
    copies.check(stack)
    recipe, (first, *others) = recipes.finished(stack, context.view_layer.objects.active).recipe, stack.layers
    # A single layer may be opaque now and fade at other frames. A key on its opacity makes the copy keep its blend.
    is_fading = first.blend and first.blend.animated_inputs and not others
    return recipe.animate(opacity=[(0, recipe.parameters["opacity"])]) if is_fading else recipe
