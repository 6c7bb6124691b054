"""New materials, worlds, volumes, solids, layers and nodes."""

from typing import Any

import bpy
from bpy.props import EnumProperty

from ...baker import finish
from ...baker.solid.mesher import shape_layer
from ...errors import InputError
from ...patterns.base import VOLUME
from ...recipes.layer import LayerRecipe
from ...recipes.recipe import Recipe
from ...surface.finishes import IN_FRONT, OVERLAY_STYLES, WorldOverlay
from .. import compat, library
from ..bpy_types import Context, Event, Material, Node, Object, Scene, Struct, Tree
from ..cache import solid_meshes
from ..data.blocks import can_edit, is_local
from ..editing import builder, guests, presets, projectors
from ..hosts import node, overlay
from ..hosts.solid import SolidHost
from ..hosts.surface import SurfaceHost
from ..hosts.volume import VolumeHost
from ..hosts.world import WorldHost
from ..model.stack import Stack
from ..scene import assignments, mapping_fit, objects, slots, solids, texture_spaces, volumes
from .base import Operator, Result, mode_obstacle, preset_property
from .context import edited_geometry, edited_tree, show_in_viewport, shown_owner, shows_world
from .gallery import undo_gallery_click


def add_material(context: Context, recipe: Recipe) -> Stack:
    targets = assignments.receivers(context)
    mapping = mapping_fit.mapping_for(recipe, targets, context)
    shown = presets.on_a_ball(recipe) if mapping["coordinates"] == "sphere" else recipe
    stack = SurfaceHost.build(presets.suited(shown, not shown.glows), mapping)
    assignments.add(stack.owner, targets, context)
    _place_projector(stack, targets[0], recipe)
    if "coordinates" not in recipe.mapping:
        guests.adopt(stack, targets)
    return stack


def add_world(context: Context, recipe: Recipe) -> Stack:
    _check_scene_is_local(context.scene)
    stack = WorldHost.build(recipe)
    objects.show_world(stack.owner, context.scene)
    return stack


def add_volume(context: Context, recipe: Recipe) -> Stack:
    _check_scene_is_local(context.scene)
    layer = next((each for each in reversed(recipe.named_layers) if VOLUME in each.definition.spaces), None)
    if layer is None:
        raise InputError(f"'{recipe.title}' has no depth. Pick a nebula or a galaxy, such as 'cloud'.")
    stack = VolumeHost.build(recipe, layer)
    volumes.add(stack.owner, layer, context)
    return stack


def add_solid(context: Context, recipe: Recipe) -> Stack:
    """Adds a live solid. Its own mesh is coarse, and a sync makes it finer if this Blender has no OpenVDB."""
    _check_scene_is_local(context.scene)
    shaped, resolution = shape_layer(recipe), solids.RESOLUTIONS["Viewport"]
    mesh = finish(solid_meshes.meshed(recipe, resolution))
    stack = SolidHost.build_for_shape(recipe, shaped)
    layer = stack.layers[recipe.layers.index(shaped)]
    obj, layer.looks_from_camera = solids.add(layer, shaped, mesh, context), True
    solid_meshes.cache_for(layer, resolution).store(obj.data)
    return stack


def add_layer(context: Context, recipe: Recipe, is_world: bool, style: str | None = None) -> list[Stack]:
    """Adds the recipe as an overlay on the world, or on each selected object's material. Returns the new stacks.

    A missing world is made first, and so is one material for the objects that have none.
    """
    style, scene = style or _usual_style(recipe, is_world), context.scene
    shown = presets.suited(recipe, style != "glow" and not is_world, True, scene.world if is_world else None)
    shown = presets.bevelled(shown, style) if presets.is_ours(recipe) else shown
    if is_world:
        shown = presets.without_backdrop(shown) if style == IN_FRONT and presets.is_ours(recipe) else shown
        if scene.world is None:
            _check_scene_is_local(scene)
        stacks = [overlay.add(scene.world or bpy.data.worlds.new("World"), shown, style, {})]
        if scene.world is None:
            scene.world = stacks[0].owner
    else:
        users: dict[Material, list[Object]] = {}
        for obj in dict.fromkeys(filter(None, (_active_surface(context), *objects.targets(context)))):
            users.setdefault(obj.active_material, []).append(obj)
        for material in filter(None, users):
            overlay.check(material, shown, style)
        slots.check_can_assign(users.get(None, ()))
        stacks = [_lay_on(material, each, shown, style, context) for material, each in users.items()]
    for stack in stacks:
        builder.restore_parts(stack, shown)
    return stacks


def _lay_on(material: Material, users: list[Object], recipe: Recipe, style: str, context: Context) -> Stack:
    """Adds an overlay to a material, or to a new one, and fits it to the selected objects that show it."""
    mapping = mapping_fit.mapping_for(recipe, users, context)
    if material is None:
        material = bpy.data.materials.new("Material")
        assignments.add(material, users, context)
    stack = overlay.add(material, recipe, style, mapping)
    for obj in users:
        texture_spaces.fit(obj, context)
    _place_projector(stack, users[0], recipe)
    if "coordinates" not in recipe.mapping:
        guests.adopt(stack, users)
        guests.follow(mapping_fit.users_of(material, context))
    return stack


