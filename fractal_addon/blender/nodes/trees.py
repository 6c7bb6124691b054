"""Builds node groups from plans. Groups are shared, never edited, and found by their plan's hash, not by name."""

from collections.abc import Collection
from typing import Any

import bpy
import numpy as np

from ...backends.nodes import layout
from ...backends.nodes.plan import ZONE_INPUT, Feed, Link, NodePlan, SocketPlan, TreePlan
from ...digests import digest
from ...errors import FractalError
from ...graph.bitmaps import Bitmap
from ...graph.floats import Floats
from ...graph.tables import Table
from .. import tags
from ..bpy_types import Items, Node, Socket, Struct, Tree
from . import batches, gltf_guards, images

SHADER_TREE, GEOMETRY_TREE = "ShaderNodeTree", "GeometryNodeTree"
_HIDDEN_PREFIX = ".Fractal "


def group_for(plan: TreePlan, name: str | None = None, kind: Any = SHADER_TREE) -> Tree:
    """Returns the file's node group for a plan, and builds it if needed. Without a name, it is hidden from menus."""
    for group in bpy.data.node_groups:
        is_alike = group.get(tags.KEY) == plan.key and group.bl_idname == kind
        if is_alike and group.library is None and (name is None or "checksum" in tags.NOTES.read(group)):
            return group
    tree: Tree = bpy.data.node_groups.new(name or _HIDDEN_PREFIX + plan.name, kind)
    _build_from_plan(tree, plan)
    tree[tags.KEY] = plan.key
    if name:
        if kind == SHADER_TREE and gltf_guards.needs_guard(tree):
            gltf_guards.guard(tree)
        tags.NOTES.update(tree, checksum=_digest_of(tree))
    return tree


def empty_group(inputs: Collection[SocketPlan], outputs: Collection[SocketPlan]) -> Tree:
    """Makes a shader group that has these sockets and no nodes."""
    tree: Tree = bpy.data.node_groups.new(_HIDDEN_PREFIX + "Draft", SHADER_TREE)  # type: ignore[arg-type]

    def add_sockets() -> None:
        _add_sockets(tree, "INPUT", inputs)
        _add_sockets(tree, "OUTPUT", outputs)

    batches.edit(tree, add_sockets)
    return tree


def is_shown_group(tree: Tree) -> bool:
    """Tells whether the tree is one of our top-level shader groups, as opposed to a helper nested in them."""
    return tree.bl_idname == SHADER_TREE and "kind" in tags.DESCRIPTION.read(tree)


def is_edited(tree: Tree) -> bool:
    """Tells whether the user has changed the nodes inside one of our groups."""
    return tags.NOTES.read(tree).get("checksum") not in (None, _digest_of(tree))


def _digest_of(tree: Tree) -> str:
    links = [(link.from_node.name, link.to_node.name, link.to_socket.identifier, link.is_muted) for link in tree.links]
    nodes = [
        (
            node.name,
            node.mute,
            getattr(node, "operation", ""),
            [np.array(getattr(socket, "default_value", 0)).tolist() for socket in node.inputs if not socket.is_linked],
        )
        for node in tree.nodes
    ]
    return digest(sorted(links), sorted(nodes))


def add_node(tree: Tree, kind: str, *sources: Any, **settings: Any) -> Socket:
    """Adds a node and returns its first output. Each source is a socket, a value, or None to skip that input."""
    node = tree.nodes.new(kind)
    for name, value in settings.items():
        setattr(node, name, value)
    for socket, source in zip(node.inputs, sources, strict=False):
        if isinstance(source, bpy.types.NodeSocket):
            tree.links.new(source, socket)
        elif source is not None and socket.type == "RGBA":
            socket.default_value = (*(source[:3] if hasattr(source, "__len__") else (source,) * 3), 1)
        elif source is not None:
            socket.default_value = source
    return node.outputs[0]


def lay_out(tree: Tree) -> None:
    """Arranges a small hand-built tree in columns, with each node just left of the first that reads it."""
    columns = dict.fromkeys(tree.nodes, 0)
    for _ in columns:
        for link in tree.links:
            columns[link.from_node] = min(columns[link.from_node], columns[link.to_node] - 1)
    left: float = 0
    for column in sorted(set(columns.values())):
        top, nodes = 0, [node for node in columns if columns[node] == column]
        for node in nodes:
            node.location, node.select = (left, top), False
            top -= layout.ROW_HEIGHT + 40 * len(node.inputs)
        left += max(node.width for node in nodes) + 60


def fill_ramp(ramp: Struct, table: Table) -> None:
    if len(table.stops) == 1:  # EEVEE 4 draws a ramp of one stop wrongly
        table = Table(((0, table.stops[0][1]), (1, table.stops[0][1])), table.stepped)
    ramp.color_mode, ramp.interpolation = "RGB", "CONSTANT" if table.stepped else "LINEAR"
    while len(ramp.elements) > 1:
        ramp.elements.remove(ramp.elements[-1])
    ramp.elements[0].position = table.stops[0][0]
    for position, _ in table.stops[1:]:
        ramp.elements.new(position)
    for element, (_, color) in zip(ramp.elements, table.stops, strict=True):
        element.color = (*color, 1)


