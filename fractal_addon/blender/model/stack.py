"""Stacks and their layers: the pictures in a material, a world or a node group.

    mapping -> for each layer: pattern -> ramp -> color -> blend -> switches -> finish -> output
           `-> baked images -----------------------------------------^

A single layer needs no blend. The values of transforms are on a node of their own, which layers can share. A tree
holds one stack at most as its whole shader, any number as overlays, and one for each node from Add > Fractal.

Both classes are views: they hold no state, and read the tree's record and the nodes when they are asked.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import bpy

from ...errors import InputError
from ...patterns.base import FLAT, SOLID, SPHERE, VOLUME
from ...surface.blend_modes import MASK_OFFSETS
from ...surface.mappings import VolumeMapping
from .. import tags
from ..bpy_types import Image, Node, Object, Owner, Socket
from ..data.blocks import all_owners, tree_of, with_uid
from ..data.links import source_of
from ..nodes.group_node import GroupNode
from ..tags import Stored
from . import record
from .host import Host
from .record import NodeSet

PALETTE_ROLES = ("ramp", "strip", "strip place", "color")

Identity = tuple[int, str]  # the owner's session_uid, and the layer's id in the record


class BakeSwitch(NamedTuple):
    """Describes a Mix node that passes the live result or, when it is muted, the baked image.

    Muting takes the live pattern out of the shader. At any factor, EEVEE would still compute it.
    """

    signal: str
    label: str
    data_type: str
    live: int  # These three are the positions of its sockets.
    baked: int
    result: int


COLOR_SWITCH = BakeSwitch("color", "Live / Baked", "RGBA", 7, 6, 2)
SURFACE_SWITCH = BakeSwitch("surface", "Live / Baked Surface", "VECTOR", 5, 4, 1)
SWITCHES = (COLOR_SWITCH, SURFACE_SWITCH)


class Stack(NodeSet):
    """Layers that are blended together, and share a mapping and a finish."""

    @staticmethod
    def new(owner: Owner, host: type[Host]) -> Stack:
        """Adds an empty stack above any others."""
        key = record.new_key()
        with record.editing(tree_of(owner)) as stored:
            stored["stacks"][key] = {"host": host.name, "layers": []}
        return Stack(owner, key)

    @staticmethod
    def all_in(owner: Owner | None) -> list[Stack]:
        """Lists an owner's stacks from the bottom up, then its nodes from Add > Fractal, even inside groups."""
        if not (owner and (tree := tree_of(owner))):
            return []
        stacks = [Stack(owner, key) for key in record.read(tree, "stacks")]
        return [stack for stack in stacks if stack.layers] + _single_nodes(owner)

    @property
    def host(self) -> Host:
        return Host.kinds[self._entry["host"]](self)

    def set_host(self, name: str) -> None:
        with record.editing(self.tree) as stored:
            stored["stacks"][self.key]["host"] = name

    @property
    def layer_keys(self) -> list[str]:
        """The ids of its layers from the bottom up, including those whose pattern the user has deleted."""
        return list(self._entry["layers"])

    @layer_keys.setter
    def layer_keys(self, keys: list[str]) -> None:
        with record.editing(self.tree) as stored:
            stored["stacks"][self.key]["layers"] = keys

    @property
    def layers(self) -> list[Layer]:
        """Its layers, from the bottom up."""
        patterns = {key: NodeSet(self.owner, key).group("pattern") for key in self.layer_keys}
        return [Layer(self, key, pattern) for key, pattern in patterns.items() if pattern]

    @property
    def drawn_layers(self) -> list[Layer]:
        """The layers that are in the shader: those that are visible, and those that mask them."""
        visible = [layer for layer in self.layers if not layer.blend or layer.blend.options["visible"]]
        masks = [layer.masking_layer for layer in visible]
        return [layer for layer in self.layers if layer in visible or layer in masks]

    @property
    def all_nodes(self) -> list[Node]:
        """Its own nodes, and those of its layers."""
        return [node for key in (self.key, *self.layer_keys) for node in NodeSet(self.owner, key).nodes()]

    @property
    def mapping(self) -> GroupNode | None:
        return self.group("mapping")

    @property
    def finish(self) -> GroupNode | None:
        return self.group("finish")

    @property
    def projector_node(self) -> Node | None:
        """The Texture Coordinate node that names the Empty from which the mapping projects."""
        is_projecting = self.mapping and self.mapping.options.get("coordinates") == "projector"
        source = source_of(self.mapping.socket("projected")) if is_projecting else None
        return source.node if source and source.node.type == "TEX_COORD" else None

    @property
    def projector(self) -> Object | None:
        return self.projector_node.object if self.projector_node else None

    @property
    def space(self) -> str:
        """The space that its mapping asks its patterns to fill."""
        if (mapping := self.mapping) is None:
            return FLAT
        if mapping.kind is VolumeMapping:
            return VOLUME
        return SOLID if mapping.definition.is_solid else SPHERE if mapping.definition.is_round else FLAT

    @property
    def style(self) -> str:
        """The style of its finish, such as "lit" or "decal"."""
        return self.finish.options.get("style", "emissive") if self.finish else "emissive"

    @property
    def is_cut_out(self) -> bool:
        """Whether it shows only within its mask."""
        return self.style == "decal" or bool(self.finish and self.finish.options.get("masked"))

    @property
    def is_limited(self) -> bool:
        """Whether any layer's Where limits it to part of the object."""
        return any(layer.where != "none" for layer in self.layers)

    @property
    def has_bare_parts(self) -> bool:
        """Whether its finish fills in a plain colour somewhere, because the lowest layer has a Where."""
        finish = self.finish
        fills_in = bool(finish and "bare_color" in finish.inputs and finish.definition.has_effect("bare_color"))
        return fills_in and self.layers[0].where != "none"

    @property
    def layout_for_guests(self) -> str:
        """The value of its mapping's `guests` option that suits its patterns."""
        return "tiled" if self.layers[0].pattern.options["seamless"] else "whole"

    @property
    def lock(self) -> str | None:
        """The reason why the stack cannot be edited, or None if it can."""
        if self.owner.override_library:
            return "It is a library override, whose nodes cannot be changed. Make it local first"
        return None if self.owner.is_editable else "It is linked from another file. Make it local first"

    def result(self, name: str) -> Socket:
        """Returns the output that gives the whole stack's color, surface, mask or height."""
        top = self.layers[-1]
        return top.blend.output(name) if top.blend else top.color if name == "color" else top.pattern.output(name)

    def switch(self, switch: BakeSwitch) -> Node:
        """Returns the Mix node of a Live / Baked switch, or None."""
        return self.node(f"{switch.signal} switch")

    def baked_image(self, switch: BakeSwitch = COLOR_SWITCH) -> Image:
        node = self.node(f"{switch.signal} image")
        return node.image if node else None

    @property
    def shows_baked(self) -> bool:
        """Whether Live / Baked passes the baked image."""
        switch = self.switch(COLOR_SWITCH)
        return bool(switch and switch.mute)

    @shows_baked.setter
    def shows_baked(self, baked: bool) -> None:
        for switch in SWITCHES:
            mute = baked and self.baked_image(switch) is not None
            if (node := self.switch(switch)) and node.mute != mute:  # Setting it recompiles the material.
                node.mute = mute

    @property
    def shows_users_bake(self) -> bool:
        return self.shows_baked and self.has_users_bake

    @property
    def has_users_bake(self) -> bool:
        """Whether Live / Baked holds an image that the user asked for. Nothing replaces that unasked."""
        image = self.baked_image()
        return bool(image) and not tags.CACHE.read(image)

    @property
    def _entry(self) -> dict[str, Any]:
        return record.read(self.tree, "stacks").get(self.key) or {"host": "surface", "layers": []}


