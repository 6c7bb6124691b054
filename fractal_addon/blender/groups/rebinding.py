"""Swapping a node's group for one with other sockets.

Blender finds values, keys, drivers and links by a socket's position, so they would land on the wrong ones. Here they
go by name. What a vanished socket held waits on the node as a custom property, keys and all, in case it comes back.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import bpy

from .. import compat
from ..animation import curves
from .trees import interface_of

_PARKED = "fractal_parked_"
_MAY_HAVE_DRIVERS = (
    *("objects", "meshes", "curves", "shape_keys", "armatures", "lights", "cameras"),
    *("materials", "worlds", "node_groups", "scenes"),
)

Names = Mapping[str, Sequence[str]]  # of a group's "inputs" and "outputs", in order


def swap(node: Any, group: Any, before: Names, after: Names) -> None:
    if all(before[side] == after[side] for side in ("inputs", "outputs")):
        node.node_tree = group
        return
    tree, inputs = node.id_data, dict(zip(before["inputs"], node.inputs, strict=False))
    sources = {name: (link.from_socket, link.is_muted) for name, socket in inputs.items() for link in socket.links}
    outputs = zip(before["outputs"], node.outputs, strict=False)
    readers = [(name, link.to_socket, link.is_muted) for name, socket in outputs for link in socket.links]
    for name, socket in inputs.items():
        node[_key(name, socket)] = socket.default_value
    _repath(
        tree, {socket.path_from_id("default_value"): _path(node, _key(name, socket)) for name, socket in inputs.items()}
    )
    for link in [link for socket in (*node.inputs, *node.outputs) for link in socket.links]:
        tree.links.remove(link)

    node.node_tree = group
    inputs, paths = dict(zip(after["inputs"], node.inputs, strict=True)), {}
    defaults = [item.default_value for item in interface_of(group, "INPUT")]
    for (name, socket), default in zip(inputs.items(), defaults, strict=True):
        key = _key(name, socket)
        socket.default_value, paths[_path(node, key)] = node.get(key, default), socket.path_from_id("default_value")
        node.pop(key, None)
        if name in sources:
            tree.links.new(sources[name][0], socket).is_muted = sources[name][1]
    _repath(tree, paths)
    for name, reader, is_muted in readers:
        if name in after["outputs"]:
            tree.links.new(node.outputs[after["outputs"].index(name)], reader).is_muted = is_muted


def shelve(node: Any, sockets: Mapping[str, Any], prefix: str) -> None:
    """Moves their keys and drivers to properties of the node."""
    for name, socket in sockets.items():
        node[prefix + name] = socket.default_value
    _repath(
        node.id_data, {each.path_from_id("default_value"): _path(node, prefix + name) for name, each in sockets.items()}
    )


def unshelve(node: Any, sockets: Mapping[str, Any], prefix: str) -> None:
    _repath(
        node.id_data, {_path(node, prefix + name): each.path_from_id("default_value") for name, each in sockets.items()}
    )
    forget(node, prefix)


def forget(node: Any, prefix: str = _PARKED) -> None:
    """Drops what is waiting for sockets to come back."""
    tree = node.id_data
    for key in [key for key in node.keys() if key.startswith(prefix)]:  # noqa: SIM118
        for curve in [each for each in compat.curves(tree) or () if each.data_path == _path(node, key)]:
            compat.curves(tree).remove(curve)
        for curve in [each for each in curves.drivers_in(tree) if each.data_path == _path(node, key)]:
            tree.animation_data.drivers.remove(curve)
        del node[key]


def _key(name: str, socket: Any) -> str:
    return f"{_PARKED}{name} {socket.type}"


def _path(node: Any, key: str) -> str:
    return f'{node.path_from_id()}["{key}"]'


def _repath(tree: Any, paths: Mapping[str, str]) -> None:
    if any(curve.data_path in paths for curve in compat.every_curve(tree)):
        curves.own_action(tree)
    for curve in (*compat.every_curve(tree), *curves.drivers_in(tree)):
        if curve.data_path in paths:
            curve.data_path = paths[curve.data_path]
    for target in _driver_targets():
        prefix = "" if target.id == tree else "node_tree." if getattr(target.id, "node_tree", None) == tree else None
        if prefix is not None:
            # It may read one part of a vector.
            old = next((old for old in paths if target.data_path.startswith(prefix + old)), None)
            if old:
                target.data_path = prefix + paths[old] + target.data_path.removeprefix(prefix + old)


def _driver_targets() -> Iterator[Any]:
    """Of every driver in the file that can be changed."""
    for block in (block for kind in _MAY_HAVE_DRIVERS for block in getattr(bpy.data, kind) if block.is_editable):
        for curve in (*curves.drivers_in(block), *curves.drivers_in(getattr(block, "node_tree", None))):
            yield from (each.targets[0] for each in curve.driver.variables if each.type == "SINGLE_PROP")