def socket_of(sockets: Items, which: int | str) -> Socket:
    """Returns a socket by its index or its identifier."""
    return sockets[which] if isinstance(which, int) else next(item for item in sockets if item.identifier == which)


def _build_from_plan(tree: Tree, plan: TreePlan) -> None:
    plans = layout.nodes_of(plan, tree.bl_idname == GEOMETRY_TREE)
    settings = {index: _settings_of(each, tree.bl_idname) for index, each in plans.items()}
    nodes: dict[int, Node] = {}

    def add_nodes() -> None:
        _add_sockets(tree, "INPUT", plan.inputs)
        _add_sockets(tree, "OUTPUT", plan.outputs)
        for index, node_plan in plans.items():
            node = nodes[index] = tree.nodes.new(node_plan.kind)
            for name, value in settings[index].items():
                if node_plan.kind == layout.GEOMETRY_IMAGE and name == "image":
                    node.inputs[0].default_value = value
                else:
                    setattr(node, name, value)
            if node_plan.ramp:
                fill_ramp(node.color_ramp, node_plan.ramp)
            if node_plan.zone_input is not None:
                _pair_repeat_zone(nodes[node_plan.zone_input], node, plans[node_plan.zone_input].zone_items)
        places = layout.locations(plans)
        tree.nodes.foreach_set("location", [part for index in plans for part in places[index]])
        tree.nodes.foreach_set("select", [False] * len(plans))

    def feed_sockets() -> None:
        for index, node_plan in plans.items():
            for which, feed in node_plan.inputs:
                _feed_socket(tree, nodes, feed, socket_of(nodes[index].inputs, which))

    batches.edit(tree, add_nodes)
    for index in (index for index, each in plans.items() if each.script):
        _compile_script(nodes[index], plans[index].script)
    batches.edit(tree, feed_sockets)


def _settings_of(plan: NodePlan, tree_type: str) -> dict[str, Any]:
    """Returns the values of a node's properties. It makes the image or the group that the node needs."""
    settings = {
        name: images.of_constant(value) if isinstance(value, Bitmap | Floats) else value
        for name, value in plan.settings
    }
    return settings | ({"node_tree": group_for(plan.tree, kind=tree_type)} if plan.tree else {})


def _add_sockets(tree: Any, side: str, plans: Collection[SocketPlan]) -> None:
    names = dict.fromkeys(plan.panel for plan in plans if plan.panel)
    panels = {name: tree.interface.new_panel(name, default_closed=index > 0) for index, name in enumerate(names)}
    for plan in plans:
        kind = f"NodeSocket{plan.kind}"
        item = tree.interface.new_socket(plan.name, in_out=side, socket_type=kind, parent=panels.get(plan.panel))
        for name, value in plan.settings:
            setattr(item, name, value)
            if name == "subtype":  # That has changed the socket's class.
                item = tree.interface.items_tree[item.index]


def interface_of(tree: Tree, side: str) -> list[Any]:
    """Lists the group's interface sockets on one side, "INPUT" or "OUTPUT"."""
    return [item for item in tree.interface.items_tree if item.item_type == "SOCKET" and item.in_out == side]


def _compile_script(node: Node, source: str) -> None:
    from cycles import osl  # type: ignore[import-not-found]  # exists only while Cycles is enabled

    text = bpy.data.texts.new("Fractal.osl")
    text.from_string(source)
    node.script = text
    if not node.outputs:  # Blender has compiled it already if Cycles is the scene's engine
        osl.update_script_node(node, lambda *_: None)
    if not node.outputs:
        raise FractalError("The OSL script did not compile. The system console says why.")


def _pair_repeat_zone(start: Node, end: Node, items: tuple[SocketPlan, ...]) -> None:
    assert start.bl_idname == ZONE_INPUT
    start.pair_with_output(end)
    end.repeat_items.clear()
    for item in items:
        end.repeat_items.new(item.kind.upper(), item.name)


def _feed_socket(tree: Tree, nodes: dict[int, Node], feed: Feed, socket: Socket) -> None:
    if isinstance(feed, Link):
        tree.links.new(socket_of(nodes[feed.node].outputs, feed.socket), socket)
    elif socket.type == "VECTOR" and isinstance(feed, float):
        socket.default_value = (feed,) * 3
    elif socket.type == "RGBA":
        socket.default_value = (*(feed if isinstance(feed, tuple) else (feed,) * 3), 1)
    else:
        socket.default_value = int(feed) if socket.type == "INT" else feed  # type: ignore[arg-type]
