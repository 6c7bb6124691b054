"""A stack that is a whole world, and what all stacks in a world share."""

import dataclasses
from collections.abc import Mapping
from typing import Any, ClassVar

import bpy

from ...baker.image.snapshots import Snapshot
from ...errors import InputError
from ...patterns.base import SPHERE
from ...patterns.sky.optics import USUAL_LENS
from ...recipes.layer import LayerRecipe
from ...recipes.recipe import Recipe
from ...surface.finishes import IN_FRONT
from ..bpy_types import Context, Object
from ..data import curves, drivers
from ..editing import builder, skies
from ..model.host import Host, Reader
from ..model.stack import Layer, Stack
from ..nodes.group_node import GroupNode
from ..scene import objects

_BRIGHTEST_STAR = 150
SUNLIT_MAP_SIZE = 512  # Cycles samples a world through a map, which needs this size to find a sun.


class WorldHost(Host):
    """A world whose whole shader is one stack. Its patterns lie on the sphere, and follow the camera's lens."""

    name, target, output = "world", "WORLD", ("ShaderNodeOutputWorld", 0)
    has_surface, exports_finish = False, True
    refusals: ClassVar[Mapping[str, str]] = {
        **Host.refusals,
        "texture_set": "A world has no UVs. Bake makes it an environment texture",
        "where": "A world has no object",
        "mapping": "It needs a material's own mapping node",
    }

    @classmethod
    def build(cls, recipe: Recipe) -> Stack:
        mapping, world = cls.mapping_for(recipe), bpy.data.worlds.new(recipe.title)
        world.sun_threshold = 0  # EEVEE would turn the brightest stars into a sun otherwise.
        if cycles := getattr(world, "cycles", None):  # Cycles' own map size, 1024, can delay a render by minutes.
            cycles.sampling_method, cycles.sample_map_resolution = "MANUAL", 256
        return builder.build_whole(world, cls, recipe, mapping, ("world_shading", {}))

    @staticmethod
    def mapping_for(recipe: Recipe) -> builder.Part:
        """Returns the kind and the values of a world's mapping. Raises if a layer cannot lie on a sphere."""
        if any(SPHERE not in layer.definition.spaces for layer in recipe.layers):
            raise InputError(f"'{recipe.title}' is flat, and cannot be a world. Try 'starfield' or 'nebula'.")
        return "world_mapping", recipe.world_values

    def set_up(self, recipe: Recipe) -> None:
        """Turns Any Lens off again for each layer that was saved from a world without it."""
        for layer, each in zip(self.stack.layers, recipe.layers, strict=True) if recipe.world else ():
            if not each.parameters.get("any_lens", True):
                layer.pattern.set_options(any_lens=False)
                self.follow_camera(layer)

    def offers(self, layer: Layer, group: GroupNode, name: str) -> bool:
        """Hides what needs an object, and Lens while the camera sets it."""
        is_driven = name == "lens" and name in group.inputs and drivers.follows_lens(group.socket(name))
        return name not in ("position", "vary", "globe") and not is_driven

    def pattern_values(self, recipe: LayerRecipe, space: str) -> dict[str, Any]:
        has_lens = "any_lens" in recipe.definition.declared()
        return super().pattern_values(recipe, space) | ({"any_lens": True, "lens": USUAL_LENS} if has_lens else {})

    def follow_camera(self, layer: Layer) -> None:
        """Drives Lens from the camera while Any Lens is on. The user's own keyframes or driver are left alone."""
        pattern = layer.pattern
        if pattern.options.get("any_lens"):
            pattern.upgrade()
            if not (layer.has_own_lens or curves.is_animated(pattern.socket("lens"))):
                drivers.drive_lens(pattern.socket("lens"))
        elif "lens" in pattern.inputs:
            layer.has_own_lens = False
            if drivers.follows_lens(pattern.socket("lens")):
                pattern.socket("lens").driver_remove(curves.VALUE)

    def keep_own_inputs(self, layer: Layer) -> set[str]:
        if layer.pattern.options.get("any_lens") and "lens" in layer.pattern.inputs:
            layer.has_own_lens = not curves.is_animated(layer.pattern.socket("lens"))
        return {"lens"} if layer.has_own_lens else set()

    def place_preset(self, layer: Layer) -> None:
        """Brings a sky object into view. Stops the stars' drift, which is slow on a card but races in a long lens."""
        free = layer.pattern.inputs.keys() - layer.pattern.taken_inputs if layer.pattern.definition.has_stars else ()
        layer.pattern.set_values(**{name: still for name, still in skies.AT_REST.items() if name in free})
        skies.bring_into_view(layer)
        if layer.pattern.definition.is_a_light and layer.pattern.value("power") and not self.stack.owner.sun_threshold:
            self._sample_the_sun()

    def _sample_the_sun(self) -> None:
        """Has both engines find a small, bright sun, so that it casts shadows and leaves no noise."""
        world = self.stack.owner
        world.sun_threshold = _BRIGHTEST_STAR
        if (cycles := getattr(world, "cycles", None)) and cycles.sampling_method == "MANUAL":
            cycles.sample_map_resolution = max(cycles.sample_map_resolution, SUNLIT_MAP_SIZE)

    def accept(self, layer: Layer, recipe: Recipe) -> tuple[LayerRecipe, ...]:
        self.mapping_for(recipe)
        return recipe.named_layers

    def parts(self) -> list[tuple[str, GroupNode | None]]:
        stack = self.stack
        mapping = stack.mapping if stack.layers[0].is_mapped("vector") else None
        return [("world", mapping), ("world", stack.finish), ("overlay", stack.finish)]

    def part_defaults(self) -> dict[str, Any]:
        return {"world.spin": 0} if self.stack.finish else {}

    def fixed_tracks(self) -> dict[str, Any]:
        return {
            f"{number}.lens": [(0, layer.pattern.value("lens"))]
            for number, layer in enumerate(self.stack.layers, 1)
            if layer.pattern.options.get("any_lens") and not drivers.follows_lens(layer.pattern.socket("lens"))
        }

    def show_in_scene(self, context: Context) -> None:
        objects.show_world(self.stack.owner, context.scene)

    def whole_sky(self, obj: Object | None, read: Reader) -> Snapshot:
        """Reads the world's lowest stack, with the layers of each overlay on top. Raises if one is painted on."""
        first, *others = Stack.all_in(self.stack.owner)
        now = read(first, None)
        below = now.recipe
        for stack in others:
            added = read(stack, None).recipe
            is_turned = any(added.world.get(name, 0) != below.world.get(name, 0) for name in ("spin", "tilt"))
            if stack.style not in ("glow", IN_FRONT) or stack.is_cut_out or is_turned or first.is_cut_out:
                raise InputError(
                    f"'{(first if first.is_cut_out else stack).host.title}' is painted on, masked or turned by itself, "
                    "so one picture cannot hold it. Add it with Blend In Preset, under Layers."
                )
            share = _brightness(added) / (_brightness(below) or 1)
            if share > 1:
                title = stack.host.title
                raise InputError(f"'{title}' has a brighter Look than the sky below it. Raise its own Light instead.")
            blend = IN_FRONT if stack.style == IN_FRONT else "add"
            dimmed = [_dimmed(each, share).replace(blend=blend) for each in added.layers]
            now = now._replace(recipe=dataclasses.replace(now.recipe, layers=(*now.recipe.layers, *dimmed)))
        return now


def _dimmed(layer: LayerRecipe, share: float) -> LayerRecipe:
    keys = [(time, opacity * share) for time, opacity in layer.animation.get("opacity", ())]
    return layer.replace(opacity=layer.parameters["opacity"] * share).animate(**{"opacity": keys} if keys else {})


def _brightness(sky: Recipe) -> float:
    return float(sky.world_values["strength"] * sky.overlay.get("opacity", 1))
