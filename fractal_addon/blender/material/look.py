"""A Fractal material or world, seen from one of its layers. All of its state is in its nodes.

mapping -> for each layer: pattern -> ramp -> color -> blend -> switches -> shading -> output
       `-> baked images -----------------------------------------^

A lone layer needs no blend. The values of transforms are on a node of their own, which layers can share.
"""

from typing import Any, NamedTuple

import bpy

from ...errors import InputError
from ...parameters.configurable import Configurable
from ...patterns import Pattern
from ...surface.blending import Blending
from ...surface.finishes import Finish
from ...surface.mappings import Placer
from ...surface.transforms import Transforms
from ..animation import curves
from .group_node import GroupNode, source_of

_ROLE = "fractal_role"  # on our plain nodes, as their names may be translated or changed
_LAYER_ROLES = ("ramp", "strip", "strip place", "color")
LAYER = "fractal_layer"  # on a layer's nodes: its number, which never changes. The first one's is 0, or absent
OWN_TRANSFORMS = "fractal_own_transforms"  # on a pattern's node, if it does not take the shared ones
SHARED = -1  # in place of a layer's number
ORDER, ACTIVE = "fractal_layers", "fractal_active_layer"  # on the tree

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


class Look:
    def __init__(self, owner: Any, pattern: GroupNode) -> None:
        self.owner, self.tree, self.pattern = owner, owner.node_tree, pattern
        self.number: int = pattern.node.get(LAYER, 0)

    @classmethod
    def of(cls, owner: Any) -> "Look | None":
        """At the layer that the sidebar shows."""
        layers = cls.layers_of(owner)
        active = (look for look in layers if look.number == owner.node_tree.get(ACTIVE))
        return next(active, layers[-1]) if layers else None

    @classmethod
    def layers_of(cls, owner: Any) -> list["Look"]:
        """From the bottom up."""
        tree = owner and owner.node_tree
        patterns = _groups(tree, Pattern) if tree else []
        found = (
            _our_pattern(tree, [node for node in patterns if node.get(LAYER, 0) == number])
            for number in (tree.get(ORDER, [0]) if patterns else ())
        )
        return [cls(owner, GroupNode(node)) for node in found if node]

    @classmethod
    def find(cls, identity: Identity) -> "Look":
        """Undo frees data, so whatever outlasts one event holds this and no reference."""
        owners = (owner for owner in (*bpy.data.materials, *bpy.data.worlds) if owner.session_uid == identity[0])
        layers = cls.layers_of(next(owners, None))
        if look := next((look for look in layers if look.identity == identity), None):
            return look
        raise InputError(f"The {'layer' if layers else 'material'} has been removed.")

    @property
    def identity(self) -> Identity:
        return self.owner.session_uid, self.number

    @property
    def layers(self) -> list["Look"]:
        return self.layers_of(self.owner)

    @property
    def name(self) -> str:
        """Of the layer."""
        return self.pattern.node.label or self.pattern.kind.title

    @property
    def is_world(self) -> bool:
        return isinstance(self.owner, bpy.types.World)

    @property
    def lock(self) -> str | None:
        """Why an edit would not be saved."""
        if self.owner.override_library:
            return "It is a library override, whose nodes cannot be changed. Make it local first"
        return None if self.owner.is_editable else "It is linked from another file. Make it local first"

    @property
    def mapping(self) -> GroupNode | None:
        return self._group(Placer)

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
    def color(self) -> Any:
        """The output that gives this layer's own colour."""
        return self.needed("color", "Color").outputs[0] if self.pattern.subject.ramp else self.pattern.output("color")

    def result(self, name: str) -> Any:
        """The output that gives the whole stack's color, surface, mask or height."""
        top = self.layers[-1]
        return top.blend.output(name) if top.blend else top.color if name == "color" else top.pattern.output(name)

    def _group(self, kind: type[Configurable], number: int | None = None) -> GroupNode | None:
        nodes = [node for node in _groups(self.tree, kind) if number is None or node.get(LAYER) == number]
        return GroupNode(_in_use(self.tree, nodes)) if nodes else None

    def node(self, role: str) -> Any:
        nodes = (node for node in self.tree.nodes if node.get(_ROLE) == role)
        return _in_use(
            self.tree, [node for node in nodes if role not in _LAYER_ROLES or node.get(LAYER, 0) == self.number]
        )

    @property
    def own_nodes(self) -> list[Any]:
        """Those that serve this layer alone."""
        groups = (self.pattern, self.blend, None if self.shares_transforms else self.transforms)
        return [*(group.node for group in groups if group), *filter(None, map(self.node, _LAYER_ROLES))]

    @staticmethod
    def is_ours(node: Any) -> bool:
        """Of the plain nodes that we added."""
        return _ROLE in node

    def needed(self, role: str, label: str) -> Any:
        if (node := self.node(role)) is None:
            raise InputError(f"The '{label}' node has been deleted. Undo that, or add a new material.")
        return node

    def add(self, role: str, kind: str, label: str, **settings: Any) -> Any:
        node = self.tree.nodes.new(kind)
        node[_ROLE], node.label, node.select = role, label, False
        if role in _LAYER_ROLES:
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


def _groups(tree: Any, kind: type[Configurable]) -> list[Any]:
    return [group.node for group in map(GroupNode.of, tree.nodes) if group and issubclass(group.kind, kind)]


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