class _NodeStack(Stack):
    """A node from Add > Fractal, which the user may copy at will. The record lists it only once it has a bake."""

    def __init__(self, owner: Owner, pattern: GroupNode) -> None:
        self._pattern, keys = pattern, record.read(tree_of(owner), "nodes")
        key = f"{tree_of(owner).name} {pattern.node.name}"
        while key in keys:
            key += "+"
        super().__init__(
            owner, next((each for each in keys if NodeSet(owner, each).node("pattern") == pattern.node), key)
        )

    @property
    def layers(self) -> list[Layer]:
        return [Layer(self, self.key, self._pattern)]

    def claim(self, role: str, node: Node) -> Node:
        super().claim("pattern", self._pattern.node)
        return super().claim(role, node)

    @property
    def _entry(self) -> dict[str, Any]:
        return {"host": "world_node" if isinstance(self.owner, bpy.types.World) else "node", "layers": []}


class Layer(NodeSet):
    """One pattern in a stack, with its palette, its blend and its transforms."""

    has_own_transforms = Stored(False)
    looks_from_camera = Stored(False)  # whether a solid's flat pictures are seen from the scene's camera
    has_own_lens = Stored(False)  # whether the user had removed the driver from Lens, as of the last swap
    is_seamless_by_preset = Stored(False)  # whether only its recipe made it seamless, and not its object or the user
    preset_title = Stored("")  # the name that its material was given
    preset_transforms = Stored[list[str]]([])  # the transforms that came with its recipe
    preset_ramp_keys = Stored("")  # a digest of the keyframes that a preset from the gallery put on its ramp
    browsing = Stored[list[Any] | None](None)  # the gallery's BrowsingHistory
    came_with = Stored[list[str] | None](None)  # the id of its preset's lowest layer, and a digest of itself as added
    color_model = Stored[dict[str, Any]]({})  # the view that its colours were chosen for
    needs_color_fit = Stored(False)
    explored_zoom = Stored[float | None](None)  # where Explore left a keyed zoom
    sliders = Stored[list[str]]([])  # the inputs that its recipe named as the best to try
    swatches = Stored[dict[str, Any]]({})  # the colours that it was last given, and those that it had before
    varied_view = Stored("")  # a digest of the view for which Vary's path was found
    looped_pace = Stored(1.0)  # the Speed to which its loop and its morph were fitted
    company = Stored("")  # an id that it shares with the other layers that came from its recipe, if there were any
    follows = Stored[dict[str, list[Any]]]({})  # the signal and the amount of each slider that follows the sound
    reaction = Stored(1.0)  # the factor on every amount in `follows`
    is_transition = Stored(False)  # whether a transition brought it
    lamp_shines = Stored[bool | None](None)  # whether its lamp was on when last checked; None before Add Lamp
    channel_group = Stored("")  # the name under which the Timeline lists its keyframes

    def __init__(self, stack: Stack, key: str, pattern: GroupNode) -> None:
        super().__init__(stack.owner, key)
        self.stack, self.pattern, self.state_node = stack, pattern, pattern.node

    @staticmethod
    def all_in(owner: Owner | None) -> list[Layer]:
        return [layer for stack in Stack.all_in(owner) for layer in stack.layers]

    @staticmethod
    def of(owner: Owner | None) -> Layer | None:
        """Returns the layer that the sidebar shows: the selected one, or the top one that is not a single node."""
        layers = Layer.all_in(owner)
        active = layers and record.read(tree_of(owner), "active")
        return max(
            reversed(layers), key=lambda each: (each.key == active, not each.pattern.is_self_contained), default=None
        )

    @staticmethod
    def with_node(node: Node) -> Layer | None:
        """Returns the layer that owns a node, or the lowest layer of the stack that owns it."""
        layers = Layer.all_in(next((owner for owner in all_owners() if tree_of(owner) == node.id_data), None))
        own = (layer for layer in layers if node in (layer.pattern.node, *layer.nodes()))
        return next(own, None) or next((layer for layer in layers if node in layer.stack.nodes()), None)

    @staticmethod
    def find(identity: Identity) -> Layer:
        """Returns the layer with this identity, or raises if it is gone.

        Undo frees data, so whatever outlasts one event must hold an identity, and not a Layer.
        """
        layers = Layer.all_in(with_uid(all_owners(), identity[0]))
        if layer := next((layer for layer in layers if layer.identity == identity), None):
            return layer
        raise InputError(f"The {'layer' if layers else 'material'} has been removed.")

    @property
    def identity(self) -> Identity:
        return self.owner.session_uid, self.key

    def select(self, within: Owner | None = None) -> None:
        """Makes the sidebar show this layer. For one in the user's group, `within` is the material that uses it."""
        with record.editing(tree_of(within or self.owner)) as stored:
            stored["active"] = self.key

    @property
    def host(self) -> Host:
        return self.stack.host

    @property
    def name(self) -> str:
        return self.pattern.node.label or self.pattern.kind.title

    @property
    def space(self) -> str:
        """The space that its pattern fills: flat, sphere, volume or solid."""
        return self.pattern.options["space"]

    @property
    def varies(self) -> bool:
        """Whether Vary may give each object its own picture."""
        return self.pattern.definition.uses("vary") and not self.pattern.is_zero("vary")

    @property
    def blend(self) -> GroupNode | None:
        return self.group("blend")

    @property
    def where(self) -> str:
        """The kind of its Where, such as "band"."""
        return self.blend.options["where"] if self.blend else "none"

    @property
    def where_name(self) -> str:
        """The name of the vertex group or the image that its Where reads. It is empty for the other kinds."""
        node = self.node("where")
        return getattr(node, "attribute_name", None) or (node.image.name if getattr(node, "image", None) else "")

    @property
    def transforms(self) -> GroupNode | None:
        """The node that holds the values of its transforms."""
        if self.pattern.is_self_contained:
            return self.pattern if self.pattern.options["transforms"] else None
        return (self if self.has_own_transforms else self.stack).group("transforms")

    @property
    def groups(self) -> list[GroupNode]:
        """The group nodes whose parameters the sidebar shows for this layer."""
        return [group for group in (self.pattern, self.blend, self.stack.mapping, self.stack.finish) if group]

    @property
    def animatable_groups(self) -> list[GroupNode]:
        """The group nodes on which the Animate operators may have logged changes for this layer."""
        return [*self.groups, *filter(None, [None if self.pattern.is_self_contained else self.transforms])]

    @property
    def has_ramp(self) -> bool:
        """Whether its palette is applied by nodes after the pattern's."""
        return bool(self.pattern.definition.ramp) and not self.pattern.is_self_contained

    @property
    def color(self) -> Socket:
        """The output that gives its own colour."""
        return self.required("color", "Color").outputs[0] if self.has_ramp else self.pattern.output("color")

    @property
    def masking_layer(self) -> Layer | None:
        """The layer whose shape limits where this one shows, which may be itself."""
        offset = MASK_OFFSETS.get(self.blend.options["layer_mask"]) if self.blend else None
        layers = [] if offset is None else self.stack.layers
        index = -1 if offset is None else layers.index(self) + offset
        return layers[index] if 0 <= index < len(layers) else None

    def is_mapped(self, name: str) -> bool:
        """Tells whether our mapping feeds this input of the pattern."""
        source, mapping = source_of(self.pattern.socket(name)), self.stack.mapping
        return source is not None and mapping is not None and source.node == mapping.node


def _single_nodes(owner: Owner) -> list[Stack]:
    """Returns a stack for each node from Add > Fractal in the owner's tree, and in the user's groups within it."""
    found: list[Stack] = []
    for holder in (holders := [owner]):
        for node in (node for node in tree_of(holder).nodes if node.type == "GROUP" and node.node_tree):
            if (group := GroupNode.of(node)) and group.is_self_contained:
                found.append(_NodeStack(holder, group))
            elif tags.KEY not in node.node_tree and node.node_tree not in holders:
                holders.append(node.node_tree)
    return found
