"""A Fractal material or world. All of its state is in its nodes, so it needs no add-on to render.

mapping -> pattern -> ramp -> color -> switches -> shading -> output
       `-> baked images -----------------^
"""

from typing import Any, NamedTuple

import bpy

from ...errors import InputError
from ...patterns import Pattern
from ...patterns.base import FLAT, SPHERE
from ...surface.finishes import Shader
from ...surface.mappings import Placer
from .group_node import GroupNode, source_of

_ROLE = "fractal_role"  # on our plain nodes, as their names may be translated or changed


class Switch(NamedTuple):
    """A Mix node that passes a live signal or, when it is muted, the baked image.

    Muting takes the live pattern out of the shader. At any factor, EEVEE would still compute it.
    """

    role: str
    label: str
    data_type: str
    live: int  # these three are socket positions
    baked: int
    result: int


COLOR_SWITCH = Switch("color", "Live / Baked", "RGBA", 7, 6, 2)
SURFACE_SWITCH = Switch("surface", "Live / Baked Surface", "VECTOR", 5, 4, 1)


class Look:
    def __init__(self, owner: Any, pattern: GroupNode) -> None:
        self.owner, self.tree, self.pattern = owner, owner.node_tree, pattern

    @classmethod
    def of(cls, owner: Any) -> "Look | None":
        pattern = _group(owner.node_tree, Pattern) if owner and owner.node_tree else None
        return cls(owner, pattern) if pattern else None

    @classmethod
    def find(cls, identity: int) -> "Look":
        """By session_uid. Undo frees data, so whatever outlasts one event holds this and no reference."""
        owners = (owner for owner in (*bpy.data.materials, *bpy.data.worlds) if owner.session_uid == identity)
        if look := cls.of(next(owners, None)):
            return look
        raise InputError("The material has been removed.")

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
        return _group(self.tree, Placer)

    @property
    def shading(self) -> GroupNode | None:
        return _group(self.tree, Shader)

    @property
    def groups(self) -> list[GroupNode]:
        return [group for group in (self.pattern, self.mapping, self.shading) if group]

    @property
    def style(self) -> str:
        return self.shading.options.get("style", "emissive") if self.shading else "emissive"

    def set_options(self, group: GroupNode, **changes: Any) -> None:
        """The pattern follows its neighbours: a round mapping needs it on a sphere, and relief needs its slope."""
        group.set_options(**changes)
        mapping, shading = self.mapping, self.shading
        space = SPHERE if mapping and mapping.subject.is_round else FLAT
        if space not in self.pattern.subject.spaces:
            group.set_options(coordinates="object")
            space = FLAT
        was_round = self.pattern.options["space"] == SPHERE
        self.pattern.set_options(space=space, slope=bool(shading and getattr(shading.subject, "wants_slope", False)))
        if was_round != (space == SPHERE):  # a flat bake does not fit a sphere, nor the reverse
            self.shows_baked = False

    def node(self, role: str) -> Any:
        return _in_use(self.tree, [node for node in self.tree.nodes if node.get(_ROLE) == role])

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
        for name, value in settings.items():
            setattr(node, name, value)
        return node

    def is_mapped(self, name: str) -> bool:
        """Whether our mapping feeds this input of the pattern."""
        source = source_of(self.pattern.socket(name))
        return source is not None and self.mapping is not None and source.node == self.mapping.node

    def baked_image(self, switch: Switch = COLOR_SWITCH) -> Any:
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


def _group(tree: Any, kind: type) -> GroupNode | None:
    groups = filter(None, map(GroupNode.of, tree.nodes))
    node = _in_use(tree, [group.node for group in groups if issubclass(group.kind, kind)])
    return GroupNode(node) if node else None


def _in_use(tree: Any, nodes: list[Any]) -> Any:
    """Of a node and the user's copies of it, the one that leads to the output."""
    if len(nodes) > 1:
        upstream = [tree.get_output_node("ALL")]
        for node in upstream:
            upstream += {link.from_node for link in tree.links if link.to_node == node}.difference(upstream)
        nodes = [node for node in upstream if node in nodes] or nodes
    return nodes[0] if nodes else None
