"""Keeps the glTF exporter out of our node groups. It walks every path through them, which would take years.

The exporter follows a group's first Group Output, while renderers follow the active one. So the first is left unlinked.
Blender 5's exporter would inline the groups beforehand, unless it finds a group with glTF's own settings among them.
"""

from typing import Any

import bpy

_GUARD = "fractal_gltf_guard"  # on the settings group, and on the node that holds it


def needs_guard(tree: Any) -> bool:
    """A group that gives a shader is small, and holds what the exporter is looking for."""
    outputs = _outputs(tree)
    return len(outputs) == 1 and all(socket.type != "SHADER" for socket in outputs[0].inputs)


def guard(tree: Any) -> None:
    (first,) = _outputs(tree)
    second, settings = tree.nodes.new("NodeGroupOutput"), tree.nodes.new("ShaderNodeGroup")
    settings.node_tree, settings[_GUARD] = _settings_group(), True
    second.location = first.location
    first.location.x += 300
    settings.location = first.location.x + 200, first.location.y
    second.select = settings.select = False
    _move_output(tree, first, second)


def unguard(tree: Any) -> None:
    first, second = _outputs(tree)
    _move_output(tree, second, first)
    first.location = second.location
    settings = next(node for node in tree.nodes if _GUARD in node)
    group = settings.node_tree
    for node in (second, settings):
        tree.nodes.remove(node)
    if not group.users:
        bpy.data.node_groups.remove(group)


def _outputs(tree: Any) -> list[Any]:
    return [node for node in tree.nodes if node.type == "GROUP_OUTPUT"]


def _move_output(tree: Any, old: Any, new: Any) -> None:
    for source, target in zip(old.inputs, new.inputs, strict=True):
        if hasattr(source, "default_value"):
            target.default_value = source.default_value
        for link in source.links:
            tree.links.new(link.from_socket, target).is_muted = link.is_muted
            tree.links.remove(link)
    new.is_active_output = True


def _settings_group() -> Any:
    for group in bpy.data.node_groups:
        if group.get(_GUARD) and group.library is None:
            return group
    # The exporter knows it by the start of its name, and by this socket.
    tree: Any = bpy.data.node_groups.new("glTF Material Output (Fractal)", "ShaderNodeTree")
    tree.interface.new_socket("Occlusion", socket_type="NodeSocketFloat").default_value = 1
    tree.nodes.new("NodeGroupOutput")
    tree[_GUARD] = True
    return tree
