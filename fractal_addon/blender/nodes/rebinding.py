"""Swaps a node's group for one with other sockets.

Blender finds values, keyframes, drivers and links by a socket's position, so they would land on the wrong ones. Here
they go by name. What a vanished socket held is "parked" in case it comes back: its value moves to a custom property of
the node, its keyframes and drivers are pointed at that property, and its link is noted.
"""

import contextlib
import uuid
from collections.abc import Callable, Iterator, Mapping

import bpy

from .. import compat, tags
from ..bpy_types import Node, Socket, Tree
from ..data import curves, links
from .trees import interface_of

_MAY_HAVE_DRIVERS = (
    *("objects", "meshes", "curves", "shape_keys", "armatures", "lights", "cameras"),
    *("materials", "worlds", "node_groups", "scenes"),
)
_MOVING = "moving "  # before the name under which an input is parked while it is renamed
Sockets = Mapping[str, Socket]


def swap(node: Node, group: Tree, sockets: Callable[[], tuple[Sockets, Sockets]]) -> None:
    """Gives the node another group. `sockets` returns its inputs and outputs by name, with whichever group it has."""
    tree, (inputs, outputs) = node.id_data, sockets()
    sources = dict(tags.STATE.read(node).get("parked_links", {}))
    for name, link in ((name, link) for name, socket in inputs.items() for link in socket.links):
        sources[name] = (
            link.from_node.name,
            link.from_node.get(tags.NODE_ID),
            link.from_socket.identifier,
            link.is_muted,
        )
    readers = [(name, link.to_socket, link.is_muted) for name, socket in outputs.items() for link in socket.links]
    park(node, {f"{name} {socket.type}": socket for name, socket in inputs.items()})
    links.unlink(*(socket for socket in (*node.inputs, *node.outputs) if socket.is_linked))

    node.node_tree = group
    inputs, outputs = sockets()
    defaults = {item.identifier: item.default_value for item in interface_of(group, "INPUT")}
    for name, socket in inputs.items():
        socket.default_value = node.get(f"{tags.PARKED}{name} {socket.type}", defaults[socket.identifier])
        if name in sources:
            _relink(socket, *sources.pop(name))
    for name, (node_name, node_id, *rest) in sources.items():  # These wait, and their nodes may be renamed meanwhile.
        if not node_id and (source := tree.nodes.get(node_name)):
            source[tags.NODE_ID] = source.get(tags.NODE_ID) or uuid.uuid4().hex
            sources[name] = node_name, source[tags.NODE_ID], *rest
    unpark(node, {f"{name} {socket.type}": socket for name, socket in inputs.items()})
    tags.STATE.update(node, parked_links=sources or None)
    for name, reader, is_muted in readers:
        if name in outputs:
            tree.links.new(outputs[name], reader).is_muted = is_muted


@contextlib.contextmanager
def renaming(node: Node, names: Mapping[str, str | None], socket: Callable[[str], Socket]) -> Iterator[None]:
    """Moves what some inputs hold to those with their new names, which the block may make by swapping the group.

    An input whose new name is None loses its keyframes, drivers and link. `socket` finds an input by its name.
    """
    sockets = {old: socket(old) for old in names}
    sources = {old: (link.from_socket, link.is_muted) for old, each in sockets.items() for link in each.links}
    park(node, {_MOVING + old: each for old, each in sockets.items()})
    links.unlink(*(sockets[old] for old in sources))
    yield
    sockets = {old: socket(new) for old, new in names.items() if new}
    restore(node, {_MOVING + old: each for old, each in sockets.items()})
    for old in sources.keys() & sockets.keys():
        node.id_data.links.new(sources[old][0], sockets[old]).is_muted = sources[old][1]
    forget(node, _MOVING)


def _relink(socket: Socket, node_name: str, node_id: str | None, identifier: str, is_muted: bool) -> None:
    """Links an input to the output that fed it before, if that node is still there."""
    tree = socket.id_data
    candidates = (node for node in (tree.nodes.get(node_name), *(tree.nodes if node_id else ())) if node)
    source = next((node for node in candidates if node.get(tags.NODE_ID) == node_id), None)
    for output in source.outputs if source else ():
        if output.identifier == identifier:
            tree.links.new(output, socket).is_muted = is_muted


def park(node: Node, sockets: Sockets) -> None:
    """Copies each socket's value to a custom property of the node, and points its keyframes and drivers at that."""
    for name, socket in sockets.items():
        node[tags.PARKED + name] = socket.default_value
    repath(node.id_data, {each.path_from_id(curves.VALUE): parked_path(node, name) for name, each in sockets.items()})


def unpark(node: Node, sockets: Sockets) -> None:
    """Points the parked keyframes and drivers at these sockets, and removes the properties. Restores no values."""
    repath(node.id_data, {parked_path(node, name): each.path_from_id(curves.VALUE) for name, each in sockets.items()})
    for name in sockets:
        node.pop(tags.PARKED + name, None)


def restore(node: Node, sockets: Sockets) -> None:
    """Acts as `unpark`, and also gives each socket its parked value, if there is one."""
    for name, socket in sockets.items():
        socket.default_value = node.get(tags.PARKED + name, socket.default_value)
    unpark(node, sockets)


def forget(node: Node, prefix: str = "") -> None:
    """Deletes the parked values, keyframes and drivers whose names start with `prefix`."""
    tree = node.id_data
    for name in [key.removeprefix(tags.PARKED) for key, _ in node.items() if key.startswith(tags.PARKED + prefix)]:
        curves.own_action(tree)
        for curve in [each for each in compat.curves(tree) or () if each.data_path == parked_path(node, name)]:
            compat.curves(tree).remove(curve)
        for curve in [each for each in curves.drivers_in(tree) if each.data_path == parked_path(node, name)]:
            tree.animation_data.drivers.remove(curve)
        del node[tags.PARKED + name]


def parked_path(node: Node, name: str) -> str:
    """Returns the data path of what is parked under a name."""
    return f'{node.path_from_id()}["{tags.PARKED}{name}"]'


def repath(tree: Tree, paths: Mapping[str, str]) -> None:
    """Changes data paths in the tree's own curves and drivers, and in every driver that reads the tree."""
    if any(curve.data_path in paths for curve in compat.every_curve(tree)):
        curves.own_action(tree)
    for curve in (*compat.every_curve(tree), *curves.drivers_in(tree)):
        if curve.data_path in paths:
            curve.data_path = paths[curve.data_path]
    for target in _driver_targets():
        prefix = "" if target.id == tree else "node_tree." if getattr(target.id, "node_tree", None) == tree else None
        # A target may read one component of a vector, so only the start of its path is compared.
        if prefix is not None and (
            old := next((old for old in paths if target.data_path.startswith(prefix + old)), None)
        ):
            target.data_path = prefix + paths[old] + target.data_path.removeprefix(prefix + old)


def _driver_targets() -> Iterator[bpy.types.DriverTarget]:
    """Yields the targets of every driver in the file that can be changed."""
    for block in (block for kind in _MAY_HAVE_DRIVERS for block in getattr(bpy.data, kind) if block.is_editable):
        for curve in (*curves.drivers_in(block), *curves.drivers_in(getattr(block, "node_tree", None))):
            yield from (each.targets[0] for each in curve.driver.variables if each.type == "SINGLE_PROP")
