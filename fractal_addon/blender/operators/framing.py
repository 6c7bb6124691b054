"""Add Card."""

import dataclasses
from typing import Any

from bpy.props import StringProperty

from ...errors import InputError
from ...recipes.recipe import Recipe
from .. import library
from ..animation import drivers, keys
from ..animation.copying import copy_animation
from ..material import building, reading
from ..material.look import Look
from ..scene import cards
from .base import Operator, look_to_work_on, mode_obstacle, settle_preset, show_change


class FRACTAL_OT_add_card(Operator):
    """Open a new scene in which a copy of the pattern fills the camera, so that it renders just as it bakes"""

    bl_idname = "fractal.add_card"
    bl_label = "Add Fractal Card"
    bl_options = {"UNDO"}

    preset: StringProperty(
        name="Preset",
        description="A preset's name or a recipe file, in place of the sidebar's pattern",
        options={"SKIP_SAVE"},
    )

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        return mode_obstacle(context)  # or it could not be undone

    def run(self, context: Any) -> None:
        window = context.window or next(iter(context.window_manager.windows), None)
        if window is None:
            raise InputError("There is no window to show a new scene in.")
        source = None if self.preset else look_to_work_on(context)
        if source:
            recipe = _picture_of(source, context)
        else:
            recipe = library.preset_named(self.preset or context.window_manager.fractal_preset)
        name = f"{recipe.title} Card"
        look = _flat_material(dataclasses.replace(recipe, title=name))
        if source:
            copy_animation(source, look)
        for layer in look.layers if library.is_ours(recipe) else ():
            settle_preset(layer)

        scene = window.scene = cards.plain_scene(name, context.scene)
        look.owner.fractal.sequence_size = min(scene.render.resolution_x, scene.render.resolution_y)
        card = cards.add_card(scene, look.owner)
        cards.add_camera(scene)
        window.view_layer.objects.active = card
        card.select_set(True, view_layer=window.view_layer)
        # With no area, as a Shader Editor still shows the earlier material.
        with context.temp_override(window=window, area=None, region=None, scene=scene, view_layer=window.view_layer):
            context.evaluated_depsgraph_get()  # or Blender 4 would not write the drivers' values to the sockets
            scene.frame_set(scene.frame_current)
            show_change(look, self.is_interactive)
        view = context.space_data
        if self.is_interactive and view and view.type == "VIEW_3D":
            view.region_3d.view_perspective = "CAMERA"
            if view.shading.type in ("SOLID", "WIREFRAME"):
                view.shading.type = "MATERIAL"


def _picture_of(look: Look, context: Any) -> Recipe:
    context.view_layer.update()
    recipe = reading.finished(look, context.view_layer.objects.active).recipe
    # A key keeps the blend of a lone layer that only fades at other frames.
    fading = look.blend and keys.animated_inputs(look.blend) and len(recipe.layers) == 1
    return recipe.animate(opacity=[(0, recipe.parameters["opacity"])]) if fading else recipe


def _flat_material(recipe: Recipe) -> Look:
    look = building.new_card_material(recipe)
    assert look.mapping is not None
    drivers.drive_screen_aspect(look.mapping.socket("aspect"))
    for link in look.mapping.output("position").links:  # stars stay as they were on their object
        look.tree.links.remove(link)
    if cycles := getattr(look.owner, "cycles", None):
        cycles.emission_sampling = "NONE"  # there is nothing for it to light
    return look
