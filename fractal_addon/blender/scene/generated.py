"""Assigns materials to geometry from Geometry Nodes, which ignores the object's slots.

One modifier of ours, last in the stack, replaces some materials by others. Its group is never edited, as copies of the
object share it.
"""

from itertools import pairwise
from typing import Any

import bpy

from .. import tags
from ..bpy_types import Material, Modifier, Node, Object, Tree

KEY = "materials"  # marks the modifier's group as ours
_slots_seen: dict[int, list[int | None]] = {}  # each object's materials when last checked, all as session_uid

Replacements = list[tuple[Material | None, Material]]  # (old, new); None stands for faces that have no material


def has_nodes(obj: Object) -> bool:
    return any(modifier.type == "NODES" for modifier in obj.modifiers)


def replacements(obj: Object) -> Replacements:
    """Lists the materials that our modifier replaces, each with the one that takes its place."""
    modifier = _our_modifier(obj)
    nodes = [node for node in modifier.node_group.nodes if node.type == "REPLACE_MATERIAL"] if modifier else []
    return [(node.inputs[1].default_value, node.inputs[2].default_value) for node in nodes]


def set_replacements(obj: Object, wanted: Replacements) -> None:
    if wanted == replacements(obj):
        return
    if modifier := _our_modifier(obj):
        group = modifier.node_group
        obj.modifiers.remove(modifier)
        if not group.users:
            bpy.data.node_groups.remove(group)
    if wanted:
        active = obj.modifiers.active
        obj.modifiers.new("Fractal Material", "NODES").node_group = _replacing_group(wanted)
        obj.modifiers.active = active  # so that the node editor stays on the user's tree


def follow(obj: Object, displaced: Material, material: Material) -> None:
    """Makes the modifier assign `material` wherever it assigned `displaced`."""
    followed = [(old, material if new == displaced else new) for old, new in replacements(obj)]
    set_replacements(obj, [(old, new) for old, new in followed if old != new])


def follow_slots() -> None:
    """Updates the active object's modifier when the user picks another material in one of its slots."""
    obj = bpy.context.view_layer.objects.active
    if obj and _our_modifier(obj) and obj.library is None:
        given = {new.session_uid: new for _, new in replacements(obj) if new}
        now = [getattr(slot.material, "session_uid", None) for slot in obj.material_slots]
        before = _slots_seen.get(obj.session_uid, [])
        for slot, earlier in zip(obj.material_slots, before, strict=True) if len(before) == len(now) else ():
            if earlier in given and earlier not in now and slot.material:
                follow(obj, given[earlier], slot.material)
        _slots_seen[obj.session_uid] = now


def new_group(name: str) -> tuple[Tree, Node, Node]:
    """Makes a node group for a modifier, and returns it with its input and output nodes."""
    tree: Any = bpy.data.node_groups.new(name, "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    return tree, tree.nodes.new("NodeGroupInput"), tree.nodes.new("NodeGroupOutput")


def replace_node(tree: Tree, old: Material | None, new: Material) -> Node:
    node = tree.nodes.new("GeometryNodeReplaceMaterial")
    node.inputs[1].default_value, node.inputs[2].default_value = old, new
    return node


def chain(tree: Tree, nodes: list[Node]) -> None:
    """Links the nodes in a row, each one's first output to the next one's first input."""
    for before, after in pairwise(nodes):
        tree.links.new(before.outputs[0], after.inputs[0])
        after.location = before.location.x + 200, before.location.y


def _our_modifier(obj: Object) -> Modifier | None:
    return next(filter(is_ours, obj.modifiers), None)


def is_ours(modifier: Modifier) -> bool:
    return bool(getattr(modifier, "node_group", None) and modifier.node_group.get(tags.KEY) == KEY)


def _replacing_group(wanted: Replacements) -> Tree:
    tree, start, end = new_group("Fractal Material")
    tree[tags.KEY] = KEY
    parts, empty_slot, join = (
        tree.nodes.new(f"GeometryNode{kind}") for kind in ("SeparateComponents", "SetMaterial", "JoinGeometry")
    )
    # A mesh with no slot has nothing to replace. Setting a material on none of its faces gives it an empty one.
    no_faces, faces = tree.nodes.new("FunctionNodeInputBool"), tree.nodes.new("GeometryNodeJoinGeometry")
    chain(tree, [start, parts, faces, empty_slot, *(replace_node(tree, *pair) for pair in wanted), join, end])
    no_faces.location = faces.location.x, 150
    tree.links.new(no_faces.outputs[0], empty_slot.inputs[1])
    for part in parts.outputs[1:]:  # Points, curves and volumes bypass the chain, or they would lose their material.
        tree.links.new(part, (faces if part.identifier == "Instances" else join).inputs[0])
    return tree
