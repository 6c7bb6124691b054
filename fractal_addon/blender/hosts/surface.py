"""A stack that is a whole material."""

from collections.abc import Mapping
from typing import Any, ClassVar

import bpy

from ...patterns.base import SOLID, SPHERE
from ...recipes.recipe import Recipe
from ...surface.finishes import Overlay, Shading
from .. import tags
from ..bpy_types import Context
from ..data import drivers, links
from ..editing import builder, options, presets, projectors, skies
from ..model.host import Host
from ..model.stack import Layer, Stack
from ..nodes.group_node import GroupNode
from ..scene import mapping_fit, objects

_STYLES_OF_OVERLAYS = {"paint": "lit", "glow": "emissive", "engrave": "relief"}  # as whole materials
_ON_A_BALL = 3  # A ball shows half of the sphere, which is far more than a lens does, so subjects grow by this.


class SurfaceHost(Host):
    """A material whose whole shader is one stack."""

    name = "surface"
    refusals: ClassVar[Mapping[str, str]] = {
        **Host.refusals,
        "sky": "Choose World, or select a volume",
        "lamp": "Select a sun among the world's layers",
    }

    @classmethod
    def build(cls, recipe: Recipe, mapping: Mapping[str, Any]) -> Stack:
        material = bpy.data.materials.new(recipe.title)
        return builder.build_whole(material, cls, recipe, ("mapping", mapping), ("shading", recipe.finish_values))

    @classmethod
    def build_card(cls, recipe: Recipe) -> Stack:
        """Builds a material that needs no lamp, and shows what the recipe's finish would give in a colour file."""
        recipe, material = recipe.on_a_surface, bpy.data.materials.new(recipe.title)
        finish = ("unlit_overlay", recipe.overlay) if recipe.overlay else ("unlit_shading", recipe.finish_values)
        material.surface_render_method = "BLENDED"  # A style that has an alpha would be grainy otherwise.
        if cycles := getattr(material, "cycles", None):
            cycles.emission_sampling = "NONE"  # There is nothing for it to light.
        stack = builder.build_whole(material, cls, recipe, ("mapping", {"coordinates": "UV"}), finish)
        drivers.drive_screen_aspect(stack.mapping.socket("aspect"))
        links.unlink(stack.mapping.output("position"))  # Stars stay as they were on their object.
        return stack

    def set_up(self, recipe: Recipe) -> None:
        assert self.stack.mapping is not None
        drivers.drive_screen_aspect(self.stack.mapping.socket("screen_aspect"))
        if "coordinates" not in recipe.mapping:
            mapping_fit.note_sizes(self.stack.mapping)

    def place_preset(self, layer: Layer) -> None:
        skies.bring_into_view(layer, bpy.context.view_layer.objects.active, _ON_A_BALL)

    def offers(self, layer: Layer, group: GroupNode, name: str) -> bool:
        if name in ("elsewhere", "bare_color"):
            return self.stack.has_bare_parts and (name == "elsewhere" or group.options["elsewhere"] == "color")
        return super().offers(layer, group, name)

    def accepts_coordinates(self, coordinates: str) -> bool:
        return coordinates != SOLID or all(SOLID in layer.pattern.definition.spaces for layer in self.stack.layers)

    def suited(self, recipe: Recipe) -> Recipe:
        """A preset that replaces a lone layer is lit as its own finish says. Among others, it is lit as they are."""
        if self.stack.space == SPHERE and not self.stack.layers[1:]:
            recipe = presets.on_a_ball(recipe)
        return presets.suited(recipe, presets.is_lit(self.stack) if self.stack.layers[1:] else not recipe.glows)

    def show_in_scene(self, context: Context) -> None:
        objects.put_in_active_slot(self.stack.owner, context.active_object)

    def take_mapping(self, layer: Layer, recipe: Recipe) -> None:
        """Switches between flat, sphere and solid coordinates as the patterns need, and back when they allow it."""
        if (mapping := self.stack.mapping) is None:
            return
        spaces = set.intersection(*(set(each.pattern.definition.spaces) for each in self.stack.layers))
        if mapping.definition.is_solid != (SOLID in spaces):
            _switch_flat_or_solid(layer, mapping, recipe)
        if mapping.definition.is_round and SPHERE not in spaces:
            tags.STATE.update(mapping.node, was_round=True)
            mapping.set_options(coordinates="box")
        elif SPHERE in spaces and tags.STATE.read(mapping.node).get("was_round"):
            tags.STATE.update(mapping.node, was_round=None)
            if mapping.options["coordinates"] == "box":
                mapping.set_options(coordinates="sphere")

    def take_finish(self, recipe: Recipe) -> None:
        finish = self.stack.finish
        if issubclass(finish.kind, Overlay):  # It keeps its style, and the user's choice of metal.
            finish.set_options(masked=recipe.overlay_values(self.stack.style)["masked"])
        else:
            finish.become(finish.kind_name, recipe.finish_values)
            self.follow_options()

    def follow_options(self) -> None:
        if finish := self.stack.finish:
            self._follow_displacement(finish)
            self._follow_veil(finish)

    def follow_edits(self) -> None:
        if self.stack.node("projector"):  # The user may have chosen another Empty.
            projectors.follow_empty(self.stack)

    def parts(self) -> list[tuple[str, GroupNode | None]]:
        finish = self.stack.finish
        part = "overlay" if finish and issubclass(finish.kind, Overlay) else "finish"
        return [("mapping", self.stack.mapping), (part, finish)]

    def saved_parts(self, values: dict[str, Any], layers: Recipe) -> dict[str, Any]:
        """Omits the finish's default values. An overlay also gets the finish most like it, for Add Material."""
        if self.stack.finish is None:
            return values
        finish = {name.partition(".")[2]: value for name, value in values.items() if not name.startswith("mapping.")}
        finish["style"] = _STYLES_OF_OVERLAYS.get(self.stack.style, self.stack.style)
        usual = Shading().default_values | layers.finish_values
        parsed = {name: each.parse(finish[name]) for name, each in Shading.declared().items() if name in finish}
        unusual = {f"finish.{name}": finish[name] for name, value in parsed.items() if usual[name] != value}
        return {name: value for name, value in values.items() if not name.startswith("finish.")} | unusual

    def _follow_displacement(self, finish: GroupNode) -> None:
        """Links the finish to the material's output while it displaces. The user's own displacement is left alone."""
        if "displacement" not in finish.output_names:
            return
        stack, height = self.stack, finish.socket("height")
        if not finish.options["displace"]:
            links.unlink(finish.output("displacement"), height)
            return
        if not height.is_linked:
            stack.tree.links.new(stack.result("height"), height)
        for output in (node for node in stack.tree.nodes if node.type == "OUTPUT_MATERIAL"):
            if links.source_of(output.inputs[2]) is None:
                stack.tree.links.new(finish.output("displacement"), output.inputs[2])
                stack.owner.displacement_method = "DISPLACEMENT"  # A bump would run the pattern three more times.

    def _follow_veil(self, finish: GroupNode) -> None:
        """Sets the render method to Blended for the Veil style, which Dithered makes grainy, and back for others."""
        material, is_veil = self.stack.owner, self.stack.style == "veil"
        was_dithered = tags.STATE.read(finish.node).get("was_dithered")
        if is_veil and not was_dithered and material.surface_render_method != "BLENDED":
            material.surface_render_method = "BLENDED"
            tags.STATE.update(finish.node, was_dithered=True)
        elif was_dithered and not is_veil:
            material.surface_render_method = "DITHERED"
            tags.STATE.update(finish.node, was_dithered=None)


def _switch_flat_or_solid(layer: Layer, mapping: GroupNode, recipe: Recipe) -> None:
    """Switches a flat mapping to solid coordinates, or a solid one back to its earlier or best-fitting flat ones."""
    users, earlier = mapping_fit.users_of(layer.owner, bpy.context), tags.STATE.read(mapping.node).get("was_flat")
    if not mapping.definition.is_solid:
        if not earlier:
            mapping.set_values(block_size=mapping_fit.mapping_for(recipe, users, bpy.context).get("block_size", 1))
        tags.STATE.update(mapping.node, was_flat=mapping.options["coordinates"])
        mapping.set_options(coordinates=SOLID)
    elif earlier:
        mapping.set_options(coordinates=earlier)
    else:
        options.fit_mapping(layer, users)
