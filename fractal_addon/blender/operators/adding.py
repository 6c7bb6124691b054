"""New materials, worlds, volumes, solids, layers and nodes."""

import dataclasses
from typing import Any

import bpy
from bpy.props import EnumProperty

from ...baker import finish
from ...baker.solid.mesher import shape_layer
from ...errors import InputError
from ...patterns.base import VOLUME
from ...patterns.solid.shape import Shape
from ...recipes.layer import LayerRecipe
from ...recipes.recipe import Recipe
from ...surface.finishes import OVERLAY_STYLES, WorldOverlay
from .. import compat, library
from ..bake import colors, solid_meshes
from ..material import building, overlays, parts, projector_places, projectors
from ..material.look import Look
from ..scene import assigning, fitting, objects, slots, solids, texture_spaces, volumes
from .base import (
    Operator,
    edited_geometry,
    edited_tree,
    mode_obstacle,
    preset_property,
    settle_preset,
    show_change,
    shown_owner,
    shows_world,
)
from .browsing import take_back_the_click


def add_material(context: Any, recipe: Recipe, is_interactive: bool, needs_colors: bool = False) -> None:
    targets = assigning.receivers(context)
    look = building.new_material(
        library.suited(recipe, not recipe.glows), fitting.mapping_for(recipe, targets, context)
    )
    assigning.add(look.owner, targets, context)
    projectors.follow(look, targets[0], is_as_saved=True)
    projector_places.restore(look, targets[0], recipe)
    _reveal(context, look, "MATERIAL", is_interactive, library.is_ours(recipe), needs_colors)


def add_world(context: Any, recipe: Recipe, is_interactive: bool, needs_colors: bool = False) -> None:
    _check_scene(context.scene)
    look = building.new_world(recipe)
    objects.show_world(look.owner, context.scene)
    _reveal(context, look, "WORLD", is_interactive, library.is_ours(recipe), needs_colors)


def add_volume(context: Any, recipe: Recipe, is_interactive: bool) -> None:
    _check_scene(context.scene)
    layer = next((each for each in reversed(recipe.named_layers) if VOLUME in each.definition.spaces), None)
    if layer is None:
        raise InputError(f"'{recipe.title}' has no depth. Pick a nebula or a galaxy, such as 'cloud'.")
    look = building.new_volume(dataclasses.replace(recipe, layers=Recipe.alone(layer).layers))
    volumes.add(look.owner, layer, context)
    _reveal(context, look, "MATERIAL", is_interactive, library.is_ours(recipe))


def add_solid(context: Any, recipe: Recipe, is_interactive: bool) -> None:
    _check_scene(context.scene)
    layer = shape_layer(recipe)
    # Without OpenVDB this mesh is all that shows. In the interface, the watcher makes it finer.
    is_final = not (solids.IS_LIVE or is_interactive)
    mesh = finish(solid_meshes.meshed(recipe, solids.RESOLUTIONS["Render" if is_final else "Viewport"]))
    number = recipe.layers.index(layer)
    still = {name: keys for name, keys in layer.animation.items() if name not in layer.definition.part(Shape).inputs}
    stack = (*recipe.layers[:number], dataclasses.replace(layer, animation=still), *recipe.layers[number + 1 :])
    finished = {"style": "relief", **recipe.finish}
    look = building.new_material(dataclasses.replace(recipe, layers=stack, finish=finished), solids.MAPPING)
    obj = solids.add(look.layers[number], layer, mesh, context)
    solid_meshes.note_made(obj.data, solid_meshes.shape_state(look.layers[number]) * is_final)
    _reveal(context, look, "MATERIAL", is_interactive, library.is_ours(recipe))


def add_layer(context: Any, recipe: Recipe, is_world: bool, is_interactive: bool, style: str | None = None) -> None:
    style, obj = style or _usual_style(recipe, is_world), _surface(context)
    shown = library.suited(recipe, style != "glow" and not is_world, True, context.scene.world if is_world else None)
    if is_world:
        look = _on_world(context.scene, shown, style)
    else:
        mapping, material = fitting.mapping_for(recipe, [obj], context), obj.active_material
        if material is None:
            assigning.receivers(context)
            material = bpy.data.materials.new("Material")
            assigning.add(material, [obj], context)
        look = overlays.add(material, shown, style, mapping)
        texture_spaces.fit(obj, context)
        projectors.follow(look, obj, is_as_saved=True)
        projector_places.restore(look, obj, recipe)
    parts.restore(look, shown)
    _reveal(context, look, "WORLD" if is_world else "MATERIAL", is_interactive, library.is_ours(recipe))


