"""Following and making the links of a node tree."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from ..bpy_types import Node, Socket, Tree


def source_of(socket: Socket) -> Socket | None:
    """Returns the output that feeds an input, looking through reroutes and ignoring muted links."""
    links = [link for link in socket.links if not link.is_muted] if socket.is_linked else []
    if not links:
        return None
    node: Node = links[0].from_node
    return source_of(node.inputs[0]) if node.type == "REROUTE" else links[0].from_socket


def readers_of(output: Socket) -> list[Socket]:
    return [link.to_socket for link in output.links]


def socket_values(sockets: Iterable[Socket]) -> list[object]:
    """Returns what each socket holds, as plain data."""
    values = (getattr(socket, "default_value", None) for socket in sockets)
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
    """Yields a node and all that lead to it, or all that lead to an input, depth first and in the order of inputs.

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
