"""Following and making the links of a node tree."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import bpy

from ..bpy_types import Node, Socket, Tree

_link_positions: dict[tuple[str, str], int] = {}  # where each input's link was last found, which is tried first


def source_of(socket: Socket) -> Socket | None:
    """Returns the output that feeds an input, looking through reroutes and ignoring muted links."""
    link = _link_into(socket) if socket.is_linked else None
    if link is None:
        return None
    return source_of(link.from_node.inputs[0]) if link.from_node.type == "REROUTE" else link.from_socket


def _link_into(socket: Socket) -> bpy.types.NodeLink | None:
    """Returns the input's first link that is not muted. Blender's `links` searches the whole tree, in Python."""
    links, key = socket.id_data.links, (socket.node.name, socket.identifier)
    known = _link_positions.get(key, 0)
    for position, link in itertools.chain(enumerate(links[known : known + 1], known), enumerate(links)):
        if link.to_socket == socket and not link.is_muted:
            _link_positions[key] = position
            return link
    return None


def readers_of(output: Socket) -> list[Socket]:
    """Lists the inputs linked directly to an output. It stops at reroutes, and leaves out muted links."""
    return [link.to_socket for link in output.links if not link.is_muted]


def socket_values(sockets: Iterable[Socket]) -> list[object]:
    """Returns each socket's `default_value` as plain data, or None if it has none."""
    values: list[Any] = [getattr(socket, "default_value", None) for socket in sockets]
    return [value[:] if hasattr(value, "__len__") else value for value in values]


def link_all(output: Socket, readers: Iterable[Socket]) -> None:
    for reader in readers:
        output.id_data.links.new(output, reader)


def unlink(*sockets: Socket) -> None:
    for socket in sockets:
        for link in socket.links:
            socket.id_data.links.remove(link)


def output_of(tree: Tree) -> Node | None:
    """Returns the output node that Cycles reads in a material's or a world's tree, or the active one in a group."""
    if tree.is_embedded_data:
        return tree.get_output_node("CYCLES")
    return next((node for node in tree.nodes if node.type == "GROUP_OUTPUT" and node.is_active_output), None)


def upstream(
    start: Node | Socket | None, enters: Callable[[Node], bool] = lambda _: False, only_shaders: bool = False
) -> Iterator[Node]:
    """Yields the nodes that feed a node or an input, depth first and in the order of inputs. A start node comes first.

    Muted links are not followed, and a muted node passes on only its internal links. The walk goes into the group of
    each node for which `enters` is true.
    """
    if start is None:
        return
    sources = defaultdict(list)
    for link in start.id_data.links:
        if not link.is_muted and (link.to_socket.type == "SHADER" or not only_shaders):
            sources[link.to_socket].append(link.from_node)
    seen, waiting = set(), [start] if hasattr(start, "inputs") else list(sources[start])
    while waiting:
        if (node := waiting.pop()) in seen:
            continue
        seen.add(node)
        yield node
        if node.type == "GROUP" and node.node_tree and enters(node):
            yield from upstream(output_of(node.node_tree), enters, only_shaders)
        inputs = [link.from_socket for link in node.internal_links] if node.mute else node.inputs
        waiting += [source for socket in reversed(inputs) for source in sources.get(socket, ())]
