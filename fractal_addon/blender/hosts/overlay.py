"""Stacks that lie over whatever shader a material or a world has.

Each puts a "join", which is a Mix Shader or an Add Shader, before the output, and changes nothing else of the user's.
"""

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

import bpy
from mathutils import Vector

from ...errors import InputError
from ...recipes.recipe import Recipe
from ...surface.finishes import WorldOverlay
from .. import compat, tags
from ..bpy_types import Node, Owner, Socket, Tree
from ..data import curves, links
from ..data.blocks import can_edit
from ..data.links import source_of
from ..editing import builder, holes, layers, presets, projectors
from ..model import record
from ..model.host import Host
from ..model.stack import Layer, Stack
from ..nodes import images
from ..nodes.descriptions import drafting
from .surface import SurfaceHost
from .world import SUNLIT_MAP_SIZE, WorldHost

_BELOW_THE_REST = 900
# The inputs of a groove that start as those of the shader under it, with the identifiers that those may have.
_TAKEN_FROM_BELOW = {"cut_color": ("Base Color", "Color"), "metallic": ("Metallic",)}


class Overlaid(Host):
    """What the hosts of an overlay share, on a material or on a world."""

    is_overlay, is_unlit_picture = True, False

    @property
    def title(self) -> str:
        return self.stack.layers[0].name

    @property
    def shows_colors(self) -> bool:
        return self.stack.style not in ("inlay", "engrave")

    @property
    def movable_nodes(self) -> Iterable[Node]:
        return self.stack.nodes()

    def caption(self, layer: Layer) -> tuple[str, Any]:
        return f"{layer.name} ({self.stack.style.title()})", super().caption(layer)[1]

    def suited(self, recipe: Recipe) -> Recipe:
        lit = presets.suited(recipe, self.has_surface and presets.is_lit(self.stack), is_masked=True)
        return presets.bevelled(lit, self.stack.style) if presets.is_ours(recipe) else lit

    @property
    def is_shown(self) -> bool:
        return not all(node.mute for node in self.stack.nodes("join"))

    @is_shown.setter
    def is_shown(self, is_shown: bool) -> None:
        for node in self.stack.nodes("join"):
            node.mute = not is_shown

    def follow_options(self) -> None:
        """Swaps Mix Shaders for Add Shaders, or the reverse, as the style needs."""
        finish = self.stack.finish
        for node in self.stack.nodes("join") if finish else ():
            if (node.type == "ADD_SHADER") != finish.definition.glows:
                was_muted = node.mute
                for reader in self._unjoin(node):
                    self._join(reader).mute = was_muted

    def remove(self) -> None:
        stack, tree = self.stack, self.stack.tree
        for node in stack.nodes("join"):
            self._unjoin(node)
        holes.remove(stack)
        projectors.remove_empties(stack)
        for layer in stack.layers:
            layers.delete_nodes(layer)
        shown = [node.image for node in stack.nodes("color image", "surface image")]
        for key in (*stack.layer_keys, stack.key):
            record.NodeSet(stack.owner, key).remove_all()
        for image in shown:
            images.remove_if_unused(image)
        with record.editing(tree) as stored:
            del stored["stacks"][stack.key]
            stored.pop("active", None)
            is_last = not any(Host.kinds[each["host"]].is_overlay for each in stored["stacks"].values())
            restore = stored.pop("restore", ()) if is_last else ()
        if "animation" in restore and not (curves.drivers_in(tree) or compat.every_curve(tree)):
            tree.animation_data_clear()
        if "sampling" in restore and stack.owner.cycles.sample_map_resolution == SUNLIT_MAP_SIZE:
            stack.owner.cycles.sampling_method = "AUTOMATIC"
            stack.owner.cycles.property_unset("sample_map_resolution")
        if "use_nodes" in restore and len(tree.nodes) == 2:
            stack.owner.use_nodes = False

    def move(self, by: int) -> None:
        hosts = [host for stack in Stack.all_in(self.stack.owner) if isinstance(host := stack.host, Overlaid)]
        index = [each.stack for each in hosts].index(self.stack)
        if not 0 <= index + by < len(hosts):
            return
        upper, lower = hosts[min(index, index + by) :][:2]  # These names describe the order after the move.
        with record.editing(self.stack.tree) as stored:
            swapped = {lower.stack.key: upper.stack.key, upper.stack.key: lower.stack.key}
            stored["stacks"] = {
                swapped.get(key, key): stored["stacks"][swapped.get(key, key)] for key in stored["stacks"]
            }
        if not all(node.outputs[0].is_linked for each in (lower, upper) for node in each.stack.nodes("join")):
            return  # The user has wired past one of them.
        was_muted = not lower.is_shown
        for node in lower.stack.nodes("join"):
            lower._unjoin(node)
        for node in upper.stack.nodes("join"):
            lower._join(_lower_input(node)).mute = was_muted

    def _join(self, reader: Socket) -> Node:
        """Inserts a join before the shader input `reader`, and returns the new node."""
        stack, finish = self.stack, self.stack.finish
        assert finish is not None
        kind = "ShaderNodeAddShader" if finish.definition.glows else "ShaderNodeMixShader"
        node = stack.add("join", kind, "Fractal Layer")
        node.location = finish.node.location.x + finish.node.width + layers.GAP, finish.node.location.y
        if live := [link for link in reader.links if not link.is_muted]:
            links.link_all(live[0].from_socket, [_lower_input(node)])
        elif reader.node.type == "OUTPUT_MATERIAL" and reader.node.inputs[1].is_linked:  # A volume must stay in sight.
            clear = stack.add("clear", "ShaderNodeBsdfTransparent", "No Surface")
            clear.location = finish.node.location + Vector((finish.node.width + layers.GAP, 140))
            stack.tree.links.new(clear.outputs[0], _lower_input(node))
        if not finish.definition.glows:
            stack.tree.links.new(finish.output("share"), node.inputs[0])
        stack.tree.links.new(finish.output("shader"), node.inputs[-1])
        stack.tree.links.new(node.outputs[0], reader)
        return node

    def _unjoin(self, node: Node) -> list[Socket]:
        """Removes a join, and links the shader under it to the inputs that the join fed. Returns those inputs."""
        readers, sources = links.readers_of(node.outputs[0]), [link.from_socket for link in _lower_input(node).links]
        stand_ins = [source.node for source in sources if source.node in self.stack.nodes("clear")]
        if sources and not stand_ins:
            links.link_all(sources[0], readers)
        self.stack.remove(node, *stand_ins)
        return readers


