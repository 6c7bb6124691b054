"""Keeps the glTF exporter out of our node groups. It walks every path through them, which would take years.

The exporter follows a group's first Group Output, while renderers follow the active one. So the first is left unlinked.
Blender 5's exporter would inline the groups beforehand, unless it finds a group with glTF's own settings among them.

The exporter knows that group by its name, ignoring case. The importer and the Add menu reuse the group of exactly
the usual spelling and expect their own sockets in it, so ours is spelled with other capitals.
"""

import itertools
from typing import Any

import bpy

from .. import tags
from ..bpy_types import Node, Tree
from . import batches

KEY = "glTF guard"  # marks the settings group as ours
_SETTINGS_NAME = "gltf material output"


def needs_guard(tree: Tree) -> bool:
    """Tells whether the group still needs a guard. One that outputs a shader is small, so the exporter may walk it."""
    outputs = _outputs(tree)
    return len(outputs) == 1 and all(socket.type != "SHADER" for socket in outputs[0].inputs)


def guard(tree: Tree) -> None:
    """Moves the group's output links to a second, active Group Output, and adds a node with glTF's settings group."""
    (first,), group = _outputs(tree), _settings_group()

    def add_nodes() -> None:
        second, settings = tree.nodes.new("NodeGroupOutput"), tree.nodes.new("ShaderNodeGroup")
        settings.node_tree = group
        second.location = first.location
        first.location.x += 300
        settings.location = first.location.x + 200, first.location.y
        second.select = settings.select = False
        _move_output(tree, first, second)

    batches.edit(tree, add_nodes)


def unguard(tree: Tree) -> None:
    """Undoes `guard`."""
    first, second = _outputs(tree)
    _move_output(tree, second, first)
    first.location = second.location
    settings = next(node for node in tree.nodes if getattr(node, "node_tree", None) in _settings_groups())
    group = settings.node_tree
    for node in (second, settings):
        tree.nodes.remove(node)
    if not group.users:
        bpy.data.node_groups.remove(group)


def correct_names() -> dict[bpy.types.NodeTree, str]:
    """Renames the settings groups that an older version named, or that Append numbered. Returns their old names."""
    wrong = {group: group.name for group in _settings_groups() if group.name.lower() != _SETTINGS_NAME}
    for group in wrong:
        group.name = _unused_spelling()
    return wrong


def _unused_spelling() -> str:
    cases = (dict.fromkeys((letter.upper(), letter)) for letter in _SETTINGS_NAME)
    return next(name for name in map("".join, itertools.product(*cases)) if name not in bpy.data.node_groups)


def _settings_groups() -> list[Tree]:
    return [group for group in bpy.data.node_groups if group.get(tags.KEY) == KEY and group.library is None]


def _outputs(tree: Tree) -> list[Node]:
    return [node for node in tree.nodes if node.type == "GROUP_OUTPUT"]


def _move_output(tree: Any, old: Node, new: Node) -> None:
    for source, target in zip(old.inputs, new.inputs, strict=True):
        if hasattr(source, "default_value"):
            target.default_value = source.default_value
        for link in source.links:
            tree.links.new(link.from_socket, target).is_muted = link.is_muted
            tree.links.remove(link)
    new.is_active_output = True


def _settings_group() -> Tree:
    if existing := _settings_groups():
        return existing[0]
    tree: Any = bpy.data.node_groups.new(_unused_spelling(), "ShaderNodeTree")
    # Exporters before 5.3 know the group by this socket.
    tree.interface.new_socket("Occlusion", socket_type="NodeSocketFloat").default_value = 1
    tree.nodes.new("NodeGroupOutput")
    tree[tags.KEY] = KEY
    return tree
