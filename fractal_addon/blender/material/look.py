"""A picture in a material or a world, seen from one of its layers. All of its state is in its nodes.

mapping -> for each layer: pattern -> ramp -> color -> blend -> switches -> shading -> output
       `-> baked images -----------------------------------------^

A lone layer needs no blend. The values of transforms are on a node of their own, which layers can share.
A tree holds one such look at most as its whole material, and any number as overlays on whatever is there.
"""

import zlib
from typing import Any, NamedTuple

import bpy

from ...backends.nodes.sockets import is_lone
from ...errors import InputError
from ...parameters.configurable import Configurable
from ...patterns import Pattern
from ...patterns.base import SOLID, VOLUME
from ...surface.blend_modes import Blending
from ...surface.finishes import Finish
from ...surface.mappings import BaseMapping
from ...surface.transforms import Transforms
from ..animation import curves
from ..groups.group_node import GroupNode, source_of
from ..uids import with_uid

_ROLE = "fractal_role"  # on our plain nodes, as their names may be translated or changed
PALETTE_ROLES = ("ramp", "strip", "strip place", "color")  # each layer has its own
LAYER = "fractal_layer"  # on a layer's nodes: its number, which never changes. The first one's is 0, or absent
OWN_TRANSFORMS = "fractal_own_transforms"  # on a pattern's node, if it does not take the shared ones
SHARED = -1  # in place of a layer's number
LOOK = "fractal_look"  # on all the nodes of an overlay: its key. The look that is the whole material has none
_ORDER, ACTIVE, OVERLAYS = "fractal_layers", "fractal_active_layer", "fractal_overlays"  # on the tree

Identity = tuple[int, int]  # the owner's session_uid, and the layer's number


class BakeSwitch(NamedTuple):
    """A Mix node that passes a live signal or, when it is muted, the baked image.

    Muting takes the live pattern out of the shader. At any factor, EEVEE would still compute it.
    """

    role: str
    label: str
    data_type: str
    live: int  # these three are socket positions
    baked: int
    result: int


COLOR_SWITCH = BakeSwitch("color", "Live / Baked", "RGBA", 7, 6, 2)
SURFACE_SWITCH = BakeSwitch("surface", "Live / Baked Surface", "VECTOR", 5, 4, 1)


def tree_of(owner: Any) -> Any:
    """An owner is a material, a world, or a node group of the user's."""
    return owner if isinstance(owner, bpy.types.NodeTree) else owner and owner.node_tree


def owners() -> list[Any]:
    return [*bpy.data.materials, *bpy.data.worlds, *(each for each in bpy.data.node_groups if each.type == "SHADER")]


def order_key(key: int) -> str:
    """The tree's property that lists a look's layers, from the bottom up."""
    return f"{_ORDER} {key}" if key else _ORDER


def unused_number(tree: Any) -> int:
    return 1 + max((node.get(name, 0) for node in tree.nodes for name in (LAYER, LOOK)), default=0)