class OverlayHost(Overlaid, SurfaceHost):
    name = "overlay"
    refusals: ClassVar[Mapping[str, str]] = {**SurfaceHost.refusals, "remove": ""}

    def follow_options(self) -> None:
        """Also sets up the groove when the style first becomes Engrave, and follows the holes of the shader below."""
        super().follow_options()
        if (finish := self.stack.finish) is None:
            return
        if self.stack.style == "engrave" and not tags.STATE.read(finish.node).get("has_cut"):
            tags.STATE.update(finish.node, has_cut=True)
            self._cut_into_shader()
        holes.follow(self.stack, self._users_shader())

    def follow_edits(self) -> None:
        super().follow_edits()
        if holes.is_followed(self.stack):
            holes.follow(self.stack, self._users_shader())

    def _users_shader(self) -> Socket | None:
        """Returns the output of the user's shader that lies under all of our overlays."""
        source = next((source_of(_lower_input(node)) for node in self.stack.nodes("join")), None)
        while source and source.node.type != "GROUP" and record.is_ours(source.node):
            source = None if source.node.type == "BSDF_TRANSPARENT" else source_of(_lower_input(source.node))
        return source

    def _cut_into_shader(self) -> None:
        """Gives an engraved groove the colour and Metallic, or their links, of the nearest BSDF under it."""
        nodes = (
            node for join in self.stack.nodes("join") for node in links.upstream(_lower_input(join), only_shaders=True)
        )
        shader = next(
            (node for node in nodes if node.type.startswith("BSDF") and node.type != "BSDF_TRANSPARENT"), None
        )
        for name, identifiers in _TAKEN_FROM_BELOW.items() if shader else ():
            for theirs in (each for each in shader.inputs if each.identifier in identifiers):
                self.stack.finish.socket(name).default_value = theirs.default_value
                if feed := source_of(theirs):
                    self.stack.tree.links.new(feed, self.stack.finish.socket(name))


