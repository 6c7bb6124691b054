"""The record on a shader tree that says which nodes are ours. A node that it does not point at is the user's.

The record is JSON, with these entries:

    stacks   for each stack's key, from the bottom up: the name of its `host`, and the keys of its `layers`
    nodes    for each stack's or layer's key, and for each role: the id and the name of the nodes in that role
    active   the key of the layer that the sidebar shows
    restore  what the first overlay changed about the user's tree, to be taken back with the last

Shift+D copies a node's id, so the name tells the original from its copies. The id finds a node that was renamed.
"""

import contextlib
import copy
import re
import uuid
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ...errors import InputError
from .. import tags
from ..bpy_types import Node, Owner, Tree
from ..data import curves
from ..data.blocks import tree_of
from ..nodes.group_node import GroupNode


def read(tree: Tree, entry: str) -> Any:
    """Returns one entry of the tree's record, such as "stacks"."""
    return tags.STACKS.read(tree).get(entry, {})


@contextlib.contextmanager
def editing(tree: Tree) -> Iterator[dict[str, Any]]:
    """Gives a copy of the record to change, and stores it afterwards."""
    record: dict[str, Any] = {"stacks": {}, "nodes": {}} | copy.deepcopy(dict(tags.STACKS.read(tree)))
    yield record
    tags.STACKS.write(tree, {entry: content for entry, content in record.items() if content})


def new_key() -> str:
    """Returns a random id for a stack, a layer or a node."""
    return uuid.uuid4().hex[:8]


def is_ours(node: Node) -> bool:
    """Tells whether one of the stacks in the node's tree owns it."""
    tree, node_id = node.id_data, node.get(tags.NODE_ID)
    scopes = read(tree, "nodes").values() if node_id else ()
    references = (each for roles in scopes for listed in roles.values() for each in listed if each[0] == node_id)
    return any(_find_node(tree, *each) == node for each in references)


class NodeSet:
    """The nodes that a stack or a layer owns, each in a role such as "ramp". It reads the record afresh each time."""

    def __init__(self, owner: Owner, key: str) -> None:
        self.owner, self.tree, self.key = owner, tree_of(owner), key

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and (self.owner, self.key) == (other.owner, other.key)

    def __hash__(self) -> int:
        return hash(self.key)

    def nodes(self, *roles: str) -> list[Node]:
        """Lists its nodes in these roles, or in any role if none is given. Deleted nodes are left out."""
        listed = read(self.tree, "nodes").get(self.key, {})
        found = (_find_node(self.tree, *each) for role in roles or listed for each in listed.get(role, ()))
        return [node for node in found if node]

    def node(self, role: str) -> Node:
        """Returns its node in a role; None if there is none."""
        return next(iter(self.nodes(role)), None)

    def group(self, role: str) -> GroupNode | None:
        return GroupNode.of(self.node(role))

    def required(self, role: str, label: str) -> Node:
        """Returns its node in a role. If the user has deleted that, it raises an error that names `label`."""
        if (node := self.node(role)) is None:
            raise InputError(f"The '{label}' node has been deleted. Undo that, or add a new material.")
        return node

    def claim(self, role: str, node: Node) -> Node:
        """Records the node under a role and returns it. The node gets a new id, so any earlier owner loses it."""
        node[tags.NODE_ID] = new_key()
        self._store_role(role, [*(each for each in self.nodes(role) if each != node), node])
        return node

    def add(self, role: str, kind: str, label: str, **settings: Any) -> Node:
        """Adds a node of the type `kind` in a role. `settings` are attributes to set on the node."""
        node = self.claim(role, self.tree.nodes.new(kind))
        node.label, node.select = label, False
        for name, value in settings.items():
            setattr(node, name, value)
        return node

    def add_group(self, role: str, kind: str, values: Mapping[str, Any]) -> GroupNode:
        group = GroupNode.add(self.tree, kind, values)
        self.claim(role, group.node)
        return group

    def remove(self, *nodes: Node) -> None:
        """Deletes these nodes and their animation from the tree, and drops them from the record."""
        roles = read(self.tree, "nodes").get(self.key, ())
        kept = {role: [node for node in self.nodes(role) if node not in nodes] for role in roles}
        curves.remove_nodes(self.tree, nodes)
        for role, listed in kept.items():
            self._store_role(role, listed)

    def remove_all(self) -> None:
        self.remove(*self.nodes())

    def _store_role(self, role: str, nodes: Sequence[Node]) -> None:
        """Writes to the record that exactly these nodes have this role."""
        with editing(self.tree) as record:
            roles = record["nodes"].pop(self.key, {}) | {role: [(node[tags.NODE_ID], node.name) for node in nodes]}
            if roles := {role: listed for role, listed in roles.items() if listed}:
                record["nodes"][self.key] = roles


def _find_node(tree: Tree, node_id: str, name: str) -> Node | None:
    """Returns the node with this id and name, or else one with this id that is linked to a node of ours.

    A node that looks like a Shift+D copy counts only if it feeds one of ours.
    """
    named = tree.nodes.get(name)
    if named and named.get(tags.NODE_ID) == node_id:
        return named
    for node in (node for node in tree.nodes if node.get(tags.NODE_ID) == node_id):
        neighbours = [link.to_node for socket in node.outputs for link in socket.links]
        is_renamed = without_number(node.name) != without_number(name)
        if is_renamed:
            neighbours += [link.from_node for socket in node.inputs for link in socket.links]
        if any(each.get(tags.NODE_ID) for each in neighbours):
            return node
    return None


def without_number(name: str) -> str:
    """Returns a name without the number, such as ".001", that Blender adds to that of a copy."""
    return re.sub(r"\.\d+$", "", name)