def add_as_saved(context: Context, recipe: Recipe) -> Stack:
    """Adds a recipe on the kind of host that it was saved from. A plain picture goes where the sidebar is."""
    is_world = bool(recipe.world) or shows_world(context)
    if recipe.definition.is_marched:
        if reason := mode_obstacle(context):
            raise InputError(f"{reason}.")
        return (add_solid if recipe.definition.has_shape else add_volume)(context, recipe)
    if recipe.overlay and (recipe.world or (_active_surface(context) and not is_world)):
        return add_layer(context, recipe, is_world)[0]
    return (add_world if is_world else add_material)(context, recipe)


def _place_projector(stack: Stack, obj: Object, recipe: Recipe) -> None:
    projectors.follow(stack.layers[-1], obj, is_as_saved=True)
    projectors.set_place(stack, obj, recipe)


def _usual_style(recipe: Recipe, is_world: bool) -> str:
    if (saved := recipe.overlay.get("style")) in (WorldOverlay.style.among if is_world else OVERLAY_STYLES):
        return str(saved)
    if is_world and recipe.parameters["blend"] == IN_FRONT:
        return IN_FRONT
    glows = recipe.glows or is_world or recipe.finish.get("glow", 0) > 1
    return "glow" if glows else "inlay" if "metal_color" in recipe.finish else "paint"


def _sky_for_subjects(scene: Scene) -> Stack | None:
    """Returns the world's top stack if planets, suns and nebulae can join it, and so share their order and light."""
    for top in Stack.all_in(scene.world)[-1:]:
        is_whole = top.finish and not (top.host.is_overlay or top.is_cut_out or top.shows_baked)
        if (is_whole or top.style == IN_FRONT) and not top.lock:
            return top
    return None


def _check_scene_is_local(scene: Scene) -> None:
    if not is_local(scene):
        raise InputError("The scene is from another file, so what is added would not be saved. Make it local first.")


def _active_surface(context: Context) -> Object:
    """Returns the active object if it can show a material, and otherwise None."""
    obj = context.view_layer.objects.active
    return obj if obj and obj.type in objects.SURFACE_TYPES else None


def _is_for_world(context: Context) -> bool:
    """Tells whether Add Layer goes on the world. A script has no sidebar to switch, so with no object it does."""
    return shows_world(context) or (context.area is None and not _active_surface(context))


class Adder(Operator):
    """An operator that adds a stack."""

    def reveal(self, context: Context, stack: Stack, recipe: Recipe | None) -> None:
        """Turns the sidebar and the viewport to a stack, and syncs it. `recipe` is given if the stack is new."""
        target = stack.host.target
        if self.is_interactive or target == "MATERIAL":
            context.scene.fractal_target = target
        if self.is_interactive:
            show_in_viewport(context)
            if target == "WORLD" and getattr(context.space_data, "type", "") == "VIEW_3D":
                context.space_data.shading.use_scene_world = True
        for layer in stack.layers if recipe and presets.is_ours(recipe) else ():
            presets.settle(layer)
        self.show_change(stack)


class _PresetAdder(Adder):
    """An operator that passes its preset to the function `add`."""

    preset: Any
    add: Any
    target: str | None = None  # where the stack goes, if it replaces the material or the world that is there

    def run(self, context: Context) -> None:
        recipe = library.preset_named(self.preset)
        undo_gallery_click(self, context, recipe, self.target or ("MATERIAL" if shows_world(context) else None))
        self.reveal(context, self.add(context, recipe), recipe)


class FRACTAL_OT_add_material(_PresetAdder):
    """Show a new Fractal material on the selected objects. Their own materials are kept"""

    bl_label = "Add Fractal Material"
    preset: preset_property()
    add, target = staticmethod(add_material), "MATERIAL"

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        return None if objects.targets(context) else "Select a mesh to put the material on"


class FRACTAL_OT_add_world(_PresetAdder):
    """Give the scene a new Fractal world. Its old one is kept"""

    bl_label = "Add Fractal World"
    preset: preset_property("nebula")
    add, target = staticmethod(add_world), "WORLD"


class FRACTAL_OT_add_volume(_PresetAdder):
    """Add a nebula or a galaxy that the camera can fly through, with stars in and around it"""

    bl_label = "Add Fractal Volume"
    preset: preset_property("cloud")
    add, obstacle = staticmethod(add_volume), staticmethod(mode_obstacle)


class FRACTAL_OT_add_solid(_PresetAdder):
    """Add a fractal in three dimensions, as an object that follows its sliders"""

    bl_label = "Add Fractal Solid"
    preset: preset_property("mandelbulb")
    add, obstacle = staticmethod(add_solid), staticmethod(mode_obstacle)


