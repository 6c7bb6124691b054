"""A stack that fills a volume."""

import dataclasses
import math
from collections.abc import Mapping
from typing import ClassVar

import bpy

from ...baker.image.snapshots import Snapshot
from ...errors import InputError
from ...recipes.layer import LayerRecipe
from ...recipes.recipe import Recipe
from ..bpy_types import Context, Object
from ..editing import builder
from ..model import recipes
from ..model.host import Host, Reader
from ..model.stack import Layer, Stack
from ..nodes.group_node import GroupNode
from ..scene import objects


class VolumeHost(Host):
    """A material whose one layer is a gas that the camera can fly through."""

    name, has_surface, output = "volume", False, ("ShaderNodeOutputMaterial", 1)
    is_an_object = True
    refusals: ClassVar[Mapping[str, str]] = {
        **Host.refusals,
        "stack": "A volume is one layer. Add another volume, and place the two together",
        "overlay": "A volume has no surface to lay a pattern on. Select another object, or choose World",
        "bake": "An image cannot stand in for a volume. Use Panorama",
        "texture_set": "A volume has no surface to bake on",
        "where": "A volume has no surface",
        "mapping": "A volume fills its own bounds",
        "place": "Move the volume's object to place it",
        "lamp": "Select a sun among the world's layers",
    }

    @classmethod
    def build(cls, recipe: Recipe, layer: LayerRecipe) -> Stack:
        recipe = dataclasses.replace(recipe, layers=Recipe.alone(layer).layers)
        material = bpy.data.materials.new(recipe.title)
        if cycles := getattr(material, "cycles", None):
            cycles.volume_step_rate = 0.1  # Cycles would otherwise take steps of a tenth of the object.
        return builder.build_whole(material, cls, recipe, ("volume_mapping", {}), ("volume_shading", {}))

    def accept(self, layer: Layer, recipe: Recipe) -> tuple[LayerRecipe, ...]:
        """Accepts only the same kind of pattern, for which the object's bounds and stars were made."""
        if alike := [each for each in recipe.named_layers if each.pattern == layer.pattern.kind_name]:
            return (alike[-1],)
        kind = layer.pattern.kind.title.lower()
        raise InputError(f"'{recipe.title}' cannot take this volume's place, as it is no {kind}.")

    def show_in_scene(self, context: Context) -> None:
        objects.put_in_active_slot(self.stack.owner, context.active_object)

    def parts(self) -> list[tuple[str, GroupNode | None]]:
        return [("volume", self.stack.finish)]

    def whole_sky(self, obj: Object | None, read: Reader) -> Snapshot:
        """Reads the volume as the camera sees it, with the object's rotation as the sky's Spin and Tilt."""
        now, (spin, tilt, _) = read(self.stack, obj), map(math.degrees, recipes.zxz_angles(obj))
        return now._replace(recipe=now.recipe.replace(**{"world.spin": spin, "world.tilt": tilt}))