def add_as_saved(context: Any, recipe: Recipe, is_interactive: bool, needs_colors: bool) -> None:
    """Adds a recipe as the kind of look that it was saved from. A plain picture goes where the sidebar is."""
    is_world = bool(recipe.world) or shows_world(context)
    if recipe.overlay and (recipe.world or (_surface(context) and not is_world)):
        add_layer(context, recipe, is_world, is_interactive)
    else:
        (add_world if is_world else add_material)(context, recipe, is_interactive, needs_colors)


def _usual_style(recipe: Recipe, is_world: bool) -> str:
    if (saved := recipe.overlay.get("style")) in (WorldOverlay.style.among if is_world else OVERLAY_STYLES):
        return str(saved)
    glows = recipe.glows or is_world or recipe.finish.get("glow", 0) > 1
    return "glow" if glows else "inlay" if "metal_color" in recipe.finish else "paint"


def _check_scene(scene: Any) -> None:
    if scene.override_library or not scene.is_editable:
        raise InputError("The scene is from another file, so what is added would not be saved. Make it local first.")


def _reveal(
    context: Any, look: Any, target: str, is_interactive: bool, is_preset: bool, needs_colors: bool = False
) -> None:
    if is_interactive or target == "MATERIAL":
        context.scene.fractal_target = target
    view = context.space_data
    if is_interactive and view and view.type == "VIEW_3D":  # or nothing would seem to happen
        if view.shading.type in ("SOLID", "WIREFRAME"):
            view.shading.type = "MATERIAL"
        if target == "WORLD":
            view.shading.use_scene_world = True
    for layer in look.layers if is_preset else ():
        settle_preset(layer)
    if needs_colors:
        colors.mark_stale(look.pattern)
    show_change(look, is_interactive)


class FRACTAL_OT_add_material(Operator):
    """Show a new Fractal material on the selected objects. Their own materials are kept"""

    bl_idname = "fractal.add_material"
    bl_label = "Add Fractal Material"

    preset: preset_property()

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        return None if objects.targets(context) else "Select a mesh to put the material on"

    def run(self, context: Any) -> None:
        recipe = library.preset_named(self.preset)
        take_back_the_click(context, recipe, is_for_world=False)
        add_material(context, recipe, self.is_interactive)


class FRACTAL_OT_add_world(Operator):
    """Give the scene a new Fractal world. Its old one is kept"""

    bl_idname = "fractal.add_world"
    bl_label = "Add Fractal World"

    preset: preset_property("nebula")

    def run(self, context: Any) -> None:
        recipe = library.preset_named(self.preset)
        take_back_the_click(context, recipe, is_for_world=True)
        add_world(context, recipe, self.is_interactive)


class FRACTAL_OT_add_volume(Operator):
    """Add a nebula or a galaxy that the camera can fly through, with stars in and around it"""

    bl_idname = "fractal.add_volume"
    bl_label = "Add Fractal Volume"

    preset: preset_property("cloud")

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        return mode_obstacle(context)

    def run(self, context: Any) -> None:
        recipe = library.preset_named(self.preset)
        take_back_the_click(context, recipe, is_for_world=False if shows_world(context) else None)
        add_volume(context, recipe, self.is_interactive)


class FRACTAL_OT_add_solid(Operator):
    """Add a fractal in three dimensions, as an object that follows its sliders"""

    bl_idname = "fractal.add_solid"
    bl_label = "Add Fractal Solid"

    preset: preset_property("mandelbulb")

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        return mode_obstacle(context)

    def run(self, context: Any) -> None:
        recipe = library.preset_named(self.preset)
        take_back_the_click(context, recipe, is_for_world=False if shows_world(context) else None)
        add_solid(context, recipe, self.is_interactive)


