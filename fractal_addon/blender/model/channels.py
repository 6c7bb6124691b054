"""The channel groups in which the Timeline and the Dope Sheet list a layer's keyframes."""

from .. import compat
from ..bpy_types import Node, Owner
from ..data.blocks import is_local
from .stack import Layer


def show_new_keys(owner: Owner) -> None:
    """Puts each new F-curve in a channel group that is named after its layer, and selects the F-curve's node.

    The Timeline shows the keyframes of selected nodes only. F-curves that the user has regrouped stay as they are.
    """
    for layer in (layer for layer in Layer.all_in(owner) if not layer.stack.lock):
        shape, name, earlier = layer.pattern.shape_node, layer.name, layer.channel_group
        shared = layer.stack.nodes() if layer == layer.stack.layers[0] else []
        nodes = [layer.pattern.node, *layer.nodes(), *shared, *([shape.node] if shape else [])]
        if any([_group_curves(node, name, earlier) for node in nodes]) and name != earlier:  # noqa: C419
            layer.channel_group = name


def _group_curves(node: Node, name: str, earlier_name: str) -> bool:
    """Moves the node's ungrouped F-curves, and those in `earlier_name`, to the channel group `name`.

    Returns whether the node has any F-curves.
    """
    channels, prefix = compat.channels(node.id_data), node.path_from_id()
    found = [curve for curve in channels.fcurves if curve.data_path.startswith(prefix)] if channels else []
    for curve in found if found and is_local(channels.id_data) else ():
        if curve.group is None:
            node.select = True
        if curve.group is None or curve.group.name == earlier_name != name:
            curve.group = channels.groups.get(name) or channels.groups.new(name)
    # Some versions of Blender free a group as its last curve leaves, so it is looked up afresh.
    if found and (earlier := channels.groups.get(earlier_name)) and not earlier.channels:
        channels.groups.remove(earlier)
    return bool(found)
