"""Where a projector's Empty lies on its object, as a recipe holds that."""

import math
from typing import Any

import bpy
from mathutils import Matrix, Vector

from ...recipes.parts import Projector
from ...recipes.recipe import Recipe
from ..animation import curves, keys
from ..groups.digits import shortest
from . import projectors
from .look import Look

_PROPERTIES = {"location": ("location", 1), "rotation": ("rotation_euler", math.pi / 180), "scale": ("scale", 1)}


def values(look: Look, obj: Any) -> dict[str, Any]:
    """The Empty's place now, as changes to a recipe."""
    if not (obj and (empty := projectors.empty_of(look))):
        return {}
    location, rotation, scale = (_frame_of(obj).inverted_safe() @ empty.matrix_world).decompose()
    place = {"location": location, "rotation": map(math.degrees, rotation.to_euler()), "scale": scale}
    return {f"projector.{name}": tuple(map(shortest, parts)) for name, parts in place.items()}


def may_move(look: Look, obj: Any) -> bool:
    empty = projectors.empty_of(look)
    return bool(obj and empty and (empty.animation_data or empty.constraints or empty.parent != obj))


def restore(look: Look, obj: Any, recipe: Recipe) -> None:
    """Moves and keys the Empty that was just made for `obj`."""
    if not (recipe.projector and (empty := projectors.empty_of(look))):
        return
    empty.matrix_parent_inverse = obj.matrix_world.inverted_safe() @ _frame_of(obj)
    place, rate = Projector().default_values | dict(recipe.projector), curves.frames_per_second(bpy.context.scene)
    for name, (path, unit) in _PROPERTIES.items():
        setattr(empty, path, Vector(place[name]) * unit)
        track = recipe.part_keys.get(f"projector.{name}", ())
        keys.write_property(empty, path, {time * rate: Vector(value) * unit for time, value in track})


def _frame_of(obj: Any) -> Matrix:
    """Its scale is the same on every axis, so that a projector on a stretched object is not sheared."""
    middle = obj.matrix_world @ (sum(map(Vector, obj.bound_box), Vector()) / 8)
    return Matrix.LocRotScale(middle, obj.matrix_world.to_quaternion(), (max(*obj.dimensions, 1e-6),) * 3)