class FRACTAL_OT_add_layer(Operator):
    """Lay the preset over the active material, or the world. Outside its mask, that stays as it is"""

    bl_idname = "fractal.add_layer"
    bl_label = "Add Fractal Layer"

    preset: preset_property()
    style: EnumProperty(
        name="Style",
        items=[(name.upper(), name.title(), tip) for name, tip in OVERLAY_STYLES.items()],
        options={"SKIP_SAVE"},
    )

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return OVERLAY_STYLES[properties.style.lower()] if properties.is_property_set("style") else cls.__doc__ or ""

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        return None if _is_for_world(context) or _surface(context) else "Select an object, or choose World"

    def run(self, context: Any) -> None:
        recipe, is_world = library.preset_named(self.preset), _is_for_world(context)
        if not self.properties.is_property_set("style"):
            self.style = _usual_style(recipe, is_world).upper()
        take_back_the_click(context, recipe)
        add_layer(context, recipe, is_world, self.is_interactive, self.style.lower())


def _surface(context: Any) -> Any:
    obj = context.view_layer.objects.active
    return obj if obj and obj.type in objects.SURFACE_TYPES else None


def _is_for_world(context: Any) -> bool:
    """A script has no sidebar to switch, so with no object it gets the world."""
    return shows_world(context) or (context.area is None and not _surface(context))


def _on_world(scene: Any, recipe: Recipe, style: str) -> Look:
    if scene.world is None:
        _check_scene(scene)
    world = scene.world or bpy.data.worlds.new("World")
    look = overlays.add(world, recipe, style, {})
    if scene.world is None:
        scene.world = world
    return look


class _NodeAdder(Operator):
    preset: Any

    def layer(self) -> LayerRecipe:
        recipe = library.preset_named(self.preset)
        if len(recipe.layers) > 1:
            raise InputError(f"'{recipe.title}' has several layers, and a node holds one. Use Add Layer.")
        return library.suited(recipe, not recipe.glows).named_layers[0]

    def place(self, node: Any, context: Any) -> None:
        """It follows the pointer, as Blender's own do."""
        others = [each for each in node.id_data.nodes if each != node]
        for each in others:
            each.select = False
        left, lowest = (min((each.location[axis] for each in others), default=0) for axis in (0, 1))
        node.id_data.nodes.active, node.select, node.location = node, True, (left - 300, lowest)
        if self.is_interactive and _is_in_an_editor(context):
            node.location = context.space_data.cursor_location
            bpy.ops.node.translate_attach_remove_on_cancel("INVOKE_DEFAULT")

    def invoke(self, context: Any, event: Any) -> Any:
        if _is_in_an_editor(context) and context.region.type == "WINDOW":
            context.space_data.cursor_location_from_region(event.mouse_region_x, event.mouse_region_y)
        return self.execute(context)


def _is_in_an_editor(context: Any) -> bool:
    return bool(edited_tree(context) or edited_geometry(context))


class FRACTAL_OT_add_field(_NodeAdder):
    """Add the preset to Geometry Nodes, as one node that gives a color, a mask and a height"""

    bl_idname = "fractal.add_field"
    bl_label = "Add Fractal Field"

    preset: preset_property()

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        if (tree := _geometry_tree(context)) is None:
            return "Give the object a Geometry Nodes modifier first"
        return None if slots.is_local(tree) else "It is from another file"

    def run(self, context: Any) -> None:
        self.place(building.new_field(_geometry_tree(context), self.layer()).node, context)


def _geometry_tree(context: Any) -> Any:
    """A script has no editor, so it gets the active modifier's."""
    obj = context.view_layer.objects.active
    return edited_geometry(context) or getattr(obj and obj.modifiers.active, "node_group", None)


class FRACTAL_OT_add_node(_NodeAdder):
    """Add the preset as one node, which gives a color, a mask, a height and a normal"""

    bl_idname = "fractal.add_node"
    bl_label = "Add Fractal Node"

    preset: preset_property()

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        owner = shown_owner(context)
        if owner is None:
            return "Give the object a material first"
        return None if owner.is_editable and not owner.override_library else "It is from another file"

    def run(self, context: Any) -> None:
        layer, owner = self.layer(), shown_owner(context)
        if not isinstance(owner, bpy.types.NodeTree):
            compat.used_node_tree(owner)
        look = building.new_node(owner, layer)
        if library.is_ours(library.preset_named(self.preset)):
            settle_preset(look)
        show_change(look, self.is_interactive)
        self.place(look.pattern.node, context)


class FRACTAL_OT_restore_materials(Operator):
    """Bring back what the last Add Material displaced on the selected objects"""

    bl_idname = "fractal.restore_materials"
    bl_label = "Restore Materials"

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        return None if assigning.restorable(context) else "The mesh has no other material"

    def run(self, context: Any) -> None:
        assigning.restore(assigning.restorable(context))