class Look:
    def __init__(self, owner: Any, pattern: GroupNode) -> None:
        self.owner, self.tree, self.pattern = owner, tree_of(owner), pattern
        self.number: int = pattern.node.get(LAYER, 0)
        self.key: int = pattern.node.get(LOOK, 0)

    @staticmethod
    def of(owner: Any) -> "Look | None":
        """At the layer that the sidebar shows."""
        layers = Look.all_in(owner)
        active = (look for look in layers if look.number == tree_of(owner).get(ACTIVE))
        return next(active, max(reversed(layers), key=lambda look: not isinstance(look, LoneLook))) if layers else None

    @staticmethod
    def all_in(owner: Any) -> list["Look"]:
        """The layers of every look, from the bottom up, and then the lone nodes."""
        if not (tree := tree_of(owner)):
            return []
        layers = [look for key in (0, *tree.get(OVERLAYS, ())) for look in Look.layers_of(owner, key)]
        return layers + _lone_looks(owner)

    @staticmethod
    def layers_of(owner: Any, key: int = 0) -> list["Look"]:
        """Of one look, from the bottom up."""
        tree = tree_of(owner)
        patterns = _groups(tree, Pattern, key) if tree else []
        found = (
            _our_pattern(tree, [node for node in patterns if node.get(LAYER, 0) == number])
            for number in (tree.get(order_key(key), [0]) if patterns else ())
        )
        return [Look(owner, GroupNode(node)) for node in found if node]

    @staticmethod
    def find(identity: Identity) -> "Look":
        """Undo frees data, so whatever outlasts one event holds this and no reference."""
        layers = Look.all_in(with_uid(owners(), identity[0]))
        if look := next((look for look in layers if look.identity == identity), None):
            return look
        raise InputError(f"The {'layer' if layers else 'material'} has been removed.")

    @property
    def identity(self) -> Identity:
        return self.owner.session_uid, self.number

    @property
    def layers(self) -> list["Look"]:
        return self.layers_of(self.owner, self.key)

    @property
    def is_overlay(self) -> bool:
        return bool(self.key)

    @property
    def nodes(self) -> list[Any]:
        """Those of this look. With the look that is the whole material come the user's own."""
        return [node for node in self.tree.nodes if node.get(LOOK, 0) == self.key]

    def claim(self, node: Any) -> Any:
        if self.key:
            node[LOOK] = self.key
        return node

    @property
    def title(self) -> str:
        """Of the whole look."""
        return self.layers[0].name if self.is_overlay else self.owner.name

    @property
    def name(self) -> str:
        """Of the layer."""
        return self.pattern.node.label or self.pattern.kind.title

    @property
    def is_world(self) -> bool:
        return isinstance(self.owner, bpy.types.World)

    @property
    def is_volume(self) -> bool:
        return self.pattern.options["space"] == VOLUME

    @property
    def is_solid(self) -> bool:
        """Whether it colours a surface by the place in space."""
        return self.pattern.options["space"] == SOLID

    @property
    def fills_space(self) -> bool:
        return self.is_volume or self.is_solid

    @property
    def has_a_surface(self) -> bool:
        return not (self.is_world or self.is_volume)

    @property
    def lock(self) -> str | None:
        """Why an edit would not be saved."""
        if self.owner.override_library:
            return "It is a library override, whose nodes cannot be changed. Make it local first"
        return None if self.owner.is_editable else "It is linked from another file. Make it local first"

    @property
    def mapping(self) -> GroupNode | None:
        return self._group(BaseMapping)

    @property
    def shading(self) -> GroupNode | None:
        return self._group(Finish)

    @property
    def blend(self) -> GroupNode | None:
        return self._group(Blending, self.number)

    @property
    def shares_transforms(self) -> bool:
        return not self.pattern.node.get(OWN_TRANSFORMS)

    @property
    def transforms(self) -> GroupNode | None:
        return self._group(Transforms, SHARED if self.shares_transforms else self.number)

    @property
    def groups(self) -> list[GroupNode]:
        """Those whose parameters the sidebar shows."""
        return [group for group in (self.pattern, self.blend, self.mapping, self.shading) if group]

    @property
    def style(self) -> str:
        return self.shading.options.get("style", "emissive") if self.shading else "emissive"

    @property
    def is_cut_out(self) -> bool:
        """Whether it shows only within its mask."""
        return self.style == "decal" or bool(self.shading and self.shading.options.get("masked"))

    @property
    def color(self) -> Any:
        """The output that gives this layer's own colour."""
        return self.needed("color", "Color").outputs[0] if self.pattern.subject.ramp else self.pattern.output("color")

    def result(self, name: str) -> Any:
        """The output that gives the whole stack's color, surface, mask or height."""
        top = self.layers[-1]
        return top.blend.output(name) if top.blend else top.color if name == "color" else top.pattern.output(name)

    def _group(self, kind: type[Configurable], number: int | None = None) -> GroupNode | None:
        nodes = [node for node in _groups(self.tree, kind, self.key) if number is None or node.get(LAYER) == number]
        return GroupNode(_in_use(self.tree, nodes)) if nodes else None

    def node(self, role: str) -> Any:
        return _in_use(self.tree, self.nodes_in_role(role))

    def nodes_in_role(self, role: str) -> list[Any]:
        nodes = (node for node in self.nodes if node.get(_ROLE) == role)
        return [node for node in nodes if role not in PALETTE_ROLES or node.get(LAYER, 0) == self.number]

    @property
    def own_nodes(self) -> list[Any]:
        """Those that serve this layer alone."""
        groups = (self.pattern, self.blend, None if self.shares_transforms else self.transforms)
        return [*(group.node for group in groups if group), *filter(None, map(self.node, PALETTE_ROLES))]

    @staticmethod
    def is_ours(node: Any) -> bool:
        """Of the plain nodes that we added."""
        return _ROLE in node

    def needed(self, role: str, label: str) -> Any:
        if (node := self.node(role)) is None:
            raise InputError(f"The '{label}' node has been deleted. Undo that, or add a new material.")
        return node

    def add(self, role: str, kind: str, label: str, **settings: Any) -> Any:
        node = self.claim(self.tree.nodes.new(kind))
        node[_ROLE], node.label, node.select = role, label, False
        if role in PALETTE_ROLES:
            node[LAYER] = self.number
        for name, value in settings.items():
            setattr(node, name, value)
        return node

    def is_mapped(self, name: str) -> bool:
        """Whether our mapping feeds this input of the pattern."""
        source = source_of(self.pattern.socket(name))
        return source is not None and self.mapping is not None and source.node == self.mapping.node

    def baked_image(self, switch: BakeSwitch = COLOR_SWITCH) -> Any:
        node = self.node(f"{switch.role} image")
        return node.image if node else None

    @property
    def shows_baked(self) -> bool:
        switch = self.node("color switch")
        return bool(switch and switch.mute)

    @shows_baked.setter
    def shows_baked(self, baked: bool) -> None:
        for switch in (COLOR_SWITCH, SURFACE_SWITCH):
            if node := self.node(f"{switch.role} switch"):
                mute = baked and self.baked_image(switch) is not None
                if node.mute != mute:  # setting it recompiles the material
                    node.mute = mute