class WorldOverlayHost(Overlaid, WorldHost):
    name = "world_overlay"
    refusals: ClassVar[Mapping[str, str]] = {**WorldHost.refusals, "remove": ""}

    def take_finish(self, recipe: Recipe) -> None:
        self.stack.finish.set_options(masked=recipe.overlay_values(self.stack.style)["masked"])


def check(owner: Owner, recipe: Recipe, style: str) -> None:
    """Raises if the recipe cannot be laid over this material or world."""
    if not can_edit(owner):
        raise InputError(f"'{owner.name}' is from another file, so a layer would not be saved. Make it local first.")
    for stack in Stack.all_in(owner):
        stack.host.check("overlay")
    if isinstance(owner, bpy.types.World) and style not in WorldOverlay.style.among:
        raise InputError(f"A sky has no surface to {style}. Paint it, or let it glow.")
    layers.check_count(sum(not each.pattern.is_self_contained for each in Layer.all_in(owner)) + len(recipe.layers))


@drafting()
def add(owner: Owner, recipe: Recipe, style: str, mapping: Mapping[str, Any]) -> Stack:
    """Lays a recipe over a material or a world as a new stack, and selects its top layer. A world ignores `mapping`."""
    is_world = isinstance(owner, bpy.types.World)
    host = WorldOverlayHost if is_world else OverlayHost
    check(owner, recipe, style)
    mapped = WorldHost.mapping_for(recipe) if is_world else ("mapping", mapping)
    used_nodes, tree = compat.uses_nodes(owner), compat.used_node_tree(owner)
    if not _outputs(tree):
        raise InputError(f"'{owner.name}' has no output node, so there is nothing to lay a pattern on.")
    with record.editing(tree) as stored:
        lacked = ["use_nodes"] * (not used_nodes) + ["animation"] * (tree.animation_data is None)
        if getattr(getattr(owner, "cycles", None), "sampling_method", "") == "AUTOMATIC":
            # Cycles would work our pattern out on a map of 1024 or more before each render, which can take minutes.
            owner.cycles.sampling_method, owner.cycles.sample_map_resolution = "MANUAL", SUNLIT_MAP_SIZE
            lacked.append("sampling")
        stored["restore"] = [*stored.get("restore", ()), *lacked]

    lowest = min(node.location.y for node in tree.nodes if node.parent is None)
    layered = Recipe(recipe.named_layers, mapping=recipe.mapping, world=recipe.world)
    stack = builder.build(owner, host, layered, mapped, (host.name, recipe.overlay_values(style)))
    stack.layers[-1].select()
    shift = Vector((_outputs(tree)[0].location.x - 520 - stack.finish.node.location.x, lowest - _BELOW_THE_REST))
    for node in stack.all_nodes:
        node.location += shift
    for output in _outputs(tree):
        host(stack)._join(output.inputs[0])
    stack.host.follow_options()
    return stack


def _outputs(tree: Tree) -> list[Node]:
    """Lists the tree's active output nodes. EEVEE and Cycles may each have their own."""
    return list(dict.fromkeys(filter(None, map(tree.get_output_node, ("EEVEE", "CYCLES")))))


def _lower_input(join: Node) -> Socket:
    """Returns the input of a join that takes the shader under the overlay."""
    return join.inputs[-2]
