"""Fits a mapping to the objects that show it."""

from typing import Any

import bpy
import numpy as np

from ...patterns.base import SOLID, SPHERE
from ...recipes.recipe import Recipe
from ...search import placements
from ...surface.mappings import Mapping
from ..bpy_types import Context, Material, Object
from ..model.managed import FIT, Managed
from ..model.stack import Stack
from ..nodes.group_node import GroupNode
from . import meshes, slots
from .meshes import column, render_uvs
from .objects import SURFACE_TYPES

SIZES = ("tiling", "offset", "aspect", "fit")


def mapping_for(recipe: Recipe, objects: list[Object], context: Context) -> dict[str, Any]:
    """Returns the mapping's values: those that the recipe sets, and for the rest, values fitted to the objects."""
    own, shapes = dict(recipe.mapping), list(filter(None, (shape_of(obj, context) for obj in objects)))
    if own.get("size"):
        own = {"coordinates": "box", "seamless": True} | own
    if all(SOLID in layer.definition.spaces for layer in recipe.layers) and "coordinates" not in own:
        fitted = placements.fitted(SOLID, shapes[0]) if shapes else {"coordinates": SOLID}
        return fitted | own | {"block_size": fitted.get("block_size", 1) * own.get("block_size", 1)}
    if not shapes:
        return {"coordinates": "object"} | own
    if own.get("coordinates") == "world":
        return placements.fitted("world", shapes[0]) | own
    if "coordinates" in own:
        return placements.fitted(own["coordinates"], shapes[0]) | {"seamless": False} | own
    found = placements.suited(shapes, all(SPHERE in layer.definition.spaces for layer in recipe.layers))
    if "tiling" in own:  # Without coordinates, the recipe's tiling multiplies the fitted one.
        own["tiling"] = tuple(
            float(more) * usual for more, usual in zip(own["tiling"], found.get("tiling", (1, 1)), strict=True)
        )
    return found | own


def users_of(material: Material, context: Context) -> list[Object]:
    """Lists the objects that have the material, the active one first."""
    surfaces = (obj for obj in context.view_layer.objects if obj.type in SURFACE_TYPES)
    users = [obj for obj in surfaces if slots.holds(obj, material)]
    return sorted(users, key=lambda obj: obj != context.view_layer.objects.active)


def fitted_as(coordinates: str, obj: Object, context: Context) -> dict[str, Any]:
    """Returns the mapping values that fit these coordinates to the object. They are empty if it has no faces."""
    shape = shape_of(obj, context)
    return placements.fitted(coordinates, shape) if shape else {}


def set_sizes(mapping: GroupNode, values: dict[str, Any]) -> None:
    mapping.set_values(**{name: values.get(name, Mapping.declared()[name].default) for name in SIZES})
    note_sizes(mapping)


def note_sizes(mapping: GroupNode) -> None:
    """Notes the mapping's current sizes as fitted, so that `has_fitted_sizes` can detect the user's edits."""
    Managed(mapping, FIT).note(SIZES)


def has_fitted_sizes(mapping: GroupNode) -> bool:
    """Tells whether the mapping's sizes are still those that we measured."""
    return Managed(mapping, FIT).untouched == set(SIZES)


def would_fit_alike(stack: Stack, layers: Recipe, values: dict[str, Any]) -> bool:
    """Tells whether adding these layers to the same objects again would give the mapping in `values`."""
    mapping, context = stack.mapping, bpy.context
    if not (mapping and has_fitted_sizes(mapping)):
        return False
    fitted = mapping.definition.default_values | mapping_for(layers, users_of(stack.owner, context), context)
    held = {name.partition(".")[2]: value for name, value in values.items() if name.startswith("mapping.")}
    if fitted.get("seamless") and not all(layer.pattern.options["seamless"] for layer in stack.layers):
        return False
    if held.get("fit") and "aspect" in held:  # The picture then follows the object's proportions by itself.
        held = {name: value for name, value in held.items() if name not in ("aspect", "fitted_to")}
    return all(_is_near(mapping.definition.parameters[name].parse(fitted[name]), value) for name, value in held.items())


def _is_near(wanted: Any, held: Any) -> bool:
    if isinstance(wanted, tuple):
        return all(map(_is_near, wanted, held))
    return wanted == held if isinstance(wanted, str) else abs(float(wanted) - float(held)) <= 1e-6 * abs(float(held))


def shape_of(obj: Object, context: Context) -> placements.ObjectGeometry | None:
    """Returns the object's geometry after its modifiers, which may add or drop UVs; None if it has no faces."""
    meshes.refresh(obj)
    for piece, mesh in meshes.pieces(obj, context):
        # Mappings see the object as it was before any of its transform was applied.
        applied, faces, layer = meshes.applied_transform(piece.original), mesh.loop_triangles, render_uvs(mesh)
        scale, unapply = abs(np.array((piece.matrix_world @ applied).to_scale())), meshes.unapply_matrix(piece.original)
        uvs = column(layer.uv, "vector", 2)[column(faces, "loops", 3, np.int32)] if layer and len(layer.uv) else None
        points = column(mesh.vertices, "co", 3) @ unapply[:3, :3].T * scale
        return placements.ObjectGeometry(points, column(faces, "vertices", 3, np.int32), uvs, scale, obj.type)
    return None