class FRACTAL_OT_add_preset(_PresetAdder):
    """Add the preset as it looks best: as a solid, as the world, or on the selected objects or a new plane"""

    bl_label = "Add Fractal"
    preset: preset_property()
    obstacle = staticmethod(mode_obstacle)

    def run(self, context: Context) -> None:
        recipe, host = library.preset_named(self.preset), library.usual_host(self.preset)
        if host == "material" and not objects.targets(context):
            _check_scene_is_local(context.scene)
            bpy.ops.mesh.primitive_plane_add()
        add = {"solid": add_solid, "world": add_world, "material": add_material}[host]
        self.reveal(context, add(context, recipe), recipe)
        library.choose(context, self.preset)


class FRACTAL_OT_add_layer(Adder):
    """Lay the preset over the materials of the selected objects, or over the world. They show between its shapes"""

    bl_label = "Add Fractal Layer"
    preset: preset_property()
    style: EnumProperty(
        name="Style",
        items=[(name.upper(), name.title(), tip) for name, tip in OVERLAY_STYLES.items()],
        options={"SKIP_SAVE"},
    )

    @classmethod
    def description(cls, context: Context, properties: Struct) -> str:
        return OVERLAY_STYLES[properties.style.lower()] if properties.is_property_set("style") else cls.__doc__ or ""

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        return (
            None
            if _is_for_world(context) or _active_surface(context) or objects.targets(context)
            else "Select an object, or choose World"
        )

    def run(self, context: Context) -> None:
        recipe, is_world = library.preset_named(self.preset), _is_for_world(context)
        style = self.style.lower() if self.properties.is_property_set("style") else _usual_style(recipe, is_world)
        if style in OVERLAY_STYLES:
            self.style = style.upper()
        undo_gallery_click(self, context, recipe)
        if style == IN_FRONT and (sky := _sky_for_subjects(context.scene)):
            self.reveal(context, presets.blend_in(sky.layers[-1], recipe).stack, None)
            return
        for stack in add_layer(context, recipe, is_world, style):
            self.reveal(context, stack, recipe)


class _NodeAdder(Operator):
    """An operator that adds one node for the user to wire."""

    preset: Any

    def layer_recipe(self) -> LayerRecipe:
        recipe = library.preset_named(self.preset)
        if len(recipe.layers) > 1:
            raise InputError(f"'{recipe.title}' has several layers, and a node holds one. Use Add Layer.")
        return presets.suited(recipe, not recipe.glows).named_layers[0]

    def place(self, added: Node, context: Context) -> None:
        """Selects the node. In an editor it then follows the pointer, as Blender's own do."""
        others = [each for each in added.id_data.nodes if each != added]
        for each in others:
            each.select = False
        left, lowest = (min((each.location[axis] for each in others), default=0) for axis in (0, 1))
        added.id_data.nodes.active, added.select, added.location = added, True, (left - 300, lowest)
        if self.is_interactive and _is_in_an_editor(context):
            added.location = context.space_data.cursor_location
            bpy.ops.node.translate_attach_remove_on_cancel("INVOKE_DEFAULT")

    def invoke(self, context: Context, event: Event) -> Result:
        if _is_in_an_editor(context) and context.region.type == "WINDOW":
            context.space_data.cursor_location_from_region(event.mouse_region_x, event.mouse_region_y)
        return self.execute(context)


def _is_in_an_editor(context: Context) -> bool:
    return bool(edited_tree(context) or edited_geometry(context))


def _geometry_tree(context: Context) -> Tree:
    """Returns the Geometry Nodes being edited. A script has no editor, so it gets the active modifier's."""
    obj = context.view_layer.objects.active
    return edited_geometry(context) or getattr(obj and obj.modifiers.active, "node_group", None)


class FRACTAL_OT_add_field(_NodeAdder):
    """Add the preset to Geometry Nodes, as one node that gives a color, a mask and a height"""

    bl_label = "Add Fractal Field"
    preset: preset_property()

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        if (tree := _geometry_tree(context)) is None:
            return "Give the object a Geometry Nodes modifier first"
        return None if is_local(tree) else "It is from another file"

    def run(self, context: Context) -> None:
        self.place(node.add_to_geometry(_geometry_tree(context), self.layer_recipe()).node, context)


class FRACTAL_OT_add_node(_NodeAdder):
    """Add the preset as one node, which gives a color, a mask, a height and a normal"""

    bl_label = "Add Fractal Node"
    preset: preset_property()

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        if (owner := shown_owner(context)) is None:
            return "Give the object a material first"
        return None if can_edit(owner) else "It is from another file"

    def run(self, context: Context) -> None:
        recipe, owner = self.layer_recipe(), shown_owner(context)
        if not isinstance(owner, bpy.types.NodeTree):
            compat.used_node_tree(owner)
        layer = node.add_to_shader(owner, recipe)
        if presets.is_ours(library.preset_named(self.preset)):
            presets.settle(layer)
        self.show_change(layer.stack)
        self.place(layer.pattern.node, context)


class FRACTAL_OT_restore_materials(Operator):
    """Bring back what the last Add Material or Texture Set displaced on the selected objects"""

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        return None if assignments.restorable(context) else "The mesh has no other material"

    def run(self, context: Context) -> None:
        assignments.restore(assignments.restorable(context))