class LoneLook(Look):
    """A pattern's node that the user wires by hand. It may be copied at will, so only its name tells it apart."""

    _LONE = -1  # in place of a key

    def __init__(self, owner: Any, pattern: GroupNode) -> None:
        super().__init__(owner, pattern)
        self.number, self.key = 2**30 | zlib.crc32(f"{self.tree.name} {pattern.node.name}".encode()) >> 2, self._LONE

    @property
    def layers(self) -> list[Look]:
        return [self]

    @property
    def is_overlay(self) -> bool:
        return False

    @property
    def title(self) -> str:
        return self.name

    @property
    def color(self) -> Any:
        return self.pattern.output("color")

    @property
    def transforms(self) -> GroupNode | None:
        return self.pattern if self.pattern.options["transforms"] else None

    def _group(self, kind: type[Configurable], number: int | None = None) -> None:
        return None

    def nodes_in_role(self, role: str) -> list[Any]:
        """A bake's nodes are found by their links."""
        found = [link.to_node for link in self.color.links if link.to_node.get(_ROLE) == "color switch"]
        for node in found:
            sources = (link.from_node for socket in node.inputs for link in socket.links)
            found += [source for source in sources if source.get(_ROLE) in ("color image", "fit")]
        return [node for node in found if node[_ROLE] == role]


def _lone_looks(owner: Any) -> list[Look]:
    """In the user's node groups too."""
    found: list[Look] = []
    for holder in (holders := [owner]):
        for node in tree_of(holder).nodes:
            if (group := GroupNode.of(node)) and is_lone(group.subject):
                found.append(LoneLook(holder, group))
            elif not (group or _ROLE in node) and node.type == "GROUP" and node.node_tree not in (None, *holders):
                holders.append(node.node_tree)
    return found


def _groups(tree: Any, kind: type[Configurable], key: int) -> list[Any]:
    groups = (GroupNode.of(node) for node in tree.nodes if node.get(LOOK, 0) == key)
    return [group.node for group in groups if group and issubclass(group.kind, kind) and not is_lone(group.subject)]


def _our_pattern(tree: Any, nodes: list[Any]) -> Any:
    """A node that the user added, or a copy of ours, counts only once it is wired into our own nodes."""
    made_by_us = [node for node in nodes if LAYER in node or curves.drivers_of(GroupNode(node).socket("time"))]
    if len(nodes) == len(made_by_us) == 1:
        return nodes[0]
    readers = [(link.from_node, link.to_node) for link in tree.links if link.from_socket == link.from_node.outputs[0]]
    wired = [node for node, reader in readers if node in nodes and (_ROLE in reader or LAYER in reader)]
    return _in_use(tree, list(dict.fromkeys(wired))) or next(iter(made_by_us), None)


def _in_use(tree: Any, nodes: list[Any]) -> Any:
    """Of a node and the user's copies of it, the one that leads to the output."""
    if len(nodes) > 1:
        upstream = [tree.get_output_node("ALL")]
        for node in upstream:
            upstream += {link.from_node for link in tree.links if link.to_node == node}.difference(upstream)
        nodes = [node for node in upstream if node in nodes] or nodes
    return nodes[0] if nodes else None
