"""Finds the material, world or node group that the sidebar shows, and the selected layer in it."""

from ..bpy_types import Context, Owner, Tree
from ..model.stack import Layer


def edited_tree(context: Context, kind: str = "ShaderNodeTree") -> Tree | None:
    """Returns the tree that a node editor of this kind shows, if that is where the call comes from."""
    space = context.space_data
    return space.edit_tree if getattr(space, "tree_type", "") == kind else None


def edited_geometry(context: Context) -> Tree | None:
    return edited_tree(context, "GeometryNodeTree")


def shows_world(context: Context) -> bool:
    """Tells whether the sidebar, or the Shader Editor that the call comes from, is set to World."""
    return (context.space_data.shader_type if edited_tree(context) else context.scene.fractal_target) == "WORLD"


def shown_owner(context: Context) -> Owner | None:
    if tree := edited_tree(context):
        return context.space_data.id if tree.is_embedded_data else tree
    if shows_world(context):
        return context.scene.world
    obj = context.view_layer.objects.active  # A timer has no context.active_object.
    return obj.active_material if obj else None


def active_layer(context: Context) -> Layer | None:
    """Returns the layer that the sidebar shows. In the Shader Editor, that follows the active node."""
    owner, tree = shown_owner(context), edited_tree(context)
    node = tree.nodes.active if tree and tree.nodes.active and tree.nodes.active.select else None
    return next(
        (each for each in Layer.all_in(owner if node else None) if each.pattern.node == node), None
    ) or Layer.of(owner)


def layer_to_work_on(context: Context) -> Layer | None:
    """Returns the layer for an operator. A script has no sidebar to switch, so with no material it gets the world."""
    return active_layer(context) or (Layer.of(context.scene.world) if context.area is None else None)


def show_in_viewport(context: Context) -> None:
    """Turns a viewport that shows no materials to Material Preview, or nothing would seem to have happened."""
    view = context.space_data
    if view and view.type == "VIEW_3D" and view.shading.type in ("SOLID", "WIREFRAME"):
        view.shading.type = "MATERIAL"
